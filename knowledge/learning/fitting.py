"""A knowledge base fitted: once as it stands, and again for each resample of its rules."""

from collections.abc import Callable

import numpy as np

from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.engine import fit
from knowledge.learning.resampling import Resampler

RESAMPLES = 40
SEED = 1999


def build(
    base: KnowledgeBase,
    *,
    resamples: int = RESAMPLES,
    version: str = "",
    progress: Callable[[float], None] | None = None,
) -> Knowledge:
    """Return the base with its main fit and its resamples. The same base always gives the same fits.

    If the rules cannot be fitted, the engine's error is raised.
    """
    report = progress or (lambda share: None)
    rule_set = base.rule_set()
    model = fit(rule_set, progress=lambda share: report(share / (resamples + 1)))
    resampler = Resampler(rule_set, model, base.catalogue.outcome_variable)
    refits = []
    for number in range(resamples):
        refits.append(resampler.refit(np.random.default_rng([SEED, number])))
        report((number + 2) / (resamples + 1))
    return Knowledge(base, model, tuple(refits), version)
