"""Excel's number formats, as far as they change what a cell says: `"<"0`, `0.0 "mg/dl"`, `0%` or `"yes";;"no"`.

Rounding, colours and the grouping of digits do not change it, so a number keeps its stored precision.
"""

import operator
import re
from dataclasses import dataclass, replace
from functools import lru_cache

from knowledge.tables.cells import HIDDEN, figures

_TOKEN = re.compile(
    r"""
      "(?P<quoted>[^"]*)" | \\(?P<escaped>.)
    | \[(?P<condition>(?:<=|>=|<>|[<>=])\s*-?(?:\d+\.?\d*|\.\d+))\]
    | \[\$(?P<currency>[^\]-]*)[^\]]*\]
    | (?P<look>\[[^\]]*\]|[_*].)
    | (?P<digits>General|@|[,.]*[0\#?][0\#?,.]*(?:E[-+][0\#]+|(?:\ +[\#?]+)?/[\#?\d]+)?)
    | (?P<sign>.)
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_GENERAL = re.compile(r"(?:G/)?[^\W\d]*")
"""The default format, which some programs store under its name in their language, such as G/標準."""
_MINUS_SIGNS = "-−() "


@dataclass(frozen=True)
class _Section:
    """One of a format's parts between semicolons: texts, with a group of placeholders for digits between each two."""

    texts: tuple[str, ...] = ("",)
    groups: tuple[str, ...] = ()
    is_percentage: bool = False
    condition: tuple[str, float] | None = None

    @property
    def _factor(self) -> float:
        """What the number is multiplied by. Each comma after the last digit divides it by a thousand."""
        commas = len(self.groups[-1]) - len(self.groups[-1].rstrip(","))
        return (100 if self.is_percentage else 1) / 1000.0 ** min(commas, 9)

    @property
    def _padded_width(self) -> int:
        return len(self.groups[0]) if re.fullmatch("00+", self.groups[0]) else 0

    @property
    def is_plain(self) -> bool:
        has_text = bool("".join(self.texts).strip(_MINUS_SIGNS))
        return len(self.groups) == 1 and not has_text and self._factor == 1 and not self._padded_width

    def text(self, number: float, *, shows_sign: bool) -> str:
        if not self.groups:
            return self.texts[0].strip() or HIDDEN + figures(number)
        before, after = self.texts[0], self.texts[-1].strip()
        if not before.strip(_MINUS_SIGNS):
            # Brackets or a colour stand for the minus sign.
            before, after = "", after.replace(")", "", before.count("(")).strip()
        elif not shows_sign:
            number = abs(number)
        return f"{before}{self._digits(number * self._factor)} {after}".strip()

    def _digits(self, number: float) -> str:
        """Return the digits with any texts that stand between them. The format `00"."0` shows 382 as 38.2."""
        if len(self.groups) == 1:
            return figures(number).zfill(self._padded_width)
        if not number.is_integer() or "." in "".join(self.groups):
            return figures(number)
        left, shown = f"{number:.0f}".zfill("".join(self.groups).count("0")), ""
        for group, text in zip(self.groups[:0:-1], self.texts[-2:0:-1], strict=True):
            left, shown = left[: -len(group)], text + left[-len(group) :] + shown
        return left + shown


@dataclass(frozen=True)
class NumberFormat:
    sections: tuple[_Section, ...]

    def text(self, number: float) -> str:
        """Return what a cell with this number says. The first section whose condition holds applies."""
        for section in self.sections:
            relation, limit = section.condition or ("", 0)
            if not relation or _COMPARISONS[relation](number, limit):
                is_for_negatives = relation == "<" and limit == 0
                return section.text(number, shows_sign=not is_for_negatives)
        return figures(number)


@lru_cache(maxsize=256)
def parse_number_format(code: str) -> NumberFormat | None:
    """Return the format, or None if it shows every number as it is."""
    if _GENERAL.fullmatch(code):
        return None
    sections = _sections(code)[:3]  # A fourth is for text.
    if len(sections) > 1 and sections[-1].groups == ("@",):
        sections.pop()
    if all(section.is_plain for section in sections):
        return None
    # Unless they state conditions, two sections are for numbers from zero and below, and three set zero apart.
    defaults = {1: [], 2: [(">=", 0.0), ("<", 0.0)], 3: [(">", 0.0), ("<", 0.0)]}[len(sections)]
    if len(sections) == 2 and sections[0].condition:
        defaults = []
    for index, condition in enumerate(defaults):
        sections[index] = replace(sections[index], condition=sections[index].condition or condition)
    return NumberFormat(tuple(sections))


def _sections(code: str) -> list[_Section]:
    sections = [_Section()]
    for token in _TOKEN.finditer(code):
        kind, last = str(token.lastgroup), sections[-1]
        text = token[kind]
        if token[0] == ";":
            sections.append(_Section())
        elif kind == "condition":
            limit = text.lstrip("<>=")
            sections[-1] = replace(last, condition=(text.removesuffix(limit), float(limit)))
        elif kind == "digits":
            sections[-1] = replace(last, texts=(*last.texts, ""), groups=(*last.groups, text))
        elif kind != "look":
            texts = (*last.texts[:-1], last.texts[-1] + text)
            sections[-1] = replace(last, texts=texts, is_percentage=last.is_percentage or token[0] == "%")
    return sections
