"""The Alvarado, PAS, AIR and Ohmann scores: their items and bands. docs/advice.md lists the variants used.

An item gives the least and the most points that the entered findings allow. The same arithmetic serves
plain numbers for one patient and arrays for many.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.clinical.cases import Cases
from knowledge.i18n import gettext_noop

Range = tuple[Any, Any]

_UNITS = {"age": "years", "temperature": "°C", "leukocytes": "10⁹/L", "neutrophils": "%", "crp": "mg/L"}


class Facts:
    """What is known of the patients. A finding that a site has removed or redefined is unknown."""

    def __init__(self, catalogue: Catalogue, cases: Cases) -> None:
        self._catalogue = catalogue
        self._cases = cases
        self._measures = {name: self._measure(name, unit) for name, unit in _UNITS.items()}

    def _plain(self, column: np.ndarray) -> Any:
        return column.item() if len(self._cases) == 1 else column

    def _measure(self, name: str, unit: str) -> Range:
        finding = self._catalogue.finding(name) if name in self._catalogue else None
        if finding is None or finding.scale is None or finding.scale.unit != unit:
            return 0.0, math.inf
        if name not in self._cases.values:
            return finding.scale.minimum, finding.scale.ceiling
        low, high = self._cases.limits(finding)
        return self._plain(np.fmax(low, finding.scale.minimum)), self._plain(np.fmin(high, finding.scale.ceiling))

    def measure(self, name: str) -> Range:
        return self._measures[name]

    def option(self, name: str, option: str = "yes") -> Range:
        """Whether it surely is this option, and whether it may be."""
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
    share: Callable[[Facts], Range]
    """Multiplied by `worth`, the least and the most points."""
    steps: int = 1


@dataclass(frozen=True)
class Band:
    start: float
    text: str
    kind: str
    """Of the disposition that goes with it."""


@dataclass(frozen=True)
class ScoreRule:
    name: str
    title: str
    items: tuple[Item, ...]
    bands: tuple[Band, ...]
    audience: str = ""
    may_apply: Callable[[Facts], Any] = lambda facts: True
    has_pathway: bool = True
    """The evaluation compares the pathway with one that follows its bands."""

    @property
    def maximum(self) -> float:
        return sum(item.worth * item.steps for item in self.items)


def _sign(text: str, name: str, worth: float = 1, option: str = "yes") -> Item:
    return Item(text, (name,), worth, lambda facts: facts.option(name, option))


def _level(text: str, name: str, *thresholds: float, worth: float = 1, strict: bool = False) -> Item:
    def share(facts: Facts) -> Range:
        low, high = (sum(end > t if strict else end >= t for t in thresholds) for end in facts.measure(name))
        return low, high

    return Item(text, (name,), worth, share, len(thresholds))


def _nausea(facts: Facts) -> Range:
    (surely, possibly), (vomits, _may_vomit) = facts.option("nausea"), facts.option("vomiting")
    return surely | vomits, possibly | vomits


def _vomiting(facts: Facts) -> Range:
    surely, possibly = facts.option("vomiting")
    return surely, surely | (possibly & facts.option("nausea")[1])


def _guarding(facts: Facts) -> Range:
    surely_none, possibly_none = facts.option("guarding", "none")
    return possibly_none == 0, surely_none == 0


def _rigidity(facts: Facts) -> Range:
    surely, possibly = facts.option("rigidity")
    return surely, surely | (possibly & _guarding(facts)[1])


def _peritonism(facts: Facts) -> Range:
    """Without a grade, rebound and guarding still tell none from at least light."""
    graded = [facts.option("peritonism", name)[0] for name in ("none", "light", "medium", "strong")]
    grade, ungraded = sum(points * chosen for points, chosen in enumerate(graded)), sum(graded) == 0
    surely, possibly = (a | b for a, b in zip(facts.option("rebound"), _guarding(facts), strict=True))
    return grade + (ungraded & surely), grade + 3 * (ungraded & possibly)


def _neutrophil_count(facts: Facts) -> Range:
    cells, shares = facts.measure("leukocytes"), facts.measure("neutrophils")
    return cells[0] * shares[0] > 750, cells[1] * shares[1] > 750


def _under_50(facts: Facts) -> Range:
    low, high = facts.measure("age")
    return high < 50, low < 50


_TENDERNESS = gettext_noop("Right lower tenderness")
_REBOUND = gettext_noop("Rebound tenderness")
_LEUKOCYTES = gettext_noop("Leukocytes from 10")
_MIGRATION = _sign(gettext_noop("Migration of pain"), "migration")
_ANOREXIA = _sign(gettext_noop("Loss of appetite"), "anorexia")
_NAUSEA = Item(gettext_noop("Nausea or vomiting"), ("nausea",), 1, _nausea)
_LOW = gettext_noop("low risk")
_MIDDLE = gettext_noop("intermediate risk")
_HIGH = gettext_noop("high risk")


def _three_bands(middle: float, high: float) -> tuple[Band, ...]:
    return Band(0, _LOW, "home"), Band(middle, _MIDDLE, "stay"), Band(high, _HIGH, "operate")


ALVARADO = ScoreRule(
    "alvarado",
    "Alvarado",
    (
        _sign(_TENDERNESS, "pain_rlq", 2),
        _level(gettext_noop("Leukocytes over 10"), "leukocytes", 10, worth=2, strict=True),
        _MIGRATION,
        _ANOREXIA,
        _NAUSEA,
        _sign(_REBOUND, "rebound"),
        _level(gettext_noop("Temperature from 37.3 °C"), "temperature", 37.3),
        _level(gettext_noop("Neutrophils over 75 percent"), "neutrophils", 75, strict=True),
    ),
    (*_three_bands(5, 7), Band(9, gettext_noop("very high risk"), "operate")),
)

PAS = ScoreRule(
    "pas",
    "PAS",
    (
        _sign(_TENDERNESS, "pain_rlq", 2),
        _sign(gettext_noop("Pain on percussion, coughing or hopping"), "tapping", 2),
        _MIGRATION,
        _ANOREXIA,
        _NAUSEA,
        _level(gettext_noop("Temperature from 38.0 °C"), "temperature", 38.0),
        _level(_LEUKOCYTES, "leukocytes", 10),
        Item(gettext_noop("Neutrophil count over 7.5"), ("leukocytes", "neutrophils"), 1, _neutrophil_count),
    ),
    _three_bands(4, 7),
    gettext_noop("for patients under 18"),
    lambda facts: facts.measure("age")[0] < 18,
)

AIR = ScoreRule(
    "air",
    "AIR",
    (
        Item(gettext_noop("Vomiting"), ("vomiting",), 1, _vomiting),
        _sign(gettext_noop("Right lower pain"), "pain_rlq"),
        Item(gettext_noop("Rebound or guarding: light, medium, strong"), ("peritonism",), 1, _peritonism, 3),
        _level(gettext_noop("Temperature from 38.5 °C"), "temperature", 38.5),
        _level(gettext_noop("Leukocytes from 10, from 15"), "leukocytes", 10, 15),
        _level(gettext_noop("Neutrophils from 70, from 85 percent"), "neutrophils", 70, 85),
        _level(gettext_noop("CRP from 10, from 50 mg/L"), "crp", 10, 50),
    ),
    _three_bands(5, 9),
)

OHMANN = ScoreRule(
    "ohmann",
    "Ohmann",
    (
        _sign(_TENDERNESS, "pain_rlq", 4.5),
        _sign(_REBOUND, "rebound", 2.5),
        _sign(gettext_noop("No dysuria"), "dysuria", 2, option="no"),
        _sign(gettext_noop("Steady pain"), "steady_pain", 2),
        _level(_LEUKOCYTES, "leukocytes", 10, worth=1.5),
        Item(gettext_noop("Age under 50"), ("age",), 1.5, _under_50),
        _MIGRATION,
        Item(gettext_noop("Rigidity"), ("rigidity",), 1, _rigidity),
    ),
    _three_bands(6, 12),
    gettext_noop("for patients over 6"),
    lambda facts: facts.measure("age")[1] > 6,
    has_pathway=False,
)

SCORES = (ALVARADO, PAS, AIR, OHMANN)
FIRST_IMAGE = "ultrasound"


def kinds_after_imaging(facts: Facts, count: int) -> np.ndarray:
    """How the scores' pathways end: signs are operated, a normal appendix goes home, and anyone else stays."""
    positive = np.broadcast_to(facts.option(FIRST_IMAGE)[0], count)
    normal = facts.option(FIRST_IMAGE, "no")[0] & facts.option("appendix_seen")[0]
    return np.where(positive, "operate", np.where(normal, "home", "stay"))
