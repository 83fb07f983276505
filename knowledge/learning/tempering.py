"""How far counted evidence must be discounted for the finished model to be as sure as `evidence_weight` says.

Discounting each counted finding by that weight falls short: stated rules keep their whole weight, and shaping changes
how far related findings count twice. So the spread of the log odds is measured on the fitted rules themselves.
"""

from collections.abc import Callable, Sequence

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.engine import Model
from knowledge.learning.pooling import Pool

PATIENTS = 4000
"""How many patients are drawn to measure the spread on."""
SEED = 1999
CLOSE = 0.005
"""A spread that exceeds the wanted one by no more than this share of it is left as it is."""
LEAST_KEPT = 0.75
"""The smallest share that is kept, as a multiple of `evidence_weight`.

Without this limit, strong stated rules would erase what was counted.
"""
_DECIMALS = 3


class Tempering:
    """Holds the standard deviation of the target's log odds to the share `evidence_weight` of the counted model's."""

    def __init__(self, base: KnowledgeBase, pool: Pool, findings: Sequence[Finding], counted: Model) -> None:
        self._outcome, self._ill = base.catalogue.outcome_variable, base.catalogue.ill
        self._weight, self._counted = base.evidence_weight, counted
        # The patients have the cohorts' mix of outcomes, so that the result does not depend on the site's prior.
        mix, rng = pool.shares / base.prior_shares, np.random.default_rng(SEED)
        drawn = counted.sample(PATIENTS, rng, {self._outcome: mix})
        self._evidence = {self._outcome: np.tile(mix, (PATIENTS, 1))}
        # A finding is known as often as the cohorts record it, or a rare, strong one would discount all the others.
        for finding in findings:
            recorded = sum(counts.sum() for _stratum, _alignment, counts in pool.singles(finding)) / pool.cases.sum()
            states = np.eye(len(finding.states))[drawn[str(finding.variable)]]
            self._evidence[str(finding.variable)] = np.where(rng.random((PATIENTS, 1)) < recorded, states, 1.0)
        self._wanted = self._weight * self._spread(counted)

    def share(self, fitted: Callable[[float], Model | None]) -> float:
        """The share of their log weights that counted findings keep. `fitted` gives the model for a share.

        It is never more than the weight itself. The spread is close to linear in the share, so two trials find it.
        """
        weight, wanted = self._weight, self._wanted
        first = self._spread(fitted(weight) or self._counted)
        if first <= wanted * (1 + CLOSE):
            return weight
        least = LEAST_KEPT * weight
        slope = (first - self._spread(fitted(least) or self._counted)) / (weight - least)
        if slope > 0:
            interpolated = weight - (first - wanted) / slope
            return max(least, round(interpolated, _DECIMALS))
        return weight

    def _spread(self, model: Model) -> float:
        """Return the standard deviation of the target's log odds over the drawn patients."""
        posteriors = model.posteriors(self._outcome, self._evidence).clip(1e-12)
        return float(np.log((posteriors @ self._ill) / (posteriors @ ~self._ill)).std())
