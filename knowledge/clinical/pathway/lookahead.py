"""What a test is worth: its own cost and that of its delay, plus over its results the least cost of what can follow.

cost(test) = own cost + delay + Σ P(result) × min(cost of each allowed action, cost of each further test)
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate, product

import numpy as np

from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.cases import supposed_row
from knowledge.clinical.pathway.matching import CACHED
from knowledge.clinical.pathway.prospects import Prospect, Prospects
from knowledge.clinical.pathway.rulings import Rulebook, Ruling
from knowledge.clinical.pathway.signatures import Cell
from knowledge.engine import variables_of

DEPTH = 2
_CACHED_TREES = 10_000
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
        names = base.catalogue.action_names
        self.workup = names.index(base.workup_action) if base.workup_action else -1
        self._last_resort = names.index(base.last_resort) if base.last_resort else self.workup
        self._action_of = [names.index(test.action) if test.action else self.workup for test in base.tests]
        priced_actions = {self._action_of[index] for index in self._prices}
        self.tests_of = {action: np.flatnonzero(np.equal(self._action_of, action)) for action in priced_actions}
        """By action, the tests that it can name."""
        self._own_tests = [next((i for i, test in enumerate(base.tests) if test.action == name), -1) for name in names]
        usual = {name for each in base.cost_matrices.values() for name in each.tests}
        unweighed = usual if base.last_resort and not matrix.tests else ()
        self._unpriced = [i for i, test in enumerate(base.tests) if test.name in unweighed and not test.action]
        hourly = np.array([matrix.delay.get(name, 0.0) for name in base.catalogue.outcome_names])
        self._delays = {index: base.tests[index].hours * hourly for index in self._prices}
        own = {i: {str(base.catalogue.finding(n).variable) for n in base.tests[i].reveals} for i in self._prices}
        linked = {index: _linked(knowledge, variables) for index, variables in own.items()}
        self._tied_to = {i: linked[i] - {str(base.catalogue.finding(base.tests[i].reveals[0]).variable)} for i in own}
        self.ties = set[str]().union(*self._tied_to.values())
        """The variables that change how likely some test's results are, given the outcome."""
        self._entangled = any(linked[i] & own[j] for i in own for j in own if i != j)
        self._prospects = knowledge.derived(Prospects)
        self._options, self._tree = lru_cache(CACHED)(self._options_of), lru_cache(_CACHED_TREES)(self._grow)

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
        """Return the tests that are weighed for such a patient, with their prices. A guard's advice leaves none."""
        if ruling.setters or not ruling.advisable:
            return {}
        return {
            test: self._prices[test] * factor
            for test, factor in ruling.weighable.items()
            if test in self._prices and self._action_of[test] in ruling.allowed
        }

    def tests_named(self, ruling: Ruling) -> list[int]:
        """Return by action the test that it names unweighed. A matrix without prices takes the first that is open."""
        named = list(self._own_tests)
        if ruling.demanded >= 0:
            named[ruling.allowed[0]] = ruling.demanded
        elif self._unpriced and not ruling.setters:
            named[self.workup] = next((test for test in self._unpriced if test in ruling.weighable), -1)
        return named

    def endings(self, ruling: Ruling) -> list[int]:
        """Return the actions that can be advised at the cost of their own row."""
        if ruling.setters or self._last_resort == self.workup:
            return list(ruling.allowed)
        names_test = any(test in ruling.weighable for test in self._unpriced)
        endings = [action for action in ruling.allowed if action != self.workup or names_test]
        # With no test left, nothing withholds the last resort: an operation must never win for want of a rival.
        return endings if names_test or self.candidates(ruling) else sorted({*endings, self._last_resort})

    def costs(
        self, signature: int, probabilities: Floats, entered: frozenset[str], evidence: Evidence, depth: int = DEPTH
    ) -> tuple[tuple[int, ...], Floats]:
        """Return the candidates, and their costs for patients of one prospect.

        `entered`: findings that share a rule with a test and are known for at least one patient.
        """
        candidates = self.candidates(self._rulebook.ruling(signature))
        if not candidates:
            return (), np.empty((len(probabilities), 0))
        if self._entangled or any(self._tied_to[test] & entered for test in self._open(signature)):
            columns = [self._by_inference(signature, test, entered, evidence(), depth) for test in candidates]
            delays = probabilities @ np.array([self._delays[test] for test in candidates]).T
            return tuple(candidates), np.column_stack(columns) + list(candidates.values()) + delays
        tree = self._tree(self._prospects.of(signature), depth)
        step = max(1, _CELLS_AT_ONCE // tree.leaves.shape[1])
        parts = [tree.costs(probabilities[start : start + step]) for start in range(0, len(probabilities), step)]
        return tree.tests, np.concatenate(parts)

    def _open(self, signature: int) -> list[int]:
        tests, missing = self._knowledge.base.tests, self._rulebook.signatures.missing
        return [index for index in self._prices if signature & missing(tests[index].reveals[0])]

    def _options_of(self, ruling: Ruling) -> tuple[Floats, dict[int, float]]:
        """Return the actions' costs and the tests' prices. With only tests left, the last resort stands in."""
        return self.table[self.endings(ruling) or [self._last_resort]], self.candidates(ruling)

    def _grow(self, prospect: Prospect, depth: int) -> _Tree:
        signatures, tests, leaves = self._rulebook.signatures, self._knowledge.base.tests, []
        sizes: list[list[int]] = [[] for _level in range(2 * depth)]

        def choose(signature: int, likelihood: Floats, spent: Floats, left: int) -> None:
            actions, further = self._options(self._prospects.ruling(prospect, signature))
            leaves.append((actions + spent) * likelihood)
            sizes[0].append(len(leaves[-1]))
            # Acting now enters as a free test with one certain result, so that all leaves are at one depth.
            for level in range(1, 2 * left):
                sizes[level].append(1)
            if left:
                for test, price in further.items():
                    try_test(signature, test, likelihood, spent + price, left)
                sizes[2 * left].append(1 + len(further))

        def try_test(signature: int, test: int, likelihood: Floats, spent: Floats, left: int) -> None:
            later, spent = signatures.after(signature, tests[test]), spent + self._delays[test]
            for result in self._results[test]:
                after = signatures.supposing(later, result.cells)
                choose(after, likelihood * result.likelihood, spent, left - 1)
            sizes[2 * left - 1].append(len(self._results[test]))

        candidates = self.candidates(self._prospects.ruling(prospect, prospect.signature))
        for test, price in candidates.items():
            try_test(prospect.signature, test, np.ones(self.table.shape[1]), np.full(self.table.shape[1], price), depth)
        starts = tuple(np.array([0, *accumulate(level[:-1])]) for level in sizes)
        return _Tree(tuple(candidates), np.concatenate(leaves).T.copy(), starts)

    def _by_inference(
        self, signature: int, test: int, entered: frozenset[str], evidence: Mapping[str, Floats], depth: int
    ) -> Floats:
        """The expected cost after a test whose results depend on more than the outcome."""
        model, outcome = self._knowledge.model, self._knowledge.catalogue.outcome_variable
        results, count = self._results[test], len(evidence[outcome])
        batch = {variable: np.tile(weights, (len(results), 1)) for variable, weights in evidence.items()}
        for place, cell in enumerate(results[0].cells):
            states = np.array([result.cells[place].state for result in results]).repeat(count)
            variable = str(cell.finding.variable)
            batch[variable] = batch.get(variable, 1) * supposed_row(cell.finding, states[:, None])
        posteriors, revealed = (
            model.posteriors(outcome, batch),
            entered | {str(cell.finding.variable) for cell in results[0].cells},
        )
        later, costs = self._rulebook.signatures.after(signature, self._knowledge.base.tests[test]), []
        for place, result in enumerate(results):
            rows, after = np.arange(count) + place * count, self._rulebook.signatures.supposing(later, result.cells)
            options = posteriors[rows] @ self._options(self._rulebook.ruling(after))[0].T
            if depth > 1:
                further = self.costs(after, posteriors[rows], revealed, partial(rows_of, batch, rows), depth - 1)[1]
                options = np.column_stack([options, further])
            costs.append(options.min(axis=1))
        logs = model.log_evidences(batch).reshape(len(results), count) + np.log([[each.share] for each in results])
        return np.average(costs, axis=0, weights=np.exp(logs - logs.max(axis=0)))


def rows_of(evidence: Mapping[str, Floats], rows: np.ndarray) -> dict[str, Floats]:
    """Evidence of one row stands for all patients."""
    return {variable: weights[rows % len(weights)] for variable, weights in evidence.items()}


def _linked(knowledge: Knowledge, variables: set[str]) -> set[str]:
    """These variables, and all that a chain of rules ties to them given the outcome."""
    outcome = knowledge.catalogue.outcome_variable
    rules = (rule for rule in knowledge.base.rule_set().rules if not rule.disabled)
    scopes = {frozenset(variables_of(rule.event, rule.given)) - {outcome} for rule in rules}
    found = set(variables)
    while more := {name for scope in scopes if scope & found for name in scope} - found:
        found |= more
    return found
