"""One question about a model, compiled once and then answered for any evidence."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from knowledge.engine.elimination import Array, LogFactor, eliminate, log_sum
from knowledge.engine.errors import ImpossibleEvidence
from knowledge.engine.evidence import Observations, likelihoods
from knowledge.engine.transfers import Transfers
from knowledge.engine.tree import Tree

_SAFE_TOTAL = 1e-150
_SAFE_CEILING = 100.0
"""Likelihoods whose product may exceed e to this power are handled in logarithms."""
_CHUNK_CELLS = 2_000_000
_CHUNK_ROWS = 2048


class Inquiry:
    """Calculates P(the variables at the tree's root | evidence), by passing messages towards the root.

    The tables are conditional distributions directed away from the root, so a branch without evidence sends exactly 1
    and is skipped. The pass multiplies plain numbers and never rescales. No table exceeds 1, so a term that underflows
    cannot matter beside a total above `_SAFE_TOTAL`. Any other case is redone in logarithms.
    """

    def __init__(self, tree: Tree, factors: Sequence[LogFactor]) -> None:
        self._tree = tree
        self._logs = eliminate(tree, factors)
        width = max(table.shape[-1] for table in self._logs)
        tables = [np.exp(table) for table in self._logs]
        self._root = np.broadcast_to(tables[-1], (*tree.shapes[-1], width)).copy()
        self._nodes = [
            (node, tree.scopes[node][0], tables[node], parent, (*tree.message_shapes[node], -1))
            for node, parent in enumerate(tree.parents)
        ]
        self._kept = [(variable, (*tree.aligned([variable], tree.root), -1)) for variable in tree.scopes[-1]]
        self._states = math.prod(tree.shapes[-1])

    def answer_one(self, observations: Observations) -> Array:
        """Return the flattened posterior over the root's variables, for one model and one patient."""
        if observations.ceiling < _SAFE_CEILING:
            joint = self._collect(observations).ravel()
            total = np.add.reduce(joint)
            if total > _SAFE_TOTAL:
                return joint / total
        return self._answer_in_logs(observations)[0].ravel()

    def answer_often(self, observations: Observations) -> Array:
        """Return the same as `answer_one`, for one variable. The first call is slower, and later ones are quicker."""
        if self._transfers and observations.ceiling < _SAFE_CEILING:
            joint = self._transfers.collect(observations)
            total = np.add.reduce(joint)
            if total > _SAFE_TOTAL:
                return joint / total
        return self.answer_one(observations)

    @cached_property
    def _transfers(self) -> Transfers | None:
        return Transfers.if_small(self._tree, [*(node[2] for node in self._nodes), self._root])

    def answer(self, observations: Observations) -> tuple[Array, Array]:
        """Return the (n, states) posteriors and the n log probabilities of the evidence, for n patients or models."""
        if observations.n == 1:
            return self._answer_chunk(observations)
        posteriors, logs = np.empty((observations.n, self._states)), np.empty(observations.n)
        step = max(1, min(_CHUNK_ROWS, _CHUNK_CELLS // self._tree.cells))
        for start in range(0, observations.n, step):
            rows = slice(start, start + step)
            posteriors[rows], logs[rows] = self._answer_chunk(observations.rows(rows))
        return posteriors, logs

    def _answer_chunk(self, observations: Observations) -> tuple[Array, Array]:
        if observations.ceiling < _SAFE_CEILING:
            joint = self._collect(observations).reshape(self._states, -1)
            totals = joint.sum(axis=0)
            if totals.min() > _SAFE_TOTAL:
                return (joint / totals).T, np.log(totals)
        return self._answer_in_logs(observations)

    def _answer_in_logs(self, observations: Observations) -> tuple[Array, Array]:
        tree = self._tree
        factors = [*zip(tree.scopes, self._logs, strict=True), *observations.log_factors(tree.sizes)]
        joint = eliminate(tree, factors)[-1].reshape(self._states, -1)
        totals = log_sum(joint)
        if totals.min() == -np.inf:
            raise ImpossibleEvidence
        return np.exp(joint - totals).T, totals

    def _collect(self, observations: Observations) -> Array:
        """Return P(the root's variables and the evidence).

        A node's *inbox* is the product of its children's messages. Its first axis is the node's own variable.
        """
        evidence = observations.seen
        inboxes: dict[int, Array] = {}
        for node, variable, table, parent, shape in self._nodes:
            seen, inbox = evidence.get(variable), inboxes.get(node)
            if seen is None:
                if inbox is None:
                    continue
                message = _sum_product(table, inbox)
            elif isinstance(seen, int):
                message = table[seen] if inbox is None else table[seen] * inbox[seen]
            elif inbox is None:
                message = _weigh(table, seen)
            else:
                along_first_axis = seen.reshape(len(seen), *[1] * (table.ndim - 2), -1)
                message = _sum_product(table, inbox * along_first_axis)
            message = message.reshape(shape)
            inboxes[parent] = inboxes[parent] * message if parent in inboxes else message
        root = len(self._nodes)
        joint = self._root * inboxes[root] if root in inboxes else self._root
        for variable, shape in self._kept:
            if variable in evidence:
                joint = joint * likelihoods(evidence[variable], self._tree.sizes[variable]).reshape(shape)
        return joint


def _sum_product(table: Array, inbox: Array) -> Array:
    return np.einsum("k...,k...->...", table, inbox)


def _weigh(table: Array, seen: Array) -> Array:
    """Return the table summed over its first axis, weighted by (values, n) likelihoods. Only one may have a batch."""
    return table.reshape(len(seen), -1).T.dot(seen)
