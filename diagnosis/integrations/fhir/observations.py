"""What Observations offer for each finding, and which of them is the latest."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _

from diagnosis.integrations.fhir import codes
from diagnosis.integrations.fhir.entries import Contents, Entry
from diagnosis.integrations.fhir.measurements import (
    finding_of,
    has_value,
    names_a_finding,
    reading_of,
    thermometer_site,
)
from diagnosis.integrations.fhir.resources import (
    BadBundle,
    Codes,
    Concept,
    Measurement,
    Observation,
    Specimen,
    parse,
    refuse_modifiers,
)
from diagnosis.integrations.fhir.times import UNDATED, UNKNOWN, Span, ends_of, span_between, span_of, times_of
from knowledge.base.catalogue import Catalogue, Finding
from knowledge.clinical.values import Reading

VOID = ("entered-in-error", "cancelled")
_SETTLED = {"registered": 0, "preliminary": 1, "final": 2, "amended": 3, "corrected": 3}


@dataclass(frozen=True, eq=False)
class Candidate:
    """Its value is read only when it is needed, so that a fault in an old one refuses nothing."""

    finding: Finding
    code: Concept
    lineage: list[Entry]
    component: int | None
    when: Span
    issued: Span

    @property
    def entry(self) -> Entry:
        return self.lineage[0]

    @property
    def place(self) -> str:
        return self.entry.place + ("" if self.component is None else f".component[{self.component}]")

    @cached_property
    def observation(self) -> Observation:
        return parse(Observation, self.entry.resource, self.entry.place)

    @property
    def measurement(self) -> Measurement:
        return self.observation if self.component is None else self.observation.component[self.component]

    @property
    def status(self) -> str:
        return self.entry.event.status

    @property
    def answered(self) -> bool:
        return has_value(self.finding, self.measurement)

    @property
    def is_count(self) -> bool:
        return bool(self.code.codes_in(codes.LOINC) & codes.COUNTS)


def candidates_in(catalogue: Catalogue, contents: Contents, entry: Entry) -> Iterator[Candidate | str]:
    """What the Observation and its components offer, or the reason why they offer nothing."""
    coded = parse(Codes, entry.resource, entry.place)
    if not any(names_a_finding(catalogue, part.code) for part in (coded, *coded.component)):
        yield _("no code that Lexmed reads")
        return
    lineage = contents.lineage(entry)
    if any(each.resource.get("status") in VOID for each in lineage):
        yield _("entered in error or cancelled")
        return
    for each in lineage:
        contents.require_same_patient(each)
    if entry.resource.get("focus"):
        yield _("not about the patient but about its focus")
        return
    issued = next((span_of(e.event.issued, f"{e.place}.issued") for e in lineage if e.event.issued), UNDATED)
    when = _time_of(contents, lineage) or issued
    for number, part in [(None, coded), *enumerate(coded.component)]:
        if finding := finding_of(catalogue, part.code, entry.place):
            yield Candidate(finding, part.code, lineage, number, when, issued)


def _time_of(contents: Contents, lineage: list[Entry]) -> Span | None:
    """A result describes the patient when the sample was taken, however much later it was measured."""
    effective = next(filter(None, map(_effective, lineage)), None)
    collected = next(filter(None, (_collected(contents, entry) for entry in lineage)), None)
    if effective and collected and collected.last < effective.first:
        return collected
    return effective or collected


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
        specimen = parse(Specimen, found.resource, found.place)
        taken = (specimen.collection.collectedDateTime, *ends_of(specimen.collection.collectedPeriod))
        texts += taken if any(taken) else [specimen.receivedTime]
    return span_between(*texts, place=f"{entry.place}.specimen")


def latest_of(rivals: list[Candidate]) -> list[Candidate]:
    """Those that no other is known to follow, the most exactly dated first. The order in the Bundle means nothing."""
    begun = max(rival.when.first for rival in rivals)
    latest = [rival for rival in rivals if rival.when.last >= begun]
    # An order that still waits for its result does not hide the result of the same time.
    if any(rival.answered and rival.when.first == begun for rival in latest):
        latest = [rival for rival in latest if rival.answered or rival.status != "registered"]
    # A laboratory reports one sample both ways. The percentage needs no other value.
    as_percentage = [rival.when for rival in latest if not rival.is_count and rival.answered]
    latest = [rival for rival in latest if not (rival.is_count and rival.when in as_percentage)]
    as_count = [rival.when for rival in latest if rival.is_count and rival.answered]
    latest = [rival for rival in latest if rival.is_count or rival.when not in as_count]
    times = {(rival.when.first, rival.when.last) for rival in latest}
    if len(times) == 1 and latest[0].when.first == latest[0].when.last:
        # One moment means one sample, reported more than once. Two results of one day may be two samples.
        if all(rival.status in _SETTLED for rival in latest):
            settled = max(_SETTLED[rival.status] for rival in latest)
            latest = [rival for rival in latest if _SETTLED[rival.status] == settled]
        issued = max(rival.issued.first for rival in latest)
        latest = [rival for rival in latest if rival.issued.last >= issued]
    return sorted(latest, key=lambda rival: rival.when.first, reverse=True)


def agreed(catalogue: Catalogue, latest: list[Candidate]) -> tuple[Reading | None, str | None]:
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


def _value(catalogue: Catalogue, candidate: Candidate) -> tuple[Reading | None, str | None]:
    for each in candidate.lineage:
        refuse_modifiers(each.event, each.place)
    refuse_modifiers(candidate.measurement, candidate.place)
    if not has_value(candidate.finding, candidate.measurement):
        return None, None
    whole = catalogue.whole_of(candidate.finding) if candidate.is_count else None
    reading = reading_of(candidate.finding, candidate.measurement, candidate.place, whole)
    if candidate.finding.name != "temperature":
        return reading, None
    return reading, thermometer_site(catalogue, candidate.measurement, candidate.observation, candidate.place)
