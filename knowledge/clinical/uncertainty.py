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
    """Both for each outcome, and last for appendicitis."""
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
    # Leaving out the resamples beyond an end would leave out the very ones that set it.
    away = rows[1:] - rows[0]
    room = np.where(away > 0, high, low) - rows[0]
    reach = np.divide(room, away, out=np.ones_like(away), where=np.abs(away) > np.abs(room)).min(axis=1)
    return Spread(low, high, probabilities + reach[:, None] * (resampled - probabilities))


def _ensemble(knowledge: Knowledge) -> Ensemble:
    return Ensemble(knowledge.resamples)
