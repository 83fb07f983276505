"""An open table, which gives its cases a chunk at a time."""

import pickle
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from tempfile import SpooledTemporaryFile

import numpy as np

from knowledge.base.catalogue import Catalogue, UnknownFinding, fold
from knowledge.clinical.cases import Cases
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes
from knowledge.tables import limits
from knowledge.tables.cells import code_key, name_key, quoted, shown, unguard
from knowledge.tables.cross_checks import contradictions_in, with_counts
from knowledge.tables.fields import FieldReader, FieldValues
from knowledge.tables.headers import ARCHIVE, HeaderReader, is_archive_column
from knowledge.tables.limits import UnreadableTable
from knowledge.tables.mapping import ID, OUTCOME, ColumnMapping
from knowledge.tables.plan import Feed, Plan, plan_columns
from knowledge.tables.redcap import is_checkbox, is_redcap_export, one_row_per_record
from knowledge.tables.results import Chunk, Problem
from knowledge.tables.sheet import Document
from knowledge.tables.structure.blocks import Layout
from knowledge.tables.structure.headings import Heading
from knowledge.tables.structure.patient_rows import Block
from knowledge.tables.structure.row_faults import refuse_unknown_header, row_fault
from knowledge.tables.suspect_cells import Doubt, doubts

CHUNK_CELLS = 250_000
_HELD_IN_MEMORY = 16 * limits.MIB
_READING = 0.2
"""Roughly the share of a whole run that reading takes, for the progress bar. The rest goes to using the cases."""

Progress = Callable[[float], None] | None
Columns = list[tuple[str, ...]]


def chunk_size(heading: Heading) -> int:
    """Return how many rows are converted at a time."""
    return CHUNK_CELLS // max(len(heading.header), 20)


