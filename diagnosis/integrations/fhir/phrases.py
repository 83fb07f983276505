"""Whether a record's free text holds one of a list of phrases.

A phrase is a row of whole words, in which a star stands for any letters. Case, accents, digits, punctuation and small
words such as “of” do not count.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from knowledge.unicode import normalize

MAX_TEXT = 500
MAX_TEXTS = 20
MAX_NAME = 40
_FILLERS = {"of", "the", "der", "des"}
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W\d_]+")
_WORD_WITH_STARS = re.compile(r"(?:[^\W\d_]|\*)+")
_POINT_BETWEEN_INITIALS = re.compile(r"(?<=\b[^\W\d_])\.(?=[^\W\d_]\b)")
_DENOMINATOR = re.compile(r"(?:/|\bper\b|\bpro\b|% ?of\b) ?(?:100 ?)?(?:leu[ck]o\w*|wbcs?\b)")
"""“Lymphocytes/100 leukocytes” is no count of leukocytes."""


def words_of(texts: Iterable[str]) -> str:
    """Return the texts in the form that `Phrases` searches. No phrase reaches from one text into the next."""
    distinct = list(dict.fromkeys(text[:MAX_TEXT] for text in texts if text))
    return " | ".join(map(_words, distinct[:MAX_TEXTS]))


@lru_cache(maxsize=1024)
def _words(text: str, word: re.Pattern[str] = _WORD) -> str:
    plain = _ACCENT.sub("", normalize("NFKD", text)[:MAX_TEXT].casefold())
    plain = _DENOMINATOR.sub(" ", _POINT_BETWEEN_INITIALS.sub("", plain))
    return " ".join([each for each in word.findall(plain) if each not in _FILLERS])


def whole_names(texts: Iterable[str]) -> set[str]:
    """Return the letters and digits of each text. The digits stay, since T4 is not T."""
    return {"".join(filter(str.isalnum, text)).casefold() for text in texts if len(text) < MAX_NAME}


class Phrases:
    def __init__(self, *phrases: str, unless: Iterable[str] = ()) -> None:
        """`unless` holds longer phrases that mean something else. They take only their own words out of a text."""
        self._phrases, self._others = _compiled(phrases), _compiled(tuple(unless))

    def found_in(self, words: str) -> bool:
        patterns = [pattern for stem, pattern in self._phrases if stem in words]
        for stem, other in self._others if patterns else ():
            words = other.sub("|", words) if stem in words else words
        return any(pattern.search(words) for pattern in patterns)

    def has_exception_in(self, words: str) -> bool:
        """Return whether the words hold one of the phrases of `unless`."""
        return any(stem in words and other.search(words) for stem, other in self._others)


@lru_cache(maxsize=256)
def _compiled(phrases: tuple[str, ...]) -> list[tuple[str, re.Pattern[str]]]:
    """Return each phrase's longest run of letters and its pattern. Looking for the letters first is much quicker.

    A single letter, as a ward writes T for the temperature, is left out: it would be found in “Troponin T”.
    """
    folded = sorted({_words(phrase, _WORD_WITH_STARS) for phrase in phrases}, key=lambda each: (-len(each), each))
    return [(max(re.split(r"[* ]", each), key=len), _pattern(each)) for each in folded if len(each.strip("* ")) > 1]


def _pattern(phrase: str) -> re.Pattern[str]:
    """A pattern that begins with letters is quick to search, so the start of the word is checked after them."""
    first, rest = re.split(r"(?=[* ]|$)", phrase.lstrip("* "), maxsplit=1)
    start = first if phrase.startswith("*") else rf"{first}(?<!\w{first})"
    return re.compile(start + rest.replace("*", r"\w{0,40}") + r"\b")
