"""Every format delivers its cells as text. This is what that text means before any finding is known."""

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
DATE = "\0d"
UNCALCULATED = "\0f"
HIDDEN = "\0h"

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.ASCII)
# A spreadsheet set to another separator starts a new cell after a semicolon or a tab.
_FORMULA = re.compile(r"(^|[;\t])(?=[\s\"]*[=+\-@'＝＋－＠])")
_GUARDED = re.compile(r"(^|[;\t])'(?=[\s\"]*[=+\-@'＝＋－＠])")

# What people and export programs write into a cell for which they have no value, as `fold` gives it, without stops.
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
    """The text of each value that a workbook or a data frame holds, worked out once."""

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
    text = f"{number:.0f}" if 1e15 <= abs(number) < 2**53 else f"{number:.15g}"  # a spreadsheet's own precision
    # A stored number is never ambiguous, but its three decimals could be taken for a group of thousands.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def shown(cell: str) -> str:
    return cell[len(DATE) :] if cell.startswith("\0") else cell.strip()


def tidy(cell: str) -> str:
    """A cell as a label: on one line, and without the byte order mark that joined files leave."""
    return " ".join(shown(cell).replace("\ufeff", "").split())


def cell_at(cells: Sequence[str], index: int | None) -> str:
    return cells[index] if index is not None and index < len(cells) else ""


def quoted(cell: str) -> str:
    """As much of a cell as a message repeats."""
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


def is_ruling(cell: str) -> bool:
    """A dash or a line, as under a header."""
    return not cell.strip(f"{DASHES}=:_()[] ")


def as_number(cell: str) -> float | None:
    """A bare number with a decimal point or comma, as codes and conditions use them."""
    text = cell.strip().lower()
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def code_key(cell: str) -> str:
    """1, 1.0 and 1,0 are one code, whichever program saved it; so are Yes and yes."""
    number = as_number(cell)
    if number is not None:
        return repr(number)
    return "" if fold(cell) in NOT_EXAMINED else fold(cell)


def name_key(header: str) -> str:
    """A column's name without letter case, spaces, hyphens, underscores and invisible marks."""
    return re.sub(r"[-_.:\u200b\ufeff]", "", fold(header))


def guard(text: str) -> str:
    """Text for a CSV cell that no spreadsheet will run as a formula."""
    return _FORMULA.sub(r"\1'", text)


def unguard(cell: str) -> str:
    return _GUARDED.sub(r"\1", cell) if "'" in cell else cell


def column_letters(index: int) -> str:
    ahead, last = divmod(index, 26)
    return (column_letters(ahead - 1) if ahead else "") + chr(ord("A") + last)
