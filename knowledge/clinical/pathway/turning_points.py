"""Where the advice turns as one probability rises from 0 to 1."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from knowledge.base.scale import Floats

# The points are evenly spaced in log odds, since going home is decided below a few percent.
_GRID = np.concatenate([[0], 1 / (1 + np.exp(-np.linspace(-7, 7, 141))), [1]])
_SUBDIVISIONS = np.linspace(0, 1, 33)[1:-1]


class Stretch(NamedTuple):
    choice: int
    start: float
    end: float


def stretches(choose: Callable[[Floats], np.ndarray], refinements: int = 4) -> list[Stretch]:
    """Return each range of the probability over which `choose` gives the same number.

    `choose` takes many probabilities at once. The search closes in wherever two neighbours of a grid differ. Two
    refinements find each end to about four decimals, and four to about eight.
    """
    points, choices = _GRID, choose(_GRID)
    for _refinement in range(refinements):
        turns = np.flatnonzero(np.diff(choices))
        if not len(turns):
            break
        between = (points[turns, None] + np.outer(points[turns + 1] - points[turns], _SUBDIVISIONS)).ravel()
        places = (turns + 1).repeat(len(_SUBDIVISIONS))
        points, choices = np.insert(points, places, between), np.insert(choices, places, choose(between))
    firsts = [0, *(np.flatnonzero(np.diff(choices)) + 1).tolist()]
    edges = [*points[firsts].round(7).tolist(), 1.0]
    found = (Stretch(int(choices[first]), *edges[place : place + 2]) for place, first in enumerate(firsts))
    return [stretch for stretch in found if stretch.start < stretch.end]
