"""Synthetic patients, drawn from the model."""

from dataclasses import replace

import numpy as np

from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.clinical.cases import Cases, numbered
from knowledge.clinical.implications import without_contradictions

TESTED = (0.4, 0.1)
"""The share of drawn patients who have had the cost matrix's first test, and the share for each of its other tests."""


def draw_cases(knowledge: Knowledge, n: int, rng: np.random.Generator, prevalence: float | None = None) -> Cases:
    """Synthetic patients from the model, with their outcome and every finding that it covers."""
    base, catalogue = knowledge.base, knowledge.catalogue
    shift = {catalogue.outcome_variable: base.prior_at(prevalence, {}) / base.prior_shares} if prevalence else None
    drawn = knowledge.model.sample(n, rng, shift)
    values: dict[str, np.ndarray] = {}
    for variable, finding in catalogue.by_variable.items():
        states = drawn[variable]
        if finding.scale is None:
            values[finding.name] = states.astype(np.int8)
            continue
        scale = finding.scale
        measured = rng.uniform(scale.bounds[states], scale.bounds[states + 1])
        rounded = np.floor(measured * 10**scale.decimals) / 10**scale.decimals
        # Where rounding has taken a value out of its band, the middle of the band stands in for it.
        usable = (scale.band(rounded) == states) & (rounded > scale.minimum)
        middles = np.array([scale.middle(band) for band in range(len(finding.states))])
        values[finding.name] = np.where(usable, rounded, middles[states])
    outcomes = np.eye(len(catalogue.outcomes), dtype=bool)[drawn[catalogue.outcome_variable]]
    return without_contradictions(catalogue, Cases(numbered(n), values, outcomes))


def draw_patients(knowledge: Knowledge, n: int, rng: np.random.Generator, prevalence: float | None = None) -> Cases:
    """Return synthetic patients who have had only some of the tests. With all done, the advice would never name one."""
    base, cases = knowledge.base, draw_cases(knowledge, n, rng, prevalence)
    for place, test in enumerate(base.cost_matrix().tests):
        undone = rng.random(n) >= TESTED[min(place, 1)]
        cases = cases.blanked(base.catalogue.with_parts(base.test(test).reveals), undone)
    return with_presumed(base, without_contradictions(base.catalogue, cases))


def with_presumed(base: KnowledgeBase, cases: Cases) -> Cases:
    """Return a cohort, in which nobody can be asked, with what the pathway would ask for taken for granted.

    A test that has a presumed result gets it where the record has none. No guard waits for the examination of a
    finding that the whole cohort lacks, and the model still counts that finding as not examined.
    """
    values = dict(cases.values)
    for test in base.tests:
        if test.presumed:
            name = test.reveals[0]
            presumed = base.catalogue.finding(name).states.index(test.presumed)
            values[name] = np.where(cases.examined(name), values.get(name, -1), presumed).astype(np.int8)
    lacking = _lacking_at_bedside(base, cases)
    return replace(cases, values=values, presumed=lacking).without(lacking)


def _lacking_at_bedside(base: KnowledgeBase, cases: Cases) -> frozenset[str]:
    """Return the findings that a guard would have examined at the bedside, and that none of these patients has."""
    bedside = {test.name for test in base.tests if not test.reveals}
    revealed = {name for test in base.tests for name in test.reveals}
    asked = (name for guard in base.guards if bedside.intersection(guard.tests) for name in guard.asks_for)
    return frozenset(name for name in asked if name not in revealed and not cases.examined(name).any())
