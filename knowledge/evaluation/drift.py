"""Observed against predicted at one site: over time, and whether the gap is beyond chance and can be trusted."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knowledge.base.scale import Floats
from knowledge.evaluation.metrics import Truth
from knowledge.learning.wilson import wilson

LEAST_OUTCOMES = 30
"""Fewer say too little, and could show a patient."""
WINDOW_OUTCOMES = 100
WINDOW_PERIODS = 4
ALARM_Z = 3.3
"""Not 1.96, as the site looks again after every outcome. The tests simulate the rate of false alarms."""
ALARM_GAP = 0.03
MOST_MISSING = 0.2
MOST_MISSING_IF_SELECTIVE = 0.1
SELECTIVE = 0.2
MOST_OPERATED = 0.95


@dataclass(frozen=True)
class Gap:
    outcomes: int
    observed: float
    predicted: float
    low: float
    high: float
    """Wilson's 95% interval of `observed`."""
    z: float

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
    """The first and last period of each stretch. Periods are joined until each stretch has enough outcomes."""
    start = 0
    order = np.argsort(periods, kind="stable")
    for end in np.cumsum(np.unique(periods, return_counts=True)[1]):
        if end - start >= LEAST_OUTCOMES and not 0 < len(order) - end < LEAST_OUTCOMES:
            rows, start = order[start:end], end
            yield int(periods[rows[0]]), int(periods[rows[-1]]), Gap.of(truth[rows], predictions[rows])


def doubt_about(known: Truth, predictions: Floats, operated: Truth | None) -> str:
    """Why the known outcomes may not stand for all patients: operated, selective, missing, or empty if they may."""
    missing = 1 - known.mean()
    if operated is not None and operated[known].mean() >= MOST_OPERATED:
        return "operated"
    if missing > MOST_MISSING_IF_SELECTIVE:
        if operated is not None and operated[known].mean() - operated[~known].mean() > SELECTIVE:
            return "operated"
        if abs(predictions[known].mean() - predictions[~known].mean()) > SELECTIVE:
            return "selective"
    return "missing" if missing > MOST_MISSING else ""
