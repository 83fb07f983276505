"""A guard: its stage, when it applies, what it says and what it does. And the stages themselves."""

from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from knowledge.base.catalogue import SINGLE
from knowledge.base.guards import TEST, WEIGHED, Guard, Stage
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes import edits, pathway_edits
from knowledge.changes.pathway_words import advice_labels
from knowledge.editing.forms.choice_list import choice_list
from knowledge.editing.forms.criteria import CRITERIA, CriteriaForm
from knowledge.editing.forms.fields import EditForm, PercentField, action_field, optional_choice
from knowledge.i18n import pick

SWITCHES = ("no_figure", "urgent", "option", "treatment")
RARE = ("risk_from", "risk_below", "assumes", "discounts", "doubt")
UNITS = (("advises", "tests", "otherwise"), ("risk_from", "risk_below"), ("discounts", "doubt"))


class GuardForm(CriteriaForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: Guard | None, stage: str = "") -> None:
        """A new guard starts in `stage`."""
        super().__init__(data, base, revision, item)
        self.add_texts("text", _("What the physician reads"), item.texts if item else {}, long=True)
        stages = {each.name: each.label for each in base.stages}
        self.fields["stage"] = forms.ChoiceField(
            label=_("Stage"),
            help_text=_("The first stage in which a guard sets the advice decides. In the last, guards only withhold."),
            choices=list(stages.items()),
            initial=item.stage if item else stage if stage in stages else WEIGHED,
        )
        self.add_criteria(base.situations)
        self._add_effects(item)
        self._add_rare_fields(item)

    def _add_effects(self, item: Guard | None) -> None:
        self.fields["advises"] = optional_choice(self.catalogue.actions, _("Set the advice"), item and item.advises)
        self.fields["tests"] = choice_list(
            [(test.name, test.label) for test in self.base.tests],
            _("With the first of these tests that is not done"),
            getattr(item, "tests", ()),
            _("If the guard sets no advice, the test is asked for only in place of what it withholds."),
        )
        self.fields["otherwise"] = optional_choice(
            self.catalogue.actions,
            _("If none of these can be done"),
            item and item.otherwise,
            _("Without an action here, the guard then sets no advice."),
        )
        self.fields["withholds"] = action_field(
            self._advice_sets(reserved=False),
            _("Never advise"),
            getattr(item, "withholds", ()),
            _("A disposition also covers every action that is added to it later. A guard can still ask for a test."),
        )
        self.fields["when_advised"] = action_field(
            self._advice_sets(reserved=True),
            _("Show it only with this advice"),
            getattr(item, "when_advised", ()),
            _("This limits only where its text is shown. Such a guard cannot set the advice."),
        )
        labels = (
            _("Give no figure"),
            _("Show it as urgent"),
            _("Show it as an option to discuss"),
            _("Show it as a line of the treatment"),
        )
        for name, label in zip(SWITCHES, labels, strict=True):
            self.fields[name] = forms.BooleanField(label=label, required=False, initial=getattr(item, name, False))

    def _add_rare_fields(self, item: Guard | None) -> None:
        catalogue = self.catalogue
        outcome = {"outcome": catalogue.outcome(catalogue.complication).label}
        shares = {
            "risk_from": (_("Show it from this probability of “%(outcome)s” (percent)") % outcome, 0),
            "risk_below": (_("Show it under this probability of “%(outcome)s” (percent)") % outcome, 1),
            "doubt": (_("Doubt (percent)"), 0),
        }
        for name, (label, unset) in shares.items():
            value = getattr(item, name, unset)
            self.fields[name] = PercentField(label=label, required=False, initial=None if value == unset else value)
        if item and item.discounts:
            self.fields["doubt"].initial = item.doubt
        self.fields["doubt"].help_text = _("At 0 these results count in full, and at 100 not at all.")
        values = [
            (finding.label, [(f"{finding.name}:{o.name}", f"{finding.label}: {o.label}") for o in finding.options])
            for finding in catalogue.findings
            if finding.options
        ]
        self.fields["assumes"] = choice_list(
            values,
            _("Name as assumed while it is not entered"),
            (f"{name}:{option}" for name, option in (item.assumes if item else {}).items()),
        )
        self.fields["discounts"] = choice_list(
            values,
            _("Results that count for less"),
            (f"{name}:{option}" for name, own in (item.discounts if item else {}).items() for option in own),
        )

    def _advice_sets(self, *, reserved: bool) -> dict[str, str]:
        """Return the labels of the dispositions, single actions and tests that a guard can name.

        A disposition's only action is not offered singly: it would look the same, but miss actions that are added
        later. Actions that only a guard can advise are offered if `reserved` is true.
        """
        catalogue = self.catalogue
        kept = (*self.item.withholds, *self.item.when_advised) if self.item else ()
        offered = {each.name: each.label for each in catalogue.dispositions}
        for action in catalogue.actions:
            one_of_several = len(catalogue.actions_in([action.disposition])) > 1
            if SINGLE + action.name in kept or (one_of_several and (reserved or not action.reserved)):
                offered[SINGLE + action.name] = _("Only “%(action)s”") % {"action": action.label}
        return offered | {TEST + each.name: _("Test: %(test)s") % {"test": each.label} for each in self.base.tests}

    @property
    def rare_in_use(self) -> bool:
        return any(self[name].value() or self[name].errors for name in RARE)

    def unit_of(self, name: str) -> str:
        return next(("+".join(unit) for unit in UNITS if name in unit), super().unit_of(name))

    def clean(self) -> None:
        self.require_text("text")
        super().clean()
        data = self.cleaned_data
        if self.errors:
            return
        if not any(data[name] for name in (*CRITERIA, "when_advised")):
            self.add_error("all_of-0", _("Choose at least one condition."))
        if data["advises"] and data["stage"] == WEIGHED:
            self.add_error("stage", _("A guard that sets the advice needs an earlier stage."))
        if data["otherwise"] and not (data["advises"] and data["tests"]):
            self.add_error("otherwise", _("This needs an advice and its tests."))
        if data["tests"] and not (data["advises"] or data["withholds"]):
            self.add_error("advises", _("Choose the advice that these tests go with, or what waits for them."))
        if (data["risk_from"] or 0) >= (1 if data["risk_below"] is None else data["risk_below"]):
            self.add_error("risk_below", _("This must lie above the lower limit."))
        assumed = [value.partition(":")[0] for value in data["assumes"]]
        if len(set(assumed)) < len(assumed):
            self.add_error("assumes", _("Only one value of a finding can be assumed."))
        if data["discounts"] and data["doubt"] is None:
            self.add_error("doubt", _("Say how much these results are doubted."))

    def changed_base(self) -> KnowledgeBase:
        data, texts, item = self.cleaned_data, self.texts("text"), self.item
        discounts: dict[str, tuple[str, ...]] = {}
        for finding, option in (value.split(":") for value in data["discounts"]):
            discounts[finding] = (*discounts.get(finding, ()), option)
        fields: dict[str, Any] = {
            **self.criteria(),
            **{name: tuple(data[name]) for name in ("when_advised", "withholds", "tests")},
            **{name: data[name] for name in ("stage", *SWITCHES)},
            **{name: data[name] or None for name in ("advises", "otherwise")},
            "risk_from": data["risk_from"] or 0.0,
            "risk_below": data["risk_below"] or 1.0,
            "doubt": data["doubt"] or 0.0,
            "assumes": dict(value.split(":") for value in data["assumes"]),
            "discounts": discounts,
        }
        if item:
            unconfirmed = item.unconfirmed and item.stage == data["stage"]
            return edits.put_guard(self.base, replace(item, texts=texts, unconfirmed=unconfirmed, **fields))
        name = edits.name_for(texts.get("en") or pick(texts), [guard.name for guard in self.base.guards], "guard")
        return edits.put_guard(self.base, Guard(name, texts, **fields))


