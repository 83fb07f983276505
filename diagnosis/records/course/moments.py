"""The findings at each moment of an episode, from what its entries stated. docs/archive.md gives the rules in words."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from uuid import UUID

from diagnosis.records.ages import completed_years, contradicts
from diagnosis.records.course.entries import PatientRecord
from diagnosis.records.course.lifelong import corrected_elsewhere
from diagnosis.records.course.scans import after_scans, results_to_date_from
from diagnosis.records.course.values import (
    ALARM_HOURS,
    COURSE,
    DURATIONS,
    HOUR,
    OBSERVED_HOURS,
    SAME,
    SCAN_HOURS,
    Value,
    counted_on,
)
from diagnosis.records.findings import catalogue_of, is_count, reading_in
from diagnosis.records.models import Examination
from knowledge.base.catalogue import IMAGING, SAMPLE, SIGN, Catalogue
from knowledge.clinical.values import Reading, UnreadableValue, contradictions_among, correction_of, read_share


@dataclass(frozen=True)
class Overruled:
    """Imaging results that do not count, because another report on the same kind of scan does."""

    values: tuple[Value, ...]
    """The results, which are all from one entry."""
    by: Examination
    is_outweighed: bool = False
    """They never counted, since `by` is an earlier entry with a positive scan. Otherwise `by` is a later one."""


@dataclass(frozen=True)
class Moment:
    """The patient as of one entry."""

    entry: Examination
    visit: int
    """The number of the entry's visit within its episode, from 1."""
    begun_at: datetime
    """The time of the episode's first entry."""
    birth_date: date | None
    values: Mapping[str, Value]
    """The stated values that count."""
    lapsed: Mapping[str, Value] = field(default_factory=dict)
    """The last value of each finding that has ceased to count."""
    overruled: tuple[Overruled, ...] = ()
    alarmed_at: datetime | None = None
    """When an alarming sign was last found that a later value has since replaced."""

    @cached_property
    def readings(self) -> dict[str, Reading]:
        """The findings under the entry's catalogue, with the durations counted and the age from the birth date."""
        entry = self.entry
        found = {
            name: value.reading if value.entry.version_id == entry.version_id else reading_in(entry, name, value.text)
            for name, value in self.values.items()
        }
        counted_from = {name: self.values[name].at for name in DURATIONS if name in found}
        for name, start in self._starts_of_durations().items():
            if name not in found:
                found[name], counted_from[name] = reading_in(entry, name, "0 hours"), start
        for name, start in counted_from.items():
            if duration := found[name]:
                found[name] = counted_on(duration, entry.examined_at - start)
        if self.birth_date and (not found.get("age") or contradicts(found["age"], self.birth_date, entry.examined_at)):
            found["age"] = reading_in(entry, "age", str(completed_years(self.birth_date, entry.examined_at)))
        return {name: reading for name, reading in found.items() if reading}

    def _starts_of_durations(self) -> dict[str, datetime]:
        """Return when each duration began that the record gives without anybody stating it."""
        starts = {}
        if self.visit > 1:
            starts[OBSERVED_HOURS] = self.begun_at
        if self.alarmed_at:
            starts[ALARM_HOURS] = self.alarmed_at
        scanned_at = max((value.at for value in results_to_date_from(_imaging(self.values))), default=None)
        # At the first visit a fresh scan has no age, so that the calculator gives the same advice on the same fields.
        if scanned_at and (self.visit > 1 or round((self.entry.examined_at - scanned_at) / HOUR)):
            starts[SCAN_HOURS] = scanned_at
        return starts

    @cached_property
    def findings(self) -> dict[str, str]:
        """The readings as they are stored."""
        return {
            name: value.text if (value := self.values.get(name)) and value.reading is reading else reading.canonical
            for name, reading in self.readings.items()
        }

    @property
    def carried(self) -> dict[str, Value]:
        """The values that count here and were stated in another entry."""
        values = ((name, self.values.get(name)) for name in self.readings)
        return {name: value for name, value in values if value and value.entry.lineage != self.entry.lineage}


def moments(record: PatientRecord) -> Iterator[Moment]:
    """Yield the moment of each entry that counts, by time. This is the only place where entries are combined."""
    corrections = corrected_elsewhere(record)
    latest: dict[UUID, Moment] = {}
    lifelong: dict[str, Value] = {}
    operations: list[Examination] = []
    for entry in record.course:
        before = latest.get(entry.episode_id)
        if before is None:
            inherited = _inherited(entry, lifelong, operations)
            before = Moment(entry, 1, entry.examined_at, record.birth_date, inherited)
        elif entry.kind != Examination.Kind.RESULTS:
            before = _at_next_visit(before, entry)
        stated = entry.stated | corrections.get(entry.lineage, {})
        moment = latest[entry.episode_id] = _with_stated(before, entry, stated)
        for name in stated:
            if (value := moment.values.get(name)) is None:
                lifelong.pop(name, None)
            elif value.reading.finding.for_life:
                lifelong[name] = value
        if entry.lineage in record.operated_after:
            operations.append(entry)
        yield moment


