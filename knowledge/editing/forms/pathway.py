"""Actions, tests with their surcharges, situations and must-not-miss entries."""

from dataclasses import replace
from itertools import takewhile
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext as _

from knowledge.base.catalogue import Action
from knowledge.base.costs import MAX_COST
from knowledge.base.criteria import Situation
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.workup import DiagnosticTest, MustNotMiss, Surcharge
from knowledge.changes import pathway_edits
from knowledge.editing.forms.criteria import CriteriaForm
from knowledge.editing.forms.fields import EditForm, NumberField

COST = [MinValueValidator(0), MaxValueValidator(int(MAX_COST))]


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
        action = self.named(Action, self.catalogue.action_sets, descriptions=self.texts("description"), **fields)
        costs = {} if self.item else {name: data[f"cost-{name}"] for name in self.catalogue.outcome_names}
        return pathway_edits.put_action(self.base, action, costs)


class DiagnosticTestForm(CriteriaForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: DiagnosticTest | None) -> None:
        super().__init__(data, base, revision, item)
        self.add_labels(base.tests)
        self.add_texts("description", _("What the physician reads"), item.descriptions if item else {}, long=True)
        self.fields["reveals"] = forms.ChoiceField(
            label=_("The finding that holds its result"),
            choices=[("", "—"), *((each.name, each.label) for each in self.catalogue.findings if not each.part_of)],
            initial=item and item.reveals[0],
        )
        for name, matrix in base.cost_matrices.items():
            self.fields[f"cost-{name}"] = NumberField(
                label=_("Cost: %(name)s") % {"name": matrix.label},
                required=False,
                validators=COST,
                initial=item and matrix.tests.get(item.name),
            )
        if base.workup_action is None:
            self.fields["action"] = forms.ChoiceField(
                label=_("The action that names tests"),
                choices=[("", "—"), *((action.name, action.label) for action in self.catalogue.actions)],
            )
        self.add_criteria(base.situations)

    def clean(self) -> None:
        super().clean()
        self.clean_labels()

    def changed_base(self) -> KnowledgeBase:
        data, result = self.cleaned_data, self.cleaned_data["reveals"]
        fields = self.criteria() | {"descriptions": self.texts("description")}
        if not self.item or self.item.reveals[0] != result:
            reveals = tuple(dict.fromkeys([result, *self.catalogue.with_parts([result])]))
            fields |= {"reveals": reveals, "result_labels": {}, "presumed": None}
        costs = {name: data[f"cost-{name}"] for name in self.base.cost_matrices}
        action = self.base.workup_action or data["action"]
        return pathway_edits.put_test(self.base, self.named(DiagnosticTest, **fields), costs, action)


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
        """Surcharges are known by their position, which moves when one is deleted."""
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


class MustNotMissForm(CriteriaForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: MustNotMiss | None) -> None:
        super().__init__(data, base, revision, item)
        self.add_labels(base.must_not_miss)
        self.add_texts("check", _("The one check that finds it"), item.checks if item else {}, long=True)
        self.add_criteria(base.situations)

    def clean(self) -> None:
        super().clean()
        self.clean_labels()
        self.require_text("check")

    def changed_base(self) -> KnowledgeBase:
        entry = self.named(MustNotMiss, checks=self.texts("check"), **self.criteria())
        return pathway_edits.put_named(self.base, "must_not_miss", entry)
