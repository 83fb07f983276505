"""A layered layout from left to right, after Sugiyama: rank, order each layer, then place.

An edge that skips layers gets a slot of its own in each, so that it never runs through a box.
"""

from bisect import bisect_right, insort
from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from statistics import fmean

BOX_HEIGHT = 26.0
LETTER_WIDTH = 7.0
"""A generous mean for 12 px text, since the server cannot measure the reader's font."""
MAX_LETTERS = 40
PADDING = 16.0
ROW_GAP = 8.0
MARGIN = 6.0
SWEEPS = 12

Point = tuple[float, float]


@dataclass(frozen=True)
class Node:
    name: str
    label: str
    marked: bool = False
    """Drawn in bold and filled."""

    @property
    def caption(self) -> str:
        return self.label if len(self.label) <= MAX_LETTERS else f"{self.label[: MAX_LETTERS - 1]}…"


@dataclass(frozen=True)
class Edge:
    tail: str
    head: str
    strength: float = 0.0
    """From 0, a thin line, to 1, the widest."""
    title: str = ""
    marked: bool = False
    """Drawn in a second colour."""


@dataclass(frozen=True)
class Box:
    node: Node
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Route:
    edge: Edge
    points: tuple[Point, ...]
    """From tail to head. It curves only in the gaps between layers."""


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    boxes: tuple[Box, ...]
    routes: tuple[Route, ...]


@dataclass(eq=False)
class _Slot:
    layer: int
    height: float
    before: list["_Slot"] = field(default_factory=list)
    after: list["_Slot"] = field(default_factory=list)
    y: float = 0.0


def lay_out(nodes: Sequence[Node], edges: Sequence[Edge]) -> Layout:
    """The same graph always gives the same picture. Cycles are allowed; an edge from a node to itself is not drawn."""
    edges = [edge for edge in edges if edge.tail != edge.head]
    ranks = _ranks(nodes, edges)
    slots = {node.name: _Slot(ranks[node.name], BOX_HEIGHT) for node in nodes}
    layers: list[list[_Slot]] = [[] for _layer in range(max(ranks.values(), default=0) + 1)]
    for slot in slots.values():
        layers[slot.layer].append(slot)
    chains = [_chain(slots[edge.tail], slots[edge.head], layers) for edge in edges]
    _order(layers)
    height = _place(layers)

    widths = [0.0] * len(layers)
    for node in nodes:
        widths[ranks[node.name]] = max(widths[ranks[node.name]], PADDING + LETTER_WIDTH * len(node.caption))
    lefts = [MARGIN]
    for layer, width in zip(layers[:-1], widths, strict=False):
        # Steep edges need a wider gap to be told apart.
        rise = max((abs(slot.y - other.y) for slot in layer for other in slot.after), default=0)
        lefts.append(lefts[-1] + width + min(max(48, 0.35 * rise), 160))

    def route(edge: Edge, chain: list[_Slot]) -> Route:
        points = [(lefts[slot.layer] + dx, slot.y) for slot in chain for dx in (0, widths[slot.layer])][1:-1]
        return Route(edge, tuple(points if chain[0] is slots[edge.tail] else points[::-1]))

    boxes = (
        Box(node, lefts[slot.layer], slot.y - BOX_HEIGHT / 2, widths[slot.layer], BOX_HEIGHT)
        for node, slot in zip(nodes, slots.values(), strict=True)
    )
    return Layout(lefts[-1] + widths[-1] + MARGIN, height, tuple(boxes), tuple(map(route, edges, chains)))


def _ranks(nodes: Sequence[Node], edges: Sequence[Edge]) -> dict[str, int]:
    """Each node's layer. An edge that would close a cycle is turned round for this."""
    parents: dict[str, list[str]] = {node.name: [] for node in nodes}
    for edge in edges:
        tail, head = (edge.head, edge.tail) if _descends(parents, edge.tail, edge.head) else (edge.tail, edge.head)
        parents[head].append(tail)
    order = list(TopologicalSorter(parents).static_order())
    ranks: dict[str, int] = {}
    for name in order:
        ranks[name] = max((ranks[parent] + 1 for parent in parents[name]), default=0)
    for name in reversed(order):
        # A node with more edges leaving than arriving moves up to its children, which shortens them.
        children = [ranks[child] for child in order if name in parents[child]]
        if len(children) > len(parents[name]):
            ranks[name] = min(children) - 1
    return ranks


def _descends(parents: dict[str, list[str]], name: str, ancestor: str) -> bool:
    seen, pending = {name}, [name]
    while pending:
        unseen = set(parents[pending.pop()]) - seen
        seen |= unseen
        pending += unseen
    return ancestor in seen


def _chain(tail: _Slot, head: _Slot, layers: list[list[_Slot]]) -> list[_Slot]:
    first, last = sorted((tail, head), key=lambda slot: slot.layer)
    chain = [first, *(_Slot(layer, 0) for layer in range(first.layer + 1, last.layer)), last]
    for slot in chain[1:-1]:
        layers[slot.layer].append(slot)
    for left, right in pairwise(chain):
        left.after.append(right)
        right.before.append(left)
    return chain


def _order(layers: list[list[_Slot]]) -> None:
    """Sort each layer by where its neighbours stand, sweeping back and forth, and keep the best order seen."""

    def number(layer: list[_Slot]) -> None:
        for position, slot in enumerate(layer):
            slot.y = (position + 0.5) / len(layer)

    for layer in layers:
        number(layer)
    best, fewest = [list(layer) for layer in layers], _crossings(layers)
    for sweep in range(SWEEPS):
        for layer in layers[1:] if sweep % 2 == 0 else layers[-2::-1]:
            pulls = {slot: (slot.after if sweep % 2 else slot.before) or [slot] for slot in layer}
            layer.sort(key={slot: fmean(other.y for other in others) for slot, others in pulls.items()}.__getitem__)
            number(layer)
        if (crossings := _crossings(layers)) < fewest:
            best, fewest = [list(layer) for layer in layers], crossings
    layers[:] = best


def _crossings(layers: list[list[_Slot]]) -> int:
    total = 0
    for layer in layers:
        seen: list[float] = []
        for _start, end in sorted((slot.y, other.y) for slot in layer for other in slot.after):
            total += len(seen) - bisect_right(seen, end)
            insort(seen, end)
    return total


def _place(layers: list[list[_Slot]]) -> float:
    """Move each slot towards its neighbours as far as its layer's order allows. Returns the height."""
    for layer in layers:
        _pack(layer, [0.0] * len(layer))
    for sweep in range(SWEEPS):
        for layer in layers if sweep % 2 else layers[::-1]:
            _pack(layer, [fmean(other.y for other in slot.before + slot.after or [slot]) for slot in layer])
    slots = [slot for layer in layers for slot in layer]
    top = min((slot.y - slot.height / 2 for slot in slots), default=0)
    for slot in slots:
        slot.y += MARGIN - top
    return max((slot.y + slot.height / 2 for slot in slots), default=0) + MARGIN


def _pack(layer: list[_Slot], wishes: list[float]) -> None:
    """The least-squares positions without overlap: slots that would collide move as one block."""
    offsets = [0.0, *accumulate((upper.height + lower.height) / 2 + ROW_GAP for upper, lower in pairwise(layer))]
    blocks: list[list[float]] = []
    for wish, offset in zip(wishes, offsets, strict=False):
        blocks.append([wish - offset])
        while len(blocks) > 1 and fmean(blocks[-2]) > fmean(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    starts = (start for block in blocks for start in [fmean(block)] * len(block))
    for slot, start, offset in zip(layer, starts, offsets, strict=False):
        slot.y = start + offset
