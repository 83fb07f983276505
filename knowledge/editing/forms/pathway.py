"""Actions, tests with their surcharges, situations and must-not-miss entries."""

from dataclasses import replace
from itertools import takewhile, zip_longest
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext as _

from knowledge.base.catalogue import STAY, Action
from knowledge.base.costs import MAX_COST
from knowledge.base.criteria import Situation
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.workup import MAX_HOURS, Cause, DiagnosticTest, MustNotMiss, Surcharge
from knowledge.changes import pathway_edits
from knowledge.changes.pathway_words import time_of_day
from knowledge.editing.forms.choice_list import choice_list
from knowledge.editing.forms.criteria import CriteriaForm
from knowledge.editing.forms.fields import EditForm, NumberField, optional_choice

COST = [MinValueValidator(0), MaxValueValidator(int(MAX_COST))]
OPEN = ("open-from", "open-until")


class ActionForm(EditForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: Action | None) -> None:
        super().__init__(data, base, revision, item)
        self.add_labels(self.catalogue.actions)
        self.add_texts("description", _("What the physician reads"), item.descriptions if item else {}, long=True)
        self.fields["disposition"] = forms.ChoiceField(
            label=_("What becomes of the patient"),
            help_text=_("A guard that withholds this also withholds the action."),
            choices=[(each.name, each.label) for each in self.catalogue.dispositions],
            widget=forms.RadioSelect,
            initial=item and item.disposition,
        )
        self.fields["reserved"] = forms.BooleanField(
            label=_("Only a guard can advise it"), required=False, initial=bool(item and item.reserved)
        )
        for outcome in () if item else self.catalogue.outcomes:
            label = _("Cost: %(name)s") % {"name": outcome.label}
            self.fields[f"cost-{outcome.name}"] = NumberField(label=label, validators=COST)

    def clean(self) -> None:
        self.clean_labels()

    def changed_base(self) -> KnowledgeBase:
        data = self.cleaned_data
        fields = {name: data[name] for name in ("disposition", "reserved")}
        taken = [*self.catalogue.action_sets, *(test.name for test in self.base.tests)]
        action = self.named(Action, taken, descriptions=self.texts("description"), **fields)
        costs = {} if self.item else {name: data[f"cost-{name}"] for name in self.catalogue.outcome_names}
        return pathway_edits.put_action(self.base, action, costs)


class DiagnosticTestForm(CriteriaForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: DiagnosticTest | None) -> None:
        super().__init__(data, base, revision, item)
        self.add_labels(base.tests)
        self.add_texts("description", _("What the physician reads"), item.descriptions if item else {}, long=True)
        # The bedside examination has no result of its own, so it has no cost and can be had at any hour.
        self.bedside = bool(item and not item.reveals)
        if not self.bedside:
            self._add_result(item)
        self.add_criteria(base.situations)

    def _add_result(self, item: DiagnosticTest | None) -> None:
        base, result = self.base, item and item.reveals[0]
        findings = (each for each in self.catalogue.findings if not each.part_of or each.name == result)
        self.fields["reveals"] = forms.ChoiceField(
            label=_("The finding that holds its result"),
            choices=[("", "—"), *((each.name, each.label) for each in findings)],
            initial=result,
        )
        for name, matrix in base.cost_matrices.items():
            self.fields[f"cost-{name}"] = NumberField(
                label=_("Cost: %(name)s") % {"name": matrix.label},
                required=False,
                validators=COST,
                initial=item and matrix.tests.get(item.name),
            )
        if base.workup_action is None:
            self.fields["workup"] = forms.ChoiceField(
                label=_("The action that names tests"),
                choices=[("", "—"), *((action.name, action.label) for action in self.catalogue.actions)],
            )
        self.fields["hours"] = NumberField(
            label=_("Hours until its result"),
            help_text=_("Each cost matrix prices an hour of waiting."),
            required=False,
            validators=[MinValueValidator(0), MaxValueValidator(MAX_HOURS)],
            initial=(item and item.hours) or None,
        )
        times = [time_of_day(hour) for hour in item.open_hours] if item else []
        for name, label, initial in zip_longest(OPEN, (_("Available from"), _("Available until")), times):
            self.fields[name] = forms.TimeField(
                label=label, required=False, initial=initial, widget=forms.TimeInput({"type": "time"})
            )
        self.fields[OPEN[0]].help_text = _("Leave both empty if it can be had at any hour.")
        self.fields["action"] = optional_choice(
            self.catalogue.actions,
            _("Advised as"),
            item and item.action,
            _("Only for a test that is an action of its own, as a re-examination is observation."),
        )
        measurements = [(each.name, each.label) for each in self.catalogue.findings if each.scale]
        labels = {"advances": _("Durations that grow by its hours"), "starts": _("Durations that are counted from it")}
        for name, label in labels.items():
            self.fields[f"durations-{name}"] = choice_list(measurements, label, getattr(item, name, ()))

    def unit_of(self, name: str) -> str:
        return "open" if name in OPEN else super().unit_of(name)

    def clean(self) -> None:
        super().clean()
        self.clean_labels()
        opens, closes = (self.cleaned_data.get(name) for name in OPEN)
        if (opens or closes) and not (opens and closes and opens != closes) and not any(map(self.has_error, OPEN)):
            self.add_error(OPEN[1], _("Give two different times of day, or none."))

    def _open_hours(self) -> tuple[float, ...]:
        """Hours that the form shows unchanged stay as they are stored, such as 24 for midnight."""
        typed = tuple(time.hour + time.minute / 60 for name in OPEN if (time := self.cleaned_data[name]))
        stored = self.item.open_hours if self.item else ()
        return stored if list(map(time_of_day, stored)) == list(map(time_of_day, typed)) else typed

    def changed_base(self) -> KnowledgeBase:
        data, fields = self.cleaned_data, self.criteria() | {"descriptions": self.texts("description")}
        if self.bedside:
            return pathway_edits.put_named(self.base, "tests", self.named(DiagnosticTest, **fields))
        if not self.item or self.item.reveals[0] != data["reveals"]:
            reveals = tuple(dict.fromkeys([data["reveals"], *self.catalogue.with_parts([data["reveals"]])]))
            fields |= {"reveals": reveals, "result_labels": {}, "presumed": None}
        fields |= {"hours": data["hours"] or 0.0, "open_hours": self._open_hours(), "action": data["action"] or None}
        fields |= {name: tuple(data[f"durations-{name}"]) for name in ("advances", "starts")}
        costs = {name: data[f"cost-{name}"] for name in self.base.cost_matrices}
        test = self.named(DiagnosticTest, self.catalogue.action_names, **fields)
        return pathway_edits.put_test(self.base, test, costs, self.base.workup_action or data["workup"])