class StageForm(EditForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: Stage | None) -> None:
        super().__init__(data, base, revision, item)
        self.add_labels(base.stages)
        self.add_texts("description", _("Whom it is for"), item.descriptions if item else {}, long=True)
        precedence = item.precedence if item else ()
        if item and item.name == WEIGHED:
            tests = {name: label for name, label in advice_labels(base).items() if name in precedence}
            tests |= {test.name: test.label for test in base.tests}
            self.fields["precedence"] = choice_list(tests.items(), _("Tests that are done first"), precedence)
            return
        self.fields["before"] = forms.ChoiceField(
            label=_("It comes before"),
            choices=[(each.name, each.label) for each in base.stages if each != item],
            initial=base.stages[base.stages.index(item) + 1].name if item else WEIGHED,
        )
        self.fields["precedence"] = choice_list(
            advice_labels(base).items(),
            _("Where its guards differ, the first wins"),
            precedence,
            _("A guard ranks by its test, else by its action. What is not listed comes last."),
        )
        self.fields["yields"] = forms.BooleanField(
            label=_("Guards of later stages can withhold its advice"),
            help_text=_("Going home they can always withhold."),
            required=False,
            initial=bool(item and item.yields),
        )

    def clean(self) -> None:
        self.clean_labels()

    def changed_base(self) -> KnowledgeBase:
        data = self.cleaned_data
        fields = {"descriptions": self.texts("description"), "precedence": tuple(data["precedence"])}
        stage = self.named(Stage, **fields, **({"yields": data["yields"]} if "yields" in data else {}))
        return pathway_edits.put_stage(self.base, stage, data.get("before", ""))
