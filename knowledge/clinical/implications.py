"""What the catalogue's contradictions say of a patient: which findings clash, and what follows for the others."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from operator import and_

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import ENTERED, MISSING, Catalogue
from knowledge.base.scale import Floats
from knowledge.clinical.cases import Cases, batch_evidence
from knowledge.clinical.values import Reading

Mask = NDArray[np.bool_]


def contradicted(catalogue: Catalogue, cases: Cases) -> Iterator[tuple[tuple[str, ...], Mask]]:
    """Each contradiction's findings, and the patients who have it."""
    for contradiction in catalogue.contradictions:
        if all(name in cases.values or MISSING in options for name, options in contradiction.items()):
            parts = [_holds(catalogue, cases, name, options) for name, options in contradiction.items()]
            yield tuple(contradiction), np.logical_and.reduce(parts)


def without_contradictions(catalogue: Catalogue, cases: Cases) -> Cases:
    """Return drawn patients with the first finding of each contradiction that they have left out."""
    for names, rows in list(contradicted(catalogue, cases)):
        cases = cases.blanked(names[:1], rows)
    return cases


class Implied:
    """The options that the entered findings leave for those that were not entered. Half a report is completed."""

    def __init__(self, catalogue: Catalogue, entered: Cases) -> None:
        self._catalogue = catalogue
        self._left: dict[str, Mask] = {}
        for contradiction in catalogue.contradictions:
            usable = [n for n, options in contradiction.items() if n in entered.values or MISSING in options]
            if len(usable) < len(contradiction) - 1:
                continue
            known = {name: _holds(catalogue, entered, name, contradiction[name]) for name in usable}
            for name, options in contradiction.items():
                others = [holds for other, holds in known.items() if other != name]
                if len(others) == len(contradiction) - 1 and {ENTERED, MISSING}.isdisjoint(options):
                    self._exclude(name, options, reduce(and_, others, ~entered.examined(name)))
        for name, report in catalogue.completions.items():
            rows = ~entered.examined(name) & (self._left[name].all(axis=1) if name in self._left else True)
            for other in report.keys() - {name}:
                rows &= entered.has(catalogue.finding(other), report[other])
            self._exclude(name, tuple(state for state in catalogue.finding(name).states if state != report[name]), rows)
        values = dict(entered.values)
        for name, left in self._left.items():
            # Findings that leave nothing contradict each other, and imply nothing.
            left[~left.any(axis=1)] = True
            values[name] = np.where(left.sum(axis=1) == 1, left.argmax(axis=1), values.get(name, -1)).astype(np.int8)
        self.cases = replace(entered, values=values)
        """With each finding filled in that has one option left. Guards and scores read these."""

    def _exclude(self, name: str, options: tuple[str, ...], rows: Mask) -> None:
        if np.count_nonzero(rows):
            states = self._catalogue.finding(name).states
            left = self._left.setdefault(name, np.ones((len(rows), len(states)), dtype=bool))
            left &= ~(rows[:, None] & np.array([state in options for state in states]))

    def evidence(self, rows: slice = slice(None)) -> dict[str, Floats]:
        """For the model, which can also use “local or general”."""
        whole = len(range(len(self.cases))[rows]) == len(self.cases)
        evidence = batch_evidence(self._catalogue, self.cases if whole else self.cases.take(rows))
        for name, left in self._left.items():
            if variable := self._catalogue.finding(name).variable:
                evidence[variable] = evidence[variable] * left[rows]
        return evidence

    def readings(self, row: int) -> Mapping[str, Reading]:
        found = {}
        for name, left in self._left.items():
            finding = self._catalogue.finding(name)
            options = tuple(state for state, kept in zip(finding.states, left[row].tolist(), strict=True) if kept)
            if len(options) < len(finding.states):
                found[name] = Reading(options[0], "", finding, implied=options)
        return found


def _holds(catalogue: Catalogue, cases: Cases, name: str, options: tuple[str, ...]) -> Mask:
    if ENTERED in options or name not in cases.values or catalogue.finding(name).scale:
        return np.where(cases.examined(name), ENTERED in options, MISSING in options)
    held = [*(state in options for state in catalogue.finding(name).states), MISSING in options]
    return np.array(held)[cases.values[name]]
