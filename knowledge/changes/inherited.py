"""Telling the faults that a draft has made from those that it shares with the version that it builds on.

Each draft draws its own patients, so it can come upon an old fault that no earlier search found. The earlier version
is therefore put to the very patients on whom the draft fails.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from knowledge.base.knowledge_base import Knowledge
from knowledge.base.laws import Law
from knowledge.clinical.checks.clinical_sense import Check
from knowledge.clinical.checks.law_breaches import Trial
from knowledge.clinical.checks.law_search import Breaches, priors_of, shrunk
from knowledge.clinical.matching.patient_sets import Mask
from knowledge.clinical.recoding import legend_of, recode

NOISE = 0.005
"""By how much a fault may be larger than in the earlier version without counting as worse."""


def inherited_checks(checks: Iterable[Check], earlier: Iterable[Check]) -> set[str]:
    """Return the names of the broken checks that failed before in the same way, and no less."""
    before = {check.name: check for check in earlier if not check.passed}

    def no_worse(check: Check, old: Check) -> bool:
        if not check.faults:
            return check.detail == old.detail
        return all(size <= old.faults.get(fault, 0) + NOISE for fault, size in check.faults.items())

    return {c.name for c in checks if not c.passed and c.name in before and no_worse(c, before[c.name])}


def newly_breaking(found: Breaches, earlier: Knowledge) -> Trial | None:
    """Return the smallest patient for whom the draft breaks the law and the earlier version kept it, if any."""
    law = found.law
    if law not in earlier.base.laws.laws:
        return found.smallest

    def breaks_only_now(trial: Trial) -> Mask:
        return trial.breaches(law) & ~_broke(trial, law, earlier)

    for trial in filter(None, (found.smallest, *found.patients)):
        if len(rows := np.flatnonzero(~_broke(trial, law, earlier))):
            return shrunk(trial.take(rows[:1]), breaks_only_now)
    return None


def _broke(trial: Trial, law: Law, earlier: Knowledge) -> Mask:
    """Return the patients for whom the earlier version breaks the law, in any of its settings."""
    cases, results = (
        recode(each, legend_of(each, trial.knowledge.catalogue), earlier.catalogue)
        for each in (trial.cases, trial.results)
    )
    lacking = tuple(test.name for test in earlier.base.tests if test.reveals and test.name in trial.unavailable)
    before = Trial(earlier, cases, results, trial.priors, trial.turns, lacking)
    priors = (np.full(len(cases), prior.prevalence) for prior in priors_of(earlier.base))
    return np.asarray(np.any([replace(before, priors=each).breaches(law) for each in priors], axis=0))
