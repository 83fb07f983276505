"""Reads a study's patients from the archive. Only episodes that are released for review are ever read.

Actions and outcomes count as they stood when the study closed, so that later entries leave its report as it is.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery

from diagnosis.records.course.entries import standing_decisions
from diagnosis.records.models import Decision, Disposition, Episode, Examination, OutcomeReport, Status, Withdrawal
from diagnosis.records.sharing.release import released_for_review
from diagnosis.study.models import IndexTest, Study
from knowledge import versions

NO_ESTIMATE, WITHDRAWN, LATE = "no_estimate", "withdrawn", "late"
"""The reasons for which a released episode is excluded."""


@dataclass(frozen=True)
class Participant:
    """A released episode whose physician gave an own estimate and a decision in time."""

    appendicitis: float | None
    """Lexmed's probability. It is None for a patient outside the model, such as a pregnant one."""
    advised: str
    """The disposition that Lexmed advised."""
    estimate: float
    """The physician's own probability."""
    decided: str
    """The disposition that the physician chose together with the estimate."""
    alarmed: bool
    findings: dict[str, str]
    age_band: str
    sex: str
    disposition: str
    """What was really done: the first action other than to stay. It is empty if there was none."""
    operated: bool
    """Whether there was an operation at any time, also after the patient was sent home first."""
    status: str
    basis: str
    ill: bool | None
    """Whether it was appendicitis. It is None without a confirmed outcome."""


def read_participants(study: Study) -> tuple[list[Participant], Counter[str]]:
    """Return the participants, and how many further released episodes are excluded for each reason."""
    episodes = released_for_review().filter(enrolment__study=study)
    keys = set(episodes.values_list("pk", flat=True))
    tests = [test for test in _index_tests(episodes, study.closes_at) if test["pk"] in keys]
    actions = _dispositions_taken(episodes, study.closes_at)
    reports = OutcomeReport.objects.filter(episode__in=episodes, saved_at__lte=study.closes_at)
    last_reports = {report.episode_id: report for report in reports.order_by("pk")}
    catalogue = versions.load(study.version_id).catalogue
    ill_outcomes = catalogue.names_within(catalogue.target)

    participants, excluded = [], Counter({NO_ESTIMATE: len(keys) - len(tests)})
    for test in tests:
        if test["withdrawn"] or test["late"]:
            excluded[WITHDRAWN if test["withdrawn"] else LATE] += 1
            continue
        report = last_reports.get(test["pk"], OutcomeReport(status=Status.OPEN))
        participants.append(_participant(test, actions[test["pk"]], report, ill_outcomes))
    return participants, excluded


def _index_tests(episodes: QuerySet[Episode], until: datetime) -> list[dict[str, Any]]:
    """Return the fields of each index test. Its `pk` is that of its episode."""
    withdrawals = Withdrawal.objects.filter(examination__lineage=OuterRef("examination__lineage"))
    tests = IndexTest.objects.filter(enrolment__episode__in=episodes, saved_at__lte=until).order_by("pk")
    rows: QuerySet[Any, Any] = tests.values(
        *("pk", "appendicitis", "advised", "decided", "alarmed", "late"),
        estimate=F("examination__estimate"),
        findings=F("examination__findings"),
        age_band=F("enrolment__episode__age_band"),
        sex=F("enrolment__episode__sex"),
        withdrawn=Exists(withdrawals),
    )
    return list(rows)


def _dispositions_taken(episodes: QuerySet[Episode], until: datetime) -> defaultdict[UUID, list[str]]:
    """Return for each episode the dispositions of its recorded actions, in the order of their examinations."""
    examination = Examination.objects.current().filter(episode=OuterRef("episode"), lineage=OuterRef("lineage"))
    decisions = (
        Decision.objects.filter(episode__in=episodes, saved_at__lte=until)
        .annotate(examined_at=Subquery(examination.values("examined_at")[:1]))
        # A withdrawn examination has no current entry, and its action does not count.
        .filter(examined_at__isnull=False)
        .defer("amended", "reason")
        .order_by("examined_at", "pk")
    )
    taken = defaultdict(list)
    for decision in standing_decisions(decisions).values():
        taken[decision.episode_id].append(decision.disposition)
    return taken


def _participant(
    test: dict[str, Any], taken: Sequence[str], report: OutcomeReport, ill_outcomes: Sequence[str]
) -> Participant:
    return Participant(
        appendicitis=test["appendicitis"],
        advised=test["advised"],
        estimate=test["estimate"],
        decided=test["decided"],
        alarmed=test["alarmed"],
        findings=test["findings"],
        age_band=test["age_band"],
        sex=test["sex"],
        disposition=next((each for each in taken if each != Disposition.STAY), ""),
        operated=report.operated or Disposition.OPERATE in taken,
        status=report.status,
        basis=report.basis,
        ill=report.outcome in ill_outcomes if report.status == Status.CONFIRMED else None,
    )
