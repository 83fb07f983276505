"""What a test is worth: its own cost, plus over its results the least cost of what can follow.

cost(test) = own cost + Σ P(result) × min(cost of each allowed action, cost of each further test)
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, product

import numpy as np

from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.cases import supposed_row
from knowledge.clinical.pathway.rulings import Rulebook, Ruling
from knowledge.clinical.pathway.signatures import Cell
from knowledge.engine import variables_of

DEPTH = 2
_CACHED_TREES = 1000
_CELLS_AT_ONCE = 500_000

Evidence = Callable[[], Mapping[str, Floats]]
"""The patients' evidence with a row for each. It is needed only for a test that is tied to other findings."""


@dataclass(frozen=True, eq=False)
class _Result:
    cells: tuple[Cell, ...]
    share: float
    likelihood: Floats
    """P(result | outcome)."""


@dataclass(frozen=True, eq=False)
class _Tree:
    """Every plan's cost is linear in the probabilities, so one product and a few reductions value all the tests."""

    tests: tuple[int, ...]
    leaves: Floats
    """Outcomes by leaves: the cost of a path's tests and its last action, times the path's likelihood."""
    starts: tuple[np.ndarray, ...]
    """From the leaves up, where each group begins. The least of a group and its sum are taken in turn."""

    def costs(self, probabilities: Floats) -> Floats:
        values = probabilities @ self.leaves
        for level, starts in enumerate(self.starts):
            values = (np.add if level % 2 else np.minimum).reduceat(values, starts, axis=1)
        return values


