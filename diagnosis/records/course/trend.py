"""How the inflammation markers and the signs moved over an episode."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from diagnosis.records.course.moments import Moment
from diagnosis.records.findings import catalogue_of, readings_under
from knowledge.clinical.values import Reading

_MARKERS = ("leukocytes", "crp", "temperature")
_SIGNS = "abdomen"


@dataclass(frozen=True)
class Trend:
    times: list[datetime]
    rows: list[tuple[str, list[str]]]


def trend_of(course: Sequence[Moment]) -> Trend | None:
    """Return a table with a column for each visit, or None if there is nothing to compare.

    A column holds only what was stated in its visit, so that a carried value never looks like a second measurement.
    """
    visits = {moment.visit: moment for moment in course}
    if len(visits) < 2:
        return None
    begun = {moment.visit: moment.entry.examined_at for moment in reversed(course)}
    catalogue = catalogue_of(course[-1].entry)
    columns = [
        readings_under(catalogue, {name: value.text for name, value in moment.values.items() if value.visit == visit})
        for visit, moment in visits.items()
    ]
    rows = [
        (catalogue.finding(name).label, _cells([column.get(name) for column in columns]))
        for name in dict.fromkeys([*_MARKERS, *(sign.name for sign in catalogue.in_section(_SIGNS))])
        if any(name in column for column in columns)
    ]
    return Trend([begun[visit] for visit in visits], rows) if rows else None


def _cells(readings: Sequence[Reading | None]) -> list[str]:
    cells, last = [], None
    for reading in readings:
        cells.append(f"{reading.shown} {_arrow(last, reading)}".strip() if reading else "–")
        last = reading or last
    return cells


def _arrow(before: Reading | None, now: Reading) -> str:
    if before is None or now.finding.scale is None or before.censored or now.censored:
        return ""
    change = float(now.value) + now.correction - float(before.value) - before.correction
    return "↑" if change > 0 else "↓" if change < 0 else ""
