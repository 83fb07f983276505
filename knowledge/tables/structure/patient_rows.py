"""Telling patients from the summaries, titles and footnotes that stand among them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from knowledge.base.catalogue import fold
from knowledge.i18n import gettext as _
from knowledge.tables.cells import Row, as_number, cell_at, is_missing, name_key, quoted, tidy
from knowledge.tables.headers import HeaderReader
from knowledge.tables.limits import UnreadableTable
from knowledge.tables.mapping import ID
from knowledge.tables.statements import LONGEST, foreign_unit, legend_in, means_missing
from knowledge.tables.structure import footers, summaries
from knowledge.tables.structure.headings import Heading, HeadingReader

_MOST_ASIDES = 500
"""So many remarks on patients are kept, and as many titles and footnotes again."""
_LEGEND_ROWS = 50
"""A legend beside the patients is looked for in so many rows."""
_LEGEND_HEADERS = ("", "code", "codes", "key", "legend", "legende", "kodierung", "codierung", "meaning", "bedeutung")
_SUMMARY_ROWS = 8
"""So many rows at the end of a block are compared with those above."""
_COMMENTS = ("# ", "```")
_LIKE_A_STATEMENT = re.compile(r"=|^(# |```)|^\D.*[a-zµ] ?/ ?[dmµun]?[lL]\b|^\W*[/°]|\d ?: ?[^\W\d]|gramm? ")


@dataclass(frozen=True)
class Aside:
    """Text outside the values, such as a footnote or a comment, which may say how to read them."""

    row: int
    text: str
    sheet: str = ""
    about: str = ""
    """The header of the column that it is attached to."""
    is_near: bool = True
    """Whether it is taken to be about this table, as a title or a footnote is.

    Text on another sheet, or a remark on a patient, counts only for a finding that it names.
    """


@dataclass
class Block:
    """A header with the rows below it."""

    heading: Heading
    rows: list[Row] = field(default_factory=list)
    unsure: set[int] = field(default_factory=set)
    """The numbers of rows that may be summaries."""
    faults: dict[int, str] = field(default_factory=dict)
    """By row number, why a patient's several rows could not be joined."""
    origins: dict[tuple[int, int], int] = field(default_factory=dict)
    """By row number and column, the row from which a cell of a joined row came."""
    joined_into: dict[int, int] = field(default_factory=dict)
    """For each row that has become part of another, the number of that other row."""


class UnusualCells(dict[str, bool]):
    """A cache of whether a cell is rare in a patient's row, as a header, a unit or “Total” is.

    Only rows with such a cell are looked at closely, which keeps a clean table quick to read.
    """

    def __init__(self, headers: HeaderReader) -> None:
        self._headers = headers
        self._starts = headers.starts | summaries.STARTS
        scales = [words.scale for words in headers.vocabularies.values() if words.scale]
        units = {name_key(s) for scale in scales for unit in scale.units for s in (unit.name, *unit.spellings)}
        self._units = {unit for unit in units if len(unit) > 1}
        self.names: set[str] = set()
        """The names in the first header, known or not."""

    def __missing__(self, cell: str) -> bool:
        if len(self) > 200_000:
            self.clear()
        is_unusual = self[cell] = not cell.isdigit() and self._is_unusual(cell[:LONGEST])
        return is_unusual

    def _is_unusual(self, cell: str) -> bool:
        key = name_key(cell)
        if key in self.names or key.strip("()[]") in self._units or _LIKE_A_STATEMENT.search(cell):
            return True
        if summaries.QUANTILE.search(key) or footers.is_footer(cell):
            return True
        if key[:2] not in self._starts and key[:1] not in self._starts:
            return False
        return self._headers.knows(tidy(cell)) or summaries.is_summary(cell) or summaries.may_be_summary(cell)


