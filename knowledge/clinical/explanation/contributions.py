"""Why: what each finding does to the odds, with all the others known."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.explanation.supporting_rules import Ground, grounds_for
from knowledge.clinical.values import Reading
from knowledge.i18n import gettext as _
from knowledge.wording import number

NEGLIGIBLE = math.log(1.05)
"""A smaller step is called neither for nor against."""
MINOR = 0.1
"""A reason is not marked as estimated if its estimates concern only outcomes that stay less likely than this."""
_NO_STEP = 1e-6
_TINY = 1e-300
_ROUNDING = 1e-12
_NONE_KNOWN, _ALL_KNOWN = -2, -1
"""The last two rows of `_posteriors_of_subsets`."""


def _effect(step: float) -> str:
    """Return a step in log odds as a factor on the odds, such as “× 2.4” or “÷ 3.0”."""
    factor = math.exp(min(abs(step), 20))
    figure = number(round(factor, 1), 1) if factor < 9.95 else number(round(factor))
    return f"÷ {figure}" if step <= -NEGLIGIBLE else f"× {figure}"


@dataclass(frozen=True, eq=False)
class _Support:
    """The rules behind one patient's findings. They are looked up on first use, as most readers never open them."""

    knowledge: Knowledge
    evidence: Mapping[str, Floats]
    highest: list[float]
    """Each outcome's probability before or after the findings, whichever is higher."""

    @cached_property
    def grounds(self) -> dict[str, tuple[Ground, ...]]:
        return grounds_for(self.knowledge, self.evidence)


@dataclass(frozen=True)
class Reason:
    """What one entered finding does to the odds of an outcome."""

    reading: Reading
    step: float
    """The natural log odds with this finding, less those without it. Above 0 it speaks for the outcome."""
    alone: float
    """The step if nothing else were known."""
    before: float
    after: float
    """The running probability, when the steps are taken in the order of the explanation."""
    _support: _Support = field(repr=False, compare=False)

    @property
    def finding(self) -> Finding:
        return self.reading.finding

    @property
    def grounds(self) -> tuple[Ground, ...]:
        """The rules about this finding."""
        return self._support.grounds[str(self.finding.variable)]

    @property
    def estimated(self) -> bool:
        """Whether model-written estimates matter to this step. `basis` also counts those that hardly do."""
        return _leans_on_estimates(self.grounds, self._support.highest)

    @property
    def label(self) -> str:
        return f"{self.finding.label}: {self.reading.shown}"

    @property
    def anticipated(self) -> bool:
        """Whether the step has the opposite sign to that of the finding alone, because related findings overstate it.

        Leukocytes of 14 speak for appendicitis, but fever and 84% neutrophils led one to expect a little more.
        """
        has_opposite_sign = self.step * self.alone < 0
        return has_opposite_sign and NEGLIGIBLE <= abs(self.step) < abs(self.alone)

    @property
    def direction(self) -> int:
        """1 for, -1 against, 0 neither."""
        if abs(self.step) < NEGLIGIBLE or self.anticipated:
            return 0
        return 1 if self.step > 0 else -1

    @property
    def remark(self) -> str:
        message = _("“%(finding)s” alone counts %(alone)s. Related findings already say that; this step corrects them.")
        return message % {"finding": self.finding.label, "alone": _effect(self.alone)} if self.anticipated else ""

    @property
    def effect(self) -> str:
        """What it does to the odds, such as × 2.4 or ÷ 3.0."""
        return _effect(self.step)

    @property
    def basis(self) -> str:
        """A warning where the rules are estimates or absent; else empty."""
        if not self.grounds:
            return _("No rule covers this finding.")
        estimates = sum(ground.estimate for ground in self.grounds)
        if estimates == len(self.grounds):
            return _("All rules behind this are model-written estimates.")
        if estimates:
            facts = {"estimates": estimates, "rules": len(self.grounds)}
            return _("Model-written estimates: %(estimates)d of the %(rules)d rules behind this.") % facts
        return ""