class TableReader:
    """Reads one table. `notes`, `unknown_columns`, `doubts` and `synthetic` are complete after the last chunk."""

    def __init__(self, document: Document, catalogue: Catalogue, mapping: ColumnMapping) -> None:
        self._catalogue, self._mapping = catalogue, mapping
        self._headers = HeaderReader(catalogue, mapping)
        self._sheet = sheet = document.sheet(mapping, self._headers.knows)
        self._layout = Layout(sheet, self._headers, mapping)
        self._outcome_masks = np.array([catalogue.outcome_mask(name) for name in (*catalogue.recordable, None)])
        """The outcomes that each recordable name allows. The last row, at index -1, is for no outcome."""
        self._corrections = {name_key(column): texts for column, texts in mapping.corrections.items()}
        self._readers: dict[str, FieldReader] = {}
        # These three dictionaries serve as sets that keep their order.
        self._columns: dict[str, None] = {}
        self._unknown: dict[str, None] = {}
        self._notes = dict.fromkeys(_unknown_fields(mapping, catalogue))
        if sheet.name and mapping.sheet and name_key(sheet.name) != name_key(mapping.sheet):
            text = _("There is no sheet “%(wanted)s”, so the only one with cases was read: “%(sheet)s”.")
            self._notes[text % {"wanted": mapping.sheet, "sheet": sheet.name}] = None
        elif sheet.others and not (mapping.sheet or mapping.fields):
            text = _("Only the sheet “%(sheet)s” was read, not: %(sheets)s.")
            self._notes[text % {"sheet": sheet.name, "sheets": ", ".join(sheet.others)}] = None
        self._heading, self._plan = self._layout.first, self._planned(self._layout.first, None)
        self.has_ids = ID in self._plan.feeds
        self._is_numbered: bool | None = None
        """Whether cases without an id are numbered from 1, or else named by their row. The first chunk decides."""
        self.synthetic = 0
        """How many rows are marked as made up."""
        self.joined_into: dict[int, int] = {}
        """For each further row of a REDCap record, the number of the row under which the record is read."""

    @property
    def unknown_columns(self) -> tuple[str, ...]:
        return tuple(self._unknown)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if names := ", ".join(in_quotes(quoted(name)) for name in self._unknown):
            notes.append(_("These columns are not understood and were not read: %(columns)s.") % {"columns": names})
        if any(map(is_checkbox, self._unknown)):
            notes.append(_("REDCap's checkboxes need a mapping, since an unchecked box may mean no or not examined."))
        return (*notes, *self._layout.notes, *self._notes)

    @property
    def readers(self) -> list[FieldReader]:
        """The fields' readers in the order of their columns, since a stored mapping does not keep its fields' order."""
        return sorted(self._readers.values(), key=lambda reader: reader.feed.positions)

    @property
    def has_outcome(self) -> bool:
        return any(reader.words.name == OUTCOME for reader in self.readers)

    @property
    def doubts(self) -> list[Doubt]:
        return doubts(self.readers, self._layout.asides, self._headers, list(self._columns))

    def chunks(self, progress: Progress = None, *, despite_doubts: bool = False) -> Iterator[Chunk]:
        """Yield the cases in order. A doubt raises `UnreadableTable`, unless the caller will show the doubts itself."""
        start, done = 0, 0.0
        for blocks in self._batches():
            if not start:
                self._require_columns([block.heading for block in blocks])
            parts: list[Chunk] = []
            for block in blocks:
                if block.heading is not self._heading:
                    self._heading, self._plan = block.heading, self._planned(block.heading, self._plan)
                # With no ids, only their order ties results to patients, so a blank row must keep its place.
                if ID in self._plan.feeds:
                    block.rows = [row for row in block.rows if row[1]]
                if block.rows:
                    parts.append(self._convert(start, block))
                    start += len(block.rows)
            if start > limits.MAX_ROWS:
                raise limits.too_many_rows()
            if not despite_doubts and (found := self.doubts):
                raise UnreadableTable("\n".join(map(str, found)))
            if parts:
                yield _joined(parts)
                if progress:
                    progress(done := max(done, self._sheet.share(parts[-1].rows[-1])))
        if not start:
            raise UnreadableTable(_("The table has a header, but no rows below it."))
        if progress:
            progress(1.0)

    def checked_chunks(self, progress: Progress = None) -> Iterator[Chunk]:
        """Yield the chunks only after the whole table has been read, since its last row may show the first to be
        misread.

        They wait in a temporary file, so that memory does not grow with the table.
        """
        report, count = progress or (lambda _share: None), 0
        with SpooledTemporaryFile(_HELD_IN_MEMORY) as held:
            for chunk in self.chunks(lambda share: report(_READING * share)):
                pickle.dump(chunk, held, pickle.HIGHEST_PROTOCOL)
                count += 1
            held.seek(0)
            for done in range(1, count + 1):
                yield pickle.load(held)
                report(_READING + (1 - _READING) * done / count)

    def _batches(self) -> Iterator[list[Block]]:
        size = chunk_size(self._heading)
        batches = self._layout.batches(size)
        if is_redcap_export(self._heading):
            return one_row_per_record(batches, size, self._headers, self._mapping)
        return batches

    def _require_columns(self, headings: Sequence[Heading]) -> None:
        """Raise an error if the mapping needs a column that none of these headers has."""
        present = {name_key(name) for heading in headings for name in (*heading.header, *heading.names)}
        fields = (source for name, source in self._mapping.fields.items() if name in (ID, *self._headers.vocabularies))
        if lacking := [column for source in fields for column in source.columns if name_key(column) not in present]:
            raise UnreadableTable(
                _("The mapping needs columns that the table does not have: %(columns)s.")
                % {"columns": ", ".join(dict.fromkeys(lacking))}
            )

    def _planned(self, heading: Heading, earlier: Plan | None) -> Plan:
        """Return the plan for a header, and note the columns that it leaves unread."""
        plan = plan_columns(heading, self._headers, self._mapping, earlier)
        if not plan.feeds.keys() - {ID, OUTCOME}:
            self._require_columns([heading] if earlier is None else [heading, self._layout.first])
            if len(heading.header) == 1 and sum(map(self._headers.knows, heading.header[0].split())) > 1:
                raise UnreadableTable(_("The columns are separated by spaces. Export the table as CSV."))
            raise UnreadableTable(
                _(
                    "No column is named after a finding, such as age or leukocytes. Row %(row)d reads: %(header)s. "
                    "Rename the columns, or use a mapping."
                )
                % {"row": heading.row, "header": ", ".join(heading.names)[:200]}
            )
        if earlier and (gone := [name for name in earlier.feeds if name not in plan.feeds]):
            text = _("The header in row %(row)d has no column for: %(names)s.")
            self._notes[text % {"row": heading.row, "names": ", ".join(gone)}] = None
        for name, feed in plan.feeds.items():
            if name != ID:
                self._reader(name, feed, heading)  # Making the reader checks the field's mapping.
        self._columns |= dict.fromkeys(filter(None, heading.header))
        self._unknown |= {heading.names[index]: None for index in plan.unused if heading.header[index]}
        return plan

    def _reader(self, name: str, feed: Feed, heading: Heading) -> FieldReader:
        """Return the field's reader. Blocks that give a field alike share one, which counts their cells together."""
        key = repr((name, feed.source, feed.stated, feed.units is None))
        if key not in self._readers:
            corrections = [self._corrections.get(name_key(heading.names[index]), {}) for index in feed.read_positions]
            words = self._headers.vocabularies[name]
            self._readers[key] = FieldReader(words, feed, corrections, guarded=self._sheet.is_text)
        return self._readers[key]

    def _convert(self, start: int, block: Block) -> Chunk:
        """Return the cases of one block. `start` is the number of cases before it."""
        heading, plan = block.heading, self._plan
        id_column = plan.feeds[ID].positions[0] if ID in plan.feeds else None
        rows = [number for number, _cells in block.rows]
        columns, problems = self._columns_of(block, start, id_column)
        # A column with neither a header nor a value is only a stray separator.
        self._unknown |= {heading.names[index]: None for index in plan.unused if any(map(str.strip, columns[index]))}
        if block.joined_into:
            self.joined_into |= block.joined_into
            self._notes[_("This is a REDCap export. The rows of each record were read as one patient.")] = None

        fields = self._read_fields(heading, columns, rows)
        for name, (_values, _sides, bad_cells) in fields.items():
            for index, place, message in bad_cells:
                column = plan.feeds[name].read_positions[place]
                row = block.origins.get((rows[index], column), rows[index])
                text = quoted(columns[column][index])
                problems.append(Problem(row, heading.names[column], text, message, start + index, name))
        refuse_unknown_header(problems, block, len(fields))

        outcome_indices = fields.pop(OUTCOME)[0] if OUTCOME in fields else np.full(len(rows), -1)
        values = {name: column for name, (column, _sides, _bad_cells) in fields.items()}
        censored = {name: sides for name, (_column, sides, _bad_cells) in fields.items() if sides.any()}
        self._add_sites(values)
        outcomes = self._outcome_masks[outcome_indices]
        cases = Cases(self._ids(start, rows, columns, id_column), values, outcomes, censored)
        problems += (Problem(rows[i], "", "", text, start + i) for i, text in contradictions_in(self._catalogue, cases))
        problems.sort(key=lambda problem: problem.index)

        archive = {
            fold(name).removeprefix(ARCHIVE): columns[index]
            for index, name in enumerate(heading.header)
            if is_archive_column(name)
        }
        self.synthetic += sum(code_key(cell) in ("yes", "ja", "true", "1.0") for cell in archive.get("synthetic", ()))
        return Chunk(start, cases, tuple(problems), rows, archive)

    def _columns_of(self, block: Block, start: int, id_column: int | None) -> tuple[Columns, list[Problem]]:
        """Return the block's cells by column, and a problem for each faulty row. Such a row keeps only its id."""
        width, problems, grid = len(block.heading.header), [], []
        flagged = block.unsure | block.faults.keys()
        for index, (number, cells) in enumerate(block.rows, start):
            if len(cells) != width or number in flagged:
                if fault := row_fault((number, cells), block):
                    problems.append(Problem(number, "", "", fault, index))
                    cells = [cell if place == id_column else "" for place, cell in enumerate(cells)]
                elif any(map(str.strip, cells[width:])):
                    self._notes[_("Some cells stand to the right of the last column and were not read.")] = None
                elif self._sheet.is_text and 0 < len(cells) < width:
                    self._notes[_("Some rows are shorter than the header. Their last columns count as empty.")] = None
                cells = (cells + [""] * width)[:width]
            grid.append(cells)
        return list(zip(*grid, strict=True)), problems

    def _read_fields(self, heading: Heading, columns: Columns, rows: list[int]) -> dict[str, FieldValues]:
        feeds = {name: feed for name, feed in self._plan.feeds.items() if name != ID}
        readers = {name: self._reader(name, feed, heading) for name, feed in feeds.items()}
        cells = {name: [columns[index] for index in feed.read_positions] for name, feed in feeds.items()}
        fields = {name: reader.read(cells[name], rows) for name, reader in readers.items()}
        # A percentage may be given as a count, which can be converted only now that the totals have been read.
        for name, reader in readers.items():
            is_percentage = reader.words.scale and reader.words.scale.share_of
            if is_percentage and (units := reader.units_in(cells[name])):
                header = heading.names[feeds[name].positions[0]]
                corrections = self._corrections.get(name_key(header), {})
                is_count = reader.words.states_count(header)
                fields[name] = with_counts(
                    self._catalogue, name, fields, cells[name][0], units, corrections, is_count=is_count
                )
        return fields

    def _add_sites(self, values: dict[str, np.ndarray]) -> None:
        """Enter the site that a header states, as in “axillary”, for each temperature whose row names no site."""
        for name, feed in self._plan.feeds.items():
            scale = self._catalogue.finding(name).scale if feed.stated.site else None
            if scale and scale.correction:
                site = self._catalogue.finding(scale.correction.finding)
                own = values.get(site.name, np.full(len(values[name]), -1))
                stated = np.where(np.isnan(values[name]), -1, site.states.index(feed.stated.site))
                values[site.name] = np.where(own < 0, stated, own).astype(np.int8)

    def _ids(self, start: int, rows: list[int], columns: Columns, place: int | None) -> tuple[str, ...]:
        """Return the ids in the column `place`, or made-up ones if the table has no such column."""
        if place is not None:
            cells = map(unguard, columns[place]) if self._sheet.is_text else columns[place]
            return tuple(map(shown, cells))
        numbers = tuple(map(str, range(start + 1, start + len(rows) + 1)))
        if self._is_numbered is None:
            # If an unknown column holds the real ids, numbering from 1 would give patients each other's ids.
            unknown = (tuple(map(str.strip, columns[index])) for index in self._plan.unused)
            has_other_ids = any(_like_ids(cells) and cells != numbers for cells in unknown)
            self._is_numbered = not self.has_ids and not has_other_ids
        return numbers if self._is_numbered else tuple(f"row {row}" for row in rows)


