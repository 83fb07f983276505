"""xlsx. calamine reads the values; number formats and formulas, which it passes over, come from the sheet's XML."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, iterparse

from python_calamine import CalamineSheet, CalamineWorkbook, CellError

from knowledge.tables.cells import UNCALCULATED, Texts
from knowledge.tables.workbooks.number_formats import NumberFormat, parse_number_format
from knowledge.tables.workbooks.package import Package
from knowledge.tables.workbooks.pages import Area, Page, Place

_BUILT_IN = {"9": "0%", "10": "0.00%"}


@dataclass
class _Details:
    """What a sheet's XML says beyond the values."""

    height: int = 0
    width: int = 0
    marks: dict[int, list[tuple[int, NumberFormat | str]]] = field(default_factory=dict)
    """By row, the columns that have a format, or a text in place of their value."""


def read_xlsx(stream: BinaryIO, package: Package) -> Mapping[str, Page]:
    [main] = _related(package, "", "officeDocument").values()
    book, parts = package.tree(main), _related(package, main, "worksheet")
    formats = _number_formats(package, main)
    # Programs that cannot calculate store 0 for each formula and ask the next reader to do it.
    stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    for part in _related(package, main, "sharedStrings").values():
        package.verify(part)
    stream.seek(0)
    pages, area = {}, Area()
    with CalamineWorkbook.from_filelike(stream) as workbook:
        for entry in book.iterfind("{*}sheets/{*}sheet"):
            part = parts.get(next(value for key, value in entry.items() if key.endswith("}id")), "")
            if not part or entry.get("state", "visible") != "visible":
                continue
            details = _details(package, part, formats, stale)
            area.take(details.height, details.width)
            sheet = workbook.get_sheet_by_name(entry.attrib["name"], load_merged_cells=True)
            cells = partial(_cells, sheet, details.marks)
            pages[sheet.name] = Page(details.height, cells, sheet.merged_cell_ranges, list(_comments(package, part)))
    return pages


def _related(package: Package, part: str, kind: str) -> dict[str, str]:
    """Return the paths of the parts of one kind that a part refers to, by their ids."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    return {
        link.attrib["Id"]: posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
        for link in (package.tree(listing) if listing in package.parts else ())
        if link.attrib["Type"].endswith(f"/{kind}")
    }


def _number_formats(package: Package, main: str) -> dict[str, NumberFormat]:
    """Return the formats that change what a number says, by the index of their style."""
    found = {}
    for part in _related(package, main, "styles").values():
        styles = package.tree(part)
        own = {each.attrib["numFmtId"]: each.attrib["formatCode"] for each in styles.iterfind("{*}numFmts/*")}
        for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
            code = (_BUILT_IN | own).get(style.get("numFmtId", ""), "")
            without_texts = re.sub(r'"[^"]*"|\\.', "", code)
            is_date = re.search(r"yy|dd|mm|h:", without_texts, re.IGNORECASE)
            if not is_date and (number_format := parse_number_format(code)):
                found[str(index)] = number_format
    return found


def _details(package: Package, part: str, formats: Mapping[str, NumberFormat], stale: bool) -> _Details:
    found, number = _Details(), 0
    columns: dict[str, int] = {}
    with package.open(part) as content:
        for _event, row in iterparse(content):
            if not row.tag.endswith("}row"):
                continue
            number, column = int(row.get("r", number + 1)), -1
            formula = row.tag.removesuffix("row") + "f"
            for cell in row:
                letters = (name := cell.get("r", "")).rstrip("0123456789")
                if letters not in columns:
                    columns[letters] = _column(letters)
                column = columns[letters] if name else column + 1
                if not len(cell):
                    continue
                line = int(name[len(letters) :]) if name else number
                found.height, found.width = max(found.height, line), max(found.width, column + 1)
                lack = _uncalculated(cell, stale) if cell[0].tag == formula else None
                if mark := lack or formats.get(cell.get("s", "0")):
                    found.marks.setdefault(line - 1, []).append((column, mark))
            row.clear()
    return found


def _uncalculated(cell: Element, stale: bool) -> str | None:
    """Return the marked text for a formula without a result, or else None.

    If the workbook is `stale`, 0 is no result.
    """
    result = cell.findtext("{*}v")
    is_number = cell.get("t", "n") == "n"  # a formula that gave "" is of the type “str”
    if is_number and (not result or (stale and not float(result))):
        return f"{UNCALCULATED}={cell[0].text or ''}"
    return None


def _column(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1


def _comments(package: Package, part: str) -> Iterator[tuple[Place, str]]:
    for listing in _related(package, part, "comments").values():
        for comment in package.tree(listing).iterfind("{*}commentList/*"):
            letters, digits = re.findall(r"([A-Z]+)(\d+)", comment.attrib["ref"])[0]
            yield (int(digits) - 1, _column(letters)), "".join(comment.itertext())


def _cells(sheet: CalamineSheet, marks: Mapping[int, list[tuple[int, NumberFormat | str]]]) -> Iterator[list[str]]:
    texts = Texts()
    left = sheet.start[1] if sheet.start else 0
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for index, values in enumerate(rows):
        if left:
            values = [""] * left + values
        try:
            # As keys, True and 1.0 would be one.
            cells = [texts[str(value).lower() if type(value) is bool else value] for value in values]
        except TypeError:
            cells = [value.value if isinstance(value, CellError) else Texts.of(value) for value in values]
        for column, mark in marks.get(index, ()):
            cells += [""] * (column + 1 - len(cells))
            if isinstance(mark, str):
                cells[column] = mark
            elif column < len(values) and type(values[column]) in (int, float):
                cells[column] = mark.text(float(values[column]))
        yield cells
    for index in range(sheet.end[0] + 1 if sheet.end else 0, max(marks, default=-1) + 1):
        lacking = {column: mark for column, mark in marks.get(index, ()) if isinstance(mark, str)}
        yield [lacking.get(column, "") for column in range(max(lacking, default=-1) + 1)]