class Lookahead:
    """For one version and one cost matrix."""

    def __init__(self, knowledge: Knowledge, matrix: CostMatrix) -> None:
        base = knowledge.base
        self._knowledge, self._rulebook = knowledge, knowledge.derived(Rulebook)
        self.table = matrix.table(base.catalogue)
        self._prices = {i: matrix.tests[test.name] for i, test in enumerate(base.tests) if test.name in matrix.tests}
        self._results = {index: self._results_of(base.tests[index].reveals) for index in self._prices}
        self._workup = base.catalogue.action_names.index(base.workup_action) if base.workup_action else -1
        own = {i: {str(base.catalogue.finding(n).variable) for n in base.tests[i].reveals} for i in self._prices}
        linked = {index: _linked(knowledge, variables) for index, variables in own.items()}
        self._tied_to = {i: linked[i] - {str(base.catalogue.finding(base.tests[i].reveals[0]).variable)} for i in own}
        self.ties = set[str]().union(*self._tied_to.values())
        """The variables that change how likely some test's results are, given the outcome."""
        self._entangled = any(linked[i] & own[j] for i in own for j in own if i != j)
        self._tree = lru_cache(_CACHED_TREES)(self._grow)

    def _results_of(self, names: tuple[str, ...]) -> list[_Result]:
        catalogue, model = self._knowledge.catalogue, self._knowledge.model
        joint = model.joint([catalogue.outcome_variable, *(str(catalogue.finding(name).variable) for name in names)])
        given = np.moveaxis(joint, 0, -1) / joint.reshape(len(joint), -1).sum(axis=1)
        return [
            _Result(cells, share, share * given[tuple(cell.state for cell in cells)])
            for cells in product(*(self._rulebook.signatures.cells[name] for name in names))
            if (share := float(np.prod([cell.share for cell in cells])))
        ]

    def candidates(self, ruling: Ruling) -> dict[int, float]:
        """The tests that are weighed for such a patient, with their own costs. None where a guard sets the advice."""
        if ruling.forced or not ruling.advisable or self._workup not in ruling.allowed:
            return {}
        return {i: self._prices[i] * factor for i, factor in ruling.open_tests.items() if i in self._prices}

    def costs(
        self, signature: int, probabilities: Floats, entered: frozenset[str], evidence: Evidence, depth: int = DEPTH
    ) -> tuple[tuple[int, ...], Floats]:
        """The candidates, and their costs for patients of one signature. `entered` are the `ties` that any has."""
        signature &= self._rulebook.deciding_bits
        candidates = self.candidates(self._rulebook.ruling(signature))
        if not candidates:
            return (), np.empty((len(probabilities), 0))
        if self._entangled or any(self._tied_to[test] & entered for test in self._open(signature)):
            columns = [self._by_inference(signature, test, entered, evidence(), depth) for test in candidates]
            return tuple(candidates), np.column_stack(columns) + list(candidates.values())
        tree = self._tree(signature, depth)
        step = max(1, _CELLS_AT_ONCE // tree.leaves.shape[1])
        parts = [tree.costs(probabilities[start : start + step]) for start in range(0, len(probabilities), step)]
        return tree.tests, np.concatenate(parts)

    def _open(self, signature: int) -> list[int]:
        tests, missing = self._knowledge.base.tests, self._rulebook.signatures.missing
        return [index for index in self._prices if signature & missing(tests[index].reveals[0])]

    def _actions(self, ruling: Ruling) -> Floats:
        """A result that leaves no action to advise leaves the patient to further work-up."""
        return self.table[list(ruling.allowed or (self._workup,))]

    def _grow(self, signature: int, depth: int) -> _Tree:
        rulebook, leaves = self._rulebook, []
        sizes: list[list[int]] = [[] for _level in range(2 * depth)]

        def choose(signature: int, likelihood: Floats, spent: float, left: int) -> None:
            ruling = rulebook.ruling(signature)
            leaves.append((self._actions(ruling) + spent) * likelihood)
            sizes[0].append(len(leaves[-1]))
            # Acting now enters as a free test with one certain result, so that all leaves are at one depth.
            for level in range(1, 2 * left):
                sizes[level].append(1)
            if left:
                further = self.candidates(ruling)
                for test, price in further.items():
                    try_test(signature, test, likelihood, spent + price, left)
                sizes[2 * left].append(1 + len(further))

        def try_test(signature: int, test: int, likelihood: Floats, spent: float, left: int) -> None:
            for result in self._results[test]:
                after = rulebook.signatures.supposing(signature, result.cells) & rulebook.deciding_bits
                choose(after, likelihood * result.likelihood, spent, left - 1)
            sizes[2 * left - 1].append(len(self._results[test]))

        candidates = self.candidates(rulebook.ruling(signature))
        for test, price in candidates.items():
            try_test(signature, test, np.ones(self.table.shape[1]), price, depth)
        starts = tuple(np.array([0, *accumulate(level[:-1])]) for level in sizes)
        return _Tree(tuple(candidates), np.concatenate(leaves).T.copy(), starts)

    def _by_inference(
        self, signature: int, test: int, entered: frozenset[str], evidence: Mapping[str, Floats], depth: int
    ) -> Floats:
        """The expected cost after a test whose results depend on more than the outcome."""
        model, outcome = self._knowledge.model, self._knowledge.catalogue.outcome_variable
        logs, costs = [], []
        for result in self._results[test]:
            supposed = dict(evidence)
            for cell in result.cells:
                variable = str(cell.finding.variable)
                known = evidence.get(variable, np.ones((len(evidence[outcome]), 1)))
                supposed[variable] = known * supposed_row(cell.finding, cell.state)
            probabilities = model.posteriors(outcome, supposed)
            after = self._rulebook.signatures.supposing(signature, result.cells)
            options = probabilities @ self._actions(self._rulebook.ruling(after)).T
            if depth > 1:
                revealed = entered | {str(cell.finding.variable) for cell in result.cells}
                further = self.costs(after, probabilities, revealed, supposed.copy, depth - 1)[1]
                options = np.column_stack([options, further])
            logs.append(model.log_evidences(supposed) + np.log(result.share))
            costs.append(options.min(axis=1))
        return np.average(costs, axis=0, weights=np.exp(logs - np.max(logs, axis=0)))


def _linked(knowledge: Knowledge, variables: set[str]) -> set[str]:
    """These variables, and all that a chain of rules ties to them given the outcome."""
    outcome = knowledge.catalogue.outcome_variable
    rules = (rule for rule in knowledge.base.rule_set().rules if not rule.disabled)
    scopes = {frozenset(variables_of(rule.event, rule.given)) - {outcome} for rule in rules}
    found = set(variables)
    while more := {name for scope in scopes if scope & found for name in scope} - found:
        found |= more
    return found
