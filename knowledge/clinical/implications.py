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
    """Yield for each of the catalogue's contradictions its findings, and the patients who have it."""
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
    """What the entered findings imply for those that were not entered.

    An option is excluded if it would complete one of the catalogue's contradictions. And where all but one finding of a
    report in `catalogue.completions` are entered, the last is taken to be as in that report.
    """

    def __init__(self, catalogue: Catalogue, entered: Cases) -> None:
        self._catalogue = catalogue
        self._left: dict[str, Mask] = {}
        """By finding, which options (the columns) are still possible for each patient (the rows)."""
        self._exclude_contradictions(entered)
        self._complete_reports(entered)
        values = dict(entered.values)
        for name, left in self._left.items():
            # Findings that leave no option contradict each other, and imply nothing.
            left[~left.any(axis=1)] = True
            has_one_left = left.sum(axis=1) == 1
            values[name] = np.where(has_one_left, left.argmax(axis=1), values.get(name, -1)).astype(np.int8)
        self.cases = replace(entered, values=values)
        """The patients, with each finding filled in that has one option left. Guards and scores read these."""

    def _exclude_contradictions(self, entered: Cases) -> None:
        """Exclude a finding's part of a contradiction for the patients who have all of its other parts."""
        catalogue = self._catalogue
        for contradiction in catalogue.contradictions:
            usable = [name for name, options in contradiction.items() if name in entered.values or MISSING in options]
            if len(usable) < len(contradiction) - 1:
                continue
            known = {name: _holds(catalogue, entered, name, contradiction[name]) for name in usable}
            for name, options in contradiction.items():
                others = [holds for other, holds in known.items() if other != name]
                if len(others) == len(contradiction) - 1 and {ENTERED, MISSING}.isdisjoint(options):
                    self._exclude(name, options, reduce(and_, others, ~entered.examined(name)))

    def _complete_reports(self, entered: Cases) -> None:
        """Leave only the report's option for the patients who have the rest of it, unless any option is excluded."""
        catalogue = self._catalogue
        for name, report in catalogue.completions.items():
            rows = ~entered.examined(name)
            if name in self._left:
                rows &= self._left[name].all(axis=1)
            for other in report.keys() - {name}:
                rows &= entered.has(catalogue.finding(other), report[other])
            other_options = tuple(state for state in catalogue.finding(name).states if state != report[name])
            self._exclude(name, other_options, rows)

    def _exclude(self, name: str, options: tuple[str, ...], rows: Mask) -> None:
        if np.count_nonzero(rows):
            states = self._catalogue.finding(name).states
            left = self._left.setdefault(name, np.ones((len(rows), len(states)), dtype=bool))
            left &= ~(rows[:, None] & np.array([state in options for state in states]))

    def evidence(self, rows: slice = slice(None)) -> dict[str, Floats]:
        """Return the evidence for the model. Unlike `cases`, it can say that several options are left."""
        whole = len(range(len(self.cases))[rows]) == len(self.cases)
        evidence = batch_evidence(self._catalogue, self.cases if whole else self.cases.take(rows))
        for name, left in self._left.items():
            if variable := self._catalogue.finding(name).variable:
                evidence[variable] = evidence[variable] * left[rows]
        return evidence

    def readings(self, row: int) -> Mapping[str, Reading]:
        """Return for one patient each finding of which some option is excluded, with the options that are left."""
        found = {}
        for name, left in self._left.items():
            finding = self._catalogue.finding(name)
            options = tuple(state for state, kept in zip(finding.states, left[row].tolist(), strict=True) if kept)
            if len(options) < len(finding.states):
                found[name] = Reading(options[0], "", finding, implied=options)
        return found


def _holds(catalogue: Catalogue, cases: Cases, name: str, options: tuple[str, ...]) -> Mask:
    """Return the patients whose finding is one of `options`, which may include `ENTERED` and `MISSING`."""
    if ENTERED in options or name not in cases.values or catalogue.finding(name).scale:
        return np.where(cases.examined(name), ENTERED in options, MISSING in options)
    held = [*(state in options for state in catalogue.finding(name).states), MISSING in options]
    return np.array(held)[cases.values[name]]
