"""The established scores beside our advice. With items missing a score is a range, never a low number."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import Action, Catalogue
from knowledge.base.scale import Floats
from knowledge.clinical.cases import Cases
from knowledge.clinical.score_definitions import SCORES, Band, Facts, Item, ScoreRule
from knowledge.i18n import gettext as _
from knowledge.wording import number

OPEN_POINTS = 1 / 3
"""A score judges a patient if missing items leave at most this share of its points open."""


def _points(low: float, high: float) -> str:
    return number(low) if low == high else f"{number(low)}–{number(high)}"


@dataclass(frozen=True)
class ScoredItem:
    item: Item
    low: float
    high: float

    @property
    def label(self) -> str:
        return _(self.item.text)

    @property
    def points(self) -> str:
        return _points(self.low, self.high)

    @property
    def maximum(self) -> str:
        return number(self.item.worth * self.item.steps)

    @property
    def open(self) -> bool:
        return self.low < self.high


@dataclass(frozen=True)
class Score:
    rule: ScoreRule
    items: tuple[ScoredItem, ...]
    low: float
    high: float
    applies: bool
    """False if the patient is known to be outside the ages that the score was made for."""
    advised: Action | None
    advised_kind: str | None

    @property
    def name(self) -> str:
        return self.rule.name

    @property
    def label(self) -> str:
        return self.rule.title

    @property
    def audience(self) -> str:
        return _(self.rule.audience) if self.rule.audience else ""

    @property
    def points(self) -> str:
        return _points(self.low, self.high)

    @property
    def maximum(self) -> str:
        return number(self.rule.maximum)

    @property
    def bands(self) -> tuple[Band, ...]:
        """Every band that the range touches."""
        first = sum(band.start <= self.low for band in self.rule.bands) - 1
        return tuple(band for band in self.rule.bands[first:] if band.start <= self.high)

    @property
    def band_label(self) -> str:
        bands = self.bands
        if len(bands) == 1:
            return _(bands[0].text)
        return _("%(lowest)s to %(highest)s") % {"lowest": _(bands[0].text), "highest": _(bands[-1].text)}

    @property
    def disagrees(self) -> bool:
        """Low risk goes with home, intermediate with stay, high with operate. A range must rule our advice out."""
        if self.advised is None or not self.applies:
            return False
        return all(band.kind != self.advised_kind for band in self.bands)

    @property
    def disagreement(self) -> str:
        if self.advised is None or not self.disagrees:
            return ""
        facts = {"score": self.label, "band": self.band_label, "action": self.advised.label}
        return _("The %(score)s score means %(band)s, which disagrees with the advice “%(action)s”.") % facts

    def to_json(self) -> dict[str, Any]:
        return {
            "low": self.low,
            "high": self.high,
            "maximum": self.rule.maximum,
            "band": self.band_label,
            "applies": self.applies,
            "disagrees": self.disagrees,
            "items": [{"item": item.label, "low": item.low, "high": item.high} for item in self.items],
        }


@dataclass(frozen=True, eq=False)
class ScoreColumns:
    low: Floats
    high: Floats
    applies: NDArray[np.bool_]


def score_patient(catalogue: Catalogue, patient: Cases, advised: Action | None = None) -> tuple[Score, ...]:
    facts, kind = Facts(catalogue, patient), catalogue.kinds[advised.name] if advised else None
    scores = []
    for rule in SCORES:
        items = []
        for item in rule.items:
            least, most = item.share(facts)
            items.append(ScoredItem(item, float(item.worth * least), float(item.worth * most)))
        low, high = sum(item.low for item in items), sum(item.high for item in items)
        scores.append(Score(rule, tuple(items), low, high, bool(rule.may_apply(facts)), advised, kind))
    return tuple(scores)


def score_cases(catalogue: Catalogue, cases: Cases) -> dict[str, ScoreColumns]:
    """By the score's name, the least and the most points of each patient."""
    facts = Facts(catalogue, cases)
    columns = {}
    for rule in SCORES:
        low, high = np.zeros(len(cases)), np.zeros(len(cases))
        for item in rule.items:
            least, most = item.share(facts)
            low += item.worth * least
            high += item.worth * most
        columns[rule.name] = ScoreColumns(low, high, np.full(len(cases), rule.may_apply(facts)))
    return columns


def judged_points(catalogue: Catalogue, cases: Cases) -> dict[str, Floats]:
    """For comparisons: an item that is missing counts half, never 0. NaN where the score cannot judge the patient."""
    columns, points = score_cases(catalogue, cases), {}
    for rule in SCORES:
        score = columns[rule.name]
        usable = score.applies & (score.high - score.low <= OPEN_POINTS * rule.maximum)
        points[rule.name] = np.where(usable, (score.low + score.high) / 2, np.nan)
    return points
