"""A finding: its labels, and its options or bands."""

import re
from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from knowledge.appendicitis import shipped_base
from knowledge.base.catalogue import HISTORY, IMAGING, PATIENT, RESERVED, SAMPLE, SIGN, YES_NO, Finding, Option, fold
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import Scale
from knowledge.base.validation import InvalidKnowledge, require_name
from knowledge.changes import edits
from knowledge.editing.forms.cues import CuesField
from knowledge.editing.forms.fields import EditForm, NumberField, read_number, typed_number
from knowledge.i18n import language, pick
from knowledge.learning.counts import cohorts_of

KINDS = ("yes_no", "options", "measurement")
NEW_OPTIONS = 5


def kind_of(finding: Finding) -> str:
    return "measurement" if finding.scale else "yes_no" if finding.options == YES_NO else "options"


def read_edges(text: str) -> tuple[float, ...]:
    """Return the band edges in a typed list.

    Semicolons and spaces separate them, and so does a comma before a space. A comma between digits is a decimal mark.
    """
    figures = re.split(r"[;\s]+", re.sub(r",(\s|$)", " ", text).strip())
    if any(figure.count(",") > 1 for figure in figures) or (len(figures) == 1 and "," in text and language() != "de"):
        raise forms.ValidationError(_("Separate the edges by semicolons, such as: 6; 8; 10"))
    return tuple(read_number(figure) for figure in figures if figure)


