"""A probability distribution in factored form, and the questions that it answers."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from knowledge.engine import storage
from knowledge.engine.elimination import (
    Array,
    Indices,
    LogFactor,
    descend,
    eliminate,
    log,
    log_sum,
    node_marginals,
)
from knowledge.engine.errors import ImpossibleEvidence, TooLarge
from knowledge.engine.evidence import BatchEvidence, Evidence, Vocabulary
from knowledge.engine.formulas import Gates
from knowledge.engine.inquiry import Inquiry
from knowledge.engine.rules import Formula, Variable
from knowledge.engine.tree import Overflow, Scope, Tree, search_tree
from knowledge.errors import InputError
from knowledge.i18n import gettext as _

MAX_MODEL_CELLS = 10_000_000
_CACHED_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class Factor:
    """A table of weights that are not negative, with an axis for each name, in that order."""

    names: tuple[str, ...]
    table: ArrayLike


@dataclass(frozen=True)
class Explanation:
    """The likeliest value of every variable together, and the log of its probability given the evidence."""

    values: dict[str, str]
    log_probability: float

    @property
    def probability(self) -> float:
        return math.exp(self.log_probability)


class Model:
    """A probability distribution, made by `fit`, `from_factors` or `from_bytes`. It is immutable and thread-safe."""

    def __init__(self, vocabulary: Vocabulary, tree: Tree, conditionals: Sequence[Array]) -> None:
        self.variables = vocabulary.variables
        self._vocabulary = vocabulary
        self._tree = tree
        self._factors = list(zip(tree.scopes[:-1], conditionals, strict=True))
        self._inquiry = _inquiries(tree, self._factors)

    @classmethod
    def from_factors(
        cls, variables: Sequence[Variable], factors: Sequence[Factor], *, max_cells: int = MAX_MODEL_CELLS
    ) -> "Model":
        """Return the normalised product of the factors, such as the tables of a Bayesian network."""
        vocabulary = Vocabulary(variables)
        checked = [checked_factor(vocabulary, factor) for factor in factors]
        logs = [(scope, log(table[..., None])) for scope, table in checked]
        tree = _plan(vocabulary.sizes, logs, (), max_cells)
        *conditionals, total = eliminate(tree, logs)
        if total[0] == -np.inf:
            raise InputError(_("The tables give every combination of values the probability 0."))
        return cls(vocabulary, tree, conditionals)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        variables, tree, conditionals = storage.unpack(data)
        return cls(Vocabulary(variables), tree, conditionals)

    def to_bytes(self) -> bytes:
        return storage.pack(self.variables, self._tree, [table for _scope, table in self._factors])

    def __reduce__(self) -> tuple[Callable[[bytes], "Model"], tuple[bytes]]:
        """Lets a model be copied, or sent to another process, without its compiled questions."""
        return Model.from_bytes, (self.to_bytes(),)

    @property
    def cells(self) -> int:
        """How many numbers the model holds."""
        return self._tree.cells - 1

    def conditionals(self) -> tuple[Factor, ...]:
        """Return the same distribution as a Bayesian network: P(last name | the other names), parents first."""
        factors = []
        for (own, *parents), logs in reversed(self._factors):
            table = np.moveaxis(np.exp(logs[..., 0]), 0, -1)
            # Any row will do for parents that cannot occur together, but a network needs one.
            table[table.sum(axis=-1) == 0] = 1 / table.shape[-1]
            factors.append(Factor(tuple(self.variables[each].name for each in (*parents, own)), table))
        return tuple(factors)

    def posterior(self, target: str, evidence: Evidence | None = None) -> Array:
        """Return the probability of each of the target's values, given the evidence."""
        inquiry = self._inquiry((self._vocabulary.position(target),))
        return inquiry.answer_often(self._vocabulary.observe(evidence))

    def posteriors(self, target: str, batch: BatchEvidence) -> Array:
        """Return the target's posterior for each patient of the batch, as a (patients, values) array."""
        inquiry = self._inquiry((self._vocabulary.position(target),))
        return inquiry.answer(self._vocabulary.observe_batch(batch))[0]

    def joint(self, names: Sequence[str], evidence: Evidence | None = None) -> Array:
        """Return the posterior over several variables, with an axis for each, in the order of `names`."""
        scope = self._vocabulary.scope(names)
        flat = self._inquiry(scope).answer_one(self._vocabulary.observe(evidence))
        return flat.reshape([self._tree.sizes[variable] for variable in scope])

    def joints(self, names: Sequence[str], batch: BatchEvidence) -> Array:
        """As `joint`, with a first axis for the rows of the batch."""
        scope = self._vocabulary.scope(names)
        flat = self._inquiry(scope).answer(self._vocabulary.observe_batch(batch))[0]
        return flat.reshape([len(flat), *(self._tree.sizes[variable] for variable in scope)])

    def marginals(self, evidence: Evidence | None = None) -> dict[str, Array]:
        """Return the posterior of every variable, from one pass up the tree and one down."""
        joints = node_marginals(self._tree, self._given(evidence))
        return {
            variable.name: joints[self._tree.rank[position]].reshape(len(variable.values), -1).sum(axis=1)
            for position, variable in enumerate(self.variables)
        }

    def log_evidence(self, evidence: Evidence) -> float:
        return float(self._inquiry(()).answer(self._vocabulary.observe(evidence))[1][0])

    def log_evidences(self, batch: BatchEvidence) -> Array:
        return self._inquiry(()).answer(self._vocabulary.observe_batch(batch))[1]

    def probability(self, event: Formula, given: Formula | None = None) -> float:
        """Return P(event | given) for any two formulas. Raises `ImpossibleEvidence` if `given` cannot hold."""
        gates = Gates(self._vocabulary, self._tree.rank)
        asked, condition = gates.add(event), gates.add(given)
        condition_holds = ((condition,), np.array([[-np.inf], [0.0]]))
        factors = [*self._factors, *gates.factors, condition_holds]
        joint = eliminate(_plan(gates.sizes, factors, (asked,)), factors)[-1]
        total = log_sum(joint)[0]
        if total == -np.inf:
            raise ImpossibleEvidence
        return math.exp(joint[1, 0] - total)

    def sample(self, n: int, rng: np.random.Generator, evidence: Evidence | None = None) -> dict[str, Indices]:
        """Return n exact, independent draws, as the indices of each variable's values."""
        drawn = descend(self._tree, self._given(evidence), n, rng)
        return {variable.name: indices for variable, indices in zip(self.variables, drawn, strict=True)}

    def most_probable(self, evidence: Evidence | None = None) -> Explanation:
        tables = self._given(evidence, maximise=True)
        chosen = zip(self.variables, descend(self._tree, tables, 1, None), strict=True)
        values = {variable.name: variable.values[indices[0]] for variable, indices in chosen}
        return Explanation(values, min(0.0, float(tables[-1][0]) - self.log_evidence(evidence or {})))

    def _given(self, evidence: Evidence | None, *, maximise: bool = False) -> list[Array]:
        """Return the tree's tables conditioned on the evidence, as `eliminate` gives them."""
        observed = self._vocabulary.observe(evidence).log_factors(self._tree.sizes)
        tables = eliminate(self._tree, [*self._factors, *observed], maximise=maximise)
        if tables[-1][0] == -np.inf:
            raise ImpossibleEvidence
        return tables


