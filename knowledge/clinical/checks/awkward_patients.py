"""Seeded patients of every kind, on whom the laws are searched: blanks, ranges, and situations in pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.criteria import Condition, Criteria, Situation
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Scale
from knowledge.clinical.cases import Cases
from knowledge.clinical.implications import without_contradictions
from knowledge.clinical.synthetic import draw_cases

BLANK_SHARES = (0, 0, 0.03, 0.15, 0.6)
"""Each patient draws one of these as the share of their findings that is not examined."""
TESTED = 0.2
"""How often a test of the cost matrix is done."""
UNMODELLED = 0.03
"""How often a finding that only the guards read is entered."""
ARBITRARY = 0.02
"""How often a drawn value is replaced by any other."""
WITH_RANGE = 0.15
"""How often a patient has a measurement turned into a range."""
PREVALENCE = 0.15
"""Most laws are about going home, so most of the patients are well."""

Values = dict[str, np.ndarray]
Demand = tuple[Criteria, Mapping[str, Situation]]
"""Criteria that a patient is to meet, with the situations that they may name."""


def awkward_patients(knowledge: Knowledge, n: int, rng: np.random.Generator) -> tuple[Cases, Cases]:
    """Return the patients as entered, and what any test or examination would find in them."""
    base, catalogue = knowledge.base, knowledge.catalogue
    drawn = draw_cases(knowledge, n, rng, PREVALENCE)
    results: Values = {}
    for finding in catalogue.findings:
        typical = drawn.examined(finding.name) & (rng.random(n) >= ARBITRARY)
        other = _any_values(finding, n, rng)
        results[finding.name] = np.where(typical, drawn.values.get(finding.name, other), other)
    cases, blank_share = replace(drawn, values=results), rng.choice(BLANK_SHARES, n)
    for finding in catalogue.findings:
        cases = cases.blanked([finding.name], rng.random(n) < (blank_share if finding.variable else 1 - UNMODELLED))
    for test in base.tests:
        if test.name in base.cost_matrix().tests:
            cases = cases.blanked(catalogue.with_parts(test.reveals), rng.random(n) >= TESTED)
        elif test.presumed:
            presumed = catalogue.finding(test.reveals[0]).states.index(test.presumed)
            cases.values[test.reveals[0]][rng.random(n) < 0.7] = presumed
    _Shaper(knowledge, cases, rng).impose_pairs()
    return _with_ranges(knowledge, without_contradictions(catalogue, cases), rng), replace(drawn, values=results)


def _any_values(finding: Finding, n: int, rng: np.random.Generator) -> np.ndarray:
    if (scale := finding.scale) is None:
        return rng.integers(len(finding.states), size=n).astype(np.int8)
    return _rounded(scale, scale.bounds[0] + _span(scale) * rng.random(n))


def _span(scale: Scale) -> float:
    return float(scale.bounds[-1] - scale.bounds[0])


def _rounded(scale: Scale, values: np.ndarray) -> np.ndarray:
    least = scale.minimum + scale.minimum_excluded * 10.0**-scale.decimals
    return np.clip(values.round(scale.decimals), least, scale.maximum)


def _with_ranges(knowledge: Knowledge, cases: Cases, rng: np.random.Generator) -> Cases:
    """Turn measurements into ranges. A patient gets at most one, so that it can be compared with its two ends."""
    measured = [finding.name for finding in knowledge.catalogue.findings if finding.scale]
    chosen = np.where(rng.random(len(cases)) < WITH_RANGE, rng.integers(max(len(measured), 1), size=len(cases)), -1)
    sides = rng.choice([-1, 1], len(cases))
    ranges = {name: sides * ((chosen == place) & cases.examined(name)) for place, name in enumerate(measured)}
    return replace(cases, censored={name: side.astype(np.int8) for name, side in ranges.items()})


class _Shaper:
    """Changes patients in place so that they meet criteria. Whether an exception to those applies is left to chance."""

    def __init__(self, knowledge: Knowledge, cases: Cases, rng: np.random.Generator) -> None:
        self._base, self._cases, self._rng = knowledge.base, cases, rng

    def impose_pairs(self) -> None:
        """Make the patients meet situations, guards and the clauses of laws.

        A quarter stay as drawn, and a quarter meet one of these. The rest meet two, and go through as many of the
        possible pairs as there are patients for.
        """
        base, count = self._base, len(self._cases)
        of_guards = {each.name: each for each in base.situations}
        of_laws = {each.name: each for each in base.laws.situations}
        clauses = (clause for law in base.laws.laws for clause in law.clauses)
        demands: Sequence[Demand] = [
            *((each, of_guards) for each in (*base.situations, *base.guards)),
            *((each, of_laws) for each in clauses),
        ]
        if len(demands) < 2:
            return
        # The upper triangle of a table holds each pair of indices once.
        pairs = self._rng.permutation(np.transpose(np.triu_indices(len(demands), 1)))
        quarter = self._rng.integers(4, size=count)
        meets_one, meets_two = quarter == 1, quarter > 1
        # Each patient has the indices of two demands, of which either may be -1 for none.
        chosen = np.full((count, 2), -1)
        chosen[meets_one, 0] = np.arange(meets_one.sum()) % len(demands)
        chosen[meets_two] = self._rng.permuted(np.resize(pairs, (meets_two.sum(), 2)), axis=1)
        for column in chosen.T:
            for index in np.unique(column[column >= 0]).tolist():
                criteria, situations = demands[index]
                self._impose(criteria, situations, np.flatnonzero(column == index))

    def _impose(self, criteria: Criteria, situations: Mapping[str, Situation], rows: np.ndarray) -> None:
        """Make these patients meet all that the criteria require, and one of their alternatives, chosen at random."""
        alternatives: list[Condition | str] = [*criteria.any_of, *criteria.any_when]
        chosen = self._rng.integers(len(alternatives) or 1, size=len(rows))
        every: list[Condition | str] = [*criteria.when, *criteria.all_of]
        wanted = [
            *((each, rows[chosen == place]) for place, each in enumerate(alternatives)),
            *((e, rows) for e in every),
        ]
        for each, own in wanted:
            if len(own) and isinstance(each, str):
                self._impose(situations[each], situations, own)
            elif len(own) and isinstance(each, Condition):
                self._meet(each, own)

    def _meet(self, condition: Condition, rows: np.ndarray) -> None:
        finding, column = self._base.catalogue.finding(condition.finding), self._cases.values[condition.finding]
        test, value, scale = condition.test, condition.value, finding.scale
        if test == "entered":
            column[rows] = _any_values(finding, len(rows), self._rng)
        elif test == "missing":
            column[rows] = np.nan if scale else -1
        elif isinstance(value, str):
            state = finding.states.index(value)
            column[rows] = state if test == "is" else np.where(column[rows] == state, -1, column[rows])
        elif scale and value is not None:
            # Faults hide at the limit, so most values lie on it or just beside it.
            distance = self._rng.random(len(rows)) ** 4 * _span(scale) / 5 + (test != "from") * 10.0**-scale.decimals
            column[rows] = _rounded(scale, value - distance if test == "below" else value + distance)
