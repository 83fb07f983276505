"""One line of a laboratory report, in lower case, taken apart into numbers, units, ranges and words."""

import re
from dataclasses import dataclass

from knowledge.clinical.values.lab_samples import without_stamps

_NUMBER = r"\d+(?:[.,'’]\d+)*"
_UNIT = re.compile(
    r"(?:[x×*]\s*|(?<![\d.,]))10\s?(?:\*\*|[\^*e])?\s?(?:[³⁶⁹369]|12|¹²)\s*/\s*[a-zµμ]+[3³]?"
    r"|ml/min/\s?1[.,]73|(?:(?<![a-zµμ])[a-zµμ]+\.?)?/\s?(?:100\s?)?[a-zµμ]+[3³]?|mg\s?%|%"
)
_DASH = r"\s*(?:[-–—−]+|\.\.+|\bto\b|\bbis\b)\s*"
_RANGE = re.compile(rf"(?<!\d)(?<!\d[.,'’]){_NUMBER}(?:{_DASH}{_NUMBER})+")
_RELATION = r"(?:<=|>=|[<>≤≥])"
_LIMIT = re.compile(
    rf"[(\[]\s*(?:{_RELATION}|-)\s*{_NUMBER}\s*[)\]]|(?<=\|)\s+-{_NUMBER}$"
    rf"|\b(?:ref|norm|range|bis|up to)[a-z. :]*(?:{_RELATION}\s*)?{_NUMBER}"
)
_VALUE = re.compile(rf"(?P<before>[-–—−(\[]\s*)?(?P<relation>{_RELATION})?\s*(?P<digits>{_NUMBER})")
_LABORATORY_CODE = re.compile(r"\s0\d$")
_HARMLESS = re.compile(
    r"h+|l+|n|a|high|low|hi|lo|hoch|niedrig|erhöht|erniedrigt|abnormal|critical|final|f|flag|result|ergebnis|value|wert"
    r"|ref|reference|referenz|referenzbereich|range|interval|norm|normal|normbereich|normwert|above|below|limit|estab"
    r"|abs|absolute?|rel|relative?|percent|auto|automated|masch|maschinell|count|total|gesamt|quant|quantitative?|level"
    r"|im|in|i|b|s|p|eb|blut|blood|serum|plasma|edta"
)


@dataclass(frozen=True)
class Columns:
    values: list[re.Match[str]]
    """Each number outside a range. One with “<” may be a result or the reference."""
    units: list[re.Match[str]]
    ranges: list[re.Match[str]]
    limits: list[re.Match[str]]
    """Those that are marked as the reference, as in “(<5)” or a closing “-5”."""
    words: list[re.Match[str]]
    """Those that may change the meaning: no flag, and no name of a column."""

    @classmethod
    def of(cls, text: str) -> "Columns":
        text = _LABORATORY_CODE.sub("", without_stamps(text)).replace("not estab", "estab")
        units, text = _cut(_UNIT, text)
        ranges, text = _cut(_RANGE, text)
        limits, text = _cut(_LIMIT, text)
        words = [word for word in re.finditer(r"[^\W\d_]+", text) if not _HARMLESS.fullmatch(word[0])]
        return cls(list(_VALUE.finditer(text)), units, ranges, limits, words)

    @property
    def has_reference(self) -> bool:
        return bool(self.ranges or self.limits)

    @property
    def has_one_unit(self) -> bool:
        """Or none."""
        return len({"".join(unit[0].split()) for unit in self.units}) <= 1

    @property
    def has_dash_for_flag(self) -> bool:
        """In “3.1 - 4.0 - 10.0” the first dash is a flag, or the second."""
        return any(len(re.findall(_NUMBER, found[0])) > 2 for found in self.ranges)

    @property
    def _results(self) -> list[re.Match[str]]:
        """Of any test: the numbers after its name, which may hold digits itself, as CO2 does."""
        name_ends = self.words[-1].end() if self.words else -1
        return [value for value in self.values if value.start("digits") > name_ends]

    @property
    def has_several_results(self) -> bool:
        exact = [value for value in self._results if not value["relation"]]
        several = len(self._results if self.ranges else exact) > 1
        return several and bool(self.units or self.ranges) and self.has_one_unit

    @property
    def has_range_first(self) -> bool | None:
        """None if the line does not show the order of the columns."""
        if len(self.ranges) != 1 or len(self._results) != 1:
            return None
        return self.ranges[0].start() < self._results[0].start("digits")

    def result(self, ranges_first: bool) -> re.Match[str] | None:
        """The one number that can be the result. `ranges_first` is what the report's other lines show."""
        if len(self.values) == 1:
            return self.values[0]
        if len(self.values) != 2 or self.has_reference:
            return None
        value, limit = reversed(self.values) if ranges_first else self.values
        if not _is_upper_limit(limit):
            return None
        # Of “<5” and “<0.6”, the lower is the limit of detection, and so the result.
        return None if _is_upper_limit(value) and _size(value) > _size(limit) else value


def _is_upper_limit(value: re.Match[str]) -> bool:
    return value["relation"] in ("<", "<=", "≤")


def _size(value: re.Match[str]) -> tuple[int, str]:
    whole, *fraction = re.split(r"\D", value["digits"])
    return int(whole), "".join(fraction).rstrip("0")


def _cut(pattern: re.Pattern[str], text: str) -> tuple[list[re.Match[str]], str]:
    """The matches, and the text without them. Everything else keeps its place."""
    return list(pattern.finditer(text)), pattern.sub(lambda match: "|" * len(match[0]), text)
