"""A table as cases, in chunks or whole, with every cell that could not be read."""

import io
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from knowledge.base.catalogue import Catalogue, UnknownFinding
from knowledge.clinical.cases import Cases
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes, ngettext
from knowledge.tables import limits
from knowledge.tables.across import contradictions_in, with_counts
from knowledge.tables.cells import Row, code_key, name_key, quoted, shown, unguard
from knowledge.tables.delimited import c45_columns
from knowledge.tables.fields import FieldReader
from knowledge.tables.fingerprint import fingerprint
from knowledge.tables.headers import HeaderReader, column_names, plan_columns, with_units_row
from knowledge.tables.limits import UnreadableTable
from knowledge.tables.mapping import ID, OUTCOME, ColumnMapping
from knowledge.tables.sheet import find_sheet

CHUNK_CELLS = 250_000
MAX_PROBLEMS = 10_000
"""A whole table keeps this many, and counts the rest."""

_SUMMARIES = frozenset(
    ("total", "totals", "sum", "mean", "average", "median", "summe", "gesamt", "mittelwert", "durchschnitt")
)

_SYNTHETIC = name_key("archive:synthetic")
"""The column in which the archive's export marks the patients of a demo."""

Source = str | Path | BinaryIO
Progress = Callable[[float], None] | None


@dataclass(frozen=True, slots=True)
class Problem:
    row: int
    """As a spreadsheet numbers it."""
    column: str
    """Empty if the row as a whole cannot be read."""
    text: str
    message: str
    index: int
    """The row's position among the cases."""
    field: str = ""
    """The finding that the cell was meant for, or `outcome`."""

    def __str__(self) -> str:
        details = {"row": self.row, "column": self.column, "message": self.message}
        if self.column:
            return _("Row %(row)d, column “%(column)s”: %(message)s") % details
        return _("Row %(row)d: %(message)s") % details


@dataclass(frozen=True)
class Chunk:
    start: int
    """How many cases came before."""
    cases: Cases
    """Every row. What could not be read stands as not examined."""
    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class Table:
    cases: Cases
    """Every row. What could not be read stands as not examined, so look at `problems` first."""
    problems: tuple[Problem, ...]
    unknown_columns: tuple[str, ...]
    fingerprint: str
    problem_count: int
    notes: tuple[str, ...]
    """What the user should be told, in sentences: the unknown columns, other sheets, skipped titles."""
    synthetic: int
    """The rows that are marked as made up. Nothing may be learned from them."""

    def require_readable(self) -> None:
        if self.problems:
            heading = ngettext(
                "%(count)d cell or row cannot be read:", "%(count)d cells or rows cannot be read:", self.problem_count
            )
            listed = [*map(str, self.problems[:20]), *(["…"] if self.problem_count > 20 else [])]
            raise UnreadableTable("\n".join([heading % {"count": self.problem_count}, *listed]))


def require_real(synthetic: int) -> None:
    if synthetic:
        raise UnreadableTable(
            _("Nothing is learned from synthetic patients. Remove the rows marked in “archive:synthetic”.")
        )


