"""The cheapest action or test that the guards leave, for many patients at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.pathway.lookahead import Lookahead
from knowledge.clinical.pathway.rulings import Rulebook, Ruling


@dataclass(frozen=True, eq=False)
class Decisions:
    """A row for each patient. Actions and tests are in the version's order."""

    expected_costs: Floats
    test_costs: Floats
    """Infinite for a test that was not weighed."""
    choices: NDArray[np.intp]
    """The index of the recommended action, or -1."""
    tests: NDArray[np.intp]
    """The index of the next test, or -1."""


def decide(
    knowledge: Knowledge,
    matrix: CostMatrix,
    signatures: Sequence[int],
    index: NDArray[np.intp],
    probabilities: Floats,
    evidence: Mapping[str, Floats],
) -> Decisions:
    """Patient i has `signatures[index[i]]`. Of actions that cost the same, the first in the catalogue is advised."""
    base, rulebook, lookahead = knowledge.base, knowledge.derived(Rulebook), _lookahead(knowledge, matrix)
    used, index = np.unique(index, return_inverse=True)
    signatures = [signatures[each] for each in used.tolist()]
    rulings: dict[Ruling, int] = {}
    groups = np.array([rulings.setdefault(rulebook.ruling(s), len(rulings)) for s in signatures], dtype=np.intp)[index]
    barred = np.full((len(rulings), len(base.catalogue.actions)), np.inf)
    for row, ruling in zip(barred, rulings, strict=True):
        row[list(ruling.allowed)] = 0
    weighed = np.flatnonzero(np.array([bool(lookahead.candidates(ruling)) for ruling in rulings], dtype=bool)[groups])
    alike: dict[int, list[int]] = {}
    for patient, each in zip(weighed.tolist(), index[weighed].tolist(), strict=True):
        alike.setdefault(signatures[each] & rulebook.deciding_bits, []).append(patient)
    test_costs = np.full((len(groups), len(base.tests)), np.inf)
    known = {name: np.ptp(evidence[name], axis=1) > 0 for name in lookahead.ties & evidence.keys()}
    for signature, patients in alike.items():
        rows = np.array(patients)
        entered = frozenset(name for name, rows_with in known.items() if rows_with[rows % len(rows_with)].any())
        candidates, costs = lookahead.costs(signature, probabilities[rows], entered, partial(_rows, evidence, rows))
        test_costs[rows[:, None], candidates] = costs
    expected = probabilities @ lookahead.table.T
    tests = np.array([ruling.demanded for ruling in rulings], dtype=np.intp)[groups]
    advisable = np.array([ruling.advisable for ruling in rulings], dtype=bool)[groups]
    worthwhile = np.zeros(len(groups), dtype=bool)
    if base.tests:
        workup = base.catalogue.action_names.index(str(base.workup_action))
        worthwhile = test_costs.min(axis=1) < expected[:, workup]
        expected[worthwhile, workup] = test_costs[worthwhile].min(axis=1)
    choices = np.where(advisable, (expected + barred[groups]).argmin(axis=1), -1)
    if worthwhile.any():
        tests = np.where(worthwhile & (choices == workup), test_costs.argmin(axis=1), tests)
    return Decisions(expected, test_costs, choices, tests)


def _rows(evidence: Mapping[str, Floats], rows: NDArray[np.intp]) -> dict[str, Floats]:
    """Evidence of one row stands for all patients."""
    return {variable: weights[rows % len(weights)] for variable, weights in evidence.items()}


def _lookaheads(_knowledge: Knowledge) -> dict[str, Lookahead]:
    return {}


def _lookahead(knowledge: Knowledge, matrix: CostMatrix) -> Lookahead:
    kept = knowledge.derived(_lookaheads)
    if matrix.name not in kept:
        kept[matrix.name] = Lookahead(knowledge, matrix)
    return kept[matrix.name]
