"""Whether the rules were induced from the very patients that they are about to be judged on."""

from collections.abc import Mapping

import numpy as np

from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.clinical.cases import Cases
from knowledge.learning.counts import CohortCounts, Tally, cohorts_of, count
from knowledge.tables import fingerprint

MIN_PAIRS = 10
"""With fewer pairs of findings in common, two cohorts are taken to be different."""

# A few patients can fit within a large cohort's counts by chance. So a fit counts only if one of these holds.
MIN_SHARE = 0.25
"""The smaller cohort is at least this share of the larger."""
MIN_NOVELTIES = 5
"""Other patients, as many as the smaller cohort has, would show this many combinations that the larger lacks."""


def counted_in(base: KnowledgeBase, cases: Cases) -> tuple[str, ...]:
    """Return the names of the cohorts that hold these patients.

    A cohort does if it has their fingerprint, or if its counts lie within theirs, or theirs within its.
    """
    own = count(cases, base.catalogue, "", fingerprint(cases, base.catalogue))
    return tuple(
        cohort.name for cohort in cohorts_of(base) if cohort.fingerprint == own.fingerprint or _nested(own, cohort)
    )


def _nested(own: CohortCounts, cohort: CohortCounts) -> bool:
    """Return whether the smaller cohort's counts fit within the larger one's.

    If they were different patients, the smaller would show some combination of two findings more often.
    """
    small, large = sorted((own, cohort), key=lambda counts: counts.total)
    same = own.findings.keys() & cohort.findings.keys()
    same = {name for name in same if own.findings[name].states == cohort.findings[name].states}
    if not cohort.pairs:
        # The cohort of the archive's own cases has no counts of pairs, and may lack the newest cases.
        # So this test is lenient: in doubt, an overlap is assumed.
        return _excess([(small.findings[name].counts, large.findings[name].counts) for name in same]) <= 0.1
    pairs = [(small.pairs[p], large.pair(*p)) for p in small.pairs if same.issuperset(p) and large.pair(*p)]
    if len(pairs) < MIN_PAIRS:
        return False
    # Good and Turing: new patients show unseen pairs about as often as the cohort showed pairs just once.
    once = sum(int((table == 1).sum()) for _inner, outer in pairs for table in outer.values())
    if small.total < MIN_SHARE * large.total and once * small.total < MIN_NOVELTIES * large.total:
        return False
    # A corrected copy differs in a few cells. At a like size, other patients differ in far more.
    return _excess(pairs) <= (0.01 if small.total >= 0.9 * large.total else 0)


def _excess(tables: list[tuple[Mapping[str, Tally], Mapping[str, Tally]]]) -> float:
    """The share of the first counts that does not fit into the second."""
    excess = total = 0
    for inner, outer in tables:
        for outcome, table in inner.items():
            excess += int(np.maximum(table - outer.get(outcome, 0), 0).sum())
            total += int(table.sum())
    return excess / total if total else 1.0
