"""Results from the pasted text of a laboratory report. Whatever could be something else is left for the physician."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.clinical.values import Reading, UnreadableValue, read_share, read_value
from knowledge.errors import InputError
from knowledge.i18n import gettext as _

MAX_LENGTH = 50_000
MAX_LINE = 300

_OTHER_SPECIMEN = re.compile(
    r"urin|harn(?!stoff|s[aä])|\bua\b|\bu-?sti|sediment|dipstick|teststreifen|\bmsu\b|liquor|\bcsf\b|fluid|punktat"
    r"|a[sz]+c?ites|pleura|synovia|dialys|stool|stuhl|f[a]?ec[ae]|sputum|swab|abstrich|/\s*(?:hpf|lpf|gf)\b"
    r"|nitrit|esterase|urobilinogen|spe[cz]\w*\.? (?:gravity|gewicht)"
)
_BLOOD = re.compile(
    r"blutbild|h(?:ä|ae|e)matolog|blood count|\b[cf]bc\b|\bserum\b|\bplasma\b|klinische chemie|\bedta\b"
)
_EARLIER = re.compile(
    r"previous|\bprev\b|\bprior\b|\blast (?:result|value)|yesterday|\bago\b"
    r"|cumulative|kumulativ|vorwert|vorbefund|vortag|gestern|letzte"
)
_COLUMN_HEADS = re.compile(r"^\D*(?:\d\d?[./]\d\d?\.?[\s|]+)+\d\d?[./]\d\d?\.?[\s|]*$|\b(day|tag) ?\d.*\b\1 ?\d")
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_DATE = re.compile(
    rf"(?<![\d.,/])(?:\d{{4}}-\d\d-\d\d|\d\d?[./-]\d\d?[./](?:\d{{4}}|\d\d)|\d\d-\d\d-\d{{4}}|\d\d\.\d\d\.|\d\d/\d\d"
    rf"|\d\d?[ .-]+{_MONTH}(?:[ -]\d{{4}}|-\d\d)?|\b{_MONTH} \d\d?(?:, \d{{4}})?)(?![\d,.]\d|\d)"
)
_TIME = re.compile(r"\b\d\d?:\d\d(?::\d\d)?")
_NOT_OF_THE_SAMPLE = re.compile(
    r"(?:\bdob|birth|born|\bgeb|\*|print|druck|report|resulted|verif|validi|receiv|eingang|ausgang|freigabe|admi|aufnahme)[^\d\n]{0,20}"
    rf"(?:(?:{_DATE.pattern})[ ,]*(?:{_TIME.pattern})?|{_TIME.pattern})"
)
_NUMBER = r"\d+(?:[.,'’]\d+)*"
_UNIT = re.compile(
    r"(?:[x×*]\s*|(?<![\d.,]))10\s?(?:\*\*|[\^*e])?\s?[³⁹369]\s*/\s*[a-zµμ]+[3³]?"
    r"|(?:[a-zµμ]+\.?)?/\s?(?:100\s?)?[a-zµμ]+[3³]?|mg\s?%|%"
)
_DASH = r"\s*(?:[-–—−]+|\.\.+|\bto\b|\bbis\b)\s*"
_RANGE = re.compile(rf"{_NUMBER}(?:{_DASH}{_NUMBER})+")
_RELATION = r"(?:<=|>=|[<>≤≥])"
_LIMIT = re.compile(
    rf"[(\[]\s*(?:{_RELATION}|-)\s*{_NUMBER}\s*[)\]]"
    rf"|\b(?:ref|norm|range|bis|up to)[a-z. :]*(?:{_RELATION}\s*)?{_NUMBER}"
)
_VALUE = re.compile(rf"(?P<before>[-–—−(\[]\s*)?(?P<relation>{_RELATION})?\s*(?P<digits>{_NUMBER})")
_HARMLESS = re.compile(
    r"h+|l+|n|a|high|low|hi|lo|hoch|niedrig|erhöht|erniedrigt|abnormal|critical|final|f|flag|result|ergebnis|value|wert"
    r"|ref|reference|referenz|referenzbereich|range|interval|norm|normal|normbereich|normwert"
    r"|abs|absolute?|rel|relative?|percent|auto|automated|masch|maschinell|count|total|gesamt|quant|quantitative?"
    r"|im|in|i|b|s|p|eb|blut|blood|serum|plasma|edta"
)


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


def read_report(catalogue: Catalogue, text: str) -> list[Line]:
    """At most one line of each finding has a reading."""
    if len(text) > MAX_LENGTH:
        raise InputError(_("A report can have at most %(limit)d characters.") % {"limit": MAX_LENGTH})
    lines = [line.strip() for line in unicodedata.normalize("NFC", text).splitlines()]
    lines = [line for line in lines if line]
    results = list(_results(catalogue, lines))
    if _spans_samples([line[:MAX_LINE].lower() for line in lines]):
        doubt = _("The report seems to hold several samples. Paste the newest alone, or type the value.")
        return [replace(result.line, doubt=doubt) for result in results]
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


def _spans_samples(lines: list[str]) -> bool:
    """Which column or block is the newest cannot be told safely: empty cells vanish when a table is copied."""
    lines = [_NOT_OF_THE_SAMPLE.sub(" ", line) for line in lines]
    dates = {tuple(re.findall(r"\d+|[a-z]{3}", date)[:3]) for line in lines for date in _DATE.findall(line)}
    times = {time for line in lines for time in _TIME.findall(line)}
    return len(dates) > 1 or len(times) > 1 or any(_EARLIER.search(x) or _COLUMN_HEADS.search(x) for x in lines)


def _results(catalogue: Catalogue, lines: list[str]) -> Iterator[_Result]:
    names = {name.lower(): f for f in catalogue.findings if f.scale for name in f.report_names if name.strip()}
    if not names:
        return
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    start = re.compile(rf"[\s|*•#%-]*(?:(?:abs\.?|absolute?|total)\s+|[bsp]-)?({any_name})(?![a-zäöü])")
    plain = [line[:MAX_LINE].lower().replace("\u00a0", " ") for line in lines]
    has_ranges = any(_RANGE.search(_DATE.sub(" ", line)) for line in plain)
    in_blood = True
    for text, line in zip(lines, plain, strict=True):
        named, elsewhere = start.match(line), _OTHER_SPECIMEN.search(line)
        if not named:
            in_blood = not elsewhere and (in_blood or bool(_BLOOD.search(line)))
            continue
        found = Line(text[:MAX_LINE], names[named[1]])
        if elsewhere or not in_blood:
            yield _Result(replace(found, doubt=_("This may not be a blood value.")), rival=False)
        elif len(text) > MAX_LINE:
            yield _Result(replace(found, doubt=_("No single result is recognised in this line.")))
        else:
            rest = re.sub(rf"\((?:{any_name})\)", " ", line[named.end() :])
            yield _result(found, "% " * ("%" in named[0]) + rest, has_ranges)


def _result(line: Line, rest: str, has_ranges: bool) -> _Result:
    unclear = replace(line, doubt=_("No single result is recognised in this line."))
    rest = _TIME.sub(" ", _DATE.sub(" ", rest))
    units = list(_UNIT.finditer(rest))
    bare = _UNIT.sub(_blank, rest)
    # In “3.1 - 4.0 - 10.0” the first dash is a flag, or the second.
    if any(len(re.findall(_NUMBER, found)) > 2 for found in _RANGE.findall(bare)):
        return _Result(unclear)
    had_range = bool(_RANGE.search(bare))
    bare = _LIMIT.sub(_blank, _RANGE.sub(_blank, bare))
    values = list(_VALUE.finditer(bare))
    unknown = [word for word in re.finditer(r"[^\W\d_]+", bare) if not _HARMLESS.fullmatch(word[0])]
    if unknown or not values:
        # As in “neutrophils, immature”, a word before the number names another test.
        another = bool(values and unknown) and unknown[0].start() < values[0].start()
        return _Result(unclear, rival=not another and bool(values or unknown or had_range))
    value, *others = values
    limit_follows = len(others) == 1 and others[0]["relation"] and not had_range
    if value["before"] or (others and not limit_follows) or len({"".join(u[0].split()) for u in units}) > 1:
        return _Result(unclear)
    if value["relation"] and not (others or had_range or _LIMIT.search(_UNIT.sub(_blank, rest))):
        after_unit = bool(units) and units[0].start() < value.start("digits")
        has_detection_limit = line.finding.scale is not None and line.finding.scale.minimum == 0
        if has_ranges or after_unit or "\t\t" in rest or not has_detection_limit:
            return _Result(replace(line, doubt=_("This may be the reference range.")))
    return _Result(line, f"{value['relation'] or ''}{value['digits']} {units[0][0] if units else ''}".strip())


def _blank(match: re.Match[str]) -> str:
    return "|" * len(match[0])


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
    # Urine is counted per microlitre too, in hundreds.
    if not whole and re.fullmatch(r"\D*\d{1,3} (?:cells|zellen)?/\s?(?:[uµμ]l|mm[3³]|mcl|cumm)", value):
        return replace(line, doubt=_("This may not be a blood value."))
    return replace(line, reading=reading)
