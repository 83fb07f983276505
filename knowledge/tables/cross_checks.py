"""Checks that need several cells of a row: a count given for a percentage, and findings that contradict each other."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.clinical.cases import Cases
from knowledge.clinical.implications import contradicted
from knowledge.clinical.values import Reading, UnreadableValue, contradiction_text, largest_count, read_share
from knowledge.tables.cells import quoted, unguard
from knowledge.tables.fields import FieldValues


def with_counts(
    catalogue: Catalogue,
    name: str,
    read: Mapping[str, FieldValues],
    cells: Sequence[str],
    units: Sequence[str],
    corrections: Mapping[str, str],
    *,
    is_count: bool,
) -> FieldValues:
    """Return the values of the percentage `name`, with counts converted by the row's total.

    `read` holds all the fields as they were first read, and `units` each row's unit for a bare number. A cell that was
    refused, or is low enough to be a count, is read again. `is_count` says that the header names a count, as “ANC”
    does, so that no bare number is a percentage.
    """
    finding = catalogue.finding(name) if name in catalogue else None
    whole = finding and catalogue.whole_of(finding)
    if not (finding and finding.scale and whole):
        return read[name]
    values, sides, bad = read[name]
    totals = np.full(len(cells), np.nan)
    if whole.name in read:
        whole_values, whole_sides, _bad_cells = read[whole.name]
        totals = np.where(whole_sides == 0, whole_values, np.nan)
    largest_counts = np.where(np.isnan(totals), largest_count(finding.scale, None), totals)
    may_be_count = (values <= (np.inf if is_count else largest_counts)) & (np.array(units) == "")
    refused = {row: message for row, _place, message in bad}
    for row in {*refused, *np.flatnonzero(may_be_count).tolist()}:
        text = unguard(corrections.get(quoted(cells[row]), cells[row]))
        total = None if np.isnan(totals[row]) else float(totals[row])
        try:
            reading = read_share(finding, text, whole, total, units[row] or None, is_count=is_count)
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
    """Yield the index of each case whose findings contradict each other, with a message."""

    @cache
    def message(names: tuple[str, ...], values: tuple[float, ...]) -> str:
        findings = zip(map(catalogue.finding, names), values, strict=True)
        return contradiction_text(Reading(value if f.scale else f.states[int(value)], "", f) for f, value in findings)

    for names, rows in contradicted(catalogue, cases):
        examined = {name: cases.examined(name) for name in names} if rows.any() else {}
        for row in np.flatnonzero(rows).tolist():
            entered = tuple(name for name in names if examined[name][row])
            yield row, message(entered, tuple(float(cases.values[name][row]) for name in entered))
