"""How each finding is distributed in an upload, beside the shipped cohorts: a check on units and codes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.scale import Floats
from knowledge.clinical.cases import Cases
from knowledge.learning.counts import CohortCounts
from knowledge.tables.statements import needs_stating

FEWEST = 10
"""Fewer values say nothing about a distribution."""
FAR = 0.45
"""The distance from every shipped cohort, beyond chance, at which a finding is suspect. Hospitals differ by less.

A distance is roughly the share of patients who would need another value for the distributions to agree.
"""
FAR_FOR_A_UNIT = 0.12
"""From this smaller distance on, a measurement is suspect if reading it in another unit halves the distance."""
CLEAR = 12
"""By how much a shipped cohort's χ² must exceed its degrees of freedom for a finding to have a direction."""
AGAINST = 2
"""The standard errors by which an upload must point the other way."""


@dataclass(frozen=True)
class Spread:
    """One finding's distribution: the number of patients in each band or option, in the upload and in each cohort."""

    finding: str
    edges: tuple[float, ...]
    """The band edges of the shipped counts. Those counts cannot be split again, so the upload uses their bands."""
    own: tuple[int, ...]
    shipped: Mapping[str, tuple[int, ...]]
    is_far: bool = False
    better_unit: str = ""
    points_against: str = ""
    """The name of a shipped cohort in which the finding speaks for the opposite outcome, if there is one."""

    @property
    def is_suspect(self) -> bool:
        return bool(self.is_far or self.better_unit or self.points_against)


def spreads(cases: Cases, catalogue: Catalogue, shipped: Sequence[CohortCounts]) -> Iterator[Spread]:
    for finding in catalogue.findings:
        if cases.examined(finding.name).any():
            yield _spread(finding, cases, catalogue, shipped)


def _spread(finding: Finding, cases: Cases, catalogue: Catalogue, shipped: Sequence[CohortCounts]) -> Spread:
    scale, examined = finding.scale, cases.examined(finding.name)
    edges, tables = _reference(finding, catalogue, shipped)
    size = len(edges) + 1 if scale else len(finding.states)
    values = (cases.limits(finding)[1] if scale else cases.values[finding.name])[examined]
    if scale and finding.name in cases.censored:
        values = np.where(cases.censored[finding.name][examined] > 0, cases.values[finding.name][examined], values)
    states = np.searchsorted(edges, values, side="right") if scale else values
    own = np.bincount(states, minlength=size)
    totals = {name: table.sum(axis=0) for name, table in tables.items()}
    shown = (finding.name, edges, tuple(own.tolist()), {name: tuple(map(int, row)) for name, row in totals.items()})
    if not tables or len(values) < FEWEST:
        return Spread(*shown)

    def distance(counts: np.ndarray) -> float:
        """Return the distance to the nearest cohort: Kolmogorov's for bands, and the total variation for options."""
        gaps = (counts / counts.sum() - total / total.sum() for total in totals.values())
        return min(float(np.abs(gap.cumsum()).max() if scale else np.abs(gap).sum() / 2) for gap in gaps)

    beyond_chance, better_unit = distance(own) - 1 / np.sqrt(len(values)), ""
    for unit in scale.other_units if scale and beyond_chance > FAR_FOR_A_UNIT else ():
        converted = (values + unit.offset) * unit.factor / unit.divisor
        if scale and needs_stating(scale, unit) and np.mean(converted > scale.ceiling) < 0.01:
            counts = np.bincount(np.searchsorted(edges, converted, side="right"), minlength=size)
            better_unit = unit.name if distance(counts) < distance(own) / 2 else better_unit
    sides = _sides(cases.outcomes[examined], catalogue)
    by_side = np.array([np.bincount(states[sides == side], minlength=size) for side in (0, 1)])
    return Spread(*shown, bool(beyond_chance > FAR), better_unit, _opposed(by_side, tables))


def _reference(
    finding: Finding, catalogue: Catalogue, shipped: Sequence[CohortCounts]
) -> tuple[tuple[float, ...], dict[str, Floats]]:
    """Return the band edges, and for each shipped cohort a table of counts: a row with the target and one without."""
    having = [cohort for cohort in shipped if finding.name in cohort.findings]
    edges = tuple(finding.scale.edges) if finding.scale else ()
    if finding.scale:
        counted_edges = (cohort.findings[finding.name].edges for cohort in having)
        edges = next(filter(None, counted_edges), edges)
    tables = {}
    for cohort in having:
        counted = cohort.findings[finding.name]
        if counted.edges != edges or (not edges and set(counted.states) != set(finding.states)):
            continue
        order = list(range(len(edges) + 1)) if edges else [counted.states.index(state) for state in finding.states]
        table = tables[cohort.name] = np.zeros((2, len(order)))
        for recorded, tally in counted.counts.items():
            side = _sides(cohort.allowed(recorded, catalogue)[None], catalogue)[0]
            table[side] += tally[order] if side >= 0 else 0
    return edges, {name: table for name, table in tables.items() if table.any()}


def _sides(outcomes: np.ndarray, catalogue: Catalogue) -> np.ndarray:
    """Return for each case 0 if it has the target, 1 if it has not, and -1 if that is not known."""
    ill, well = outcomes[:, catalogue.ill].any(axis=1), outcomes[:, ~catalogue.ill].any(axis=1)
    return np.where(ill == well, -1, well.astype(int))


def _opposed(own: np.ndarray, tables: Mapping[str, Floats]) -> str:
    """Return the name of the cohort that the upload contradicts, or an empty string.

    The cohort in which the finding tells most gives each band or option a score, its log likelihood ratio. The upload
    contradicts it if its patients without the target score clearly higher than those with it.
    """
    strengths = {name: _chi_square(table) - (table.shape[1] - 1) for name, table in tables.items()}
    name = max(strengths, key=strengths.__getitem__)
    sizes = own.sum(axis=1)
    if strengths[name] < CLEAR or not sizes.all():
        return ""
    shares = (tables[name] + 1) / (tables[name] + 1).sum(axis=1, keepdims=True)
    scores = np.log(shares[0] / shares[1])
    means, pooled = own @ scores / sizes, own.sum(axis=0) / sizes.sum()
    variance = pooled @ (scores - pooled @ scores) ** 2 * (1 / sizes).sum()
    return name if variance > 1e-12 and (means[1] - means[0]) / np.sqrt(variance) > AGAINST else ""


def _chi_square(table: Floats) -> float:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float((((table - expected) ** 2)[expected > 0] / expected[expected > 0]).sum())
