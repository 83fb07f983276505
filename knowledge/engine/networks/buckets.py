"""Bucket elimination in logarithms, where nothing underflows. It also gives draws and most probable explanations.

A variable's *bucket* holds the tables in which it is the first to be eliminated.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from knowledge.engine.elimination import Array, Indices
from knowledge.engine.networks.contraction import MAX_AXES, Table, aligned
from knowledge.engine.ordering import graph_of, separators
from knowledge.engine.tree import Scope


@dataclass(frozen=True)
class Plan:
    """An order of elimination. `work` is the cells that it computes, and `peak` the most that it holds at once."""

    order: list[int]
    work: float
    peak: float


def plan(sizes: Sequence[int], scopes: Sequence[Scope], order: list[int], keep: Scope) -> Plan:
    """Return the cost of this order.

    Every message is held to the end, and making one takes three tables of its size.
    """
    work, messages = 0, [math.prod(sizes[variable] for variable in keep)]
    for variable, around in separators(graph_of(scopes), order):
        if len(around) > MAX_AXES:
            return Plan(order, math.inf, math.inf)
        messages.append(math.prod(sizes[other] for other in around))
        work += 10 * messages[-1] * sizes[variable]
    given = sum(math.prod(sizes[variable] for variable in scope) for scope in scopes)
    return Plan(order, work, 2 * given + sum(messages) + 2 * max(messages))


def fill(
    sizes: Sequence[int], logs: Iterable[Table], order: Sequence[int], keep: Scope, *, maximise: bool = False
) -> tuple[dict[int, list[Table]], Array]:
    """Return each variable's bucket, and the logarithm of the sum, or the maximum, over all variables but `keep`."""
    last = len(order)
    rank = {variable: position for position, variable in enumerate([*order, *keep])}
    buckets: list[list[Table]] = [[] for _ in range(last + 1)]
    for table in logs:
        buckets[min([last, *map(rank.__getitem__, table[0])])].append(table)
    combine = np.maximum if maximise else np.logaddexp
    for own, bucket in zip(order, buckets, strict=False):
        scope = tuple(sorted({each for table in bucket for each in table[0]} - {own}, key=rank.__getitem__))
        parts = sorted((aligned(table, (own, *scope)) for table in bucket), key=np.size)
        message = np.full([sizes[variable] for variable in scope], -np.inf)
        for value in range(sizes[own]):
            combine(message, sum(part[value] for part in parts), out=message)
        buckets[min([last, *map(rank.__getitem__, scope)])].append((scope, message))
    total = sum((aligned(table, keep) for table in buckets[last]), np.zeros([sizes[variable] for variable in keep]))
    return dict(zip(order, buckets, strict=False)), np.asarray(total)


def choose(
    own: int, logs: Iterable[Table], chosen: Mapping[int, Indices], n: int, rng: np.random.Generator | None
) -> Indices:
    """Return n values of the variable `own`: drawn at random, or without `rng` the likeliest.

    `logs` are its tables, and `chosen` has the values of all other variables in them.
    """
    weights = np.zeros((n, 1))
    for scope, table in logs:
        rows = np.moveaxis(table, scope.index(own), -1)
        weights = weights + rows[tuple(chosen[other] for other in scope if other != own)]
    if rng is None:
        return weights.argmax(axis=1)
    cumulative = np.exp(weights - weights.max(axis=1, keepdims=True)).cumsum(axis=1)
    return (cumulative[:, :-1] <= rng.random((n, 1)) * cumulative[:, -1:]).sum(axis=1)
