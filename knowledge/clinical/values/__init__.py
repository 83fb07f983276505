"""The one reader of values as people type them, shared by the form, the command line, tables and the API.

The modules named `lab_` find such values in a pasted laboratory report. They begin at `lab_report`.
"""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from knowledge.base.catalogue import ENTERED, MISSING, NOT_EXAMINED, Catalogue, Finding, UnknownFinding, fold
from knowledge.base.scale import DIGITS, Scale, Unit
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes
from knowledge.unicode import normalize
from knowledge.wording import number, plain

MAX_LENGTH = 100

_RELATIONS = {
    "<": "<",
    "under": "<",
    "unter": "<",
    "<=": "<=",
    "≤": "<=",
    ">": ">",
    "over": ">",
    "über": ">",
    ">=": ">=",
    "≥": ">=",
}
_MEASUREMENT = re.compile(
    r"""
    (?P<relation><=|>=|[<>≤≥]|under|unter|over|über)?\s*
    (?P<sign>[-−+])?
    (?P<digits>[1-9]\d{0,2}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d+)?|[.,]?\d+(?:[.,]\d+)*\.?)
    (?P<exponent>e[-+]?\d+)?
    (?P<unit>.*)
    """,
    re.VERBOSE | re.ASCII,
)


class UnreadableValue(InputError):
    pass


class InvalidFindings(InputError):
    """Some findings cannot be read. `errors` holds a message for each, and `readings` the others."""

    def __init__(self, errors: dict[str, str], readings: "dict[str, Reading] | None" = None) -> None:
        super().__init__("\n".join(f"{name[:60]}: {message}" for name, message in errors.items()))
        self.errors = errors
        self.readings = readings or {}


@dataclass(frozen=True)
class Reading:
    """A finding's value as it was understood, with the text that it was read from."""

    value: str | float
    """An option's name, or a number in the scale's unit. For “<5” it is the nearest number allowed."""
    typed: str = field(compare=False)
    finding: Finding = field(compare=False, repr=False)
    censored: int = 0
    """-1 if the true value is `value` or less, +1 if it is `value` or more."""
    correction: float = field(default=0.0, compare=False)
    """What another finding, such as the thermometer's site, adds to the value."""
    implied: tuple[str, ...] = field(default=(), compare=False)
    """For a finding that was not entered but follows from others, the options that those leave open."""

    @property
    def _limit(self) -> tuple[str, float]:
        """The relation and the number as they were stated."""
        value = float(self.value)
        if not self.censored:
            return "", value
        sign = "<" if self.censored < 0 else ">"
        stated = round(value, 9)
        return (f"{sign}=", value) if stated == value else (sign, stated)

    @property
    def canonical(self) -> str:
        """Text for storage, the same in every language, that reads back to this reading."""
        scale = self.finding.scale
        if scale is None:
            return str(self.value)
        relation, value = self._limit
        digits = plain(value)
        if len(digits.partition(".")[2]) == 3:
            digits += "0"  # three decimals could be taken for a group of thousands
        times = "× " if scale.unit[:1].isdigit() else ""
        return f"{relation}{digits} {times}{scale.unit}".rstrip()

    @property
    def shown(self) -> str:
        """How the value was understood, for the user to check."""
        scale = self.finding.scale
        if self.implied:
            return _("%(value)s (implied)") % {"value": _(" or ").join(map(self.finding.state_label, self.implied))}
        if scale is None:
            return self.finding.state_label(str(self.value))
        if not self.correction:
            return self._in_words(scale, 0)
        return _("%(measured)s, counted as %(corrected)s") % {
            "measured": self._in_words(scale, 0),
            "corrected": self._in_words(scale, self.correction),
        }

    def _in_words(self, scale: Scale, added: float) -> str:
        relation, value = self._limit
        if not relation:
            return scale.show(value + added)
        wording = {
            "<": _("under %(value)s"),
            "<=": _("%(value)s or less"),
            ">": _("over %(value)s"),
            ">=": _("%(value)s or more"),
        }
        return wording[relation] % {"value": scale.show(value + added)}

    def to_json(self) -> dict[str, str]:
        return {"typed": self.typed, "value": self.canonical, "read_as": self.shown}


