"""An entry before it is saved, with the findings that it comes to. A form's live advice and saving both start here."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from uuid import uuid4

from diagnosis.records.course.entries import PatientRecord
from diagnosis.records.course.moments import Moment, moment_of
from diagnosis.records.course.targets import Target, place
from diagnosis.records.course.values import DURATIONS, HOUR, PAIN_HOURS
from diagnosis.records.findings import reading_in, retyped
from diagnosis.records.models import Examination
from knowledge.base.catalogue import Catalogue
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.values import InvalidFindings, Reading, read_findings


@dataclass(frozen=True)
class Statement:
    """What the author of an entry has entered, as opposed to what is carried from earlier entries."""

    typed: Mapping[str, str] = field(default_factory=dict)
    """Only what the author states. An empty text takes back a value that would count."""
    examined_at: datetime | None = None
    """If it is None, `targets.place` takes the present time, or that of the entry which is corrected or added to."""
    ages: Mapping[str, timedelta] = field(default_factory=dict)
    """How old each value is that was measured before the entry was made."""


@dataclass(frozen=True)
class Draft:
    """An unsaved entry. It has nothing to do with a draft of a knowledge base."""

    entry: Examination
    offered: Moment
    """What the record holds for this time without the statement. A correction starts from its original."""
    moment: Moment
    """The findings once the statement is laid over the record."""
    readings: dict[str, Reading]
    errors: dict[str, str]

    @property
    def basis(self) -> str:
        """A token for what the advice takes from the record. A form sends it back, to show what its user has seen."""
        return f"{self._digest}:{int(self.entry.examined_at.timestamp())}"

    def was_seen(self, basis: str) -> bool:
        """Whether advice that was shown on that basis was advice on these findings."""
        digest, _colon, seconds = basis.partition(":")
        unstated = self.moment.findings.keys() - self.entry.stated.keys()
        is_timestamp = seconds.isascii() and seconds.removeprefix("-").isdecimal() and len(seconds) < 20
        if not is_timestamp:
            # Without a basis, the form's advice can have included only what was typed into it.
            return not unstated
        # The hour may turn while a form is open, and that alone is no reason to ask again.
        has_aged = abs(self.entry.examined_at.timestamp() - int(seconds)) > HOUR.total_seconds()
        return digest == self._digest and not (has_aged and unstated.intersection(DURATIONS))

    @property
    def _digest(self) -> str:
        """A hash of what the record offers. Durations grow by themselves, so only the stated pain hours enter it."""
        offered = self.offered
        taken = {name: text for name, text in offered.findings.items() if name not in DURATIONS}
        pain = offered.values.get(PAIN_HOURS)
        stated_pain = None
        if pain:
            # The entry's own value moves with the entry's time, which the physician may still change.
            is_own = pain.entry.lineage == self.entry.lineage
            stated_pain = [pain.text, True if is_own else pain.at]
        content = [taken, stated_pain]
        return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()[:32]


def draft(knowledge: Knowledge, record: PatientRecord, target: Target, statement: Statement) -> Draft:
    """Return the unsaved entry that the statement makes. Values that cannot be read are in its `errors`.

    A time that is impossible raises `Refused`.
    """
    catalogue, identifier = knowledge.catalogue, uuid4()
    entry = Examination(
        id=identifier, lineage=identifier, version_id=int(knowledge.version), fingerprint=knowledge.fingerprint
    )
    place(entry, record, target, statement.examined_at)
    entry.stated, entry.typed = {}, {}
    if original := entry.supersedes:
        entry.typed, entry.times = retyped(catalogue, original), dict(original.times)
        entry.stated = {
            n: text for n, text in original.stated.items() if n in entry.typed or (n in catalogue and not text)
        }
    # Django would ask the database whether the new row is withdrawn.
    Examination.withdrawal.related.set_cached_value(entry, None)
    record = record.with_entry(entry)
    offered = moment_of(record, entry)

    errors = _state(catalogue, entry, statement, offered)
    moment = moment_of(record, entry) if statement.typed else offered
    readings, contradictions = _read(catalogue, moment.findings)
    typed = {name: text for name, text in entry.typed.items() if entry.stated[name] == moment.findings.get(name)}
    readings |= {name: replace(readings[name], typed=text) for name, text in typed.items()}
    return Draft(entry, offered, moment, readings, contradictions | errors)


def _state(catalogue: Catalogue, entry: Examination, statement: Statement, offered: Moment) -> dict[str, str]:
    """Put the statement into the entry, and return a message for each value that cannot be read."""
    given = {name.strip().lower(): text for name, text in statement.typed.items()}
    own = entry.typed | given
    # A count may be divided by leukocytes of this visit, but not by those of an earlier one.
    wholes = {
        whole.name for name in own if name in catalogue and (whole := catalogue.whole_of(catalogue.finding(name)))
    }
    same_sample = {n: v.text for n, v in offered.values.items() if n in wholes and v.visit == offered.visit}
    readings, errors = _read(catalogue, same_sample | own)
    readings = {name: reading for name, reading in readings.items() if name in own}

    cleared = {name for name, text in entry.stated.items() if not text}
    cleared |= {name for name in given.keys() - entry.typed.keys() if name in offered.values}
    entry.stated = dict.fromkeys(cleared, "") | {name: reading.canonical for name, reading in readings.items()}
    entry.typed = {name: reading.typed for name, reading in readings.items()}
    times = {name: datetime.fromisoformat(at) for name, at in entry.times.items()}
    times |= {name: entry.saved_at - age for name, age in statement.ages.items()}
    entry.times = {name: at.isoformat() for name, at in times.items() if name in readings and at < entry.examined_at}
    if entry.supersedes:
        entry.corrected = [name for name in given if readings.get(name) != _counted(offered, name)]
    return errors


def _counted(moment: Moment, name: str) -> Reading | None:
    """Return the finding's value as it counts at that moment."""
    return reading_in(moment.entry, name, moment.findings.get(name, ""))


def _read(catalogue: Catalogue, typed: Mapping[str, str]) -> tuple[dict[str, Reading], dict[str, str]]:
    try:
        return read_findings(catalogue, typed), {}
    except InvalidFindings as invalid:
        return invalid.readings, invalid.errors
