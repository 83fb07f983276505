"""The findings form for a known patient: which fields were stated, and what the record adds to them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext as _

from diagnosis.calculator.entry import Entry
from diagnosis.records.course.drafts import Draft, Statement, draft
from diagnosis.records.course.entries import record_of
from diagnosis.records.course.prefill import fields_at
from diagnosis.records.course.targets import Target
from diagnosis.records.course.values import DURATIONS
from diagnosis.records.errors import Refused
from diagnosis.records.findings import reading_in
from diagnosis.records.forms import OPENED_WITH, TOUCHED
from diagnosis.records.labels import time_label
from diagnosis.records.models import Patient
from knowledge.base.catalogue import IMAGING, PATIENT, SAMPLE, Finding
from knowledge.base.knowledge_base import Knowledge


@dataclass(frozen=True)
class EntryForm:
    draft: Draft
    entry: Entry
    opened_with: str
    touched: str


def statement_in(data: QueryDict, entry: Entry, examined_at: datetime | None) -> Statement:
    """Return the fields that differ from what the form opened with, or that the page's script saw touched.

    The record as it is now plays no part here, so a form that was open for long cannot undo what was saved meanwhile.
    """
    opened, touched = _opened_with(data), data.get(TOUCHED, "").split()
    typed = {name: text for name, text in entry.typed.items() if name in touched or text.strip() != opened.get(name)}
    typed |= dict.fromkeys(opened.keys() - entry.typed.keys(), "")
    measured = entry.origin.measured if entry.origin else {}
    ages = {
        name: timezone.now() - datetime.fromtimestamp(taken_at, UTC)
        for name, (value, taken_at) in measured.items()
        if name in entry.readings and entry.readings[name].canonical == value
    }
    return Statement(typed, examined_at, ages)


def without_contrary_denials(knowledge: Knowledge, patient: Patient, target: Target, statement: Statement) -> Statement:
    """Return a record system's statement without each “no” to something that the archive knows the patient to have.

    A record system's “not pregnant” is filled in at every launch, also after the physician has found otherwise.
    """
    known = draft(knowledge, record_of(patient), target, Statement()).offered.readings
    affirmed = {name for name, reading in known.items() if reading.finding.holds == PATIENT and reading.value == "yes"}
    kept = {name: text for name, text in statement.typed.items() if not (name in affirmed and text == "no")}
    return replace(statement, typed=kept)


def entry_form(
    knowledge: Knowledge, patient: Patient, target: Target, entry: Entry, statement: Statement, *, live: bool = False
) -> EntryForm:
    """Return the form with the statement laid over the record. With `live`, the fields stay as `entry` has them."""
    catalogue, record = knowledge.catalogue, record_of(patient)
    statement = replace(statement, typed={name: text for name, text in statement.typed.items() if name in catalogue})
    try:
        drafted = draft(knowledge, record, target, statement)
    except Refused:
        # Saving explains what is wrong with the time.
        drafted = draft(knowledge, record, target, replace(statement, examined_at=None))
    opened = fields_at(catalogue, drafted.offered)
    fields = entry.typed if live else {name: text for name, text in {**opened, **statement.typed}.items() if text}
    stale = entry.origin.before_the_pain(drafted.readings) if entry.origin else {}
    errors = {name: message for name, message in entry.errors.items() if name not in catalogue} | drafted.errors | stale
    notes = {f.name: _note(f, fields.get(f.name, ""), drafted, statement.typed) for f in catalogue.findings}
    entry = replace(
        entry,
        typed=fields,
        readings={name: reading for name, reading in drafted.readings.items() if name not in stale},
        errors=errors,
        notes={name: note for name, note in notes.items() if note},
        basis=drafted.basis,
    )
    return EntryForm(drafted, entry, json.dumps(opened), " ".join(statement.typed))


def _opened_with(data: QueryDict) -> dict[str, str]:
    try:
        fields = json.loads(data.get(OPENED_WITH, "{}"))
    except (ValueError, RecursionError):
        return {}
    return {name: str(text).strip() for name, text in fields.items()} if isinstance(fields, dict) else {}


def _note(finding: Finding, text: str, drafted: Draft, stated: Mapping[str, str]) -> str:
    """Return what the field alone does not tell: when its value is from, or that something else counts."""
    name, moment = finding.name, drafted.moment
    counted, value, last = drafted.readings.get(name), moment.carried.get(name), moment.lapsed.get(name)
    if name in drafted.errors:
        return ""
    if counted is None:
        if reading_in(moment.entry, name, text) or (text and name not in stated):
            return _("Does not count: another entry overrules it, or it is not of this time")
        facts = {"value": last.reading.shown, "time": time_label(last.at)} if last else None
        return _("Last: %(value)s (%(time)s)") % facts if facts else ""
    is_own = drafted.entry.stated.get(name) == counted.canonical and drafted.entry.typed.get(name) == text.strip()
    if not is_own and reading_in(moment.entry, name, text) != counted:
        if value and name not in DURATIONS:
            return _("Counts as %(value)s (%(time)s)") % {"value": counted.shown, "time": time_label(value.at)}
        return _("Counts as %(value)s") % {"value": counted.shown}
    if value and finding.holds in (SAMPLE, IMAGING):
        return _("From %(time)s: %(value)s") % {"time": time_label(value.at), "value": counted.shown}
    return ""
