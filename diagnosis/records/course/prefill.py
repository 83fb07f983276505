"""What a new examination starts with, on the pages and in the API."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import MAXYEAR, datetime

from django.utils import timezone

from diagnosis.records.ages import completed_years, contradicts
from diagnosis.records.course.carried_findings import DURATION, history_of, in_course, last_state, lasting
from diagnosis.records.course.examinations import EARLIEST_YEAR, AddedResults, Correction, Target
from diagnosis.records.findings import prior_under, readings_under, retyped
from diagnosis.records.models import Episode, Examination, Patient
from diagnosis.records.patients import Identity
from knowledge.base.catalogue import Catalogue
from knowledge.base.knowledge_base import KnowledgeBase, PriorChoice


@dataclass(frozen=True)
class Start:
    typed: Mapping[str, str] = field(default_factory=dict)
    costs: str | None = None
    prior: PriorChoice = None
    estimate: float | None = None
    source: Examination | None = None
    """The examination that is added to or corrected."""


def start_for(base: KnowledgeBase, target: Target, moment: datetime | None = None) -> Start:
    """`moment` is the time of the new examination, if that is not now."""
    catalogue = base.catalogue

    match target:
        case Patient():
            return Start(_with_current_age(catalogue, _for_life(catalogue, target), target))
        case Episode(latest=latest):
            course = in_course(history_of(target.pk))
            carried = lasting(catalogue, last_state(course), moment or timezone.now()).findings
            before = retyped(catalogue, course[-1]) if course else {}
            typed = {name: text for name, text in before.items() if name in carried}
            typed |= {name: text for name, text in carried.items() if name == DURATION}
            return Start(_with_current_age(catalogue, typed, target), *terms_under(base, latest))
        case AddedResults(source):
            return Start(_with_shares(catalogue, retyped(catalogue, source)), *terms_under(base, source), None, source)
        case Correction(source):
            return Start(retyped(catalogue, source), *terms_under(base, source), source.estimate, source)
    return Start()


def terms_under(base: KnowledgeBase, examination: Examination | None) -> tuple[str | None, PriorChoice]:
    """Its cost matrix and its prior, as far as this version has them."""
    if examination is None:
        return None, None
    costs = examination.costs if examination.costs in base.cost_matrices else None
    return costs, prior_under(base, examination.setting, examination.prior)


def patient_of(target: Target) -> Patient | None:
    """None for a new one."""
    match target:
        case Patient():
            return target
        case Episode():
            return target.patient
        case AddedResults(source) | Correction(source):
            return source.episode.patient
    return None


def age_from_birth(catalogue: Catalogue, target: Target, moment: datetime | None) -> dict[str, str]:
    """The age as a finding, if the birth date gives one. A correction without a time keeps that of its original."""
    person = target if isinstance(target, Identity) else patient_of(target)
    moment = moment or (target.of.examined_at if isinstance(target, Correction) else timezone.now())
    # Saving refuses other years, and at the calendar's ends they cannot even change their time zone.
    if not (person and person.birth_date and "age" in catalogue and EARLIEST_YEAR <= moment.year < MAXYEAR):
        return {}
    typed = {"age": str(completed_years(person.birth_date, moment))}
    return typed if readings_under(catalogue, typed) else {}


def _with_shares(catalogue: Catalogue, typed: dict[str, str]) -> dict[str, str]:
    """A neutrophil count is carried as its percentage: divided by newer leukocytes, it would be one never measured."""
    readings = readings_under(catalogue, typed)
    return typed | {name: each.canonical for name, each in readings.items() if catalogue.whole_of(each.finding)}


def _for_life(catalogue: Catalogue, patient: Patient) -> dict[str, str]:
    typed = {}
    for episode in patient.episodes.filter(latest__isnull=False).select_related("latest").order_by("last_examined_at"):
        before = episode.latest.present.findings if episode.latest else {}
        for finding in catalogue.findings:
            if episode.operated and finding.after_operation:
                typed[finding.name] = finding.after_operation
            elif before.get(finding.name) in finding.for_life:
                typed[finding.name] = before[finding.name]
    return typed


def _with_current_age(catalogue: Catalogue, typed: dict[str, str], target: Patient | Episode) -> dict[str, str]:
    age, patient = readings_under(catalogue, typed).get("age"), patient_of(target)
    if age and patient and not contradicts(age, patient.birth_date, timezone.now()):
        return typed
    return typed | age_from_birth(catalogue, target, None)


def unchanged(catalogue: Catalogue, start: Mapping[str, str], typed: Mapping[str, str]) -> list[str]:
    before, now = readings_under(catalogue, start), readings_under(catalogue, typed)
    return [name for name, reading in before.items() if now.get(name) == reading]


def merged(catalogue: Catalogue, base: Examination, typed: Mapping[str, str], newer: Examination) -> dict[str, str]:
    """What was changed from `base`, laid over an examination that another window saved first."""
    start = retyped(catalogue, base)
    changed = {*start, *typed} - set(unchanged(catalogue, start, typed))
    theirs = {name: text for name, text in retyped(catalogue, newer).items() if name not in changed}
    return theirs | {name: text for name, text in typed.items() if name in changed}


def duration_at(base: KnowledgeBase, target: Target, typed: Mapping[str, str], moment: datetime) -> dict[str, str]:
    """A re-examination's form counts the duration of pain up to now. This recounts it if another time was given."""
    if not isinstance(target, Episode):
        return {}
    now, then = (start_for(base, target, each).typed for each in (None, moment))
    if DURATION in unchanged(base.catalogue, now, typed) and now[DURATION] != then[DURATION]:
        return {DURATION: then[DURATION]}
    return {}
