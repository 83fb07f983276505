"""The demo's team in the middle of a shift. The patients are made up, one for each thing that the board shows."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts.models import User
from diagnosis.records.course.examinations import Submission, save_examination
from diagnosis.records.course.follow_up import record_action
from diagnosis.records.course.targets import AddedResults, Target
from diagnosis.records.models import Examination
from diagnosis.records.patients import Identity
from diagnosis.records.sharing import handover, shares, teams
from knowledge.base.knowledge_base import Knowledge

_MILD = "pain_hours=10 pain_rlq=no migration=no guarding=none rebound=no temperature=36.9 leukocytes=6.5"
_UNCLEAR = "pain_hours=14 pain_rlq=yes migration=no guarding=none rebound=yes temperature=37.6 leukocytes=11.2"
_CLASSIC = "pain_hours=20 pain_rlq=yes migration=yes guarding=local rebound=yes temperature=38.1 leukocytes=14.5"


@transaction.atomic
def draw_shift(knowledge: Knowledge, physicians: Sequence[User]) -> None:
    """Save the patients who are in care now. `physicians` are the day's physician, the surgeon and the night's."""
    if not settings.LEXMED_DEMO:
        raise RuntimeError("Only a demo marks its patients as synthetic.")
    day, surgeon, night = physicians
    team = teams.found_team(day, "Acute abdomen")
    for colleague in surgeon, night:
        teams.add_member(day, team, colleague)
    for physician in physicians:
        shares.set_standing_shares(physician, [team])

    def examine(author: User, target: Target | str, hours_ago: float, findings: str) -> Examination:
        typed = dict(finding.split("=") for finding in findings.split())
        submission = Submission(str(uuid4()), typed, examined_at=timezone.now() - timedelta(hours=hours_ago))
        place = Identity(f"Synthetic, {target}") if isinstance(target, str) else target
        return save_examination(author, place, submission, knowledge)

    examine(day, "bay 1", 0.1, "age=8 sex=male pain_hours=50 pain_rlq=yes temperature=39.4 shock=yes")
    examine(day, "bay 2", 0.5, f"age=19 sex=female pregnant=no {_UNCLEAR}")
    booked = examine(day, "bay 3", 3, f"age=23 sex=male {_CLASSIC} ultrasound=yes")
    record_action(surgeon, booked, "operation")
    treated = examine(surgeon, "bed 11", 15, f"age=34 sex=male {_CLASSIC} ultrasound=yes")
    record_action(surgeon, treated, "antibiotics")
    sent_home = examine(day, "sent home", 5, f"age=41 sex=male {_MILD}")
    record_action(day, sent_home, "outpatient_observation")
    examine(surgeon, AddedResults(sent_home), 0.3, "ct=uncomplicated")

    observed = examine(night, "bed 12", 7.5, f"age=11 sex=male {_UNCLEAR} appendix_seen=no ultrasound=no")
    record_action(night, observed, "inpatient_observation")
    well = examine(night, "re-check", 9, f"age=44 sex=male {_MILD}")
    record_action(night, well, "outpatient_observation")
    handover.offer_all(night, [observed.episode.patient, well.episode.patient], day)
