"""The latest Observation of each finding."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils.translation import gettext as _

from diagnosis.api.fhir.entries import KINDS, Contents, Entry
from diagnosis.api.fhir.measurements import finding_of, has_value, names_a_finding, reading_of, thermometer_site
from diagnosis.api.fhir.resources import BadBundle, Codes, Measurement, Observation, parse, refuse_modifiers
from diagnosis.api.fhir.times import UNDATED, Span, span_of
from knowledge.base.catalogue import Catalogue, Finding
from knowledge.clinical.values import Reading

VOID = ("entered-in-error", "cancelled")
FUTURE_SLACK = timedelta(days=1)
"""Enough for a wrong time zone. A mistyped year would otherwise stay the latest for good."""
_SETTLED = {"registered": 0, "preliminary": 1, "final": 2, "amended": 3, "corrected": 3}


@dataclass(frozen=True, eq=False)
class Candidate:
    finding: Finding
    entry: Entry
    place: str
    observation: Observation
    measurement: Measurement
    when: Span
    issued: Span


@dataclass(frozen=True)
class Observed:
    reading: Reading
    site: str | None
    """Of the thermometer."""
    entry: Entry
    when: Span


@dataclass(frozen=True)
class Selection:
    used: dict[str, Observed]
    unused: dict[str, list[str]]
    """By reason, the places of the resources that were passed over."""


def select(catalogue: Catalogue, contents: Contents, now: datetime) -> Selection:
    candidates: dict[str, list[Candidate]] = defaultdict(list)
    unused: dict[str, list[str]] = defaultdict(list)
    for entry in contents.entries:
        if entry.kind == "Observation":
            for found in _candidates(catalogue, contents, entry, now):
                if isinstance(found, Candidate):
                    candidates[found.finding.name].append(found)
                else:
                    unused[found].append(entry.place)
        elif entry.kind not in KINDS:
            unused[_("a kind of resource that is not read")].append(entry.place)
    used = {}
    for name, rivals in candidates.items():
        latest = _latest(rivals)
        chosen = latest[0]
        reading, site = _agreed(catalogue, latest)
        if reading:
            used[name] = Observed(reading, site, chosen.entry, chosen.when)
        else:
            unused[_("no value")].append(chosen.place)
        for rival in rivals:
            if rival is not chosen:
                unused[_("not the latest of its finding")].append(rival.place)
    return Selection(used, dict(unused))


def _candidates(catalogue: Catalogue, contents: Contents, entry: Entry, now: datetime) -> Iterator[Candidate | str]:
    """What the Observation and its components offer, or the reason why they offer nothing."""
    coded = parse(Codes, entry.resource, entry.place)
    if not any(names_a_finding(catalogue, part.code) for part in (coded, *coded.component)):
        yield _("no code that Lexmed reads")
        return
    lineage = contents.lineage(entry)
    if any(each.resource.get("status") in VOID for each in lineage):
        yield _("entered in error or cancelled")
        return
    observation = parse(Observation, entry.resource, entry.place)
    for each in lineage:
        contents.require_same_patient(each)
        refuse_modifiers(each.event, each.place)
    if observation.focus:
        yield _("not about the patient but about its focus")
        return
    issued = next((span_of(e.event.issued, f"{e.place}.issued") for e in lineage if e.event.issued), UNDATED)
    when = next(filter(None, map(_effective, lineage)), issued)
    if when.first > now + FUTURE_SLACK:
        raise BadBundle(entry.place, _("This Observation is dated in the future: %(time)s.") % {"time": when.text})
    components = {f"{entry.place}.component[{n}]": part for n, part in enumerate(observation.component)}
    for place, measurement in {entry.place: observation, **components}.items():
        if finding := finding_of(catalogue, measurement.code, place):
            refuse_modifiers(measurement, place)
            candidate = Candidate(finding, entry, place, observation, measurement, when, issued)
            yield candidate if has_value(measurement) else _("no value")


def _effective(entry: Entry) -> Span | None:
    event, period = entry.event, entry.event.effectivePeriod
    text = event.effectiveDateTime or event.effectiveInstant or (period and (period.end or period.start))
    return span_of(text, f"{entry.place}.effective") if text else None


def _latest(rivals: list[Candidate]) -> list[Candidate]:
    """Those that no other is known to follow, the most exactly dated first. The order in the Bundle means nothing."""
    begun = max(rival.when.first for rival in rivals)
    latest = [rival for rival in rivals if rival.when.last >= begun]
    times = {(rival.when.first, rival.when.last) for rival in latest}
    if len(times) == 1 and latest[0].when.first == latest[0].when.last:
        # One moment means one sample, reported more than once. Two results of one day may be two samples.
        if all(rival.observation.status in _SETTLED for rival in latest):
            settled = max(_SETTLED[rival.observation.status] for rival in latest)
            latest = [rival for rival in latest if _SETTLED[rival.observation.status] == settled]
        issued = max(rival.issued.first for rival in latest)
        latest = [rival for rival in latest if rival.issued.last >= issued]
    return sorted(latest, key=lambda rival: rival.when.first, reverse=True)


def _agreed(catalogue: Catalogue, latest: list[Candidate]) -> tuple[Reading | None, str | None]:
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
    reading = reading_of(candidate.finding, candidate.measurement, candidate.place)
    if candidate.finding.name != "temperature":
        return reading, None
    return reading, thermometer_site(catalogue, candidate.measurement, candidate.observation, candidate.place)
