"""Cells that can be read one by one, but that their column or a footnote shows to mean something else."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knowledge.clinical.values import UnreadableValue, find_unit
from knowledge.i18n import gettext as _
from knowledge.tables.cells import as_number, name_key
from knowledge.tables.fields import FieldReader
from knowledge.tables.headers import HeaderReader
from knowledge.tables.statements import as_unit, foreign_unit, legend_in, means_missing, needs_stating
from knowledge.tables.structure.patient_rows import Aside
from knowledge.tables.vocabulary import BOOLEAN_LETTERS, Value
from knowledge.wording import plain

MISSING_CODES = (99, 99.9, 99.99, 777, 888, 997, 998, 999, 999.9, 7777, 8888, 9997, 9998, 9999, 9999.9, 99999)
SUSPECT_COUNT = 3
"""A code is suspect from this many cells on, if it is also this many times as common as any number near it."""


@dataclass(frozen=True)
class Doubt:
    """A reason to think that a column is misread. It stops the reading until the header or a mapping decides."""

    field: str
    column: str
    message: str
    code: str = ""
    """The number that may stand for “not examined”, if that is the doubt."""

    def __str__(self) -> str:
        if self.code:
            remedy = _(
                'Empty these cells, or decide in a mapping: codes = { "%(code)s" = "" } for not examined, '
                'codes = { "%(code)s" = "%(code)s" } for a real value.'
            )
            remedy %= {"code": self.code}
        else:
            remedy = _("Give the unit or the codes in the header, or in a mapping.")
        return f"{self.message} {remedy}"


def doubts(
    readers: Sequence[FieldReader], asides: Sequence[Aside], headers: HeaderReader, columns: Sequence[str]
) -> list[Doubt]:
    """Return the doubts about the columns read so far, at most one for each field and code.

    `asides` are the table's footnotes and the like, and `columns` all its headers.
    """
    plain_columns = [reader for reader in readers if reader.feed.source.column]
    found = [doubt for aside in asides for doubt in _from_aside(aside, plain_columns, headers, columns)]
    for reader in plain_columns:
        if reader.words.scale:
            found += (*_suspect_codes(reader), *_missing_units(reader))
        else:
            found += (*_ambiguous_ones(reader, plain_columns), *_ambiguous_f(reader))
    first_of_each: dict[tuple[str, str], Doubt] = {}
    for doubt in found:
        first_of_each.setdefault((doubt.field, doubt.code), doubt)
    return list(first_of_each.values())


def _read(reader: FieldReader, cell: str) -> Value | None:
    try:
        return reader.value_of(cell)
    except UnreadableValue:
        return None


def _is_taken_as_value(reader: FieldReader, code: float) -> bool:
    """Return whether the column holds this number, and it is read as a value although nothing says that it is one."""
    return code in reader.numbers and not reader.is_explained(plain(code)) and _read(reader, plain(code)) is not None


def _suspect_codes(reader: FieldReader) -> Iterator[Doubt]:
    """Yield a doubt for each number such as 999 that is too common, or too odd, to be a measurement."""
    for code in MISSING_CODES:
        if not _is_taken_as_value(reader, code):
            continue
        count = reader.numbers[code]
        others = {n: times for n, times in reader.numbers.items() if n not in MISSING_CODES}
        nearby = max((times for number, times in others.items() if abs(number - code) <= code / 10), default=0)
        if count >= SUSPECT_COUNT * (nearby + 1) or _is_alone_in_its_unit(reader, code, list(others)):
            details = {"column": reader.feed.source.column, "code": plain(code), "row": reader.first_rows[code]}
            message = _(
                "Column “%(column)s” holds %(code)s, first in row %(row)d; rows in all: %(count)d. "
                "That looks like a code for “not examined”."
            )
            yield Doubt(
                reader.words.name, reader.feed.source.column, message % (details | {"count": count}), plain(code)
            )


def _is_alone_in_its_unit(reader: FieldReader, code: float, others: Sequence[float]) -> bool:
    """Return whether only this number would need another unit. A lone 99 among degrees Celsius is not 99 °F."""
    scale, factor = reader.words.scale, reader.feed.source.factor
    assert scale
    if reader.unit or reader.feed.units is not None or scale.accepts(code * factor):
        return False
    readable = [number for number in others if scale.accepts(number * factor) or _read(reader, plain(number))]
    return bool(readable) and all(scale.accepts(number * factor) for number in readable)


def _missing_units(reader: FieldReader) -> Iterator[Doubt]:
    """Yield a doubt if a column of units has empty cells.

    A unit that is written once may be meant for the rows below.
    """
    scale, column = reader.words.scale, reader.feed.source.column
    assert scale
    for unit in reader.row_units if "" in reader.row_units else ():
        if (known := as_unit(scale, unit) if unit else "") and needs_stating(scale, find_unit(scale, known)):
            message = _("Row %(row)d gives no unit for column “%(column)s”, although other rows are in %(unit)s.")
            details = {"row": reader.row_units[""], "column": column, "unit": unit}
            yield Doubt(reader.words.name, column, message % details)


def _ambiguous_ones(reader: FieldReader, readers: Sequence[FieldReader]) -> Iterator[Doubt]:
    """Yield a doubt if a 1 may not mean yes. It does in a column with 0, but beside 2 it as often means no."""
    if not _is_taken_as_value(reader, 1) or 0 in reader.numbers:
        return
    details = {"column": reader.feed.source.column, "row": reader.first_rows[1]}
    if 2 in reader.numbers and _read(reader, "2") in (None, _read(reader, "1")):
        message = _("Column “%(column)s” is coded 1 and 2, so the 1 in row %(row)d may mean yes or no.")
        yield Doubt(reader.words.name, reader.feed.source.column, message % details)
    if 2 in reader.numbers:
        return
    for other in readers:
        is_yes_or_no = not other.words.scale and other.words.reads("1")
        if is_yes_or_no and _read(other, "1") not in (None, other.words.read("1")):
            message = _(
                "In column “%(coded)s”, 1 does not mean yes. So it may not in column “%(column)s”, row %(row)d."
            )
            yield Doubt(
                reader.words.name, reader.feed.source.column, message % (details | {"coded": other.feed.source.column})
            )


def _ambiguous_f(reader: FieldReader) -> Iterator[Doubt]:
    """Yield a doubt if an `f` may not mean false. Beside `j` and `n`, it may be short for “fraglich” or “fehlt”."""
    finding = reader.words.finding
    if "f" not in reader or reader.is_explained("f") or finding is None or "f" in finding.vocabulary:
        return
    others = [text for text in reader.texts if text.strip() not in BOOLEAN_LETTERS and reader.words.reads(text)]
    if others and reader.words.reads("f"):
        column = reader.feed.source.column
        message = _("Column “%(column)s” holds “f” beside “%(word)s”, so the “f” may not mean no.")
        yield Doubt(reader.words.name, column, message % {"column": column, "word": others[0]})


def _from_aside(
    aside: Aside, readers: Sequence[FieldReader], headers: HeaderReader, columns: Sequence[str]
) -> Iterator[Doubt]:
    """Yield a doubt for each column that this text may be about, if it gives other codes, another unit or a site."""
    legend = legend_in(aside.text)
    keys = {name_key(aside.about)} if aside.about else _phrases(aside.text)
    fields = {headers.names.get(key) for key in keys}
    column_keys = {*map(name_key, columns), *headers.own_names} - {"id"}
    is_general = aside.is_near and not aside.about and keys.isdisjoint(column_keys)
    # A code book's row that starts with a code names no variable, so it may be about any column.
    is_general = is_general or bool(aside.sheet and legend and aside.text[0] in "-0123456789")
    for reader in readers:
        column = reader.feed.source.column
        is_named = reader.words.name in fields or name_key(column) in keys
        if not (is_named or is_general):
            continue
        codes = [code for code, word in legend.items() if _is_other_meaning(reader, code, word, readers)]
        if (
            codes
            or _is_other_unit(reader, aside.text, is_named)
            or (is_named and _is_other_site(reader, aside.text, readers))
        ):
            details = {"row": aside.row, "sheet": aside.sheet, "text": aside.text[:100], "column": column}
            if aside.sheet:
                message = _(
                    "Row %(row)d of the sheet “%(sheet)s” says “%(text)s”, which may bear on column “%(column)s”."
                )
            else:
                message = _("Row %(row)d says “%(text)s”, which may bear on column “%(column)s”.")
            yield Doubt(reader.words.name, column, message % details, codes[0] if codes and reader.words.scale else "")


def _phrases(text: str) -> set[str]:
    """Return every run of up to five words, in the form in which names are compared."""
    words = re.findall(r"\w[\w.-]*", text)
    return {name_key("".join(words[start : start + size])) for start in range(len(words)) for size in range(1, 6)}


def _has_undecided_unit(reader: FieldReader) -> bool:
    """Return whether a measurement has bare numbers whose unit neither the mapping nor a column of units gives."""
    source = reader.feed.source
    return bool(reader.numbers) and not source.unit and source.factor == 1 and reader.feed.units is None


def _is_other_unit(reader: FieldReader, text: str, is_named: bool) -> bool:
    """Return whether the text gives another unit than the column is read in. `is_named`: the text names the column."""
    scale = reader.words.scale
    if scale is None or not _has_undecided_unit(reader):
        return False
    units = reader.words.units_among(text)
    if reader.unit:
        return is_named and any(unit != find_unit(scale, reader.unit) for unit in units)
    if is_named and not units and foreign_unit(text):
        return True
    # “Months” in a title is about the study. “mg/dl” can only be about the values.
    return any(needs_stating(scale, unit) for unit in units if is_named or "/" in unit.name)


def _is_other_site(reader: FieldReader, text: str, readers: Sequence[FieldReader]) -> bool:
    """Return whether the text names a site, such as “axillary”, that would change the values and is not yet applied."""
    correction = reader.words.scale.correction if reader.words.scale else None
    if correction is None or reader.feed.stated.site or any(each.words.name == correction.finding for each in readers):
        return False
    return _has_undecided_unit(reader) and bool(correction.amounts.get(reader.words.site_in(text)))


def _is_other_meaning(reader: FieldReader, code: str, word: str, readers: Sequence[FieldReader]) -> bool:
    """Return whether the column holds the code, and reads it as something other than the legend's `word`."""
    number = as_number(code)
    if number is None or not _is_taken_as_value(reader, number):
        return False
    if reader.words.reads(word):
        return reader.words.read(word) != _read(reader, code)
    # A word that fits no column, such as “unremarkable”, may stand for either option.
    is_foreign = not any(each.words.reads(word) for each in readers)
    return means_missing(word) or (is_foreign and not reader.words.scale)
