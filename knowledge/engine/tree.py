"""Planning: the order in which variables are summed out, and the junction tree that this order gives."""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from knowledge.engine.ordering import graph_of, improved, separators

Scope = tuple[int, ...]
"""Variables, by their position in the model."""

MAX_SCOPE = 30
"""numpy broadcasts at most 32 axes, and tables keep one for the batch."""


class Overflow(Exception):
    """The tables exceed their limit. `clique` has the variables of the table at which that happened."""

    def __init__(self, clique: Iterable[int]) -> None:
        self.clique = frozenset(clique)


@dataclass(frozen=True)
class Tree:
    """A junction tree with a node for each variable that is summed out, children before their parents.

    A node's scope is its own variable, then the separator it shares with its parent. The last node is the
    root: its scope is the variables that are kept, perhaps none. Every scope follows the order of
    elimination, so a message fits its parent's table by a reshape alone.
    """

    sizes: tuple[int, ...]
    scopes: tuple[Scope, ...]

    @cached_property
    def root(self) -> int:
        return len(self.scopes) - 1

    @cached_property
    def rank(self) -> dict[int, int]:
        """The position of each variable in the order of elimination, which is also the number of its node."""
        order = [*(scope[0] for scope in self.scopes[:-1]), *self.scopes[-1]]
        return {variable: position for position, variable in enumerate(order)}

    @cached_property
    def parents(self) -> tuple[int, ...]:
        return tuple(self.home(scope[1:]) for scope in self.scopes[:-1])

    @cached_property
    def shapes(self) -> tuple[tuple[int, ...], ...]:
        return tuple(tuple(self.sizes[variable] for variable in scope) for scope in self.scopes)

    @cached_property
    def message_shapes(self) -> tuple[tuple[int, ...], ...]:
        """The shape in which each node's separator lines up with its parent's table."""
        return tuple(self.aligned(self.scopes[node][1:], parent) for node, parent in enumerate(self.parents))

    @cached_property
    def cells(self) -> int:
        return sum(map(math.prod, self.shapes))

    def home(self, variables: Iterable[int]) -> int:
        """Return the node whose scope holds all these variables.

        The tree must have been planned to hold them together.
        """
        return min([self.root, *(self.rank[variable] for variable in variables)])

    def aligned(self, variables: Sequence[int], node: int) -> tuple[int, ...]:
        """Return the shape in which a table over these variables broadcasts against the node's table."""
        return tuple(self.sizes[variable] if variable in variables else 1 for variable in self.scopes[node])


def plan_tree(sizes: Sequence[int], groups: Iterable[Scope], limit: int, keep: Scope = ()) -> Tree:
    """Return a tree of at most `limit` cells in which each group lies within one node, and `keep` is the root."""
    neighbours: list[set[int]] = [set() for _ in sizes]
    for group in {*groups, keep}:
        if len(group) > MAX_SCOPE or _cells(sizes, group) > limit:
            raise Overflow(group)
        for variable in group:
            neighbours[variable].update(group)
    for variable, around in enumerate(neighbours):
        around.discard(variable)
    return _tree(sizes, _eliminate(sizes, neighbours, limit, keep), keep)


def search_tree(sizes: Sequence[int], groups: Sequence[Scope], limit: int, keep: Scope = ()) -> Tree:
    """Return a tree as `plan_tree` does, but try other orders of elimination before raising `Overflow`."""
    try:
        return plan_tree(sizes, groups, limit, keep)
    except Overflow:
        if any(len(group) > MAX_SCOPE or _cells(sizes, group) > limit for group in (*groups, keep)):
            raise
        scopes = [*groups, keep, *((variable,) for variable in range(len(sizes)))]

        def planned(order: list[int]) -> _Candidate:
            found, cells = {}, _cells(sizes, keep)
            for own, around in separators(graph_of(scopes), order):
                if len(around) >= MAX_SCOPE:
                    return _Candidate({}, math.inf, math.inf)
                found[own] = around
                cells += sizes[own] * _cells(sizes, around)
            return _Candidate(found, cells, cells)

        best = improved(_Candidate({}, math.inf, math.inf), sizes, scopes, keep, planned, limit)
        if best.peak > limit:
            raise
        return _tree(sizes, best.separators, keep)


class _Candidate(NamedTuple):
    separators: dict[int, set[int]]
    work: float
    peak: float


def _cells(sizes: Sequence[int], variables: Iterable[int]) -> int:
    return math.prod(sizes[variable] for variable in variables)


def _tree(sizes: Sequence[int], separators: dict[int, set[int]], keep: Scope) -> Tree:
    rank = {variable: position for position, variable in enumerate([*separators, *keep])}
    scopes = [(own, *sorted(separator, key=rank.__getitem__)) for own, separator in separators.items()]
    return Tree(tuple(sizes), (*scopes, keep))


def _eliminate(sizes: Sequence[int], neighbours: list[set[int]], limit: int, keep: Scope) -> dict[int, set[int]]:
    """Return each variable's separator, in the order of greedy minimum fill.

    Ties go to the lower subtree, since a shallow tree takes fewer passes to fit.
    """
    heights = [0] * len(sizes)

    def cost(variable: int) -> tuple[float, int, float, int]:
        around = neighbours[variable]
        if len(around) >= MAX_SCOPE:
            return math.inf, 0, math.inf, variable
        cells = sizes[variable] * math.prod(sizes[other] for other in around)
        fill = sum(len(around - neighbours[other]) - 1 for other in around) if cells <= limit else math.inf
        return fill, heights[variable], cells, variable

    costs = {variable: cost(variable) for variable in range(len(sizes)) if variable not in keep}
    queue = sorted(costs.values())
    separators: dict[int, set[int]] = {}
    total = 0.0
    while costs:
        entry = heapq.heappop(queue)
        fill, height, cells, variable = entry
        if costs.get(variable) != entry:
            continue  # The variable has been queued again with a newer cost.
        del costs[variable]
        around = separators[variable] = neighbours[variable]
        total += cells
        if total > limit:
            raise Overflow({variable, *around})
        changed = set(around)
        for other in around:
            neighbours[other].discard(variable)
            heights[other] = max(heights[other], height + 1)
            if fill:
                for joined in around - neighbours[other] - {other}:
                    changed |= neighbours[other] & neighbours[joined]
                    neighbours[other].add(joined)
        for other in changed:
            if other in costs:
                costs[other] = cost(other)
                heapq.heappush(queue, costs[other])
    return separators
