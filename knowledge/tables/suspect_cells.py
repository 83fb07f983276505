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
PILE = 3
"""So many of one code are a pile, if they also are so many times as common as any number within a tenth of it."""


@dataclass(frozen=True)
class Doubt:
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
    plain_columns = [reader for reader in readers if reader.feed.source.column]
    found = [doubt for aside in asides for doubt in _from_aside(aside, plain_columns, headers, columns)]
    for reader in plain_columns:
        if reader.words.scale:
            found += (*_piles(reader), *_gaps(reader))
        else:
            found += (*_ones(reader, plain_columns), *_lone_f(reader))
    return list({(doubt.field, doubt.code): doubt for doubt in reversed(found)}.values())[::-1]


def _read(reader: FieldReader, cell: str) -> Value | None:
    try:
        return reader.value_of(cell)
    except UnreadableValue:
        return None


def _as_written(reader: FieldReader, code: float) -> bool:
    """Whether the column holds this number, and it is taken for a value although nothing says that it is one."""
    return code in reader.numbers and not reader.is_explained(plain(code)) and _read(reader, plain(code)) is not None


def _piles(reader: FieldReader) -> Iterator[Doubt]:
    for code in MISSING_CODES:
        if not _as_written(reader, code):
            continue
        count = reader.numbers[code]
        others = {n: times for n, times in reader.numbers.items() if n not in MISSING_CODES}
        nearby = max((times for number, times in others.items() if abs(number - code) <= code / 10), default=0)
        if count >= PILE * (nearby + 1) or _is_alone_in_its_unit(reader, code, list(others)):
            details = {"column": reader.feed.source.column, "code": plain(code), "row": reader.first_rows[code]}
            message = _(
                "Column “%(column)s” holds %(code)s, first in row %(row)d; rows in all: %(count)d. "
                "That looks like a code for “not examined”."
            )
            yield Doubt(
                reader.words.name, reader.feed.source.column, message % (details | {"count": count}), plain(code)
            )


def _is_alone_in_its_unit(reader: FieldReader, code: float, others: Sequence[float]) -> bool:
    """A lone 99 among degrees Celsius is not 99 °F."""
    scale, factor = reader.words.scale, reader.feed.source.factor
    assert scale
    if reader.unit or reader.feed.units is not None or scale.accepts(code * factor):
        return False
    readable = [number for number in others if scale.accepts(number * factor) or _read(reader, plain(number))]
    return bool(readable) and all(scale.accepts(number * factor) for number in readable)


def _gaps(reader: FieldReader) -> Iterator[Doubt]:
    """A unit that is written once may be meant for the rows below it."""
    scale, column = reader.words.scale, reader.feed.source.column
    assert scale
    for unit in reader.row_units if "" in reader.row_units else ():
        if (known := as_unit(scale, unit) if unit else "") and needs_stating(scale, find_unit(scale, known)):
            message = _("Row %(row)d gives no unit for column “%(column)s”, although other rows are in %(unit)s.")
            details = {"row": reader.row_units[""], "column": column, "unit": unit}
            yield Doubt(reader.words.name, column, message % details)


def _ones(reader: FieldReader, readers: Sequence[FieldReader]) -> Iterator[Doubt]:
    """1 is yes beside 0. Beside 2 it is as often no."""
    if not _as_written(reader, 1) or 0 in reader.numbers:
        return
    details = {"column": reader.feed.source.column, "row": reader.first_rows[1]}
    if 2 in reader.numbers and _read(reader, "2") in (None, _read(reader, "1")):
        message = _("Column “%(column)s” is coded 1 and 2, so the 1 in row %(row)d may mean yes or no.")
        yield Doubt(reader.words.name, reader.feed.source.column, message % details)
    for other in readers if 2 not in reader.numbers else ():
        if other.words.reads("1") and not other.words.scale and _read(other, "1") not in (None, other.words.read("1")):
            message = _(
                "In column “%(coded)s”, 1 does not mean yes. So it may not in column “%(column)s”, row %(row)d."
            )
            yield Doubt(
                reader.words.name, reader.feed.source.column, message % (details | {"coded": other.feed.source.column})
            )


def _lone_f(reader: FieldReader) -> Iterator[Doubt]:
    """Beside `t`, an `f` is false. Beside `j` and `n`, it may be short for “fraglich” or “fehlt”."""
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
    legend = legend_in(aside.text)
    keys = {name_key(aside.about)} if aside.about else _phrases(aside.text)
    fields = {headers.names.get(key) for key in keys}
    is_general = (
        aside.is_near and not aside.about and not keys & ({*map(name_key, columns), *headers.own_names} - {"id"})
    )
    for reader in readers:
        column = reader.feed.source.column
        is_named = reader.words.name in fields or name_key(column) in keys
        if not (is_named or is_general or (aside.sheet and legend and aside.text[0] in "-0123456789")):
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
    """Every run of up to five words, as a name."""
    words = re.findall(r"\w[\w.-]*", text)
    return {name_key("".join(words[start : start + size])) for start in range(len(words)) for size in range(1, 6)}


def _is_open(reader: FieldReader) -> bool:
    """Whether a measurement has bare numbers on which the mapping has not decided."""
    source = reader.feed.source
    return bool(reader.numbers) and not source.unit and source.factor == 1 and reader.feed.units is None


def _is_other_unit(reader: FieldReader, text: str, is_named: bool) -> bool:
    scale = reader.words.scale
    if scale is None or not _is_open(reader):
        return False
    units = reader.words.units_among(text)
    if reader.unit:
        return is_named and any(unit != find_unit(scale, reader.unit) for unit in units)
    if is_named and not units and foreign_unit(text):
        return True
    # “Months” in a title is about the study. “mg/dl” can only be about the values.
    return any(needs_stating(scale, unit) for unit in units if is_named or "/" in unit.name)


def _is_other_site(reader: FieldReader, text: str, readers: Sequence[FieldReader]) -> bool:
    correction = reader.words.scale.correction if reader.words.scale else None
    if correction is None or reader.feed.stated.site or any(each.words.name == correction.finding for each in readers):
        return False
    return _is_open(reader) and bool(correction.amounts.get(reader.words.site_in(text)))


def _is_other_meaning(reader: FieldReader, code: str, word: str, readers: Sequence[FieldReader]) -> bool:
    number = as_number(code)
    if number is None or not _as_written(reader, number):
        return False
    if reader.words.reads(word):
        return reader.words.read(word) != _read(reader, code)
    # A word that fits no column, such as “unremarkable”, may stand for either option.
    is_foreign = not any(each.words.reads(word) for each in readers)
    return means_missing(word) or (is_foreign and not reader.words.scale)
