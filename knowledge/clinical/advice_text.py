"""The advice in words and rounded figures. The form, the terminal, the note, the archive and FHIR all show these."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from knowledge.base.catalogue import Action, Catalogue, Outcome
from knowledge.base.workup import DiagnosticTest
from knowledge.clinical.advice import Advice
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes
from knowledge.wording import cost, percent, percent_range, percents_together


def advice_label(catalogue: Catalogue, recommendation: str | None) -> str:
    return advice_with_test(catalogue.action(recommendation) if recommendation else None, None)


def advice_with_test(action: Action | None, test: DiagnosticTest | None) -> str:
    label = action.label if action else _("No recommendation")
    return f"{label}: {test.label}" if test else label


def shares_shown(catalogue: Catalogue, probabilities: Mapping[str, float]) -> dict[str, str]:
    ordered = {name: probabilities[name] for name in catalogue.outcome_names if name in probabilities}
    return percents_together(ordered, catalogue.groups[catalogue.target])


@dataclass(frozen=True)
class OutcomeRow:
    outcome: Outcome
    probability: float
    share: str
    interval: str


@dataclass(frozen=True)
class CostRow:
    action: Action
    value: float
    withheld: bool
    advised: bool

    @property
    def amount(self) -> str:
        return cost(self.value)

    @property
    def mark(self) -> str:
        return _("advised") if self.advised else _("withheld") if self.withheld else ""


@dataclass(frozen=True)
class Layout:
    """One patient's advice as the texts and rows that are shown. A text that does not apply is empty."""

    advice: Advice

    @property
    def headline(self) -> str:
        return advice_with_test(self.advice.action, self.advice.verdict.test)

    @property
    def target(self) -> Outcome:
        return self.advice.catalogue.outcome(self.advice.catalogue.target)

    @property
    def complication(self) -> Outcome:
        return self.advice.catalogue.outcome(self.advice.catalogue.complication)

    @property
    def kind(self) -> str:
        return self.advice.catalogue.kinds.get(self.advice.recommendation or "", "")

    @property
    def description(self) -> str:
        verdict = self.advice.verdict
        return (verdict.test and verdict.test.description) or (verdict.action.description if verdict.action else "")

    @property
    def advice_text(self) -> str:
        return _("Advice: %(action)s.") % {"action": self.headline} if self.advice.action else ""

    @cached_property
    def urgent(self) -> list[str]:
        return [caution.full_text for caution in self.advice.cautions if caution.urgent]

    @cached_property
    def cautions(self) -> list[str]:
        return [caution.full_text for caution in self.advice.cautions if not caution.urgent]

    @property
    def options(self) -> list[str]:
        return [guard.text for guard in self.advice.verdict.options]

    @property
    def treatment(self) -> list[str]:
        return [guard.text for guard in self.advice.verdict.treatment]

    @property
    def differential_text(self) -> str:
        entries = "; ".join(f"{each.label} ({each.check})" for each in self.advice.verdict.differential)
        return _("Other causes, likeliest first: %(diseases)s.") % {"diseases": entries} if entries else ""

    @property
    def must_not_miss_text(self) -> str:
        entries = "; ".join(f"{entry.label} ({entry.check})" for entry in self.advice.verdict.must_not_miss)
        return _("Must not miss: %(diseases)s.") % {"diseases": entries} if entries else ""

    @property
    def routine(self) -> bool:
        """Whether figures, reasons and scores stand beside the advice. They would distract from an urgent one."""
        return self.advice.verdict.figure and not self.advice.verdict.overriding

    @property
    def share(self) -> str:
        """The target's probability as a percentage. It is empty where a guard allows no figure."""
        return "" if self.advice.appendicitis is None else percent(self.advice.appendicitis)

    @property
    def figure(self) -> str:
        return f"{self.target.phrase} {self.share}" if self.share else ""

    @property
    def interval(self) -> str:
        """The interval of that probability. It is empty where it would only repeat `share`."""
        interval = percent_range(*self.advice.interval) if self.advice.interval else ""
        return "" if interval == self.share else interval

    @property
    def probability_text(self) -> str:
        if not self.share:
            return ""
        if not self.interval:
            return f"{self.target.label}: {self.share}"
        facts = {"target": self.target.label, "share": self.share, "range": self.interval}
        return _("%(target)s: %(share)s (sampling uncertainty %(range)s)") % facts

    @property
    def prior_text(self) -> str:
        return _("Prior: %(prior)s.") % {"prior": self.advice.prior.label} if self.share else ""

    @property
    def close_call_text(self) -> str:
        if not self.advice.close_call:
            return ""
        facts = {"actions": _(" or ").join(in_quotes(action.label) for action in self.advice.alternatives)}
        return _("Close call: within the sampling uncertainty, the advice could also be %(actions)s.") % facts

    @cached_property
    def outcomes(self) -> list[OutcomeRow]:
        shares, intervals = self.advice.probabilities, self.advice.intervals
        shown = shares_shown(self.advice.catalogue, shares)
        return [
            OutcomeRow(o, shares[o.name], shown[o.name], percent_range(*intervals[o.name]) if intervals else "")
            for o in self.advice.catalogue.outcomes
            if shares
        ]

    @cached_property
    def costs(self) -> list[CostRow]:
        """A row for each action, the cheapest first. There are no rows if an urgent guard has set the advice."""
        advice = self.advice
        return [
            CostRow(advice.catalogue.action(name), amount, name in advice.withheld, name == advice.recommendation)
            for name, amount in sorted(advice.expected_costs.items(), key=lambda pair: pair[1])
            if self.routine and not advice.catalogue.action(name).reserved
        ]

    @property
    def test_costs(self) -> list[tuple[str, str, bool]]:
        """Each weighed test's label and cost, and whether it is the one advised."""
        ranked = sorted(self.advice.test_costs, key=lambda pair: pair[1])
        return [(test.label, cost(amount), test == self.advice.verdict.test) for test, amount in ranked]

    @property
    def summary(self) -> str:
        """One line for a phone's bar and for a screen reader."""
        if not self.advice.readings:
            return _("No findings yet")
        parts = [*(caution.text for caution in self.advice.cautions if caution.urgent), self.headline]
        if self.advice.verdict.overriding:
            return self.headline
        if self.advice.close_call:
            parts.append(_("close call"))
        return " · ".join(filter(None, [*parts, self.figure]))

    @property
    def instructions(self) -> str:
        """The advice with its cautions, for a system that shows one text alone."""
        action = [f"{self.headline}. {self.description}".strip()] if self.advice.action else []
        causes = filter(None, [self.differential_text, self.must_not_miss_text])
        return " ".join([*self.urgent, *action, *self.treatment, *self.cautions, *self.options, *causes])
