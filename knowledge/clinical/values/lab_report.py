"""Results from the pasted text of a laboratory report. Whatever could be something else is left for the physician."""

import re
import unicodedata
from dataclasses import dataclass, replace

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.clinical.values import Reading, UnreadableValue, read_share, read_value
from knowledge.clinical.values.lab_columns import Columns
from knowledge.clinical.values.lab_samples import names_other_specimen, of_blood, spans_samples
from knowledge.errors import InputError
from knowledge.i18n import gettext as _

MAX_LENGTH = 50_000
MAX_LINE = 300

_REFERENCE_HEAD = re.compile(r"\b(?:ref\b|referen|norm(?:al|bereich|wert)|range)")
_PER_MICROLITRE = re.compile(r"(?:cells|zellen)?/\s?(?:[uµμ]l|mm[3³]|mcl|cumm)")


@dataclass(frozen=True)
class Line:
    """A line that begins with a finding's name. It has a reading or a doubt."""

    text: str
    finding: Finding
    reading: Reading | None = None
    doubt: str = ""


@dataclass(frozen=True)
class _Result:
    line: Line
    value: str = ""
    """The number with its unit."""
    rival: bool = True
    """It may be a result of this finding in blood, so no other line can be trusted to be the only one."""


@dataclass(frozen=True)
class _Layout:
    """What the whole report shows, and one line may not."""

    has_ranges: bool
    ranges_first: bool
    has_other_specimen: bool


def read_report(catalogue: Catalogue, text: str) -> list[Line]:
    """At most one line of each finding has a reading."""
    if len(text) > MAX_LENGTH:
        raise InputError(_("A report can have at most %(limit)d characters.") % {"limit": MAX_LENGTH})
    lines = [line.strip() for line in unicodedata.normalize("NFC", text).splitlines() if line.strip()]
    plain = [line[:MAX_LINE].lower().replace("\u00a0", " ") for line in lines]
    named = _named(catalogue, plain)
    if not named:
        return []
    found = {place: Line(lines[place][:MAX_LINE], finding) for place, (finding, _rest) in named.items()}
    table = [Columns.of(line) for line in plain]
    if spans_samples(plain, list(named)) or any(columns.has_several_results for columns in table):
        doubt = _("The report seems to hold several samples. Paste the newest alone, or type the value.")
        return [replace(line, doubt=doubt) for line in found.values()]
    layout = _Layout(
        has_ranges=any(columns.ranges for columns in table) or any(map(_REFERENCE_HEAD.search, plain)),
        ranges_first={columns.has_range_first for columns in table} - {None} == {True},
        has_other_specimen=any(map(names_other_specimen, plain)),
    )
    results = []
    for (place, line), in_blood in zip(found.items(), of_blood(plain, list(named)), strict=True):
        if not in_blood:
            results.append(_not_blood(line))
        elif len(lines[place]) > MAX_LINE:
            results.append(_unclear(line))
        else:
            results.append(_result(line, named[place][1], layout))
    return _proposals(catalogue, results)


def _proposals(catalogue: Catalogue, results: list[_Result]) -> list[Line]:
    """A total comes first, since a count is read as a share of it."""
    settled: dict[int, Line] = {}
    totals: dict[str, float] = {}
    for finding in sorted(catalogue.findings, key=lambda each: catalogue.whole_of(each) is not None):
        own = {place: result for place, result in enumerate(results) if result.line.finding is finding}
        whole = catalogue.whole_of(finding)
        found = _settled(list(own.values()), whole, totals.get(whole.name) if whole else None)
        settled |= {place: line for place, line in zip(own, found, strict=True) if line}
        for line in filter(None, found):
            if line.reading and not line.reading.censored:
                totals[finding.name] = float(line.reading.value)
    return [settled[place] for place in sorted(settled)]


def _named(catalogue: Catalogue, lines: list[str]) -> dict[int, tuple[Finding, str]]:
    """For each line that begins with a finding's name, the finding and the rest of the line."""
    names = {_spaced(name): f for f in catalogue.findings if f.scale for name in f.report_names if name.strip()}
    if not names:
        return {}
    any_name = "|".join("[ -]".join(map(re.escape, name.split(" "))) for name in sorted(names, key=len, reverse=True))
    start = re.compile(rf"[\s|*•#%-]*(?:(?:abs\.?|absolute?|total|serum|plasma)\s+|[bsp]-)?({any_name})(?![a-zäöü])")
    found = {}
    for place, line in enumerate(lines):
        if name := start.match(line):
            rest = re.sub(rf"\((?:{any_name})\)", " ", line[name.end() :])
            found[place] = names[_spaced(name[1])], "% " * ("%" in name[0]) + rest
    return found


