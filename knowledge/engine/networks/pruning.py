"""The model of a large network. It plans each question by itself, over just the variables that the question needs."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from knowledge.engine.elimination import Array, Indices, LogFactor, log
from knowledge.engine.errors import ImpossibleEvidence
from knowledge.engine.evidence import BatchEvidence, Evidence, Observations, Vocabulary
from knowledge.engine.formulas import Gates
from knowledge.engine.model import Explanation, Factor, Model, checked_factor
from knowledge.engine.networks import buckets
from knowledge.engine.networks.outline import Outline
from knowledge.engine.networks.question import Question
from knowledge.engine.networks.relevance import ancestry
from knowledge.engine.rules import And, Formula, Is, Variable
from knowledge.engine.tree import Scope, Tree
from knowledge.errors import InputError
from knowledge.i18n import gettext as _

_SMALL_TREE = 250_000
"""Up to this many cells, a pass over the whole junction tree takes less time than pruning and planning."""

_LARGEST_TREE = 25_000_000
"""In cells. A pass over it takes about as much memory as one question may."""

_CELLS_PER_VARIABLE = 160
"""How many cells of the whole tree are passed over in the time that one variable adds to one question."""


class PruningModel(Model):
    """Answers each question from the tables of the asked and observed variables and their ancestors.

    The whole junction tree is built only to store the model, or where one pass over it saves many questions.
    """

    def __init__(self, variables: Sequence[Variable], factors: Sequence[Factor]) -> None:
        self._vocabulary = vocabulary = Vocabulary(variables)
        self.variables = vocabulary.variables
        tables = [checked_factor(vocabulary, factor) for factor in factors]
        self._tables = sorted(tables, key=lambda table: table[0][-1:])
        try:
            parents = {scope[-1]: scope[:-1] for scope, _table in tables if scope}
            self._parents_first = list(TopologicalSorter(parents).static_order())
        except CycleError:
            self._parents_first = []
        complete = len(self._parents_first) == len(parents) == len(tables) == len(variables)
        if not complete or any(np.abs(table.sum(axis=-1) - 1).max() > 1e-6 for _scope, table in tables):
            raise InputError(
                _("A network needs one table for each variable, with rows that add up to 1, and no cycle.")
            )
        self._outline = Outline(vocabulary.sizes, [scope for scope, _table in tables])

    @property
    def is_small(self) -> bool:
        return self._outline.cells <= _SMALL_TREE

    def __reduce__(self) -> tuple[Any, Any]:
        return PruningModel, (self.variables, self.conditionals())

    @property
    def cells(self) -> int:
        return sum(table.size for _scope, table in self._tables)

    def conditionals(self) -> tuple[Factor, ...]:
        tables = [self._tables[variable] for variable in self._parents_first]
        return tuple(
            Factor(tuple(self.variables[each].name for each in scope), table.copy()) for scope, table in tables
        )

    def posterior(self, target: str, evidence: Evidence | None = None) -> Array:
        return self.joint([target], evidence)

    def posteriors(self, target: str, batch: BatchEvidence) -> Array:
        position = self._vocabulary.position(target)
        rows = [self._question(seen, (position,)).posterior() for seen in self._rows(batch)]
        return np.array(rows).reshape(-1, self._vocabulary.sizes[position])

    def joint(self, names: Sequence[str], evidence: Evidence | None = None) -> Array:
        return self._question(self._vocabulary.observe(evidence), self._vocabulary.scope(names)).posterior()

    def marginals(self, evidence: Evidence | None = None) -> dict[str, Array]:
        if self._outline.cells <= min(_LARGEST_TREE, _CELLS_PER_VARIABLE * len(self.variables) ** 2):
            return super().marginals(evidence)
        return {variable.name: self.posterior(variable.name, evidence) for variable in self.variables}

    def log_evidence(self, evidence: Evidence) -> float:
        return self._question(self._vocabulary.observe(evidence)).log_evidence()

    def log_evidences(self, batch: BatchEvidence) -> Array:
        return np.array([self._question(seen).log_evidence() for seen in self._rows(batch)])

    def probability(self, event: Formula, given: Formula | None = None) -> float:
        """Return P(event | given). A compound formula becomes one more variable, with its inputs as parents."""
        vocabulary = self._vocabulary
        seen: dict[int, int | Array] = {}
        gates = Gates(vocabulary, self._outline.rank)
        for part in _conjuncts(given):
            if isinstance(part, Is):
                position = vocabulary.position(part.variable)
                value = vocabulary.value_index(position, part.value)
                if seen.setdefault(position, value) != value:
                    raise ImpossibleEvidence
            else:
                seen[gates.add(part)] = 1
        if isinstance(event, Is):
            asked = vocabulary.position(event.variable)
            value = vocabulary.value_index(asked, event.value)
        else:
            asked, value = gates.add(event), 1
        tables = [*self._tables, *((scope, np.exp(logs[..., 0])) for scope, logs in gates.factors)]
        question = Question(gates.sizes, tables, self._outline, ancestry(tables, [asked, *seen]), seen, (asked,))
        return float(question.posterior()[value])

    def sample(self, n: int, rng: np.random.Generator, evidence: Evidence | None = None) -> dict[str, Indices]:
        """Return n draws. The evidence's ancestors are drawn given the evidence, and the rest given their parents."""
        chosen = self._question(self._vocabulary.observe(evidence)).choose(n, rng)[0]
        for variable in self._parents_first:
            if variable not in chosen:
                scope, table = self._tables[variable]
                chosen[variable] = buckets.choose(variable, [(scope, log(table))], chosen, n, rng)
        return {variable.name: chosen[position] for position, variable in enumerate(self.variables)}

    def most_probable(self, evidence: Evidence | None = None) -> Explanation:
        sizes, seen = self._vocabulary.sizes, self._vocabulary.observe(evidence).seen
        chosen, best = Question(sizes, self._tables, self._outline, range(len(sizes)), seen).choose(1, None)
        values = {each.name: each.values[chosen[position][0]] for position, each in enumerate(self.variables)}
        return Explanation(values, min(0.0, best - self.log_evidence(evidence or {})))

    def _question(self, observations: Observations, keep: Scope = ()) -> Question:
        needed = ancestry(self._tables, [*keep, *observations.seen])
        return Question(self._vocabulary.sizes, self._tables, self._outline, needed, observations.seen, keep)

    def _rows(self, batch: BatchEvidence) -> Iterator[Observations]:
        """Yield each patient's evidence, without unexamined variables and with certain values as indices.

        Both let the question leave out more of the network.
        """
        observations = self._vocabulary.observe_batch(batch)
        for row in range(observations.n):
            seen: dict[int, int | Array] = {}
            for variable, table in observations.seen.items():
                column = np.asarray(table)[:, row : row + 1]
                numbers = column.ravel().tolist()
                if numbers.count(1) < len(numbers):
                    certain = 1 in numbers and numbers.count(0) == len(numbers) - 1
                    seen[variable] = numbers.index(1) if certain else column
            yield Observations(seen)

    @cached_property
    def _whole(self) -> Model:
        return Model.from_factors(self.variables, self.conditionals(), max_cells=_LARGEST_TREE)

    @cached_property
    def _tree(self) -> Tree:  # type: ignore[override]
        return self._whole._tree

    @cached_property
    def _factors(self) -> list[LogFactor]:  # type: ignore[override]
        return self._whole._factors


def _conjuncts(formula: Formula | None) -> list[Formula]:
    if isinstance(formula, And):
        return [conjunct for part in formula.parts for conjunct in _conjuncts(part)]
    return [] if formula is None else [formula]
