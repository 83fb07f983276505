"""A patient's signature: which of the knowledge's conditions hold, as the bits of one integer.

Guards, tests and must-not-miss entries see a patient through it alone. Supposing a result only exchanges some
bits, so the rest is worked out once for each signature and cached.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import Finding
from knowledge.base.criteria import Condition
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.clinical.cases import Cases

HAS_FINDINGS = 1
"""The lowest bit: a finding that the model uses is entered."""


@dataclass(frozen=True)
class Cell:
    """An option, or a range of values that neither a band's edge nor a condition divides."""

    finding: Finding
    state: int
    share: float
    """Of its band. 0 outside the usual range."""
    low: float
    high: float
    bits: int


class Signatures:
    def __init__(self, base: KnowledgeBase) -> None:
        self._catalogue = base.catalogue
        surcharges = (surcharge for test in base.tests for surcharge in test.surcharges)
        users = (*base.situations, *base.guards, *base.tests, *surcharges, *base.must_not_miss)
        asked = (*(name for g in base.guards for name in g.asks_for), *(test.reveals[0] for test in base.tests))
        conditions = (*(c for user in users for c in user.conditions), *(Condition(n, "missing") for n in asked))
        self._bits = {condition: 2 << index for index, condition in enumerate(dict.fromkeys(conditions))}
        self.width = len(self._bits) + 1
        self._on: dict[str, list[Condition]] = {finding.name: [] for finding in base.catalogue.findings}
        for condition in self._bits:
            self._on[condition.finding].append(condition)
        self._owned = {name: self.bits_of(conditions) for name, conditions in self._on.items()}
        self._missing = {c.finding: bit for c, bit in self._bits.items() if c.test == "missing"}
        self.cells = {finding.name: self._cells(finding) for finding in base.catalogue.findings}

    def bits_of(self, conditions: Iterable[Condition]) -> int:
        return sum({self._bits[condition] for condition in conditions})

    def missing(self, name: str) -> int:
        """The bit for a finding that a guard asks for or that a test begins with."""
        return self._missing[name]

    def bear_on(self, name: str) -> bool:
        """Whether any condition is about this finding."""
        return bool(self._on[name])

    def of(self, cases: Cases) -> tuple[list[int], NDArray[np.intp]]:
        """The distinct signatures, and for each patient the index of its own."""
        truth = np.zeros((self.width, len(cases)), dtype=bool)
        for name, conditions in self._on.items():
            finding = self._catalogue.finding(name)
            if name not in cases.values:
                truth[[self._row(c) for c in conditions if c.test in ("missing", "is_not")]] = True
                continue
            examined = cases.examined(name)
            if finding.variable:
                truth[0] |= examined
            low, high = cases.limits(finding) if finding.scale and conditions else (cases.values[name],) * 2
            for condition in conditions:
                truth[self._row(condition)] = _holds(condition, finding, examined, low, high)
        packed = np.ascontiguousarray(np.packbits(truth, axis=0, bitorder="little").T)
        distinct, index = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
        return [int.from_bytes(each.tobytes(), "little") for each in distinct], index

    def supposing(self, signature: int, cells: Sequence[Cell]) -> int:
        for cell in cells:
            signature = signature & ~self._owned[cell.finding.name] | cell.bits
        return signature

    def _row(self, condition: Condition) -> int:
        return self._bits[condition].bit_length() - 1

    def _cells(self, finding: Finding) -> tuple[Cell, ...]:
        conditions, scale = self._on[finding.name], finding.scale

        def bits(value: float) -> int:
            column = np.array([value])
            met = (c for c in conditions if _holds(c, finding, np.array([True]), column, column)[0])
            return self.bits_of(met) | (HAS_FINDINGS if finding.variable else 0)

        if scale is None:
            return tuple(Cell(finding, state, 1.0, 0, 0, bits(state)) for state in range(len(finding.states)))
        limits = (c.value for c in conditions if isinstance(c.value, int | float))
        inside = {*scale.edges, *(limit for limit in limits if scale.minimum < limit < scale.ceiling)}
        cells = []
        for low, high in pairwise([scale.minimum, *sorted(inside), scale.ceiling]):
            band = int(scale.band(np.array([low]))[0])
            start, end = scale.bounds[band : band + 2].tolist()
            share = max(min(high, end) - max(low, start), 0) / (end - start)
            cells.append(Cell(finding, band, share, low, high, bits((low + high) / 2)))
        return tuple(cells)


def _holds(
    condition: Condition, finding: Finding, examined: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """A value such as “>60” meets a test if any number that it allows would: guards err towards care."""
    test, value = condition.test, condition.value
    if value is None:
        return examined == (test == "entered")
    if isinstance(value, str):
        return (low == finding.states.index(value)) == (test == "is")
    if test == "below":
        return low < value
    return high >= value if test == "from" else high > value