class LastResortForm(EditForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: None) -> None:
        super().__init__(data, base, revision, item)
        # Whom every guard has failed is not sent home or operated for want of anything else.
        actions = [
            action
            for action in self.catalogue.actions
            if action.name == base.last_resort
            or (action.name != base.workup_action and self.catalogue.kinds[action.name] == STAY)
        ]
        self.fields["action"] = optional_choice(actions, _("Last resort"), base.last_resort)

    def changed_base(self) -> KnowledgeBase:
        return replace(self.base, last_resort=self.cleaned_data["action"] or None)


class SurchargeForm(CriteriaForm):
    def __init__(
        self, data: Any, base: KnowledgeBase, revision: int, item: Surcharge | None, owner: DiagnosticTest
    ) -> None:
        super().__init__(data, base, revision, item)
        self.owner = owner
        label = _("Multiply the cost of “%(test)s” by") % {"test": owner.label}
        self.fields["factor"] = NumberField(label=label, initial=item and item.factor, validators=COST)
        self.add_criteria(base.situations)

    @property
    def premise(self) -> str:
        """The test's other surcharges. A surcharge is known by its position, which moves when another is deleted."""
        return repr([each for each in self.owner.surcharges if each is not self.item]) if self.item else "new"

    def changed_base(self) -> KnowledgeBase:
        new, old = Surcharge(self.cleaned_data["factor"], **self.criteria()), self.owner.surcharges
        surcharges = tuple(new if each is self.item else each for each in old) if self.item else (*old, new)
        return pathway_edits.put_named(self.base, "tests", replace(self.owner, surcharges=surcharges))


class SituationForm(CriteriaForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: Situation | None) -> None:
        super().__init__(data, base, revision, item)
        self.add_labels(base.situations)
        self.add_criteria(tuple(takewhile(lambda earlier: earlier != item, base.situations)))

    def clean(self) -> None:
        super().clean()
        self.clean_labels()
        if not self.errors and not any(self.criteria().values()):
            self.add_error("all_of-0", _("Choose at least one condition."))

    def changed_base(self) -> KnowledgeBase:
        return pathway_edits.put_named(self.base, "situations", self.named(Situation, **self.criteria()))


class CauseForm(CriteriaForm):
    def __init__(
        self, data: Any, base: KnowledgeBase, revision: int, item: Cause | None, others: tuple[Cause, ...]
    ) -> None:
        super().__init__(data, base, revision, item)
        self.add_labels(others)
        self.add_texts("check", _("The one check that finds it"), item.checks if item else {}, long=True)
        self.add_criteria(base.situations)

    def clean(self) -> None:
        super().clean()
        self.clean_labels()
        self.require_text("check")


class MustNotMissForm(CauseForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: MustNotMiss | None) -> None:
        super().__init__(data, base, revision, item, base.must_not_miss)

    def changed_base(self) -> KnowledgeBase:
        entry = self.named(MustNotMiss, checks=self.texts("check"), **self.criteria())
        return pathway_edits.put_named(self.base, "must_not_miss", entry)
