"""A rule through the guided form, or as text."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.knowledge_base import KnowledgeBase, filed_under
from knowledge.changes import rule_edits
from knowledge.changes.quantities import states_of, subject_of
from knowledge.clinical.explanation.sentences import formula_words, share_words
from knowledge.editing.forms.fields import EditForm, PercentField
from knowledge.engine import And, Formula, Is, Rule, all_of, any_of, parse, variables_of, write_rule
from knowledge.errors import InputError

MAX_TEXT = 200_000
OWN = "own"
WORDED = {
    # They leave gaps on purpose: where two intervals touch, the fit sees no difference between the outcomes.
    "almost_never": (gettext_noop("almost never"), 0.01, 0.04),
    "rarely": (gettext_noop("rarely"), 0.07, 0.15),
    "sometimes": (gettext_noop("sometimes"), 0.22, 0.35),
    "half": (gettext_noop("about half"), 0.45, 0.55),
    "often": (gettext_noop("often"), 0.62, 0.72),
    "usually": (gettext_noop("usually"), 0.78, 0.9),
    "almost_always": (gettext_noop("almost always"), 0.95, 0.99),
}


@dataclass(frozen=True)
class Guided:
    """A rule as the guided form can say it: P(finding | outcome), perhaps among those with one other finding."""

    finding: Finding
    outcome: str
    also: Is | None

    @classmethod
    def of(cls, catalogue: Catalogue, rule: Rule) -> "Guided | None":
        finding = subject_of(catalogue, rule.event)
        outcome, *rest = rule.given.parts if isinstance(rule.given, And) else (rule.given,)
        if not (finding and isinstance(outcome, Is) and outcome.variable == catalogue.outcome_variable):
            return None
        if not rest:
            return cls(finding, outcome.value, None)
        if len(rest) == 1 and isinstance(rest[0], Is) and rest[0] in _conditions(catalogue, finding).values():
            return cls(finding, outcome.value, rest[0])
        return None


def _conditions(catalogue: Catalogue, finding: Finding) -> dict[str, Is]:
    others = (other for other in catalogue.modelled if other != finding)
    return {f"{other.variable}={state}": Is(str(other.variable), state) for other in others for state in other.states}


class RulesForm(EditForm):
    """The base of the forms for rules. `item` is the key of the rule that is changed, or None for a new one."""

    @property
    def old(self) -> Rule | None:
        return rule_edits.keyed(self.base.rules).get(self.item) if self.item else None

    @property
    def premise(self) -> str:
        """A hash of the other stated rules on the subject, so that “Replace them” disables none that is unseen."""
        subject = self.subject
        others = [
            write_rule(rule)
            for key, rule in rule_edits.keyed(self.base.rules).items()
            if rule.origin != "induced" and key != self.item and (not subject or subject in variables_of(rule.event))
        ]
        return hashlib.sha256(repr((self.old and self.old.disabled, others)).encode()).hexdigest()

    @property
    def subject(self) -> str | None:
        return None

    def unit_of(self, name: str) -> str:
        return "interval" if name in ("how_often", "low", "high") else name

    def add_choice_about_rivals(self, *, required: bool) -> None:
        self.fields["rivals"] = forms.ChoiceField(
            label=_("Other rules on the same quantity"),
            widget=forms.RadioSelect,
            required=required,
            error_messages={"required": _("Choose whether they are replaced or kept.")},
            choices=[
                ("replace", _("Replace them. Induced rules give way to mine, and others are disabled.")),
                ("keep", _("Keep them. All must hold together, and a conflict is reported.")),
            ],
        )

    def rules(self) -> list[Rule]:
        raise NotImplementedError

    def changed_base(self) -> KnowledgeBase:
        replacing = self.cleaned_data.get("rivals") == "replace"
        return rule_edits.put_rules(self.base, self.rules(), instead_of=self.item, replacing=replacing)

    @property
    def adapts(self) -> bool:
        return self.cleaned_data.get("rivals") == "replace" and rule_edits.can_adapt(self.base) and not self.disabled

    @property
    def disabled(self) -> bool:
        return bool(self.old and self.old.disabled)

    @property
    def saved_message(self) -> str:
        return _("Saved in the draft. The rule stays disabled.") if self.disabled else super().saved_message


class GuidedRuleForm(RulesForm):
    """A rule made of choices. Without `finding` it is too complex for that, and only interval and source show."""

    def __init__(
        self, data: Any, base: KnowledgeBase, revision: int, item: str | None, finding: Finding | None
    ) -> None:
        super().__init__(data, base, revision, item)
        self.finding = finding
        if finding:
            self._add_quantity(finding)
        choices = [(name, f"{_(words)} ({share_words(low, high)})") for name, (words, low, high) in WORDED.items()]
        self.fields["how_often"] = forms.ChoiceField(
            label=_("How often?"),
            choices=[*choices, (OWN, _("my own figures"))],
            widget=forms.RadioSelect,
            required=False,
        )
        self.fields["low"] = PercentField(label=_("From (percent)"), required=False)
        self.fields["high"] = PercentField(label=_("To (percent)"), required=False)
        self.fields["source"] = forms.CharField(
            label=_("Source"),
            help_text=_("A study, an audit or your own experience. It is shown with the rule."),
            required=False,
            max_length=500,
        )
        others = (rule for key, rule in rule_edits.keyed(base.rules).items() if key != item and not rule.disabled)
        if finding is None or any(finding.variable in variables_of(r.event, r.given) for r in others):
            self.add_choice_about_rivals(required=True)
        if old := self.old:
            self._fill_in(old)

    @property
    def subject(self) -> str | None:
        return self.finding.variable if self.finding else None

    def _add_quantity(self, finding: Finding) -> None:
        self.fields["outcomes"] = forms.MultipleChoiceField(
            label=_("Of patients with"),
            help_text=_("Each outcome that you tick gets a rule of its own."),
            choices=[(outcome.name, outcome.label) for outcome in self.catalogue.outcomes],
            widget=forms.CheckboxSelectMultiple,
            error_messages={"required": _("Tick at least one outcome.")},
        )
        conditions = _conditions(self.catalogue, finding)
        self.fields["also"] = forms.ChoiceField(
            label=_("Only those who also have"),
            choices=[
                ("", _("(anything)")),
                *((k, formula_words(self.catalogue, is_)) for k, is_ in conditions.items()),
            ],
            required=False,
        )
        self.fields["states"] = forms.MultipleChoiceField(
            label=_("“%(finding)s” is") % {"finding": finding.label},
            help_text=_("Tick several to mean any of them.") if len(finding.states) > 2 else "",
            choices=[(state, finding.state_label(state)) for state in finding.states],
            widget=forms.CheckboxSelectMultiple,
            error_messages={"required": _("Tick at least one.")},
        )

    def _fill_in(self, old: Rule) -> None:
        worded = next((name for name, (_words, *ends) in WORDED.items() if ends == [old.low, old.high]), OWN)
        self.initial.update({"how_often": worded, "source": old.source if filed_under(old) == "admin" else ""})
        if worded == OWN:
            self.initial.update({"low": old.low, "high": old.high})
        if guided := Guided.of(self.catalogue, old):
            also = f"{guided.also.variable}={guided.also.value}" if guided.also else ""
            self.initial.update({"outcomes": [guided.outcome], "also": also})
            if not self.base.retired_in(old):
                ticked = zip(guided.finding.states, states_of(guided.finding, old.event), strict=True)
                self.initial["states"] = [state for state, holds in ticked if holds]

    def clean(self) -> None:
        data = self.cleaned_data
        if self.finding and len(set(data.get("states", ()))) == len(self.finding.states):
            self.add_error("states", _("Every patient has one of these. Leave at least one unticked."))
        if any(self.has_error(name) for name in ("how_often", "low", "high")):
            return
        figures = [data[end] for end in ("low", "high") if data[end] is not None]
        if data["how_often"] in WORDED:
            data["low"], data["high"] = WORDED[data["how_often"]][1:]
            if figures and figures != [self.initial.get("low"), self.initial.get("high")]:
                self.add_error("how_often", _("Choose “my own figures”, or empty the two percentages."))
        elif not figures:
            self.add_error("how_often", _("Choose a word, or give two percentages."))
        elif len(figures) == 1:
            self.add_error("high" if data["high"] is None else "low", _("Give both ends. They may be the same."))
        elif data["low"] > data["high"]:
            self.add_error("high", _("The upper end is below the lower one."))

    def rules(self) -> list[Rule]:
        data = self.cleaned_data
        return [
            Rule(event, given, data["low"], data["high"], source=data["source"]) for event, given in self._quantities()
        ]

    def _quantities(self) -> list[tuple[Formula, Formula | None]]:
        finding, data = self.finding, self.cleaned_data
        if finding is None:
            if (old := self.old) is None or self.base.retired_in(old):
                raise InputError(_("The rule is gone, or speaks of something that is. Add a new one."))
            return [(old.event, old.given)]
        event = any_of(Is(str(finding.variable), state) for state in finding.states if state in data["states"])
        also = [_conditions(self.catalogue, finding)[data["also"]]] if data["also"] else []
        outcomes = (name for name in self.catalogue.outcome_names if name in data["outcomes"])
        return [(event, all_of([Is(self.catalogue.outcome_variable, outcome), *also])) for outcome in outcomes]


class TextRulesForm(RulesForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: str | None) -> None:
        super().__init__(data, base, revision, item)
        self.fields["text"] = forms.CharField(
            label=_("Rules"),
            max_length=MAX_TEXT,
            strip=False,
            widget=forms.Textarea(attrs={"rows": 8, "spellcheck": "false", "class": "rule-text"}),
        )
        self.add_choice_about_rivals(required=True)
        if old := self.old:
            own = old if filed_under(old) == "admin" else replace(old, source="", counts=None)
            self.initial["text"] = write_rule(replace(own, origin="", disabled=False))

    def clean_text(self) -> list[Rule]:
        variables = self.catalogue.variables()
        try:
            found = parse(self.cleaned_data["text"], variables)
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        if found.queries or found.variables != variables:
            raise forms.ValidationError(_("Only rules go here. Findings have their own page, queries the playground."))
        if not found.rules:
            raise forms.ValidationError(_("The text holds no rule."))
        return list(found.rules)

    def rules(self) -> list[Rule]:
        return list(self.cleaned_data["text"])


class RuleFilter(forms.Form):
    def __init__(self, data: Any, catalogue: Catalogue) -> None:
        super().__init__(data, label_suffix="")
        origins = {
            "admin": _("local rules"),
            "induced": _("induced from cases"),
            "literature": _("from the literature"),
            "estimate": _("model-written estimates"),
        }
        states = {
            "binding": _("binding"),
            "slack": _("not binding"),
            "disabled": _("disabled"),
            "outdated": _("outdated"),
        }
        self.fields["q"] = forms.CharField(label=_("Search"), required=False, widget=forms.SearchInput)
        for name, label, choices in (
            ("finding", _("Finding"), {variable: each.label for variable, each in catalogue.by_variable.items()}),
            ("outcome", _("Outcome"), {outcome.name: outcome.label for outcome in catalogue.outcomes}),
            ("origin", _("Origin"), origins),
            ("state", _("State"), states),
        ):
            self.fields[name] = forms.ChoiceField(
                label=label, choices=[("", _("any")), *choices.items()], required=False
            )
