"""Cheap quasi-Newton steps (L-BFGS) that come near the solution and find most of the rules that bind.

Each costs one propagation, about a tenth of a Newton step. They only save time: Newton's method goes on from wherever
they end.
"""

from collections import deque

import numpy as np

from knowledge.engine.elimination import Array
from knowledge.engine.maxent.dual import TARGET, Dual, Point

_STEPS = 40
_MEMORY = 3
_LONGEST_MOVE = 1.0
_SMALL_GAIN = 1e-6

Pair = tuple[Array, Array, float]
"""A step, the change in the gradient that it made, and their product."""


def approach(dual: Dual, point: Point) -> Point:
    """Return a point that is nearer to the solution, or this one if no step helps."""
    problem = dual.problem
    if not TARGET < point.error < np.inf:
        return point
    intervals = problem.low < problem.high
    pairs: deque[Pair] = deque(maxlen=_MEMORY)
    for _ in range(_STEPS):
        moving = point.signs != 0
        slopes = point.slopes(point.bounds) * moving
        totals = point.hits + point.misses
        halfway = (point.hits / totals + point.bounds) / 2
        variances = totals * halfway * (1 - halfway) + 1e-100
        step = _direction(slopes, moving / variances, pairs)
        candidate = _descend(dual, point, np.clip(step, -_LONGEST_MOVE, _LONGEST_MOVE), point.signs * intervals)
        if candidate is None:
            break
        moved = candidate.multipliers - point.multipliers
        slope_change = (candidate.slopes(point.bounds) - slopes) * (moved != 0)
        if (product := float(moved @ slope_change)) > 0:
            pairs.append((moved, slope_change, product))
        gain, point = point.beliefs.log_total - candidate.beliefs.log_total, candidate
        if gain < _SMALL_GAIN:
            break
    return point


def _direction(slopes: Array, inverse_variances: Array, pairs: deque[Pair]) -> Array:
    """Return the next step by L-BFGS's two-loop recursion. The first guess at the Hessian is the rows' variances."""
    step, shares = -slopes, []
    for moved, slope_change, product in reversed(pairs):
        shares.append(moved @ step / product)
        step -= shares[-1] * slope_change
    scale = pairs[-1][2] / (pairs[-1][1] ** 2 @ inverse_variances + 1e-100) if pairs else 0.3
    step *= scale * inverse_variances
    for moved, slope_change, product in pairs:
        step += (shares.pop() - slope_change @ step / product) * moved
    return step * (inverse_variances > 0)


def _descend(dual: Dual, point: Point, step: Array, signs: Array) -> Point | None:
    """Return the point after the longest part of the step that lowers log Z, or None.

    No multiplier changes its sign.
    """
    for length in (1, 1 / 3, 1 / 9, 1 / 27):
        multipliers = point.multipliers + length * step
        multipliers[multipliers * signs < 0] = 0
        candidate = dual.at(multipliers)
        if candidate.beliefs.log_total < point.beliefs.log_total and (candidate.hits + candidate.misses).min() > 1e-50:
            return candidate
    return None
