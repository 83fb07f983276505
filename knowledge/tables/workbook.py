"""Rows from an xlsx workbook, each cell as the text that its author saw."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import repeat
from typing import Any, BinaryIO

from openpyxl import load_workbook

from knowledge.i18n import gettext as _
from knowledge.tables import limits
from knowledge.tables.cells import DATE, UNCALCULATED, Rows
from knowledge.tables.limits import MIB, UnreadableTable

_FORMULA = re.compile(rb"[<:]f[ >/]")
_RECALCULATE = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
_QUOTED = re.compile(r'"([^"]*)"|\\(.)')
_ESCAPED = re.compile(r"_x(00[01][0-9A-F])_")


class Workbook:
    def __init__(self, stream: BinaryIO) -> None:
        with _damage_reported(), zipfile.ZipFile(stream) as zip_file:
            _check_sizes(zip_file)
            if "[Content_Types].xml" not in zip_file.namelist():
                raise UnreadableTable(_("The file is a zip file, but no xlsx workbook. Save it as xlsx or as CSV."))
            has_formulas = any(_holds(zip_file, part, _FORMULA) for part in zip_file.namelist() if _is_sheet(part))
            # Programs that cannot calculate store 0 for each formula and ask the next reader to do it.
            self._zero_is_placeholder = any(
                _holds(zip_file, part, _RECALCULATE) for part in zip_file.namelist() if part.endswith("workbook.xml")
            )
            # openpyxl gives a cell's formula or its result, never both.
            self._results = _load(stream, results=True)
            self._formulas = _load(stream, results=False) if has_formulas else None
        self.sheets = tuple(sheet.title for sheet in self._results.worksheets if sheet.sheet_state == "visible")

    def rows(self, name: str) -> Rows:
        with _damage_reported():
            formulas = _cells(self._formulas[name]) if self._formulas else repeat(())
            for number, (row, written) in enumerate(zip(_cells(self._results[name]), formulas, strict=False), 1):
                cells = list(map(_text, row))
                for index, cell in enumerate(written):
                    if cell.data_type == "f" and self._lacks_result(row[index]):
                        cells[index] = UNCALCULATED + (cell.value if isinstance(cell.value, str) else "=")
                while cells and not cells[-1]:
                    cells.pop()
                yield number, cells

    def _lacks_result(self, cell: Any) -> bool:
        if cell.value is None:
            return bool(cell.data_type == "n")  # a formula that gave "" is of the type “str”
        return self._zero_is_placeholder and cell.value == 0


def _load(stream: BinaryIO, *, results: bool) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions that do not matter here
        return load_workbook(stream, read_only=True, data_only=results, keep_links=False)


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs state a size that would cut rows off
    rows: Iterator[Any] = sheet.iter_rows()
    return rows


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except UnreadableTable:
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl share no base class
        raise UnreadableTable(_("The workbook is damaged or not an xlsx file. Open it and save it again.")) from error


def _is_sheet(part: str) -> bool:
    return "worksheets/" in part and part.endswith(".xml")


def _check_sizes(zip_file: zipfile.ZipFile) -> None:
    """zipfile never unpacks more than a part declares, so the declared sizes can be trusted."""
    parts = zip_file.infolist()
    if sum(_is_sheet(part.filename) for part in parts) > limits.MAX_SHEETS:
        raise UnreadableTable(_("A workbook can have at most %(limit)d sheets.") % {"limit": limits.MAX_SHEETS})
    unpacked = sum(part.file_size for part in parts)
    allowed = min(limits.MAX_UNPACKED, MIB + limits.MAX_PACKING * sum(part.compress_size for part in parts))
    if unpacked > allowed or any(part.file_size > _limit_of(part.filename) for part in parts):
        raise UnreadableTable(
            _("The workbook unpacks to %(size)d MiB, which is more than can be read. Save the sheet as CSV.")
            % {"size": unpacked // MIB}
        )


def _limit_of(part: str) -> int:
    if part.endswith("sharedStrings.xml"):
        return limits.MAX_SHARED_TEXT
    never_read = any(word in part for word in ("media/", "calcChain", "pivotCache", "embeddings/"))
    return limits.MAX_UNPACKED if _is_sheet(part) or never_read else limits.MAX_OTHER_PART


def _holds(zip_file: zipfile.ZipFile, part: str, pattern: re.Pattern[bytes]) -> bool:
    with zip_file.open(part) as content:
        tail = b""
        while block := content.read(MIB):
            if pattern.search(tail + block):
                return True
            tail = block[-32:]
    return False


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value).replace("\0", "")
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, datetime.timedelta):
        return f"{_figures(value.total_seconds() / 3600)} hours"
    if isinstance(value, datetime.date | datetime.time):
        return DATE + str(value).removesuffix(" 00:00:00")
    factor, digits, unit = _display(cell.number_format)
    return _figures(value * factor).zfill(digits) + unit


@lru_cache(maxsize=256)
def _display(number_format: str) -> tuple[int, int, str]:
    """What a format adds to a number: a factor, leading zeros, and a unit as in `0.0 "mg/dl"`."""
    positive = number_format.partition(";")[0]
    if "%" in _QUOTED.sub("", positive):
        return 100, 0, " %"
    after_digits = re.split(r"General|[0#](?=[^0#\"]*(?:\"|$))", positive, maxsplit=1)[-1]
    unit = "".join(quoted or escaped for quoted, escaped in _QUOTED.findall(after_digits)).strip()
    return 1, len(positive) if set(positive) == {"0"} else 0, f" {unit}" if unit else ""


def _figures(number: float) -> str:
    if isinstance(number, int):
        return str(number)
    text = f"{number:.15g}"  # a spreadsheet's own precision
    # A stored number is never ambiguous, but its three decimals could be taken for a group of thousands.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
