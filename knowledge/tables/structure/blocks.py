"""Dividing a sheet into *blocks*: a header with the patients below it. Most sheets have only one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes
from knowledge.tables.cells import Row, as_number, cell_at, name_key, tidy, unguard
from knowledge.tables.headers import HeaderReader
from knowledge.tables.limits import UnreadableTable
from knowledge.tables.mapping import ID, ColumnMapping
from knowledge.tables.sheet import SAMPLE_ROWS, Sheet, best_header, empty, header_rank
from knowledge.tables.statements import legend_in
from knowledge.tables.structure.headings import Heading, HeadingReader
from knowledge.tables.structure.patient_rows import Aside, Block, RowFilter, UnusualCells, sentence
from knowledge.tables.structure.summaries import is_summary

_HELD_BACK = 12
"""So many rows are held back from each batch, since a header below them may show that they are its title."""
_LISTED = 20
"""A note lists at most so many rows."""


class Layout:
    """Goes through a sheet once, and hands out its patients' rows by block. `first` is the first header."""

    def __init__(self, sheet: Sheet, headers: HeaderReader, mapping: ColumnMapping) -> None:
        self._sheet, self._headers, self._headings = sheet, headers, HeadingReader(headers)
        self._ahead: list[Row] = []
        """The rows that were taken from the sheet to look ahead, and are still to be read."""
        self._has_no_header = bool(mapping.columns)
        self._unusual = UnusualCells(headers)
        self._row_filter = RowFilter(headers, self._unusual, is_text=sheet.is_text, has_header=not self._has_no_header)
        self._notes: list[str] = []
        self._later_headers: list[str] = []
        """The row numbers of the headers after the first."""
        sample = self._peek(SAMPLE_ROWS)
        if not sample:
            raise empty()
        self.first = self._bare_heading(mapping.columns, sample) if self._has_no_header else self._first_heading(sample)
        self._unusual.names.update(filter(None, map(name_key, self.first.header)))
        for (row, column), text in sheet.comments:
            self._row_filter.set_aside(Aside(row + 1, text, about=cell_at(self.first.header, column)))
        self._note_legends()

    def _note_legends(self) -> None:
        """Keep the legends on other sheets. A code book names a variable only once, so its name is carried down."""
        for sheet, rows in groupby(self._sheet.legends, key=itemgetter(0)):
            variable = ""
            for _sheet, (number, cells) in rows:
                text = self._row_filter.as_legend(cells)
                if legend_in(text) and not text[0].isdigit():
                    variable = text.partition(",")[0]
                elif variable and not cells[0] and legend_in(text):
                    text = f"{variable}, {text}"
                self._row_filter.set_aside(Aside(number, text, sheet, is_near=False))

    @property
    def asides(self) -> list[Aside]:
        return list(self._row_filter.asides.values())

    @property
    def notes(self) -> list[str]:
        notes = list(self._notes)
        if self._later_headers:
            text = _("A new header starts in these rows, and applies to the rows below it: %(rows)s.")
            notes.append(text % {"rows": _listed(self._later_headers)})
        if left_out := sorted(self._row_filter.left_out.items()):
            rows = [f"{row} ({in_quotes(label)})" for row, label in left_out[: _LISTED + 1]]
            notes.append(_("These rows are no patients and were left out: %(rows)s.") % {"rows": _listed(rows)})
        return notes

    def batches(self, size: int) -> Iterator[list[Block]]:
        """Yield the blocks, with about `size` rows in each batch. A long block is continued in the next batch."""
        done: list[Block] = []
        block, count, is_unusual = Block(self.first), 0, self._unusual.__getitem__
        # The numbers of the rows that need a closer look, since they may be no patients.
        marked: set[int] = set()
        for row in self._remaining():
            number, cells = row
            if any(map(is_unusual, cells)) or (cells and _may_be_text(cells)):
                if self._starts_block(row, block):
                    heading = self._next_heading(row, block)
                    done.append(self._row_filter.patients_only(block, marked))
                    block = Block(heading)
                    continue
                marked.add(number)
            block.rows.append(row)
            count += 1
            if count >= size + _HELD_BACK:
                kept = block.rows[-_HELD_BACK:]
                del block.rows[-_HELD_BACK:]
                yield [*done, self._row_filter.patients_only(block, marked)]
                done, block, count = [], Block(block.heading, kept), len(kept)
                marked &= {number for number, _cells in kept}
        yield [*done, self._row_filter.patients_only(block, marked)]

    def _remaining(self) -> Iterator[Row]:
        ahead = self._ahead
        while ahead:
            yield ahead.pop(0)
        for row in self._sheet.rows:
            yield row
            while ahead:
                yield ahead.pop(0)

    def _peek(self, count: int) -> list[Row]:
        """Return the next filled rows, without using them up."""
        filled = [row for row in self._ahead if row[1]]
        while len(filled) < count and (row := next(self._sheet.rows, None)):
            self._ahead.append(row)
            filled += [row] if row[1] else []
        return filled[:count]

    def _skip_to(self, number: int) -> None:
        self._ahead[:] = [row for row in self._ahead if row[0] > number]

    def _tidied(self, cells: Sequence[str]) -> list[str]:
        return [tidy(unguard(cell) if self._sheet.is_text else cell) for cell in cells]

    def _bare_heading(self, columns: tuple[str, ...], sample: list[Row]) -> Heading:
        """Return the heading for a file without a header row, whose `columns` the mapping names."""
        if self._sheet.is_text and not any(len(cells) == len(columns) for _row, cells in sample):
            raise UnreadableTable(
                _("The mapping is for rows of %(expected)d values, and those of this file have another number.")
                % {"expected": len(columns)}
            )
        return replace(self._headings.join([(0, list(columns))], 0), shortest=len(columns), longest=len(columns))

    def _first_heading(self, sample: list[Row]) -> Heading:
        place = 0 if self._sheet.starts_with_header else self._first_place(sample)
        self._skip_to(sample[place][0])
        heading, titles = self._heading(sample[place], sample[:place], SAMPLE_ROWS)
        for number, cells in titles:
            if self._headings.has_values(cells, heading, 2) and not is_summary(sentence(cells).partition(",")[0]):
                raise UnreadableTable(
                    _("Row %(row)d holds values, but the header is only in row %(header)d. Move or remove the row.")
                    % {"row": number, "header": heading.row}
                )
            self._row_filter.set_aside(Aside(number, sentence(cells)))
        remark_rows = (remark.row for column in heading.remarks for remark in column)
        if titles and titles[0][0] < min(remark_rows, default=heading.row):
            self._notes.append(
                _("The header is in row %(row)d. What stands above it was not read.") % {"row": heading.row}
            )
        return heading

    def _first_place(self, sample: list[Row]) -> int:
        """Return the index of the first header. A row above the best header is one too, if patients follow it."""
        best = best_header(sample, self._headers.knows)[1]
        for place, (number, cells) in enumerate(sample[:best]):
            if header_rank(cells, self._headers.knows)[0] > 1:
                heading = self._headings.join([(number, self._tidied(cells))], number)
                if any(self._headings.has_values(row, heading) for _number, row in sample[place + 1 : best]):
                    return place
        return best

    def _heading(self, main: Row, above: list[Row], sampled: int) -> tuple[Heading, list[Row]]:
        """Return the heading that includes the row `main`, and the titles: those rows `above` that are no part of it.

        The next `sampled` rows show how many cells a row has.
        """
        rows = [(main[0], self._tidied(main[1]))]
        heading = self._headings.join(rows, main[0])
        while (below := self._peek(1)) and self._headings.continues(self._tidied(below[0][1]), heading):
            rows.append((below[0][0], self._tidied(below[0][1])))
            heading = self._headings.join(rows, main[0])
            self._skip_to(below[0][0])
        titles: list[Row] = []
        for number, cells in reversed(above):
            tidied = self._tidied(cells)
            is_part = self._headings.continues(tidied, heading, is_above=True)
            is_group = number == rows[0][0] - 1 and not tidied[0] and not self._headings.has_values(cells, heading)
            if is_part or is_group:
                rows.insert(0, (number, tidied))
                heading = self._headings.join(rows, main[0])
            if not is_part:
                titles.insert(0, (number, cells))
        # The rows of a DataFrame's header are numbered up to 0, which would tell the user nothing.
        if len(rows) > 1 and rows[-1][0] > 0 and not self._later_headers:
            self._notes.append(
                _("The header takes up these rows: %(rows)s.") % {"rows": _listed([str(r[0]) for r in rows])}
            )
        width, sizes = len(heading.header), [len(cells) for _number, cells in self._peek(sampled)]
        if self._sheet.is_text:
            # Empty cells at the end are harmless if every row has them. In one row, they mean that a cell was split.
            return replace(heading, longest=min((size for size in sizes if size >= width), default=width)), titles
        added = max([width, *sizes]) - width
        return replace(heading, header=heading.header + ("",) * added, remarks=heading.remarks + ((),) * added), titles

    def _starts_block(self, row: Row, block: Block) -> bool:
        """Return whether a row among the patients is a further header."""
        heading = block.heading
        if self._headings.has_values(row[1], heading, 3):
            return False
        cells = self._tidied(row[1])
        if cells == list(heading.header[: len(cells)]) and not any(heading.header[len(cells) :]):
            return True
        known = {text for text in cells if self._headers.knows(text) or name_key(text) in self._unusual.names}
        if self._has_no_header or (len(known) < 3 and self._headings.has_values(cells, heading)):
            return False
        if ID in map(self._headers.feeds, known):
            return sum(map(bool, cells)) > 1
        read = {index: name for index, name in heading.feeds.items() if name != ID and cell_at(cells, index)}
        names_other_field = any(self._headers.feeds(cells[index]) not in (None, name) for index, name in read.items())
        if len(read) > 1 and names_other_field:
            return True
        # A patient may have the name of a finding, or two, in place of “yes”.
        has_id = cell_at(cells, heading.id_column) not in ("", *known)
        return len(known) > 2 or (len(known) == 2 and (not has_id or _follows_gap(block.rows[-1:], row[0])))

    def _next_heading(self, row: Row, block: Block) -> Heading:
        """Return the heading at `row`, and take its title and its upper rows off the end of the old `block`."""
        if self._has_no_header:
            return block.heading
        old, rows, cut = block.heading, block.rows, len(block.rows)
        for place in range(len(rows) - 1, max(len(rows) - _HELD_BACK, 0) - 1, -1):
            number, cells = rows[place]
            if self._headings.has_values(cells, old) or any(as_number(cell) is not None for cell in cells[1:]):
                break
            is_unnamed = not cell_at(cells, old.id_column or 0).strip()
            is_upper = cut == place + 1 and (is_unnamed or self._headings.states(self._tidied(cells), old))
            if is_upper or _follows_gap(rows[place - 1 : place], number):
                cut = place
        above = [each for each in rows[cut:] if each[1]]
        del rows[cut:]
        if len(self._later_headers) <= _LISTED:
            self._later_headers.append(str(row[0]))
        heading, titles = self._heading(row, above, 3)
        for title in titles:
            self._row_filter.leave_out(title)
        return heading


def _may_be_text(cells: list[str]) -> bool:
    """Return whether the row may be text: a sentence, a cell merged across the table, or a code and its meaning."""
    is_code = len(cells[0]) == 1 and not any(cells[2:])
    is_sentence = cells[0].count(" ") > 1
    return is_code or is_sentence or (len(cells) > 1 and cells[0] == cells[1] == cells[-1] != "")


def _follows_gap(before: Sequence[Row], number: int) -> bool:
    """Return whether a blank row precedes row `number`. A text file's empty line only leaves a gap in the numbers."""
    return any(not cells or earlier < number - 1 for earlier, cells in before)


def _listed(items: Sequence[str]) -> str:
    return ", ".join([*items[:_LISTED], *(["…"] if len(items) > _LISTED else [])])
