"""Whether the record shows an abdominal complaint of these days."""

from datetime import datetime

from diagnosis.integrations.fhir import codes
from diagnosis.integrations.fhir.entries import Contents, Entry
from diagnosis.integrations.fhir.history import stated_in
from diagnosis.integrations.fhir.illness import EPISODE, FUTURE_SLACK, Illness, Standing
from diagnosis.integrations.fhir.resources import Codes, Concept, Modifiable, Period, parse
from diagnosis.integrations.fhir.times import Span, span_between

SNOMED = {
    "21522001",  # abdominal pain
    "116290004",  # acute abdominal pain
    "9209005",  # acute abdomen
    "301754002",  # right lower quadrant pain
    "54586004",  # lower abdominal pain
    "102614006",  # generalised abdominal pain
    "443503005",  # periumbilical pain
    "79922009",  # epigastric pain
    "43478001",  # abdominal tenderness
    "74400008",  # appendicitis
    "85189001",  # acute appendicitis
}
ICD_10 = ("R10", "K35", "K36", "K37")
_OPEN = ("arrived", "triaged", "in-progress")


class Encounter(Modifiable):
    status: str = ""
    period: Period = Period()
    reasonCode: list[Concept] = []


def has_complaint(contents: Contents, now: datetime) -> bool:
    tests = {"Condition": _is_present_condition, "Encounter": _is_present_visit}
    return not contents.died_by(now) and any(
        tests[entry.kind](contents, entry, now) for entry in contents.entries if entry.kind in tests
    )


def _is_present_condition(contents: Contents, entry: Entry, now: datetime) -> bool:
    """Problem lists keep complaints active for years, so the date decides."""
    if not _is_abdominal(parse(Codes, entry.resource, entry.place).code):
        return False
    stated = stated_in(contents, entry)
    return stated is not None and not stated.over_by(now) and _is_recent(stated.when, now)


def _is_present_visit(contents: Contents, entry: Entry, now: datetime) -> bool:
    visit = parse(Encounter, entry.resource, entry.place)
    if visit.status not in _OPEN or not any(map(_is_abdominal, visit.reasonCode)):
        return False
    contents.require_same_patient(entry)
    begun = span_between(visit.period.start, place=f"{entry.place}.period")
    return begun is None or _is_recent(begun, now)


def _is_abdominal(concept: Concept) -> bool:
    icd = any("icd-10" in system.lower() and code.startswith(ICD_10) for system, code in concept.pairs)
    return icd or bool(concept.codes_in(codes.SNOMED) & SNOMED)


def _is_recent(when: Span, now: datetime) -> bool:
    return Illness.at(now, onset=now - EPISODE).standing(when) is Standing.PRESENT and when.first <= now + FUTURE_SLACK
