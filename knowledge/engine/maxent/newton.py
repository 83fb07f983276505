"""Damped Newton steps on the dual. They converge quadratically, and as well for a rare condition as a common one."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from knowledge.engine.elimination import Array
from knowledge.engine.maxent.curvature import Curvature, Curvatures
from knowledge.engine.maxent.dual import Dual
from knowledge.engine.maxent.lbfgs import approach
from knowledge.engine.maxent.problem import Mask, Problem

TARGET = 1e-9
"""The error, in log odds of each rule's conditional probability, at which the search ends."""

_LARGEST_CHANGE = 8.0
"""In any cell's log probability, in one step: log Z hardly notices when the cells of a rare condition overshoot."""

_NEGLIGIBLE = -50.0
"""Changes below this log probability do not count."""

_EXCHANGES = 8


class Search:
    """Seeks the distribution closest to the cells' base weights. `point` is the latest, `best` the most exact."""

    def __init__(self, problem: Problem, log_base: Array) -> None:
        self._dual = Dual(problem, log_base)
        self._curvatures = Curvatures(problem)
        self._fixed_points = (problem.low == problem.high) & (problem.low > 0) & (problem.low < 1)
        self.best = self.point = approach(self._dual)
        self.last_change = math.inf
        """The most that the last step changed the log of a cell's conditional probability."""

    def run(self, steps: int, report: Callable[[float], None]) -> bool:
        """Whether the target was reached."""
        for _ in range(steps):
            hopeless = self.point.error == math.inf or self.point.beliefs.log_total < self._dual.floor
            if self.point.error <= TARGET or hopeless or not self._step():
                break
            if self.point.error < self.best.error:
                self.best = self.point
                report(min(1.0, math.log(self.best.error + TARGET) / math.log(TARGET)))
        return self.best.error <= TARGET

    def _step(self) -> bool:
        point = self.point
        moving = (point.signs != 0) | self._fixed_points
        curvature = self._curvatures.at(point.beliefs, point.problem.coefficients(point.bounds), moving)
        # Rules that repeat each other make the Hessian singular. Damping that fades with the error keeps the pace.
        damping = min(1e-5, max(1e-11, 1e-3 * point.error))
        while damping < 1e8:
            step = self._direction(curvature, moving, damping)
            if step is not None and self._advance(step):
                return True
            damping = max(1e-6, damping * 100)
        return False

    def _direction(self, curvature: Curvature, moving: Mask, damping: float) -> Array | None:
        """Newton's step, with multipliers that it would take through 0 held there (a primal-dual active set)."""
        point, free = self.point, moving.copy()
        slopes, signs = point.slopes(point.bounds), point.signs * ~self._fixed_points
        for exchange in itertools.count():
            step, bend = curvature.solve(free, -slopes, -point.multipliers, damping)
            crossing = free & (signs * (point.multipliers + step) < 0)
            released = moving & ~free & (signs * (slopes + bend) < 0) & (exchange < _EXCHANGES)
            if not crossing.any() and step @ (slopes + bend / 2) < 0:
                return step
            if not (crossing | released).any():
                break
            free ^= crossing | released
        return None

    def _advance(self, step: Array) -> bool:
        """Move along the step as far as pays."""
        point = self.point
        descent = step @ point.slopes(point.bounds)
        before = np.maximum(point.beliefs.log_conditionals, _NEGLIGIBLE)
        length = 1.0
        for _ in range(20):
            candidate = self._dual.at(point.multipliers + length * step)
            change = float(np.abs(np.maximum(candidate.beliefs.log_conditionals, _NEGLIGIBLE) - before).max())
            gain = candidate.beliefs.log_total - point.beliefs.log_total
            if -length * descent < 1e-10:
                # Rounding hides so small a gain in log Z, as with rare conditions. The slopes still show it.
                gain = length * float(descent + step @ candidate.slopes(point.bounds)) / 2
            if change <= _LARGEST_CHANGE and gain < 0.05 * length * descent and candidate.error < math.inf:
                self.point, self.last_change = candidate, change
                return True
            length /= max(2, change / 4)
        return False
