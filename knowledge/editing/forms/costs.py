"""A cost matrix as a grid."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext as _

from knowledge.base.catalogue import Action, fold
from knowledge.base.costs import MAX_COST, CostMatrix
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes import edits
from knowledge.editing.forms.fields import EditForm, NumberField
from knowledge.i18n import pick


class CostsForm(EditForm):
    """The costs of one matrix. A new matrix starts with the figures of the default one."""

    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: CostMatrix | None) -> None:
        super().__init__(data, base, revision, item)
        self.add_texts("label", _("Name"), (item.labels or {"en": item.name}) if item else {})
        for action in self.catalogue.actions:
            for outcome in self.catalogue.outcomes:
                self.fields[f"cost-{action.name}-{outcome.name}"] = NumberField(
                    label=f"{action.label} · {outcome.label}",
                    initial=(item or base.cost_matrix()).costs[action.name][outcome.name],
                    validators=[MinValueValidator(0), MaxValueValidator(int(MAX_COST))],
                )
        self._priced = [test for test in base.tests if test.reveals]
        for test in self._priced:
            self.fields[f"test-{test.name}"] = NumberField(
                label=test.label, required=False, initial=(item or base.cost_matrix()).tests.get(test.name)
            )
        for outcome in self.catalogue.outcomes:
            self.fields[f"delay-{outcome.name}"] = NumberField(
                label=outcome.label,
                required=False,
                initial=(item or base.cost_matrix()).delay.get(outcome.name),
                validators=[MinValueValidator(0), MaxValueValidator(int(MAX_COST))],
            )

    @property
    def test_fields(self) -> list[forms.BoundField]:
        return self.group("test-")

    @property
    def delay_fields(self) -> list[forms.BoundField]:
        return self.group("delay-")

    @property
    def grid(self) -> list[tuple[Action, list[forms.BoundField]]]:
        return [(action, self.group(f"cost-{action.name}-")) for action in self.catalogue.actions]

    def clean(self) -> None:
        self.require_text("label")
        others = (matrix for matrix in self.base.cost_matrices.values() if matrix != self.item)
        in_use = {fold(label) for matrix in others for label in matrix.labels.values()}
        for code, label in self.texts("label").items():
            if fold(label) in in_use:
                self.add_error(f"label_{code}", _("Another cost matrix has this name."))

    def changed_base(self) -> KnowledgeBase:
        labels = self.texts("label")
        costs = {
            action: {outcome: self.cleaned_data[f"cost-{action}-{outcome}"] for outcome in self.catalogue.outcome_names}
            for action in self.catalogue.action_names
        }
        tests = self._filled_in("test", [test.name for test in self._priced])
        delay = self._filled_in("delay", self.catalogue.outcome_names)
        fresh = edits.name_for(labels.get("en") or pick(labels), self.base.cost_matrices, "costs")
        matrix = CostMatrix(self.item.name if self.item else fresh, costs, labels, tests, delay)
        return edits.put_costs(self.base, matrix)

    def _filled_in(self, prefix: str, names: Iterable[str]) -> dict[str, float]:
        return {name: cost for name in names if (cost := self.cleaned_data[f"{prefix}-{name}"]) is not None}
