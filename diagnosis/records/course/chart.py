"""Where the lines go that plot the probabilities across a patient's examinations."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from diagnosis.records.findings import catalogue_of
from diagnosis.records.models import Examination
from knowledge.clinical.advice_text import shares_shown
from knowledge.wording import percent

LEFT, RIGHT, TOP, BOTTOM = 44, 350, 10, 160
_INSET = 24
_MAX_LABELS = 5
# Each outcome has a shape of its own, so that colour is not needed to tell them apart.
_MARKERS = ("m-4,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0z", "m0,-5l5,9h-10z", "m-3.5,-3.5h7v7h-7z", "m0,-5l5,5l-5,5l-5,-5z")


@dataclass(frozen=True)
class Series:
    name: str
    label: str
    line: str
    markers: str
    sample: str
    """The marker for the legend."""
    values: list[str]


@dataclass(frozen=True)
class Tick:
    place: str
    label: str
    detail: str = ""


@dataclass(frozen=True)
class Chart:
    series: list[Series]
    columns: list[Tick]
    levels: list[Tick]


def plot(examinations: Sequence[Examination]) -> Chart:
    """Two or more, oldest first. They stand at even steps, as minutes and months may lie between them."""
    step = (RIGHT - LEFT - 2 * _INSET) / (len(examinations) - 1)
    across = {examination: LEFT + _INSET + step * index for index, examination in enumerate(examinations)}
    series = []
    for index, outcome in enumerate(catalogue_of(examinations[-1]).outcomes):
        shares = {e: p for e in examinations if (p := (e.advice["probabilities"] or {}).get(outcome.name)) is not None}
        points = {e: f"{across[e]:.1f},{_height(share)}" for e, share in shares.items()}
        episodes = groupby(points, key=lambda examination: examination.episode_id)
        line = "".join("M" + "L".join(points[e] for e in run) for _episode, run in episodes)
        marker = _MARKERS[index % len(_MARKERS)]
        markers = "".join(f"M{point}{marker}" for point in points.values())
        values = [shares_shown(catalogue_of(e), e.advice["probabilities"])[outcome.name] for e in shares]
        series.append(Series(outcome.name, outcome.label, line, markers, f"M6,6{marker}", values))
    labelled = examinations[:: -ceil(len(examinations) / _MAX_LABELS)]
    columns = [
        Tick(f"{across[e]:.1f}", date_format(moment, "H:i"), date_format(moment, _("j M")))
        for e in reversed(labelled)
        for moment in [timezone.localtime(e.examined_at)]
    ]
    return Chart(series, columns, [Tick(_height(share), percent(share)) for share in (0.25, 0.5, 0.75)])


def _height(share: float) -> str:
    return f"{BOTTOM - share * (BOTTOM - TOP):.1f}"
