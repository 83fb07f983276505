"""Whether a record's free text holds one of a list of phrases.

A phrase is a row of whole words, in which a star stands for any letters. Case, accents, digits, punctuation and small
words such as “of” do not count.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

MAX_TEXT = 500
MAX_TEXTS = 20
_FILLERS = {"of", "the", "der", "des"}
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W\d_]+")
_WORD_WITH_STARS = re.compile(r"(?:[^\W\d_]|\*)+")
_DENOMINATOR = re.compile(r"(?:/|\bper\b|\bpro\b) ?(?:100 ?)?(?:leu[ck]o\w*|wbcs?\b)")
"""“Lymphocytes/100 leukocytes” is no count of leukocytes."""


def words_of(texts: Iterable[str]) -> str:
    """Return the texts in the form that `Phrases` searches. No phrase reaches from one text into the next."""
    distinct = list(dict.fromkeys(text[:MAX_TEXT] for text in texts if text))
    return " | ".join(map(_words, distinct[:MAX_TEXTS]))


@lru_cache(maxsize=1024)
def _words(text: str, word: re.Pattern[str] = _WORD) -> str:
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text)[:MAX_TEXT].casefold())
    return " ".join(each for each in word.findall(_DENOMINATOR.sub(" ", plain)) if each not in _FILLERS)


class Phrases:
    def __init__(self, *phrases: str, unless: Iterable[str] = ()) -> None:
        """`unless` holds longer phrases that mean something else. They take only their own words out of a text."""
        folded = _folded(phrases)
        # Looking for these first spares most texts the slower pattern.
        self._stems = {max(re.split(r"[* ]", phrase), key=len) for phrase in folded}
        self._pattern, self._others = _pattern(folded), _pattern(_folded(unless))

    def found_in(self, words: str) -> bool:
        return any(stem in words for stem in self._stems) and bool(self._pattern.search(self._others.sub("|", words)))


def _folded(phrases: Iterable[str]) -> list[str]:
    """A single letter, as a ward writes T for the temperature, would also be found in “Troponin T”."""
    folded = {_words(phrase, _WORD_WITH_STARS) for phrase in phrases}
    return sorted((each for each in folded if len(each.strip("* ")) > 1), key=lambda each: (-len(each), each))


def _pattern(phrases: list[str]) -> re.Pattern[str]:
    choices = "|".join(phrase.replace("*", r"\w{0,40}") for phrase in phrases)
    return re.compile(rf"\b(?:{choices})\b" if phrases else "(?!)")
