from datetime import timedelta
from uuid import uuid4

from django.utils import timezone

from accounts.models import User
from diagnosis.records.models import UnsavedForm
from diagnosis.records.patients import Identity
from diagnosis.records.sharing import handover
from tests.access import MANAGERS, MARKER, OWNER, PHYSICIANS, Url
from tests.support.archive import save


def declare(cast):
    examination = save(cast.physician, Identity(MARKER, MARKER))
    giver = User.objects.create_user("giver", is_physician=True)
    offered = save(giver, Identity(MARKER)).episode.patient
    handover.offer(giver, offered, cast.physician)
    unsaved = UnsavedForm.objects.create(
        key=uuid4(),
        typist=cast.physician,
        path="/patients/new/",
        fields={"record-name": MARKER},
        sent_at=timezone.now(),
        expires_at=timezone.now() + timedelta(hours=1),
    )

    def owned(pk, *, get="", post="", both=""):
        methods = {"GET": get, "POST": post, "GET POST": both}
        return {
            name: Url(OWNER, allowed, (pk,), hidden_from=PHYSICIANS - OWNER)
            for allowed, names in methods.items()
            for name in names.split()
        }

    return {
        **dict.fromkeys(("home", "standing_release", "export", "compare", "new"), Url(PHYSICIANS, "GET POST")),
        "follow_up": Url(PHYSICIANS),
        "reassign": Url(MANAGERS, "GET POST"),
        "live_advice": Url(OWNER, "POST", (examination.episode_id, "re_examine"), hidden_from=PHYSICIANS - OWNER),
        **owned(unsaved.pk, get="resume", post="discard"),
        **owned(offered.pk, post="answer"),
        **owned(
            examination.episode.patient_id, get="patient", post="take_back", both="details erase new_episode hand_over"
        ),
        **owned(examination.episode_id, post="release", both="re_examine outcome reminder"),
        **owned(examination.pk, get="examination similar today", both="action withdraw add_results correct"),
    }
