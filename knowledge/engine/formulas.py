"""Formulas as truth tables, and as small factors where one table would be too large."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from knowledge.engine.elimination import LogFactor
from knowledge.engine.evidence import Vocabulary
from knowledge.engine.rules import And, Formula, Is, Not, variables_of
from knowledge.engine.tree import MAX_SCOPE, Scope

Truth = NDArray[np.bool_]

_ONE_TABLE = 1024
"""A formula over at most so many cells becomes one factor. A larger one is split into its parts."""


class TruthTables:
    """Evaluates formulas on every cell of one scope.

    A table is one integer with a bit for each cell, in row-major order: far quicker than an array at the
    usual few dozen cells, and as quick at many thousands.
    """

    def __init__(self, vocabulary: Vocabulary, scope: Scope) -> None:
        self._vocabulary = vocabulary
        self._scope = scope
        self._shape = [vocabulary.sizes[variable] for variable in scope]
        self.cells = math.prod(self._shape)
        self._everywhere = (1 << self.cells) - 1
        self._atoms: dict[tuple[str, str], int] = {}

    def bits(self, formula: Formula | None) -> int:
        """Return the formula's truth table as an integer. None is true everywhere."""
        if isinstance(formula, Is):
            key = formula.variable, formula.value
            if key not in self._atoms:
                self._atoms[key] = self._atom(formula)
            return self._atoms[key]
        if formula is None:
            return self._everywhere
        if isinstance(formula, Not):
            return self._everywhere ^ self.bits(formula.part)
        conjunction = isinstance(formula, And)
        result = self._everywhere if conjunction else 0
        for part in formula.parts:
            result = result & self.bits(part) if conjunction else result | self.bits(part)
        return result

    def tables(self, formulas: Sequence[Formula | None]) -> Truth:
        """Return the truth tables as a (formulas, cells) array. None is true everywhere."""
        return self.unpacked([self.bits(formula) for formula in formulas])

    def unpacked(self, tables: Sequence[int]) -> Truth:
        length = (self.cells + 7) // 8
        packed = b"".join([bits.to_bytes(length, "little") for bits in tables])
        rows = np.frombuffer(packed, dtype=np.uint8).reshape(-1, length)
        return np.unpackbits(rows, axis=1, count=self.cells, bitorder="little").view(bool)

    def _atom(self, atom: Is) -> int:
        position = self._vocabulary.position(atom.variable)
        axis = self._scope.index(position)
        # In row-major order a value holds for `run` cells in a row, and that pattern repeats every `period` cells.
        run = math.prod(self._shape[axis + 1 :])
        bits = ((1 << run) - 1) << (run * self._vocabulary.value_index(position, atom.value))
        period = run * self._shape[axis]
        while period < self.cells:
            bits |= bits << period
            period *= 2
        return bits & self._everywhere


class Gates:
    """Adds a false/true variable for each formula, tied to the model's variables by factors.

    A long disjunction becomes a chain of such variables, so its worlds are never enumerated.
    """

    def __init__(self, vocabulary: Vocabulary, rank: Mapping[int, int]) -> None:
        self._vocabulary = vocabulary
        self._rank = rank
        self.sizes = list(vocabulary.sizes)
        self.factors: list[LogFactor] = []

    def add(self, formula: Formula | None) -> int:
        """Return the position of a new variable, the *gate*, that is 1 exactly where the formula holds."""
        scope = self._scope(formula)
        shape = [self.sizes[variable] for variable in scope]
        small = math.prod(shape) <= _ONE_TABLE and len(scope) < MAX_SCOPE // 2
        if formula is None or isinstance(formula, Is) or small:
            return self._gate(scope, TruthTables(self._vocabulary, scope).tables([formula]).reshape(shape))
        if isinstance(formula, Not):
            return self._gate((self.add(formula.part),), np.array([True, False]))
        join = np.logical_and if isinstance(formula, And) else np.logical_or
        # A chain that follows the model's own tree adds least to its cliques.
        first, *others = sorted(formula.parts, key=self._place)
        gate = self.add(first)
        for part in others:
            gate = self._gate((gate, self.add(part)), join.outer([False, True], [False, True]))
        return gate

    def _scope(self, formula: Formula | None) -> Scope:
        return tuple(map(self._vocabulary.position, variables_of(formula)))

    def _place(self, formula: Formula) -> int:
        """Return how early the model's tree eliminates the first of the formula's variables."""
        return min((self._rank[variable] for variable in self._scope(formula)), default=0)

    def _gate(self, inputs: Scope, truth: Truth) -> int:
        gate = len(self.sizes)
        self.sizes.append(2)
        table = np.where(np.stack([~truth, truth], axis=-1), 0.0, -np.inf)
        self.factors.append(((*inputs, gate), table[..., None]))
        return gate
