"""Which tables a question can do without."""

from collections.abc import Iterable, Sequence

import numpy as np

from knowledge.engine.networks.contraction import Table
from knowledge.engine.tree import Scope

_ALL = slice(None)


def ancestry(tables: Sequence[Table], variables: Iterable[int]) -> set[int]:
    """Return the variables and their ancestors. The table of any other sums to 1, and so cannot change an answer."""
    found = set(variables)
    fresh = found
    while fresh:
        fresh = {parent for variable in fresh for parent in tables[variable][0]} - found
        found |= fresh
    return found


def without_unconnected(tables: Sequence[Table], keep: Scope) -> list[Table]:
    """Return the tables that a posterior over `keep` needs.

    Tables that nothing connects to `keep` only scale the answer, unless they make the evidence impossible. So each such
    part is left out once some values are found for it that have a weight above 0.
    """
    holding: dict[int, list[int]] = {}
    for number, (scope, _array) in enumerate(tables):
        for variable in scope:
            holding.setdefault(variable, []).append(number)

    def part(variables: Iterable[int]) -> list[Table]:
        numbers: dict[int, None] = {}
        pending = list(variables)
        for variable in pending:
            for number in holding.pop(variable, ()):
                if number not in numbers:
                    numbers[number] = None
                    pending += tables[number][0]
        return [tables[number] for number in numbers]

    zero_constants = [(scope, array) for scope, array in tables if not scope and not array > 0]
    kept = part(keep) + zero_constants
    while holding:
        if not _evidently_possible(found := part([next(iter(holding))])):
            kept += found
    return kept


def _evidently_possible(tables: Iterable[Table]) -> bool:
    """Return whether a greedy search finds values that have a weight above 0 in all tables.

    Each table in turn, the sparsest first, gives its variables that have no value yet the values of the largest weight.
    """
    chosen: dict[int, int] = {}
    for scope, array in sorted(tables, key=lambda table: np.count_nonzero(table[1]) / table[1].size):
        rest = array[tuple([chosen.get(variable, _ALL) for variable in scope])]
        if rest.ndim:
            best = np.unravel_index(rest.argmax(), rest.shape)
            chosen.update(zip([variable for variable in scope if variable not in chosen], map(int, best), strict=True))
            rest = rest[best]
        if not rest > 0:
            return False
    return True
