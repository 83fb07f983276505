"""Several cohorts' counts, laid out under the current catalogue.

An outcome is *coarse* if the record names only a group, such as appendicitis. Such cases are shared out among the
group's members.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.scale import Floats
from knowledge.learning.counts import CohortCounts, FindingCounts

Mask = NDArray[np.bool_]

PRIOR_CASES = 10
"""How many cases the prior is worth when a coarse outcome is shared out among its members."""


@dataclass(frozen=True, eq=False)
class Stratum:
    """The cases of one cohort that have one recorded outcome."""

    cohort: CohortCounts
    recorded: str
    shares: Floats
    """How its cases divide among the outcomes: wholly to one, or among the members of a group."""


@dataclass(frozen=True, eq=False)
class Alignment:
    """Counted states and current states, both gathered into the finest classes that they have in common.

    With unchanged bands each class is one band. Where an edge has moved, the bands around it form one class.
    """

    counted: Mask
    """Which of the counted states (the columns) belong to each class (the rows)."""
    current: Mask
    """The same for the current catalogue's states."""

    def translate(self, event: Mask) -> tuple[Mask, Mask] | None:
        """Return the counted states in which an event holds, and those in which it fails. None if it splits a class."""
        holds, fails = self.current @ event, self.current @ ~event
        if (holds & fails).any() or not (holds.any() and fails.any()):
            return None
        return holds @ self.counted, fails @ self.counted


class Pool:
    def __init__(self, catalogue: Catalogue, prior: Mapping[str, float], cohorts: Sequence[CohortCounts]) -> None:
        self.catalogue = catalogue
        expected = np.array([prior[outcome] for outcome in catalogue.outcome_names])
        self.strata = tuple(stratum for cohort in cohorts for stratum in _strata(catalogue, expected, cohort))
        self.cases = sum((s.shares * s.cohort.cases[s.recorded] for s in self.strata), np.zeros(len(expected)))
        """How many cases each outcome has."""
        # One more case, divided as the prior is, keeps every outcome possible.
        self.shares: Floats = (self.cases + expected) / (self.cases.sum() + 1)
        """Each outcome's share of the cases."""
        self._alignments = {
            (cohort.name, finding.name): alignment
            for cohort in cohorts
            for finding in catalogue.modelled
            if finding.name in cohort.findings and (alignment := _align(cohort.findings[finding.name], finding))
        }

    def singles(self, finding: Finding) -> Iterator[tuple[Stratum, Alignment, Floats]]:
        """Yield each stratum that has this finding, how its states align, and the cases in each counted state."""
        for stratum in self.strata:
            if alignment := self._alignments.get((stratum.cohort.name, finding.name)):
                counts = stratum.cohort.findings[finding.name].counts.get(stratum.recorded)
                if counts is not None and (alignment.counted @ counts).any():
                    yield stratum, alignment, counts.astype(float)

    def pairs(self, first: Finding, second: Finding) -> Iterator[tuple[Stratum, Alignment, Alignment, Floats]]:
        """Yield each stratum that has both findings, how the states of each align, and the table of its cases."""
        for stratum in self.strata:
            rows = self._alignments.get((stratum.cohort.name, first.name))
            columns = self._alignments.get((stratum.cohort.name, second.name))
            table = stratum.cohort.pair(first.name, second.name).get(stratum.recorded)
            if rows and columns and table is not None:
                yield stratum, rows, columns, table.astype(float)


def _strata(catalogue: Catalogue, prior: Floats, cohort: CohortCounts) -> Iterator[Stratum]:
    exact = np.array([cohort.cases.get(outcome, 0) for outcome in catalogue.outcome_names])
    for recorded in sorted(cohort.cases):
        allowed = cohort.allowed(recorded, catalogue)
        if allowed.any():
            weights = allowed * (exact + PRIOR_CASES * prior / prior[allowed].sum())
            yield Stratum(cohort, recorded, weights / weights.sum())


def _align(counted: FindingCounts, finding: Finding) -> Alignment | None:
    """Return None if the counted states and the current ones have no distinction in common."""
    if bool(counted.edges) != bool(finding.scale):
        return None
    if finding.scale:
        common = np.intersect1d(counted.edges, finding.scale.edges)
        classes = np.arange(len(common) + 1)[:, None]
        then, now = (
            np.searchsorted(common, [-np.inf, *edges], side="right") == classes
            for edges in (counted.edges, finding.scale.edges)
        )
    else:
        names = np.array([state for state in finding.states if state in counted.states], dtype=str)[:, None]
        then, now = names == np.array(counted.states), names == np.array(finding.states)
    return Alignment(then, now) if len(then) > 1 else None