class Ensemble:
    """Several models over the same variables.

    Those that share a tree, as fits to resampled data do, answer in one pass.
    """

    def __init__(self, models: Iterable[Model]) -> None:
        self.models = tuple(models)
        declarations = {tuple((each.name, each.values) for each in model.variables) for model in self.models}
        if len(declarations) != 1:
            raise InputError(_("An ensemble needs at least one model, and the same variables in each."))
        self._vocabulary = self.models[0]._vocabulary
        alike: dict[Tree, list[int]] = {}
        for index, model in enumerate(self.models):
            alike.setdefault(model._tree, []).append(index)
        self._groups = []
        for tree, members in alike.items():
            stacked = []
            for node, scope in enumerate(tree.scopes[:-1]):
                tables = [self.models[member]._factors[node][1] for member in members]
                stacked.append((scope, np.concatenate(tables, axis=-1)))
            self._groups.append((np.array(members), _inquiries(tree, stacked)))

    def posterior(self, target: str, evidence: Evidence | None = None) -> Array:
        """Return the target's posterior in each model, as a (models, values) array."""
        position = self._vocabulary.position(target)
        observations = self._vocabulary.observe(evidence)
        result = np.empty((len(self.models), self._vocabulary.sizes[position]))
        for members, inquiry in self._groups:
            result[members] = inquiry((position,)).answer(observations)[0]
        return result


def _inquiries(tree: Tree, factors: Sequence[LogFactor]) -> Callable[[Scope], Inquiry]:
    """Return a function that compiles the question about some variables, and caches as many as memory allows."""

    @lru_cache(maxsize=max(2, min(128, _CACHED_CELLS // tree.cells)))
    def inquiry(keep: Scope) -> Inquiry:
        return Inquiry(_plan(tree.sizes, factors, keep) if keep else tree, factors)

    return inquiry


def _plan(sizes: Sequence[int], factors: Sequence[LogFactor], keep: Scope, limit: int = 2 * MAX_MODEL_CELLS) -> Tree:
    try:
        return search_tree(sizes, [scope for scope, _table in factors], limit, keep)
    except Overflow:
        message = _("Too many variables depend on each other: an exact answer needs over %(limit)d table cells.")
        raise TooLarge(message % {"limit": limit}) from None


def checked_factor(vocabulary: Vocabulary, factor: Factor) -> tuple[Scope, Array]:
    scope = vocabulary.scope(factor.names)
    table = np.asarray(factor.table, dtype=float)
    shape = tuple(vocabulary.sizes[variable] for variable in scope)
    if table.shape != shape or not (table.min() >= 0 and table.max() < np.inf):
        message = _("The table over %(names)s needs the shape %(shape)s and finite numbers, none negative.")
        raise InputError(message % {"names": ", ".join(factor.names), "shape": shape})
    return scope, table
