"""P(finding | outcome) from pooled counts.

A small multinomial regression for each finding:

    log P(state | outcome, cohort) = level[state] + cohort[state] + outcome[state] + constant

The cohort's term takes up differences between hospitals, so that only differences *within* a cohort become evidence.
Cases that are recorded with only a group of outcomes enter as a mixture of its members. Normal priors on the terms do
the smoothing.
"""

from dataclasses import dataclass

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.scale import Floats
from knowledge.learning.pooling import Pool

# These four are the standard deviations of the priors, in log odds.
LEVEL = 3.0
COHORT = 1.5
BETWEEN_GROUPS = 1.0
"""For the difference between the target and all other outcomes."""
WITHIN_GROUP = 0.5
"""For the difference between an outcome and the mean of its own side of that divide."""

TREND = 3.0
"""For bands, the prior of an even rise from the first band to the last, as a multiple of the two above."""
BEND = 0.17
"""For bands, the prior of one step's departure from that even rise, as the same kind of multiple."""
LOOSE = 5.0
"""How many times wider the outcomes' priors become where the counts decisively reject the usual ones."""
DECISIVE = 5.0
"""The log Bayes factor that counts as decisive."""

_STEPS = 200
_SETTLED = 1e-10
_LEVEL_REACHED = 1e-14


@dataclass(frozen=True, eq=False)
class _Sample:
    """One stratum's counts of the finding."""

    cohort: int
    shares: Floats
    """How its cases divide among the outcomes."""
    classes: Floats
    """Which states (the columns) make up each class (the rows). `counts` has the cases of each class."""
    counts: Floats


def estimate_margin(pool: Pool, finding: Finding) -> Floats | None:
    """Return P(state | outcome), with a row for each outcome, or None if nobody was examined.

    It is for a hospital that is like all the cohorts taken together.
    """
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
    terms = _outcome_terms(pool, samples)
    logits, evidence = _most_probable(_design(finding, weights, terms), samples)
    loose_logits, loose_evidence = _most_probable(_design(finding, weights, LOOSE * terms), samples)
    if loose_evidence > evidence + DECISIVE:
        logits = loose_logits
    return _over_all_cohorts(pool, logits, weights)


def _over_all_cohorts(pool: Pool, logits: Floats, weights: Floats) -> Floats:
    """Return one table from the logits of each cohort. `weights` are the cohorts' shares of the cases.

    Averaging the cohorts' tables would blur the outcomes' effects. So the logits are averaged, and the table is then
    scaled until each state is as common as it is in the cohorts together.
    """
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
    """Return the terms of the regression (the columns) for each outcome (the rows), scaled by their priors.

    The first sets the target against all other outcomes. Each further one sets an outcome against its own side.
    """
    ill = pool.catalogue.ill
    together = ill[:, None] == ill
    # The terms are measured from the side's mean, so that outcomes which no case tells apart come out alike.
    within = np.eye(len(ill)) - together * pool.shares / (together @ pool.shares)[:, None]
    # Outcomes also stay alike while most cases name only their group, or two cases would define a rare outcome.
    cases = np.array([each.shares * each.counts.sum() for each in samples])
    exact = np.array([np.count_nonzero(each.shares) == 1 for each in samples])
    all_of_side = np.maximum(together @ cases.sum(axis=0), 1)
    told_apart = np.minimum(2 * together @ (exact @ cases) / all_of_side, 1)
    return np.column_stack([BETWEEN_GROUPS * (ill - pool.shares @ ill), WITHIN_GROUP * within * np.sqrt(told_apart)])


def _design(finding: Finding, cohort_shares: Floats, outcome_terms: Floats) -> Floats:
    """Return the design matrix, with axes for the cohorts, outcomes, states and parameters.

    It is scaled so that each parameter's prior is standard normal.
    """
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
    """Return the log posterior, the step that Fisher scoring proposes from here, and the information matrix."""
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