class TableReader:
    """An open table. `notes`, `unknown_columns` and `synthetic` are complete once all chunks have been read."""

    def __init__(self, stream: BinaryIO, catalogue: Catalogue, mapping: ColumnMapping) -> None:
        self._stream = stream
        self._size = stream.seek(0, io.SEEK_END)
        self._catalogue = catalogue
        self._sheet = sheet = find_sheet(stream, mapping, HeaderReader(catalogue, mapping).knows)
        self._plan = plan_columns(sheet.header, catalogue, mapping)
        if sheet.sample and (with_units := with_units_row(self._plan, sheet.sample[0][1], catalogue)):
            number = sheet.sample[0][0]
            self._plan, sheet.rows = with_units, (row for row in sheet.rows if row[0] > number)
            sheet.notes.append(_("Row %(row)d gives the units.") % {"row": number})
        self._names = column_names(sheet.header)
        self._marks = [index for index, name in enumerate(sheet.header) if name_key(name) == _SYNTHETIC]
        self.synthetic = 0
        by_column = {name_key(column): texts for column, texts in mapping.corrections.items()}
        self._corrections = corrections = [by_column.get(name_key(name), {}) for name in self._names]
        self._readers = [
            FieldReader(
                name,
                source,
                catalogue,
                [corrections[index] for index in self._plan.positions[name]],
                guarded=sheet.is_text,
            )
            for name, source in self._plan.fields.items()
            if name != ID
        ]
        self._masks = np.array([catalogue.outcome_mask(name) for name in (*catalogue.recordable, None)])
        # A column with neither a header nor a value is only a stray separator.
        self._unknown = {index for index in self._plan.unused if sheet.header[index]}
        self._notes = dict.fromkeys([*sheet.notes, *_unknown_fields(mapping, catalogue)])
        if not any(reader.finding for reader in self._readers):
            raise UnreadableTable(
                _(
                    "No column is named after a finding, such as age or leukocytes. The first row reads: %(header)s. "
                    "Rename the columns, or use a mapping."
                )
                % {"header": ", ".join(self._names)[:200]}
            )

    @property
    def unknown_columns(self) -> tuple[str, ...]:
        return tuple(self._names[index] for index in sorted(self._unknown))

    @property
    def notes(self) -> tuple[str, ...]:
        if not self._unknown:
            return tuple(self._notes)
        names = ", ".join(in_quotes(quoted(name)) for name in self.unknown_columns)
        return (
            _("These columns are not understood and were not read: %(columns)s.") % {"columns": names},
            *self._notes,
        )

    def chunks(self, progress: Progress = None) -> Iterator[Chunk]:
        start, done = 0, 0.0
        size = CHUNK_CELLS // max(len(self._names), 20)
        # With no ids, only their order ties results to patients, so a blank row must keep its place.
        wanted = (row for row in self._sheet.rows if row[1] or ID not in self._plan.fields)
        while rows := list(islice(wanted, size)):
            if start + len(rows) > limits.MAX_ROWS:
                raise limits.too_many_rows()
            yield self._convert(start, rows)
            start += len(rows)
            if progress:
                progress(done := max(done, self._stream.tell() / self._size))
        if not start:
            raise UnreadableTable(_("The table has a header, but no rows below it."))
        if progress:
            progress(1.0)

    def _convert(self, start: int, rows: list[Row]) -> Chunk:
        width = len(self._names)
        problems = []
        grid = []
        identity = self._plan.positions.get(ID, (None,))[0]
        for index, (number, cells) in enumerate(rows, start):
            if fault := self._row_fault(cells, identity):
                problems.append(Problem(number, "", "", fault, index))
                cells = [cell if place == identity else "" for place, cell in enumerate(cells)]
            grid.append(cells if len(cells) == width else (cells + [""] * width)[:width])
        columns = list(zip(*grid, strict=True))
        for index in self._marks:
            self.synthetic += sum(code_key(cell) in ("yes", "ja", "true", "1.0") for cell in columns[index])
        self._unknown.update(index for index in self._plan.unused if any(map(str.strip, columns[index])))

        values, censored = {}, {}
        outcomes = np.zeros((len(rows), self._masks.shape[1]), dtype=bool)
        read = {r.name: r.read([columns[position] for position in self._plan.positions[r.name]]) for r in self._readers}
        for reader in self._readers:
            positions, source = self._plan.positions[reader.name], self._plan.fields[reader.name]
            column, sides, bad = read[reader.name]
            if not (source.unit or source.choices or source.factor != 1):
                cells_and_corrections = columns[positions[0]], self._corrections[positions[0]]
                column, sides, bad = with_counts(self._catalogue, reader.name, read, *cells_and_corrections)
            for row, place, message in bad:
                text = quoted(columns[positions[place]][row])
                problems.append(
                    Problem(rows[row][0], self._names[positions[place]], text, message, start + row, reader.name)
                )
            if reader.name == OUTCOME:
                outcomes = self._masks[column]
                continue
            values[reader.name] = column
            if sides.any():
                censored[reader.name] = sides
        ids = self._ids(start, len(rows), None if identity is None else columns[identity])
        cases = Cases(ids, values, outcomes, censored)
        problems += (
            Problem(rows[i][0], "", "", text, start + i) for i, text in contradictions_in(self._catalogue, cases)
        )
        problems.sort(key=lambda problem: problem.index)
        return Chunk(start, cases, tuple(problems))

    def _row_fault(self, cells: list[str], identity: int | None) -> str | None:
        width, allowed = len(self._names), self._sheet.widths
        if cells and len(cells) != width:
            beyond = any(map(str.strip, cells[width:]))
            if allowed is None:
                if beyond:
                    self._notes[_("Some cells stand to the right of the last column and were not read.")] = None
            elif beyond or len(cells) not in allowed:
                return _(
                    "The row has %(found)d cells where %(expected)d are expected, so its values may stand in the "
                    "wrong columns. A value that holds the separator, such as 38,5, needs quotation marks."
                ) % {"found": len(cells), "expected": width}
            elif len(cells) < width:
                self._notes[_("Some rows are shorter than the header. Their last columns count as empty.")] = None
        if identity is not None and identity < len(cells):
            label = cells[identity]
            if label[:1].isalpha() and label.rstrip(": ").lower() in _SUMMARIES:
                return _("This row is a summary, not a patient. Remove it.")
        return None

    def _ids(self, start: int, count: int, cells: Sequence[str] | None) -> tuple[str, ...]:
        if cells is None:
            return tuple(map(str, range(start + 1, start + count + 1)))
        return tuple(map(shown, map(unguard, cells) if self._sheet.is_text else cells))


