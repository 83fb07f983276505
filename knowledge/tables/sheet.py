"""Finding the table in a file: its format, its sheet or separator, and its header below any title."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, dropwhile, islice, tee
from typing import BinaryIO

from knowledge.i18n import gettext as _
from knowledge.tables import delimited, limits
from knowledge.tables.cells import Row, Rows, as_number, name_key, shown, unguard
from knowledge.tables.limits import UnreadableTable
from knowledge.tables.mapping import ColumnMapping

SAMPLE_ROWS = 60
"""The header is looked for among this many filled rows."""

Knows = Callable[[str], bool]


@dataclass
class Sheet:
    header: tuple[str, ...]
    rows: Rows
    """The rows below the header. They can be read once."""
    sample: list[Row]
    """The first of them that are filled."""
    widths: range | None
    """How many cells a row may have. In a workbook no cell can slip into its neighbour's column."""
    is_text: bool
    name: str = ""
    others: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)


class SeveralSheets(UnreadableTable):
    def __init__(self, names: list[str]) -> None:
        super().__init__(
            _("Several sheets hold cases: %(sheets)s. Save one on its own, or name it as “sheet” in a mapping.")
            % {"sheets": ", ".join(names)}
        )
        self.names = names


def find_sheet(stream: BinaryIO, mapping: ColumnMapping, knows: Knows) -> Sheet:
    if stream.seek(0, io.SEEK_END) > limits.MAX_BYTES:
        raise limits.too_large()
    stream.seek(0)
    start = stream.read(4)
    stream.seek(0)
    if start == b"\xd0\xcf\x11\xe0":
        raise UnreadableTable(_("This is an old xls workbook, or one with a password. Save it as plain xlsx or CSV."))
    if start == b"PK\x03\x04":
        return _in_workbook(stream, mapping, knows)
    return _in_text(stream, mapping, knows)


def _in_workbook(stream: BinaryIO, mapping: ColumnMapping, knows: Knows) -> Sheet:
    from knowledge.tables.workbook import Workbook

    book = Workbook(stream)
    names = [name for name in book.sheets if not mapping.sheet or name_key(name) == name_key(mapping.sheet)]
    if mapping.sheet and not names:
        raise UnreadableTable(
            _("There is no sheet “%(sheet)s”. The workbook has: %(sheets)s.")
            % {"sheet": mapping.sheet, "sheets": ", ".join(book.sheets)}
        )
    samples = {name: _sample(book.rows(name)) for name in names}
    ranks = {name: _best_header(sample, knows)[0] for name, sample in samples.items() if sample}
    if not ranks:
        raise _empty()
    name = max(ranks, key=ranks.__getitem__)
    rivals = [other for other, rank in ranks.items() if 2 * rank[0] > ranks[name][0] and len(samples[other]) > 1]
    if len(rivals) > 1:
        raise SeveralSheets(rivals)
    name = rivals[0] if rivals else name
    sheet = _below_header(book.rows(name), mapping, knows, is_text=False)
    sheet.name, sheet.others = name, tuple(other for other in book.sheets if other != name)
    if sheet.others and not (mapping.sheet or mapping.fields):
        sheet.notes.append(
            _("Only the sheet “%(sheet)s” was read, not: %(sheets)s.")
            % {"sheet": name, "sheets": ", ".join(sheet.others)}
        )
    return sheet


def _in_text(stream: BinaryIO, mapping: ColumnMapping, knows: Knows) -> Sheet:
    lines = delimited.lines(stream)
    head = _head(lines)
    if mapping.columns:

        def fitting(separator: str) -> int:
            return sum(len(cells) == len(mapping.columns) for _row, cells in delimited.bare_rows(head, separator))

        rows = delimited.bare_rows(chain(head, lines), max((*delimited.SEPARATORS, delimited.SPACES), key=fitting))
    else:

        def rank(separator: str) -> tuple[int, int]:
            return _best_header(_sample(delimited.headed_rows(head, separator, strict=False)), knows)[0]

        declared = re.match(r'"?sep=([,;\t|])', head[0]) if head else None
        rows = delimited.headed_rows(
            chain(head, lines), declared[1] if declared else max(delimited.SEPARATORS, key=rank)
        )
    return _below_header(rows, mapping, knows, is_text=True)


def _head(lines: Iterator[str]) -> list[str]:
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line)
        if size > 64_000:
            break
    return head


def _trimmed(rows: Rows, *, is_text: bool) -> Rows:
    """Without empty lines and the blank rows at the end. A blank row between others comes with no cells."""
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


def _best_header(sample: list[Row], knows: Knows) -> tuple[tuple[int, int], int]:
    """The first row with the most known names, or else the most words: its rank and its place."""

    def rank(cells: list[str]) -> tuple[int, int]:
        filled = [cell for cell in cells if cell.strip()]
        words = {cell for cell in filled if as_number(cell) is None}
        known = sum(map(knows, words))
        # One known word among numbers is a patient's remark, such as “vomiting”.
        return known if known > 1 or all(cell in words for cell in filled) else 0, len(words)

    ranks = [rank(cells) for _row, cells in sample] or [(0, 0)]
    best = max(ranks)
    if not best[0]:
        best = next(rank for rank in ranks if 3 * rank[1] >= 2 * best[1])
    return best, ranks.index(best)


def _below_header(rows: Rows, mapping: ColumnMapping, knows: Knows, *, is_text: bool) -> Sheet:
    rows, ahead = tee(_trimmed(rows, is_text=is_text))
    sample = list(islice((row for row in ahead if row[1]), SAMPLE_ROWS))
    if not sample:
        raise _empty()
    notes = []
    if mapping.columns:
        number, header = 0, list(mapping.columns)
        written = header
        widths = range(len(header), len(header) + 1)
        if is_text and not any(len(cells) in widths for _row, cells in sample):
            raise UnreadableTable(
                _("The mapping is for rows of %(expected)d values, and those of this file have another number.")
                % {"expected": len(header)}
            )
    else:
        place = _best_header(sample, knows)[1]
        number, written = sample[place]
        if place:
            notes.append(_("The header is in row %(row)d. What stands above it was not read.") % {"row": number})
        sample = sample[place + 1 :]
        header = [" ".join(shown(unguard(cell) if is_text else cell).split()) for cell in written]
        # Empty cells at the end are harmless if every row has them. In one row, they mean that a cell was split.
        usual = min((len(cells) for _row, cells in sample if len(cells) >= len(header)), default=0)
        widths = range(max(len(header), usual) + 1)
        if not is_text:
            header += [""] * (max((len(cells) for _row, cells in sample), default=0) - len(header))

    def is_case(row: Row) -> bool:
        cells = row[1]
        if is_text and len(cells) == 1 < len(header) and cells[0].startswith(("# ", "```")):
            return False
        # Files that were joined repeat their header.
        return not cells or cells[1:] != written[1:] or cells[0].lstrip("\ufeff") != written[0]

    below = filter(is_case, dropwhile(lambda row: row[0] <= number, rows))
    return Sheet(tuple(header), below, list(filter(is_case, sample)), widths if is_text else None, is_text, notes=notes)


def _empty() -> UnreadableTable:
    return UnreadableTable(_("The file holds no table: it is empty."))
