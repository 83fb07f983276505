"""Which columns under a header give which field (a finding, the outcome or the id), and in what unit and codes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from knowledge.base.catalogue import fold
from knowledge.clinical.values import UnreadableValue, find_unit
from knowledge.i18n import gettext as _
from knowledge.tables.cells import code_key, column_letters, is_blank_or_line, is_missing, name_key
from knowledge.tables.headers import REDCAP_COLUMNS, HeaderReader, explains, is_archive_column
from knowledge.tables.limits import UnreadableTable
from knowledge.tables.mapping import ID, ColumnMapping, Field
from knowledge.tables.statements import FACTOR, foreign_unit, legend_in, needs_stating, unit_in
from knowledge.tables.structure.headings import Heading, Remark
from knowledge.tables.vocabulary import Vocabulary

_KINDS_OF_CELL = ("text", "zahl", "number", "numeric", "numerisch", "integer", "float", "string", "wert", "value")
"""Words below a header that only give the column's data type."""


@dataclass(frozen=True)
class Stated:
    """What the sheet itself says about a column."""

    unit: str = ""
    legend: Mapping[str, str] = field(default_factory=dict)
    """The word for each code, as in “1=no, 2=yes”."""
    site: str = ""
    """An option of the finding that corrects this one, such as where a temperature was taken."""


@dataclass(frozen=True)
class Feed:
    """Where the values of one field stand under one header."""

    source: Field
    positions: tuple[int, ...]
    """The indices of the columns that `source` names."""
    stated: Stated = Stated()
    units: int | None = None
    """The index of the column that gives each row's unit."""

    @property
    def read_positions(self) -> tuple[int, ...]:
        return self.positions if self.units is None else (*self.positions, self.units)


@dataclass(frozen=True)
class Plan:
    """The feed of each field under one header."""

    feeds: Mapping[str, Feed]
    unused: tuple[int, ...]
    """Columns that neither feed a field nor are left out on purpose."""


def plan_columns(heading: Heading, headers: HeaderReader, mapping: ColumnMapping, earlier: "Plan | None") -> Plan:
    """Return which columns feed which field. `earlier` is the plan for the header above this one, if there is one.

    The mapping comes first. A field that it does not mention, or whose columns this heading lacks, goes by the headers.
    """
    places: dict[str, list[int]] = {}
    for index, name in enumerate(heading.header):
        places.setdefault(name_key(name), []).append(index)
    for index, name in enumerate(heading.names):
        places.setdefault(name_key(name), [index])
    ignored = {index for column in mapping.ignored for index in places.get(name_key(column), ())}

    feeds: dict[str, Feed] = {}
    for name, source in mapping.fields.items():
        is_known = name == ID or name in headers.vocabularies
        if is_known and all(name_key(column) in places for column in source.columns):
            feeds[name] = Feed(source, tuple(_only(places[name_key(column)], column) for column in source.columns))
    mapped = {index for feed in feeds.values() for index in feed.positions}
    free = {
        index: text
        for index, text in enumerate(heading.header)
        if index not in mapped and (index not in ignored or headers.named(text) in mapping.fields)
    }
    named = {index: name for index, name in headers.preferred(free).items() if name not in feeds}
    feeds |= _by_header(heading, headers, mapping, named)

    by_place = {feed.positions[0]: name for name, feed in feeds.items() if feed.source.column}
    for index, text in enumerate(heading.header):
        measured = headers.unit_column(text, by_place.get(index - 1))
        if measured and measured in by_place.values() and index not in mapped and index not in by_place:
            feeds[measured] = replace(feeds[measured], units=index)
    for index, name in by_place.items():
        if name != ID:
            words, feed = headers.vocabularies[name], feeds[name]
            stated = stated_in(words, heading.names[index], heading.remarks[index], feed.source, heading.row)
            before = earlier.feeds.get(name) if earlier else None
            stated = _with_earlier_units(words, replace(feed, stated=stated), before, heading)
            feeds[name] = replace(feed, stated=stated)

    used = {index for feed in feeds.values() for index in feed.read_positions} | ignored
    used |= {i for i, text in enumerate(heading.header) if is_archive_column(text) or name_key(text) in REDCAP_COLUMNS}
    return Plan(feeds, tuple(index for index in range(len(heading.header)) if index not in used))


