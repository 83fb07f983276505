"""Checks what a reader found in a file, whatever its format, and makes a network of it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Generic, NoReturn, TypeVar

import numpy as np

from knowledge.engine.elimination import Array
from knowledge.engine.model import Factor
from knowledge.engine.networks import noisy_max
from knowledge.engine.networks.network import Network
from knowledge.engine.rules import Variable
from knowledge.engine.suggestions import shortened, unknown_value, unknown_variable
from knowledge.engine.tree import MAX_SCOPE
from knowledge.i18n import gettext as _

MAX_VARIABLES = 10_000
MAX_TABLE_CELLS = 20_000_000
SUM_TOLERANCE = 0.011
"""Lets three thirds be saved as 0.33."""

Place = TypeVar("Place")
"""Where something stands in the file, in whatever form its reader can turn into a line and column."""


@dataclass(frozen=True)
class Numbers(Generic[Place]):
    values: Sequence[float]
    places: Sequence[Place]
    start: Place


@dataclass(frozen=True)
class NoisyMax(Generic[Place]):
    """The parameters of a noisy-MAX node, as GeNIe stores them."""

    parameters: Numbers[Place]
    """A distribution of the child for each value of each parent, and then one for the leak."""
    strengths: Numbers[Place] | None
    """For each parent in turn, the indices of its values in the order of `parameters`. None is the declared order."""


@dataclass
class Table(Generic[Place]):
    """A variable's conditional probabilities as its file gives them, in one of these forms.

    - `whole`: one list of numbers, in which the child's value varies fastest unless `child_slowest` is set.
    - `rows`: a distribution for each combination of the parents' values, with `default` for those not listed.
    - `certain`: the child's value for each combination, for a deterministic node.
    - `noisy`: the parameters from which the table is calculated.
    - `checked`: an array that the format's reader has already checked and arranged.
    """

    child: str
    parents: list[str]
    place: Place
    whole: Numbers[Place] | None = None
    child_slowest: bool = False
    rows: list[tuple[list[str], Numbers[Place]]] = field(default_factory=list)
    default: Numbers[Place] | None = None
    checked: Array | None = None
    certain: Sequence[str] | None = None
    noisy: NoisyMax[Place] | None = None


class Assembly(Generic[Place]):
    """Collects the variables and tables of one file. `fail` raises the error for a message and a place.

    Each row of a table is scaled to add up to 1. It must nearly do so already, unless `weights` is set.
    """

    def __init__(self, fail: Callable[[str, Place], NoReturn], *, weights: bool = False) -> None:
        self._fail = fail
        self._weights = weights
        self._variables: dict[str, Variable] = {}
        self._indices: dict[str, dict[str, int]] = {}
        self._places: dict[str, Place] = {}
        self._tables: dict[str, Table[Place]] = {}
        self._cells = 0

    def declare(self, name: str, values: Sequence[str], place: Place) -> None:
        if name in self._variables or not values or len(set(values)) < len(values):
            message = _("%(variable)s must be declared once, with values that differ from each other.")
            self._fail(message % {"variable": shortened(name)}, place)
        self._make_room(len(self._variables), place)
        self._variables[name], self._places[name] = Variable(name, tuple(values)), place
        self._indices[name] = {value: index for index, value in enumerate(values)}

    def values_of(self, name: str) -> tuple[str, ...] | None:
        return self._variables[name].values if name in self._variables else None

    def add(self, table: Table[Place]) -> None:
        if table.child in self._tables:
            self._fail(_("%(variable)s has a table already.") % {"variable": shortened(table.child)}, table.place)
        self._make_room(len(self._tables), table.place)
        self._tables[table.child] = table

    def network(self, start: Place) -> Network:
        if not self._variables:
            self._fail(_("The network has no variable."), start)
        factors = {child: self._factor(table) for child, table in self._tables.items()}
        for name, place in self._places.items():
            if name not in factors:
                self._fail(_("%(variable)s has no table of probabilities.") % {"variable": shortened(name)}, place)
        try:
            TopologicalSorter({child: table.parents for child, table in self._tables.items()}).prepare()
        except CycleError as error:
            cycle = error.args[1]
            message = _("The arrows form a cycle: %(path)s") % {"path": " → ".join(map(shortened, cycle[:20]))}
            self._fail(message, self._tables[cycle[0]].place)
        return Network(tuple(self._variables.values()), tuple(factors[name] for name in self._variables))

    def _make_room(self, count: int, place: Place) -> None:
        if count >= MAX_VARIABLES:
            self._fail(_("The network has more than %(limit)d variables.") % {"limit": MAX_VARIABLES}, place)

    def _factor(self, table: Table[Place]) -> Factor:
        names = (*table.parents, table.child)
        for name in names:
            if name not in self._variables:
                self._fail(unknown_variable(name, self._variables), table.place)
        if len(set(names)) < len(names):
            self._fail(
                _("A variable is named twice in: %(names)s") % {"names": shortened(", ".join(names))}, table.place
            )
        shape = [len(self._indices[name]) for name in names]
        # A few lines of a file can stand for a huge table, so its size is checked before it is made.
        if len(names) > MAX_SCOPE or self._cells + math.prod(shape) > MAX_TABLE_CELLS:
            message = _(
                "The table of %(variable)s is too large. Tables may have %(parents)d parents each, and %(cells)d "
                "entries in all."
            )
            facts = {"variable": shortened(table.child), "parents": MAX_SCOPE - 1, "cells": MAX_TABLE_CELLS}
            self._fail(message % facts, table.place)
        self._cells += math.prod(shape)
        if table.checked is not None:
            return Factor(names, table.checked)
        if table.certain is not None:
            return Factor(names, self._certain_rows(table, table.certain, math.prod(shape[:-1])).reshape(shape))
        if table.noisy is not None:
            return Factor(names, self._expanded(table, table.noisy, shape[:-1]))
        return Factor(names, self._listed_rows(table, shape))

    def _expanded(self, table: Table[Place], noisy: NoisyMax[Place], parent_sizes: list[int]) -> Array:
        count = sum(parent_sizes)
        rows = self._rows(table, noisy.parameters, count + 1)
        declared = [index for size in parent_sizes for index in range(size)]
        strengths = noisy.strengths.values if noisy.strengths else declared
        draws, start = [], 0
        for size in parent_sizes:
            order = strengths[start : start + size]
            if len(strengths) != count or sorted(order) != list(range(size)):
                message = _("The strengths of %(variable)s must list each state of each parent once, counted from 0.")
                self._fail(message % {"variable": shortened(table.child)}, table.place)
            draws.append(rows[start + np.argsort(order)])
            start += size
        return noisy_max.expand(draws, leak=rows[-1])

    def _listed_rows(self, table: Table[Place], shape: list[int]) -> Array:
        rows = np.full(shape, np.nan)
        if table.default:
            rows[...] = self._rows(table, table.default, 1)[0]
        if table.whole:
            rows[...] = self._rows(table, table.whole, math.prod(shape[:-1])).reshape(shape)
        seen = set()
        for values, numbers in table.rows:
            row = self._row_index(table, values, numbers.start)
            if row in seen or table.whole:
                self._fail(_("This row is given twice."), numbers.start)
            seen.add(row)
            rows[row] = self._rows(table, numbers, 1)[0]
        if np.isnan(rows).any():
            missing = np.unravel_index(np.isnan(rows).argmax(), shape)
            values = [self._variables[parent].values[i] for parent, i in zip(table.parents, missing, strict=False)]
            message = _("The table of %(variable)s lacks the row (%(values)s).")
            if not values:
                message = _("%(variable)s has no table of probabilities.")
            self._fail(
                message % {"variable": shortened(table.child), "values": shortened(", ".join(values))}, table.place
            )
        return rows

    def _certain_rows(self, table: Table[Place], values: Sequence[str], count: int) -> Array:
        indices = self._indices[table.child]
        if len(values) != count:
            message = _("%(variable)s needs %(wanted)d resulting states, one for each row, but has %(found)d.")
            self._fail(
                message % {"variable": shortened(table.child), "wanted": count, "found": len(values)}, table.place
            )
        rows = np.zeros((count, len(indices)))
        for row, value in enumerate(values):
            if value not in indices:
                self._fail(unknown_value(value, self._variables[table.child]), table.place)
            rows[row, indices[value]] = 1
        return rows

    def _row_index(self, table: Table[Place], values: list[str], place: Place) -> tuple[int, ...]:
        if len(values) != len(table.parents):
            self._fail(
                _("A row needs one value for each parent: %(count)d here.") % {"count": len(table.parents)}, place
            )
        for parent, value in zip(table.parents, values, strict=True):
            if value not in self._indices[parent]:
                self._fail(unknown_value(value, self._variables[parent]), place)
        return tuple(self._indices[parent][value] for parent, value in zip(table.parents, values, strict=True))

    def _rows(self, table: Table[Place], numbers: Numbers[Place], count: int) -> Array:
        """Return the numbers as `count` distributions of the child, each scaled to add up to 1."""
        size = len(self._indices[table.child])
        facts = {"variable": shortened(table.child), "wanted": count * size, "found": len(numbers.values)}
        if len(numbers.values) != count * size:
            message = _("%(variable)s needs %(wanted)d numbers here, with decimal points, but has %(found)d.")
            self._fail(message % facts, numbers.start)
        positions = np.arange(count * size)
        order = positions.reshape(size, count).T if table.child_slowest else positions.reshape(count, size)
        rows = np.array(numbers.values)[order]
        faulty = ~((rows >= 0) & (rows < 1e300))
        if faulty.any():
            message = _("The table of %(variable)s holds a number that is negative or too large.")
            self._fail(message % facts, numbers.places[order[faulty][0]])
        sums = rows.sum(axis=1)
        faulty = sums == 0 if self._weights else np.abs(sums - 1) > SUM_TOLERANCE
        if faulty.any():
            message = _("A row in the table of %(variable)s adds up to %(sum)g, not 1.")
            self._fail(message % {**facts, "sum": sums[faulty][0]}, numbers.places[order[faulty][0, 0]])
        return rows / sums[:, None]
