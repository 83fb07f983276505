"""Whether the record shows an abdominal complaint of these days."""

from datetime import datetime

from diagnosis.integrations.fhir.entries import Contents, Entry
from diagnosis.integrations.fhir.history import stated_in
from diagnosis.integrations.fhir.illness import EPISODE, FUTURE_SLACK, Illness, Standing
from diagnosis.integrations.fhir.phrases import Phrases, words_of
from diagnosis.integrations.fhir.resources import Codes, Concept, Few, Modifiable, Period, parse
from diagnosis.integrations.fhir.times import Span, span_between
from diagnosis.integrations.fhir.vocabulary import is_listed

SNOMED = (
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
    "47693006",  # rupture of the appendix
    "301717006",  # right upper quadrant pain
    "301716002",  # left lower quadrant pain
    "301715003",  # left upper quadrant pain
    "83132003",  # upper abdominal pain
    "162046002",  # central abdominal pain
    "304542004",  # non-specific abdominal pain
    "9991008",  # abdominal colic
    "271681002",  # stomach ache
)
CODES = {"snomed": SNOMED, "icd-10": ("R10", "K35", "K36", "K37"), "icd-9-cm": ("789.0", "540", "541", "542")}
NAMES = Phrases(
    *(
        "abd* pain",
        "abd* tenderness",
        "abd* colic",
        "abd* cramp*",
        "abd* discomfort",
        "pain in abdomen",
        "acute abdomen",
    ),
    *("quadrant pain", "RLQ", "iliac fossa pain", "RIF pain", "epigastric pain", "periumbilical pain", "belly pain"),
    *("stomach ache", "stomachache", "stomach pain", "appendicitis", "appendizitis", "*bauchschmerz*", "bauchweh"),
    *("abdominalschmerz*", "akutes abdomen", "blinddarmentzündung"),
    unless=["no abd* pain", "denies abd* pain", "without abd* pain", "keine *bauchschmerz*"],
)
_OPEN = ("arrived", "triaged", "in-progress")


class Encounter(Modifiable):
    status: str = ""
    period: Period = Period()
    reasonCode: Few[Concept] = []


def has_complaint(contents: Contents, now: datetime) -> bool:
    tests = {"Condition": _is_present_condition, "Encounter": _is_present_visit}
    return not contents.died_by(now) and any(
        tests[entry.kind](contents, entry, now) for entry in contents.entries if entry.kind in tests
    )


def _is_present_condition(contents: Contents, entry: Entry, now: datetime) -> bool:
    """Return whether it is a recent abdominal complaint. The date decides, as problem lists keep one for years."""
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
    return is_listed(concept, CODES) or NAMES.found_in(words_of(concept.texts))


def _is_recent(when: Span, now: datetime) -> bool:
    last_five_days = Illness.at(now, onset=now - EPISODE)
    return last_five_days.standing(when) is Standing.PRESENT and when.first <= now + FUTURE_SLACK
