"""A guard: when it applies, what it says and what it withholds."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from knowledge.base.catalogue import SINGLE, Finding
from knowledge.base.criteria import NUMBER_TESTS, OPTION_TESTS, TESTS, Condition
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes import edits
from knowledge.clinical.values import UnreadableValue, read_value
from knowledge.editing.forms.fields import EditForm, action_field, typed_number
from knowledge.i18n import pick

SPARE_ROWS = 2
MAX_ROWS = 50


class GuardForm(EditForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: Guard | None) -> None:
        super().__init__(data, base, revision, item)
        self.add_texts("text", _("What the physician reads"), item.texts if item else {}, long=True)
        self._rows: dict[str, int] = {}
        choices = [("", "—"), *((each.label, list(self._choices(each))) for each in self.catalogue.findings)]
        for group in ("all_of", "any_of"):
            conditions = getattr(item, group, ())
            # The page may have had more rows than the guard has by now.
            posted = sum(f"{group}-{row}" in (data or ()) for row in range(MAX_ROWS))
            self._rows[group] = max(len(conditions) + SPARE_ROWS, posted)
            for row in range(self._rows[group]):
                self.fields[f"{group}-{row}"] = forms.ChoiceField(label=_("Condition"), choices=choices, required=False)
                self.fields[f"{group}-{row}-value"] = forms.CharField(label=_("Number"), required=False)
            for row, condition in enumerate(conditions):
                option = condition.value if condition.test in OPTION_TESTS else ""
                self.initial[f"{group}-{row}"] = f"{condition.finding}:{condition.test}:{option}"
                if condition.test in NUMBER_TESTS:
                    self.initial[f"{group}-{row}-value"] = typed_number(condition.value)
        self.fields["withholds"] = action_field(
            self._action_sets(),
            _("Never advise"),
            getattr(item, "withholds", ()),
            _("A disposition also covers every action that is added to it later."),
        )
        situations = {each.name: each.label for each in base.situations}
        self.fields["when"] = action_field(situations, _("Only in all these situations"), getattr(item, "when", ()))
        self.fields["unless"] = action_field(situations, _("Never in these situations"), getattr(item, "unless", ()))
        self.fields["advises"] = forms.ChoiceField(
            label=_("Set the advice"),
            choices=[("", "—"), *((action.name, action.label) for action in self.catalogue.actions)],
            required=False,
            initial=item and item.advises,
        )
        tests = {test.name: test.label for test in base.tests}
        self.fields["tests"] = action_field(
            tests, _("With the first of these tests that is not done"), getattr(item, "tests", ())
        )
        switches = {
            "out_of_scope": _("Give no recommendation at all"),
            "no_figure": _("Give no figure"),
            "urgent": _("Show it as urgent"),
            "option": _("Show it as an option to discuss"),
        }
        for name, label in switches.items():
            self.fields[name] = forms.BooleanField(label=label, required=False, initial=getattr(item, name, False))
        self.fields["when_advised"] = action_field(
            self._action_sets(),
            _("Show it only with this advice"),
            getattr(item, "when_advised", ()),
            _("Such a guard adds its text, and cannot withhold anything."),
        )

    def _action_sets(self) -> dict[str, str]:
        """Ticking the only action of a disposition would look the same as ticking that, and hold less."""
        catalogue = self.catalogue
        kept = (*self.item.withholds, *self.item.when_advised) if self.item else ()
        offered = {each.name: each.label for each in catalogue.dispositions}
        for action in catalogue.actions:
            if SINGLE + action.name in kept or (
                not action.reserved and len(catalogue.actions_in([action.disposition])) > 1
            ):
                offered[SINGLE + action.name] = _("Only “%(action)s”") % {"action": action.label}
        return offered

    def _choices(self, finding: Finding) -> Iterator[tuple[str, str]]:
        tests = [("missing", "", ""), ("entered", "", "")]
        if finding.scale:
            tests += [(test, "", finding.scale.with_unit("…")) for test in NUMBER_TESTS]
        else:
            tests += [(test, option.name, option.label) for test in OPTION_TESTS for option in finding.options]
        for test, option, words in tests:
            yield f"{finding.name}:{test}:{option}", _(TESTS[test]) % {"finding": finding.label, "value": words}

    @property
    def condition_groups(self) -> list[tuple[str, list[list[forms.BoundField]]]]:
        legends = {
            "all_of": _("It applies when all of these hold"),
            "any_of": _("and at least one of these, if any are given"),
        }
        return [
            (legend, [[self[f"{group}-{row}"], self[f"{group}-{row}-value"]] for row in range(self._rows[group])])
            for group, legend in legends.items()
        ]

    def clean(self) -> None:
        self.require_text("text")
        for group, rows in self._rows.items():
            conditions = [self._condition(f"{group}-{row}") for row in range(rows)]
            self.cleaned_data[group] = tuple(condition for condition in conditions if condition)
        data = self.cleaned_data
        if not self.errors and not any(data[name] for name in ("all_of", "any_of", "when", "unless", "when_advised")):
            self.add_error("all_of-0", _("Choose at least one condition."))
        if data.get("tests") and not data.get("advises"):
            self.add_error("advises", _("Choose the advice that these tests go with."))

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
        return Condition(name, test, reading.value)

    def _in_old_order(self, name: str) -> tuple[str, ...]:
        old, ticked = getattr(self.item, name, ()), self.cleaned_data[name]
        return tuple(each for each in dict.fromkeys([*old, *ticked]) if each in ticked)

    def changed_base(self) -> KnowledgeBase:
        data, texts = self.cleaned_data, self.texts("text")
        taken = [guard.name for guard in self.base.guards]
        fields: dict[str, Any] = {name: tuple(data[name]) for name in ("all_of", "any_of", "when_advised", "withholds")}
        fields |= {name: self._in_old_order(name) for name in ("when", "unless", "tests")}
        fields |= {name: data[name] for name in ("out_of_scope", "no_figure", "urgent", "option")}
        name = self.item.name if self.item else edits.name_for(texts.get("en") or pick(texts), taken, "guard")
        guard = Guard(name, texts, advises=data["advises"] or None, **fields)
        return edits.put_guard(self.base, guard)