def moment_of(record: PatientRecord, entry: Examination) -> Moment:
    return next(moment for moment in moments(record) if moment.entry == entry)


def _inherited(entry: Examination, lifelong: Mapping[str, Value], operations: list[Examination]) -> dict[str, Value]:
    """Return what a new episode knows from earlier ones."""
    values = {n: replace(v, visit=0) for n, v in lifelong.items() if v.text in v.reading.finding.for_life}
    for finding in catalogue_of(entry).findings if operations else ():
        if finding.after_operation and (reading := reading_in(entry, finding.name, finding.after_operation)):
            values[finding.name] = Value(reading, reading.canonical, operations[-1].examined_at, operations[-1], 0)
    return values


def _at_next_visit(last: Moment, entry: Examination) -> Moment:
    """Return what is left of a moment when a re-examination begins. Signs and old samples lapse, unless alarming."""
    catalogue = catalogue_of(entry)
    alarming = {_sample_name(name, value) for name, value in last.values.items() if value.is_alarming}
    alarming |= {site for value in last.values.values() if value.is_alarming and (site := _site_name(value))}

    def lapses(name: str, value: Value) -> bool:
        finding = catalogue.finding(name) if name in catalogue else value.reading.finding
        is_old = finding.holds == SAMPLE and entry.examined_at - value.at >= finding.holds_hours * HOUR
        return (finding.holds == SIGN or is_old) and _sample_name(name, value) not in alarming

    gone = {name: value for name, value in last.values.items() if lapses(name, value)}
    gone |= {name: value for name, value in last.values.items() if _whole_name(value) in gone}
    return replace(last, visit=last.visit + 1, values=_without(last.values, gone), lapsed={**last.lapsed, **gone})


def _with_stated(before: Moment, entry: Examination, stated: Mapping[str, str]) -> Moment:
    """Return the entry's moment: the values that counted before it, with what it states laid over them."""
    new = _new_values(before, entry, stated)
    carried = _without(before.values, _taken_back(before, stated))

    scans = _imaging(new)
    values, overruled = _with_scans(carried, scans, entry)
    new = _without(new, scans)

    outdated = _outdated_shares(before, values, new) | _outdated_sites(before, values, new)
    values = _with_counts(_without(values, outdated) | new, new, entry)
    gone = outdated | _contradicted(catalogue_of(entry), values, before.visit)
    values = _corrected_by_site(_without(values, gone))

    replaced = [value for name, value in carried.items() if name in new or name not in values]
    alarms = [value.at for value in replaced if value.reading.finding.holds == SIGN and value.is_alarming]
    return replace(
        before,
        entry=entry,
        values=values,
        lapsed={**before.lapsed, **gone} if gone else before.lapsed,
        overruled=before.overruled + overruled,
        alarmed_at=max(filter(None, [*alarms, before.alarmed_at]), default=None),
    )


def _new_values(before: Moment, entry: Examination, stated: Mapping[str, str]) -> dict[str, Value]:
    """Return the stated values that can be read and that are to replace the earlier ones."""
    old, new = before.values, {}
    for name, text in stated.items():
        at = datetime.fromisoformat(entry.times[name]) if name in entry.times else entry.examined_at
        # A record system's value may be older than one that was entered here, even if that one has lapsed since.
        last = old.get(name) or before.lapsed.get(name)
        is_overtaken = last is not None and last.at > at and (name in old or last.text != text)
        if (reading := reading_in(entry, name, text)) and not is_overtaken:
            new[name] = Value(reading, text, at, entry, before.visit)
    # A course that is carried from an earlier visit can only be “worse”. Whoever is the same as then is still worse.
    has_carried_course = COURSE in old and old[COURSE].visit < before.visit
    if has_carried_course and COURSE in new and new[COURSE].text == SAME:
        del new[COURSE]
    return new


def _taken_back(before: Moment, stated: Mapping[str, str]) -> set[str]:
    """Return the findings that stop counting because the entry empties their fields.

    An alarming value or a positive scan of an earlier visit stays. If it was wrong, its own entry must be corrected.
    """
    emptied = {name: value for name, value in before.values.items() if stated.get(name) == ""}
    return {name for name, value in emptied.items() if not (value.visit < before.visit and value.is_alarming)}


