"""A briefing, put into the words and figures that the page shows."""

from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _

from diagnosis.calculator.waterfall import Waterfall, waterfall
from knowledge.base.catalogue import Action, Outcome
from knowledge.clinical.advice import Advice
from knowledge.clinical.briefing import Briefing
from knowledge.clinical.next_tests import Examination
from knowledge.wording import cost, percent, percent_range

SUGGESTIONS = 3


@dataclass(frozen=True)
class Bar:
    outcome: Outcome
    share: str
    width: str
    interval: str


@dataclass(frozen=True)
class Cost:
    action: Action
    amount: str
    withheld: bool
    advised: bool


@dataclass(frozen=True)
class Suggestion:
    examination: Examination
    saving: str
    results: tuple[tuple[str, str, str, str], ...]
    """Each result's label, how likely it is, the probability of appendicitis after it, and the advice."""


@dataclass(frozen=True)
class Answer:
    briefing: Briefing

    @property
    def advice(self) -> Advice:
        return self.briefing.advice

    @property
    def share(self) -> str:
        return percent(self.advice.appendicitis)

    @property
    def interval(self) -> str:
        """Empty where it would only repeat the share."""
        interval = percent_range(*self.advice.interval) if self.advice.interval else ""
        return "" if interval == self.share else interval

    @property
    def summary(self) -> str:
        """One line for a phone's bar and for a screen reader."""
        advice = self.advice
        if not advice.readings:
            return _("No findings yet")
        parts = [caution.text for caution in advice.cautions if caution.urgent]
        parts.append(advice.action.label if advice.action else _("No recommendation"))
        if advice.close_call:
            parts.append(_("close call"))
        parts.append(_("appendicitis %(share)s") % {"share": self.share})
        return " · ".join(parts)

    @property
    def bars(self) -> list[Bar]:
        advice = self.advice
        return [
            Bar(
                outcome,
                percent(advice.probabilities[outcome.name]),
                f"{100 * advice.probabilities[outcome.name]:.1f}%",
                percent_range(*advice.intervals[outcome.name]) if advice.intervals else "",
            )
            for outcome in advice.catalogue.outcomes
        ]

    @cached_property
    def costs(self) -> list[Cost]:
        advice = self.advice
        return [
            Cost(advice.catalogue.action(name), cost(amount), name in advice.withheld, name == advice.recommendation)
            for name, amount in sorted(advice.expected_costs.items(), key=lambda pair: pair[1])
        ]

    @property
    def why(self) -> Waterfall:
        return waterfall(self.briefing.explanation)

    @property
    def why_perforated(self) -> Waterfall:
        return waterfall(self.briefing.perforation)

    @cached_property
    def suggestions(self) -> list[Suggestion]:
        """All that a guard asks for, or else the best few, each with what its results would do."""
        found = self.briefing.next_examinations
        return [_suggestion(best) for best in found[: max(SUGGESTIONS, sum(each.required for each in found))]]

    @property
    def lesser_suggestions(self) -> tuple[Examination, ...]:
        return self.briefing.next_examinations[len(self.suggestions) :]

    @property
    def disagreeing_scores(self) -> list[str]:
        return [score.label for score in self.briefing.scores if score.disagrees]


def _suggestion(examination: Examination) -> Suggestion:
    results = tuple(
        (
            result.label,
            "" if result.probability is None else percent(result.probability),
            percent(result.appendicitis),
            result.advice_text,
        )
        for result in examination.results
    )
    saving = examination.saving or 0
    return Suggestion(examination, cost(saving) if saving > 0 else "", results)
