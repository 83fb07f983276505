"""A quicker pass for one target on a tree with small tables, where numpy's cost for each call outweighs the arithmetic.

Each node becomes one small *transfer matrix*, which takes the messages that the node receives to the one that it sends.
So a node costs one product of a matrix and a vector, with nothing to broadcast or reshape.
"""

import math
from collections.abc import Sequence

import numpy as np

from knowledge.engine.elimination import Array, Indices
from knowledge.engine.evidence import Observations, likelihoods
from knowledge.engine.tree import Tree

_MEAN_ENTRIES = 3000
"""The matrices are used only if they have at most so many entries on average."""


class Transfers:
    """The matrices of one tree. `received[node]` has the node's own variable and those of its children's separators."""

    @classmethod
    def if_small(cls, tree: Tree, tables: Sequence[Array]) -> "Transfers | None":
        received = [set(scope[:1]) for scope in tree.scopes]
        for node, parent in enumerate(tree.parents):
            received[parent].update(tree.scopes[node][1:])
        lengths = [math.prod([tree.sizes[variable] for variable in variables]) for variables in received]
        entries = sum(lengths[node] * lengths[parent] for node, parent in enumerate(tree.parents))
        return cls(tree, tables, received) if entries <= _MEAN_ENTRIES * tree.root else None

    def __init__(self, tree: Tree, tables: Sequence[Array], received: Sequence[set[int]]) -> None:
        (self._target,), self._root = tree.scopes[-1], tables[-1].ravel()
        self._nodes = []
        for node, parent in enumerate(tree.parents):
            (own, *separator), table = tree.scopes[node], tables[node]
            size = len(table)
            above = [variable for variable in tree.scopes[parent] if variable in received[parent]]
            columns = _numbered(tree, above, separator)
            # `alone` gives the message of a node that has received none, for each of its own values.
            alone = table.reshape(size, -1).take(columns, axis=1)
            matrix = alone[:, None]
            if len(received[node]) > 1:
                inbox_cells = math.prod([tree.sizes[each] for each in received[node]])
                inbox_cell_of_column = _numbered(tree, separator, received[node])[columns]
                matrix = np.zeros((size, inbox_cells // size, len(columns)))
                matrix[:, inbox_cell_of_column, np.arange(len(columns))] = alone
            self._nodes.append((node, own, parent, alone, matrix, matrix.reshape(-1, len(columns))))

    def collect(self, observations: Observations) -> Array:
        """Return P(target and evidence), for each of the target's values."""
        evidence = observations.seen.get
        inboxes: list[Array | None] = [None] * (len(self._nodes) + 1)
        for node, variable, parent, alone, by_value, matrix in self._nodes:
            seen, inbox = evidence(variable), inboxes[node]
            if seen is None:
                if inbox is None:
                    continue
                message = inbox.dot(matrix)
            elif not isinstance(seen, int):
                if inbox is None:
                    message = seen.ravel().dot(alone)
                else:
                    weighted = inbox.reshape(len(seen), -1) * seen
                    message = weighted.ravel().dot(matrix)
            elif inbox is None:
                message = alone[seen]
            else:
                message = inbox.reshape(len(alone), -1)[seen].dot(by_value[seen])
            before = inboxes[parent]
            inboxes[parent] = message if before is None else before * message
        inbox, seen = inboxes[-1], evidence(self._target)
        joint = self._root if inbox is None else self._root * inbox
        return joint if seen is None else joint * likelihoods(seen, len(joint)).ravel()


def _numbered(tree: Tree, scope: Sequence[int], part: Sequence[int] | set[int]) -> Indices:
    """Return, for each cell of a table over `scope`, its cell in the table over the variables that are in `part`."""
    shape = [tree.sizes[variable] if variable in part else 1 for variable in scope]
    numbers = np.empty([tree.sizes[variable] for variable in scope], dtype=np.intp)
    numbers[...] = np.arange(math.prod(shape)).reshape(shape)
    return numbers.ravel()
