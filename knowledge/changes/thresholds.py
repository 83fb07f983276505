"""A cost matrix as the probabilities at which its advice turns, and the matrix that has given ones.

Each threshold is for a patient who has one of two outcomes, when no test is left to do. The expected costs are then
straight lines, and a threshold is where those of one kind of action cross the cheapest of the others.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from knowledge.base.catalogue import HOME, OPERATE
from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.clinical.pathway.turning_points import stretches
from knowledge.errors import InputError
from knowledge.i18n import gettext as _

ACCURACY = 1e-4


class Unreachable(InputError):
    def __init__(self) -> None:
        super().__init__(
            _("No costs give these thresholds together. Going home must end below where operating begins.")
        )


@dataclass(frozen=True)
class Threshold:
    name: str
    label: str
    ill: str
    well: str
    actions: tuple[str, ...]
    others: tuple[str, ...]
    rising: bool
    """The actions are advised from the threshold on, not under it."""

    def _lead(self, matrix: CostMatrix, p: Any) -> Any:
        """Return how much cheaper the actions are than the others, at one probability or an array of them."""
        own, other = (
            np.min(
                [p * matrix.costs[name][self.ill] + (1 - p) * matrix.costs[name][self.well] for name in names], axis=0
            )
            for names in (self.actions, self.others)
        )
        return other - own

    def of(self, matrix: CostMatrix) -> float | None:
        return self.where(lambda p: self._lead(matrix, p) > 0)

    def where(self, advised: Callable[[Floats], np.ndarray]) -> float | None:
        """Return None if the actions are not advised at their own end, or are so throughout."""
        found = stretches(lambda p: advised(p).astype(int))
        own = found[-1 if self.rising else 0]
        return round(own.start if self.rising else own.end, 6) if own.choice and len(found) > 1 else None

    def moved_to(self, matrix: CostMatrix, p: float) -> CostMatrix:
        """Only the cost of the mistake changes: of sending the ill home, or of operating on the well."""
        outcome, weight = (self.well, 1 - p) if self.rising else (self.ill, p)
        extra = self._lead(matrix, p) / weight
        rows = {name: dict(row) for name, row in matrix.costs.items()}
        for name in self.actions:
            rows[name][outcome] = max(0.0, float(f"{rows[name][outcome] + extra:.6g}"))
        return replace(matrix, costs=rows)


def thresholds_of(base: KnowledgeBase) -> list[Threshold]:
    catalogue, complication = base.catalogue, base.catalogue.complication
    common = sorted(catalogue.outcome_names, key=lambda name: -base.prior[name])
    ill = catalogue.groups[catalogue.target]
    well = next(name for name in common if name not in ill)
    plain = next((name for name in common if name in ill and name != complication), complication)
    kinds = {action.name: catalogue.kinds[action.name] for action in catalogue.actions if not action.reserved}
    home, operate = (
        _("Send home while the probability of “%(outcome)s” is under"),
        _("Operate once the probability of “%(outcome)s” reaches"),
    )
    wanted = [
        ("home", home, plain, HOME),
        ("complication", home, complication, HOME),
        ("operate", operate, plain, OPERATE),
    ]
    found = []
    for name, words, outcome, kind in wanted:
        own, others = (tuple(action for action in kinds if (kinds[action] == kind) == side) for side in (True, False))
        if own and others and not (name == "complication" and plain == complication):
            label = words % {"outcome": catalogue.outcome(outcome).label}
            found.append(Threshold(name, label, outcome, well, own, others, rising=kind == OPERATE))
    return found


def with_thresholds(base: KnowledgeBase, matrix: CostMatrix, wanted: Mapping[str, float]) -> CostMatrix:
    """Where going home borders on operating, one threshold moves another, so they are set in turn until all hold."""
    thresholds = [each for each in thresholds_of(base) if each.name in wanted]
    for _round in range(20):
        off = [each for each in thresholds if abs((each.of(matrix) or -1) - wanted[each.name]) > ACCURACY]
        if not off:
            return matrix
        matrix = off[0].moved_to(matrix, wanted[off[0].name])
    raise Unreachable