def read_findings(catalogue: Catalogue, raw: Mapping[str, str] | Iterable[tuple[str, str]]) -> dict[str, Reading]:
    """Return the findings that were examined, in the catalogue's order. Names may be in any letter case."""
    readings: dict[str, Reading] = {}
    errors: dict[str, str] = {}
    seen = set()
    shares = []
    for typed_name, text in raw.items() if isinstance(raw, Mapping) else raw:
        name = typed_name.strip().lower()
        try:
            finding = catalogue.finding(name)
            if name in seen:
                raise UnreadableValue(_("This finding is given more than once."))
            seen.add(name)
            if whole := catalogue.whole_of(finding):
                shares.append((finding, text, whole))
            elif reading := read_value(finding, text):
                readings[name] = reading
        except (UnknownFinding, UnreadableValue) as error:
            errors[name] = str(error)
    for finding, text, whole in shares:
        total = readings.get(whole.name)
        exact_total = float(total.value) if total and not total.censored else None
        try:
            if reading := read_share(finding, text, whole, exact_total):
                readings[finding.name] = reading
        except UnreadableValue as error:
            errors.setdefault(finding.name, str(error))
    readings = with_corrections(catalogue, {name: r for name, r in readings.items() if name not in errors})
    unread = set(errors)
    # Findings that contradict each other stay among the readings, since either may be a warning sign.
    for names in contradictions_among(catalogue, readings):
        if unread.isdisjoint(names):
            errors.setdefault(names[0], contradiction_text(readings[name] for name in names if name in readings))
    if errors:
        raise InvalidFindings(errors, readings)
    return readings


def contradictions_among(catalogue: Catalogue, readings: Mapping[str, Reading]) -> list[tuple[str, ...]]:
    """Return the findings of each contradiction that this patient has. One of them may be a finding that is missing."""
    return [
        tuple(contradiction)
        for contradiction in catalogue.contradictions
        if all(_among(readings.get(name), options) for name, options in contradiction.items())
    ]


def _among(reading: Reading | None, options: tuple[str, ...]) -> bool:
    return MISSING in options if reading is None else ENTERED in options or reading.value in options


def contradiction_text(readings: Iterable[Reading]) -> str:
    named = _(" and ").join(in_quotes(f"{reading.finding.label}: {reading.shown}") for reading in readings)
    return _("%(findings)s contradict each other. Correct one of them.") % {"findings": named}


def with_corrections(catalogue: Catalogue, readings: Mapping[str, Reading]) -> dict[str, Reading]:
    """Return the readings in the catalogue's order, each with the `correction` that the others give it."""
    ordered = {f.name: readings[f.name] for f in catalogue.findings if f.name in readings}
    for name, reading in ordered.items():
        if (amount := correction_of(reading.finding, ordered)) != reading.correction:
            ordered[name] = replace(reading, correction=amount)
    return ordered


def correction_of(finding: Finding, readings: Mapping[str, Reading]) -> float:
    correction = finding.scale.correction if finding.scale else None
    if correction is None or correction.finding not in readings:
        return 0.0
    return correction.amounts[str(readings[correction.finding].value)]


def read_value(finding: Finding, text: str, unit: str | None = None) -> Reading | None:
    """Return the reading of a text, or None for not examined. `unit` is that of a number typed without one."""
    if len(text) > MAX_LENGTH:
        raise UnreadableValue(_("A value can have at most %(limit)d characters.") % {"limit": MAX_LENGTH})
    typed = text.strip()
    if fold(typed) in NOT_EXAMINED:
        return None
    if finding.scale:
        return _read_measurement(finding, finding.scale, typed, unit)
    if option := finding.vocabulary.get(fold(typed)):
        return Reading(option, typed, finding)
    details = {"text": typed, "options": ", ".join(option.label for option in finding.options)}
    if typed.isdigit():
        raise UnreadableValue(
            _("The code “%(text)s” is ambiguous without a mapping. Use one of: %(options)s.") % details
        )
    raise UnreadableValue(_("“%(text)s” is not understood. Use one of: %(options)s.") % details)


