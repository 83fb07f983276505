"""The dependency graph: which pairs of findings go together by more than the outcome explains.

This is forward covariance selection on the correlations within each cohort and outcome. A pair is judged by what the
edges chosen so far leave unexplained, so two findings that merely share a neighbour get no edge.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.scale import Floats
from knowledge.learning.pooling import Pool

PENALTY = 4.0
"""An edge's chi-square must pass this multiple of log(cases): Schwarz's criterion for a ratio in each outcome."""
WEAKEST = 0.15
"""The least unexplained correlation that is worth its rules, however many cases show it."""
MAX_CLIQUE = 150
"""The most combinations of findings in one table of the model, which bounds the time that each answer takes."""
_FEWEST_CASES = 10
_STRONGEST = 0.95

Edge = tuple[Finding, Finding]


@dataclass(frozen=True, eq=False)
class _Correlations:
    """The correlation of two findings within each recorded outcome, and the cases that each rests on."""

    values: Floats
    cases: Floats

    def unexplained(self, implied: float) -> tuple[float, float]:
        """The mean squared distance from an implied correlation, less what chance adds, and its chi-square."""
        total = self.cases.sum()
        # On Fisher's z scale, a correlation's variance is the inverse of its `cases`.
        distances = np.arctanh(self.values) - math.atanh(implied)
        common = total * (self.cases @ distances / total) ** 2
        # Dependence that differs by outcome counts as far as it exceeds chance by a wide margin.
        differing = max(0.0, self.cases @ distances**2 - common - 3 * (len(distances) - 1))
        return (common + differing) / total, common + differing

    @property
    def mean(self) -> float:
        return float(self.cases @ self.values / self.cases.sum())


def find_graph(pool: Pool, findings: tuple[Finding, ...], linked: set[frozenset[str]]) -> tuple[Edge, ...]:
    """Return the edges, the best supported first.

    `linked` are the pairs of variables that stated rules already tie together.
    """
    sizes = {variable: len(states) for variable, states in pool.catalogue.states.items()}
    names = {
        (i, j): frozenset({str(a.variable), str(b.variable)}) for (i, a), (j, b) in combinations(enumerate(findings), 2)
    }
    observed = {pair: found for pair in names if (found := _correlations(pool, findings[pair[0]], findings[pair[1]]))}
    matched = {pair: found.mean for pair, found in observed.items() if names[pair] in linked}
    # `matched` holds the correlations that the model reproduces so far, and `implied` what follows for all pairs.
    candidates = [pair for pair in observed if pair not in matched]
    links, chosen = set(linked), []
    limit = max(MAX_CLIQUE, _largest_clique(links, sizes))
    implied = _completed(np.eye(len(findings)), matched)
    least_chi_square = PENALTY * math.log(max(pool.cases.sum(), _FEWEST_CASES))
    while candidates:
        gains = {pair: observed[pair].unexplained(implied[pair]) for pair in candidates}
        worthwhile = [
            pair
            for pair, (squared, chi_square) in gains.items()
            if squared >= WEAKEST**2 and chi_square >= least_chi_square
        ]
        if not worthwhile:
            break
        best = max(worthwhile, key=lambda pair: round(gains[pair][1], 6))
        candidates.remove(best)
        if _largest_clique(links | {names[best]}, sizes) <= limit:
            links.add(names[best])
            chosen.append((findings[best[0]], findings[best[1]]))
            matched[best] = observed[best].mean
            implied = _completed(implied, matched)
    return tuple(chosen)


def _correlations(pool: Pool, first: Finding, second: Finding) -> _Correlations | None:
    """Return the correlations of the two findings' classes, or None if too few cases vary in both.

    Each cohort is centred on its own means, or differences between hospitals would look like dependence.
    """
    sums: dict[str, Floats] = {}
    for stratum, rows, columns, counted in pool.pairs(first, second):
        table = rows.counted @ counted @ columns.counted.T
        if (cases := table.sum()) < _FEWEST_CASES:
            continue
        x, y = (_centred(table.sum(axis=axis)) for axis in (1, 0))
        products, x_squares, y_squares = x @ table @ y, x**2 @ table.sum(axis=1), y**2 @ table.sum(axis=0)
        # The variance of Fisher's z is 1 / (cases - 3).
        moments = np.array([products, x_squares, y_squares, cases - 3])
        sums[stratum.recorded] = sums.get(stratum.recorded, 0) + moments
    varying = np.array([moments for moments in sums.values() if min(moments[1:3]) > 1])
    if not len(varying):
        return None
    values = varying[:, 0] / np.sqrt(varying[:, 1] * varying[:, 2])
    return _Correlations(values.clip(-_STRONGEST, _STRONGEST), varying[:, 3])


def _centred(counts: Floats) -> Floats:
    ranks = np.arange(len(counts))
    return ranks - counts @ ranks / counts.sum()


def _completed(start: Floats, matched: dict[tuple[int, int], float]) -> Floats:
    """The correlations that the matched ones imply for all other pairs, by iterative proportional fitting."""
    implied = start
    for _sweep in range(10):
        for pair, value in matched.items():
            block = implied[np.ix_(pair, pair)]
            regression = np.linalg.solve(block, implied[list(pair)]).T
            implied = implied + regression @ (np.array([[1, value], [value, 1]]) - block) @ regression.T
    scale = np.sqrt(implied.diagonal())
    return implied / np.outer(scale, scale)


def _largest_clique(links: set[frozenset[str]], sizes: dict[str, int]) -> int:
    """Return the size of the largest table that arises when variables are eliminated, the smallest table first."""
    # `near` holds each variable that is left together with its neighbours.
    names = sorted(set().union(*links))
    near = {name: {other for link in links if name in link for other in link} for name in names}
    largest = 0
    while near:
        cells, name = min((math.prod(sizes[other] for other in clique), name) for name, clique in near.items())
        largest, clique = max(largest, cells), near.pop(name) - {name}
        for other in clique:
            near[other] = (near[other] | clique) - {name}
    return largest
