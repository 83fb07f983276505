"""A header of one row or several: the name of each column, and what stands above and below that name."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from knowledge.tables.cells import Row, as_number, cell_at, is_ruling, name_key
from knowledge.tables.headers import HeaderReader, column_names, explains
from knowledge.tables.mapping import ID
from knowledge.tables.statements import as_unit, foreign_unit, legend_in, unit_in
from knowledge.tables.vocabulary import Vocabulary


@dataclass(frozen=True)
class Remark:
    row: int
    text: str
    is_above: bool
    """Above a name there may be any label of a group of columns."""


@dataclass(frozen=True, eq=False)
class Heading:
    row: int
    header: tuple[str, ...]
    remarks: tuple[tuple[Remark, ...], ...]
    feeds: Mapping[int, str]
    """By column, its field."""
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
        return column_names(self.header)

    @cached_property
    def identity(self) -> int | None:
        return next((index for index, name in self.feeds.items() if name == ID), None)


class HeadingReader:
    """Takes rows whose cells have been tidied, so that an empty one is ""."""

    def __init__(self, headers: HeaderReader) -> None:
        self._headers = headers

    def join(self, rows: Sequence[Row], main: int) -> Heading:
        """`main` is the number of the row that was recognised as a header."""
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
        """The column's name, and the texts that it uses up."""
        if known := [text for text in downwards if self._headers.knows(text)]:
            return known[-1], known
        if len(downwards) > 1 and self._headers.knows(joined := " ".join(downwards[-2:])):
            return joined, downwards[-2:]
        labels = [text for text in upwards_to_main if not self._is_statement(text)] or upwards_to_main[-1:]
        return (labels[0], labels[:1]) if labels else ("", [])

    def _is_statement(self, text: str) -> bool:
        units = (as_unit(words.scale, text) for words in self._headers.vocabularies.values() if words.scale)
        return bool(re.search(r"^\W*$|\w/\w|^\W*/", text) or legend_in(text) or any(units))

    def has_values(self, cells: Sequence[str], heading: Heading, enough: int = 1) -> bool:
        """Whether so many cells hold what their column is for."""
        values = (text for words, text in self._by_field(cells, heading) if words.reads(text))
        return len(list(islice(values, enough))) == enough

    def states(self, cells: Sequence[str], heading: Heading) -> bool:
        """Whether a cell gives the unit or the codes of its column."""
        return any(_is_remark(words, text) for words, text in self._by_field(cells, heading) if not words.reads(text))

    def continues(self, cells: Sequence[str], heading: Heading, *, is_above: bool = False) -> bool:
        """Whether a row next to the header is a part of it."""
        if _is_numbering(cells) and len(cells) == len(heading.header):
            return True
        filled = {index: text for index, text in enumerate(cells) if text}
        if filled and all(map(is_ruling, filled.values())):
            return heading.identity is not None or all(len(text) > 1 for text in filled.values())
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
        is_unnamed = heading.identity is not None and heading.identity not in filled
        if is_unnamed and read and not (is_above or self.has_values(cells, heading)):
            return True  # no patient, so it must be understood as a remark
        if is_above:
            return any(name_key(cell_at(heading.header, i)) in ("", name_key(filled[i])) for i in named)
        if any(as_number(text) is not None or (i in heading.feeds and i not in named) for i, text in filled.items()):
            return False
        return any(
            name_key(cell_at(heading.header, index)) in ("", name_key(text)) or self._headers.knows(text)
            for index, text in filled.items()
            if index < len(heading.header)
        )

    def _by_field(self, cells: Sequence[str], heading: Heading) -> Iterator[tuple[Vocabulary, str]]:
        for index, name in heading.feeds.items():
            if name != ID and (text := cell_at(cells, index)):
                yield self._headers.vocabularies[name], text


def _is_remark(words: Vocabulary, text: str) -> bool:
    if legend_in(text) or explains(words, text) or re.fullmatch(r"\W*\d\s*/\s*\d\W*", text):
        return True
    if words.scale is None or re.match(r"[<>≤≥]?\s*[\d.,]+\s", text):
        return False
    return bool(foreign_unit(text) or unit_in(words.scale, text)[1:] or words.site_in(text))


def _is_numbering(cells: Sequence[str]) -> bool:
    """Official forms number their columns in a row of their own."""
    return len(cells) > 3 and list(cells) == [str(number) for number in range(1, len(cells) + 1)]
