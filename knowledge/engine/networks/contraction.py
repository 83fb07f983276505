"""Variable elimination in plain numbers, for one question. A step is one matrix product, so no clique is ever built."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knowledge.engine.elimination import Array
from knowledge.engine.tree import MAX_SCOPE, Scope

Table = tuple[Scope, Array]
"""Some variables, and an array with an axis for each."""

MAX_AXES = 52
"""A table has at most as many axes as numpy's einsum can name."""

_SMALL = 4000
"""Up to this many cells, one call of einsum costs less than planning it."""

_MOST_OPERANDS = 16
_PRODUCTS_PER_CELL = 12
"""A matrix product multiplies about so many numbers in the time that it takes to write one."""


class Step(NamedTuple):
    """Multiplies the tables on each side, then the two sides, and sums over all variables but `kept`."""

    left: list[int]
    right: list[int]
    kept: set[int]


@dataclass(frozen=True)
class Plan:
    """Steps that refer to tables by number. The given tables come first, and each step's result takes the next number.

    `work` is the cells that it computes, and `peak` the most that it holds at once.
    """

    steps: list[Step]
    work: float
    peak: float


def sum_out_small(sizes: Sequence[int], tables: Iterable[Table], order: Sequence[int], keep: Scope) -> list[Table]:
    """Return the tables after summing out those variables of `order` that need only a small table."""
    last = len(order)
    rank = dict(zip(order, range(last), strict=True)) | dict.fromkeys(keep, last)
    buckets: list[list[Table]] = [[] for _ in range(last + 1)]
    place, size = rank.__getitem__, sizes.__getitem__
    for table in tables:
        buckets[min(map(place, table[0])) if table[0] else last].append(table)
    waiting: set[int] = set()
    for variable, bucket in zip(order, buckets, strict=False):
        labels = {variable: 0}
        operands: list = []
        for scope, array in bucket:
            operands += array, [labels.setdefault(each, len(labels)) for each in scope]
        crowded = len(bucket) > _MOST_OPERANDS or len(labels) > MAX_SCOPE
        if crowded or variable in waiting or math.prod(map(size, labels)) > _SMALL:
            waiting.update(labels)
            buckets[last] += bucket
        else:
            scope = tuple(labels)[1:]
            summed = np.einsum(*operands, [*range(1, len(labels))])
            buckets[min(map(place, scope)) if scope else last].append((scope, summed))
    return buckets[last]


def plan(sizes: Sequence[int], scopes: Sequence[Scope], order: Iterable[int], keep: Scope) -> Plan:
    """Return a step for each variable of `order`, and a last one that multiplies what is left, over `keep`."""

    def cells(variables: Iterable[int]) -> int:
        return math.prod(map(sizes.__getitem__, variables))

    sets, counts = [set(scope) for scope in scopes], [cells(scope) for scope in scopes]
    holding: dict[int, set[int]] = {}
    for number, scope in enumerate(scopes):
        for variable in scope:
            holding.setdefault(variable, set()).add(number)
    unused = set(range(len(scopes)))
    steps = []
    work, held, peak = 0.0, sum(counts), 0
    for variable in order:
        if not (bucket := set(holding.get(variable, ()))):
            continue
        largest, *others = sorted(bucket, key=counts.__getitem__, reverse=True)
        # Each further table joins the side whose product then stays smaller.
        left, left_scope, left_cells = [largest], sets[largest], counts[largest]
        right, right_scope, right_cells = list[int](), set[int](), 1
        for number in others:
            to_left = left_cells * cells(sets[number] - left_scope)
            to_right = right_cells * cells(sets[number] - right_scope)
            if to_left < to_right:
                left.append(number)
                left_scope, left_cells = left_scope | sets[number], to_left
            else:
                right.append(number)
                right_scope, right_cells = right_scope | sets[number], to_right
        clique, kept = left_scope | right_scope, set()
        if len(clique) > MAX_AXES:
            return Plan([], math.inf, math.inf)
        for other in clique:
            holding[other] -= bucket
            if holding[other] or other in keep:
                holding[other].add(len(sets))
                kept.add(other)
        unused -= bucket
        unused.add(len(sets))
        sets.append(kept)
        counts.append(cells(kept))
        steps.append(Step(left, right, kept))
        work += left_cells * len(left) + right_cells * len(right) + counts[-1] + cells(clique) / _PRODUCTS_PER_CELL
        # A side is copied when it is the product of several tables, and again to make a matrix of it.
        copies = left_cells * min(2, len(left)) + right_cells * min(2, len(right))
        peak = max(peak, held + copies + counts[-1])
        held += counts[-1] - sum(counts[number] for number in bucket)
    steps.append(Step(sorted(unused), [], set(keep)))
    return Plan(steps, work, max(peak, held + 3 * cells(keep)) if len(keep) <= MAX_AXES else math.inf)


