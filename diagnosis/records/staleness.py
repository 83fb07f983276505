"""Findings that late results carried forward, and that were corrected or withdrawn at their source afterwards."""

from collections.abc import Sequence
from uuid import UUID

from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.models import Examination
from diagnosis.records.summary import in_order
from knowledge.clinical.values import Reading


def stale_readings(examination: Examination) -> list[Reading]:
    if not examination.carried:
        return []
    history = Examination.objects.filter(episode=examination.episode_id).select_related("withdrawal").defer("advice")
    names = stale_names(list(history)).get(examination.pk, ())
    readings = readings_under(catalogue_of(examination), examination.findings)
    return [reading for name, reading in readings.items() if name in names]


def stale_names(history: Sequence[Examination]) -> dict[UUID, set[str]]:
    """By examination, leaving out superseded ones. `history` is all that one episode has saved."""
    saved = sorted(history, key=lambda examination: examination.saved_at)
    newest = {examination.lineage: examination for examination in saved}
    stale: dict[UUID, set[str]] = {}
    for index, original in enumerate(saved):
        if original.supersedes_id or not original.carried or not (source := _latest(saved[:index], original)):
            continue
        examination, source_now = newest[original.lineage], newest[source.lineage]
        withdrawal = getattr(source_now, "withdrawal", None)
        if withdrawal:
            # Nothing is left to compare with, so a correction since then counts as having checked the values.
            names = set(examination.carried) if examination.saved_at < withdrawal.saved_at else set()
        else:
            names = {
                name
                for name in examination.carried
                if name in stale.get(source_now.pk, ())
                or source_now.findings.get(name) not in (source.findings.get(name), examination.findings[name])
            }
        stale[examination.pk] = names
    return stale


def _latest(earlier: Sequence[Examination], results: Examination) -> Examination | None:
    """Results are always added to the examination that is the episode's latest when they are saved."""
    standing = {examination.lineage: examination for examination in earlier}.values()
    current = in_order(e for e in standing if not hasattr(e, "withdrawal") or e.withdrawal.saved_at > results.saved_at)
    return current[-1] if current else None
