"""Observed against predicted at one site: over time, and whether the gap is beyond chance and can be trusted."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knowledge.base.scale import Floats
from knowledge.evaluation.metrics import Truth
from knowledge.learning.wilson import wilson

LEAST_OUTCOMES = 30
"""No figure is given for fewer outcomes. It would say too little, and could give away one patient's outcome."""
WINDOW_OUTCOMES = 100
WINDOW_PERIODS = 4
ALARM_Z = 3.3
"""How many standard errors make an alarm.

It is more than 1.96 because the site looks again after every outcome. The tests simulate the rate of false alarms.
"""
ALARM_GAP = 0.03
"""The least difference between the observed and the predicted share that is worth an alarm."""
MOST_MISSING = 0.2
"""The known outcomes are doubted if more than this share of the outcomes is missing."""
MOST_MISSING_IF_SELECTIVE = 0.1
"""The same limit where the patients with and without an outcome differ by more than `SELECTIVE`."""
SELECTIVE = 0.2
"""A difference in the share that was operated on, or in the mean prediction."""
MOST_OPERATED = 0.95
"""The known outcomes are doubted if at least this share of them comes from operations."""


@dataclass(frozen=True)
class Gap:
    """The observed and the predicted share of the target among patients with a known outcome."""

    outcomes: int
    observed: float
    predicted: float
    low: float
    high: float
    """Wilson's 95% interval of `observed`."""
    z: float
    """How many standard errors the observed share lies above the predicted one."""

    @classmethod
    def of(cls, truth: Truth, predictions: Floats) -> "Gap":
        """If the predictions are right, each outcome is a Bernoulli draw, which gives the variance of the total."""
        observed, spread = float(truth.mean()), math.sqrt(float(predictions @ (1 - predictions)))
        z = float(truth.sum() - predictions.sum()) / max(spread, 1.0)
        return cls(len(truth), observed, float(predictions.mean()), *wilson(observed, len(truth)), z)

    @property
    def beyond_chance(self) -> bool:
        wide = abs(self.observed - self.predicted) >= ALARM_GAP
        return self.outcomes >= LEAST_OUTCOMES and wide and abs(self.z) >= ALARM_Z


def window_start(periods: np.ndarray) -> int:
    """The first period that counts as recent: the last four, and as many more as hold 100 outcomes.

    `periods` has a running number for each outcome.
    """
    ordered = np.sort(periods)
    return int(min(ordered[-1] - WINDOW_PERIODS + 1, ordered[-min(WINDOW_OUTCOMES, len(ordered))]))


def over_time(truth: Truth, predictions: Floats, periods: np.ndarray) -> Iterator[tuple[int, int, Gap]]:
    """Yield the first period, the last period and the gap of each stretch of time.

    Periods are joined until each stretch has enough outcomes.
    """
    start = 0
    order = np.argsort(periods, kind="stable")
    for end in np.cumsum(np.unique(periods, return_counts=True)[1]):
        leaves_too_few = 0 < len(order) - end < LEAST_OUTCOMES
        if end - start >= LEAST_OUTCOMES and not leaves_too_few:
            rows, start = order[start:end], end
            yield int(periods[rows[0]]), int(periods[rows[-1]]), Gap.of(truth[rows], predictions[rows])


def doubt_about(known: Truth, predictions: Floats, operated: Truth | None) -> str:
    """Return why the known outcomes may not stand for all patients, or "" if they can.

    "operated": outcomes are known mostly for those who were operated on. "selective": the patients with an outcome have
    other predictions than the rest. "missing": too many outcomes are not known.
    """
    missing = 1 - known.mean()
    if operated is not None and operated[known].mean() >= MOST_OPERATED:
        return "operated"
    if missing > MOST_MISSING_IF_SELECTIVE:
        if operated is not None and operated[known].mean() - operated[~known].mean() > SELECTIVE:
            return "operated"
        if abs(predictions[known].mean() - predictions[~known].mean()) > SELECTIVE:
            return "selective"
    return "missing" if missing > MOST_MISSING else ""
