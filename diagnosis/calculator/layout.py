"""The findings form, laid out from the catalogue."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from diagnosis.calculator.entry import Entry
from knowledge.base.catalogue import Catalogue, Finding

# As the examiner faces the patient, whose right side is on the left.
QUADRANTS = ("pain_ruq", "pain_luq", "pain_rlq", "pain_llq")
# A phone's number pad has no letters and no “<”, which these seldom need.
PLAIN_NUMBERS = ("age", "temperature", "leukocytes", "neutrophils")


@dataclass(frozen=True)
class Field:
    finding: Finding
    typed: str
    chosen: str
    error: str
    echo: str

    @property
    def number_pad(self) -> bool:
        """Mending a refused value may take a unit."""
        return self.finding.name in PLAIN_NUMBERS and not self.error


@dataclass(frozen=True)
class Part:
    name: str
    label: str
    quadrants: tuple[Field, ...]
    fields: tuple[Field, ...]
    folded: tuple[Field, ...]

    @property
    def unfolded(self) -> bool:
        """A value that counts is never out of sight."""
        return any(field.typed for field in self.folded)


@dataclass(frozen=True)
class Problem:
    name: str
    label: str
    message: str


def parts_of(catalogue: Catalogue, entry: Entry) -> list[Part]:
    parts = []
    for section in catalogue.sections:
        fields = {finding.name: _field(finding, entry) for finding in catalogue.in_section(section.name)}
        drawn = all(name in fields and len(fields[name].finding.options) == 2 for name in QUADRANTS)
        quadrants = tuple(fields.pop(name) for name in QUADRANTS) if drawn else ()
        plain = tuple(field for field in fields.values() if not field.finding.folded)
        folded = tuple(field for field in fields.values() if field.finding.folded)
        if quadrants or fields:
            parts.append(Part(section.name, section.label, quadrants, plain, folded))
    return parts


def _field(finding: Finding, entry: Entry) -> Field:
    reading = entry.readings.get(finding.name)
    return Field(
        finding,
        typed=entry.typed.get(finding.name, ""),
        chosen=str(reading.value) if reading and not finding.scale else "",
        error=entry.errors.get(finding.name, ""),
        echo=echo_of(entry, finding.name),
    )


def echo_of(entry: Entry, name: str) -> str:
    """How a typed number was understood. A chosen option shows itself."""
    reading = entry.readings.get(name)
    if reading is None:
        return _("Read as not examined") if name in entry.typed and name not in entry.errors else ""
    return _("Read as %(value)s") % {"value": reading.shown} if reading.finding.scale else ""


def problems_of(catalogue: Catalogue, entry: Entry) -> list[Problem]:
    return [
        Problem(name, catalogue.finding(name).label if name in catalogue else _("Cost matrix"), message)
        for name, message in entry.errors.items()
    ]
