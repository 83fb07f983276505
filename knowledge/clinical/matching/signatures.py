"""A patient's signature says which conditions hold, such as “age is under 18” or “CT is not entered”.

It is a column of truth values, with a row for each condition that the knowledge mentions. Guards and tests see nothing
else of a patient. To ask “what if the CT were normal?” is therefore only to overwrite the rows on that finding.

A measurement has endless values, so its scale is cut into *cells* at every limit that a band or a condition names.
All values in one cell give the same signature. Shapes are given in words: “conditions by patients” is an array with a
row for each condition and a column for each patient.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product
from math import inf, nextafter, prod

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.criteria import UNOBTAINABLE, Condition
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.clinical.cases import Cases
from knowledge.clinical.matching.patient_sets import Indices, Mask

HAS_FINDINGS = 0
"""The first row of every signature, which says that something is entered to advise on."""


@dataclass(frozen=True)
class Cell:
    """An option of a finding, or a range of its values that neither a band's edge nor a condition divides."""

    finding: Finding
    state: int
    """The index of the option, or of the band that the range lies in."""
    share: float = 1.0
    """How much of that band it covers. This is 0 outside the usual range of a measurement."""
    low: float = 0.0
    high: float = 0.0

    def label_up_to(self, last: "Cell") -> str:
        """Return the option, or the range from this cell to that one."""
        scale = self.finding.scale
        return scale.range_label(self.low, last.high) if scale else self.finding.options[self.state].label


@dataclass(frozen=True, eq=False)
class Results:
    """Every way in which some findings can turn out together."""

    cells: list[tuple[Cell, ...]]
    """For each result, a cell of each finding."""
    states: Indices
    """Findings by results: the state of each of those cells."""
    shares: Floats
    """For each result, the product of its cells' shares."""
    rows: Indices
    """The rows of a signature that a result settles."""
    truth: Mask
    """Those rows by results."""

    def __len__(self) -> int:
        return len(self.cells)


@dataclass(frozen=True, eq=False)
class Signatures:
    """The signatures of many patients."""

    truth: Mask
    """Layers by conditions by patients. The first layer says what surely holds, and the last what possibly does.

    A range such as “<10” can leave a condition undecided. Where no patient has a range, there is only one layer.
    """
    lacking: frozenset[str]
    """The tests that none of these patients can have, now or at this site."""

    def __len__(self) -> int:
        return int(self.truth.shape[2])

    def take(self, patients: Indices) -> "Signatures":
        """Return a copy that holds only these patients."""
        return Signatures(self.truth.take(patients, axis=2), self.lacking)

    def with_each(self, results: Results) -> "Signatures":
        """Return all the patients with the first result, then all with the second, and so on."""
        layers, conditions, count = self.truth.shape
        truth = self.truth[:, :, None].repeat(len(results), axis=2)
        truth[:, results.rows] = results.truth[:, :, None]
        return Signatures(truth.reshape(layers, conditions, len(results) * count), self.lacking)

    @staticmethod
    def concatenate(parts: Sequence["Signatures"]) -> "Signatures":
        """Return the patients of all parts in turn. The parts must have the same layers and lack the same tests."""
        return replace(parts[0], truth=np.concatenate([part.truth for part in parts], axis=2))


class FindingConditions:
    """The conditions on one finding, which stand together in a signature.

    Each is held as a range of values, so that one comparison settles them all. “Is not” and “missing” are the negation
    of a range, and hold while the finding is not entered.
    """

    def __init__(self, finding: Finding, conditions: Sequence[Condition], first_row: int) -> None:
        self.finding, self.conditions = finding, conditions
        self.rows = slice(first_row, first_row + len(conditions))
        ranges = np.array([self._range_of(condition) for condition in conditions]).reshape(-1, 2, 1)
        self._from, self._below = ranges[:, 0], ranges[:, 1]
        self._is_negated = np.array([each.test in ("missing", "is_not") for each in conditions], dtype=bool)[:, None]
        self._is_by_range = np.array([each.by_range for each in conditions], dtype=bool)[:, None]
        self.blank = self._is_negated
        """A column that says which of them hold while the finding is not entered."""

    def _range_of(self, condition: Condition) -> tuple[float, float]:
        """Return the range that the condition tests: its first value, and the first one past it.

        An option counts as the number that is its index.
        """
        if condition.value is None:
            return -inf, inf
        if isinstance(condition.value, str):
            index = self.finding.states.index(condition.value)
            return index, index + 1
        if condition.test == "below":
            return -inf, condition.value
        if condition.test == "from":
            return condition.value, inf
        return nextafter(condition.value, inf), inf

    def truth_of(self, cases: Cases) -> Mask:
        """Return conditions by patients, with a first axis for the two layers if anyone has a range."""
        name = self.finding.name
        if self.finding.scale is None:
            return self._by_option.take(cases.values[name], axis=1)
        low, high = cases.limits(self.finding)
        surely = self._truth_between(low, high)
        if name not in cases.censored:
            return surely
        # With the ends exchanged, the comparison asks whether any value of the range meets the condition.
        possibly = self._truth_between(high, low)
        # A condition marked `by_range` counts as met as soon as a range reaches it.
        return np.stack([np.where(self._is_by_range, possibly, surely), possibly])

    def _truth_between(self, low: Floats, high: Floats) -> Mask:
        """Return conditions by patients, for values from `low` to `high`. A value that is not entered is NaN."""
        is_inside = (low >= self._from) & (high < self._below)
        return is_inside ^ self._is_negated

    @cached_property
    def _by_option(self) -> Mask:
        """Conditions by options. The last column is for a finding that is not entered, whose index is -1."""
        return np.hstack([self.by_cell, self.blank])

    @cached_property
    def by_cell(self) -> Mask:
        """Conditions by cells."""
        values = np.array([(cell.low + cell.high) / 2 if self.finding.scale else cell.state for cell in self.cells])
        return self._truth_between(values, values)

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        finding, scale = self.finding, self.finding.scale
        if scale is None:
            return tuple(Cell(finding, state) for state in range(len(finding.states)))
        limits = [each.value for each in self.conditions if isinstance(each.value, int | float)]
        dividers = {*scale.edges, *(limit for limit in limits if scale.minimum < limit < scale.ceiling)}
        cells = []
        for low, high in pairwise([scale.minimum, *sorted(dividers), scale.ceiling]):
            band = int(scale.band(np.array([low]))[0])
            start, end = scale.bounds[band : band + 2].tolist()
            overlap = max(min(high, end) - max(low, start), 0)
            cells.append(Cell(finding, band, overlap / (end - start), low, high))
        return tuple(cells)


