"""Rows that sum up the patients above them."""

import re
from collections.abc import Sequence
from statistics import fmean, median

from knowledge.base.catalogue import fold
from knowledge.tables.cells import as_number, name_key

_WORDS = frozenset(
    (
        *("total", "totals", "subtotal", "sum", "mean", "average", "avg", "median", "minimum", "maximum", "count"),
        *("stdev", "stddev", "variance", "iqr", "range", "percent", "reference", "summe", "zwischensumme", "gesamt"),
        *("insgesamt", "gesamtergebnis", "mittelwert", "mittel", "durchschnitt", "anzahl", "standardabweichung"),
        *("stabw", "stdabw", "varianz", "spannweite", "prozent", "anteil", "normwert", "normwerte", "normbereich"),
        *("referenz", "referenzbereich", "standarddeviation", "grandtotal", "normalrange", "ø", "⌀", "∅", "σ", "∑"),
        *("overall", "ergebnis", "teilergebnis", "höchstwert", "tiefstwert", "grenzwert", "cutoff", "x̄"),
    )
)
_STEMS = ("durchschnitt", "mittelw", "standardabw", "stdabw", "minimal", "maximal", "gesamt", "anzahl")
_ABBREVIATIONS = frozenset(("mw", "min", "max", "sd", "std", "sem", "md", "n", "%", "q1", "q3", "25%", "50%", "75%"))
"""These may also be a patient's initials, name or letter."""
STARTS = frozenset(word[:2] for word in (*_WORDS, *_ABBREVIATIONS))
"""The first two letters of the labels, by which most cells are quickly told from one."""
QUANTILE = re.compile(r"quartil|quantil|per[cz]entil", re.IGNORECASE)


def is_summary(label: str) -> bool:
    """Return whether the label surely names a summary, as “Mean”, “Mittelwert (SD)” and “Total 2024” do."""
    first = re.split(r"[\s(\[±:/]", label.strip(), maxsplit=1)[0]
    key = name_key(label)
    return key in _WORDS or name_key(first) in _WORDS or key.startswith(_STEMS) or bool(QUANTILE.search(key))


def may_be_summary(label: str) -> bool:
    """Return whether the label is an abbreviation such as “Max” or “SD”, which may also name a patient."""
    return fold(re.split(r"[(\[±:=]|\+/?-", label, maxsplit=1)[0]).strip(".") in _ABBREVIATIONS


def _statistics_equal_to(cell: str, column: Sequence[str]) -> set[str]:
    """Return the names of those statistics of the column that the cell equals, to the decimals that it shows."""
    value, numbers = as_number(cell), [number for number in map(as_number, column) if number is not None]
    if value is None or len(set(numbers)) < 2:
        return set()
    decimals = len(cell.strip().replace(",", ".").partition(".")[2])
    rounding = 0.501 * 10.0 ** -min(decimals, 9)
    return {each.__name__ for each in (fmean, median, sum, min, max) if abs(value - each(numbers)) <= rounding}


def sums_up(cells: Sequence[str], columns: Sequence[Sequence[str]], *, is_labelled: bool) -> bool:
    """Return whether a row's cells summarise the columns above them.

    A row with a label may be a patient who equals a statistic by chance, so it needs one statistic in several columns.
    """
    found = list(map(_statistics_equal_to, cells, columns))
    if not is_labelled:
        return all(names - {"min", "max"} for names in found)
    repeats_a_patient = tuple(cells) in zip(*columns, strict=True)
    return len(found) > 1 and bool(set.intersection(*found)) and not repeats_a_patient
