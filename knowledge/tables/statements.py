"""Finding units and legends in text, such as a header or a footnote.

A *legend* gives the meaning of codes: “1=no, 2=yes”.
"""

import re

from knowledge.base.catalogue import fold
from knowledge.base.scale import Scale, Unit
from knowledge.clinical.values import unit_named
from knowledge.tables.cells import is_missing

LONGEST = 400
"""Only so many characters of a text are searched."""
BREAK = re.compile(r"\s+in\s+|[\s_,(\[/]|(?=[%°])")
"""Where a name may end and a remark on it begin."""

_CODE = r"(?<![\w.,])(-?\d+(?:[.,]\d+)?)"
_WORDS = r"([^\W\d][^=:,;/|()\[\]]*?)"
_END = r"(?=\s*(?:[,;/|()\[\]]|$)|\s+%s)"
_CODE_FIRST = re.compile(rf"(?:{_CODE}\s*[=:]|(?<!\w)([^\W\d]{{1,2}})\s*[=:])\s*{_WORDS}" + _END % r"-?\w+\s*[=:]")
"""Matches “1=no” and “m: male”."""
_LOOSE = re.compile(rf"(?<![\w.,])(\d)(?:\s*[-–)]\s*|\s+){_WORDS}" + _END % r"\d")
"""Matches “1 male” and “1 - male”."""
_CODE_LAST = re.compile(r"([^\W\d]+(?: [^\W\d]+)?)\s*(?:[=:]\s*(-?\d+)|\((\d)\))(?![.,]?\d)")
"""Matches “no=0” and “no (0)”."""
_LOOSE_LAST = re.compile(r"([^\W\d]+(?: [^\W\d]+)?) (\d)(?= ?(?:[,;/]|$)| [^\W\d]+ \d\b)")
"""Matches “male 1”."""
_LIKE_A_UNIT = re.compile(
    r"(?<![\w/])([mµμunpk]?(?:g|mol|i?u|i?e) ?/ ?(?:\d+ ?)?[dmµμun]?l|mg ?%"
    r"|\w{0,5}gram[ms]? (?:per|pro|je) (?:de[cz]i|milli|100 ?m)l\w*)(?!\w)",
    re.IGNORECASE,
)
FACTOR = re.compile(r"[(\[]?(?:[x×*/:÷]|mal|times) ?10+[)\]]?|(?:in )?(?:zehntel|tenths)\b.*", re.IGNORECASE)
"""Matches “×10” or “in tenths”. That is refused, since it does not say whether the numbers are already multiplied."""
_ABSENT = ("fehlend", "fehlt", "fehlenderwert", "missingvalue")
"""In a legend, though not in a cell, these can only mean that there is no value."""


def legend_in(text: str) -> dict[str, str]:
    """Return the word for each code in “1=nein, 2=ja”, “no=0 yes=1” or “1 male, 2 female”. Other text gives {}."""
    text = " ".join(text[:LONGEST].split())
    if pairs := [(number or letters, word) for number, letters, word in _CODE_FIRST.findall(text)]:
        return dict(pairs)
    pairs = [(stated or bracketed, word) for word, stated, bracketed in _CODE_LAST.findall(text)]
    if len(pairs) > 1 or (pairs and means_missing(pairs[0][1])):
        return dict(pairs)
    first, last = _LOOSE.findall(text), [(code, word) for word, code in _LOOSE_LAST.findall(text)]
    pairs = last if text.rstrip(")] ")[-1:].isdigit() else first
    return dict(pairs) if len(pairs) > 1 else {}


def means_missing(word: str) -> bool:
    """Return whether a word in a legend stands for “no value”."""
    return is_missing(word) or fold(word) in _ABSENT


def looks_like_missing_code(cell: str) -> bool:
    """Return whether this is a number of the kind that studies enter for no value: -1, -999, 88, 999 or 9998."""
    return bool(re.fullmatch(r"(-\d+|77+|88+|99+[78]?)([.,]0+)?", cell))


def as_unit(scale: Scale, text: str) -> str:
    """Return the text as a spelling that `find_unit` accepts for this scale, or "" if it is none of its units."""
    text = text.strip().strip("()[] ").removeprefix("in ")
    dative = text.removesuffix("n") if len(text) > 4 else text  # “in Tagen”
    spellings = (text, text.replace("_per_", "/").replace("_", "/"), "/" + text.removeprefix("per_"), dative)
    return next((spelling for spelling in dict.fromkeys(spellings) if unit_named(scale, spelling)), "")


def unit_in(scale: Scale, text: str) -> str:
    """Return the scale's unit that a text ends in, or has between brackets or commas. Return "" if it has none."""
    text = text[:LONGEST]
    # The candidates are tried from the most evident, the whole text, to the least, as in “Leukos/nl”.
    tails = (text[gap.end() :] for gap in BREAK.finditer(text) if gap[0] != "/")
    slashed = (text[gap.start() :] for gap in re.finditer(r"(?<=[^\W\d]{4})/", text))
    parts = (part for part in re.split(r"[()\[\],;]|\s(?=-?\d+\s*[=:])", text) if len(part.strip()) > 1)
    leading = text[:1] if text.startswith("%") else ""
    bracketed = re.findall(r"[(\[]([^)\]]*)", text)
    pieces = (text, leading, *bracketed, *parts, *tails, *slashed)
    return next(filter(None, (as_unit(scale, piece) for piece in pieces if piece.strip())), "")


def foreign_unit(text: str) -> str:
    """Return anything in the text that looks like a laboratory's unit, whether or not a finding knows it."""
    match = _LIKE_A_UNIT.search(text[:LONGEST])
    return match[1] if match else ""


def needs_stating(scale: Scale, unit: Unit) -> bool:
    """Return whether numbers in this unit would be misread if the unit were not stated, as CRP in mg/dL would."""
    return unit is not scale.units[0] and unit.bare == "never"
