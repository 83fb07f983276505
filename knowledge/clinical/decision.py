"""The cheapest action that the guards leave, for many patients at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import Catalogue
from knowledge.base.guards import Condition, Guard
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.clinical.cases import Cases


@dataclass(frozen=True, eq=False)
class Restrictions:
    """What the guards make of each patient's findings. No probability or cost has a say in it."""

    met: NDArray[np.bool_]
    """Patients by guards: whether the guard's conditions hold."""
    allowed: NDArray[np.bool_]
    """Patients by actions."""
    has_findings: NDArray[np.bool_]
    advisable: NDArray[np.bool_]
    """Whether there is a recommendation at all."""

    def cheapest(self, expected_costs: Floats) -> NDArray[np.intp]:
        """Of actions that cost the same, the first in the catalogue."""
        return np.where(self.allowed, expected_costs, np.inf).argmin(axis=1)

    def choose(self, expected_costs: Floats) -> NDArray[np.intp]:
        """The index of each recommended action, or -1."""
        return np.where(self.advisable, self.cheapest(expected_costs), -1)


def restrictions(base: KnowledgeBase, cases: Cases) -> Restrictions:
    catalogue = base.catalogue
    met = np.zeros((len(cases), len(base.guards)), dtype=bool)
    for index, guard in enumerate(base.guards):
        met[:, index] = applies(guard, catalogue, cases)
    allowed = ~(met @ base.withheld_by_guard)
    has_findings = np.zeros(len(cases), dtype=bool)
    for finding in catalogue.modelled:
        if finding.name in cases.values:
            has_findings |= cases.examined(finding.name)
    return Restrictions(met, allowed, has_findings, has_findings & allowed.any(axis=1))


def applies(guard: Guard, catalogue: Catalogue, cases: Cases) -> NDArray[np.bool_]:
    """Which patients meet its conditions, before looking at `when_advised`."""
    met = np.full(len(cases), not guard.any_of)
    for condition in guard.any_of:
        met |= _holds(condition, catalogue, cases)
    for condition in guard.all_of:
        met &= _holds(condition, catalogue, cases)
    return met


def _holds(condition: Condition, catalogue: Catalogue, cases: Cases) -> NDArray[np.bool_]:
    """A value such as “>60” meets a test if any number that it allows would: guards err towards care."""
    test, value = condition.test, condition.value
    if value is None:
        return ~cases.examined(condition.finding)
    finding = catalogue.finding(condition.finding)
    if isinstance(value, str):
        present = cases.has(finding, value)
        return present if test == "is" else ~present
    low, high = cases.limits(finding)
    if test == "below":
        return low < value
    return high >= value if test == "from" else high > value