def contract(sizes: Sequence[int], tables: Sequence[Table], steps: Sequence[Step], keep: Scope) -> Array:
    """Return the product of the tables, summed over all variables but `keep`."""
    held = dict(enumerate(tables))
    for number, step in enumerate(steps, len(tables)):
        held[number] = _joined(
            sizes,
            _product([held.pop(each) for each in step.left]),
            _product([held.pop(each) for each in step.right]),
            step.kept,
        )
    return aligned(held.popitem()[1], keep)


def aligned(table: Table, scope: Sequence[int]) -> Array:
    """Return a view of the table that broadcasts against a table over `scope`."""
    own, array = table
    array = array.transpose([own.index(variable) for variable in scope if variable in own])
    return array[tuple([slice(None) if variable in own else None for variable in scope])]


def _product(tables: list[Table]) -> Table:
    """Return the product of tables that are listed largest first. The smallest are multiplied first."""
    scope, array = tables.pop() if tables else ((), np.ones(()))
    while tables:
        larger, other = tables.pop()
        joint = (*[variable for variable in scope if variable not in larger], *larger)
        scope, array = joint, aligned((scope, array), joint) * other
    return scope, array


def _joined(sizes: Sequence[int], left: Table, right: Table, kept: set[int]) -> Table:
    """Return the product of two tables, summed over all variables but `kept`, as a batch of matrix products."""
    left, right = _summed(left, kept, right[0]), _summed(right, kept, left[0])
    if not right[0]:
        return left[0], left[1] * right[1]
    shared = [variable for variable in left[0] if variable in right[0]]
    batch = [each for each in shared if each in kept]
    inner = [each for each in shared if each not in kept]
    rows, columns = ([variable for variable in side[0] if variable not in shared] for side in (left, right))
    # There are b products of an m × k matrix and a k × n matrix.
    b, k, m, n = (math.prod([sizes[variable] for variable in part]) for part in (batch, inner, rows, columns))

    def arranged(table: Table, variables: list[int], *shape: int) -> Array:
        return table[1].transpose([table[0].index(variable) for variable in variables]).reshape(shape)

    if k * m * n < 64 < b:
        # Many tiny matrices: a call of BLAS for each would cost more than the arithmetic.
        scope = (*rows, *columns, *batch)
        first, second = arranged(left, inner + rows + batch, k, m, b), arranged(right, inner + columns + batch, k, n, b)
        result = np.einsum("kmb,knb->mnb", first, second)
    else:
        scope = (*batch, *rows, *columns)
        result = arranged(left, batch + rows + inner, b, m, k) @ arranged(right, batch + inner + columns, b, k, n)
    return scope, result.reshape([sizes[variable] for variable in scope])


def _summed(table: Table, kept: set[int], needed: Scope) -> Table:
    """Return the table summed over the variables that are neither `kept` nor `needed` by the other table."""
    scope, array = table
    axes = [axis for axis, variable in enumerate(scope) if variable in kept or variable in needed]
    if len(axes) == len(scope):
        return table
    # Over short axes, einsum is several times quicker than sum.
    operands: list = [array, range(len(scope)), axes]
    return tuple(scope[axis] for axis in axes), np.einsum(*operands)