def read_share(
    finding: Finding, text: str, whole: Finding, total: float | None, unit: str | None = None, *, is_count: bool = False
) -> Reading | None:
    """Return the percentage that a text gives, either as such or as a count in the units of the finding `whole`.

    `total` is the value of `whole`, if that is known exactly. With `is_count`, a number without a unit is a count.
    """
    match = _measurement_in(text)
    stated = (match["unit"].strip() or unit) if match else None
    try:
        count = read_value(whole, text, unit)
    except UnreadableValue:
        has_unit_of_count = stated and whole.scale and unit_named(whole.scale, stated)
        if has_unit_of_count or (is_count and not stated):
            raise
        count = None
    scale = finding.scale
    if count is None or scale is None or whole.scale is None:
        return read_value(finding, text, unit)
    amount = float(count.value)
    facts = {"text": count.typed, "unit": whole.scale.unit_label, "whole": whole.label, "count": count.shown}
    # A number such as 11600 was converted from cells per microlitre, and so cannot be a percentage.
    is_unconverted = match and min(_numbers_meant(match)) == round(amount, DIGITS)
    if is_unconverted and not (stated or is_count):
        if amount > largest_count(scale, total):
            return read_value(finding, text)
        raise UnreadableValue(
            _("“%(text)s” is ambiguous: it could be a percentage or a count. Give its unit: %% or %(unit)s.") % facts
        )
    if total is None:
        raise UnreadableValue(_("A count needs an exact value for “%(whole)s”. Enter that, or the percentage.") % facts)
    if amount > total:
        raise UnreadableValue(_("A count of %(count)s is more than the value for “%(whole)s”.") % facts)
    share = round(100 * amount / total, DIGITS)
    if not scale.accepts(share):
        raise _out_of_range(scale, scale.show(share))
    # “<5” is stored as the nearest number below 5, and its percentage must exclude the limit in the same way.
    if amount != round(amount, DIGITS):
        share = math.nextafter(share, count.censored * math.inf)
    return Reading(share, count.typed, finding, count.censored)


def largest_count(scale: Scale, total: float | None) -> float:
    """Return the largest number without a unit that may be a count, and not a percentage.

    That is the total. Without one, it is the lower end of the usual percentages.
    """
    return float(scale.bounds[0]) if total is None else total


def may_be_count(reading: Reading) -> bool:
    """Return whether a percentage needs its unit to be read back as one."""
    scale = reading.finding.scale
    return bool(scale and scale.share_of and float(reading.value) <= largest_count(scale, None))


def lacks_unit(text: str) -> bool:
    match = _measurement_in(text)
    return match is not None and not match["unit"].strip()


def unit_named(scale: Scale, text: str) -> Unit | None:
    wanted = _fold_unit(text)
    for unit in scale.units:
        if any(wanted == _folded_spelling(each) for each in (unit.name, *unit.labels.values(), *unit.spellings)):
            return unit
    return None


def find_unit(scale: Scale, text: str) -> Unit:
    if unit := unit_named(scale, text):
        return unit
    names = [scale.unit_label, *(unit.label for unit in scale.other_units)]
    raise UnreadableValue(
        _("“%(text)s” is not a unit of this finding. Give one number, in: %(units)s.")
        % {"text": text.strip(), "units": ", ".join(names)}
    )


@lru_cache(maxsize=1000)
def _folded_spelling(spelling: str) -> str:
    """The catalogue's spellings are compared with every text that may be a unit, so they are folded once."""
    return _fold_unit(spelling)


def _fold_unit(text: str) -> str:
    """Return the form in which units are compared.

    × 10⁹/L, x10^9/l and 10E9/L are one unit, and so are µl, mcl and mm³, or °C and C.
    """
    folded = fold(text.replace("º", "°").replace("˚", "°")).replace("μ", "u")
    without_brackets = re.sub(r"10\((\d)\)", r"10\1", folded)
    # The signs for times, powers and degrees go, and so do the stops of abbreviations.
    bare = re.sub(r"^[x×*·]|[\^*°]|(?<=10)(?:e\+?|~)|(?<=[a-z])\.|\.$", "", without_brackets)
    return re.sub(r"(?:/|per|pro)(?:ul|mcl|microl(?:it(?:er|re))?|mm3|cu?mm)$", "/ul", bare)


