"""Keeps the fields of an episode that repeat its history."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from diagnosis.records import periods
from diagnosis.records.ages import age_band
from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.models import Decision, Disposition, Episode, Examination, OutcomeReport, Status

FOLLOW_UP_AFTER = timedelta(days=7)
_SUMMARISED = [f.name for f in Episode._meta.fields if f.name not in ("id", "for_review", "for_learning")]


def refresh(episode: Episode) -> None:
    """Call it after any change to the episode's history, with the patient locked."""
    examinations = in_order(Examination.objects.filter(episode=episode).defer("advice").current())
    summarise(episode, examinations, list(episode.decisions.all()), list(episode.reports.all()))
    # Releases are left alone: a standing choice changes them without locking each patient.
    episode.save(update_fields=_SUMMARISED)


def in_order(examinations: Iterable[Examination]) -> list[Examination]:
    return sorted(examinations, key=lambda examination: (examination.examined_at, examination.saved_at))


def standing_decisions(decisions: Iterable[Decision]) -> dict[UUID, Decision]:
    """By lineage, the decision that counts."""
    last = {decision.lineage: decision for decision in decisions}
    return {lineage: decision for lineage, decision in last.items() if decision.action}


def summarise(
    episode: Episode,
    examinations: Sequence[Examination],
    decisions: Sequence[Decision],
    reports: Sequence[OutcomeReport],
) -> None:
    """Set the fields from the current examinations, the decisions and the reports, each oldest first."""
    report = reports[-1] if reports else OutcomeReport(status=Status.OPEN)
    episode.status, episode.outcome, episode.basis = report.status, report.outcome, report.basis

    latest = episode.latest = examinations[-1] if examinations else None
    episode.latest_recommendation = latest.recommendation if latest else ""
    episode.follow_up_on = None
    if latest:
        episode.last_examined_at = latest.examined_at
        if episode.status == Status.OPEN:
            episode.follow_up_on = episode.remind_on or timezone.localdate(latest.examined_at) + FOLLOW_UP_AFTER

    standing = standing_decisions(decisions)
    decided = {e: standing[e.lineage] for e in examinations if e.lineage in standing}
    episode.operated = any(decision.disposition == Disposition.OPERATE for decision in decided.values())
    decisive = _decisive(examinations, decided, reports)
    _describe_case(episode, decisive)
    decision = decided.get(decisive) if decisive else None
    episode.action, episode.disposition = (decision.action, decision.disposition) if decision else ("", "")
    episode.agreement = episode.action == episode.recommendation if episode.action and episode.recommendation else None


def _decisive(
    examinations: Sequence[Examination], decided: Mapping[Examination, Decision], reports: Sequence[OutcomeReport]
) -> Examination | None:
    """The first decision other than to observe counts, or a return visit would hide a missed appendicitis."""
    if decided:
        final = (examination for examination, decision in decided.items() if decision.disposition != Disposition.STAY)
        return next(final, list(decided)[-1])
    # What was examined once the outcome was known would flatter the advice.
    known_at = next((report.saved_at for report in reports if report.status == Status.CONFIRMED), None)
    blind = [e for e in examinations if known_at is None or e.examined_at <= known_at]
    return blind[-1] if blind else next(iter(examinations), None)


def _describe_case(episode: Episode, examination: Examination | None) -> None:
    episode.decisive = examination
    if examination is None:
        episode.physician = episode.version = episode.examined_at = episode.quarter = None
        episode.appendicitis = episode.estimate = None
        episode.age_band = episode.sex = episode.recommendation = ""
        return
    episode.examined_at, episode.quarter = examination.examined_at, periods.containing(examination.examined_at)
    episode.physician_id, episode.version_id = examination.author_id, examination.version_id
    episode.appendicitis, episode.estimate = examination.appendicitis, examination.estimate
    episode.recommendation = examination.recommendation
    age = {name: text for name, text in examination.findings.items() if name == "age"}
    episode.age_band = age_band(readings_under(catalogue_of(examination), age).get("age"))
    episode.sex = examination.findings.get("sex", "")
