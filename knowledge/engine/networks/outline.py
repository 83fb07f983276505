"""One elimination order for a whole network, from which each question takes an order of its own at little cost."""

import math
from collections.abc import Collection, Sequence

from knowledge.engine.ordering import graph_of, greedy_orders, separators
from knowledge.engine.tree import MAX_SCOPE, Scope


class Outline:
    """An elimination order for the whole network. `cells` is the size of the junction tree that it gives."""

    def __init__(self, sizes: Sequence[int], scopes: Sequence[Scope]) -> None:
        order = next(greedy_orders(sizes, scopes))
        self.rank = {variable: position for position, variable in enumerate(order)}
        self._separators: dict[int, list[int]] = {}
        self.cells = 0.0
        for variable, around in separators(graph_of(scopes), order):
            if len(around) >= MAX_SCOPE:
                self.cells = math.inf
                break
            self._separators[variable] = sorted(around, key=self.rank.__getitem__)
            self.cells += sizes[variable] * math.prod(sizes[other] for other in around)

    def order(self, variables: Collection[int], keep: Scope) -> list[int]:
        """These variables without `keep`, in the order of the junction tree when its root is at the first kept one.

        Only those on the path from there to the old root change places. Variables that the network lacks come last.
        """
        rank, last = dict(self.rank), len(self.rank)
        # Ranks from `last` upwards are free. The variables on the path take them, those nearest to `keep` the highest.
        node = next((variable for variable in keep if variable in rank), None)
        place = 2 * last
        while node is not None and (around := self._separators.get(node)):
            for variable in around:
                if rank[variable] < last:
                    rank[variable] = place = place - 1
            node = around[0]
        known = sorted([each for each in variables if each in rank and each not in keep], key=rank.__getitem__)
        return known + sorted([each for each in variables if each not in rank and each not in keep])
