"""A guard: when it applies, what it says and what it withholds."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _

from knowledge.base.catalogue import SINGLE
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes import edits
from knowledge.editing.forms.criteria import CriteriaForm
from knowledge.editing.forms.fields import action_field
from knowledge.i18n import pick


class GuardForm(CriteriaForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: Guard | None) -> None:
        super().__init__(data, base, revision, item)
        self.add_texts("text", _("What the physician reads"), item.texts if item else {}, long=True)
        self.add_criteria(base.situations)
        self.fields["withholds"] = action_field(
            self._action_sets(),
            _("Never advise"),
            getattr(item, "withholds", ()),
            _("A disposition also covers every action that is added to it later."),
        )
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

    def clean(self) -> None:
        self.require_text("text")
        super().clean()
        data = self.cleaned_data
        if not self.errors and not any(data[name] for name in ("all_of", "any_of", "when", "unless", "when_advised")):
            self.add_error("all_of-0", _("Choose at least one condition."))
        if data.get("tests") and not data.get("advises"):
            self.add_error("advises", _("Choose the advice that these tests go with."))

    def changed_base(self) -> KnowledgeBase:
        data, texts = self.cleaned_data, self.texts("text")
        taken = [guard.name for guard in self.base.guards]
        fields: dict[str, Any] = {name: tuple(data[name]) for name in ("when_advised", "withholds")}
        fields |= self.criteria() | {"tests": self.in_old_order("tests")}
        fields |= {name: data[name] for name in ("out_of_scope", "no_figure", "urgent", "option")}
        name = self.item.name if self.item else edits.name_for(texts.get("en") or pick(texts), taken, "guard")
        guard = Guard(name, texts, advises=data["advises"] or None, **fields)
        return edits.put_guard(self.base, guard)
