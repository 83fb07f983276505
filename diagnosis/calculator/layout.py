"""The findings form, laid out from the catalogue."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from diagnosis.calculator.entry import SETTING_FIELD, Entry
from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.wording import percent, plain

# As the examiner faces the patient, whose right side is on the left.
QUADRANTS = ("pain_ruq", "pain_luq", "pain_rlq", "pain_llq")
# A phone's number pad has no letters and no “<”, which these seldom need.
PLAIN_NUMBERS = ("age", "temperature", "leukocytes", "neutrophils", "appendix_diameter")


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
    others = {"costs": _("Cost matrix"), SETTING_FIELD: _("Setting")}
    return [
        Problem(name, others.get(name) or catalogue.finding(name).label, message)
        for name, message in entry.errors.items()
    ]


def setting_choices(base: KnowledgeBase, entry: Entry) -> list[tuple[str, str, bool]]:
    """Each value, its label and whether it is chosen. What is chosen is always among them."""
    labels = {setting.name: base.prior_for(setting.name).label for setting in base.settings}
    chosen = plain(entry.prior) if isinstance(entry.prior, float) else entry.prior
    if chosen and chosen not in labels:
        labels = {chosen: percent(entry.prior) if isinstance(entry.prior, float) else chosen} | (
            labels or {"": base.prior_for().label}
        )
    return [(value, label, value == chosen) for value, label in labels.items()]
