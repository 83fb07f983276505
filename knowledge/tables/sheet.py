"""Finding the table in a file: its format, and its sheet or separator."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import BinaryIO, Protocol, runtime_checkable

from knowledge.i18n import gettext as _
from knowledge.tables import delimited, limits
from knowledge.tables.cells import Row, Rows, as_number, name_key, tidy
from knowledge.tables.limits import UnreadableTable
from knowledge.tables.mapping import ColumnMapping
from knowledge.tables.workbooks import is_workbook, read_workbook
from knowledge.tables.workbooks.other_formats import START_BYTES, refuse_other_format
from knowledge.tables.workbooks.pages import Page, Place

SAMPLE_ROWS = 60
"""The header is looked for among this many filled rows."""

Knows = Callable[[str], bool]
"""Says whether a text is a known name of a column."""


@dataclass(frozen=True)
class Sheet:
    """The rows of one table, whatever the file's format."""

    rows: Rows
    """The rows can be read only once. A blank row between others comes with no cells."""
    share: Callable[[int], float]
    """Returns the share of the table that has been read, given the last row's number."""
    is_text: bool = False
    """Whether it comes from a text file. Only there can a cell slip into its neighbour's column."""
    starts_with_header: bool = False
    name: str = ""
    others: tuple[str, ...] = ()
    """The names of the workbook's other sheets."""
    comments: tuple[tuple[Place, str], ...] = ()
    legends: tuple[tuple[str, Row], ...] = ()
    """The first rows of the sheets without cases, each with its sheet's name. They may explain this sheet's codes."""


@runtime_checkable
class Document(Protocol):
    """Something that holds a table, and can be read from its start as often as needed."""

    is_text: bool
    columns: tuple[str, ...]
    """The names of the columns, if a C4.5 names file gives them."""

    def sheet(self, mapping: ColumnMapping, knows: Knows) -> Sheet: ...


class SeveralSheets(UnreadableTable):
    def __init__(self, names: list[str], wanted: str) -> None:
        message = _("Several sheets hold cases: %(sheets)s. Save one on its own, or name it as “sheet” in a mapping.")
        if wanted:
            message = _("There is no sheet “%(sheet)s”. The workbook has: %(sheets)s.")
        super().__init__(message % {"sheet": wanted, "sheets": ", ".join(names)})
        self.names = names


class File:
    """A file as a `Document`. A workbook is unpacked once, however many mappings are tried on it."""

    def __init__(self, stream: BinaryIO, columns: tuple[str, ...] = ()) -> None:
        self.stream = stream
        self.columns = columns
        self._size = stream.seek(0, io.SEEK_END)
        if self._size > limits.MAX_BYTES:
            raise limits.too_large()
        stream.seek(0)
        start = stream.read(START_BYTES)
        refuse_other_format(start)
        self.is_text = not is_workbook(start)

    @cached_property
    def _pages(self) -> Mapping[str, Page]:
        return read_workbook(self.stream)

    def sheet(self, mapping: ColumnMapping, knows: Knows) -> Sheet:
        if not self.is_text:
            return _in_workbook(self._pages, mapping, knows)
        rows = _trimmed(_in_text(self.stream, mapping, knows), is_text=True)
        return Sheet(rows, lambda _row: self.stream.tell() / self._size, is_text=True)