class RowFilter:
    """Removes the rows that are no patients.

    `left_out` collects their labels by row number, and `asides` the texts that may bear on the values.
    """

    def __init__(self, headers: HeaderReader, unusual: UnusualCells, *, is_text: bool, has_header: bool) -> None:
        self._vocabularies, self._headings, self._unusual = headers.vocabularies, HeadingReader(headers), unusual
        self._is_text, self._has_header = is_text, has_header
        self.left_out: dict[int, str] = {}
        self.asides: dict[tuple[str, str], Aside] = {}

    def set_aside(self, aside: Aside) -> None:
        """Keep the text for `suspect_cells`, if it holds a legend, a unit or a site."""
        key = (aside.about, fold(aside.text))
        # Remarks on single patients must not crowd a footnote out.
        has_room = len(self.asides) < _MOST_ASIDES * (2 if aside.is_near else 1)
        if has_room and key not in self.asides and (legend_in(aside.text) or self._names_a_unit(aside.text)):
            self.asides[key] = aside

    def _names_a_unit(self, text: str) -> bool:
        known = self._vocabularies.values()
        return bool(foreign_unit(text)) or any(words.units_among(text) or words.site_in(text) for words in known)

    def as_legend(self, cells: Sequence[str]) -> str:
        """Return the row as a sentence. A code and its meaning in cells of their own are joined, as in “0=no”."""
        joined: list[str] = []
        filled = list(filter(None, map(tidy, cells)))
        if not any(map(str.isdigit, filled)):
            return sentence(filled)
        first_part = next((cell for cell in filled if cell.isdigit() or self._is_meaning(cell)), "")
        is_word_first = not first_part.isdigit()
        for cell in filled:
            if joined and is_word_first and cell.isdigit() and self._is_meaning(joined[-1]):
                joined[-1] = f"{cell}={joined[-1]}"
            elif joined and joined[-1].isdigit() and self._is_meaning(cell):
                joined[-1] += f"={cell}"
            else:
                joined.append(cell)
        return sentence(joined)

    def _is_meaning(self, text: str) -> bool:
        """Return whether a code could stand for this word: it is an option of some field, or means “no value”."""
        options = (words for words in self._vocabularies.values() if not words.scale)
        return len(text) > 1 and text[0].isalpha() and (means_missing(text) or any(w.reads(text) for w in options))

    def leave_out(self, row: Row) -> None:
        """Record a row that is no patient, and keep what it may say about units and codes."""
        self.set_aside(Aside(row[0], self.as_legend(row[1])))
        if not row[1][0].startswith(_COMMENTS):
            self.left_out[row[0]] = sentence(row[1])[:40]

    def patients_only(self, block: Block, marked: set[int]) -> Block:
        """Return the block without the rows that are no patients. `marked` has the numbers of the rows to look at."""
        heading, rows = block.heading, block.rows
        # Both go by a row's index in the block: the labels that may name a summary, and the rows to remove.
        labels: dict[int, str] = {}
        dropped: set[int] = set()
        self._note_legend_beside(rows[:_LEGEND_ROWS], heading)
        for place, row in enumerate(rows if marked else ()):
            if row[0] not in marked:
                continue
            if label := self._summary_label(row[1], heading):
                labels[place] = label
            elif self._is_footer(row[1], heading, rows[0][1]) or self._is_aside(row, heading):
                self.leave_out(row)
                dropped.add(place)
        for place, label in labels.items():
            number, cells = rows[place]
            labels_nearby = {labels.get(near) for near in range(place - 2, place + 3)} - {None}
            rows_above = (above for _number, above in reversed(rows[max(place - 5, 0) : place]) if above)
            label_above = self._label(next(rows_above, []), heading)
            # “Max” may be a name, but not next to “Min” or below a numbered patient.
            is_certain = summaries.is_summary(label) or len(labels_nearby) > 1 or re.search(r"\d", label_above)
            if self._has_words(cells, heading):
                block.unsure.add(number)
            elif is_certain:
                self.left_out[number] = quoted(label)
                dropped.add(place)
            elif not len(label) == len(label_above) == 1:  # Among patients named by letters, “n” is one of them.
                block.unsure.add(number)
        block.unsure.update(self._evident_summaries(block, dropped))
        # The blank rows above a summary or a footer go with it.
        for place in sorted(dropped):
            while (place := place - 1) >= 0 and not rows[place][1]:
                dropped.add(place)
        if dropped:
            block.rows = [row for place, row in enumerate(rows) if place not in dropped]
        return block

    def _note_legend_beside(self, rows: Sequence[Row], heading: Heading) -> None:
        """Keep a legend that stands in columns of its own, to the side of the patients."""
        for number, cells in rows if self._has_header else ():
            free = (i for i in range(len(cells)) if name_key(cell_at(heading.header, i)) in _LEGEND_HEADERS)
            text = self.as_legend([cells[index] for index in free if index not in heading.feeds])
            if legend_in(text):
                self.set_aside(Aside(number, text))

    def _evident_summaries(self, block: Block, dropped: set[int]) -> Iterator[int]:
        """Yield the numbers of the last rows that seem to be summaries without a known label.

        They stand apart from the patients, and the first of them has only sums, means or the like of the rows above.
        """
        heading, rows, has_begun = block.heading, block.rows, False
        measured = [i for i, name in heading.feeds.items() if name != ID and self._vocabularies[name].scale]
        for place in range(max(len(rows) - _SUMMARY_ROWS, 2), len(rows)):
            number, cells = rows[place]
            filled = [index for index in measured if cell_at(cells, index).strip()]
            has_begun = has_begun or (place in dropped and bool(filled))
            if place in dropped or not filled or self._has_words(cells, heading):
                continue
            is_labelled = _has_other_label(cells, rows[0][1], heading)
            is_apart = not rows[place - 1][1] or rows[place - 1][0] < number - 1 or heading.id_column is not None
            if not (is_labelled or (is_apart and not cell_at(cells, heading.id_column).strip())):
                has_begun = False
                continue
            above = [row for index, (_n, row) in enumerate(rows[:place]) if index not in dropped]
            columns = [[cell_at(row, index) for row in above] for index in filled]
            has_begun = has_begun or summaries.sums_up([cells[i] for i in filled], columns, is_labelled=is_labelled)
            if has_begun:
                yield number

    def _is_footer(self, cells: list[str], heading: Heading, first_patient: list[str]) -> bool:
        """Return whether the row is a footer. Its commas may have split that into a few cells."""
        filled = {index: text for index, text in enumerate(map(tidy, cells)) if text}
        start = min(filled, default=0)
        later_cells = [""] * (start + 1) + cells[start + 1 :]
        if start not in (0, heading.id_column) or len(filled) > 3 or self._headings.has_values(later_cells, heading):
            return False
        if footers.is_footer(",".join(filled.values())):
            return True
        is_lone_id = list(filled) == [heading.id_column]
        return is_lone_id and footers.is_sentence_among_ids(filled[start], cell_at(first_patient, start))

    def _is_aside(self, row: Row, heading: Heading) -> bool:
        """Return whether the row is a comment, a footnote or a title."""
        number, cells = row
        if self._is_text and len(cells) == 1 < len(heading.header) and cells[0].startswith(_COMMENTS):
            return True
        if not self._has_header:
            return False
        tidied, text = list(map(tidy, cells)), sentence(cells)
        filled = list(filter(None, tidied))
        # A line of text fills the first cells without a gap. Its commas may have split it into several.
        has_no_gap = tidied[: len(filled)] == filled
        is_line = has_no_gap and (len(set(filled)) <= 2 or " " in "".join(filled))
        if not is_line and self._headings.states(tidied, heading) and self._headings.continues(tidied, heading):
            raise UnreadableTable(
                _("Row %(row)d gives units or codes among the patients. Move it directly below the header.")
                % {"row": number}
            )
        if self._headings.has_values(cells, heading):
            self._note_remarks(row, heading)
            return False
        may_be_code_and_meaning = len(filled) == 2 and 1 in heading.feeds and not is_missing(cell_at(cells, 1))
        if legend_in(self.as_legend(cells) if may_be_code_and_meaning else text):
            return True
        if is_line and not self._is_text and len(set(filled)) == 1 < len(filled):  # merged across the table
            return as_number(text) is None and not is_missing(text)
        # A patient may have no more than a name, or one value that is unreadable.
        return (
            is_line
            and (len(text.split()) > 2 or bool(foreign_unit(text)))
            and self._names_a_unit(text)
            and not _measures(tidied, heading)
        )

    def _note_remarks(self, row: Row, heading: Heading) -> None:
        """Keep what a patient's row says in the columns that are not read, since it may give a unit or codes."""
        number, cells = row
        for index, cell in enumerate(cells):
            if index not in heading.feeds and self._unusual[cell]:
                # One word next to a value, such as “mg/dl”, is about that value.
                is_beside = index - 1 in heading.feeds and len(cell.split()) == 1
                is_legend = cell.strip()[:1].isdigit() and bool(legend_in(cell))
                about = heading.header[index - 1] if is_beside and not is_legend else ""
                is_near = is_legend or not cell_at(heading.header, index)
                self.set_aside(Aside(number, cell, about=about, is_near=is_near))

    def _label(self, cells: list[str], heading: Heading) -> str:
        """Return the row's id, or else its first filled cell unless that is a value."""
        if label := cell_at(cells, heading.id_column).strip():
            return label
        index, text = next(((index, cell.strip()) for index, cell in enumerate(cells) if cell.strip()), (0, ""))
        words = self._vocabularies.get(heading.feeds.get(index, ""))
        return "" if words and words.reads(text) else text

    def _summary_label(self, cells: list[str], heading: Heading) -> str:
        """Return the row's label if that may name a summary, and else ""."""
        label = self._label(cells, heading)
        is_one = summaries.is_summary(label) or (
            summaries.may_be_summary(label) and not self._has_words(cells, heading)
        )
        return label if is_one else ""

    def _has_words(self, cells: list[str], heading: Heading) -> bool:
        """Return whether the row has a word such as “yes” or “female”. A summary has figures in those columns."""
        found = ((self._vocabularies.get(name), cell_at(cells, index)) for index, name in heading.feeds.items())
        return any(words and not words.scale and as_number(cell) is None and words.reads(cell) for words, cell in found)


def _has_other_label(cells: Sequence[str], first: Sequence[str], heading: Heading) -> bool:
    """Return whether the id is a word although the `first` patient's is numbered.

    Without an id, return whether any cell may name a summary.
    """
    if label := cell_at(cells, heading.id_column).strip():
        return not re.search(r"\d", label) and bool(re.search(r"\d", cell_at(first, heading.id_column)))
    return any(summaries.is_summary(cell) or summaries.may_be_summary(cell) for cell in cells)


def _measures(cells: Sequence[str], heading: Heading) -> bool:
    """Return whether a field's cell is a number with at most one word, as a patient's “5 nmol/l” is."""
    return any(
        re.match(r"[<>]? ?[\d.,]+ ?\S*$", cell_at(cells, index))
        for index in heading.feeds
        if index != heading.id_column
    )


def sentence(cells: Sequence[str]) -> str:
    """Return the row's distinct texts, joined by commas."""
    return ", ".join(dict.fromkeys(filter(None, map(tidy, cells))))[:LONGEST]
