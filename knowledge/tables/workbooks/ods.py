"""OpenDocument spreadsheets (`.ods`).

The library calamine gives neither their merged cells nor the units in their number formats, so the XML is read here.
"""

import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
from xml.etree.ElementTree import Element, iterparse

from knowledge.tables import limits
from knowledge.tables.cells import DATE, HIDDEN, UNCALCULATED, Texts, cell_at, figures
from knowledge.tables.workbooks.package import ODS_CONTENT, Package
from knowledge.tables.workbooks.pages import Area, Merge, Page, Place, check_sheets, locked

_NUMBER, _OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("datastyle", "office", "style", "table", "text")
)

# The names of elements.
_SHEET = f"{_TABLE}table"
_ROW = f"{_TABLE}table-row"
_COLUMN = f"{_TABLE}table-column"
_COVERED = f"{_TABLE}covered-table-cell"
"""A cell that lies under a merged one."""
_STYLES = f"{_OFFICE}automatic-styles"
_PARAGRAPH = f"{_TEXT}p"
_COMMENT = f"{_OFFICE}annotation"
_WATCHED = frozenset((_ROW, _COLUMN, _SHEET, _STYLES))

# The names of attributes.
_REPEATED = f"{_TABLE}number-columns-repeated"
_SPANNED = f"{_TABLE}number-columns-spanned"
_ROWS_SPANNED = f"{_TABLE}number-rows-spanned"
_DEFAULT_STYLE = f"{_TABLE}default-cell-style-name"
_TYPE = f"{_OFFICE}value-type"
_VALUE = f"{_OFFICE}value"
_TIME = f"{_OFFICE}time-value"

