"""How far the answer moves when the model is refitted on resampled rules."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.engine import Ensemble

LEVEL = 0.95


@dataclass(frozen=True, eq=False)
class Spread:
    low: Floats
    high: Floats
    """`low` and `high` hold the ends of an interval for each outcome, and then of one for appendicitis."""
    inside: Floats
    """The resamples' outcome probabilities, each drawn toward the estimate until it lies within every interval."""


def interval_of(estimate: Floats, resampled: Floats) -> tuple[Floats, Floats]:
    """The central interval of the resamples along the first axis, stretched to hold the estimate.

    The k-th of m sorted values is taken for the k/(m+1) quantile. The usual (k-1)/(m-1) gives intervals
    that are too narrow with a few dozen resamples.
    """
    ordered = np.sort(resampled, axis=0)
    whole, part = divmod(max((len(ordered) + 1) * (1 - LEVEL) / 2 - 1, 0), 1)
    first = int(whole)
    second = min(first + 1, len(ordered) - 1)
    low = ordered[first] + part * (ordered[second] - ordered[first])
    high = ordered[-1 - first] + part * (ordered[-1 - second] - ordered[-1 - first])
    return np.minimum(low, estimate), np.maximum(high, estimate)


def spread(knowledge: Knowledge, evidence: Mapping[str, Floats], probabilities: Floats) -> Spread | None:
    if not knowledge.resamples:
        return None
    catalogue = knowledge.catalogue
    resampled = knowledge.derived(_ensemble).posterior(catalogue.outcome_variable, evidence)
    rows = np.vstack([probabilities, resampled])
    rows = np.column_stack([rows, rows @ catalogue.ill])
    low, high = interval_of(rows[0], rows[1:])
    # A resample beyond an interval is moved onto its end. Dropping it would drop the very ones that set that end.
    estimate = rows[0]
    distance = rows[1:] - estimate
    room = np.where(distance > 0, high, low) - estimate
    is_beyond = np.abs(distance) > np.abs(room)
    share_kept = np.divide(room, distance, out=np.ones_like(distance), where=is_beyond).min(axis=1)
    return Spread(low, high, probabilities + share_kept[:, None] * (resampled - probabilities))


def _ensemble(knowledge: Knowledge) -> Ensemble:
    return Ensemble(knowledge.resamples)
