"""The search for an elimination order, which goes on for as long as it is likely to save more time than it takes."""

import heapq
import math
import random
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

Graph = dict[int, set[int]]
"""The variables that share a table with each variable."""

_CELLS_PER_TRY = 50_000
"""For each variable, about how many table cells can be computed in the time that one greedy search takes."""

_MOST_TRIES = 200
_MOST_VISITS = 60_000
"""Variables times tries: a few seconds."""

_BEYOND_REACH = 10_000
"""No further try makes up for the first three missing the limit by this factor."""

_HOPELESS = 2.0**60
"""A greedy search gives up at a table of more cells than this."""


class Costed(Protocol):
    """A plan of calculation. `work` is the cells that it computes, and `peak` the most that it holds at once."""

    @property
    def work(self) -> float: ...

    @property
    def peak(self) -> float: ...


Plan = TypeVar("Plan", bound=Costed)


def graph_of(scopes: Iterable[Collection[int]]) -> Graph:
    graph: Graph = {}
    for scope in scopes:
        for variable in scope:
            graph.setdefault(variable, set()).update(scope)
    for variable, around in graph.items():
        around.discard(variable)
    return graph


def improved(
    plan: Plan,
    sizes: Sequence[int],
    scopes: Sequence[Collection[int]],
    keep: Collection[int],
    planned: Callable[[list[int]], Plan],
    limit: float,
) -> Plan:
    """Return the best of `plan` and the plans that `planned` makes for other orders.

    A plan that holds at most `limit` cells at once comes first, and then the one with the least work. The effort of the
    search is counted and not timed, so a question gets the same plan on every run.
    """
    count = len({variable for scope in scopes for variable in scope} - {*keep})
    orders = greedy_orders(sizes, scopes, keep)
    most_tries = min(_MOST_TRIES, _MOST_VISITS // max(count, 1), 2 * count)
    for tries in range(1, max(4, most_tries)):
        cheap = plan.peak <= limit and plan.work <= tries**1.5 * count * _CELLS_PER_TRY
        if cheap or (tries > 3 and plan.peak > _BEYOND_REACH * limit):
            break
        plan = min(plan, planned(next(orders)), key=lambda each: (max(each.peak, limit), each.work))
    return plan


def greedy_orders(
    sizes: Sequence[int], scopes: Iterable[Collection[int]], keep: Collection[int] = ()
) -> Iterator[list[int]]:
    """Yield orders of all variables but `keep`, without end.

    The first is by weighted minimum fill, and the second by minimum fill. Then both alternate, with random noise. A
    variable's *fill* is the edges that its elimination adds between its neighbours.
    """
    graph, rng = graph_of(scopes), random.Random(0)
    weighted = {variable: min(sizes[variable], 24) for variable in graph}
    noise = 0.0
    while True:
        for weights in (weighted, dict.fromkeys(graph, 1)):
            bias = {variable: 1 + noise * rng.random() for variable in graph}
            yield _greedy(sizes, {variable: set(around) for variable, around in graph.items()}, keep, weights, bias)
        noise = rng.choice((0.1, 0.5, 1.5))


def separators(graph: Graph, order: Iterable[int]) -> Iterator[tuple[int, set[int]]]:
    """Yield each variable in turn, with its neighbours at the time of its elimination. This empties the graph."""
    for variable in order:
        around = graph.pop(variable)
        yield variable, around
        for other in around:
            graph[other] |= around
            graph[other] -= {variable, other}


def _greedy(
    sizes: Sequence[int], graph: Graph, keep: Collection[int], weights: dict[int, int], bias: dict[int, float]
) -> list[int]:
    """Return the order that always eliminates the variable of least fill, multiplied by its `bias`.

    An edge weighs the product of its ends' `weights`. Each variable gets as many bits of an integer as its weight, so
    the weight of a set of variables is a count of bits.
    """
    bits, used = {}, 0
    for variable, weight in weights.items():
        bits[variable] = ((1 << weight) - 1) << used
        used += weight
    # `closed` has the bits of each variable together with those of its neighbours.
    closed = {variable: sum(map(bits.__getitem__, around), bits[variable]) for variable, around in graph.items()}

    def cost(variable: int) -> tuple[float, float, int]:
        around, own = graph[variable], closed[variable]
        if len(around) > 64:
            return math.inf, len(around), variable
        fill, cells, everything = 0, sizes[variable], own.bit_count()
        for other in around:
            fill += weights[other] * (everything - (own & closed[other]).bit_count())
            cells *= sizes[other]
        return fill * bias[variable], cells, variable

    costs = {variable: cost(variable) for variable in graph if variable not in keep}
    queue = sorted(costs.values())
    order: list[int] = []
    while costs:
        fill, cells, variable = entry = heapq.heappop(queue)
        if costs.get(variable) is not entry:
            continue  # The variable has been queued again with a newer cost.
        if (fill and cells > _HOPELESS) or fill == math.inf:
            return [*order, *costs]
        del costs[variable]
        order.append(variable)
        around = graph[variable]
        changed = set(around)
        for other in around:
            neighbours = graph[other]
            neighbours.discard(variable)
            closed[other] = (closed[other] | closed[variable]) ^ bits[variable]
            if fill:
                for joined in around - neighbours - {other}:
                    changed |= neighbours & graph[joined]
                    neighbours.add(joined)
        for other in changed:
            if other in costs:
                costs[other] = cost(other)
                heapq.heappush(queue, costs[other])
    return order
