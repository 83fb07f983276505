"""A tree's tables laid end to end, so that propagation takes a few array operations for each level."""

import math
from dataclasses import dataclass

import numpy as np

from knowledge.engine.elimination import LOWEST, Array, Indices, sum_by
from knowledge.engine.tree import Tree


@dataclass(frozen=True)
class Level:
    """The nodes at one depth. Indices count from the start of the slice that they point into."""

    cells: slice
    runs: slice
    run_starts: Indices
    run_of_cell: Indices
    ports_above: slice
    port_of_run: Indices
    ports_below: slice
    link_cells: Indices
    link_ports: Indices


@dataclass(frozen=True)
class Beliefs:
    """The result of one propagation: log Z, each cell's log probability within its run, and the probabilities."""

    log_total: float
    log_conditionals: Array
    cells: Array
    ports: Array


class Layout:
    """Numbers the parts of a junction tree whose root has no variable, deepest level first.

    - A *cell* is one entry of a node's table.
    - A *run* is the cells of a node that share their separator's values. They lie side by side.
    - A *port* is one combination of a separator's values at the parent, shared by all children with that separator. The
      last port is the root's.
    - A *link* joins a port to each of the parent's cells that agree with it.
    """

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        depths = [0] * len(tree.scopes)
        for node in reversed(range(tree.root)):
            depths[node] = depths[tree.parents[node]] + 1
        by_depth: list[list[int]] = [[] for _ in range(max(depths))]
        for node in range(tree.root):
            by_depth[-depths[node]].append(node)

        self.starts: dict[int, int] = {}
        self.levels: list[Level] = []
        self.cells = self.runs = self.ports = 0
        self._separators: dict[tuple[int, ...], int] = {}
        for nodes in by_depth:
            self.levels.append(self._lay_out(nodes))
        levels = self.levels
        self.run_of_cell = np.concatenate([level.run_of_cell + level.runs.start for level in levels])
        self.port_of_run = np.concatenate([level.port_of_run + level.ports_above.start for level in levels])
        self.link_cells = np.concatenate([level.link_cells + level.cells.start for level in levels])
        self.link_ports = np.concatenate([level.link_ports + level.ports_below.start for level in levels])

    def axes(self, node: int) -> tuple[int, ...]:
        """Return a node's variables in the order of its cells: the separator, then its own."""
        own, *separator = self.tree.scopes[node]
        return (*separator, own)

    def tables(self, flat: Array) -> list[Array]:
        """Return the cells as a table for each node, in the form that a model holds."""
        tables = []
        for node, shape in enumerate(self.tree.shapes[:-1]):
            cells = flat[self.starts[node] : self.starts[node] + math.prod(shape)]
            tables.append(cells.reshape(-1, shape[0]).T.reshape(*shape, 1).copy())
        return tables

    def propagate(self, log_weights: Array) -> Beliefs:
        """Normalise the product of the cells' weights, and find every cell's and port's probability."""
        logs = log_weights.copy()
        messages: Array = np.zeros(0)
        with np.errstate(divide="ignore"):
            for level in self.levels:
                table = logs[level.cells]
                if len(messages):
                    table += sum_by(level.link_cells, messages[level.link_ports], len(table))
                peaks = np.maximum(np.maximum.reduceat(table, level.run_starts), LOWEST)
                table -= peaks[level.run_of_cell]
                sums = np.log(np.add.reduceat(np.exp(table), level.run_starts))
                table -= np.maximum(sums, 0)[level.run_of_cell]
                messages = sum_by(level.port_of_run, peaks + sums)
        cells, ports = np.exp(logs), np.ones(self.ports)
        for level in reversed(self.levels):
            table = cells[level.cells]
            table *= ports[level.ports_above][level.port_of_run][level.run_of_cell]
            ports[level.ports_below] = sum_by(level.link_ports, table[level.link_cells])
        return Beliefs(float(messages[0]), logs, cells, ports)

    def log_cells(self, beliefs: Beliefs) -> Array:
        """Return the logarithms of the cells' probabilities, which stay accurate where those underflow."""
        logs, ports = beliefs.log_conditionals.copy(), np.full(self.ports, -np.inf)
        ports[-1] = 0
        for level in reversed(self.levels):
            table = logs[level.cells]
            table += ports[level.ports_above][level.port_of_run][level.run_of_cell]
            np.logaddexp.at(ports[level.ports_below], level.link_ports, table[level.link_cells])
        return logs

    def response(self, beliefs: Beliefs, change: Array) -> Array:
        """Return, to first order, how the cells' probabilities follow a change in their log weights."""
        conditionals, result = np.exp(beliefs.log_conditionals), change.copy()
        messages: Array = np.zeros(0)
        for level in self.levels:
            table = result[level.cells]
            if len(messages):
                table += sum_by(level.link_cells, messages[level.link_ports], len(table))
            means = np.add.reduceat(table * conditionals[level.cells], level.run_starts)
            table -= means[level.run_of_cell]
            messages = sum_by(level.port_of_run, means)
        result *= beliefs.cells
        messages = np.zeros(1)
        for level in reversed(self.levels):
            table = result[level.cells]
            table += conditionals[level.cells] * messages[level.port_of_run][level.run_of_cell]
            messages = sum_by(level.link_ports, table[level.link_cells])
        return result

    def _lay_out(self, nodes: list[int]) -> Level:
        """Give the next numbers to the cells, runs and ports of one level, and link it to the level below."""
        tree = self.tree
        first_cell, first_run, first_port = self.cells, self.runs, self.ports
        below, self._separators = self._separators, {}
        lengths: list[int] = []
        ports: list[int] = []
        for node in nodes:
            size, *rest = tree.shapes[node]
            runs, separator = math.prod(rest), tree.scopes[node][1:]
            if separator not in self._separators:
                self._separators[separator] = self.ports - first_port
                self.ports += runs
            self.starts[node] = self.cells
            self.cells += runs * size
            self.runs += runs
            lengths += [size] * runs
            ports += range(self._separators[separator], self._separators[separator] + runs)
        link_cells, link_ports = [np.zeros(0, dtype=np.intp)], [np.zeros(0, dtype=np.intp)]
        for separator, port in below.items():
            parent = tree.home(separator)
            projected = _projection(tree.shapes[parent], tree.aligned(separator, parent))
            link_cells.append(np.arange(len(projected)) + (self.starts[parent] - first_cell))
            link_ports.append(projected + port)
        return Level(
            cells=slice(first_cell, self.cells),
            runs=slice(first_run, self.runs),
            run_starts=np.cumsum([0, *lengths[:-1]]),
            run_of_cell=np.repeat(np.arange(len(lengths)), lengths),
            ports_above=slice(first_port, self.ports),
            port_of_run=np.array(ports),
            ports_below=self.levels[-1].ports_above if self.levels else slice(0, 0),
            link_cells=np.concatenate(link_cells),
            link_ports=np.concatenate(link_ports),
        )


def _projection(shape: tuple[int, ...], separator_shape: tuple[int, ...]) -> Indices:
    """Return, for each cell of a node, the combination of a child's separator that agrees with it."""
    numbered = np.empty(shape, dtype=np.intp)
    numbered[...] = np.arange(math.prod(separator_shape)).reshape(separator_shape)
    return numbered.reshape(shape[0], -1).T.ravel()
