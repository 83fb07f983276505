"""Cells as text, which is how every format delivers them, and what that text means whatever the column."""

import datetime
import re
from collections.abc import Iterator, Sequence
from typing import Any

from knowledge.base.catalogue import NOT_EXAMINED, fold
from knowledge.clinical.values import MAX_LENGTH

Row = tuple[int, list[str]]
"""A row's number as a spreadsheet shows it, and its cells."""
Rows = Iterator[Row]

# No table's text holds a NUL, so it can mark the workbook cells that have no usable value.
# The mark is followed by what the cell shows or holds.
DATE = "\0d"
UNCALCULATED = "\0f"
HIDDEN = "\0h"
"""The mark of a number that the cell's format does not show."""

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.ASCII)
# A spreadsheet set to another separator starts a new cell after a semicolon or a tab.
_FORMULA = re.compile(r"[;\t](?=[\s\"]*[=+\-@'＝＋－＠])")
_GUARDED = re.compile(r"(^|[;\t])'(?=[\s\"]*[=+\-@'＝＋－＠])")

# What people and export programs write into a cell for which they have no value, in lower case and without stops.
_MISSING = frozenset(
    fold(word).replace(".", "")
    for words in (
        NOT_EXAMINED,
        ("NULL", "NaN", "NaT", "\\N", "#NULL!", "n.d.", "n/d", "unknown", "missing", "no data"),
        ("not done", "not recorded", "not available", "not applicable", "not measured", "not performed"),
        ("k.A.", "keine Angabe", "n.b.", "n.e.", "n.u.", "unbekannt", "entfällt", "nicht bekannt", "nicht erhoben"),
        ("nicht bestimmt", "nicht gemessen", "nicht durchgeführt", "nicht dokumentiert"),
        ("o.A.", "ohne Angabe", "nicht beurteilbar", "unk", "not assessed", "not tested"),
        ("$SYSMIS", "NA_real_", "NA_integer_", "NA_character_", "not asked", "asked but unknown", "no information"),
        # REDCap's missing data codes. Its NP, “not present”, is left out, since for a sign that may mean no.
        ("NI", "NASK", "ASKU", "NAV", "NAVU", "MSK", "INV", "masked", "temporarily unavailable"),
    )
    for word in words
)
_LETTERED_MISSING = re.compile(r"\.[a-z_]")
"""Stata's and SAS's missing values, from .a to .z."""
_BRACKETS = ("()", "[]", "<>")
_CODE = r"-?\d+|\.[a-zA-Z]"
_LABEL = r"[^\W\d].*?"
_LABELLED = (
    re.compile(rf"[(\[]?(?P<code>{_CODE})(?:[.:,)\]]\s*|\s*[-–=]\s*|\s+)(?P<label>{_LABEL})"),
    re.compile(rf"(?P<label>{_LABEL})\s*[(\[](?P<code>{_CODE}|[A-Z]{{2,4}})[)\]]"),
)
DASHES = "-–—−"


class Texts(dict[Any, str]):
    """A cache of the text for each value that a workbook or a DataFrame holds."""

    def __missing__(self, value: Any) -> str:
        if len(self) > 100_000:
            self.clear()
        text = self[value] = self.of(value)
        return text

    @staticmethod
    def of(value: Any) -> str:
        if isinstance(value, str):
            return value.replace("\0", "")
        if isinstance(value, bytes):  # pandas reads SAS's text as bytes.
            return Texts.of(value.decode(errors="replace"))
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, float):
            return figures(value)
        if isinstance(value, datetime.timedelta):
            return f"{figures(value.total_seconds() / 3600)} hours"
        if isinstance(value, datetime.date | datetime.time):
            return DATE + str(value).removesuffix(" 00:00:00")
        return str(value).replace("\0", "")


def figures(number: float) -> str:
    """Return a stored number as text that reads back as the same number."""
    text = f"{number:.0f}" if 1e15 <= abs(number) < 2**53 else f"{number:.15g}"  # a spreadsheet's own precision
    # A stored number is never ambiguous, but its three decimals could be taken for a group of thousands.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def shown(cell: str) -> str:
    """Return the cell as its author saw it, without the mark of a date, a formula or a hidden number."""
    return cell[len(DATE) :] if cell.startswith("\0") else cell.strip()


def tidy(cell: str) -> str:
    """Return the cell as a label: on one line, and without the byte order mark that joined files leave."""
    return " ".join(shown(cell).replace("\ufeff", "").split())


def cell_at(cells: Sequence[str], index: int | None) -> str:
    return cells[index] if index is not None and index < len(cells) else ""


def quoted(cell: str) -> str:
    """Return as much of the cell as a message repeats."""
    return shown(cell)[:MAX_LENGTH]


def is_missing(cell: str) -> bool:
    """Return whether the cell says that there is no value, as `NULL`, `(null)`, `n.d.` or `.a` do."""
    if cell[:1].isdigit():
        return False
    text = fold(cell)
    if text[:1] + text[-1:] in _BRACKETS:
        text = text[1:-1]
    return text.replace(".", "") in _MISSING or (len(text) == 2 and bool(_LETTERED_MISSING.match(text)))


def code_and_label(cell: str) -> tuple[str, str] | None:
    """Return both parts of a labelled value, as statistics packages print it: `1. Yes`, `[1] Yes` or `Yes (1)`."""
    for pattern in _LABELLED:
        if match := pattern.fullmatch(cell.strip()):
            return match["code"], match["label"]
    return None


def without_float_noise(cell: str) -> str:
    """Return 38.1 for 38.099998, which a number becomes in single precision. Otherwise it could miss a band's edge."""
    number = as_number(cell) if "000" in cell or "999" in cell else None
    if number is None:
        return cell
    short = float(f"{number:.5g}")
    return figures(short) if 0 < abs(number - short) <= abs(number) * 2**-23 else cell


def is_blank_or_line(cell: str) -> bool:
    """Return whether the cell is empty or only a line, like the dashes under a header."""
    return not cell.strip(f"{DASHES}=:_()[] ")


def as_number(cell: str) -> float | None:
    """Return the number if the cell holds nothing else, with a decimal point or comma. Otherwise return None."""
    text = cell.strip().lower()
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def code_key(cell: str) -> str:
    """Return the form in which codes are compared. 1, 1.0 and 1,0 are one code, and so are Yes and yes."""
    number = as_number(cell)
    if number is not None:
        return repr(number)
    return "" if fold(cell) in NOT_EXAMINED else fold(cell)


def name_key(header: str) -> str:
    """Return the form in which names are compared: without letter case, spaces, punctuation and invisible marks."""
    return re.sub(r"[-_.:\u200b\ufeff]", "", fold(header))


def guard(text: str) -> str:
    """Return text for a CSV cell, with an apostrophe wherever a spreadsheet would otherwise start a formula."""
    # With a separator put in front, the start of the text needs no pattern of its own, and the search is far quicker.
    return _FORMULA.sub(r"\g<0>'", ";" + text)[1:]


def unguard(cell: str) -> str:
    """Return the cell without the apostrophes that `guard` adds."""
    return _GUARDED.sub(r"\1", cell) if "'" in cell else cell


def column_letters(index: int) -> str:
    """Return a column's name in a spreadsheet: A for 0, and AA for 26."""
    ahead, last = divmod(index, 26)
    return (column_letters(ahead - 1) if ahead else "") + chr(ord("A") + last)
