"""Findings that belong to the patient, such as the sex and an appendectomy, and so reach across episodes."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from diagnosis.records.course.entries import PatientRecord
from diagnosis.records.findings import catalogue_of
from diagnosis.records.models import Examination
from knowledge.base.catalogue import Finding


@dataclass(frozen=True)
class _Correction:
    finding: Finding
    text: str
    saved_at: datetime


def corrected_elsewhere(record: PatientRecord) -> dict[UUID, dict[str, str]]:
    """Return, by lineage, the values that replace stated ones because another entry has been corrected since.

    A correction reaches forwards in time. It also reaches back for a finding that cannot change, such as the sex.
    """
    corrections, corrected_at = _corrections_in(record)
    entered_at = {row.lineage: row.saved_at for row in record.history if row.supersedes_id is None}
    standing = [
        (position, correction)
        for position, entry in enumerate(record.course)
        for correction in corrections[entry.lineage].values()
    ]
    replaced: dict[UUID, dict[str, str]] = defaultdict(dict)
    for position, correction in sorted(standing, key=lambda each: each[1].saved_at):
        finding = correction.finding
        is_constant = set(finding.states) <= set(finding.for_life)
        for entry in record.course if is_constant else record.course[position:]:
            stated_at = corrected_at.get((entry.lineage, finding.name), entered_at[entry.lineage])
            if entry.stated.get(finding.name) and stated_at < correction.saved_at:
                replaced[entry.lineage][finding.name] = correction.text
    return dict(replaced)


def _corrections_in(
    record: PatientRecord,
) -> tuple[dict[UUID, dict[str, _Correction]], dict[tuple[UUID, str], datetime]]:
    """Return the last corrections to or from a lifelong value, and when each finding was last corrected at all.

    Both are keyed by the lineage and the finding's name.
    """
    corrections: dict[UUID, dict[str, _Correction]] = defaultdict(dict)
    corrected_at: dict[tuple[UUID, str], datetime] = {}
    rows: dict[UUID | None, Examination] = {row.pk: row for row in record.history}
    for row in sorted((row for row in record.history if row.corrected), key=lambda row: row.saved_at):
        catalogue = catalogue_of(row)
        for finding in (catalogue.finding(name) for name in row.corrected if name in catalogue):
            corrected_at[row.lineage, finding.name] = row.saved_at
            before, now = rows[row.supersedes_id].stated.get(finding.name), row.stated.get(finding.name)
            corrections[row.lineage].pop(finding.name, None)
            if now and {before, now} & set(finding.for_life):
                corrections[row.lineage][finding.name] = _Correction(finding, now, row.saved_at)
    return corrections, corrected_at
