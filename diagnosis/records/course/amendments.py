"""Advising again where an entry's findings are no longer those that it was saved with.

That happens when an earlier entry is corrected, withdrawn or added. The saved entry never changes, so its new findings
and advice are kept beside it as an amendment.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from diagnosis.records.course.entries import PatientRecord
from diagnosis.records.course.moments import Moment, moments
from diagnosis.records.course.snapshot import snapshot
from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.models import Amendment, Examination
from knowledge import versions
from knowledge.clinical.advice import advise_cases, alarm
from knowledge.clinical.briefing import brief
from knowledge.clinical.cases import Cases
from knowledge.clinical.pathway.verdicts import Verdict
from knowledge.clinical.values import InvalidFindings, Reading, contradictions_among, read_findings
from knowledge.engine import ImpossibleEvidence

_WITH_TEXT = ("findings", "cautions", "options", "must_not_miss", "note", "shown")
"""The parts of the advice that hold sentences. An amendment is stored without them."""


@dataclass(frozen=True)
class Change:
    """A finding as an entry was saved with it and as it counts now, in words."""

    label: str
    saved: str
    now: str


def amend(record: PatientRecord, *, by_upgrade: bool = False) -> list[Examination]:
    """Make the amendments agree with the record, in the database and on its entries. Return those that changed."""
    # An entry's stored findings are those of its amendment, if it has one.
    moved = [m for m in moments(record) if m.findings != getattr(m.entry, "amendment", m.entry).findings]
    if outdated := [moment.entry.pk for moment in moved if hasattr(moment.entry, "amendment")]:
        Amendment.objects.filter(examination__in=outdated).delete()
    by_terms = defaultdict(list)
    for moment in moved:
        entry = moment.entry
        Examination.amendment.related.set_cached_value(entry, None)
        if moment.findings != entry.findings:
            by_terms[entry.version_id, json.dumps(entry.terms)].append(moment)
    Amendment.objects.bulk_create(
        Amendment(examination=moment.entry, findings=moment.findings, advice=figures, by_upgrade=by_upgrade)
        for batch in by_terms.values()
        for moment, figures in zip(batch, _figures(batch), strict=True)
    )
    return [moment.entry for moment in moved]


def amended_advice(examination: Examination) -> dict[str, Any] | None:
    """Return the whole advice of its amendment, with the sentences. None if it has no amendment."""
    amendment = getattr(examination, "amendment", None)
    return advice_from(examination, amendment.findings) if amendment else None


def advice_from(examination: Examination, findings: Mapping[str, str]) -> dict[str, Any]:
    """Return the advice on other findings, under the examination's own version and terms and in its language."""
    knowledge = versions.load(examination.version_id)
    with translation.override(examination.language):
        try:
            readings = read_findings(knowledge.catalogue, findings)
        except InvalidFindings as contradiction:
            reason = " ".join(contradiction.errors.values())
            return _no_advice(examination, reason, alarm(knowledge, contradiction.readings))
        try:
            return snapshot(brief(knowledge, readings, **examination.terms), blinded=examination.blinded)
        except ImpossibleEvidence:
            return _no_advice(examination, _("The rules exclude this combination of findings."), None)


def changes_in(examination: Examination) -> list[Change]:
    catalogue = catalogue_of(examination)
    saved, now = (readings_under(catalogue, each.findings) for each in (examination, examination.present))

    def shown(reading: Reading | None) -> str:
        return reading.shown if reading else _("not examined")

    return [
        Change(catalogue.finding(name).label, shown(saved.get(name)), shown(now.get(name)))
        for name in saved | now
        if saved.get(name) != now.get(name)
    ]


def advice_differs(one: Examination, other: Examination) -> bool:
    return (one.recommendation, one.next_test) != (other.recommendation, other.next_test)


def _figures(batch: Sequence[Moment]) -> list[dict[str, Any]]:
    """Return the advice without its sentences for each moment. The moments must share their version and terms.

    They are advised in one batch, since putting each one's advice into words would take ten times as long.
    """
    knowledge = versions.load(batch[0].entry.version_id)
    catalogue = knowledge.catalogue
    # Blinded and contradictory entries stay out of the batch, and `advice_from` takes them one by one.
    sound = [m for m in batch if not (m.entry.blinded or contradictions_among(catalogue, m.readings))]
    try:
        cases = Cases.from_readings(catalogue, [moment.readings for moment in sound])
        advised = advise_cases(knowledge, cases, **batch[0].entry.terms)
        found = {moment.entry: advised.advice(row, {}).to_json() for row, moment in enumerate(sound)}
    except ImpossibleEvidence:
        found = {}
    whole = (found.get(moment.entry) or advice_from(moment.entry, moment.findings) for moment in batch)
    return [{name: part for name, part in advice.items() if name not in _WITH_TEXT} for advice in whole]


def _no_advice(examination: Examination, reason: str, red_flag: Verdict | None) -> dict[str, Any]:
    """Return the stored advice for findings that cannot be advised on. As on the form, a red flag is still shown."""
    action = red_flag.action if red_flag else None
    alarms = [caution.text for caution in red_flag.cautions] if red_flag else []
    return {
        **dict.fromkeys(("appendicitis", "probabilities", "next_test")),
        "knowledge": str(examination.version_id),
        "cost_matrix": examination.costs,
        "recommendation": action.name if action else None,
        "withheld": [],
        "note": " ".join([*alarms, reason]),
        "shown": {
            "action": action.label if action else "",
            "description": reason,
            "cautions": [{"text": text, "urgent": True} for text in alarms],
        },
    }