def _by_header(
    heading: Heading, headers: HeaderReader, mapping: ColumnMapping, named: Mapping[int, str]
) -> dict[str, Feed]:
    """Return a feed for each column in `named`, which holds the field that the column's header names."""
    feeds = {}
    for index, name in named.items():
        # Two columns for one field are an error.
        _only([other for other in named if named[other] == name], name)
        # Under another name, a measurement keeps the codes that the mapping gave it.
        is_renamed = name in mapping.fields and name != ID and headers.vocabularies[name].scale
        codes = mapping.fields[name].codes if is_renamed else {}
        feeds[name] = Feed(Field(heading.names[index], codes=codes), (index,))
    return feeds


def stated_in(words: Vocabulary, column: str, remarks: tuple[Remark, ...], source: Field, row: int = 0) -> Stated:
    """Return the unit, codes and site that a column's header and the rows around it state.

    A remark that is not understood raises `UnreadableTable`, unless the mapping's `source` gives the unit or the codes
    itself.
    """
    stated, scale = Stated(), words.scale
    # Whether the mapping itself gives a measurement's unit, or another finding's codes.
    is_decided = bool(source.unit or source.factor != 1) if scale else bool(source.codes)
    for place, remark in enumerate((Remark(row, column, is_above=True), *remarks)):
        text = remark.text
        legend, site = legend_in(text), words.site_in(text)
        unit = unit_in(scale, text) if scale else ""
        if scale and not unit and not is_decided and foreign_unit(text):
            try:
                find_unit(scale, foreign_unit(text))
            except UnreadableValue as error:
                raise _refusal(remark, column, str(error)) from None
        is_filler = is_missing(text) or is_blank_or_line(text) or fold(text) in _KINDS_OF_CELL
        is_group_label = remark.is_above and not (scale and FACTOR.fullmatch(text))
        is_understood = legend or unit or site or explains(words, text)
        if not (is_understood or is_filler or is_group_label or is_decided):
            raise _refusal(
                remark, column, _("“%(text)s” is neither a unit of it nor a list of its codes.") % {"text": text[:100]}
            )
        rivals = [(stated.unit, stated.legend)]
        # A mapping quotes the header, so it may overrule the header. It may not overrule the rows around that.
        if place > 0:
            rivals.append((source.unit, source.codes))
        if any(_differ(words, unit, legend, *rival) for rival in rivals):
            raise _refusal(
                remark, column, _("“%(text)s” contradicts the header or the mapping.") % {"text": text[:100]}
            )
        stated = Stated(unit or stated.unit, {**stated.legend, **legend}, site or stated.site)
    return stated


def _differ(words: Vocabulary, unit: str, legend: Mapping[str, str], other: str, codes: Mapping[str, str]) -> bool:
    """Return whether `unit` and `legend` contradict the unit `other` or the `codes`."""
    try:
        if words.scale and unit and other and find_unit(words.scale, unit) != find_unit(words.scale, other):
            return True
    except UnreadableValue:
        return False  # The mapping has an unknown unit, which `FieldReader` reports.
    meanings = {code_key(code): meaning for code, meaning in codes.items()}
    pairs = ((word, meanings[code_key(code)]) for code, word in legend.items() if code_key(code) in meanings)
    return any(words.reads(word) and words.reads(own) and words.read(word) != words.read(own) for word, own in pairs)


def _with_earlier_units(words: Vocabulary, feed: Feed, before: Feed | None, heading: Heading) -> Stated:
    """Return what is stated for the feed. A repeated header that states nothing keeps the earlier unit and codes."""
    if before is None or feed.stated != Stated() or feed.units is not None:
        return feed.stated
    if name_key(before.source.column) == name_key(feed.source.column):
        return before.stated
    unit, scale = before.source.unit or before.stated.unit, words.scale
    is_converted = scale and (before.source.factor != 1 or (unit and needs_stating(scale, find_unit(scale, unit))))
    if is_converted or (before.stated.legend and not scale):
        details = {"row": heading.row, "column": feed.source.column, "earlier": before.source.column}
        raise UnreadableTable(
            _("Row %(row)d: “%(column)s” states no unit or codes, although “%(earlier)s” above did. Add them.")
            % details
        )
    return feed.stated


def _refusal(remark: Remark, column: str, message: str) -> UnreadableTable:
    details = {"row": remark.row, "column": column, "message": message}
    return UnreadableTable(_("Row %(row)d, column “%(column)s”: %(message)s") % details)


def _only(indices: list[int], name: str) -> int:
    """Return the one index, or raise the error that two columns stand for `name`."""
    if len(indices) > 1:
        raise UnreadableTable(
            _("The columns %(first)s and %(second)s both stand for “%(name)s”. Rename or remove one of them.")
            % {"first": column_letters(indices[0]), "second": column_letters(indices[1]), "name": name}
        )
    return indices[0]
