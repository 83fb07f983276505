"""What a score is made of, and what it can know of a patient."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.clinical.cases import Cases

Range = tuple[Any, Any]
"""The least and the most that something can be. For a yes or no, that is whether it is sure and whether possible.

Each end is a plain value for one patient, or an array for many.
"""

_UNITS = {
    "age": "years",
    "pain_hours": "hours",
    "temperature": "°C",
    "leukocytes": "10⁹/L",
    "neutrophils": "%",
    "crp": "mg/L",
}


class Facts:
    """What is known of the patients. A finding that a site has removed or redefined is unknown."""

    def __init__(self, catalogue: Catalogue, cases: Cases, setting: str = "") -> None:
        self.setting = setting
        self._catalogue = catalogue
        self._cases = cases
        self._measures = {name: self._measure(name, unit) for name, unit in _UNITS.items()}

    def _plain(self, column: np.ndarray) -> Any:
        """Return a single patient's value as a Python number, which is quicker to work with than an array."""
        return column.item() if len(self._cases) == 1 else column

    def _measure(self, name: str, unit: str) -> Range:
        finding = self._catalogue.finding(name) if name in self._catalogue else None
        if finding is None or finding.scale is None or finding.scale.unit != unit:
            return 0.0, math.inf
        if name not in self._cases.values:
            return finding.scale.minimum, finding.scale.ceiling
        low, high = self._cases.limits(finding)
        if name == "temperature":
            # The limits are stated to a tenth of a degree, and 99.1 °F is Alvarado's 37.3 °C.
            low, high = (np.where(low == high, end.round(1), end) for end in (low, high))
        return self._plain(np.fmax(low, finding.scale.minimum)), self._plain(np.fmin(high, finding.scale.ceiling))

    def measure(self, name: str) -> Range:
        """Return the least and the most that a measurement can be. If it was not made, they span its whole scale."""
        return self._measures[name]

    def examined(self, name: str) -> Any:
        return self._plain(self._cases.examined(name))

    def option(self, name: str, option: str = "yes") -> Range:
        """Return whether the finding surely has this option, and whether it may have it."""
        finding = self._catalogue.finding(name) if name in self._cases.values else None
        if finding is None or option not in finding.states:
            return False, True
        states = self._plain(self._cases.values[name])
        surely = states == finding.states.index(option)
        return surely, surely | (states < 0)


@dataclass(frozen=True)
class Item:
    text: str
    findings: tuple[str, ...]
    worth: float
    """The points for each step."""
    share: Callable[[Facts], Range]
    """Gives the least and the most steps that the patient reaches."""
    steps: float = 1
    """The most steps that any patient can reach."""


@dataclass(frozen=True)
class Band:
    """A risk class of a score, which reaches from `start` to the start of the next."""

    start: float
    text: str
    kind: str
    """The kind of disposition that goes with this risk: home, stay or operate."""


@dataclass(frozen=True)
class ScoreRule:
    name: str
    title: str
    items: tuple[Item, ...]
    bands: tuple[Band, ...]
    audience: str = ""
    """Whom the score is for, in words."""
    may_apply: Callable[[Facts], Any] = lambda facts: True
    has_pathway: bool = True
    """Whether the evaluation compares Lexmed's pathway with one that follows this score's bands."""
    made_for: Callable[[Facts], Any] | None = None
    """For a score of one age group: whether the patient is known to belong to it."""
    risk: Callable[[Any, Facts], Any] | None = None
    """For a score that gives a risk, turns the sum of its items into percent. Its bands are then in percent too."""

    @property
    def most_points(self) -> float:
        return sum(item.worth * item.steps for item in self.items)

    @property
    def maximum(self) -> float:
        return 100 if self.risk else self.most_points

    def result(self, points: Any, facts: Facts) -> Any:
        return self.risk(points, facts) if self.risk else points


def steps(ends: Range, edges: Sequence[float], points: Sequence[float]) -> Iterator[tuple[Any, float]]:
    """For each step of a scale, whether the value may lie on it, and its points. A step includes its lower edge."""
    for (start, end), worth in zip(pairwise((-math.inf, *edges, math.inf)), points, strict=True):
        yield (ends[1] >= start) & (ends[0] < end), worth


def among(alternatives: Iterable[tuple[Any, float]]) -> Range:
    """The least and the most points of the alternatives that may hold."""
    ranked = sorted(alternatives, key=lambda alternative: alternative[1])
    low: Any = 0.0
    high: Any = 0.0
    for (may_be_low, less), (may_be_high, more) in zip(reversed(ranked), ranked, strict=True):
        # The last possible alternative wins. Arithmetic takes the place of `if`, so that this works on arrays too.
        low = may_be_low * less + (may_be_low == 0) * low
        high = may_be_high * more + (may_be_high == 0) * high
    return low, high
