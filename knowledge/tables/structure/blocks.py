"""A sheet's headers, each with the patients below it."""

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
from knowledge.tables.structure.patient_rows import Aside, Block, Marks, Sieve, sentence
from knowledge.tables.structure.summaries import is_summary

_NEAR = 12
"""So many rows are held back, since what follows them may show that they are no patients."""
_LISTED = 20


class Layout:
    def __init__(self, sheet: Sheet, headers: HeaderReader, mapping: ColumnMapping) -> None:
        self._sheet, self._headers, self._headings = sheet, headers, HeadingReader(headers)
        self._ahead: list[Row] = []
        self._is_bare = bool(mapping.columns)
        self._marks = Marks(headers)
        self._sieve = Sieve(headers, self._marks, is_text=sheet.is_text, has_header=not self._is_bare)
        self._notes: list[str] = []
        self._later: list[str] = []
        sample = self._peek(SAMPLE_ROWS)
        if not sample:
            raise empty()
        self.first = self._bare_heading(mapping.columns, sample) if self._is_bare else self._first_heading(sample)
        self._marks.names.update(filter(None, map(name_key, self.first.header)))
        for (row, column), text in sheet.comments:
            self._sieve.set_aside(Aside(row + 1, text, about=cell_at(self.first.header, column)))
        self._note_legends()

    def _note_legends(self) -> None:
        """A code book names a variable once, beside the first of its codes."""
        for sheet, rows in groupby(self._sheet.legends, key=itemgetter(0)):
            variable = ""
            for _sheet, (number, cells) in rows:
                text = self._sieve.as_legend(cells)
                if legend_in(text) and not text[0].isdigit():
                    variable = text.partition(",")[0]
                elif variable and not cells[0] and legend_in(text):
                    text = f"{variable}, {text}"
                self._sieve.set_aside(Aside(number, text, sheet, is_near=False))

    @property
    def asides(self) -> list[Aside]:
        return list(self._sieve.asides.values())

    @property
    def notes(self) -> list[str]:
        notes = list(self._notes)
        if self._later:
            text = _("A new header starts in these rows, and applies to the rows below it: %(rows)s.")
            notes.append(text % {"rows": _listed(self._later)})
        if left_out := sorted(self._sieve.left_out.items()):
            rows = [f"{row} ({in_quotes(label)})" for row, label in left_out[: _LISTED + 1]]
            notes.append(_("These rows are no patients and were left out: %(rows)s.") % {"rows": _listed(rows)})
        return notes

    def batches(self, size: int) -> Iterator[list[Block]]:
        """About `size` rows at a time, each under its heading."""
        done: list[Block] = []
        block, count, is_marked = Block(self.first), 0, self._marks.__getitem__
        marked: set[int] = set()
        for row in self._remaining():
            number, cells = row
            if any(map(is_marked, cells)) or (cells and _may_be_a_line(cells)):
                if self._starts_block(row, block):
                    heading = self._next_heading(row, block)
                    done.append(self._sieve.sifted(block, marked))
                    block = Block(heading)
                    continue
                marked.add(number)
            block.rows.append(row)
            count += 1
            if count >= size + _NEAR:
                kept = block.rows[-_NEAR:]
                del block.rows[-_NEAR:]
                yield [*done, self._sieve.sifted(block, marked)]
                done, block, count = [], Block(block.heading, kept), len(kept)
                marked &= {number for number, _cells in kept}
        yield [*done, self._sieve.sifted(block, marked)]

    def _remaining(self) -> Iterator[Row]:
        ahead = self._ahead
        while ahead:
            yield ahead.pop(0)
        for row in self._sheet.rows:
            yield row
            while ahead:
                yield ahead.pop(0)

    def _peek(self, count: int) -> list[Row]:
        """The next filled rows, which stay to be read."""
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
            self._sieve.set_aside(Aside(number, sentence(cells)))
        if titles and titles[0][0] < min((r.row for column in heading.remarks for r in column), default=heading.row):
            self._notes.append(
                _("The header is in row %(row)d. What stands above it was not read.") % {"row": heading.row}
            )
        return heading

    def _first_place(self, sample: list[Row]) -> int:
        """The best header may be a second one. An earlier one has patients of its own."""
        best = best_header(sample, self._headers.knows)[1]
        for place, (number, cells) in enumerate(sample[:best]):
            if header_rank(cells, self._headers.knows)[0] > 1:
                heading = self._headings.join([(number, self._tidied(cells))], number)
                if any(self._headings.has_values(row, heading) for _number, row in sample[place + 1 : best]):
                    return place
        return best

    def _heading(self, main: Row, above: list[Row], sampled: int) -> tuple[Heading, list[Row]]:
        """The heading around this row, and those of the rows above that are no part of it."""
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
        if len(rows) > 1 and rows[-1][0] > 0 and not self._later:  # a frame's own header has no row numbers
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
        heading = block.heading
        if self._headings.has_values(row[1], heading, 3):
            return False
        cells = self._tidied(row[1])
        if cells == list(heading.header[: len(cells)]) and not any(heading.header[len(cells) :]):
            return True
        known = {text for text in cells if self._headers.knows(text) or name_key(text) in self._marks.names}
        if self._is_bare or (len(known) < 3 and self._headings.has_values(cells, heading)):
            return False
        if ID in map(self._headers.feeds, known):
            return sum(map(bool, cells)) > 1
        read = {index: name for index, name in heading.feeds.items() if name != ID and cell_at(cells, index)}
        if len(read) > 1 and any(self._headers.feeds(cells[index]) not in (None, name) for index, name in read.items()):
            return True
        # A patient may have the name of a finding, or two, in place of “yes”.
        has_id = cell_at(cells, heading.identity) not in ("", *known)
        return len(known) > 2 or (len(known) == 2 and (not has_id or _follows_gap(block.rows[-1:], row[0])))

    def _next_heading(self, row: Row, block: Block) -> Heading:
        """Takes the new block's title and the upper rows of its header off the end of the old block."""
        if self._is_bare:
            return block.heading
        old, rows, cut = block.heading, block.rows, len(block.rows)
        for place in range(len(rows) - 1, max(len(rows) - _NEAR, 0) - 1, -1):
            number, cells = rows[place]
            if self._headings.has_values(cells, old) or any(as_number(cell) is not None for cell in cells[1:]):
                break
            is_unnamed = not cell_at(cells, old.identity or 0).strip()
            is_upper = cut == place + 1 and (is_unnamed or self._headings.states(self._tidied(cells), old))
            if is_upper or _follows_gap(rows[place - 1 : place], number):
                cut = place
        above = [each for each in rows[cut:] if each[1]]
        del rows[cut:]
        self._later += [str(row[0])] if len(self._later) <= _LISTED else []
        heading, titles = self._heading(row, above, 3)
        for title in titles:
            self._sieve.leave_out(title)
        return heading


def _may_be_a_line(cells: list[str]) -> bool:
    """A sentence in the first cell, anything merged across the table, or a code with one more cell."""
    is_code = len(cells[0]) == 1 and not any(cells[2:])
    return is_code or cells[0].count(" ") > 1 or (len(cells) > 1 and cells[0] == cells[1] == cells[-1] != "")


def _follows_gap(before: Sequence[Row], number: int) -> bool:
    """Empty lines of text are no rows, but leave a gap in the numbers."""
    return any(not cells or earlier < number - 1 for earlier, cells in before)


def _listed(items: Sequence[str]) -> str:
    return ", ".join([*items[:_LISTED], *(["…"] if len(items) > _LISTED else [])])
