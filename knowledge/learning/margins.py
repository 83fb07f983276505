"""P(finding | outcome) from pooled counts.

A small multinomial regression for each finding:

    log P(state | outcome, cohort) = level[state] + cohort[state] + outcome[state] + constant

The cohort's term takes up differences between hospitals, so that only differences *within* a cohort become evidence.
Cases with a coarse outcome enter as the mixture that they are. Normal priors on the terms do the smoothing.
"""

from dataclasses import dataclass

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.scale import Floats
from knowledge.learning.pooling import Pool

# Standard deviations of the priors, in log odds.
LEVEL = 3.0
COHORT = 1.5
BETWEEN_GROUPS = 1.0
WITHIN_GROUP = 0.5
# The same for bands, as multiples of the last two: the rise from the first band to the last, and a step's own part.
TREND = 3.0
BEND = 0.17
# Where the counts decisively reject these priors, by this log Bayes factor, wider ones take their place.
LOOSE = 5.0
DECISIVE = 5.0

_STEPS = 200
_SETTLED = 1e-10
_LEVEL_REACHED = 1e-14


@dataclass(frozen=True, eq=False)
class _Sample:
    cohort: int
    shares: Floats
    classes: Floats
    counts: Floats


def estimate_margin(pool: Pool, finding: Finding) -> Floats | None:
    """An (outcomes, states) table for a hospital like the cohorts taken together. None if nobody was examined."""
    cohorts: dict[str, int] = {}
    samples = [
        _Sample(
            cohorts.setdefault(stratum.cohort.name, len(cohorts)),
            stratum.shares,
            alignment.current.astype(float),
            alignment.counted @ counts,
        )
        for stratum, alignment, counts in pool.singles(finding)
    ]
    if not samples:
        return None
    sizes = np.bincount([each.cohort for each in samples], [each.counts.sum() for each in samples])
    weights = sizes / sizes.sum()
    designs = [_design(finding, weights, looseness * _outcome_terms(pool, samples)) for looseness in (1, LOOSE)]
    (logits, evidence), (loose_logits, loose_evidence) = (_most_probable(design, samples) for design in designs)
    if loose_evidence > evidence + DECISIVE:
        logits = loose_logits
    # Averaging the cohorts' tables would blur the effects. So the effects stay, and only the level is averaged.
    level = pool.shares @ np.tensordot(weights, _softmax(logits), axes=1)
    table = _softmax(np.tensordot(weights, logits, axes=1))
    for _sweep in range(_STEPS):
        factors = level / (pool.shares @ table)
        table = table * factors
        table /= table.sum(axis=1, keepdims=True)
        if np.abs(factors - 1).max() < _LEVEL_REACHED:
            break
    return table


def _outcome_terms(pool: Pool, samples: list[_Sample]) -> Floats:
    """(outcomes, terms): appendicitis against none, then each outcome against its group."""
    ill = pool.catalogue.ill
    together = ill[:, None] == ill
    # Measured from the group's mean, so that outcomes which no case tells apart come out alike.
    within = np.eye(len(ill)) - together * pool.shares / (together @ pool.shares)[:, None]
    # They also stay close while most of the group is coarse, or two local cases would define a rare outcome.
    cases = np.array([each.shares * each.counts.sum() for each in samples])
    exact = np.array([np.count_nonzero(each.shares) == 1 for each in samples])
    told_apart = np.minimum(2 * together @ (exact @ cases) / np.maximum(together @ cases.sum(axis=0), 1), 1)
    return np.column_stack([BETWEEN_GROUPS * (ill - pool.shares @ ill), WITHIN_GROUP * within * np.sqrt(told_apart)])


def _design(finding: Finding, cohort_shares: Floats, outcome_terms: Floats) -> Floats:
    """(cohorts, outcomes, states, parameters), scaled so that each parameter's prior is standard normal."""
    cohort_terms = np.column_stack(
        [np.full(len(cohort_shares), LEVEL), COHORT * (np.eye(len(cohort_shares)) - cohort_shares)]
    )
    size = len(finding.states)
    by_cohort = np.einsum("ct,sp->cstp", cohort_terms, np.eye(size)).reshape(len(cohort_shares), 1, size, -1)
    by_outcome = np.einsum("ot,sp->ostp", outcome_terms, _shapes(finding)).reshape(1, len(outcome_terms), size, -1)
    cells = (len(cohort_shares), len(outcome_terms), size)
    return np.concatenate([np.broadcast_to(part, (*cells, part.shape[-1])) for part in (by_cohort, by_outcome)], -1)


def _shapes(finding: Finding) -> Floats:
    """How an outcome may tilt the states: options freely, bands along a line that bends only as the counts demand."""
    size = len(finding.states)
    if not finding.scale:
        return np.eye(size)
    steps = np.arange(size)[:, None] > np.arange(size - 1)
    shapes = np.column_stack([TREND * steps.mean(axis=1), BEND * steps])
    return shapes - shapes.mean(axis=0)


def _softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def _most_probable(design: Floats, samples: list[_Sample]) -> tuple[Floats, float]:
    """The logits by Fisher scoring, with a step halved if it overshoots, and Laplace's estimate of the log evidence."""
    parameters = np.zeros(design.shape[-1])
    value, step, information = _score(design, samples, parameters)
    for _attempt in range(_STEPS):
        if np.abs(step).max() < _SETTLED:
            break
        step = step / max(1.0, np.abs(design @ step).max() / 2)
        tried = _score(design, samples, parameters + step)
        if tried[0] >= value - 1e-12 * abs(value):
            parameters, (value, step, information) = parameters + step, tried
        else:
            step = step / 2
    return design @ parameters, value - np.linalg.slogdet(information)[1] / 2


def _score(design: Floats, samples: list[_Sample], parameters: Floats) -> tuple[float, Floats, Floats]:
    """The log posterior, the step that scoring proposes from here, and the information."""
    tables = _softmax(design @ parameters)
    slopes = tables[..., None] * (design - np.einsum("cos,cosp->cop", tables, design)[:, :, None])
    value, gradient, information = -parameters @ parameters / 2, -parameters, np.eye(len(parameters))
    for sample in samples:
        expected = sample.classes @ (sample.shares @ tables[sample.cohort])
        slope = sample.classes @ np.einsum("o,osp->sp", sample.shares, slopes[sample.cohort])
        # An option that was added later had no chance to be counted, so the classes are shares of the rest.
        log_slope = slope / expected[:, None] - slope.sum(axis=0) / expected.sum()
        expected = expected / expected.sum()
        value += sample.counts @ np.log(expected)
        gradient = gradient + sample.counts @ log_slope
        information += sample.counts.sum() * (log_slope.T * expected) @ log_slope
    return float(value), np.linalg.solve(information, gradient).astype(float), information
