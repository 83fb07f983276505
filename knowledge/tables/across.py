"""What only a row's cells together can tell: a count from a percentage, and findings that contradict each other."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.clinical.cases import Cases
from knowledge.clinical.implications import contradicted
from knowledge.clinical.values import Reading, UnreadableValue, contradiction_text, largest_count, read_share
from knowledge.tables.cells import quoted, unguard

Read = tuple[np.ndarray, np.ndarray, list[tuple[int, int, str]]]
"""What `FieldReader.read` gives."""


def with_counts(
    catalogue: Catalogue,
    name: str,
    read: Mapping[str, Read],
    cells: Sequence[str],
    units: Sequence[str],
    corrections: Mapping[str, str],
) -> Read:
    """In a column of percentages, each cell that may be a count is read again."""
    finding = catalogue.finding(name) if name in catalogue else None
    whole = finding and catalogue.whole_of(finding)
    if not (finding and finding.scale and whole):
        return read[name]
    values, sides, bad = read[name]
    totals = np.full(len(cells), np.nan)
    if whole.name in read:
        totals = np.where(read[whole.name][1] == 0, read[whole.name][0], np.nan)
    low = values <= np.where(np.isnan(totals), largest_count(finding.scale, None), totals)
    low &= np.array(units) == ""
    refused = {row: message for row, _place, message in bad}
    for row in {*refused, *np.flatnonzero(low).tolist()}:
        text = unguard(corrections.get(quoted(cells[row]), cells[row]))
        total = None if np.isnan(totals[row]) else float(totals[row])
        try:
            reading = read_share(finding, text, whole, total, units[row] or None)
        except UnreadableValue as error:
            values[row], sides[row] = np.nan, 0
            # A date or a formula is marked by an unprintable character, and has a message of its own.
            refused[row] = str(error) if text.isprintable() else refused.get(row, str(error))
        else:
            if reading:
                values[row], sides[row] = reading.value, reading.censored
                refused.pop(row, None)
    return values, sides, [(row, 0, message) for row, message in sorted(refused.items())]


def contradictions_in(catalogue: Catalogue, cases: Cases) -> Iterator[tuple[int, str]]:
    """Each row that has one, with the message."""

    @cache
    def message(names: tuple[str, ...], values: tuple[float, ...]) -> str:
        findings = zip(map(catalogue.finding, names), values, strict=True)
        return contradiction_text(Reading(value if f.scale else f.states[int(value)], "", f) for f, value in findings)

    for names, rows in contradicted(catalogue, cases):
        examined = {name: cases.examined(name) for name in names} if rows.any() else {}
        for row in np.flatnonzero(rows).tolist():
            entered = tuple(name for name in names if examined[name][row])
            yield row, message(entered, tuple(float(cases.values[name][row]) for name in entered))
