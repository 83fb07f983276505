"""A first look at a table, for someone who is about to map its columns."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice
from typing import BinaryIO

from knowledge.base.catalogue import Catalogue
from knowledge.tables import delimited, limits
from knowledge.tables.cells import column_letters, is_missing, quoted, unguard
from knowledge.tables.headers import HeaderReader, column_names
from knowledge.tables.mapping import ColumnMapping, Field
from knowledge.tables.sheet import SAMPLE_ROWS, SeveralSheets, find_sheet

ROWS = 2000
ROWS_SHOWN = 5
VALUES_SHOWN = 20


@dataclass(frozen=True)
class Column:
    name: str
    first: tuple[str, ...]
    """Its cells in the first rows."""
    values: tuple[str, ...]
    """What its filled cells hold near the top, the commonest first."""


@dataclass(frozen=True)
class Survey:
    columns: tuple[Column, ...]
    sheets: tuple[str, ...] = ()


def survey(stream: BinaryIO, catalogue: Catalogue, mapping: ColumnMapping) -> tuple[Survey, ColumnMapping]:
    """The columns, and the mapping with its sheet and with the columns that their headers explain."""
    reader = HeaderReader(catalogue, mapping)
    try:
        sheet = find_sheet(stream, mapping, reader.knows)
    except SeveralSheets as several:
        sheet = find_sheet(stream, replace(mapping, sheet=several.names[0]), reader.knows)
    rows = [cells for _number, cells in islice(sheet.rows, ROWS) if cells]
    columns = []
    fields: dict[str, Field] = {}
    for index, name in enumerate(column_names(sheet.header)):
        cells = [row[index] if index < len(row) else "" for row in rows]
        texts = [quoted(unguard(cell) if sheet.is_text else cell) for cell in cells]
        common = Counter(text for text in texts if not is_missing(text)).most_common(VALUES_SHOWN)
        if sheet.header[index] or common:
            columns.append(Column(name, tuple(texts[:ROWS_SHOWN]), tuple(text for text, _count in common)))
        if name not in (*mapping.needed, *mapping.ignored) and (found := reader.read(sheet.header[index])):
            fields.setdefault(found[0], replace(found[1], column=name))
    sheets = (sheet.name, *sheet.others) if sheet.name else ()
    return Survey(tuple(columns), sheets), replace(mapping, sheet=sheet.name, fields=fields | dict(mapping.fields))


def lettered_columns(stream: BinaryIO, sheet_name: str) -> tuple[str, ...]:
    """Names for the columns of a table whose first row is already a patient."""
    sheet = find_sheet(stream, ColumnMapping(sheet=sheet_name), lambda header: False)
    width = len(sheet.header)
    if sheet.is_text:
        stream.seek(0)
        head = list(islice(delimited.lines(stream), SAMPLE_ROWS))

        def agreement(separator: str) -> tuple[int, int]:
            widths = Counter(len(cells) for _number, cells in delimited.bare_rows(head, separator) if len(cells) > 1)
            return max(((rows, cells) for cells, rows in widths.items()), default=(0, 1))

        width = max(map(agreement, (*delimited.SEPARATORS, delimited.SPACES)))[1]
    if width > limits.MAX_COLUMNS:
        raise limits.too_many_columns()
    return tuple(map(column_letters, range(width)))
