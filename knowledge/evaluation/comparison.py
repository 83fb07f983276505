"""The same patients advised twice: by a draft and the live version, or by the two sides of a replay."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from knowledge.base.catalogue import HOME, OPERATE
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.clinical.advice import CaseAdvice
from knowledge.clinical.advice_text import advice_with_test
from knowledge.evaluation import metrics
from knowledge.evaluation.metrics import Question, Truth


@dataclass(frozen=True)
class Move:
    """The patients whose advice went from one action to another. The names are those of `advice_labels`."""

    before: str
    after: str
    count: int
    ill: int
    well: int


@dataclass(frozen=True)
class Side:
    """How one side's advice does on the patients with a known outcome.

    For accuracy, sensitivity and specificity, a patient is called ill if that is more likely than not.
    """

    missed: int
    """The ill who are sent home."""
    needless: int
    """The well who are advised an operation."""
    operated: int = 0
    """The ill who are advised an operation."""
    well_home: int = 0
    tests: int = 0
    """How many of all patients are advised a test."""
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


def advice_names(advice: CaseAdvice) -> list[str]:
    """Return each patient's advice as a key of `advice_labels`."""
    pairs = zip(advice.recommendations, advice.next_tests, strict=True)
    return [f"{action}:{test}" if test else action or "" for action, test in pairs]


def advice_labels(base: KnowledgeBase) -> dict[str, str]:
    """Return the label of each advice by its name: "" for no recommendation, `action`, or `action:test`."""
    labels = {"": advice_with_test(None, None)}
    for action in base.catalogue.actions:
        labels[action.name] = action.label
        labels |= {f"{action.name}:{test.name}": advice_with_test(action, test) for test in base.tests}
    return labels


def compare(before: CaseAdvice, after: CaseAdvice) -> Comparison:
    """Compare two sets of advice for the same patients.

    An outcome that only one of the catalogues has counts as that one reads it. Where the two disagree on whether a
    patient is ill, the outcome counts as unknown.
    """
    catalogues = [(side.knowledge.catalogue, side.cases) for side in (before, after)]
    first, second = (Question.about(catalogue.target, catalogue, cases) for catalogue, cases in catalogues)
    ill, well = first.truth | second.truth, (first.known & ~first.truth) | (second.known & ~second.truth)
    ill, well = ill & ~well, well & ~ill
    old, new = (np.array(advice_names(side), dtype=object) for side in (before, after))
    changed = old != new
    moved, moved_ill, moved_well = (
        Counter(zip(old[rows], new[rows], strict=True)) for rows in (changed, changed & ill, changed & well)
    )
    moves = tuple(Move(*pair, count, moved_ill[pair], moved_well[pair]) for pair, count in moved.most_common())
    return Comparison(
        len(before), moves, int(ill.sum()), int(well.sum()), _side(before, ill, well), _side(after, ill, well)
    )


def _side(advice: CaseAdvice, ill: Truth, well: Truth) -> Side:
    kinds = advice.kinds
    right, known = (advice.appendicitis > 0.5) == ill, ill | well
    accuracy, sensitivity, specificity = (
        float(right[rows].mean()) if rows.any() else None for rows in (known, ill, well)
    )
    ranked = metrics.placements(ill[known], advice.appendicitis[None, known]) if ill.any() and well.any() else None
    return Side(
        missed=int((ill & (kinds == HOME)).sum()),
        needless=int((well & (kinds == OPERATE)).sum()),
        operated=int((ill & (kinds == OPERATE)).sum()),
        well_home=int((well & (kinds == HOME)).sum()),
        tests=int((advice.tests >= 0).sum()),
        accuracy=accuracy,
        sensitivity=sensitivity,
        specificity=specificity,
        auroc=metrics.auroc(ranked)[0] if ranked else None,
    )
