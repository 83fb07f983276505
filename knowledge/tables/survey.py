"""A first look at a table, for someone who is about to map its columns."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

from knowledge.base.catalogue import Catalogue
from knowledge.tables import delimited, limits
from knowledge.tables.cells import cell_at, code_key, column_letters, name_key, quoted, unguard
from knowledge.tables.headers import HeaderReader
from knowledge.tables.mapping import ColumnMapping, Field
from knowledge.tables.reader import chunk_size
from knowledge.tables.sheet import SAMPLE_ROWS, File, SeveralSheets, Sheet
from knowledge.tables.structure.blocks import Layout
from knowledge.tables.structure.headings import Remark

ROWS_SHOWN = 5
VALUES_SHOWN = 20


@dataclass(frozen=True)
class Column:
    name: str
    first: tuple[str, ...]
    """The column's cells in the first rows."""
    values: tuple[str, ...]
    """The distinct texts near the top of the column, the commonest first."""
    remarks: tuple[Remark, ...] = ()


@dataclass(frozen=True)
class Survey:
    columns: tuple[Column, ...]
    sheets: tuple[str, ...] = ()
    header_row: int = 1


def _first_sheet(file: File, mapping: ColumnMapping, headers: HeaderReader) -> Sheet:
    """Return the sheet to read. Of several with cases it is the first, since the user can then choose another."""
    try:
        return file.sheet(mapping, headers.knows)
    except SeveralSheets as several:
        return file.sheet(replace(mapping, sheet=several.names[0]), headers.knows)


def survey(file: File, catalogue: Catalogue, mapping: ColumnMapping) -> tuple[Survey, ColumnMapping]:
    """Return the table's columns, and the mapping with the sheet's name and the fields that the headers name."""
    headers = HeaderReader(catalogue, mapping)
    sheet = _first_sheet(file, mapping, headers)
    layout = Layout(sheet, headers, mapping)
    blocks = next(layout.batches(chunk_size(layout.first)))
    # The first rows, each with its cells by the name of their column.
    top = [
        dict(zip(block.heading.names, cells, strict=False))
        for block in blocks
        for _number, cells in block.rows[:ROWS_SHOWN]
        if cells
    ]
    found: dict[str, tuple[Column, Counter[str]]] = {}
    fields: dict[str, Field] = {}

    def text(cell: str) -> str:
        return quoted(unguard(cell) if sheet.is_text else cell)

    for block in blocks:
        heading = block.heading
        for index, name in enumerate(heading.names):
            cells = Counter(cell_at(row, index) for _number, row in block.rows)
            if not (heading.header[index] or any(map(str.strip, cells))):
                continue
            first = (text(row.get(name, "")) for row in top[:ROWS_SHOWN])
            column = Column(name, tuple(first), (), heading.remarks[index])
            counts = found.setdefault(name_key(name), (column, Counter()))[1]
            for cell, count in cells.items():
                counts[text(cell)] += count
        decided = (*mapping.needed, *mapping.ignored)
        free = {index: header for index, header in enumerate(heading.header) if heading.names[index] not in decided}
        for index, field in headers.preferred(free).items():
            fields.setdefault(field, Field(heading.names[index]))
    for field, source in mapping.fields.items():
        # A bare column name from another sheet gives way to this sheet's header. Units and codes are never dropped.
        is_bare = not (source.inputs or source.unit or source.codes) and source.factor == 1
        is_stale = is_bare and name_key(source.column) not in found
        if not (is_stale and field in fields):
            fields[field] = source
    columns = tuple(replace(column, values=_commonest(counts)) for column, counts in found.values())
    sheets = (sheet.name, *sheet.others) if sheet.name else ()
    return Survey(columns, sheets, layout.first.row), replace(mapping, sheet=sheet.name, fields=fields)


def _commonest(counts: Counter[str]) -> tuple[str, ...]:
    filled = (text for text, _count in counts.most_common() if code_key(text))
    return tuple(islice(filled, VALUES_SHOWN))


def lettered_columns(file: File, sheet_name: str) -> tuple[str, ...]:
    """Return the names A, B, C and so on for the columns of a table whose first row is already a patient."""
    if file.is_text:
        head = list(islice(delimited.lines(file.stream), SAMPLE_ROWS))

        def agreement(separator: str) -> tuple[int, int]:
            widths = Counter(len(cells) for _number, cells in delimited.bare_rows(head, separator) if len(cells) > 1)
            return max(((rows, cells) for cells, rows in widths.items()), default=(0, 1))

        width = max(map(agreement, (*delimited.SEPARATORS, delimited.SPACES)))[1]
    else:
        rows = file.sheet(ColumnMapping(sheet=sheet_name), lambda header: False).rows
        width = max(len(cells) for _number, cells in islice(rows, SAMPLE_ROWS + 1000))
    if width > limits.MAX_COLUMNS:
        raise limits.too_many_columns()
    return tuple(map(column_letters, range(width)))
