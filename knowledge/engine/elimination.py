"""Variable elimination on a junction tree (see `tree`), exact and in logarithms, so that nothing underflows.

Every table has a last axis for a batch of patients or of models. That axis has length 1 if all share the table.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from knowledge.engine.tree import Scope, Tree

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
LogFactor = tuple[Scope, Array]
"""Some variables, and a table of logarithms with an axis for each of them and one for the batch."""

LOWEST = -1e300
"""Stands in for log 0 where it is subtracted, so that impossible cells stay at log 0 and never turn NaN."""


def log(table: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(table)


def sum_by(groups: Indices, values: Array, size: int = 0) -> Array:
    """Return the sum of the values in each of at least `size` numbered groups."""
    return np.bincount(groups, values, size).astype(float, copy=False)


def log_sum(table: Array) -> Array:
    """Return the logarithm of the sum over the first axis, for a table of logarithms."""
    if table.size < 200:
        return np.logaddexp.reduce(table, axis=0)
    peak = np.maximum(table.max(axis=0), LOWEST)
    return peak + log(np.exp(table - peak).sum(axis=0))


def eliminate(tree: Tree, factors: Iterable[LogFactor], *, maximise: bool = False) -> list[Array]:
    """Return a table for each node that together equal the product of the factors.

    Each is log P(the node's own variable | its separator), and the root's holds what remains. With `maximise`, each
    variable is maximised out instead of summed out.
    """
    tables = [np.zeros((*shape, 1)) for shape in tree.shapes]
    for scope, table in factors:
        node = tree.home(scope)
        axes = sorted(range(len(scope)), key=lambda axis: tree.rank[scope[axis]])
        tables[node] = tables[node] + table.transpose(*axes, -1).reshape(*tree.aligned(scope, node), -1)
    for node, parent in enumerate(tree.parents):
        message = tables[node].max(axis=0) if maximise else log_sum(tables[node])
        tables[node] = tables[node] - np.maximum(message, LOWEST)
        tables[parent] = tables[parent] + message.reshape(*tree.message_shapes[node], -1)
    return tables


def node_marginals(tree: Tree, conditionals: Sequence[Array]) -> list[Array]:
    """Return the joint distribution of each node's scope. The tree's root must have no variable."""
    joints = [np.ones(1)] * len(tree.scopes)
    for node in reversed(range(tree.root)):
        parent = tree.parents[node]
        others = [axis for axis, other in enumerate(tree.scopes[parent]) if other not in tree.scopes[node]]
        joints[node] = np.exp(conditionals[node]) * joints[parent].sum(axis=tuple(others))
    return joints


def descend(tree: Tree, conditionals: Sequence[Array], n: int, rng: np.random.Generator | None) -> list[Indices]:
    """Return n values for each variable, chosen from the root down: at random, or without `rng` the likeliest."""
    chosen = [np.zeros(n, dtype=np.intp)] * len(tree.sizes)
    for node in reversed(range(tree.root)):
        own, *separator = tree.scopes[node]
        table = conditionals[node].reshape(tree.sizes[own], -1)
        columns = np.zeros(n, dtype=np.intp)
        for variable in separator:
            columns = columns * tree.sizes[variable] + chosen[variable]
        if rng is None:
            chosen[own] = table[:, columns].argmax(axis=0)
        else:
            cumulative = np.exp(table).cumsum(axis=0)[:, columns]
            chosen[own] = (cumulative[:-1] <= rng.random(n) * cumulative[-1]).sum(axis=0)
    return chosen
