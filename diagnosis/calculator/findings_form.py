"""The findings form, laid out from the catalogue.

The core of the form is the findings that every patient is asked. The others are folded away under “More findings”,
and one of them is *asked*, which moves it into sight, when it could matter for this patient (see `questions`).
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial

from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from diagnosis.calculator.entry import SETTING_FIELD, Entry
from diagnosis.calculator.questions import findings_awaited
from diagnosis.calculator.units import UnitChoice, split_unit, unit_choices
from knowledge.base.catalogue import SAMPLE, Catalogue, Finding, Option, Section, fold
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.clinical.briefing import Briefing
from knowledge.clinical.pathway.red_flags import red_flags
from knowledge.i18n import language
from knowledge.synopsis.thresholds import Thresholds
from knowledge.wording import percent, plain

# As the examiner faces the patient, whose right side is on the left.
QUADRANTS = ("pain_ruq", "pain_luq", "pain_rlq", "pain_llq")
# A phone's number pad has no letters and no “<”, which these seldom need.
PLAIN_NUMBERS = ("age", "pain_hours", "temperature", "leukocytes", "neutrophils", "appendix_diameter")
MOST_BUTTONS = 7
"""A finding with more options is chosen from a drop-down list."""


@dataclass(frozen=True)
class Choice:
    """An option of a finding, with the urgent guard that choosing it sets off, if any."""

    option: Option
    alarm: Guard | None


@dataclass(frozen=True)
class Term:
    """One radio button of a question that is no finding, such as the setting or the cost matrix."""

    value: str
    label: str
    chosen: bool
    note: str = ""


@dataclass(frozen=True)
class Field:
    """One finding's input, with what was typed into it."""

    finding: Finding
    typed: str
    chosen: str
    """The option, or the unit."""
    choices: tuple[Choice, ...]
    units: tuple[UnitChoice, ...]
    error: str
    echo: str
    """How the typed value was understood, such as “Read as 13.0 × 10⁹/L”."""
    quadrant: bool = False
    foldable: bool = False
    """It stands under “More findings” unless it is `asked`."""
    asked: bool = False

    @property
    def listed(self) -> list[Choice]:
        """The choices of a drop-down list, by label. It is empty where they are few enough for buttons."""
        many = len(self.choices) > MOST_BUTTONS
        return sorted(self.choices, key=lambda choice: fold(choice.option.label)) if many else []

    @property
    def number_pad(self) -> bool:
        """Whether a phone shows its number pad. A refused value gets the full keyboard, as it may need a unit."""
        return self.finding.name in PLAIN_NUMBERS and not self.error


@dataclass(frozen=True)
class Part:
    """One section of the form, as it is shown for this patient."""

    knowledge: Knowledge
    section: Section
    fields: tuple[Field, ...]
    quadrants: tuple[Field, ...]
    """The fields that are drawn on a picture of the abdomen."""
    shortcut: Mapping[str, str]
    """The option that the section's one-tap button, such as “Abdomen soft”, enters for each finding."""
    on_request: bool
    """Whether the whole section starts closed."""
    asked: bool
    """Whether the advice waits for one of its findings."""
    fold: tuple[Field, ...]
    """The fields under its “More findings”. When one is asked, it moves to the part that has it among its `fields`."""

    @property
    def open(self) -> bool:
        """Whether the section is shown open. A value that affects the advice must never be out of sight."""
        return self.asked or any(field.typed for field in (*self.quadrants, *self.fields))

    @property
    def takes_report(self) -> bool:
        """Whether the section has the box for pasting a laboratory report."""
        return any(field.finding.report_names and field.finding.holds == SAMPLE for field in self.fields)

    @property
    def quadrants_html(self) -> list[str]:
        return [_html(self.knowledge, field) for field in self.quadrants]

    @property
    def rows(self) -> list[tuple[str, str]]:
        """Each field's name if it can be folded, and its HTML unless it is folded now."""
        rows = []
        for field in self.fields:
            is_folded = field.foldable and not field.asked
            html = "" if is_folded else _html(self.knowledge, field)
            rows.append((field.finding.name if field.foldable else "", html))
        return rows

    @property
    def folded_rows(self) -> list[tuple[str, str]]:
        """The name of each field of its fold, and its HTML if it is folded now."""
        return [(each.finding.name, "" if each.asked else _html(self.knowledge, each)) for each in self.fold]


def _blank_fields(_knowledge: Knowledge) -> dict[tuple[str, str, str], str]:
    """Return an empty cache for `_html`. `Knowledge.derived` keeps one for each version."""
    return {}


def _html(knowledge: Knowledge, field: Field) -> str:
    """Render a field. Blank ones are the same for every patient and are cached, which halves the form's time."""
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


def parts_of(knowledge: Knowledge, entry: Entry, asked: Collection[str], questions: Collection[str] = ()) -> list[Part]:
    """`asked` names the sections that the advice asks for, and `questions` the folded findings to bring out."""
    parts = [
        _part(knowledge, section, entry, section.name in asked, questions)
        for section in knowledge.catalogue.sections
        if knowledge.catalogue.in_section(section.name)
    ]
    return _with_further_questions(knowledge, parts)


