"""From the cells of a field's columns to its values. Each distinct text is read once."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.clinical.values import UnreadableValue, find_unit, read_value
from knowledge.i18n import gettext as _
from knowledge.tables.cells import (
    DATE,
    UNCALCULATED,
    as_number,
    code_key,
    is_missing,
    name_key,
    quoted,
    shown,
    unguard,
)
from knowledge.tables.mapping import OUTCOME, Field, InvalidMapping, passes

_REMEMBERED = 50_000
"""A column in which every number differs must not fill the memory."""


class BadCell(Exception):
    def __init__(self, place: int, message: str) -> None:
        super().__init__(message)
        self.place = place


class FieldReader(dict[Hashable, int]):
    """Gives each distinct cell, or tuple of cells, a slot in the lists of what it was read as."""

    def __init__(
        self, name: str, source: Field, catalogue: Catalogue, corrections: Sequence[Mapping[str, str]], *, guarded: bool
    ) -> None:
        super().__init__()
        self.name = name
        self._source = source
        self._guarded = guarded
        self._corrections = corrections if any(corrections) else None
        self._codes = {code_key(cell): meaning for cell, meaning in source.codes.items()}
        self.finding = None if name == OUTCOME else catalogue.finding(name)
        self._outcomes = catalogue.recordable
        words = [(label, outcome.name) for outcome in catalogue.outcomes for label in outcome.labels.values()]
        words += [(outcome, outcome) for outcome in self._outcomes]
        self._outcome_words = {name_key(word): self._outcomes.index(outcome) for word, outcome in words}
        self.is_measured = bool(self.finding and self.finding.scale)
        self._nothing = (np.nan if self.is_measured else -1.0, 0)
        self._results: list[tuple[float, int]] = []
        self._errors: dict[int, tuple[int, str]] = {}
        self._check_mapping()

    def _check_mapping(self) -> None:
        try:
            if self.finding and self.finding.scale:
                find_unit(self.finding.scale, self._source.unit or self.finding.scale.unit)
            elif self._source.unit or self._source.factor != 1:
                raise UnreadableValue(_("Only a measurement can have a unit or a factor."))
            for meaning in (*self._codes.values(), *(choice.value for choice in self._source.choices)):
                self._read(meaning)
        except UnreadableValue as error:
            details = {"name": self.name, "error": error}
            raise InvalidMapping(_("The mapping of “%(name)s” cannot be used. %(error)s") % details) from None

    def read(self, columns: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray, list[tuple[int, int, str]]]:
        """The values, on which side each is censored, and for each bad cell its row, its column and why."""
        if len(self) > _REMEMBERED:
            self.clear()
            self._results.clear()
            self._errors.clear()
        keys = columns[0] if len(columns) == 1 else zip(*columns, strict=True)
        slots = np.fromiter(map(self.__getitem__, keys), dtype=np.intp, count=len(columns[0]))
        values, sides = np.array(self._results)[slots].T
        bad = np.flatnonzero(np.isin(slots, list(self._errors))).tolist()
        return (
            values.astype(np.float64 if self.is_measured else np.int8),
            sides.astype(np.int8),
            [(row, *self._errors[slots[row]]) for row in bad],
        )

    def __missing__(self, key: Any) -> int:
        slot = self[key] = len(self._results)
        try:
            self._results.append(self._read(self._meaning((key,) if isinstance(key, str) else key)))
        except (BadCell, UnreadableValue) as error:
            self._results.append(self._nothing)
            self._errors[slot] = (error.place if isinstance(error, BadCell) else 0, str(error))
        return slot

    def _meaning(self, cells: tuple[str, ...]) -> str:
        if self._corrections:
            cells = tuple(known.get(quoted(cell), cell) for known, cell in zip(self._corrections, cells, strict=True))
        cells = tuple(map(unguard, cells)) if self._guarded else cells
        if self._source.choices:
            return self._chosen(cells)
        cell = cells[0]
        if self._codes and (key := code_key(cell)) in self._codes:
            return self._codes[key]
        _require_value(cell, 0)
        if self._source.factor != 1 and (number := as_number(cell)) is not None:
            return f"{number * self._source.factor:.9f}".rstrip("0").rstrip(".")
        if self._source.factor != 1 and not is_missing(cell):
            raise UnreadableValue(_("“%(text)s” is not a plain number.") % {"text": quoted(cell)})
        return cell.strip()

    def _chosen(self, cells: tuple[str, ...]) -> str:
        for place, (cell, allowed) in enumerate(zip(cells, self._source.inputs.values(), strict=True)):
            _require_value(cell, place)
            if not is_missing(cell) and not passes(cell, allowed):
                raise BadCell(place, _not_understood(cell, allowed))
        by_column = dict(zip(self._source.inputs, cells, strict=True))
        for choice in self._source.choices:
            if all(passes(by_column[column], tests) for column, tests in choice.when.items()):
                return choice.value
        return ""

    def _read(self, text: str) -> tuple[float, int]:
        if self.finding is None:
            if is_missing(text):
                return self._nothing
            if name_key(text) not in self._outcome_words:
                raise UnreadableValue(_not_understood(text, self._outcomes))
            return self._outcome_words[name_key(text)], 0
        reading = read_value(self.finding, text, self._source.unit or None)
        if reading is None:
            return self._nothing
        if isinstance(reading.value, str):
            return self.finding.states.index(reading.value), 0
        return reading.value, reading.censored


def _require_value(cell: str, place: int) -> None:
    if cell.startswith(DATE):
        message = _("The spreadsheet holds the date or time %(text)s here. Format the cell as a number and retype it.")
        raise BadCell(place, message % {"text": shown(cell)})
    if cell.startswith(UNCALCULATED):
        raise BadCell(place, _("The formula has no stored result. Open the workbook in a spreadsheet and save it."))


def _not_understood(cell: str, options: Sequence[str]) -> str:
    details = {"text": quoted(cell), "options": ", ".join(options)}
    return _("“%(text)s” is not understood. Use one of: %(options)s.") % details