def _like_ids(cells: tuple[str, ...]) -> bool:
    """Return whether most cells are distinct whole numbers, perhaps behind some letters."""
    whole = {cell for cell in cells if re.fullmatch(r"[^\W\d]*[-_ ]?\d+", cell)}
    return 2 * len(whole) > len(cells)


def _joined(parts: Sequence[Chunk]) -> Chunk:
    """Return consecutive chunks as one."""
    if len(parts) == 1:
        return parts[0]
    names = {name for part in parts for name in part.archive}
    archive: dict[str, list[str]] = {name: [] for name in names}
    for part in parts:
        for name in names:
            archive[name] += part.archive.get(name, [""] * len(part.rows))
    return replace(
        parts[0],
        cases=Cases.concatenate([part.cases for part in parts]),
        problems=tuple(problem for part in parts for problem in part.problems),
        rows=[row for part in parts for row in part.rows],
        archive=archive,
    )


def _unknown_fields(mapping: ColumnMapping, catalogue: Catalogue) -> Iterator[str]:
    """Yield a note for each field of the mapping that is no finding. A site may have removed one that it fills."""
    for name in mapping.fields:
        try:
            if name not in (ID, OUTCOME):
                catalogue.finding(name)
        except UnknownFinding as error:
            yield _("A part of the mapping was not used. %(error)s") % {"error": error}
