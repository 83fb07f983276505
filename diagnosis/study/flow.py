"""From the enrolled to the analysed, as STARD's diagram has it. Only released episodes are ever read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, OuterRef, Subquery

from diagnosis.records.models import Basis, OutcomeReport, Status, Withdrawal
from diagnosis.records.sharing.release import released_for_review
from diagnosis.review.report import ENOUGH
from diagnosis.study.models import Study
from knowledge import versions

POSITIVE, NEGATIVE, INCONCLUSIVE, ALL = "positive", "negative", "inconclusive", "all"
_INDEX = "enrolment__index_test"


@dataclass(frozen=True)
class Participant:
    """A released episode that has an index test in time."""

    appendicitis: float | None
    advised: str
    estimate: float
    decided: str
    alarmed: bool
    findings: dict[str, str]
    age_band: str
    sex: str
    disposition: str
    operated: bool
    status: str
    basis: str
    ill: bool | None
    """None without a confirmed outcome."""


@dataclass(frozen=True)
class Arm:
    """The participants with one result of Lexmed."""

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
    """Those who were erased, or whose examinations were all withdrawn, are among them."""
    withdrawn: int
    no_estimate: int
    late: int
    participants: Sequence[Participant]
    threshold: float

    @property
    def excluded(self) -> int:
        return self.enrolled - len(self.participants)

    @property
    def analysed(self) -> list[Participant]:
        return [each for each in self.participants if each.ill is not None and each.appendicitis is not None]

    @property
    def total(self) -> Arm:
        return _arm(ALL, self.participants)

    @property
    def arms(self) -> list[Arm]:
        """Among a few patients the arms would tell each one's result, so they are drawn as one."""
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
    rows = _released(study)
    catalogue = versions.load(study.version_id).catalogue
    ill = catalogue.names_within(catalogue.target)
    reasons = Counter(map(_exclusion, rows))
    participants = [_participant(row, ill) for row in rows if not _exclusion(row)]
    # Read after the rows, so that a save between the two queries cannot make a count negative.
    enrolled = Study.objects.values_list("enrolled", flat=True).get(pk=study.pk)
    excluded = reasons["withdrawn"], reasons["no_estimate"], reasons["late"]
    return Flow(enrolled, enrolled - len(rows), *excluded, participants, study.threshold)


def _released(study: Study) -> list[dict[str, Any]]:
    reports = OutcomeReport.objects.filter(episode=OuterRef("pk"), saved_at__lte=study.closes_at).order_by("-pk")
    withdrawals = Withdrawal.objects.filter(examination__lineage=OuterRef(f"{_INDEX}__examination__lineage"))
    rows = (
        released_for_review()
        .filter(enrolment__study=study)
        .values(
            *("age_band", "sex", "disposition", "operated"),
            **{f"index_{name}": F(f"{_INDEX}__{name}") for name in ("appendicitis", "advised", "decided", "alarmed")},
            **{f"index_{name}": F(f"{_INDEX}__examination__{name}") for name in ("estimate", "findings")},
            **{f"closing_{name}": Subquery(reports.values(name)[:1]) for name in ("status", "outcome", "basis")},
            tested_at=F(f"{_INDEX}__saved_at"),
            late=F(f"{_INDEX}__late"),
            withdrawn=Exists(withdrawals),
        )
    )
    return [dict(row, in_time=row["tested_at"] and row["tested_at"] <= study.closes_at) for row in rows.order_by("pk")]


def _exclusion(row: dict[str, Any]) -> str:
    if not row["in_time"]:
        return "no_estimate"
    return "withdrawn" if row["withdrawn"] else "late" if row["late"] else ""


def _participant(row: dict[str, Any], ill: Sequence[str]) -> Participant:
    status = row["closing_status"] or Status.OPEN
    return Participant(
        **{name.removeprefix("index_"): value for name, value in row.items() if name.startswith("index_")},
        **{name: row[name] for name in ("age_band", "sex", "disposition", "operated")},
        status=status,
        basis=row["closing_basis"] or "",
        ill=row["closing_outcome"] in ill if status == Status.CONFIRMED else None,
    )


def _arm(name: str, participants: Sequence[Participant]) -> Arm:
    statuses, bases, truths = (Counter(getattr(p, field) for p in participants) for field in ("status", "basis", "ill"))
    verified_by = bases[Basis.HISTOLOGY], bases[Basis.IMAGING], bases[Basis.FOLLOW_UP]
    unverified = statuses[Status.LOST], statuses[Status.OPEN]
    return Arm(name, len(participants), *unverified, *verified_by, truths[True], truths[False])
