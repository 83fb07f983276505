"""The established scores beside our advice. With items missing a score is a range, never a low number."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import Action, Catalogue
from knowledge.base.scale import Floats
from knowledge.clinical.cases import Cases
from knowledge.clinical.implications import Implied
from knowledge.clinical.scores.definitions import SCORES
from knowledge.clinical.scores.items import Band, Facts, Item, ScoreRule
from knowledge.i18n import gettext as _
from knowledge.i18n import language
from knowledge.wording import number, percent_range

OPEN_POINTS = 1 / 3
"""A score judges a patient if missing items leave at most this share of its points open."""


def _points(low: float, high: float) -> str:
    return _points_in(language(), low, high)


@lru_cache(maxsize=1024)
def _points_in(_language: str, low: float, high: float) -> str:
    """Return points, or a range of them, as text.

    The language is an argument only to be part of the key of the cache.
    """
    return "–".join(number(end) for end in dict.fromkeys((round(low, 2), round(high, 2))))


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
        most = self.item.worth * self.item.steps
        return _points(most, most)

    @property
    def open(self) -> bool:
        """Whether the entered findings leave its points undecided."""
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

    @cached_property
    def result(self) -> str:
        """Such as 7–8/10, or 12% for a score that gives a risk."""
        return percent_range(self.low / 100, self.high / 100) if self.rule.risk else f"{self.points}/{self.maximum}"

    @property
    def rows(self) -> list[tuple[str, str]]:
        return [(item.label, f"{item.points} / {item.maximum}") for item in self.items]

    @cached_property
    def bands(self) -> tuple[Band, ...]:
        """Every band that the range touches."""
        first = sum(band.start <= self.low for band in self.rule.bands) - 1
        return tuple(band for band in self.rule.bands[first:] if band.start <= self.high)

    @cached_property
    def band_label(self) -> str:
        bands = self.bands
        if len(bands) == 1:
            return _(bands[0].text)
        return _("%(lowest)s to %(highest)s") % {"lowest": _(bands[0].text), "highest": _(bands[-1].text)}

    @property
    def disagrees(self) -> bool:
        """Whether none of the bands that the score may lie in goes with the advice.

        Low risk goes with going home, intermediate risk with staying, and high risk with an operation.
        """
        if self.advised is None or not self.applies:
            return False
        return all(band.kind != self.advised_kind for band in self.bands)

    @property
    def disagreement(self) -> str:
        if self.advised is None or not self.disagrees:
            return ""
        facts = {"score": self.label, "band": self.band_label, "action": self.advised.label}
        return _("%(score)s: %(band)s, which disagrees with the advice “%(action)s”.") % facts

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
    judged: Floats
    """The middle of the range, for comparisons with other methods. NaN where the score cannot judge the patient."""


def score_patient(
    catalogue: Catalogue, patient: Cases, advised: Action | None = None, setting: str = ""
) -> tuple[Score, ...]:
    """Return one patient's scores, those made for their age first. `patient` must hold what its findings imply."""
    facts, kind = Facts(catalogue, patient, setting), catalogue.kinds[advised.name] if advised else None
    scores = []
    for rule in SCORES:
        items = []
        for item in rule.items:
            least, most = item.share(facts)
            items.append(ScoredItem(item, float(item.worth * least), float(item.worth * most)))
        ends = sum(item.low for item in items), sum(item.high for item in items)
        low, high = (float(rule.result(end, facts)) for end in ends)
        scores.append(Score(rule, tuple(items), low, high, bool(rule.may_apply(facts)), advised, kind))

    def rank(score: Score) -> tuple[bool, int]:
        made_for = score.rule.made_for
        if made_for is None:
            return not score.applies, 1
        return not score.applies, 0 if made_for(facts) else 2

    return tuple(sorted(scores, key=rank))


def score_cases(catalogue: Catalogue, cases: Cases, setting: str = "") -> dict[str, ScoreColumns]:
    """By the score's name, the least and the most points of each patient."""
    facts = Facts(catalogue, Implied(catalogue, cases).cases, setting)
    columns = {}
    for rule in SCORES:
        low, high = np.zeros(len(cases)), np.zeros(len(cases))
        for item in rule.items:
            least, most = item.share(facts)
            low += item.worth * least
            high += item.worth * most
        applies = np.full(len(cases), rule.may_apply(facts))
        usable = applies & (high - low <= OPEN_POINTS * rule.most_points)
        judged = np.where(usable, rule.result((low + high) / 2, facts), np.nan)
        columns[rule.name] = ScoreColumns(rule.result(low, facts), rule.result(high, facts), applies, judged)
    return columns


def judged_points(catalogue: Catalogue, cases: Cases, setting: str = "") -> dict[str, Floats]:
    return {name: columns.judged for name, columns in score_cases(catalogue, cases, setting).items()}
