"""The sections of the physician's form, and the other units in which a measurement may be typed."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from knowledge.base.catalogue import Finding, Section, fold
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import Unit
from knowledge.changes import pathway_edits
from knowledge.editing.forms.choice_list import choice_list
from knowledge.editing.forms.fields import EditForm, NumberField


class SectionForm(EditForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: Section | None) -> None:
        super().__init__(data, base, revision, item)
        sections = self.catalogue.sections
        self.add_labels(sections)
        places = [(each.name, _("before “%(section)s”") % {"section": each.label}) for each in sections if each != item]
        self.fields["before"] = forms.ChoiceField(
            label=_("Place on the form"),
            choices=[*places, ("", _("at the end"))],
            required=False,
            initial=next((second.name for first, second in pairwise(sections) if first == item), ""),
        )
        self.fields["folded"] = forms.BooleanField(
            label=_("Fold it away on the form"), required=False, initial=bool(item and item.folded)
        )
        findings = self.catalogue.in_section(item.name) if item else ()
        answers = {f"{f.name}:{option.name}": f"{f.label}: {option.label}" for f in findings for option in f.options}
        if item and answers:
            self.add_texts("button", _("Button that answers with one tap"), item.shortcut_labels)
            self.fields["answers"] = choice_list(
                answers.items(),
                _("The button enters"),
                filter(answers.__contains__, map(":".join, item.shortcut.items())),
                _("It never replaces what is already entered."),
            )

    def clean_answers(self) -> dict[str, str]:
        answers = dict(each.split(":") for each in self.cleaned_data["answers"])
        if len(answers) < len(self.cleaned_data["answers"]):
            raise forms.ValidationError(_("Choose one answer for each finding."))
        return answers

    def clean(self) -> None:
        self.clean_labels()
        if self.cleaned_data.get("answers"):
            self.require_text("button")
        elif self.texts("button") and not self.has_error("answers"):
            self.add_error("answers", _("Choose what the button enters, or empty its labels."))

    def changed_base(self) -> KnowledgeBase:
        data = self.cleaned_data
        shortcut = {"shortcut": data.get("answers", {}), "shortcut_labels": self.texts("button")}
        section = self.named(Section, folded=data["folded"], **shortcut)
        return pathway_edits.put_section(self.base, section, self.cleaned_data["before"])


class UnitForm(EditForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: Unit | None, owner: Finding) -> None:
        super().__init__(data, base, revision, item)
        assert owner.scale, "only measurements are offered"
        self.owner, self.scale, start = owner, owner.scale, item or Unit("")
        self.fields["name"] = forms.CharField(
            label=_("Unit of “%(finding)s”") % {"finding": owner.label},
            help_text=_("A value in this unit becomes one in %(unit)s in three steps.")
            % {"unit": self.scale.unit_label},
            max_length=20,
            initial=start.name,
        )
        for name, label in (
            ("offset", _("First add")),
            ("factor", _("then multiply by")),
            ("divisor", _("then divide by")),
        ):
            self.fields[f"step-{name}"] = NumberField(label=label, initial=getattr(start, name))
        self.fields["spellings"] = forms.CharField(
            label=_("Other spellings"),
            help_text=_("With semicolons between them."),
            required=False,
            max_length=500,
            initial="; ".join(start.spellings),
        )
        self.fields["bare"] = forms.ChoiceField(
            label=_("A number without a unit that is plausible only in this one"),
            choices=[("never", _("is refused")), ("ask", _("is asked about")), ("assume", _("is read in this unit"))],
            widget=forms.RadioSelect,
            initial=start.bare,
        )

    def unit_of(self, name: str) -> str:
        return "conversion" if name.startswith("step-") else name

    def clean_spellings(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, self.cleaned_data["spellings"].split(";"))))

    def clean(self) -> None:
        data, others = self.cleaned_data, (unit for unit in self.scale.units if unit != self.item)
        taken = {fold(word) for unit in others for word in (unit.name, *unit.spellings)}
        for field, words in (("name", [data.get("name", "")]), ("spellings", data.get("spellings", ()))):
            if word := next((word for word in words if fold(word) in taken), None):
                self.add_error(field, _("“%(unit)s” already means another unit of this finding.") % {"unit": word})

    def changed_base(self) -> KnowledgeBase:
        data = self.cleaned_data
        fields = {name.removeprefix("step-"): data[name] for name in self.fields if name != "revision"}
        unit = replace(self.item or Unit(""), **fields)
        return pathway_edits.replace_unit(self.base, self.owner.name, self.item and self.item.name, unit)