def _measurement_in(text: str) -> re.Match[str] | None:
    # Only spaces are normalised here: the full normal form would turn 10³ into 103.
    return _MEASUREMENT.fullmatch(" ".join(normalize("NFC", text).lower().split()))


def _read_measurement(finding: Finding, scale: Scale, typed: str, column_unit: str | None) -> Reading:
    match = _measurement_in(typed)
    numbers = _numbers_meant(match) if match else []
    if not match or not numbers:
        raise UnreadableValue(
            _("“%(text)s” is not a number. Accepted: %(range)s.") % {"text": typed, "range": accepted(scale)}
        )
    if stated := match["unit"].strip() or column_unit:
        unit = find_unit(scale, stated)
        values = {value for value in map(unit.convert, numbers) if scale.accepts(value, with_unit=True)}
    else:
        values = _without_unit(scale, numbers, typed)
    if len(values) > 1:
        raise UnreadableValue(
            _("“%(text)s” is ambiguous: it could be %(low)s or %(high)s. Write it without grouping digits.")
            % {"text": typed, "low": scale.show(min(values)), "high": scale.show(max(values))}
        )
    if values:
        relation = _RELATIONS.get(match["relation"], "")
        censored = {"<": -1, ">": 1, "": 0}[relation[:1]]
        value = values.pop() + 0.0
        if relation in ("<", ">"):
            value = math.nextafter(value, censored * math.inf)
        if scale.accepts(value, with_unit=True):
            return Reading(value, typed, finding, censored)
    raise _out_of_range(scale, typed)


def _out_of_range(scale: Scale, typed: str) -> UnreadableValue:
    return UnreadableValue(
        _("“%(text)s” is out of range. Accepted: %(range)s.") % {"text": typed, "range": accepted(scale)}
    )


def _numbers_meant(match: re.Match[str]) -> list[float]:
    """Return each number that the digits may mean, since a point or comma may mark decimals or thousands."""
    digits = re.sub(r"[ '’]", "", match["digits"]).rstrip(".")
    spellings = []
    if len(re.findall(r"[.,]", digits)) <= 1:
        spellings.append(digits.replace(",", "."))
    for group, point in (".,", ",."):
        if re.fullmatch(rf"[1-9]\d{{0,2}}(\{group}\d{{3}})+(\{point}\d+)?", digits):
            spellings.append(digits.replace(group, "").replace(point, "."))
    sign = -1 if match["sign"] in ("-", "−") else 1
    return [sign * float(spelling + (match["exponent"] or "")) for spelling in spellings]


def _without_unit(scale: Scale, numbers: list[float], typed: str) -> set[float]:
    """Return the values that numbers without a unit may mean.

    The scale's own unit comes first. Out of its range, another unit is taken only if its `bare` is “assume”.
    """
    own = scale.units[0]
    if values := {value for value in map(own.convert, numbers) if scale.accepts(value)}:
        return values
    possible = [
        (unit, unit.convert(candidate))
        for candidate in numbers
        for unit in scale.units
        if (unit is own or unit.bare != "never") and scale.accepts(unit.convert(candidate), with_unit=True)
    ]
    if all(unit.bare == "assume" and scale.accepts(value) for unit, value in possible):
        return {value for _unit, value in possible}
    raise UnreadableValue(
        _("“%(text)s” is ambiguous. If you mean %(values)s, enter that with its unit.")
        % {"text": typed, "values": _(" or ").join(sorted({scale.show(value) for _unit, value in possible}))}
    )


def accepted(scale: Scale) -> str:
    """Return the range that is accepted without a unit, in words."""
    ends = {"low": number(scale.minimum), "high": scale.with_unit(number(scale.maximum))}
    if scale.minimum_excluded:
        return _("above %(low)s, up to %(high)s") % ends
    return _("%(low)s to %(high)s") % ends
