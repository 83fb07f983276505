"""Minimises the dual of the maximum entropy problem, log Z, by damped Newton steps.

Each rule has one signed multiplier. It is positive where the rule's lower end binds, negative where its upper
end does, and 0 where the rule holds by itself.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knowledge.engine.elimination import Array
from knowledge.engine.maxent.curvature import Curvature, Curvatures
from knowledge.engine.maxent.layout import Beliefs
from knowledge.engine.maxent.problem import Mask, Problem

TARGET = 1e-9
"""The error, in log odds of each rule's conditional probability, at which the search ends."""

_LEAST_DAMPING = 1e-11
_LARGEST_CHANGE = 8.0
"""In any cell's log probability, in one step: log Z hardly notices when the cells of a rare condition overshoot."""

_NEGLIGIBLE = -50.0
"""Changes below this log probability do not count."""


@dataclass(frozen=True)
class Point:
    """`errors` say, in log odds, how far each rule is from holding, or from an end that should bind."""

    multipliers: Array
    beliefs: Beliefs
    hits: Array
    misses: Array
    errors: Array
    error: float

    def slopes(self, bounds: Array) -> Array:
        return (1 - bounds) * self.hits - bounds * self.misses


class Search:
    def __init__(self, problem: Problem, excluded: Mask) -> None:
        self.problem = problem
        self._base = problem.log_base()
        # Z cannot fall below the weight of the least likely world unless the rules have no solution.
        self._floor = len(problem.layout.starts) * self._base.min() - 1
        self._base[excluded] = -np.inf
        self._curvatures = Curvatures(problem)
        self._sides = 2 * problem.entry_rows + problem.entry_hits
        self._two_sided = problem.low == problem.high
        self._damping = 1e-3
        self.best = self.point = self._evaluate(np.zeros(problem.rows))
        self.last_change = 0.0
        """The most that the last step changed the log of a cell's conditional probability."""

    def run(self, steps: int, report: Callable[[float], None]) -> bool:
        """Whether the target was reached."""
        for _ in range(steps):
            hopeless = self.point.error == math.inf or self.point.beliefs.log_total < self._floor
            if self.point.error <= TARGET or hopeless or not self._step():
                break
            if self.point.error < self.best.error:
                self.best = self.point
                report(min(1.0, max(0.0, math.log(self.best.error + TARGET) / math.log(TARGET))))
        return self.best.error <= TARGET

    def _evaluate(self, multipliers: Array) -> Point:
        problem = self.problem
        bounds = np.where(multipliers > 0, problem.low, problem.high)
        weights = problem.coefficients(bounds) * multipliers[problem.entry_rows]
        beliefs = problem.layout.propagate(self._base + np.bincount(problem.entry_cells, weights, len(self._base)))
        sums = np.bincount(self._sides, beliefs.cells[problem.entry_cells], 2 * problem.rows)
        misses, hits = sums[::2], sums[1::2]
        with np.errstate(divide="ignore", invalid="ignore"):
            below = np.log(problem.low * misses) - np.log((1 - problem.low) * hits)
            above = np.log((1 - problem.high) * hits) - np.log(problem.high * misses)
        # 0 / 0 is a certain rule that holds; fmax passes over it.
        errors = np.fmax(np.fmax(below, above), 0)
        errors = np.fmax(errors, np.where(multipliers > 0, -below, np.where(multipliers < 0, -above, 0)))
        errors[hits + misses == 0] = np.inf
        return Point(multipliers, beliefs, hits, misses, errors, float(errors.max(initial=0)))

    def _step(self) -> bool:
        problem, point = self.problem, self.point
        signs = np.sign(point.multipliers)
        signs[(signs == 0) & (point.slopes(problem.low) < 0)] = 1
        signs[(signs == 0) & (point.slopes(problem.high) > 0)] = -1
        bounds = np.where(signs > 0, problem.low, problem.high)
        slopes = point.slopes(bounds)
        moving = (signs != 0) | (self._two_sided & (bounds > 0) & (bounds < 1))
        curvature = self._curvatures.at(point.beliefs, problem.coefficients(bounds), moving)
        signs[self._two_sided] = 0
        while self._damping < 1e8:
            step = self._direction(curvature, moving, signs, slopes)
            length = self._advance(step, bounds, slopes) if step is not None else 0
            if length:
                self._damping = max(_LEAST_DAMPING, self._damping * (0.03 if length == 1 else 1))
                return True
            self._damping = max(1e-6, self._damping * 30)
        return False

    def _direction(self, curvature: Curvature, moving: Mask, signs: Array, slopes: Array) -> Array | None:
        """Newton's step, with each multiplier that it would take through 0 stopped there."""
        multipliers, free = self.point.multipliers, moving.copy()
        while True:
            step, bend = curvature.solve(free, -slopes, -multipliers, self._damping)
            crossing = free & (signs * (multipliers + step) < 0)
            if not crossing.any():
                return step if step @ (slopes + bend / 2) < 0 else None
            free &= ~crossing

    def _advance(self, step: Array, bounds: Array, slopes: Array) -> float:
        """Move along the step as far as pays, and return that share of it."""
        point, descent = self.point, step @ slopes
        before = np.maximum(point.beliefs.log_conditionals, _NEGLIGIBLE)
        length = 1.0
        for _ in range(30):
            trial = self._evaluate(point.multipliers + length * step)
            change = float(np.abs(np.maximum(trial.beliefs.log_conditionals, _NEGLIGIBLE) - before).max())
            gain = trial.beliefs.log_total - point.beliefs.log_total
            if -length * descent < 1e-10:
                # Rounding hides so small a gain in log Z, as with rare conditions. The slopes still show it.
                gain = length * (descent + step @ trial.slopes(bounds)) / 2
            if change <= _LARGEST_CHANGE and gain < 0.05 * length * descent and trial.error < math.inf:
                self.point, self.last_change = trial, change
                return length
            length /= max(2, change / 4)
        return 0
