"""Shows which action is cheapest at which probabilities, as two maps and as tables.

Each map has the probability of appendicitis along its width. Its height is the share of perforation in one, and that of
another disease in the other.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext as _

from knowledge.base.catalogue import Action
from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.changes.describe import share
from knowledge.clinical.pathway import turning_points

LEFT, TOP, WIDTH, HEIGHT = 52, 8, 330, 220
X_TICKS = (0.001, 0.01, 0.1, 0.5, 0.9, 0.99)
Y_TICKS = (0.01, 0.05, 0.2, 0.5, 0.8, 0.95)
Y_ENDS = (0.005, 0.97)
COLOURS = 6

Ends = Callable[[float], tuple[Floats, Floats]]
"""Given a height on the map, it returns the outcomes' probabilities without the target and with it."""


@dataclass(frozen=True)
class Region:
    """The area in which one action is cheapest: an SVG polygon, and the place for its number."""

    number: int
    colour: int
    points: str
    x: int
    y: int


@dataclass(frozen=True)
class Stretch:
    """The range of probabilities over which one action is cheapest, at one height."""

    action: Action
    start: float
    end: float

    @property
    def words(self) -> str:
        if self.start == 0:
            text = _("%(action)s always") if self.end == 1 else _("%(action)s under %(end)s")
        else:
            text = _("%(action)s from %(start)s")
        return text % {"action": self.action.label, "start": share(self.start), "end": share(self.end)}


@dataclass(frozen=True)
class CostMap:
    axis: str
    assumption: str
    regions: list[Region]
    x_ticks: list[tuple[int, str]]
    y_ticks: list[tuple[int, str]]
    rows: list[tuple[str, list[Stretch]]]


def cost_maps(base: KnowledgeBase, matrix: CostMatrix) -> list[CostMap]:
    catalogue = base.catalogue
    names, ill = np.array(catalogue.outcome_names), catalogue.ill
    prior = base.prior_shares

    def mix(group: np.ndarray, name: str = "", part: float = 0) -> Floats:
        """Return probabilities that share out 1 within `group` as the prior does, except that `name` gets `part`."""
        rest = prior * (group & (names != name))
        return rest / rest.sum() * (1 - part) + (names == name) * part

    maps = []
    if ill.sum() > 1:
        axis = _("Perforated share of appendicitis")
        note = _("Patients without appendicitis are divided among the other outcomes as in the prior.")
        maps.append(_map(base, matrix, axis, note, lambda y: (mix(~ill), mix(ill, catalogue.complication, y))))
    if (~ill).sum() > 1:
        last = catalogue.outcome(names[~ill][-1])
        axis = _("“%(outcome)s” among the rest") % {"outcome": last.label}
        note = _("Of appendicitis, %(share)s is perforated, as in the prior.") % {
            "share": share(float(mix(ill) @ (names == catalogue.complication)))
        }
        maps.append(_map(base, matrix, axis, note, lambda y: (mix(~ill, last.name, y), mix(ill))))
    return maps


def stretches(base: KnowledgeBase, matrix: CostMatrix, without: Floats, with_it: Floats) -> list[Stretch]:
    table, actions = matrix.table(base.catalogue), base.catalogue.actions
    level = table @ without + np.where([action.reserved for action in actions], np.inf, 0)
    slope = table @ (with_it - without)
    found = turning_points.stretches(lambda p: (level + np.outer(p, slope)).argmin(axis=1))
    return [Stretch(actions[choice], start, end) for choice, start, end in found]


def _logit(value: float) -> float:
    return float(np.log(value / (1 - value)))


def _along(value: float, low: float, high: float) -> float:
    """Return the value's position between `low` at 0 and `high` at 1.

    The axes are in log odds: going home is decided below a few percent, which a linear axis would hide.
    """
    return (_logit(min(max(value, low), high)) - _logit(low)) / (_logit(high) - _logit(low))


def _x(value: float) -> float:
    return LEFT + WIDTH * _along(value, X_TICKS[0], X_TICKS[-1])


def _y(value: float) -> float:
    return TOP + HEIGHT * (1 - _along(value, *Y_ENDS))


def _map(base: KnowledgeBase, matrix: CostMatrix, axis: str, assumption: str, ends: Ends) -> CostMap:
    heights = 1 / (1 + np.exp(-np.linspace(_logit(Y_ENDS[0]), _logit(Y_ENDS[1]), HEIGHT // 2 + 1)))
    spans: dict[str, list[tuple[float, float, float]]] = {name: [] for name in base.catalogue.action_names}
    for height in heights.tolist():
        for stretch in stretches(base, matrix, *ends(height)):
            if _x(stretch.end) > _x(stretch.start):
                spans[stretch.action.name].append((_x(stretch.start), _x(stretch.end), _y(height)))
    return CostMap(
        axis,
        assumption,
        [_region(index, rows) for index, rows in enumerate(spans.values()) if rows],
        [(round(_x(tick)), share(tick)) for tick in X_TICKS],
        [(round(_y(tick)), share(tick)) for tick in Y_TICKS],
        [(share(tick), stretches(base, matrix, *ends(tick))) for tick in Y_TICKS],
    )


def _region(index: int, rows: list[tuple[float, float, float]]) -> Region:
    """Return the polygon around these rows. An action is cheapest on a convex set, so they adjoin without a gap."""
    outline = [(left, y) for left, _right, y in rows] + [(right, y) for _left, right, y in reversed(rows)]
    area = np.cumsum([right - left for left, right, _y in rows])
    left, right, y = rows[int(np.searchsorted(area, area[-1] / 2))]
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in outline)
    return Region(index + 1, index % COLOURS, points, round((left + right) / 2), round(y))
