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
    """By lineage, the values that take the place of stated ones because they were corrected in another entry since.

    A correction reaches forwards in time. It also reaches back for a finding that cannot change, such as the sex.
    """
    stated_at: dict[tuple[UUID, str], datetime] = {}
    corrections: dict[UUID, dict[str, _Correction]] = defaultdict(dict)
    rows: dict[UUID | None, Examination] = {row.pk: row for row in record.history}
    for row in sorted((row for row in record.history if row.corrected), key=lambda row: row.saved_at):
        catalogue = catalogue_of(row)
        for finding in (catalogue.finding(name) for name in row.corrected if name in catalogue):
            stated_at[row.lineage, finding.name] = row.saved_at
            before, now = (each.stated.get(finding.name) for each in (rows[row.supersedes_id], row))
            corrections[row.lineage].pop(finding.name, None)
            if now and {before, now} & set(finding.for_life):
                corrections[row.lineage][finding.name] = _Correction(finding, now, row.saved_at)

    entered = {row.lineage: row.saved_at for row in record.history if row.supersedes_id is None}
    standing = [(place, c) for place, e in enumerate(record.course) for c in corrections[e.lineage].values()]
    replaced: dict[UUID, dict[str, str]] = defaultdict(dict)
    for place, correction in sorted(standing, key=lambda each: each[1].saved_at):
        finding = correction.finding
        is_constant = set(finding.states) <= set(finding.for_life)
        for entry in record.course if is_constant else record.course[place:]:
            since = stated_at.get((entry.lineage, finding.name), entered[entry.lineage])
            if entry.stated.get(finding.name) and since < correction.saved_at:
                replaced[entry.lineage][finding.name] = correction.text
    return dict(replaced)
