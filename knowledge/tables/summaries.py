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
QUANTILE = re.compile(r"quartil|quantil|per[cz]entil", re.IGNORECASE)


def is_summary(label: str) -> bool:
    """As in “Mean”, “Mittelwert (SD)” or “Total 2024”."""
    first = re.split(r"[\s(\[±:/]", label.strip(), maxsplit=1)[0]
    key = name_key(label)
    return key in _WORDS or name_key(first) in _WORDS or key.startswith(_STEMS) or bool(QUANTILE.search(key))


def may_be_summary(label: str) -> bool:
    return fold(re.split(r"[(\[±:=]|\+/?-", label, maxsplit=1)[0]).strip(".") in _ABBREVIATIONS


def sums_up(cell: str, column: Sequence[str], *, is_labelled: bool) -> bool:
    """Whether the cell is the mean, the median or the sum of the column, to the decimals that it shows.

    A patient often equals the least or the greatest value, so these count only in a row with a label.
    """
    value, numbers = as_number(cell), [number for number in map(as_number, column) if number is not None]
    if value is None or len(set(numbers)) < 2:
        return False
    rounding = 0.501 * 10.0 ** -min(len(cell.strip().replace(",", ".").partition(".")[2]), 9)
    figures = (fmean(numbers), median(numbers), sum(numbers), *((min(numbers), max(numbers)) if is_labelled else ()))
    return any(abs(value - figure) <= rounding for figure in figures)
