"""The binary workbooks of Excel 97 to 2003. xlrd gives their number formats, which calamine does not."""

import datetime
import io
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import BinaryIO

import xlrd
from xlrd.biffh import XLRDError
from xlrd.book import Book
from xlrd.sheet import Sheet

from knowledge.tables.cells import DATE, UNCALCULATED, Texts
from knowledge.tables.workbooks.number_formats import parse_number_format
from knowledge.tables.workbooks.pages import Area, Page, check_sheets, locked
from knowledge.tables.workbooks.xls_formulas import uncalculated_formulas

_ENCRYPTED_XLSX = "EncryptedPackage".encode("utf-16-le")
_NO_RESULT = -1
"""An error code of our own, for a formula that was never calculated."""
_ERRORS = {**xlrd.error_text_from_code, _NO_RESULT: UNCALCULATED + "="}


def read_xls(stream: BinaryIO) -> Mapping[str, Page]:
    stream.seek(0)
    content = stream.read()
    try:
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
        )
    except XLRDError as error:
        if "encrypted" in str(error) or _ENCRYPTED_XLSX in content:
            raise locked() from None
        raise
    check_sheets(book.nsheets)
    pages, area = {}, Area()
    assert book.mem is not None  # xlrd keeps the stream when it reads sheets on demand.
    uncalculated = uncalculated_formulas(book.mem[book.base : book.base + book.stream_len])
    for index, sheet in enumerate(map(book.sheet_by_index, range(book.nsheets))):
        for row, column in uncalculated.get(index, ()):
            sheet.put_cell(row, column, xlrd.XL_CELL_ERROR, _NO_RESULT, sheet.cell_xf_index(row, column))
        area.take(sheet.nrows, sheet.ncols)
        if not sheet.visibility:
            merges = [((top, left), (bottom - 1, right - 1)) for top, bottom, left, right in sheet.merged_cells]
            comments = [(place, note.text) for place, note in sheet.cell_note_map.items()]
            pages[sheet.name] = Page(sheet.nrows, partial(_cells, book, sheet), merges, comments)
    return pages


def _cells(book: Book, sheet: Sheet) -> Iterator[list[str]]:
    formats = [getattr(book.format_map.get(style.format_key), "format_str", None) or "" for style in book.xf_list]
    parsed = list(map(parse_number_format, formats))
    has_formats = any(parsed)
    texts = Texts()
    for row in range(sheet.nrows):
        values = sheet.row_values(row)
        cells = list(map(texts.__getitem__, values))
        for column, kind in enumerate(sheet.row_types(row)):
            if kind == xlrd.XL_CELL_NUMBER:
                if has_formats and (number_format := parsed[sheet.cell_xf_index(row, column)]):
                    cells[column] = number_format.text(float(values[column]))
            elif kind == xlrd.XL_CELL_DATE:
                cells[column] = _time(float(values[column]), formats[sheet.cell_xf_index(row, column)], book)
            elif kind == xlrd.XL_CELL_BOOLEAN:
                cells[column] = Texts.of(bool(values[column]))
            elif kind == xlrd.XL_CELL_ERROR:
                cells[column] = _ERRORS.get(int(values[column]), "#N/A")
        yield cells


def _time(days: float, number_format: str, book: Book) -> str:
    try:
        if re.search(r"\[(h+|m+|s+)\]", number_format, re.IGNORECASE):
            return Texts.of(datetime.timedelta(days=days))
        moment = xlrd.xldate_as_datetime(days, book.datemode)
    except OverflowError:
        return DATE + Texts.of(days)
    return Texts.of(moment if days >= 1 else moment.time())
