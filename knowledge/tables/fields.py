"""From the cells of a field's columns to its values. Each distinct text is read once."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from knowledge.clinical.values import UnreadableValue, find_unit
from knowledge.i18n import gettext as _
from knowledge.tables.cells import DATE, HIDDEN, UNCALCULATED, as_number, code_key, is_missing, quoted, shown, unguard
from knowledge.tables.mapping import InvalidMapping, passes
from knowledge.tables.plan import Feed
from knowledge.tables.statements import looks_like_missing_code, means_missing
from knowledge.tables.vocabulary import Value, Vocabulary, not_understood

_MOST_CACHED = 50_000
"""The most distinct cells that are cached, so that a column in which every number differs cannot fill the memory."""
_HAS_UNIT = re.compile(r"\d[.\s]*[^\d\s.,'’]")

FieldValues = tuple[np.ndarray, np.ndarray, list[tuple[int, int, str]]]
"""A field's values, the side on which each is censored (-1 for “<5”, 1 for “>5”, else 0), and its bad cells.

A bad cell is given as the index of its row, the index of its column among the field's columns, and a message.
"""


class BadCell(Exception):
    """A cell that cannot be read. `place` is the index of its column among those of the field."""

    def __init__(self, place: int, message: str) -> None:
        super().__init__(message)
        self.place = place


class FieldReader(dict[Hashable, int]):
    """Reads the cells of one field.

    As a dictionary, it maps each distinct cell, or tuple of cells, to an index into the cached results. `corrections`
    has the mapping's replacements for each of the field's columns. `guarded` says that cells may have the apostrophe
    which keeps a spreadsheet from running them as formulas.
    """

    def __init__(
        self, words: Vocabulary, feed: Feed, corrections: Sequence[Mapping[str, str]] = (), *, guarded: bool = False
    ) -> None:
        super().__init__()
        self.words, self.feed = words, feed
        source = self._source = feed.source
        # A factor may be the user's way to convert what the header states.
        self.unit = source.unit or (feed.stated.unit if source.factor == 1 else "")
        self._guarded = guarded
        self._corrections = corrections if any(corrections) else None
        self._codes = {code_key(cell): meaning for cell, meaning in source.codes.items()}
        self._legend = {code_key(code): word for code, word in feed.stated.legend.items()}
        self._nothing = (np.nan if words.scale else -1.0, 0)
        self._results: list[Value] = []
        self._numbers: dict[int, float] = {}
        self._errors: dict[int, tuple[int, str]] = {}
        self.numbers: Counter[float] = Counter()
        """How often each bare number has occurred, to five digits."""
        self.first_rows: dict[float, int] = {}
        self.row_units: dict[str, int] = {}
        """The units that the column of units gives to bare numbers, each with its first row. An empty cell gives ""."""
        self._check_mapping()

    @property
    def texts(self) -> list[str]:
        """The distinct cells that have been read lately, if the field has a single column."""
        return [key for key in self if isinstance(key, str)]

    def _check_mapping(self) -> None:
        try:
            if scale := self.words.scale:
                find_unit(scale, self._source.unit or scale.unit)
            elif self._source.unit or self._source.factor != 1:
                raise UnreadableValue(_("Only a measurement can have a unit or a factor."))
            meanings = (text for code, text in self._source.codes.items() if not self._stands_for_itself(code, text))
            for meaning in (*meanings, *(choice.value for choice in self._source.choices)):
                self.words.read(meaning, self.unit)
        except UnreadableValue as error:
            details = {"name": self.words.name, "error": error}
            raise InvalidMapping(_("The mapping of “%(name)s” cannot be used. %(error)s") % details) from None

    def _stands_for_itself(self, code: str, meaning: str) -> bool:
        """Return whether a mapping gives a code as its own meaning, which says that 99 is a real measurement."""
        return bool(self.words.scale and meaning) and code_key(code) == code_key(meaning)

    def units_in(self, columns: Sequence[Sequence[str]]) -> list[str] | None:
        """Return each row's unit for a bare number, which may be "". Return None if the mapping computes the value."""
        if self._source.choices or self._source.factor != 1:
            return None
        if self.feed.units is None:
            return [self.unit] * len(columns[0])
        return list(map(self._unit, columns[1]))

    def _unit(self, cell: str) -> str:
        return self.unit if is_missing(cell) else shown(cell).strip("()[]")

    def is_explained(self, code: str) -> bool:
        """Return whether the mapping or the header says what this code means."""
        return code_key(code) in self._codes or code_key(code) in self._legend

    def value_of(self, cell: str) -> Value | None:
        """Return the value of one cell, for a field with one column. Raises `UnreadableValue`."""
        try:
            return self._value((cell, "") if self.feed.units is not None else (cell,))
        except BadCell as error:
            raise UnreadableValue(str(error)) from None

    def read(self, columns: Sequence[Sequence[str]], rows: Sequence[int]) -> FieldValues:
        """Read the field's columns, and count their bare numbers for `suspect_cells`. `rows` has the rows' numbers."""
        if len(self) > _MOST_CACHED:
            for memory in (self, self._results, self._numbers, self._errors):
                memory.clear()
        keys = columns[0] if len(columns) == 1 else zip(*columns, strict=True)
        slots = np.fromiter(map(self.__getitem__, keys), dtype=np.intp, count=len(columns[0]))
        used, first, places, counts = np.unique(slots, return_index=True, return_inverse=True, return_counts=True)
        for slot, place, count in zip(used.tolist(), first.tolist(), counts.tolist(), strict=True):
            if (number := self._numbers.get(slot)) is not None:
                self.numbers[number] += count
                self.first_rows.setdefault(number, rows[place])
                has_unit_column = self.feed.units is not None
                if has_unit_column and not np.isnan(self._results[slot][0]):
                    self.row_units.setdefault(self._unit(columns[1][place]), rows[place])
        values, sides = np.array([self._results[slot] for slot in used.tolist()])[places].T
        bad = np.flatnonzero(np.isin(slots, list(self._errors))).tolist() if self._errors else []
        return (
            values.astype(np.float64 if self.words.scale else np.int8),
            sides.astype(np.int8),
            [(row, *self._errors[slots[row]]) for row in bad],
        )

    def __missing__(self, key: Any) -> int:
        slot = self[key] = len(self._results)
        cells = (key,) if isinstance(key, str) else key
        number = as_number(unguard(self._corrected(cells)[0])) if self._source.column else None
        if number is not None and abs(number) < 1e6:
            self._numbers[slot] = float(f"{number:.5g}")
        try:
            self._results.append(self._value(cells) or self._nothing)
        except (BadCell, UnreadableValue) as error:
            self._results.append(self._nothing)
            message = str(error)
            if self.words.scale and looks_like_missing_code(cells[0].strip()):
                message += " " + _("If it is a code for “not examined”, say so in the header or in a mapping.")
            self._errors[slot] = (error.place if isinstance(error, BadCell) else 0, message)
        return slot

    def _corrected(self, cells: tuple[str, ...]) -> tuple[str, ...]:
        if self._corrections is None:
            return cells
        return tuple(known.get(quoted(cell), cell) for known, cell in zip(self._corrections, cells, strict=True))

    def _value(self, written: tuple[str, ...]) -> Value | None:
        """Return the value of one row's cells. Corrections apply first, then the mapping's codes, then the header's."""
        cells = self._corrected(written)
        is_corrected = cells[0] != written[0]
        cells = tuple(map(unguard, cells)) if self._guarded else cells
        if self._source.choices:
            return self.words.read(self._chosen(cells), self.unit)
        cell, unit = cells[0].strip(), self.unit if self.feed.units is None else self._unit(cells[1])
        if (meaning := self._codes.get(code_key(cell)) if self._codes else None) is not None:
            if not self._stands_for_itself(cell, meaning):
                return self.words.read(meaning, unit)
        elif self._legend and not cell.startswith("\0") and (word := self._by_legend(cell)) is not None:
            return self.words.read(word, unit)
        _require_value(cell, 0)
        if self._source.factor == 1 or (is_corrected and _HAS_UNIT.search(cell)):
            return self.words.read(cell, unit)
        if (number := as_number(cell)) is not None:
            return self.words.read(f"{number * self._source.factor:.9f}".rstrip("0").rstrip("."), unit)
        if is_missing(cell):
            return None
        raise UnreadableValue(_("“%(text)s” is not a plain number.") % {"text": quoted(cell)})

    def _by_legend(self, cell: str) -> str | None:
        """Return the word that the header gives for this code: "" for not examined, and None if the cell is no code."""
        word = self._legend.get(code_key(cell))
        if word is not None:
            return "" if means_missing(word) and not self.words.reads(word) else word
        if self.words.scale is None and as_number(cell) is not None:
            codes = ", ".join(self.feed.stated.legend)
            raise UnreadableValue(
                _("“%(text)s” is not among the codes that the header lists: %(codes)s.")
                % {"text": cell, "codes": codes}
            )
        return None

    def _chosen(self, cells: tuple[str, ...]) -> str:
        """Return the value of the first of the mapping's choices that these cells meet, or "" if they meet none."""
        for place, (cell, allowed) in enumerate(zip(cells, self._source.inputs.values(), strict=True)):
            _require_value(cell, place)
            if not is_missing(cell) and not passes(cell, allowed):
                raise BadCell(place, not_understood(cell, allowed))
        by_column = dict(zip(self._source.inputs, cells, strict=True))
        for choice in self._source.choices:
            if all(passes(by_column[column], tests) for column, tests in choice.when.items()):
                return choice.value
        return ""


def _require_value(cell: str, place: int) -> None:
    """Raise `BadCell` for a workbook's cell that is marked as a date, a hidden number or an uncalculated formula."""
    if cell.startswith(DATE):
        message = _("The spreadsheet holds the date or time %(text)s here. Format the cell as a number and retype it.")
        raise BadCell(place, message % {"text": shown(cell)})
    if cell.startswith(HIDDEN):
        message = _("The cell holds %(text)s, but its number format hides that. Empty the cell, or change its format.")
        raise BadCell(place, message % {"text": shown(cell)})
    if cell.startswith(UNCALCULATED):
        raise BadCell(place, _("The formula has no stored result. Open the workbook in a spreadsheet and save it."))