def _in_workbook(pages: Mapping[str, Page], mapping: ColumnMapping, knows: Knows) -> Sheet:
    """Return the sheet that the mapping names. If there is none of that name, return the only one that holds cases."""
    named = [name for name in pages if mapping.sheet and name_key(name) == name_key(mapping.sheet)]
    names = named or list(pages)
    samples = {name: _sample(page.rows()) for name, page in pages.items()}
    ranks = {name: best_header(sample, knows)[0] for name, sample in samples.items() if sample}
    if not ranks.keys() & names:
        raise empty()
    name = max((name for name in names if name in ranks), key=ranks.__getitem__)
    # A sheet holds cases if it has rows, and more than half as many known columns as the best sheet.
    most_known = ranks[name][0]
    with_cases = [
        other for other, (known, _words) in ranks.items() if 2 * known > most_known and len(samples[other]) > 1
    ]
    if not named:
        if len(with_cases) > 1:
            raise SeveralSheets(with_cases, mapping.sheet)
        name = with_cases[0] if with_cases else name
    page, others = pages[name], tuple(other for other in pages if other != name)
    return Sheet(
        _trimmed(page.rows(), is_text=False),
        lambda row: row / max(page.height, row, 1),
        name=name,
        others=others,
        comments=tuple(page.comments),
        legends=tuple((other, row) for other in others if other not in with_cases for row in samples[other]),
    )


def _in_text(stream: BinaryIO, mapping: ColumnMapping, knows: Knows) -> Rows:
    """Return the rows of a text file, split at the separator that gives the best header."""
    lines = delimited.lines(stream)
    head = _head(lines)
    if mapping.columns:

        def fitting(separator: str) -> int:
            return sum(len(cells) == len(mapping.columns) for _row, cells in delimited.bare_rows(head, separator))

        return delimited.bare_rows(chain(head, lines), max((*delimited.SEPARATORS, delimited.SPACES), key=fitting))

    def rank(separator: str) -> tuple[int, int]:
        return best_header(_sample(delimited.headed_rows(head, separator, strict=False)), knows)[0]

    declared = re.match(r'"?sep=([,;\t|])', head[0]) if head else None
    separator = declared[1] if declared else max(delimited.SEPARATORS, key=rank)
    return delimited.headed_rows(delimited.without_borders(head, lines), separator)


def _head(lines: Iterator[str]) -> list[str]:
    """Take and return the first lines, about 64,000 characters of them."""
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line)
        if size > 64_000:
            break
    return head


def _trimmed(rows: Rows, *, is_text: bool) -> Rows:
    """Yield the rows without a text file's empty lines, and without the blank rows at the end."""
    blank: list[int] = []
    for number, cells in rows:
        if number > limits.MAX_ROWS + SAMPLE_ROWS:
            raise limits.too_many_rows()
        if len(cells) > limits.MAX_COLUMNS and any(cells[limits.MAX_COLUMNS :]):
            raise limits.too_many_columns()
        if any(map(str.strip, cells)):
            if blank:
                yield from ((gap, []) for gap in blank)
                blank = []
            yield number, cells
        elif len(cells) > 1 or not is_text:
            blank.append(number)


def _sample(rows: Rows) -> list[Row]:
    return list(islice((row for row in _trimmed(rows, is_text=True) if row[1]), SAMPLE_ROWS))


def header_rank(cells: list[str], knows: Knows) -> tuple[int, int]:
    """Return how many known names a row holds, and how many distinct words. The higher, the likelier it is a header."""
    filled = [cell for cell in cells if cell.strip()]
    words = {cell for cell in filled if as_number(cell) is None}
    known = sum(knows(tidy(word)) for word in words)
    # One known word among numbers is a patient's remark, such as “vomiting”.
    is_header = known > 1 or all(cell in words for cell in filled)
    return known if is_header else 0, len(words)


def best_header(sample: list[Row], knows: Knows) -> tuple[tuple[int, int], int]:
    """Return the `header_rank` and the index of the row that is likeliest to be the header."""
    ranks = [header_rank(cells, knows) for _row, cells in sample] or [(0, 0)]
    best = max(ranks)
    if not best[0]:
        # No name is known. The header is then the first row with at least two thirds as many words as any.
        best = next(rank for rank in ranks if 3 * rank[1] >= 2 * best[1])
    return best, ranks.index(best)


def empty() -> UnreadableTable:
    return UnreadableTable(_("The file holds no table: it is empty."))
