"""A patient's signature: which of the knowledge's conditions hold, as the bits of one integer.

Guards, tests and must-not-miss entries see a patient through it alone. Supposing a result only exchanges some
bits, so the rest is worked out once for each signature and cached.

The lowest `width` bits are the conditions that surely hold. Above them stand, in the same order, those that a value
such as “<10” leaves undecided.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import Finding
from knowledge.base.criteria import UNOBTAINABLE, Condition
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.workup import DiagnosticTest
from knowledge.clinical.cases import Cases

HAS_FINDINGS = 1
"""The lowest bit: something is entered to advise on."""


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

    def label_up_to(self, last: "Cell") -> str:
        """Return the option, or the range from this cell to that one."""
        scale = self.finding.scale
        return scale.range_label(self.low, last.high) if scale else self.finding.options[self.state].label


class Signatures:
    def __init__(self, base: KnowledgeBase) -> None:
        self._base, self._catalogue = base, base.catalogue
        asked = (name for guard in base.guards for name in (*guard.asks_for, *guard.assumes))
        begun = (name for test in base.tests for name in (*test.reveals[:1], *test.advances))
        conditions = (
            *(condition for user in base.criteria for condition in user.conditions),
            *(Condition(name, "missing") for name in (*asked, *begun)),
        )
        self._bits = {condition: 2 << index for index, condition in enumerate(dict.fromkeys(conditions))}
        self._lacking = {test.name: 2 << place for place, test in enumerate(base.tests, len(self._bits))}
        self.width = 1 + len(self._bits) + len(self._lacking)
        self._on: dict[str, list[Condition]] = {finding.name: [] for finding in base.catalogue.findings}
        for condition in self._bits:
            if condition.test != UNOBTAINABLE:
                self._on[condition.finding].append(condition)
        self._owned = {name: self.bits_of(conditions) for name, conditions in self._on.items()}
        self._outranking = {test.name: base.outranking(test) for test in base.tests}
        self._missing = {c.finding: bit for c, bit in self._bits.items() if c.test == "missing"}
        self.cells = {finding.name: self._cells(finding) for finding in base.catalogue.findings}

    def bits_of(self, conditions: Iterable[Condition]) -> int:
        return sum({self._bits[condition] for condition in conditions})

    def owned_by(self, names: Iterable[str]) -> int:
        """Return the bits of all conditions on these findings."""
        return sum({self._owned[name] for name in names})

    def missing(self, name: str) -> int:
        """Return the bit for a finding that a guard asks for or that a test begins with."""
        return self._missing[name]

    def lacking(self, test: DiagnosticTest) -> int:
        """Return the bit that says that this test cannot be had, now or at this site."""
        return self._lacking[test.name]

    def bear_on(self, name: str) -> bool:
        """Whether any condition is about this finding."""
        return bool(self._on[name])

    def of(self, cases: Cases, unavailable: Collection[str] = ()) -> tuple[list[int], NDArray[np.intp]]:
        """Return the distinct signatures, and for each patient the index of its own."""
        truth = np.zeros((self.width * (2 if cases.censored else 1), len(cases)), dtype=bool)
        for name, conditions in self._on.items():
            finding = self._catalogue.finding(name)
            if name not in cases.values:
                holding = ("is_not",) if name in cases.presumed else ("is_not", "missing")
                truth[[self._row(c) for c in conditions if c.test in holding]] = True
                continue
            if self._counts(finding):
                truth[0] |= cases.examined(name)
            for condition, (surely, possibly) in zip(conditions, cases.meet(finding, conditions), strict=True):
                truth[self._row(condition)] = surely
                if name in cases.censored:
                    truth[self.width + self._row(condition)] = possibly & ~surely
        packed = np.ascontiguousarray(np.packbits(truth, axis=0, bitorder="little").T)
        distinct, index = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
        common = self._without(unavailable)
        return [int.from_bytes(each.tobytes(), "little") | common for each in distinct], index

    def supposing(self, signature: int, cells: Sequence[Cell]) -> int:
        for cell in cells:
            owned = self._owned[cell.finding.name]
            signature = signature & ~(owned | owned << self.width) | cell.bits
        return signature

    def after(self, signature: int, test: DiagnosticTest) -> int:
        """Return the signature once the test's time has passed. A duration counts as the least that its bits allow."""
        is_outranked = any(not signature & self._missing[name] for name in self._outranking[test.name])
        for name in dict.fromkeys((*(() if is_outranked else test.starts), *test.advances)):
            cells, own = self.cells[name], signature & self._owned[name]
            entered = name in test.advances and not signature & self._missing[name]
            # A range has fewer bits than any one of its cells.
            alike = sorted((cell for cell in cells if cell.bits & own == own), key=lambda cell: cell.bits & ~1 != own)
            hours = test.duration_after(name, alike[0].low if entered and alike else None)
            if hours is not None:
                signature = self.supposing(signature, [next((c for c in cells if hours < c.high), cells[-1])])
        return signature

    def _counts(self, finding: Finding) -> bool:
        """A pathway without a last resort has nothing to say until the model has."""
        return bool(finding.variable or self._base.last_resort)

    def _without(self, unavailable: Collection[str]) -> int:
        lacking = [test for test in self._base.tests if test.switched_off or test.name in unavailable]
        obtainable = {name for test in self._base.tests if test not in lacking for name in test.reveals}
        unobtainable = (c for c in self._bits if c.test == UNOBTAINABLE and c.finding not in obtainable)
        return sum(map(self.lacking, lacking)) | self.bits_of(unobtainable)

    def _row(self, condition: Condition) -> int:
        return self._bits[condition].bit_length() - 1

    def _cells(self, finding: Finding) -> tuple[Cell, ...]:
        conditions, scale = self._on[finding.name], finding.scale

        def bits(values: np.ndarray) -> list[int]:
            one_each = Cases((), {finding.name: values}, np.zeros((len(values), 0), dtype=bool))
            met = [surely.tolist() for surely, _possibly in one_each.meet(finding, conditions)]
            holding = ([c for c, rows in zip(conditions, met, strict=True) if rows[i]] for i in range(len(values)))
            return [self.bits_of(each) | (HAS_FINDINGS if self._counts(finding) else 0) for each in holding]

        if scale is None:
            states = np.arange(len(finding.states), dtype=np.int8)
            return tuple(Cell(finding, state, 1.0, 0, 0, own) for state, own in enumerate(bits(states)))
        limits = (c.value for c in conditions if isinstance(c.value, int | float))
        inside = {*scale.edges, *(limit for limit in limits if scale.minimum < limit < scale.ceiling)}
        spans = list(pairwise([scale.minimum, *sorted(inside), scale.ceiling]))
        cells = []
        for (low, high), own in zip(spans, bits(np.mean(spans, axis=1)), strict=True):
            band = int(scale.band(np.array([low]))[0])
            start, end = scale.bounds[band : band + 2].tolist()
            share = max(min(high, end) - max(low, start), 0) / (end - start)
            cells.append(Cell(finding, band, share, low, high, own))
        return tuple(cells)
