"""How strongly two findings go together in each outcome, as odds ratios.

An odds ratio carries over from one hospital to another far better than a conditional frequency does, and it fits
any margins. That lets counted dependence stand beside published frequencies without contradicting them.
"""

import math
from dataclasses import dataclass

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.scale import Floats
from knowledge.learning.events import cuts
from knowledge.learning.pooling import Mask, Pool


@dataclass(frozen=True, eq=False)
class Association:
    """Between an event of one finding and a condition on another. The arrays are by outcome."""

    event: Mask
    condition: Mask
    log_odds_ratios: Floats
    hits: Floats
    totals: Floats
    """The cases that meet the condition."""
    cohorts: tuple[str, ...]


def associations(pool: Pool, first: Finding, second: Finding, rates: tuple[Floats, Floats]) -> list[Association]:
    """One for each cut of the finding that has more of them. `rates` are the two findings' base rates."""
    found = [
        counted
        for event, condition in _matched_cuts(first, second, rates)
        if (counted := _count(pool, first, second, event, condition))
    ]
    if not found:
        return []
    estimates = np.array([association.log_odds_ratios for association, _weights in found])
    weights = np.array([weights for _association, weights in found])
    return [
        Association(each.event, each.condition, ratios, each.hits, each.totals, each.cohorts)
        for (each, _weights), ratios in zip(found, _shrunk(estimates, weights), strict=True)
    ]


def both(first: float, second: float, log_odds_ratio: float) -> float:
    """P(A and B) from P(A), P(B) and their odds ratio."""
    ratio = math.exp(log_odds_ratio)
    linear = 1 + (first + second) * (ratio - 1)
    root = math.sqrt(max(0.0, linear**2 - 4 * ratio * (ratio - 1) * first * second))
    return 2 * ratio * first * second / (linear + root)


def _matched_cuts(first: Finding, second: Finding, rates: tuple[Floats, Floats]) -> list[tuple[Mask, Mask]]:
    """Each cut with the other finding's cut that is about as common.

    This spreads the dependence over all bands, where one cut would leave a dent, at a fraction of a full table's rules.
    """
    events, conditions = cuts(first), cuts(second)
    distances = np.abs((events @ rates[0])[:, None] - conditions @ rates[1]).round(9)
    pairs = {*enumerate(distances.argmin(axis=1)), *((i, j) for j, i in enumerate(distances.argmin(axis=0)))}
    return [(events[i], conditions[j]) for i, j in sorted(pairs)]


def _count(
    pool: Pool, first: Finding, second: Finding, event: Mask, condition: Mask
) -> tuple[Association, Floats] | None:
    """Mantel and Haenszel's odds ratio over the cohorts for each outcome, and the inverse of its variance."""
    sums = np.zeros((5, len(pool.shares)))
    cohorts: dict[str, None] = {}
    for stratum, rows, columns, table in pool.pairs(first, second):
        sides, ends = rows.translate(event), columns.translate(condition)
        if sides is None or ends is None:
            continue
        (a, b), (c, d) = cells = np.array(sides) @ table @ np.array(ends).T
        if cases := cells.sum():
            sums += np.outer([a * d / cases, b * c / cases, 1 / (1 / (cells + 0.5)).sum(), a, a + c], stratum.shares)
            cohorts[stratum.cohort.name] = None
    concordant, discordant, weights, hits, totals = sums
    if not cohorts:
        return None
    # A quarter on each side keeps the ratio finite where a cell is empty.
    ratios = np.log((concordant + 0.25) / (discordant + 0.25))
    return Association(event, condition, ratios, hits, totals, tuple(cohorts)), weights


def _shrunk(estimates: Floats, weights: Floats) -> Floats:
    """One ratio for all cuts and outcomes, unless they differ by clearly more than chance.

    Chance differences between the outcomes' ratios would be read as evidence about the outcome.
    """
    total = weights.sum()
    common = (weights * estimates).sum() / total
    freedom = np.count_nonzero(weights) - 1
    excess = (weights * (estimates - common) ** 2).sum() - freedom - 3 * math.sqrt(2 * freedom)
    if not freedom or excess <= 0:
        return np.full(estimates.shape, common)
    spread = excess / (total - (weights**2).sum() / total)
    return common + (estimates - common) * spread * weights / (1 + spread * weights)
