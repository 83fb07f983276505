"""Splits a record's free text, such as a triage note, into sentences, and finds the labelled numbers in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from diagnosis.integrations.fhir.phrases import MAX_TEXT

# The point of a short abbreviation (“Z.n. AE”) ends no sentence, and nor does anything between a name and its number.
_SENTENCE_END = re.compile(r"(?:(?<=\w{3})|(?<=\d))\.\s{1,9}(?=[A-ZÄÖÜ])|[;\n](?!\s{0,9}\d)")
_OVERLAP = 100
"""A sentence that is too long is cut into pieces that share this many characters, so that no phrase is cut in two."""
_WORD = r"[^\W\d_]{1,30}"
_LABELLED_NUMBER = re.compile(
    rf"\b(?P<label>(?:{_WORD}[ -]){{0,2}}(?P<last_word>{_WORD}))"
    r"(?:\.?[\s:=<>≤≥(↑↓~]{1,6}|(?=\d\d))"  # Without a separator it takes two digits, since T4 is a name.
    r"\d[\d.,/-]{0,12}(?P<per> ?/? ?[hl]pf)?",
    re.IGNORECASE,
)
_FEVER = re.compile(r"(?<![\d.,])(?:3[89]|4[0-2]|10[0-8])(?:[.,]\d{1,9})? ?(?:[°º] ?[CF]|[℃℉]|Cel|\[?deg ?[CF])")


@dataclass(frozen=True)
class LabelledNumber:
    text: str
    """The label and the number as they are written."""
    label: str
    """Up to three words before the number."""
    last_word: str
    specimen_hints: tuple[str, ...] = ()
    """The words that may tell that the number is not from the blood, as in “Urine: WBC 3” or “WBC 3/hpf”."""


def sentences_in(text: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(text):
        yield from _pieces(text[start : end.start()].strip())
        start = end.end()
    yield from _pieces(text[start:].strip())


def _pieces(sentence: str) -> Iterator[str]:
    for start in range(0, max(len(sentence) - _OVERLAP, 1), MAX_TEXT - _OVERLAP):
        yield sentence[start : start + MAX_TEXT]


def labelled_numbers_in(sentence: str) -> Iterator[LabelledNumber]:
    """Yield each number that follows a word. A fever in degrees needs no word to be a temperature."""
    heading, colon, _rest = sentence.partition(":")
    for match in _LABELLED_NUMBER.finditer(sentence):
        is_under_heading = bool(colon) and match.start() > len(heading)
        hints = (heading[-40:] if is_under_heading else "", match["per"] or "")
        yield LabelledNumber(match[0].rstrip(".,"), match["label"], match["last_word"], hints)
    if fever := _FEVER.search(sentence):
        yield LabelledNumber(fever[0], "temperature", "temperature")
