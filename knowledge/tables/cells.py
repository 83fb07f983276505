"""Every format delivers its cells as text. This is what that text means before any finding is known."""

import re
from collections.abc import Iterator

from knowledge.base.catalogue import NOT_EXAMINED, fold
from knowledge.clinical.values import MAX_LENGTH

Row = tuple[int, list[str]]
"""A row's number as a spreadsheet shows it, and its cells."""
Rows = Iterator[Row]

# No table's text holds a NUL, so it can mark the workbook cells that have no usable value.
DATE = "\0d"
UNCALCULATED = "\0f"

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.ASCII)
# A spreadsheet set to another separator starts a new cell after a semicolon or a tab.
_FORMULA = re.compile(r"(^|[;\t])(?=[\s\"]*[=+\-@'＝＋－＠])")
_GUARDED = re.compile(r"(^|[;\t])'(?=[\s\"]*[=+\-@'＝＋－＠])")


def shown(cell: str) -> str:
    return cell[len(DATE) :] if cell.startswith("\0") else cell.strip()


def quoted(cell: str) -> str:
    """As much of a cell as a message repeats."""
    return shown(cell)[:MAX_LENGTH]


def is_missing(cell: str) -> bool:
    return fold(cell) in NOT_EXAMINED


def as_number(cell: str) -> float | None:
    """A bare number with a decimal point or comma, as codes and conditions use them."""
    text = cell.strip().lower()
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def code_key(cell: str) -> str:
    """1, 1.0 and 1,0 are one code, whichever program saved it; so are Yes and yes."""
    number = as_number(cell)
    if number is not None:
        return repr(number)
    return "" if is_missing(cell) else fold(cell)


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
