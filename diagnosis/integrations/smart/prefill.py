"""What the record says of the present illness, for the form."""

from dataclasses import dataclass, replace

from django.utils import timezone
from django.utils.translation import gettext as _

from diagnosis.calculator.origin import ORIGIN_FIELD, Origin
from diagnosis.calculator.units import as_entered, unit_field
from diagnosis.integrations.client import FhirServer
from diagnosis.integrations.fhir.findings import Case, read_case
from diagnosis.integrations.fhir.gaps import Hidden
from diagnosis.integrations.fhir.illness import Occasion, lasts
from diagnosis.integrations.fhir.resources import Patient
from diagnosis.integrations.fhir.selection import YES
from diagnosis.integrations.smart.authorization import Grant
from diagnosis.integrations.smart.searches import fetch_record
from diagnosis.integrations.systems import RecordSystem
from knowledge.base.catalogue import Catalogue
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.values import Reading


@dataclass(frozen=True)
class Filled:
    """A value that was filled in, with its time and its source in the record, for the page to list."""

    reading: Reading
    time: str
    origin: str


@dataclass(frozen=True)
class Prefill:
    name: str
    birth_date: str
    filled: list[Filled]
    warnings: list[str]
    older: str
    typed: dict[str, str]
    """The form's fields."""
    origin: Origin

    def origin_beside(self, sent: Origin | None) -> Origin:
        """Return the origin for a form that is sent back. A doubt that arose since it opened is not yet checked."""
        if sent is None:
            return self.origin
        if self.origin.warnings > sent.warnings or self.origin.grave > sent.grave:
            return replace(self.origin, measured=sent.measured)
        return sent


def prefill(knowledge: Knowledge, system: RecordSystem, grant: Grant) -> Prefill:
    now = timezone.now()
    contents = fetch_record(FhirServer(system, grant.token), knowledge.catalogue, grant.patient, now)
    case = read_case(knowledge, contents, Occasion(now, fetched=True))
    partial = any(gap.cuts_short and Hidden.RESULTS in gap.hides for gap in contents.gaps)
    warnings = []
    if partial:
        warnings.append(_("The record could not be read in full, so no measurement is filled in."))
    filled = [_filled(case, r) for r in case.readings.values() if not partial or _cannot_be_overtaken(r)]
    warnings += [doubt.text for doubt in case.doubts]
    readings = [each.reading for each in filled]
    grave = any(doubt.grave for doubt in case.doubts)
    origin = Origin(len(warnings), grave, _measured(case, readings))
    typed = {ORIGIN_FIELD: origin.signed, **_fields(knowledge.catalogue, case, readings)}
    return Prefill(
        _name(contents.patient), contents.patient.birthDate, filled, warnings, case.older_text, typed, origin
    )


def _measured(case: Case, readings: list[Reading]) -> dict[str, tuple[str, float]]:
    """Return the value and the time of each measurement, as `Origin.measured` holds them."""
    measured = {}
    for reading in readings:
        finding = reading.finding
        if finding.name in case.observed and finding.scale and not lasts(finding):
            measured[finding.name] = (reading.canonical, case.observed[finding.name].when.last.timestamp())
    return measured


def _fields(catalogue: Catalogue, case: Case, readings: list[Reading]) -> dict[str, str]:
    fields = {}
    for reading in readings:
        name = reading.finding.name
        if name in case.observed and (number := _in_fahrenheit(case.observed[name].reading)):
            fields[name] = number
        elif reading.finding.scale:
            fields[name], fields[unit_field(name)] = as_entered(catalogue, reading)
        else:
            fields[name] = reading.canonical
    return fields


def _in_fahrenheit(reading: Reading) -> str:
    """Return the number of a reading in °F, or nothing. The form reads 98.4 as °F, and 36.888888889 would puzzle."""
    return reading.typed.removesuffix(" °F") if reading.typed.endswith(" °F") else ""


def _cannot_be_overtaken(reading: Reading) -> bool:
    """Return whether the value can be filled in from an incomplete record.

    Age and sex do not change. A pregnancy may have ended, but assuming it errs on the safe side.
    """
    return reading.finding.name in ("age", "sex") or (lasts(reading.finding) and reading.value == YES)


def _filled(case: Case, reading: Reading) -> Filled:
    name = reading.finding.name
    observed = case.observed.get(name) or (case.observed.get("temperature") if name == "thermometer" else None)
    if observed is None:
        return Filled(reading, "", _("Birth date") if name == "age" else _("Administrative gender"))
    entry = observed.entry.container or observed.entry
    return Filled(reading, observed.when.shown if observed.when.text else "", f"{entry.kind}/{entry.id}")


def _name(patient: Patient) -> str:
    """Return the official name if there is one, and a former name only as a last resort."""
    if not patient.name:
        return ""
    best = min(patient.name, key=lambda name: (name.use in ("old", "maiden"), name.use != "official"))
    return best.text or " ".join(filter(None, [*best.given, best.family]))
