"""How a table that is laid out in its own way becomes findings. A mapping is data, kept as TOML."""

import operator
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from knowledge.base.toml_codec import from_record
from knowledge.base.validation import InvalidKnowledge
from knowledge.errors import InputError
from knowledge.i18n import Labels, pick
from knowledge.i18n import gettext as _
from knowledge.tables.cells import as_number, code_key, is_missing
from knowledge.tables.limits import MAX_MAPPING, MIB

ID = "id"
OUTCOME = "outcome"

_COMPARISON = re.compile(r"(<=|>=|<|>)\s*(-?\d+(?:\.\d+)?)")
_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class InvalidMapping(InputError):
    pass


def passes(cell: str, tests: tuple[str, ...]) -> bool:
    """Return whether the cell meets one of the tests: a code, "" for an empty cell, or a comparison such as ">= 6"."""
    key, number = code_key(cell), as_number(cell)
    for test in tests:
        if comparison := _COMPARISON.fullmatch(test):
            if number is not None and _OPERATORS[comparison[1]](number, float(comparison[2])):
                return True
        elif key == code_key(test) or (not test and is_missing(cell)):
            return True
    return False


@dataclass(frozen=True)
class Choice:
    """A finding's value, and the cells in which it holds."""

    value: str
    when: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By column, the tests of which its cell must pass one."""


@dataclass(frozen=True)
class Field:
    """Where one finding, the id or the outcome comes from: one `column`, or `choices` over several `inputs`."""

    column: str = ""
    unit: str = ""
    factor: float = 1.0
    codes: Mapping[str, str] = field(default_factory=dict)
    """What a cell stands for; "" is not examined. Other cells are read as they are."""
    inputs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By column, what a filled cell may hold. Without this a typing error would pass as “no sign”."""
    choices: tuple[Choice, ...] = ()
    """The first that applies gives the value. If none does, the finding was not examined."""

    def __post_init__(self) -> None:
        if bool(self.column) == bool(self.inputs) or bool(self.inputs) != bool(self.choices):
            raise InvalidKnowledge(_("Give either “column”, or “inputs” and “choices”."))
        if self.inputs and (self.codes or self.factor != 1):
            raise InvalidKnowledge(_("“codes” and “factor” go with “column”, not with “choices”."))
        if not 0 < self.factor < float("inf"):
            raise InvalidKnowledge(_("“factor” must be above 0."))
        for column in (column for choice in self.choices for column in choice.when):
            if column not in self.inputs:
                raise InvalidKnowledge(_("“%(column)s” is not among the inputs.") % {"column": column})

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,) if self.column else tuple(self.inputs)


@dataclass(frozen=True)
class ColumnMapping:
    """A user's description of a table.

    Columns that it does not mention are still read if their header names a finding.
    """

    name: str = ""
    labels: Labels = field(default_factory=dict)
    sheet: str = ""
    """The sheet to read, where a workbook has several with cases."""
    events: tuple[str, ...] = ()
    """The events of a longitudinal REDCap export whose findings make up the examination."""
    columns: tuple[str, ...] = ()
    """The names of the columns, for a file with no header row."""
    ignored: tuple[str, ...] = ()
    """Columns that are left out on purpose."""
    fields: Mapping[str, Field] = field(default_factory=dict)
    corrections: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By column, what a mistyped text should have been."""

    @property
    def label(self) -> str:
        return pick(self.labels) or self.name

    @property
    def needed(self) -> tuple[str, ...]:
        """The columns that its fields are read from."""
        return tuple(dict.fromkeys(column for source in self.fields.values() for column in source.columns))


def parse_mapping(text: str, place: str = "mapping") -> ColumnMapping:
    if re.search(r"\\(u0000|U00000000)", text):
        raise InvalidMapping(_("%(place)s holds a null character.") % {"place": place})
    try:
        mapping: ColumnMapping = from_record(ColumnMapping, tomllib.loads(text), place)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        details = {"place": place, "error": error}
        raise InvalidMapping(_("%(place)s is not valid TOML: %(error)s") % details) from None
    except InvalidKnowledge as error:
        raise InvalidMapping(str(error)) from None
    return mapping


def read_mapping(stream: IO[bytes], place: str) -> ColumnMapping:
    content = stream.read(MAX_MAPPING + 1)
    if len(content) > MAX_MAPPING:
        raise InvalidMapping(_("A mapping can have at most %(limit)d MiB.") % {"limit": MAX_MAPPING // MIB})
    try:
        return parse_mapping(content.decode("utf-8-sig"), place)
    except UnicodeDecodeError:
        raise InvalidMapping(_("%(place)s is not UTF-8 text. Save it as UTF-8.") % {"place": place}) from None


def load_mapping(path: str | Path) -> ColumnMapping:
    with Path(path).open("rb") as stream:
        return read_mapping(stream, Path(path).name)
