"""A guard: when it applies, what it says and what it withholds."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from knowledge.base.catalogue import SINGLE, Finding
from knowledge.base.guards import NUMBER_TESTS, OPTION_TESTS, TESTS, Condition, Guard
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
        self.fields["out_of_scope"] = forms.BooleanField(
            label=_("Give no recommendation at all"), required=False, initial=bool(item and item.out_of_scope)
        )
        self.fields["urgent"] = forms.BooleanField(
            label=_("Show it as urgent"), required=False, initial=bool(item and item.urgent)
        )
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
            if SINGLE + action.name in kept or len(catalogue.actions_in([action.disposition])) > 1:
                offered[SINGLE + action.name] = _("Only “%(action)s”") % {"action": action.label}
        return offered

    def _choices(self, finding: Finding) -> Iterator[tuple[str, str]]:
        tests = [("missing", "", "")]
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
        if not self.errors and not (data["all_of"] or data["any_of"] or data["when_advised"]):
            self.add_error("all_of-0", _("Choose at least one condition."))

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

    def changed_base(self) -> KnowledgeBase:
        data, texts = self.cleaned_data, self.texts("text")
        taken = [guard.name for guard in self.base.guards]
        guard = Guard(
            self.item.name if self.item else edits.name_for(texts.get("en") or pick(texts), taken, "guard"),
            texts,
            **{name: tuple(data[name]) for name in ("all_of", "any_of", "when_advised", "withholds")},
            out_of_scope=data["out_of_scope"],
            urgent=data["urgent"],
        )
        return edits.put_guard(self.base, guard)
