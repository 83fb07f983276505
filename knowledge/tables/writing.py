"""The one writer of tables. Whatever a user typed stays text in a spreadsheet, and `read_table` gets it back."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from knowledge.i18n import gettext as _
from knowledge.tables.cells import guard
from knowledge.tables.limits import UnreadableTable

Cell = str | int | float | None
"""Only what is passed as a number becomes a number."""

CONTENT_TYPES: Mapping[str, str] = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
XLSX_ROWS = 1_048_576

# XML cannot hold these, and turns a carriage return into a line feed. Spreadsheets write them as _x000D_.
_CONTROL = re.compile(r"[\x01-\x08\x0b-\x1f]")
_INVALID = re.compile("[\0\ud800-\udfff\ufffe\uffff]")


class _Line:
    """Makes `csv.writer` return each line."""

    def write(self, line: str) -> str:
        return line


class CsvWriter:
    def __init__(self) -> None:
        self._writer = csv.writer(_Line())
        # Long texts recur, and quoting them is most of the work.
        self._quoted = lru_cache(maxsize=10_000)(self._quote)

    def _quote(self, text: str) -> str:
        return str(self._writer.writerow([guard(_valid(text))]).removesuffix("\r\n")) if text else ""

    def field(self, cell: Cell) -> str:
        if isinstance(cell, str):
            return self._quoted(cell)
        # NaN is the one value that differs from itself.
        return "" if cell is None or cell != cell else str(cell)

    @staticmethod
    def line(fields: Iterable[str]) -> str:
        """Return one line of CSV. Each of the fields must come from `field`, which quotes it."""
        return ",".join(fields) + "\r\n"


def csv_lines(rows: Iterable[Sequence[Cell]]) -> Iterator[str]:
    writer = CsvWriter()
    return (writer.line(map(writer.field, row)) for row in rows)


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """Return a CSV file. It has a byte order mark, without which Excel garbles umlauts."""
    return "".join(csv_lines(chain([header], rows))).encode("utf-8-sig")


def xlsx_bytes(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Cases")
    sheet.freeze_panes = "A2"

    def stored(value: Cell) -> Any:
        if not isinstance(value, str):
            return value if value is not None and math.isfinite(value) else None
        cell = WriteOnlyCell(sheet, _CONTROL.sub(lambda sign: f"_x{ord(sign[0]):04X}_", _valid(value)))
        cell.data_type = "s"  # openpyxl takes a text that starts with = for a formula
        cell.number_format = "@"  # and so would the spreadsheet, once the cell is edited
        return cell if value else None

    for number, row in enumerate(chain([header], rows), 1):
        if number > XLSX_ROWS:
            raise UnreadableTable(_("A workbook cannot hold this many rows. Choose CSV."))
        sheet.append([stored(value) for value in row])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def table_bytes(kind: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """Return the table as a file. `kind` is a key of `CONTENT_TYPES`, and the file's extension."""
    return {"csv": csv_bytes, "xlsx": xlsx_bytes}[kind](header, rows)


def _valid(text: str) -> str:
    return _INVALID.sub("\ufffd", text)
