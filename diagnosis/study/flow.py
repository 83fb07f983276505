"""The flow of patients, from all who were enrolled to those who are analysed, as STARD's diagram draws it.

STARD is the reporting standard for studies of diagnostic accuracy. In its terms, the index test is the test under
study, here Lexmed, and the reference standard is whatever establishes the true diagnosis.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from diagnosis.records.models import Basis, Status
from diagnosis.review.report import ENOUGH
from diagnosis.study.models import Study
from diagnosis.study.participants import LATE, NO_ESTIMATE, WITHDRAWN, Participant, read_participants

POSITIVE, NEGATIVE, INCONCLUSIVE, ALL = "positive", "negative", "inconclusive", "all"


@dataclass(frozen=True)
class Arm:
    """One branch of the diagram: the number of participants with one result of Lexmed, and what became of them."""

    name: str
    tested: int
    lost: int
    open: int
    histology: int
    imaging: int
    follow_up: int
    ill: int
    well: int

    @property
    def verified(self) -> int:
        return self.ill + self.well

    @property
    def unverified(self) -> int:
        return self.lost + self.open


@dataclass(frozen=True)
class Flow:
    enrolled: int
    not_released: int
    """This includes episodes that were erased, or whose examinations were all withdrawn."""
    withdrawn: int
    no_estimate: int
    late: int
    participants: Sequence[Participant]
    threshold: float

    @property
    def excluded(self) -> int:
        return self.enrolled - len(self.participants)

    @property
    def verified(self) -> list[Participant]:
        """The participants with a confirmed outcome."""
        return [each for each in self.participants if each.ill is not None]

    @property
    def analysed(self) -> list[Participant]:
        """The verified participants for whom Lexmed gave a probability."""
        return [each for each in self.verified if each.appendicitis is not None]

    @property
    def total(self) -> Arm:
        return _arm(ALL, self.participants)

    @property
    def arms(self) -> list[Arm]:
        """The branches to draw. Among a few patients they would reveal each one's result, so they are then merged."""
        if len(self.analysed) < ENOUGH:
            return [self.total]
        return [
            _arm(name, [each for each in self.participants if self._result(each) == name])
            for name in (NEGATIVE, POSITIVE, INCONCLUSIVE)
        ]

    def _result(self, participant: Participant) -> str:
        if participant.appendicitis is None:
            return INCONCLUSIVE
        return POSITIVE if participant.appendicitis >= self.threshold else NEGATIVE


def flow_of(study: Study) -> Flow:
    participants, excluded = read_participants(study)
    # The count is read after the episodes, so that a save between the two cannot make `not_released` negative.
    enrolled = Study.objects.values_list("enrolled", flat=True).get(pk=study.pk)
    return Flow(
        enrolled=enrolled,
        not_released=enrolled - len(participants) - excluded.total(),
        withdrawn=excluded[WITHDRAWN],
        no_estimate=excluded[NO_ESTIMATE],
        late=excluded[LATE],
        participants=participants,
        threshold=study.threshold,
    )


def _arm(name: str, participants: Sequence[Participant]) -> Arm:
    statuses = Counter(each.status for each in participants)
    bases = Counter(each.basis for each in participants)
    return Arm(
        name,
        tested=len(participants),
        lost=statuses[Status.LOST],
        open=statuses[Status.OPEN],
        histology=bases[Basis.HISTOLOGY],
        imaging=bases[Basis.IMAGING],
        follow_up=bases[Basis.FOLLOW_UP],
        ill=sum(each.ill is True for each in participants),
        well=sum(each.ill is False for each in participants),
    )
