"""A header of one row or several: the name of each column, and what stands above and below that name."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from knowledge.tables.cells import Row, as_number, cell_at, is_blank_or_line, name_key
from knowledge.tables.headers import HeaderReader, column_names, explains
from knowledge.tables.mapping import ID
from knowledge.tables.statements import as_unit, foreign_unit, legend_in, unit_in
from knowledge.tables.vocabulary import Vocabulary


@dataclass(frozen=True)
class Remark:
    """A text above or below a column's name, such as its unit."""

    row: int
    text: str
    is_above: bool
    """Whether it stands above the name. There it may be any label for a group of columns."""


@dataclass(frozen=True, eq=False)
class Heading:
    """A header, which may take up several rows. `header` has each column's name, and `remarks` its other texts."""

    row: int
    header: tuple[str, ...]
    remarks: tuple[tuple[Remark, ...], ...]
    feeds: Mapping[int, str]
    """The field of each column that has one, by the column's index."""
    shortest: int = 0
    longest: int = 0
    """The fewest and the most cells that a row of text may have. Both are 0 in a workbook, where no cell can slip."""

    def is_misshapen(self, cells: Sequence[str]) -> bool:
        """Return whether a row of text has so many cells, or so few, that its values may be in the wrong columns."""
        if not (cells and self.longest):
            return False
        return not self.shortest <= len(cells) <= self.longest or any(map(str.strip, cells[len(self.header) :]))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The columns' names, made distinct."""
        return column_names(self.header)

    @cached_property
    def id_column(self) -> int | None:
        return next((index for index, name in self.feeds.items() if name == ID), None)


class HeadingReader:
    """Builds headings, and compares rows with them. It takes rows after `tidy`, so that an empty cell is ""."""

    def __init__(self, headers: HeaderReader) -> None:
        self._headers = headers

    def join(self, rows: Sequence[Row], main: int) -> Heading:
        """Return the heading that these rows make together. `main` is the number of the row recognised as a header."""
        rows = [row for row in rows if not _is_numbering(row[1])] or rows
        names, remarks = [], []
        for index in range(max(len(cells) for _number, cells in rows)):
            # A merged cell repeats its text.
            stack = {cells[index]: number for number, cells in reversed(rows) if index < len(cells) and cells[index]}
            name, used = self._name(list(reversed(stack)), [text for text in stack if stack[text] >= main])
            level = max((stack[text] for text in used), default=main)
            names.append(name)
            remarks.append(tuple(Remark(row, text, row < level) for text, row in stack.items() if text not in used))
        header = column_names(names)
        feeds = {
            index: field
            for index, name in enumerate(names)
            if (field := self._headers.feeds(header[index]) or self._headers.feeds(name))
        }
        return Heading(main, tuple(names), tuple(remarks), feeds)

    def _name(self, downwards: list[str], upwards_to_main: list[str]) -> tuple[str, list[str]]:
        """Return a column's name, and which of its texts that uses up.

        `downwards` has all its texts from the top, and `upwards_to_main` those from the lowest row up to the main one.
        """
        if known := [text for text in downwards if self._headers.knows(text)]:
            return known[-1], known
        if len(downwards) > 1 and self._headers.knows(joined := " ".join(downwards[-2:])):
            return joined, downwards[-2:]
        labels = [text for text in upwards_to_main if not self._is_statement(text)] or upwards_to_main[-1:]
        return (labels[0], labels[:1]) if labels else ("", [])

    def _is_statement(self, text: str) -> bool:
        """Return whether the text is a unit, a legend or a line, and so not a name."""
        units = (as_unit(words.scale, text) for words in self._headers.vocabularies.values() if words.scale)
        return bool(re.search(r"^\W*$|\w/\w|^\W*/", text) or legend_in(text) or any(units))

    def has_values(self, cells: Sequence[str], heading: Heading, enough: int = 1) -> bool:
        """Return whether at least `enough` cells hold a value of their column's field."""
        values = (text for words, text in self._by_field(cells, heading) if words.reads(text))
        return len(list(islice(values, enough))) == enough

    def states(self, cells: Sequence[str], heading: Heading) -> bool:
        """Return whether a cell gives the unit or the codes of its column."""
        return any(_is_remark(words, text) for words, text in self._by_field(cells, heading) if not words.reads(text))

    def continues(self, cells: Sequence[str], heading: Heading, *, is_above: bool = False) -> bool:
        """Return whether a row next to the header is a part of it."""
        if _is_numbering(cells) and len(cells) == len(heading.header):
            return True
        filled = {index: text for index, text in enumerate(cells) if text}
        if filled and all(map(is_blank_or_line, filled.values())):
            return heading.id_column is not None or all(len(text) > 1 for text in filled.values())
        if len(set(filled.values())) == 1 and 0 in filled and len(heading.header) > 1:
            # A line of text starts in the first column, whatever it is about.
            return any(words.scale and as_unit(words.scale, text) for words, text in self._by_field(cells[:1], heading))
        named = {index: field for index, text in filled.items() if (field := self._headers.feeds(text))}
        if any(heading.feeds.get(index, field) != field for index, field in named.items()):
            return False
        read = list(self._by_field(cells, heading))
        if any(as_number(text) is not None or (words.scale and words.reads(text)) for words, text in read):
            return False
        if self.states(cells, heading):
            return True
        is_unnamed = heading.id_column is not None and heading.id_column not in filled
        if is_unnamed and read and not (is_above or self.has_values(cells, heading)):
            return True  # With neither an id nor a value it is no patient, so its texts must be remarks.
        if is_above:
            return any(name_key(cell_at(heading.header, i)) in ("", name_key(filled[i])) for i in named)
        has_number = any(as_number(text) is not None for text in filled.values())
        has_text_for_field = any(index in heading.feeds and index not in named for index in filled)
        if has_number or has_text_for_field:
            return False
        # What is left is a lower row of names: it fills a gap in the header, repeats it, or names a finding.
        return any(
            name_key(cell_at(heading.header, index)) in ("", name_key(text)) or self._headers.knows(text)
            for index, text in filled.items()
            if index < len(heading.header)
        )

    def _by_field(self, cells: Sequence[str], heading: Heading) -> Iterator[tuple[Vocabulary, str]]:
        """Yield each filled cell of a finding or the outcome, with the vocabulary that reads it."""
        for index, name in heading.feeds.items():
            if name != ID and (text := cell_at(cells, index)):
                yield self._headers.vocabularies[name], text


def _is_remark(words: Vocabulary, text: str) -> bool:
    """Return whether the text describes a column's values, as “mg/dl”, “0/1” or “axillary” do."""
    if legend_in(text) or explains(words, text) or re.fullmatch(r"\W*\d\s*/\s*\d\W*", text):
        return True
    if words.scale is None or re.match(r"[<>≤≥]?\s*[\d.,]+\s", text):
        return False
    return bool(foreign_unit(text) or unit_in(words.scale, text)[1:] or words.site_in(text))


def _is_numbering(cells: Sequence[str]) -> bool:
    """Return whether the row reads 1, 2, 3 and so on. Official forms number their columns like that."""
    return len(cells) > 3 and list(cells) == [str(number) for number in range(1, len(cells) + 1)]
