"""What Observations offer for each finding, and which of them is the latest."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _

from diagnosis.api.problems import Problem
from diagnosis.integrations.fhir import codes
from diagnosis.integrations.fhir.entries import Contents, Entry
from diagnosis.integrations.fhir.measurements import (
    finding_of,
    has_value,
    names_a_finding,
    reading_of,
    thermometer_site,
)
from diagnosis.integrations.fhir.phrases import words_of
from diagnosis.integrations.fhir.resources import (
    MAX_SHOWN,
    BadBundle,
    Codes,
    Concept,
    Measurement,
    Observation,
    Quantity,
    parse,
    refuse_modifiers,
)
from diagnosis.integrations.fhir.suggestions import suggested_by_result
from diagnosis.integrations.fhir.times import UNDATED, UNKNOWN, Span, ends_of, span_between, span_of, times_of
from diagnosis.integrations.fhir.vocabulary import Vocabulary
from knowledge.base.catalogue import Catalogue, Finding
from knowledge.clinical.values import Reading

VOID = ("entered-in-error", "cancelled")
MAX_COMPARED = 100
"""The most results of one finding whose values are compared, since reading a value is slow."""
_STATUS_RANKS = {"registered": 0, "preliminary": 1, "final": 2, "amended": 3, "corrected": 3}


@dataclass(frozen=True, eq=False)
class Candidate:
    """An Observation, or one of its components, that may supply a finding's value.

    The value is read only when it is needed, so a fault in an old result does not refuse the Bundle.
    """

    finding: Finding
    code: Concept
    lineage: list[Entry]
    component: int | None
    when: Span
    issued: Span
    certain: bool = True
    """Whether its code states the finding. If not, it is a suspect: its code or text only suggests the finding."""
    part: str = ""
    """The part of the finding that it measures, if not the whole."""
    total: Quantity | None = None
    """The sum of this part and the others of its sample."""
    excerpt: str = ""
    """The words that suggest the finding, if they stand in the value of a result that has another name."""

    @property
    def entry(self) -> Entry:
        return self.lineage[0]

    @property
    def place(self) -> str:
        return self.entry.place + ("" if self.component is None else f".component[{self.component}]")

    @property
    def observation(self) -> Observation:
        return self.entry.observation

    @property
    def measurement(self) -> Measurement:
        stated = self.observation if self.component is None else self.observation.component[self.component]
        return stated.model_copy(update={"valueQuantity": self.total}) if self.total else stated

    @cached_property
    def apparent_value(self) -> str | float | None:
        """Its value if it were the finding, or None if it cannot be read as that."""
        try:
            reading = reading_of(self.finding, self.measurement, self.place) if self.answered else None
        except Problem:
            return None
        return reading.value if reading and not self.part else None

    @property
    def quoted(self) -> str:
        """Its name and its value, as the record has them."""
        if self.excerpt:
            return f"{self.code.shown}: {self.excerpt}"
        try:
            stated = self.measurement
        except Problem:
            return self.code.shown
        value = stated.valueCodeableConcept.shown if stated.valueCodeableConcept else stated.valueString
        if (quantity := stated.valueQuantity) and quantity.value is not None:
            value = f"{quantity.comparator or ''}{quantity.value:g} {quantity.unit or quantity.code}"
        return f"{self.code.shown}: {value[:MAX_SHOWN].strip()}" if value else self.code.shown

    @property
    def status(self) -> str:
        return self.entry.event.status

    @property
    def answered(self) -> bool:
        return has_value(self.finding, self.measurement)

    @property
    def is_count(self) -> bool:
        return bool(self.code.codes_in(codes.LOINC) & codes.COUNTS)


def candidates_in(vocabulary: Vocabulary, contents: Contents, entry: Entry) -> Iterator[Candidate | str]:
    """Yield the candidates of an Observation and its components, or else the reason why there are none."""
    coded = parse(Codes, entry.resource, entry.place)
    parts: dict[int | None, Concept] = {None: coded.code}
    parts |= {number: part.code for number, part in enumerate(coded.component)}
    known = {number: code for number, code in parts.items() if names_a_finding(vocabulary, code)}
    suspected = [
        (number, mention)
        for number, code in parts.items()
        if number not in known
        for mention in suggested_by_result(vocabulary, contents, entry, code, number).values()
    ]
    if not (known or suspected):
        yield _("no code that Lexmed reads")
        return
    lineage = contents.lineage(entry)
    if any(each.resource.get("status") in VOID for each in lineage):
        yield _("entered in error or cancelled")
        return
    for each in lineage if known else ():
        contents.require_same_patient(each)
    if entry.resource.get("focus"):
        yield _("not about the patient but about its focus")
        return
    when, issued = _times(contents, lineage) if known else _times_if_readable(contents, lineage)
    for number, code in known.items():
        if finding := finding_of(vocabulary, code, entry.place):
            loinc = code.codes_in(codes.LOINC)
            part = next((name for name, listed in finding.record.parts.items() if loinc.intersection(listed)), "")
            # Older knowledge cannot turn a count into a percentage.
            readable = not loinc & codes.COUNTS or bool(vocabulary.catalogue.whole_of(finding))
            yield Candidate(finding, code, lineage, number, when, issued, readable, part)
    in_components = any(number is not None for number in (*known, *dict(suspected)))
    for number, mention in suspected:
        if number is not None or not _is_mere_heading(vocabulary, contents, entry, in_components):
            code = parts[number]
            yield Candidate(mention.finding, code, lineage, number, when, issued, certain=False, excerpt=mention.words)


def suspects_in_report(vocabulary: Vocabulary, contents: Contents, entry: Entry) -> Iterator[Candidate]:
    """Yield suspects for a DiagnosticReport that is named after a finding, unless its results are there too."""
    code = parse(Codes, entry.resource, entry.place).code
    mentions = suggested_by_result(vocabulary, contents, entry, code, None)
    findings = vocabulary.stated_by(code) or [mention.finding for mention in mentions.values()]
    if findings and entry.resource.get("status") not in VOID and not _is_mere_heading(vocabulary, contents, entry):
        when, issued = _times_if_readable(contents, [entry])
        yield from (Candidate(finding, code, [entry], None, when, issued, certain=False) for finding in findings)


def _is_mere_heading(vocabulary: Vocabulary, contents: Contents, entry: Entry, in_components: bool = False) -> bool:
    """Return whether the entry only groups results that are all in the Bundle and are recognised without it."""
    if any(name.startswith("value") for name in entry.resource):
        return False
    if in_components:
        return True
    if "result" not in entry.resource and "hasMember" not in entry.resource:
        return False
    members = [contents.resolve(member, entry) for member in (*entry.event.result, *entry.event.hasMember)]
    named = (each.code for each in members if each)
    return all(members) and any(
        names_a_finding(vocabulary, code) or vocabulary.suggested_by(code, words_of(code.texts)) for code in named
    )


def _times_if_readable(contents: Contents, lineage: list[Entry]) -> tuple[Span, Span]:
    """Return the times of a suspect. A fault in them leaves the time unknown, and does not refuse the Bundle."""
    try:
        return _times(contents, lineage)
    except Problem:
        return UNKNOWN, UNDATED


def _times(contents: Contents, lineage: list[Entry]) -> tuple[Span, Span]:
    """Return when the result describes the patient, and when it was issued.

    The first is when the sample was taken, however much later it was measured.
    """
    for entry in lineage:
        if entry not in contents.times:
            contents.times[entry] = (_effective(entry), _collected(contents, entry))
    # The Observation's own time comes before its panel's, and that before its report's.
    times = [contents.times[entry] for entry in lineage]
    effective = next((effective for effective, _collected in times if effective), None)
    collected = next((collected for _effective, collected in times if collected), None)
    issued = next((span_of(e.event.issued, f"{e.place}.issued") for e in lineage if e.event.issued), UNDATED)
    if effective and collected and collected.last < effective.first:
        return collected, issued
    return effective or collected or issued, issued


def _effective(entry: Entry) -> Span | None:
    event = entry.event
    texts = (event.effectiveDateTime, event.effectiveInstant, *ends_of(event.effectivePeriod))
    span = span_between(*texts, *times_of(event.effectiveTiming), place=f"{entry.place}.effective")
    return span or (UNKNOWN if event.effectiveTiming else None)


def _collected(contents: Contents, entry: Entry) -> Span | None:
    listed = entry.event.specimen
    texts: list[str] = []
    for reference in listed if isinstance(listed, list) else [listed]:
        found = contents.resolve(reference, entry)
        if found is None:
            return UNKNOWN
        specimen = found.specimen
        taken = (specimen.collection.collectedDateTime, *ends_of(specimen.collection.collectedPeriod))
        texts += taken if any(taken) else [specimen.receivedTime]
    return span_between(*texts, place=f"{entry.place}.specimen")


def latest_of(rivals: list[Candidate]) -> list[Candidate]:
    """Return the candidates that no other is known to follow, the most exactly dated first.

    Their order in the Bundle plays no part.
    """
    begun = max(rival.when.first for rival in rivals)
    latest = [rival for rival in rivals if rival.when.last >= begun]
    if len(latest) > MAX_COMPARED:
        problem = _("More than %(limit)d results of one finding have the same time.")
        raise BadBundle(latest[0].place, problem % {"limit": MAX_COMPARED})
    # An order that still waits for its result does not hide the result of the same time.
    if any(rival.answered and rival.when.first == begun for rival in latest):
        latest = [rival for rival in latest if rival.answered or rival.status != "registered"]
    # A laboratory reports one sample both ways. The percentage needs no other value.
    as_percentage = {rival.when for rival in latest if not rival.is_count and rival.answered}
    latest = [rival for rival in latest if not (rival.is_count and rival.when in as_percentage)]
    as_count = {rival.when for rival in latest if rival.is_count and rival.answered}
    latest = [rival for rival in latest if rival.is_count or rival.when not in as_count]
    times = {(rival.when.first, rival.when.last) for rival in latest}
    if len(times) == 1 and latest[0].when.first == latest[0].when.last:
        # One moment means one sample, reported more than once. Two results of one day may be two samples.
        if all(rival.status in _STATUS_RANKS for rival in latest):
            settled = max(_STATUS_RANKS[rival.status] for rival in latest)
            latest = [rival for rival in latest if _STATUS_RANKS[rival.status] == settled]
        issued = max(rival.issued.first for rival in latest)
        latest = [rival for rival in latest if rival.issued.last >= issued]
    return sorted(latest, key=lambda rival: rival.when.first, reverse=True)


def agreed_value(catalogue: Catalogue, latest: list[Candidate]) -> tuple[Reading | None, str | None]:
    """Return the reading and the thermometer site that all candidates share. Raise BadBundle if they differ."""
    first, *others = latest
    value = _value(catalogue, first)
    for other in others:
        if _value(catalogue, other) != value:
            problem = _(
                "This and %(other)s give different values for “%(finding)s”, and their times do not show which is "
                "later. Send one of them, or give both an exact time."
            )
            raise BadBundle(other.place, problem % {"other": f"Bundle.{first.place}", "finding": first.finding.name})
    return value


def refuse_modified(candidate: Candidate) -> None:
    for each in candidate.lineage:
        refuse_modifiers(each.event, each.place)
    refuse_modifiers(candidate.measurement, candidate.place)


def _value(catalogue: Catalogue, candidate: Candidate) -> tuple[Reading | None, str | None]:
    refuse_modified(candidate)
    if not has_value(candidate.finding, candidate.measurement):
        return None, None
    whole = catalogue.whole_of(candidate.finding) if candidate.is_count else None
    reading = reading_of(candidate.finding, candidate.measurement, candidate.place, whole)
    if candidate.finding.name != "temperature":
        return reading, None
    return reading, thermometer_site(catalogue, candidate.measurement, candidate.observation, candidate.place)
