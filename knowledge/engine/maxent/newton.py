"""Damped Newton steps on the dual. They converge quadratically, and as well for a rare condition as a common one."""

import itertools
import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from knowledge.engine.elimination import Array
from knowledge.engine.maxent.curvature import Curvature, Curvatures
from knowledge.engine.maxent.dual import TARGET, Dual, Point
from knowledge.engine.maxent.lbfgs import approach
from knowledge.engine.maxent.problem import Mask, Problem
from knowledge.engine.maxent.scaling import sweep

_LARGEST_CHANGE = 8.0
"""The most that one step may change a cell's log probability.

log Z alone would not limit the step, since it hardly changes when the cells of a rare condition overshoot.
"""

_NEGLIGIBLE = -50.0
"""Changes below this log probability do not count."""

_EXCHANGES = 8
"""A multiplier that is held at 0 may be released again in so many rounds. The limit prevents cycling."""
_LEAST_DAMPING = 1e-11


class Search:
    """Seeks the distribution closest to the cells' base weights. `point` is the latest, `best` the most exact."""

    def __init__(self, problem: Problem, log_base: Array) -> None:
        self._dual = Dual(problem, log_base)
        self._point_rules = (problem.low == problem.high) & (problem.low > 0) & (problem.low < 1)
        self.best = self.point = approach(self._dual, sweep(self._dual))
        self._last_change: float | None = None

    def run(self, steps: int, report: Callable[[float], None]) -> bool:
        """Take at most so many steps, and return whether the target was reached."""
        for _ in range(steps):
            hopeless = self.point.error == math.inf or self.point.beliefs.log_total < self._dual.floor
            if self.point.error <= TARGET or hopeless or not self._step():
                break
            if self.point.error < self.best.error:
                self.best = self.point
                report(min(1.0, math.log(self.best.error + TARGET) / math.log(TARGET)))
        return self.best.error <= TARGET

    def last_change(self) -> float:
        """Return the largest change in a cell's log conditional that the last step made, or that a first would make."""
        if self._last_change is not None:
            return self._last_change
        step = self._direction(*self._curvature(), _LEAST_DAMPING)
        return 0.0 if step is None else _change(self.point, self._dual.at(self.point.multipliers + step))

    @cached_property
    def _curvatures(self) -> Curvatures:
        return Curvatures(self._dual.problem)

    def _curvature(self) -> tuple[Curvature, Mask]:
        """Return the curvature at the current point, and the rows whose multipliers may move."""
        point = self.point
        moving = (point.signs != 0) | self._point_rules
        return self._curvatures.at(point.beliefs, point.problem.coefficients(point.bounds), moving), moving

    def _step(self) -> bool:
        """Take one step, with more and more damping until one helps. Return whether any did."""
        point = self.point
        curvature, moving = self._curvature()
        # Rules that repeat each other make the Hessian singular. Damping that fades with the error keeps the pace.
        damping = min(1e-5, max(_LEAST_DAMPING, 1e-3 * point.error))
        while damping < 1e8:
            step = self._direction(curvature, moving, damping)
            if step is not None and self._advance(step):
                return True
            damping = max(1e-6, damping * 100)
        return False

    def _direction(self, curvature: Curvature, moving: Mask, damping: float) -> Array | None:
        """Return Newton's step, or None if it finds none that descends.

        A multiplier that the step would take through 0 is held there (a primal-dual active set method).
        """
        point, free = self.point, moving.copy()
        slopes, signs = point.slopes(point.bounds), point.signs * ~self._point_rules
        for exchange in itertools.count():
            step, slope_change = curvature.solve(free, -slopes, -point.multipliers, damping)
            crossing = free & (signs * (point.multipliers + step) < 0)
            released = moving & ~free & (signs * (slopes + slope_change) < 0) & (exchange < _EXCHANGES)
            if not crossing.any() and step @ (slopes + slope_change / 2) < 0:
                return step
            if not (crossing | released).any():
                break
            free ^= crossing | released
        return None

    def _advance(self, step: Array) -> bool:
        """Shorten the step until it lowers log Z enough, and take it. Return whether any length did."""
        point = self.point
        descent = step @ point.slopes(point.bounds)
        length = 1.0
        for _ in range(20):
            candidate = self._dual.at(point.multipliers + length * step)
            change = _change(point, candidate)
            gain = candidate.beliefs.log_total - point.beliefs.log_total
            if -length * descent < 1e-10:
                # Rounding hides so small a gain in log Z, as with rare conditions. The slopes still show it.
                gain = length * float(descent + step @ candidate.slopes(point.bounds)) / 2
            if change <= _LARGEST_CHANGE and gain < 0.05 * length * descent and candidate.error < math.inf:
                self.point = self._further(candidate, step) if length == 1 else candidate
                self._last_change = _change(point, self.point)
                return True
            length /= max(2, change / 4)
        return False

    def _further(self, reached: Point, step: Array) -> Point:
        """Doubles a step that left most of the error, for as long as log Z falls and the error with it.

        Where many rules make one condition ever rarer, log Z is like an exponential, and Newton's step takes only a
        factor of e from that condition.
        """
        start = self.point
        if reached.error < start.error / 2:
            return reached
        for doublings in range(1, 20):
            multipliers = start.multipliers + 2**doublings * step
            if (multipliers * start.signs * ~self._point_rules < 0).any():
                break
            candidate = self._dual.at(multipliers)
            if not (candidate.error < 0.9999 * reached.error and step @ candidate.slopes(start.bounds) < 0):
                break
            reached = candidate
        return reached


def _change(before: Point, after: Point) -> float:
    old, new = (np.maximum(point.beliefs.log_conditionals, _NEGLIGIBLE) for point in (before, after))
    return float(np.abs(new - old).max())
