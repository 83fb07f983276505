"""The fields with which a guard, a test or a must-not-miss entry says whom it is for."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django import forms
from django.utils.choices import BaseChoiceIterator
from django.utils.translation import gettext as _

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.criteria import NUMBER_TESTS, OPTION_TESTS, TESTS, UNOBTAINABLE, Condition, Situation
from knowledge.clinical.values import UnreadableValue, read_value
from knowledge.editing.forms.choice_list import SPARE_ROWS, LongSelect, choice_list
from knowledge.editing.forms.fields import EditForm, typed_number

MAX_ROWS = 50
CRITERIA = ("all_of", "any_of", "when", "any_when", "unless")


class _Conditions(BaseChoiceIterator):
    """The choices of all rows of a form, worded once. Django would copy a plain list for each row."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def __iter__(self) -> Iterator[Any]:
        return iter(self._groups)

    @cached_property
    def _groups(self) -> list[Any]:
        return [("", "—"), *((each.label, list(_choices(each))) for each in self._catalogue.findings)]


def _choices(finding: Finding) -> Iterator[tuple[str, str]]:
    tests = [("missing", "", ""), ("entered", "", ""), (UNOBTAINABLE, "", "")]
    if finding.scale:
        tests += [(test, "", finding.scale.with_unit("…")) for test in NUMBER_TESTS]
    else:
        tests += [(test, option.name, option.label) for test in OPTION_TESTS for option in finding.options]
    label = finding.label
    for test, option, words in tests:
        yield f"{finding.name}:{test}:{option}", _(TESTS[test]) % {"finding": label, "value": words}


class CriteriaForm(EditForm):
    def add_criteria(self, usable: tuple[Situation, ...]) -> None:
        item, data = self.item, self.data
        self._rows: dict[str, int] = {}
        choices = _Conditions(self.catalogue)
        for group in ("all_of", "any_of"):
            conditions = getattr(item, group, ())
            # The page may have had more rows than the guard has by now.
            posted = sum(f"{group}-{row}" in (data or ()) for row in range(MAX_ROWS))
            self._rows[group] = max(len(conditions) + SPARE_ROWS, posted)
            for row in range(self._rows[group]):
                self.fields[f"{group}-{row}"] = forms.ChoiceField(
                    label=_("Condition"), choices=choices, required=False, widget=LongSelect
                )
                self.fields[f"{group}-{row}-value"] = forms.CharField(label=_("Number"), required=False)
            for row, condition in enumerate(conditions):
                option = condition.value if condition.test in OPTION_TESTS else ""
                self.initial[f"{group}-{row}"] = f"{condition.finding}:{condition.test}:{option}"
                if condition.test in NUMBER_TESTS:
                    self.initial[f"{group}-{row}-value"] = typed_number(condition.value)
        situations = sorted(((each.name, each.label) for each in usable), key=lambda pair: pair[1].casefold())
        labels = {
            "when": _("Only in all these situations"),
            "any_when": _("Or one of these situations"),
            "unless": _("Never in these situations"),
        }
        for name, label in labels.items():
            self.fields[name] = choice_list(situations, label, getattr(item, name, ()))

    def unit_of(self, name: str) -> str:
        """Treat all criteria as one: a mix of two admins' conditions could cover fewer patients than either meant."""
        return "criteria" if name.startswith(CRITERIA) else name

    @property
    def condition_groups(self) -> list[tuple[str, list[list[forms.BoundField]], forms.BoundField]]:
        legends = {
            "all_of": _("It applies when all of these hold"),
            "any_of": _("and at least one of these, if any are given"),
        }
        return [
            (
                legends[group],
                [[self[f"{group}-{row}"], self[f"{group}-{row}-value"]] for row in range(self._rows[group])],
                self[situations],
            )
            for group, situations in (("all_of", "when"), ("any_of", "any_when"))
        ]

    def clean(self) -> None:
        for group, rows in self._rows.items():
            conditions = [self._condition(f"{group}-{row}") for row in range(rows)]
            self.cleaned_data[group] = tuple(condition for condition in conditions if condition)

    def criteria(self) -> dict[str, Any]:
        conditions = {group: self.cleaned_data[group] for group in self._rows}
        return conditions | {name: tuple(self.cleaned_data[name]) for name in CRITERIA if name not in conditions}

    def _condition(self, row: str) -> Condition | None:
        chosen, typed = self.cleaned_data.get(row), self.cleaned_data.get(f"{row}-value", "")
        if not chosen:
            return None
        name, test, option = chosen.split(":")
        if test not in NUMBER_TESTS:
            return Condition(name, test, option or None)
        try:
            reading = read_value(self.catalogue.finding(name), typed)
        except UnreadableValue as error:
            self.add_error(f"{row}-value", str(error))
            return None
        if reading is None or reading.censored:
            self.add_error(f"{row}-value", _("Give one number to compare with."))
            return None
        # Knowledge of an earlier release lets a range meet its limits, which stays so when a limit is moved.
        before = getattr(self.item, "conditions", ())
        by_range = any(each.by_range for each in before if (each.finding, each.test) == (name, test))
        return Condition(name, test, reading.value, by_range)
