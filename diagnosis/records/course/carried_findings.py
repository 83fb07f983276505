"""The order of an episode's examinations, and what each takes over from those before it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from uuid import UUID

from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.models import Examination
from knowledge.base.catalogue import Catalogue
from knowledge.clinical.values import Reading, UnreadableValue, read_value

DURATION = "pain_hours"
_HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class State:
    """Findings as stored text, each with the lineage where it was entered."""

    findings: Mapping[str, str] = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)
    onset: datetime | None = None
    counted_at: datetime | None = None
    """The time up to which the duration of pain is counted."""


def history_of(episode: UUID) -> list[Examination]:
    found = Examination.objects.filter(episode=episode).select_related("withdrawal", "amendment")
    return list(found.defer("advice"))


def visit_of(examination: Examination) -> UUID:
    """The same for an examination and all results added to it."""
    return examination.joins or examination.lineage


def in_course(history: Iterable[Examination]) -> list[Examination]:
    """Those that count, of all that an episode has saved. Results follow the examination that they belong to.

    A correction takes its original's place, so that it overtakes nothing saved in the same minute.
    """
    saved = sorted(history, key=lambda examination: examination.saved_at)
    superseded = {examination.supersedes_id for examination in saved}
    newest = {e.lineage: e for e in saved if e.pk not in superseded}
    entered = {e.lineage: e.saved_at for e in saved if e.supersedes_id is None}

    def place(examination: Examination) -> tuple[datetime, datetime, datetime]:
        visit = newest.get(visit_of(examination), examination)
        return visit.examined_at, entered[visit.lineage], entered[examination.lineage]

    return sorted((e for e in newest.values() if not hasattr(e, "withdrawal")), key=place)


def states(course: Sequence[Examination]) -> Iterator[State]:
    """For each examination: its own entries, laid over what it takes from the one before as that stands now."""
    state = State()
    for index, examination in enumerate(course):
        catalogue = catalogue_of(examination)
        if not (index and visit_of(course[index - 1]) == visit_of(examination)):
            state = lasting(catalogue, state, examination.examined_at)
        state = _with_entries(catalogue, state, examination)
        yield state


def last_state(course: Sequence[Examination]) -> State:
    return [State(), *states(course)][-1]


def lasting(catalogue: Catalogue, state: State, moment: datetime) -> State:
    """What a re-examination starts with: the findings that last, and the duration of pain counted on."""
    findings = {name: text for name, text in state.findings.items() if name in catalogue}
    kept = {name: text for name, text in findings.items() if catalogue.finding(name).lasts}
    if state.onset and (duration := _duration(catalogue, findings)) and (scale := duration.finding.scale):
        stated = round(float(duration.value), 6)
        # Whole hours are added, and to the onset, so that rounding does not pile up over many examinations.
        hours = stated + round((moment - state.onset) / _HOUR - stated)
        kept[DURATION] = replace(duration, value=float(min(max(hours, 0), scale.maximum))).canonical
    return State(kept, {name: state.sources[name] for name in kept}, state.onset if DURATION in kept else None, moment)


def note_sources(examination: Examination, before: Sequence[Examination]) -> None:
    """Point the values that a new row takes over to where they were entered. `before` is the course up to it."""
    catalogue, offered = catalogue_of(examination), last_state(before)
    if not (before and visit_of(before[-1]) == visit_of(examination)):
        offered = lasting(catalogue, offered, examination.examined_at)
    theirs, ours = (readings_under(catalogue, each.findings) for each in (offered, examination))
    same = {name for name, reading in theirs.items() if ours.get(name) == reading}
    if not examination.joins and _about_as_long(theirs.get(DURATION), ours.get(DURATION)):
        same.add(DURATION)
    if original := examination.supersedes:
        shown = original.present.findings
        entered = original.findings.keys() - original.sources.keys()
        untouched = {name for name, text in examination.findings.items() if shown.get(name) == text}
        # A corrected time moves the duration, which the form still showed as it was.
        same = ((same - {DURATION}) | (untouched & theirs.keys())) - entered
    examination.sources = {name: offered.sources[name] for name in theirs if name in same}
    examination.dropped = [name for name in theirs if name not in ours]
    examination.onset = offered.onset if DURATION in same else None


def _with_entries(catalogue: Catalogue, offered: State, examination: Examination) -> State:
    own = {name: text for name, text in examination.findings.items() if name not in examination.sources}
    taken = {name: text for name, text in offered.findings.items() if name not in {*own, *examination.dropped}}
    if DURATION in taken and examination.onset == offered.onset:
        now, saved = (_duration(catalogue, findings) for findings in (taken, examination.findings))
        if _about_as_long(now, saved):
            taken[DURATION] = examination.findings[DURATION]
    findings = {name: reading.canonical for name, reading in readings_under(catalogue, taken).items()} | own
    findings = _with_shares_recounted(catalogue, findings, examination)
    sources = {name: str(examination.lineage) if name in own else offered.sources[name] for name in findings}
    onset, moment = offered.onset if DURATION in findings else None, offered.counted_at or examination.examined_at
    if duration := _duration(catalogue, own):
        onset = moment - float(duration.value) * _HOUR
    return State(findings, sources, onset, moment)


def _with_shares_recounted(catalogue: Catalogue, findings: dict[str, str], examination: Examination) -> dict[str, str]:
    """Neutrophils that were typed as a count are stored as a share of the leukocytes, so they follow those."""
    findings = dict(findings)
    for name in examination.findings.keys() - examination.sources.keys():
        whole = catalogue.whole_of(finding := catalogue.finding(name))
        if not whole or findings.get(whole.name) == examination.findings.get(whole.name):
            continue
        try:
            read_value(finding, examination.typed[name])
        except UnreadableValue:
            count = {name: examination.typed[name], whole.name: findings.get(whole.name, "")}
            if share := readings_under(catalogue, count).get(name):
                findings[name] = share.canonical
            else:
                del findings[name]
    return findings


def _duration(catalogue: Catalogue, findings: Mapping[str, str]) -> Reading | None:
    if DURATION not in findings:
        return None
    reading = readings_under(catalogue, {DURATION: findings[DURATION]}).get(DURATION)
    return reading if reading and reading.finding.scale and reading.finding.scale.unit == "hours" else None


def _about_as_long(one: Reading | None, other: Reading | None) -> bool:
    """The hour may turn between opening a form and saving it."""
    if not (one and other and one.finding.scale):
        return False
    return one.censored == other.censored and 0 <= float(one.value) - float(other.value) <= 1
