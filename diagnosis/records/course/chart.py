"""The SVG coordinates of the chart that plots the probabilities across a patient's examinations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, groupby
from math import ceil

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from diagnosis.records.findings import catalogue_of
from diagnosis.records.models import Examination
from knowledge.base.catalogue import Outcome
from knowledge.clinical.advice_text import shares_shown
from knowledge.wording import percent

LEFT, RIGHT, TOP, BOTTOM = 44, 350, 10, 160
_INSET = 24
_MAX_LABELS = 5
# Each outcome has a shape of its own, so that colour is not needed to tell them apart.
_MARKERS = ("m-4,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0z", "m0,-5l5,9h-10z", "m-3.5,-3.5h7v7h-7z", "m0,-5l5,5l-5,5l-5,-5z")


@dataclass(frozen=True)
class Series:
    """One outcome's curve. `line`, `markers` and `sample` are SVG paths."""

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
    """Return the chart for two or more examinations, which must be given oldest first.

    They are evenly spaced, because minutes may lie between some of them and months between others.
    """
    step = (RIGHT - LEFT - 2 * _INSET) / (len(examinations) - 1)
    across = {examination: LEFT + _INSET + step * index for index, examination in enumerate(examinations)}
    outcomes = catalogue_of(examinations[-1]).outcomes
    series = [_series(outcome, marker, across) for outcome, marker in zip(outcomes, cycle(_MARKERS))]
    # Labels are counted back from the latest examination, so that it always has one.
    labelled = examinations[:: -ceil(len(examinations) / _MAX_LABELS)]
    columns = []
    for examination in reversed(labelled):
        time = timezone.localtime(examination.examined_at)
        columns.append(Tick(f"{across[examination]:.1f}", date_format(time, "H:i"), date_format(time, _("j M"))))
    return Chart(series, columns, [Tick(_height(share), percent(share)) for share in (0.25, 0.5, 0.75)])


def _series(outcome: Outcome, marker: str, across: Mapping[Examination, float]) -> Series:
    """Return the outcome's curve, which breaks between episodes. `across` gives each examination's x coordinate."""
    points, values = {}, []
    for examination, x in across.items():
        probabilities = examination.advice["probabilities"] or {}
        if (share := probabilities.get(outcome.name)) is not None:
            points[examination] = f"{x:.1f},{_height(share)}"
            values.append(shares_shown(catalogue_of(examination), probabilities)[outcome.name])
    episodes = groupby(points, key=lambda examination: examination.episode_id)
    line = "".join("M" + "L".join(points[e] for e in run) for _episode, run in episodes)
    markers = "".join(f"M{point}{marker}" for point in points.values())
    return Series(outcome.name, outcome.label, line, markers, f"M6,6{marker}", values)


def _height(share: float) -> str:
    return f"{BOTTOM - share * (BOTTOM - TOP):.1f}"