def _spaced(name: str) -> str:
    return name.lower().replace("-", " ")


def _unclear(line: Line, *, rival: bool = True) -> _Result:
    return _Result(replace(line, doubt=_("No single result is recognised in this line.")), rival=rival)


def _not_blood(line: Line) -> _Result:
    return _Result(replace(line, doubt=_("This may not be a blood value.")), rival=False)


def _result(line: Line, rest: str, layout: _Layout) -> _Result:
    columns, scale = Columns.of(rest), line.finding.scale
    assert scale
    values, units, words = columns.values, columns.units, columns.words
    if words or not values:
        # As in “neutrophils, immature”, a word before the number names another test.
        another = bool(values and words) and words[0].start() < values[0].start()
        return _unclear(line, rival=not another and bool(values or words or columns.ranges))
    value = columns.result(layout.ranges_first)
    if value is None or value["before"] or columns.has_dash_for_flag or not columns.has_one_unit:
        return _unclear(line)
    has_detection_limit = scale.minimum == 0
    if value["relation"] and len(values) == 1 and not columns.has_reference:
        after_unit = bool(units) and units[0].start() < value.start("digits")
        if layout.has_ranges or after_unit or "\t\t" in rest or not has_detection_limit:
            return _Result(replace(line, doubt=_("This may be the reference range.")))
    if not (has_detection_limit or scale.share_of) and _may_be_urine(columns, value["digits"], layout):
        return _Result(_not_blood(line).line)
    return _Result(line, f"{value['relation'] or ''}{value['digits']} {units[0][0] if units else ''}".strip())


def _may_be_urine(columns: Columns, digits: str, layout: _Layout) -> bool:
    """Cells in urine are counted per microlitre or field, mostly in hundreds, and it is normal to have none."""
    if columns.units and not _PER_MICROLITRE.fullmatch(columns.units[0][0]):
        return False
    if columns.units and re.fullmatch(r"\d{1,3}(?:[.,]\d\d?)?", digits):
        return True
    if columns.ranges:
        return columns.ranges[0][0].startswith("0")
    return layout.has_other_specimen or bool(columns.limits) or len(columns.values) > 1


def _settled(results: list[_Result], whole: Finding | None, total: float | None) -> list[Line | None]:
    """One finding's lines. None for one that only repeats another, as a count does its percentage."""
    lines = [_read(result, whole, total) for result in results]
    is_count = [whole is not None and "/" in result.value for result in results]
    rivals = [place for place, result in enumerate(results) if result.rival]
    shares = [place for place in rivals if "%" in results[place].value]
    deciding = shares if whole and shares else rivals
    readings = {lines[place].reading for place in deciding}
    if len(readings) > 1:
        doubt = _("The report has more than one result for this.")
        return [replace(line, reading=None, doubt=line.doubt or doubt) for line in lines]
    repeated = set(deciding[1:]) | {place for place in rivals if is_count[place] and place not in deciding}
    if None in readings:
        repeated = set()
    return [
        None if place in repeated else line if place in deciding or line.doubt else None
        for place, line in enumerate(lines)
    ]


def _read(result: _Result, whole: Finding | None, total: float | None) -> Line:
    line, finding, value = result.line, result.line.finding, result.value
    assert finding.scale
    if line.doubt:
        return line
    # A whole number without a unit may be a dipstick's, and CRP in mg/dL looks like CRP in mg/L.
    needs_unit = whole or any(unit.bare == "never" for unit in finding.scale.other_units)
    if " " not in value and (needs_unit or (value.isdigit() and len(value) < 4)):
        return replace(line, doubt=_("The unit is missing."))
    try:
        reading = read_share(finding, value, whole, total) if whole else read_value(finding, value)
    except UnreadableValue as error:
        return replace(line, doubt=str(error))
    return replace(line, reading=reading)
