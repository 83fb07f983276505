"""Why: what each finding does to the odds, with all the others known."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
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
"""Estimates that concern only outcomes less likely than this, before and after the findings, earn no mark."""
_NO_STEP = 1e-6
_TINY = 1e-300
_ROUNDING = 1e-12


def _effect(step: float) -> str:
    factor = math.exp(min(abs(step), 20))
    figure = number(round(factor, 1), 1) if factor < 9.95 else number(round(factor))
    return f"÷ {figure}" if step <= -NEGLIGIBLE else f"× {figure}"


@dataclass(frozen=True)
class Reason:
    reading: Reading
    step: float
    """The natural log odds with this finding, less those without it. Above 0 it speaks for the outcome."""
    alone: float
    """The step if nothing else were known."""
    before: float
    after: float
    """The running probability, when the steps are taken in the order of the explanation."""
    grounds: tuple[Ground, ...]
    estimated: bool
    """It leans on model-written estimates. `basis` names even those that hardly matter."""

    @property
    def finding(self) -> Finding:
        return self.reading.finding

    @property
    def label(self) -> str:
        return f"{self.finding.label}: {self.reading.shown}"

    @property
    def anticipated(self) -> bool:
        """Related findings have said more than this one bears out, so its step is a correction against its own sense.

        Leukocytes of 14 speak for appendicitis, but fever and 84% neutrophils led one to expect a little more.
        """
        return self.step * self.alone < 0 and NEGLIGIBLE <= abs(self.step) < abs(self.alone)

    @property
    def direction(self) -> int:
        """1 for, -1 against, 0 neither."""
        return 0 if abs(self.step) < NEGLIGIBLE or self.anticipated else 1 if self.step > 0 else -1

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
        leading = [reason for reason in telling if (reason.direction < 0) == self.low][:2]
        return (*leading, *(reason for reason in telling if all(reason is not each for each in leading)))[:3]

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
    """The explanations of the target and of its complication."""
    catalogue, outcome_variable = knowledge.catalogue, knowledge.catalogue.outcome_variable
    entered = [finding for finding in catalogue.modelled if finding.name in readings]
    variables = [str(finding.variable) for finding in entered]
    # A row that lacks each finding, then one with each alone. The last two rows know nothing and everything.
    each = np.eye(len(entered), dtype=bool)
    known = np.vstack([~each, each, np.outer([False, True], np.ones(len(entered), dtype=bool))])
    batch = {name: np.where(known[:, [i]], evidence[name], 1.0) for i, name in enumerate(variables)}
    batch[outcome_variable] = np.tile(evidence[outcome_variable], (len(known), 1))
    posteriors = knowledge.model.posteriors(outcome_variable, batch)
    grounds = grounds_for(knowledge, {name: evidence[name] for name in variables})
    weights = posteriors[-2:].max(axis=0).tolist()
    behind = [(grounds[variable], _leans_on_estimates(grounds[variable], weights)) for variable in variables]

    def explanation(outcome: str) -> Explanation:
        mask = catalogue.outcome_mask(outcome)
        inside, outside = posteriors @ mask, posteriors @ ~mask
        log_odds = np.log(inside + _TINY) - np.log(outside + _TINY)
        without, only = np.split(log_odds[:-2], 2)
        steps, alone = log_odds[-1] - without, (only - log_odds[-2]).tolist()
        order = np.argsort(-np.abs(steps), kind="stable")
        running = log_odds[-2] + np.concatenate([[0], np.cumsum(steps[order])])
        shares = np.exp(-np.logaddexp(0, -running)).tolist()
        reasons = tuple(
            Reason(readings[entered[i].name], float(steps[i]), alone[i], shares[place], shares[place + 1], *behind[i])
            for place, i in enumerate(order.tolist())
            # That a man has no vaginal bleeding follows from his sex, and is no reason for anything.
            if not (readings[entered[i].name].implied and abs(steps[i]) < _NO_STEP)
        )
        return Explanation(float(inside[-2]), float(inside[-1]), reasons, float(log_odds[-1] - running[-1]))

    return explanation(catalogue.target), explanation(catalogue.complication)


def _leans_on_estimates(grounds: tuple[Ground, ...], weights: list[float]) -> bool:
    """No data describes the rare outcomes, so marking every estimate would mark nearly every finding."""
    estimates = [ground for ground in grounds if ground.estimate]
    covered = frozenset[int]().union(*(ground.outcomes for ground in estimates))
    return 0 < len(estimates) == len(grounds) or sum(weights[outcome] for outcome in covered) >= MINOR
