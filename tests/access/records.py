from datetime import timedelta
from uuid import uuid4

from django.utils import timezone

from accounts.models import User
from diagnosis.records.course.targets import AddedResults
from diagnosis.records.models import UnsavedForm
from diagnosis.records.patients import Identity
from diagnosis.records.sharing import handover, shares, teams
from tests.access import FURTHER_PEOPLE, MANAGERS, MARKER, OWNER, PHYSICIANS, Url
from tests.support.archive import save


def declare(cast):
    examination = save(cast.physician, Identity(MARKER, MARKER))
    giver = User.objects.create_user("giver", is_physician=True)
    handover.offer(giver, save(giver, Identity(MARKER)).episode.patient, cast.physician)
    unsaved = UnsavedForm.objects.create(
        key=uuid4(),
        typist=cast.physician,
        path="/patients/new/",
        fields={"record-name": MARKER},
        sent_at=timezone.now(),
        expires_at=timezone.now() + timedelta(hours=1),
    )

    member, former, intruder = (User.objects.create_user(name, **roles) for name, roles in FURTHER_PEOPLE.items())
    cast.member, cast.former_member, cast.intruder = member, former, intruder
    team = teams.found_team(cast.physician, MARKER)
    for each in member, former:
        teams.add_member(cast.physician, team, each)
    shares.share_episode(cast.physician, examination.episode, [team])
    theirs = save(former, AddedResults(examination), {"crp": "20 mg/l"})
    teams.remove_member(cast.physician, team, former)
    teams.found_team(intruder, "A team of their own")
    physicians, in_team = PHYSICIANS | set(FURTHER_PEOPLE), OWNER | {"member"}

    def only(who, *args, get="", post="", both=""):
        methods = {"GET": get, "POST": post, "GET POST": both}
        return {
            name: Url(who, allowed, args, hidden_from=physicians - who)
            for allowed, names in methods.items()
            for name in names.split()
        }

    episode, patient = examination.episode_id, examination.episode.patient_id
    return {
        **only(physicians, get="follow_up board wall", post="answer take_back leave_on_wall"),
        **only(physicians, both="home standing_release export compare new shift sharing"),
        "reassign": Url(MANAGERS | {"intruder"}, "GET POST"),
        **only(OWNER, unsaved.pk, get="resume", post="discard"),
        **only(OWNER, patient, both="details erase new_episode hand_over"),
        **only(OWNER, episode, post="release", both="reminder share"),
        **only(OWNER, theirs.pk, get="similar", both="withdraw correct"),
        **only(in_team, team.pk, both="team"),
        **only(in_team, team.pk, team.memberships.get(member=member).pk, post="remove_member"),
        **only(in_team, patient, get="patient"),
        **only(in_team, episode, both="re_examine outcome departure"),
        **only(in_team, episode, "re_examine", post="live_advice"),
        **only(in_team, theirs.pk, get="examination today", both="action add_results"),
    }
