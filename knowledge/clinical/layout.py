"""The advice in words and rounded figures. The form, the terminal, the note, the archive and FHIR all show these."""

from dataclasses import dataclass
from functools import cached_property

from knowledge.base.catalogue import Action, Catalogue, Outcome
from knowledge.clinical.advice import Advice
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes
from knowledge.wording import cost, percent, percent_range


def advice_label(catalogue: Catalogue, recommendation: str | None) -> str:
    return catalogue.action(recommendation).label if recommendation else _("No recommendation")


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
    advice: Advice

    @property
    def headline(self) -> str:
        return advice_label(self.advice.catalogue, self.advice.recommendation)

    @property
    def kind(self) -> str:
        return self.advice.catalogue.kinds.get(self.advice.recommendation or "", "")

    @property
    def description(self) -> str:
        return self.advice.action.description if self.advice.action else ""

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
    def share(self) -> str:
        return percent(self.advice.appendicitis)

    @property
    def interval(self) -> str:
        """Empty where it would only repeat the share."""
        interval = percent_range(*self.advice.interval) if self.advice.interval else ""
        return "" if interval == self.share else interval

    @property
    def probability_text(self) -> str:
        if not self.interval:
            return _("Appendicitis: %(share)s") % {"share": self.share}
        facts = {"share": self.share, "range": self.interval}
        return _("Appendicitis: %(share)s (sampling uncertainty %(range)s)") % facts

    @property
    def close_call_text(self) -> str:
        if not self.advice.close_call:
            return ""
        facts = {"actions": _(" or ").join(in_quotes(action.label) for action in self.advice.alternatives)}
        return _("Close call: within the sampling uncertainty, the advice could also be %(actions)s.") % facts

    @cached_property
    def outcomes(self) -> list[OutcomeRow]:
        shares, intervals = self.advice.probabilities, self.advice.intervals
        return [
            OutcomeRow(
                o, shares[o.name], percent(shares[o.name]), percent_range(*intervals[o.name]) if intervals else ""
            )
            for o in self.advice.catalogue.outcomes
        ]

    @cached_property
    def costs(self) -> list[CostRow]:
        """The cheapest first."""
        advice = self.advice
        return [
            CostRow(advice.catalogue.action(name), amount, name in advice.withheld, name == advice.recommendation)
            for name, amount in sorted(advice.expected_costs.items(), key=lambda pair: pair[1])
        ]

    @property
    def summary(self) -> str:
        """One line for a phone's bar and for a screen reader."""
        if not self.advice.readings:
            return _("No findings yet")
        parts = [*(caution.text for caution in self.advice.cautions if caution.urgent), self.headline]
        if self.advice.close_call:
            parts.append(_("close call"))
        return " · ".join([*parts, _("appendicitis %(share)s") % {"share": self.share}])

    @property
    def instructions(self) -> str:
        """The advice with its cautions, for a system that shows one text alone."""
        action = [f"{self.headline}. {self.description}".strip()] if self.advice.action else []
        return " ".join([*self.urgent, *action, *self.cautions])
