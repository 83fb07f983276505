"""What the form of a new entry opens with."""

from dataclasses import dataclass
from datetime import MAXYEAR, datetime

from django.utils import timezone

from diagnosis.calculator.units import as_entered
from diagnosis.records.ages import completed_years
from diagnosis.records.course.moments import Moment
from diagnosis.records.course.targets import EARLIEST_YEAR, AddedResults, Correction, Target
from diagnosis.records.course.values import DURATIONS
from diagnosis.records.findings import prior_under, reading_in, readings_under, retyped
from diagnosis.records.models import Episode, Examination
from diagnosis.records.patients import Identity
from knowledge.base.catalogue import Catalogue
from knowledge.base.knowledge_base import KnowledgeBase, PriorChoice


@dataclass(frozen=True)
class Start:
    costs: str | None = None
    prior: PriorChoice = None
    unavailable: tuple[str, ...] = ()
    """The tests that could not be had. A later visit asks afresh, since they may be open by then."""
    estimate: float | None = None
    source: Examination | None = None
    """The examination that is added to or corrected."""


def start_for(base: KnowledgeBase, target: Target) -> Start:
    match target:
        case Episode(latest=latest):
            return Start(*terms_under(base, latest))
        case AddedResults(source):
            return Start(*terms_under(base, source), unavailable_under(base, source), None, source)
        case Correction(source):
            return Start(*terms_under(base, source), unavailable_under(base, source), source.estimate, source)
    return Start()


def terms_under(base: KnowledgeBase, examination: Examination | None) -> tuple[str | None, PriorChoice]:
    """Return the examination's cost matrix and prior. One that this knowledge base lacks is None, for its default."""
    if examination is None:
        return None, None
    costs = examination.costs if examination.costs in base.cost_matrices else None
    return costs, prior_under(base, examination.setting, examination.prior)


def unavailable_under(base: KnowledgeBase, examination: Examination) -> tuple[str, ...]:
    return tuple(test.name for test in base.tests if test.name in examination.unavailable)


def fields_at(catalogue: Catalogue, offered: Moment) -> dict[str, str]:
    """Return the findings as the form shows them: as they were typed, wherever that still reads the same."""
    fields = dict(offered.findings)
    # The unit stands beside the field, which on a phone has room for the number alone.
    counted = (reading for name, reading in offered.readings.items() if name in DURATIONS and reading.finding.scale)
    fields |= {reading.finding.name: as_entered(catalogue, reading)[0] for reading in counted}
    for name, value in offered.carried.items():
        finding, typed = catalogue.finding(name), value.entry.typed.get(name, "")
        # Neutrophils are always shown as a percentage. Beside newer leukocytes, a count would give a wrong one.
        if finding.scale and not catalogue.whole_of(finding):
            is_same = reading_in(offered.entry, name, typed) == offered.readings[name]
            fields[name] = typed if is_same else fields[name]
    if original := offered.entry.supersedes:
        # Whoever corrects an entry must see all that it states, also a scan that does not count.
        own = retyped(catalogue, original)
        fields |= {name: text for name, text in own.items() if not catalogue.finding(name).for_life}
    return fields


def age_from_birth(catalogue: Catalogue, person: Identity, moment: datetime | None) -> dict[str, str]:
    """The age as a finding, if the birth date gives one."""
    moment = moment or timezone.now()
    # Saving refuses other years, and at the calendar's ends they cannot even change their time zone.
    if not (person.birth_date and "age" in catalogue and EARLIEST_YEAR <= moment.year < MAXYEAR):
        return {}
    typed = {"age": str(completed_years(person.birth_date, moment))}
    return typed if readings_under(catalogue, typed) else {}