_SHOWN_NUMBER = re.compile(r"(?P<before>[^\d#]*?)(?P<digits>[.,]?\d[\d.,'’\s]*(?:E[-+]?\d+)?)\)?(?P<after>.*)")
"""A number as its cell shows it: a sign or symbol before it, its digits, and a unit after it."""
_DURATION = re.compile(r"P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
"""A time value in ISO 8601, such as PT36H30M00S."""


def read_ods(package: Package) -> Mapping[str, Page]:
    """Return the sheets that are not hidden, by name."""
    if package.tree("META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
        raise locked()
    pages, area, count = {}, Area(), 0
    hidden_styles: set[str | None] = set()
    durations = _Durations()
    if "styles.xml" in package.parts:
        durations.learn(package.tree("styles.xml"))
    sheet = _Sheet(area, durations)
    with package.open(ODS_CONTENT) as content:
        # An element comes when it ends, so a sheet comes after all of its rows.
        for _event, element in iterparse(content):
            if element.tag not in _WATCHED:
                continue
            if element.tag == _ROW:
                sheet.add(element)
            elif element.tag == _COLUMN:
                sheet.add_column(element)
            elif element.tag == _STYLES:
                durations.learn(element)
                hidden_styles = {style.get(f"{_STYLE}name") for style in element if _hides(style)}
            else:
                count += 1
                check_sheets(count)
                area.take(len(sheet.rows), sheet.width)
                if element.get(f"{_TABLE}style-name") not in hidden_styles:
                    name = element.get(f"{_TABLE}name", str(count))
                    pages[name] = Page(len(sheet.rows), sheet.cells, sheet.merges, sheet.comments)
                sheet = _Sheet(area, durations)
            element.clear()
    return pages


def _hides(style: Element) -> bool:
    return any(part.get(f"{_TABLE}display") == "false" for part in style)


class _Durations(set[str | None]):
    """The names of the styles whose hours go on past 24, as in [h]:mm. They tell a duration from a time of day."""

    def learn(self, styles: Element) -> None:
        for style in (*styles.iter(f"{_NUMBER}time-style"), *styles.iter(f"{_STYLE}style")):
            based_on = style.get(f"{_STYLE}data-style-name") or style.get(f"{_STYLE}parent-style-name", "")
            if style.get(f"{_NUMBER}truncate-on-overflow") == "false" or based_on in self:
                self.add(style.get(f"{_STYLE}name"))


class _Sheet:
    """Collects the rows of one sheet as they are parsed."""

    def __init__(self, area: Area, durations: _Durations) -> None:
        self._area, self._durations = area, durations
        self._column_styles: list[str] = []
        self._next_row = 0
        self._texts: dict[tuple[str | None, ...], str] = {}
        """A cache of the texts of plain cells, by what a cell shows, its type and its value."""
        self.width = 0
        self.rows: list[list[str]] = []
        self.merges: list[Merge] = []
        self.comments: list[tuple[Place, str]] = []

    def cells(self) -> Iterator[list[str]]:
        return map(list, self.rows)

    def add_column(self, column: Element) -> None:
        count = min(int(column.get(_REPEATED, 1)), limits.MAX_COLUMNS - len(self._column_styles))
        self._column_styles += [column.get(_DEFAULT_STYLE, "")] * count

    def add(self, row: Element) -> None:
        """Add a row.

        A file repeats empty rows and cells up to the sheet's edge. So empty ones are kept only if a filled one follows.
        """
        cells: list[str] = []
        column = 0
        for cell in row:
            attributes = cell.attrib
            if not attributes and not len(cell):
                column += 1
                continue
            if _SPANNED in attributes or _ROWS_SPANNED in attributes:
                down, across = int(attributes.get(_ROWS_SPANNED, 1)), int(attributes.get(_SPANNED, 1))
                self.merges.append(((self._next_row, column), (self._next_row + down - 1, column + across - 1)))
            text = "" if cell.tag == _COVERED else self._text(cell, column)
            end = column + (int(attributes[_REPEATED]) if _REPEATED in attributes else 1)
            if text:
                if end > self.width:
                    self._area.check(len(self.rows), end)
                    self.width = end
                if end == len(cells) + 1:
                    cells.append(text)
                else:
                    cells += [""] * (column - len(cells))
                    cells += [text] * (end - column)
            column = end
        first = self._next_row
        self._next_row += int(row.get(f"{_TABLE}number-rows-repeated", 1))
        if cells:
            self._area.check(self._next_row, self.width)
            self.rows += [[]] * (first - len(self.rows))
            self.rows += [cells] * (self._next_row - first)

    def _text(self, cell: Element, column: int) -> str:
        """Return a cell's text, and collect its comments."""
        if (time := cell.get(_TIME)) and (hours := self._hours(cell, time, column)):
            return hours
        is_one_plain_paragraph = len(cell) == 1 and not len(cell[0]) and cell[0].tag == _PARAGRAPH
        if is_one_plain_paragraph and (shown := cell[0].text):
            kind = cell.get(_TYPE)
            key = (shown, kind, cell.get(_VALUE))
            if key not in self._texts:
                # Other types, such as dates, keep their value in attributes that the key does not hold.
                if kind not in ("string", "float"):
                    return _value(cell, shown)
                self._texts[key] = _value(cell, shown)
            return self._texts[key]
        self.comments += [((self._next_row, column), _paragraphs(note)) for note in cell.iterfind(_COMMENT)]
        return _value(cell, _paragraphs(cell))

    def _hours(self, cell: Element, time: str, column: int) -> str:
        """Return a duration as text in hours, or "" if the cell is a time of day."""
        span = _DURATION.fullmatch(time)
        if span is None:
            return ""
        days, hours, minutes, seconds = map(float, span.groups("0"))
        style = cell.get(f"{_TABLE}style-name") or cell_at(self._column_styles, column)
        if style in self._durations or (hours >= 24 and _paragraphs(cell).startswith(f"{hours:.0f}:")):
            return Texts.of(timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds))
        return ""


def _paragraphs(parent: Element) -> str:
    """Return the text of a cell or a comment. Its elements for spaces, tabs and line breaks become spaces."""
    for space in (*parent.iter(f"{_TEXT}s"), *parent.iter(f"{_TEXT}tab"), *parent.iter(f"{_TEXT}line-break")):
        space.text = " " * min(int(space.get(f"{_TEXT}c", 1)), 100)
    return "\n".join("".join(paragraph.itertext()) for paragraph in parent.iterfind(_PARAGRAPH))


def _as_shown(number: float, shown: str) -> str:
    """Return the number at its stored precision, with whatever its format puts before and after it."""
    stored = figures(number)
    if shown == stored:
        return shown
    parts = _SHOWN_NUMBER.fullmatch(shown)
    if parts is None or not _rounds_to(abs(number), parts["digits"]):
        return shown  # It is an error, a word for a code, or a number that the format has scaled.
    if parts["digits"].lstrip("0") == stored:
        stored = parts["digits"]  # An id keeps its leading zeros.
    if parts["before"].strip("-−( "):
        stored = parts["before"] + stored.removeprefix("-")
    return f"{stored} {parts['after'].strip()}".strip()


def _rounds_to(number: float, digits: str) -> bool:
    """Return whether the digits show this number, with either a point or a comma as the decimal mark."""
    if "E" in digits:
        return True
    digits = re.sub(r"['’\s]", "", digits)
    for point, group in (".,", ",."):
        if parts := re.fullmatch(rf"(\d*(?:\{group}\d{{3}})*)(?:\{point}(\d*))?", digits):
            whole, decimals = parts[1].replace(group, ""), parts[2] or ""
            half_of_last_digit = 0.501 * 10.0 ** -min(len(decimals), 9)
            if abs(float(f"0{whole}.{decimals}") - number) <= half_of_last_digit:
                return True
    return False


def _value(cell: Element, shown: str) -> str:
    """Return a cell's value as text.

    Dates, hidden numbers and formulas without a result get their mark from `cells`.
    """
    kind = cell.get(_TYPE)
    if kind in ("float", "currency"):
        number = float(cell.attrib[_VALUE])
        if not shown.strip():
            return figures(number) if cell.find(_PARAGRAPH) is None else HIDDEN + figures(number)
        return _as_shown(number, shown)
    if kind == "percentage":
        return f"{figures(100 * float(cell.attrib[_VALUE]))} %"
    if kind == "boolean":
        return Texts.of(cell.get(f"{_OFFICE}boolean-value") == "true")
    if kind == "date":
        return DATE + cell.attrib[f"{_OFFICE}date-value"].replace("T", " ").removesuffix(" 00:00:00")
    if kind == "time":
        return DATE + shown
    if kind is None and not len(cell) and (formula := cell.get(f"{_TABLE}formula")):
        return UNCALCULATED + formula
    return shown or cell.get(f"{_OFFICE}string-value", "")
