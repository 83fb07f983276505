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
    """How an event of one finding goes with a condition on another. The arrays have a value for each outcome."""

    event: Mask
    condition: Mask
    log_odds_ratios: Floats
    hits: Floats
    totals: Floats
    """The cases that meet the condition. `hits` are those of them that have the event too."""
    cohorts: tuple[str, ...]


def associations(pool: Pool, first: Finding, second: Finding, rates: tuple[Floats, Floats]) -> list[Association]:
    """Return an association for each matched pair of cuts that was counted. `rates` are the findings' base rates."""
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
    """Return P(A and B) from P(A), P(B) and their log odds ratio."""
    ratio = math.exp(log_odds_ratio)
    linear = 1 + (first + second) * (ratio - 1)
    root = math.sqrt(max(0.0, linear**2 - 4 * ratio * (ratio - 1) * first * second))
    return 2 * ratio * first * second / (linear + root)


def _matched_cuts(first: Finding, second: Finding, rates: tuple[Floats, Floats]) -> list[tuple[Mask, Mask]]:
    """Pair each cut of either finding with the other finding's cut that is about as common.

    A single pair of cuts would put all the dependence at one edge. This spreads it over all bands, with far fewer rules
    than a full table would need.
    """
    events, conditions = cuts(first), cuts(second)
    distances = np.abs((events @ rates[0])[:, None] - conditions @ rates[1]).round(9)
    for_each_event = set(enumerate(distances.argmin(axis=1)))
    for_each_condition = {(i, j) for j, i in enumerate(distances.argmin(axis=0))}
    return [(events[i], conditions[j]) for i, j in sorted(for_each_event | for_each_condition)]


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
            inverse_variance = 1 / (1 / (cells + 0.5)).sum()
            sums += np.outer([a * d / cases, b * c / cases, inverse_variance, a, a + c], stratum.shares)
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
    # By chance alone, Cochran's Q has the mean `freedom`. Three of its standard deviations are allowed beyond that.
    cochrans_q = (weights * (estimates - common) ** 2).sum()
    excess = cochrans_q - freedom - 3 * math.sqrt(2 * freedom)
    if not freedom or excess <= 0:
        return np.full(estimates.shape, common)
    # The variance between the ratios is estimated as by DerSimonian and Laird, and says how far each is trusted.
    spread = excess / (total - (weights**2).sum() / total)
    return common + (estimates - common) * spread * weights / (1 + spread * weights)
