"""The dual of the maximum entropy problem: log Z, a convex function of one signed multiplier for each rule.

The multipliers give each combination of values a weight, and Z is the sum of those weights. The fit is at the minimum
of log Z. There a multiplier is positive if its rule rests on the lower end of its interval, negative if it rests on the
upper end, and 0 if the rule holds by itself.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from knowledge.engine.elimination import LOWEST, Array, sum_by
from knowledge.engine.maxent.flat_tables import Beliefs
from knowledge.engine.maxent.problem import Problem

TARGET = 1e-9
"""The error, in log odds of each rule's conditional probability, at which the search ends."""


@dataclass(frozen=True)
class Point:
    """The distribution at some multipliers.

    By row, `hits` is P(event and condition) and `misses` P(condition, no event).
    """

    problem: Problem
    multipliers: Array
    beliefs: Beliefs
    hits: Array
    misses: Array

    def slopes(self, bounds: Array) -> Array:
        """Return the gradient of log Z, if each row is held to this bound."""
        return (1 - bounds) * self.hits - bounds * self.misses

    @cached_property
    def signs(self) -> Array:
        """1 where the lower end binds or is broken, -1 where the upper end is, else 0."""
        too_low, too_high = self.slopes(self.problem.low) < 0, self.slopes(self.problem.high) > 0
        broken = 1.0 * too_low - too_high
        return np.where(self.multipliers == 0, broken, np.sign(self.multipliers))

    @cached_property
    def bounds(self) -> Array:
        """For each row, the end of its interval that `signs` points to."""
        return np.where(self.signs > 0, self.problem.low, self.problem.high)

    @cached_property
    def errors(self) -> Array:
        """In log odds, how far each rule is from the end that it breaks or that should bind."""
        with np.errstate(divide="ignore", invalid="ignore"):
            errors = np.abs(np.log((1 - self.bounds) * self.hits) - np.log(self.bounds * self.misses))
        errors[self.signs == 0] = 0
        errors[self.hits + self.misses == 0] = np.inf
        return errors

    @cached_property
    def error(self) -> float:
        return float(self.errors.max(initial=0))


class Dual:
    def __init__(self, problem: Problem, log_base: Array) -> None:
        self.problem = problem
        self._base = np.where(problem.excluded(), -np.inf, log_base)
        self.floor = len(problem.layout.starts) * log_base[log_base > -np.inf].min() - 1
        """Z stays above the base weight of the least likely world, unless the rules have no solution."""
        places = (problem.entry_rows + problem.rows * problem.entry_hits, problem.entry_cells)
        self._sums: csr_array[np.float64] = csr_array(
            (np.ones(len(problem.entry_rows)), places), shape=(2 * problem.rows, len(log_base))
        )
        self._spread = self._sums.T

    def at(self, multipliers: Array) -> Point:
        problem = self.problem
        bounds = np.where(multipliers > 0, problem.low, problem.high)
        weights = self._spread @ np.concatenate([-bounds * multipliers, (1 - bounds) * multipliers])
        beliefs = problem.layout.propagate(self._base + weights)
        sums = np.asarray(self._sums @ beliefs.cells)
        return Point(problem, multipliers, beliefs, sums[problem.rows :], sums[: problem.rows])

    def rescaled(self, point: Point) -> Point:
        """Return the point with each row's sums in a unit of their own, if a condition is too rare for a double.

        A row's error depends only on the ratio of its sums, so it stays correct.
        """
        if (point.hits + point.misses).min(initial=1) > 1e-250:
            return point
        problem = self.problem
        logs = problem.layout.log_cells(point.beliefs)[problem.entry_cells]
        peaks = np.full(problem.rows, LOWEST)
        np.maximum.at(peaks, problem.entry_rows, logs)
        places = problem.entry_rows + problem.rows * problem.entry_hits
        sums = sum_by(places, np.exp(logs - peaks[problem.entry_rows]), 2 * problem.rows)
        return replace(point, hits=sums[problem.rows :], misses=sums[: problem.rows])