def _with_scans(
    values: dict[str, Value], scans: Mapping[str, Value], entry: Examination
) -> tuple[dict[str, Value], tuple[Overruled, ...]]:
    """Return the values with the imaging that counts after the entry's scans, and the results that are overruled."""
    if not scans:
        return values, ()
    earlier = _imaging(values)
    standing = after_scans(earlier, scans)
    values = _without(values, earlier) | standing
    if any(value.entry is entry for value in results_to_date_from(standing)):
        # The hours since the scan that were stated before refer to an older scan.
        values.pop(SCAN_HOURS, None)
    return values, _overruled(earlier, scans, standing, entry)


def _outdated_shares(before: Moment, values: Mapping[str, Value], new: Mapping[str, Value]) -> dict[str, Value]:
    """Return the shares, such as neutrophils, that belong to an earlier sample than the newly stated leukocytes.

    Leukocytes that are stated again within a visit, with the same value, are still the same sample.
    """
    old = before.values
    changed = {name for name in new.keys() & old.keys() if old[name].text != new[name].text}
    shares = {name: value for name, value in values.items() if name not in new and _whole_name(value) in new}
    return {
        name: share for name, share in shares.items() if share.visit < before.visit or _whole_name(share) in changed
    }


def _without(values: Mapping[str, Value], names: Container[str]) -> dict[str, Value]:
    return {name: value for name, value in values.items() if name not in names}


def _imaging(values: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in values.items() if value.reading.finding.holds == IMAGING}


def _overruled(
    earlier: Mapping[str, Value], stated: Mapping[str, Value], standing: Mapping[str, Value], entry: Examination
) -> tuple[Overruled, ...]:
    """Return the earlier and the newly stated results that are not among the standing ones, grouped by their entry."""
    lost: dict[Examination, list[Value]] = defaultdict(list)
    for name, value in (*earlier.items(), *stated.items()):
        if name not in standing or standing[name].text != value.text:
            lost[value.entry].append(value)
    positive = next((value.entry for value in earlier.values() if value.is_positive), entry)
    return tuple(
        Overruled(tuple(values), positive, is_outweighed=True) if source is entry else Overruled(tuple(values), entry)
        for source, values in lost.items()
    )


def _whole_name(value: Value) -> str | None:
    """Return the finding of which the value is a percentage, if any: the leukocytes for the neutrophils."""
    scale = value.reading.finding.scale
    return scale.share_of if scale else None


def _site_name(value: Value) -> str | None:
    """Return the finding that says where the value was measured, if any: the thermometer for the temperature."""
    scale = value.reading.finding.scale
    return scale.correction.finding if scale and scale.correction else None


def _outdated_sites(before: Moment, values: Mapping[str, Value], new: Mapping[str, Value]) -> dict[str, Value]:
    """Return the sites that an earlier visit stated for a measurement which is now repeated."""
    sites = {name for name in map(_site_name, new.values()) if name and name in values and name not in new}
    return {name: values[name] for name in sites if values[name].visit < before.visit}


def _corrected_by_site(values: dict[str, Value]) -> dict[str, Value]:
    """Return the values, each with what its site adds to it, since that decides whether it is alarming."""
    readings = {name: value.reading for name, value in values.items()}
    corrected = dict(values)
    for name, value in values.items():
        if (amount := correction_of(value.reading.finding, readings)) != value.reading.correction:
            corrected[name] = replace(value, reading=replace(value.reading, correction=amount))
    return corrected


def _sample_name(name: str, value: Value) -> str:
    """Leukocytes and their neutrophils are one sample, so they stay or lapse together, under the former's name."""
    return _whole_name(value) or name


def _with_counts(values: dict[str, Value], new: Mapping[str, Value], entry: Examination) -> dict[str, Value]:
    """Neutrophils that were typed as a count become a share of the leukocytes, and so follow a correction there."""
    for name, value in new.items():
        whole_name, finding = _whole_name(value), value.reading.finding
        if not whole_name or not is_count(finding, entry.typed.get(name, "")):
            continue
        whole, share = values.get(whole_name), None
        if whole and not whole.reading.censored:
            with suppress(UnreadableValue):
                share = read_share(finding, entry.typed[name], whole.reading.finding, float(whole.reading.value))
        if share:
            values[name] = replace(value, reading=share, text=share.canonical)
        else:
            del values[name]
    return values


def _contradicted(catalogue: Catalogue, values: Mapping[str, Value], visit: int) -> dict[str, Value]:
    """Return the values of earlier visits that this visit contradicts, as vomiting does an earlier “no nausea”.

    A contradiction that involves a lifelong finding is left in place, for the physician to correct.
    """
    gone: dict[str, Value] = {}
    for names in contradictions_among(catalogue, {name: value.reading for name, value in values.items()}):
        parts = {name: values[name] for name in names if name in values}
        older = {name: value for name, value in parts.items() if value.visit < visit}
        if len(older) < len(names) and not any(value.reading.finding.for_life for value in parts.values()):
            gone |= older
    return gone