def _part(knowledge: Knowledge, section: Section, entry: Entry, asked: bool, questions: Collection[str]) -> Part:
    catalogue, flags = knowledge.catalogue, knowledge.derived(red_flags)
    shortcut, by_name = {}, {}
    for finding in catalogue.in_section(section.name):
        option_names = [option.name for option in finding.options]
        if section.shortcut_label and section.shortcut.get(finding.name) in option_names:
            shortcut[finding.name] = section.shortcut[finding.name]
        alarms = flags.get(finding.name, {})
        # A finding with an option that raises an alarm is never folded, nor is one that the shortcut enters.
        foldable = finding.folded and not alarms and finding.name not in shortcut
        field = _field(catalogue, finding, entry, alarms)
        by_name[finding.name] = replace(field, foldable=foldable, asked=finding.name in questions)
    on_request = section.folded and flags.keys().isdisjoint(by_name)
    can_draw_abdomen = all(name in by_name and len(by_name[name].finding.options) == 2 for name in QUADRANTS)
    quadrants = tuple(replace(by_name.pop(name), quadrant=True) for name in QUADRANTS) if can_draw_abdomen else ()
    fields = tuple(by_name.values())
    fold = tuple(field for field in fields if field.foldable)
    return Part(knowledge, section, fields, quadrants, shortcut, on_request, asked, fold)


def _with_further_questions(knowledge: Knowledge, parts: list[Part]) -> list[Part]:
    """Move the folded findings of the open sections to a part after the core, which so stays short for every patient.

    Two kinds appear in their own section when they are asked: those of the first section, which say who the patient
    is, and one that corrects a measurement, as the thermometer's site does.
    """
    fold = tuple(field for part in parts if not part.on_request for field in part.fold)
    if not fold:
        return parts
    scales = (finding.scale for finding in knowledge.catalogue.findings if finding.scale)
    in_place = {scale.correction.finding for scale in scales if scale.correction}
    in_place |= {field.finding.name for field in parts[0].fields}
    moved = {field.finding.name: field for field in fold if field.finding.name not in in_place}
    section = Section("after_the_core", {language(): _("Further questions")})
    further = Part(knowledge, section, tuple(moved.values()), (), {}, on_request=False, asked=False, fold=fold)

    def without_moved(part: Part) -> Part:
        staying = tuple(field for field in part.fields if field.finding.name not in moved)
        return replace(part, fields=staying, fold=())

    shortened = [part if part.on_request else without_moved(part) for part in parts]
    # The core is the sections that are always open, and the blood values.
    end_of_core = 1 + max(place for place, part in enumerate(parts) if not part.on_request or part.takes_report)
    return [*shortened[:end_of_core], further, *shortened[end_of_core:]]


def sections_asked(briefing: Briefing) -> list[str]:
    """Return the sections to open: those of the advised test, and of the findings that a guard is waiting for."""
    advice = briefing.advice
    revealed = map(advice.catalogue.finding, advice.verdict.test.reveals if advice.verdict.test else ())
    # A question that a caution brings out of its fold would stay unseen in a closed section.
    brought_out = (finding for finding in findings_awaited(advice.verdict) if finding.folded)
    return sorted({finding.section for finding in (*revealed, *advice.verdict.to_examine, *brought_out)})


def _field(catalogue: Catalogue, finding: Finding, entry: Entry, alarms: Mapping[str, Guard]) -> Field:
    units = unit_choices(catalogue, finding)
    typed, unit = split_unit(entry.typed.get(finding.name, ""), units)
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
    """Return how a typed number was understood. A chosen option needs no such note."""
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


def cost_choices(knowledge: Knowledge, entry: Entry) -> list[Term]:
    """Return the cost matrices to choose from, with the chosen one even if it is withdrawn. A lone one is no choice."""
    base, thresholds = knowledge.base, knowledge.derived(Thresholds)
    labels = {entry.costs: entry.costs} if "costs" in entry.errors else {}
    labels |= {name: matrix.label for name, matrix in base.cost_matrices.items()}
    notes = {name: thresholds.in_short(name) for name in base.cost_matrices}
    choices = [Term(value, label, value == entry.costs, notes.get(value, "")) for value, label in labels.items()]
    return choices if len(choices) > 1 else []


def setting_choices(base: KnowledgeBase, entry: Entry) -> list[Term]:
    """Return the settings to choose from, with the chosen one even if it is withdrawn or a bare probability."""
    labels = {setting.name: base.prior_for(setting.name).label for setting in base.settings}
    chosen = plain(entry.prior) if isinstance(entry.prior, float) else entry.prior
    if chosen and chosen not in labels:
        label = percent(entry.prior) if isinstance(entry.prior, float) else chosen
        others = labels or {"": base.prior_for().label}
        labels = {chosen: label} | others
    return [Term(value, label, value == chosen) for value, label in labels.items()]


def checked_choices(entry: Entry) -> list[Term]:
    """None unless the record that filled the form in left something open."""
    if not (entry.origin and entry.origin.warnings):
        return []
    checked = entry.origin.checked
    return [Term("no", _("not yet"), not checked), Term("yes", _("yes, and the form is up to date"), checked)]
