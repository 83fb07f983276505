"""The findings form, laid out from the catalogue."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from diagnosis.calculator.entry import SETTING_FIELD, Entry
from diagnosis.calculator.units import UnitChoice, parted, unit_choices
from knowledge.base.catalogue import Catalogue, Finding, Option, fold
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.changes.describe import thresholds_in_short
from knowledge.clinical.briefing import Briefing
from knowledge.clinical.pathway.red_flags import red_flags
from knowledge.i18n import language
from knowledge.wording import percent, plain

# As the examiner faces the patient, whose right side is on the left.
QUADRANTS = ("pain_ruq", "pain_luq", "pain_rlq", "pain_llq")
# A phone's number pad has no letters and no “<”, which these seldom need.
PLAIN_NUMBERS = ("age", "pain_hours", "temperature", "leukocytes", "neutrophils", "appendix_diameter")


@dataclass(frozen=True)
class Choice:
    option: Option
    alarm: Guard | None


@dataclass(frozen=True)
class Term:
    """A setting or a cost matrix to choose."""

    value: str
    label: str
    chosen: bool
    note: str = ""


@dataclass(frozen=True)
class Field:
    finding: Finding
    typed: str
    chosen: str
    """The option, or the unit."""
    choices: tuple[Choice, ...]
    units: tuple[UnitChoice, ...]
    error: str
    echo: str
    quadrant: bool = False

    @property
    def number_pad(self) -> bool:
        """Mending a refused value may take a unit."""
        return self.finding.name in PLAIN_NUMBERS and not self.error


@dataclass(frozen=True)
class Part:
    knowledge: Knowledge
    name: str
    label: str
    fields: tuple[Field, ...]
    quadrants: tuple[Field, ...] = ()
    folded: tuple[Field, ...] = ()
    on_request: bool = False
    asked: bool = False

    @property
    def open(self) -> bool:
        """A value that counts is never out of sight."""
        return self.asked or any(field.typed for field in (*self.quadrants, *self.fields, *self.folded))

    @property
    def unfolded(self) -> bool:
        return any(field.typed for field in self.folded)

    @property
    def takes_report(self) -> bool:
        return any(field.finding.report_names for field in self.fields)

    @cached_property
    def html(self) -> dict[str, list[str]]:
        groups = {"fields": self.fields, "quadrants": self.quadrants, "folded": self.folded}
        return {group: [_html(self.knowledge, field) for field in fields] for group, fields in groups.items()}


def _blank_fields(_knowledge: Knowledge) -> dict[tuple[str, str, str], str]:
    return {}


def _html(knowledge: Knowledge, field: Field) -> str:
    """A blank field is the same for every patient, and rendering them all was half of the form's time."""
    render = partial(render_to_string, "calculator/_field.html", {"field": field})
    if field.typed or field.error or field.echo:
        return render()
    kept, key = knowledge.derived(_blank_fields), (field.finding.name, field.chosen, language())
    if key not in kept:
        kept[key] = render()
    return kept[key]


@dataclass(frozen=True)
class Problem:
    name: str
    label: str
    message: str


def parts_of(knowledge: Knowledge, entry: Entry, asked: Collection[str]) -> list[Part]:
    """The red flags first, wherever the catalogue puts them. `asked` names the sections that the advice asks for."""
    catalogue, flags = knowledge.catalogue, knowledge.derived(red_flags)
    left = {f.name: _field(catalogue, f, entry, flags.get(f.name, {})) for f in catalogue.findings}
    urgent = tuple(left.pop(name) for name in flags if not left[name].finding.scale)
    parts = [Part(knowledge, "red-flags", _("Red flags"), urgent)] if urgent else []
    for section in catalogue.sections:
        fields = {name: field for name, field in left.items() if field.finding.section == section.name}
        on_request = section.folded and flags.keys().isdisjoint(fields)
        drawn = all(name in fields and len(fields[name].finding.options) == 2 for name in QUADRANTS)
        quadrants = tuple(replace(fields.pop(name), quadrant=True) for name in QUADRANTS) if drawn else ()
        folded = tuple(field for name, field in fields.items() if field.finding.folded and name not in flags)
        shown = tuple(field for field in fields.values() if field not in folded)
        if quadrants or fields:
            is_asked = section.name in asked
            parts.append(Part(knowledge, section.name, section.label, shown, quadrants, folded, on_request, is_asked))
    return parts


def sections_asked(briefing: Briefing) -> list[str]:
    """Those of the advised test, and of the findings that a guard is waiting for."""
    advice = briefing.advice
    revealed = map(advice.catalogue.finding, advice.verdict.test.reveals if advice.verdict.test else ())
    return sorted({finding.section for finding in (*revealed, *advice.verdict.to_examine)})


def _field(catalogue: Catalogue, finding: Finding, entry: Entry, alarms: Mapping[str, Guard]) -> Field:
    units = unit_choices(catalogue, finding)
    typed, unit = parted(entry.typed.get(finding.name, ""), units)
    return Field(
        finding,
        typed=typed,
        chosen=unit if finding.scale else finding.vocabulary.get(fold(typed), ""),
        choices=tuple(Choice(option, alarms.get(option.name)) for option in finding.options),
        units=units,
        error=entry.errors.get(finding.name, ""),
        echo=echo_of(entry, finding.name),
    )


def echo_of(entry: Entry, name: str) -> str:
    """How a typed number was understood. A chosen option shows itself."""
    if name in entry.notes:
        return entry.notes[name]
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


def _threshold_notes(_knowledge: Knowledge) -> dict[str, dict[str, str]]:
    return {}


def cost_choices(knowledge: Knowledge, entry: Entry) -> list[Term]:
    """As `setting_choices`, and none where there is nothing to choose."""
    base, kept = knowledge.base, knowledge.derived(_threshold_notes)
    if language() not in kept:
        kept[language()] = {name: thresholds_in_short(base, matrix) for name, matrix in base.cost_matrices.items()}
    labels = {entry.costs: entry.costs} if "costs" in entry.errors else {}
    labels |= {name: matrix.label for name, matrix in base.cost_matrices.items()}
    notes = kept[language()]
    choices = [Term(value, label, value == entry.costs, notes.get(value, "")) for value, label in labels.items()]
    return choices if len(choices) > 1 else []


def setting_choices(base: KnowledgeBase, entry: Entry) -> list[Term]:
    """What is chosen is always among them."""
    labels = {setting.name: base.prior_for(setting.name).label for setting in base.settings}
    chosen = plain(entry.prior) if isinstance(entry.prior, float) else entry.prior
    if chosen and chosen not in labels:
        labels = {chosen: percent(entry.prior) if isinstance(entry.prior, float) else chosen} | (
            labels or {"": base.prior_for().label}
        )
    return [Term(value, label, value == chosen) for value, label in labels.items()]


def checked_choices(entry: Entry) -> list[Term]:
    """None unless the record that filled the form in left something open."""
    if not (entry.origin and entry.origin.doubtful):
        return []
    checked = entry.origin.checked
    return [Term("no", _("not yet"), not checked), Term("yes", _("yes, and the form is up to date"), checked)]