class Conditions:
    """The conditions that a signature is made of, each with its row."""

    def __init__(self, base: KnowledgeBase, conditions: Iterable[Condition]) -> None:
        self._base = base
        distinct = dict.fromkeys(conditions)
        self._unobtainable = [each for each in distinct if each.test == UNOBTAINABLE]
        by_finding: dict[str, list[Condition]] = {finding.name: [] for finding in base.catalogue.findings}
        for condition in distinct:
            if condition.test != UNOBTAINABLE:
                by_finding[condition.finding].append(condition)
        ordered = list(self._unobtainable)
        self.on: dict[str, FindingConditions] = {}
        """By the name of a finding, the conditions on it."""
        for finding in base.catalogue.findings:
            self.on[finding.name] = FindingConditions(finding, by_finding[finding.name], 1 + len(ordered))
            ordered += by_finding[finding.name]
        self._ordered = ordered
        self.rows = {condition: row for row, condition in enumerate(ordered, 1)}
        self.missing_rows = {each.finding: row for each, row in self.rows.items() if each.test == "missing"}
        """By finding, the row which says that it is not entered."""
        self._blank = np.zeros((1 + len(ordered), 1), dtype=bool)
        for own in self.on.values():
            self._blank[own.rows] = own.blank
        # These findings set `HAS_FINDINGS`. Without a last resort, only those count that the model knows.
        self._informative = {each.name for each in base.catalogue.findings if each.variable or base.last_resort}
        self._results: dict[tuple[str, ...], Results] = {}

    def __len__(self) -> int:
        return len(self._blank)

    def finding_in(self, row: int) -> str:
        return self._ordered[row - 1].finding

    def signatures_of(self, cases: Cases, unavailable: Collection[str] = ()) -> Signatures:
        """Return these patients' signatures. `unavailable` names the tests that cannot be had now."""
        layers = 2 if cases.censored else 1
        truth = np.tile(self._blank, (layers, 1, len(cases)))
        for name in cases.values.keys() & self.on.keys():
            if self.on[name].conditions:
                truth[:, self.on[name].rows] = self.on[name].truth_of(cases)
        for name in cases.values.keys() & self._informative:
            if truth[0, HAS_FINDINGS].all():
                break
            truth[:, HAS_FINDINGS] |= cases.examined(name)
        # A presumed finding has no value, but no guard is to ask for it.
        for name in cases.presumed - cases.values.keys():
            if name in self.missing_rows:
                truth[:, self.missing_rows[name]] = False
        lacking = frozenset(test.name for test in self._base.tests if test.switched_off or test.name in unavailable)
        obtainable = {name for test in self._base.tests if test.name not in lacking for name in test.reveals}
        for condition in self._unobtainable:
            truth[:, self.rows[condition]] = condition.finding not in obtainable
        return Signatures(truth, lacking)

    def blank_signature(self) -> Signatures:
        """Return the signature of one patient of whom nothing is entered."""
        return self.signatures_of(Cases.from_readings(self._base.catalogue, [{}]))

    def results_of(self, names: tuple[str, ...]) -> Results:
        """Return every way in which the findings with these names can turn out together."""
        if names not in self._results:
            self._results[names] = self._combined([self.on[name] for name in names])
        return self._results[names]

    def _combined(self, findings: list[FindingConditions]) -> Results:
        cells = list(product(*(own.cells for own in findings)))
        # This is results by findings: which of each finding's cells the result has.
        cell_indices = np.array(list(product(*(range(len(own.cells)) for own in findings))))
        rows = [row for own in findings for row in range(own.rows.start, own.rows.stop)]
        truth = [own.by_cell[:, column] for own, column in zip(findings, cell_indices.T, strict=True)]
        if any(own.finding.name in self._informative for own in findings):
            rows.append(HAS_FINDINGS)
            truth.append(np.ones((1, len(cells)), dtype=bool))
        states = np.array([[cell.state for cell in result] for result in cells]).T
        shares = np.array([prod(cell.share for cell in result) for result in cells])
        return Results(cells, states, shares, np.array(rows, dtype=np.intp), np.vstack(truth))
