"""The same patients advised twice: by a draft and the live version, or by the two sides of a replay."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from knowledge.base.catalogue import HOME, OPERATE
from knowledge.clinical.advice import CaseAdvice
from knowledge.evaluation import metrics
from knowledge.evaluation.folds import Question
from knowledge.evaluation.metrics import Truth


@dataclass(frozen=True)
class Move:
    """The patients whose advice went from one action to another. An empty name is no recommendation."""

    before: str
    after: str
    count: int
    ill: int
    well: int


@dataclass(frozen=True)
class Side:
    """Among the patients with a known outcome. One is called ill if that is more likely than not."""

    missed: int
    needless: int
    operated: int = 0
    """The ill who are advised an operation."""
    accuracy: float | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    auroc: float | None = None


@dataclass(frozen=True)
class Comparison:
    total: int
    moves: tuple[Move, ...]
    """The most common first."""
    ill: int
    well: int
    before: Side
    after: Side

    @property
    def changed(self) -> int:
        return sum(move.count for move in self.moves)


def compare(before: CaseAdvice, after: CaseAdvice) -> Comparison:
    """An outcome counts as known where both catalogues read it alike."""
    catalogues = [(side.knowledge.catalogue, side.cases) for side in (before, after)]
    first, second = (Question.about(catalogue.target, catalogue, cases) for catalogue, cases in catalogues)
    ill = first.truth & second.truth
    well = first.known & second.known & ~first.truth & ~second.truth
    old, new = (np.array([name or "" for name in side.recommendations], dtype=object) for side in (before, after))
    moved, moved_ill, moved_well = (
        Counter(zip(old[rows & (old != new)], new[rows & (old != new)], strict=True)) for rows in (True, ill, well)
    )
    moves = tuple(Move(*pair, count, moved_ill[pair], moved_well[pair]) for pair, count in moved.most_common())
    return Comparison(
        len(before), moves, int(ill.sum()), int(well.sum()), _side(before, ill, well), _side(after, ill, well)
    )


def _side(advice: CaseAdvice, ill: Truth, well: Truth) -> Side:
    kinds = np.array([*advice.knowledge.catalogue.kinds.values(), ""])[advice.choices]
    right, known = (advice.appendicitis > 0.5) == ill, ill | well
    accuracy, sensitivity, specificity = (
        float(right[rows].mean()) if rows.any() else None for rows in (known, ill, well)
    )
    ranked = metrics.placements(ill[known], advice.appendicitis[None, known]) if ill.any() and well.any() else None
    return Side(
        int((ill & (kinds == HOME)).sum()),
        int((well & (kinds == OPERATE)).sum()),
        int((ill & (kinds == OPERATE)).sum()),
        accuracy,
        sensitivity,
        specificity,
        metrics.auroc(ranked)[0] if ranked else None,
    )