class FindingForm(EditForm):
    """A finding. Its kind, name and unit cannot be changed later, since stored examinations rely on them."""

    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: Finding | None, kind: str) -> None:
        super().__init__(data, base, revision, item)
        self.kind = kind_of(item) if item else kind
        self.add_texts("label", _("Label"), item.labels if item else {})
        self.fields["section"] = forms.ChoiceField(
            label=_("Section of the form"),
            choices=[(section.name, section.label) for section in self.catalogue.sections],
            initial=item.section if item else None,
        )
        if self.kind == "measurement":
            self._add_scale(item.scale if item else None)
        if self.kind == "options":
            for option in item.options if item else ():
                self.add_texts(f"option-{option.name}", _("Option"), option.labels)
            for number in range(NEW_OPTIONS):
                self.add_texts(f"option-{number}", _("New option"), {})
        self.add_texts("hint", _("Hint"), item.hints if item else {}, long=True)
        self.fields["modelled"] = forms.BooleanField(
            label=_("Rules can speak of it"),
            help_text=_("Otherwise it only feeds guards and scores."),
            required=False,
            initial=item is None or bool(item.variable),
        )
        self.fields["folded"] = forms.BooleanField(
            label=_("Fold it away on the form"), required=False, initial=bool(item and item.folded)
        )
        self.fields["cues"] = CuesField(self.catalogue, item.ask_when if item else ())
        self.fields["holds"] = forms.ChoiceField(
            label=_("In a later examination"),
            choices=[
                (SIGN, _("A sign: it is examined afresh")),
                (SAMPLE, _("A laboratory value: it stays for some hours")),
                (IMAGING, _("Imaging: it stays until a later scan overrules it")),
                (HISTORY, _("The history of this illness: it stays")),
                (PATIENT, _("A fact about the patient: it stays")),
            ],
            initial=item.holds if item else SIGN,
        )
        self.fields["hours"] = NumberField(
            label=_("Hours for which a laboratory value stays"), initial=(item or Finding).holds_hours
        )
        if item is None:
            self.fields["name"] = forms.CharField(
                label=_("Short name"),
                help_text=_("For table columns and the command line. If left empty, it is made from the label."),
                required=False,
            )

    def _add_scale(self, scale: Scale | None) -> None:
        if scale is None:
            self.fields["unit"] = forms.CharField(label=_("Unit"), required=False, max_length=20)
        else:
            edges = "; ".join(map(typed_number, scale.edges))
            self.initial.update({"minimum": scale.minimum, "maximum": scale.maximum, "decimals": scale.decimals})
            self.initial["edges"] = edges
        self.fields["edges"] = forms.CharField(
            label=_("Band edges in %(unit)s") % {"unit": scale.unit_label} if scale and scale.unit else _("Band edges"),
            help_text=_("Rising, with semicolons between them: 6; 8; 10. Each band includes its lower edge."),
            required=False,
            max_length=1000,
        )
        self.fields["minimum"] = NumberField(label=_("Smallest accepted value"))
        self.fields["maximum"] = NumberField(label=_("Largest accepted value"))
        self.fields["decimals"] = forms.IntegerField(label=_("Decimals shown"), min_value=0, max_value=9, initial=1)
        self.fields["soft"] = forms.BooleanField(
            label=_("Blend neighbouring bands near an edge"),
            help_text=_("The advice then does not jump between two nearly equal values."),
            required=False,
            initial=scale is None or scale.softness > 0,
        )

    @property
    def layout(self) -> list[list[forms.BoundField]]:
        """The fields in rows. Those that belong together stand side by side."""
        rows: dict[str, list[forms.BoundField]] = {}
        for field in self.visible_fields():
            row = "range" if field.name in ("minimum", "maximum", "decimals") else field.name.rsplit("_", 1)[0]
            rows.setdefault(row, []).append(field)
        return list(rows.values())

    def clean_edges(self) -> tuple[float, ...]:
        return read_edges(self.cleaned_data["edges"])

    def clean_name(self) -> str:
        name = str(self.cleaned_data["name"]).lower()
        if name:
            try:
                require_name(name)
            except InvalidKnowledge as error:
                raise forms.ValidationError(str(error)) from error
            if name in self._taken():
                raise forms.ValidationError(_("This name is taken."))
        return name

    def clean(self) -> None:
        self.require_text("label")
        others = (each for each in self.catalogue.findings if each != self.item)
        in_use = {fold(label) for each in others for label in each.labels.values()}
        for code, label in self.texts("label").items():
            if fold(label) in in_use:
                self.add_error(f"label_{code}", _("Another finding has this label."))

    def _taken(self) -> set[str]:
        variables = (variable.lower() for variable in self.catalogue.states)
        return {*RESERVED, *(finding.name for finding in self.catalogue.findings), *variables, *self._measured_before()}

    def _measured_before(self) -> set[str]:
        """Return the names under which another measurement was counted, and which a new one must therefore avoid.

        Stored counts know a measurement by its name alone, and would be read as if they were in the new one's unit.
        """
        if self.kind != "measurement":
            return set()
        units = {each.name: each.scale.unit for each in shipped_base().catalogue.findings if each.scale}
        counted = (name for cohort in cohorts_of(self.base) for name, each in cohort.findings.items() if each.edges)
        return {name for name in (*units, *counted) if units.get(name) != self.cleaned_data.get("unit", "")}

    def changed_base(self) -> KnowledgeBase:
        data, old, labels = self.cleaned_data, self.item, self.texts("label")
        name = (
            old.name
            if old
            else data["name"] or edits.name_for(labels.get("en") or pick(labels), self._taken(), "finding")
        )
        options = self._options() if self.kind == "options" else ()
        states = [option.name for option in options or YES_NO]
        finding = replace(
            old or Finding(name, data["section"], labels),
            section=data["section"],
            labels=labels,
            variable=((old and old.variable) or name.capitalize()) if data["modelled"] else None,
            options=options,
            scale=self._scale() if self.kind == "measurement" else None,
            folded=data["folded"],
            ask_when=data["cues"],
            hints=self.texts("hint"),
            holds=data["holds"],
            holds_hours=data["hours"],
            positive=tuple(state for state in old.positive if state in states) if old else (),
            conclusive=tuple(state for state in old.conclusive if state in states) if old else (),
            part_of=old.part_of if old and data["modelled"] else None,
            for_life=tuple(state for state in old.for_life if state in states) if old else (),
            after_operation=old.after_operation if old and old.after_operation in states else None,
        )
        return edits.put_finding(self.base, finding)

    def _options(self) -> tuple[Option, ...]:
        old = self.item.options if self.item else ()
        options = [replace(each, labels=labels) for each in old if (labels := self.texts(f"option-{each.name}"))]
        for number in range(NEW_OPTIONS):
            if labels := self.texts(f"option-{number}"):
                taken = [each.name for each in (*old, *options)]
                options.append(Option(edits.name_for(labels.get("en") or pick(labels), taken, "option"), labels))
        if len(options) < 2:
            raise InvalidKnowledge(_("Give at least two options."))
        return tuple(options)

    def _scale(self) -> Scale:
        data = self.cleaned_data
        typed = {name: data[name] for name in ("minimum", "maximum", "edges", "decimals")}
        scale: Scale = self.item.scale if self.item else Scale(data["unit"], **typed)
        with_unit = scale.maximum_with_unit if scale.ceiling > data["maximum"] else None
        softness = (scale.softness or Scale.softness) if data["soft"] else 0.0
        return replace(scale, **typed, maximum_with_unit=with_unit, softness=softness)