def _unknown_fields(mapping: ColumnMapping, catalogue: Catalogue) -> Iterator[str]:
    """A site may have removed a finding that a shipped mapping fills."""
    for name in mapping.fields:
        try:
            if name not in (ID, OUTCOME):
                catalogue.finding(name)
        except UnknownFinding as error:
            yield _("A part of the mapping was not used. %(error)s") % {"error": error}


@contextmanager
def open_table(source: Source, catalogue: Catalogue, mapping: ColumnMapping | None = None) -> Iterator[TableReader]:
    mapping = mapping or ColumnMapping()
    with ExitStack() as stack:
        if isinstance(source, str | Path):
            path, mapping = _with_names_file(Path(source), mapping)
            source = stack.enter_context(path.open("rb"))
        if not source.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(source, copy)
            source = copy
        yield TableReader(source, catalogue, mapping)


def _with_names_file(path: Path, mapping: ColumnMapping) -> tuple[Path, ColumnMapping]:
    """A C4.5 table is a pair of files, and either may be named."""
    names = path.with_suffix(".names") if path.suffix in (".data", ".test", ".names") else None
    if names is None or not names.is_file():
        return path, mapping
    if not mapping.columns:
        with names.open("rb") as stream:
            mapping = replace(mapping, columns=c45_columns(stream.read(limits.MAX_MAPPING)))
    return path.with_suffix(".data") if path == names else path, mapping


def read_table(
    source: Source, catalogue: Catalogue, mapping: ColumnMapping | None = None, progress: Progress = None
) -> Table:
    parts, count = [], 0
    problems: list[Problem] = []
    with open_table(source, catalogue, mapping) as reader:
        for chunk in reader.chunks(progress):
            parts.append(chunk.cases)
            problems += chunk.problems[: MAX_PROBLEMS - len(problems)]
            count += len(chunk.problems)
    cases = Cases.concatenate(parts)
    notes = (*reader.notes, *repeated_ids(cases))
    return Table(
        cases, tuple(problems), reader.unknown_columns, fingerprint(cases, catalogue), count, notes, reader.synthetic
    )


def repeated_ids(cases: Cases) -> Iterator[str]:
    given = [identifier for identifier in cases.ids if identifier]
    if repeats := len(given) - len(set(given)):
        yield ngettext(
            "%(count)d row repeats an earlier id. Each row counts as a patient.",
            "%(count)d rows repeat an earlier id. Each row counts as a patient.",
            repeats,
        ) % {"count": repeats}