@dataclass(frozen=True)
class Explanation:
    """The log odds of `prior`, all steps and `overlap` add up to the log odds of `result`."""

    prior: float
    result: float
    reasons: tuple[Reason, ...]
    """The strongest first."""
    overlap: float
    """What related findings say alike. It is in none of their steps, since it stays when one of them is taken away."""

    @property
    def overlap_effect(self) -> str:
        """Empty if it is next to nothing."""
        return _effect(self.overlap) if abs(self.overlap) >= NEGLIGIBLE else ""

    @property
    def low(self) -> bool:
        return self.result < 0.5

    @property
    def main_reasons(self) -> tuple[Reason, ...]:
        """Three reasons: the strongest two on the side of the result, then the strongest of the rest."""
        telling = [reason for reason in self.reasons if reason.direction]
        side = -1 if self.low else 1
        leading = [reason for reason in telling if reason.direction == side][:2]
        leading_names = {reason.finding.name for reason in leading}
        rest = [reason for reason in telling if reason.finding.name not in leading_names]
        return (*leading, *rest)[:3]

    def to_json(self) -> dict[str, Any]:
        steps: list[dict[str, Any]] = [
            {"finding": reason.finding.name, "log_odds": reason.step} for reason in self.reasons
        ]
        if abs(self.overlap) > _ROUNDING:
            steps.append({"finding": None, "log_odds": self.overlap})
        return {"prior": self.prior, "result": self.result, "steps": steps}


def explain(
    knowledge: Knowledge, readings: Mapping[str, Reading], evidence: Mapping[str, Floats]
) -> tuple[Explanation, Explanation]:
    """Return the explanations of the target and of its complication."""
    catalogue = knowledge.catalogue
    entered = [finding for finding in catalogue.modelled if finding.name in readings]
    variables = [str(finding.variable) for finding in entered]
    posteriors = _posteriors_of_subsets(knowledge, variables, evidence)
    highest = np.maximum(posteriors[_NONE_KNOWN], posteriors[_ALL_KNOWN]).tolist()
    support = _Support(knowledge, {name: evidence[name] for name in variables}, highest)

    def explanation(outcome: str) -> Explanation:
        mask = catalogue.outcome_mask(outcome)
        present, absent = posteriors @ mask, posteriors @ ~mask
        log_odds = np.log(present + _TINY) - np.log(absent + _TINY)
        without_each, only_each = np.split(log_odds[:_NONE_KNOWN], 2)
        steps = log_odds[_ALL_KNOWN] - without_each
        steps_alone = only_each - log_odds[_NONE_KNOWN]
        strongest_first = np.argsort(-np.abs(steps), kind="stable")
        running = log_odds[_NONE_KNOWN] + np.concatenate([[0], np.cumsum(steps[strongest_first])])
        # This is the logistic function, written so that large log odds cannot overflow.
        running_probability = np.exp(-np.logaddexp(0, -running)).tolist()
        reasons = []
        for place, index in enumerate(strongest_first.tolist()):
            reading = readings[entered[index].name]
            # That a man has no vaginal bleeding follows from his sex, and is no reason for anything.
            if reading.implied and abs(steps[index]) < _NO_STEP:
                continue
            reasons.append(
                Reason(
                    reading,
                    step=float(steps[index]),
                    alone=float(steps_alone[index]),
                    before=running_probability[place],
                    after=running_probability[place + 1],
                    _support=support,
                )
            )
        overlap = float(log_odds[_ALL_KNOWN] - running[-1])
        return Explanation(float(present[_NONE_KNOWN]), float(present[_ALL_KNOWN]), tuple(reasons), overlap)

    return explanation(catalogue.target), explanation(catalogue.complication)


def _posteriors_of_subsets(knowledge: Knowledge, variables: list[str], evidence: Mapping[str, Floats]) -> Floats:
    """Return the outcomes' probabilities in rows: without each finding, with each alone, with none, and with all."""
    outcome_variable = knowledge.catalogue.outcome_variable
    only_each = np.eye(len(variables), dtype=bool)
    every_one = np.ones((1, len(variables)), dtype=bool)
    is_known = np.vstack([~only_each, only_each, ~every_one, every_one])
    # A weight of 1 on every state says that a variable is unknown.
    batch = {name: np.where(is_known[:, [column]], evidence[name], 1.0) for column, name in enumerate(variables)}
    batch[outcome_variable] = np.tile(evidence[outcome_variable], (len(is_known), 1))
    return knowledge.model.posteriors(outcome_variable, batch)


def _leans_on_estimates(grounds: tuple[Ground, ...], probabilities: list[float]) -> bool:
    """Return whether the rules are all estimates, or their estimates concern outcomes that are not `MINOR`.

    No data describes the rare outcomes, so marking every estimate would mark nearly every finding.
    """
    estimates = [ground for ground in grounds if ground.estimate]
    if estimates and len(estimates) == len(grounds):
        return True
    estimated_outcomes = frozenset[int]().union(*(ground.outcomes for ground in estimates))
    return sum(probabilities[outcome] for outcome in estimated_outcomes) >= MINOR
