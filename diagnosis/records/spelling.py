"""The ways in which people type the same name or date."""

import re
import unicodedata
from contextlib import suppress
from datetime import date

from knowledge.unicode import normalize

_WITHOUT_ACCENT = str.maketrans({"ı": "i", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "þ": "th"})
_WRITTEN_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_PUNCTUATION = str.maketrans("‐‑–—", "----", "'’‘ʼ`´′")
_MONTHS = (
    "january januar jänner",
    "february februar",
    "march märz maerz mrz",
    "april",
    "may mai",
    "june juni",
    "july juli",
    "august",
    "september",
    "october oktober",
    "november",
    "december dezember",
)
_DATES = re.compile(
    r"(?<!\S)(?:\d{1,2}[./-] ?\d{1,2}[./-] ?(?:\d{4}|\d{2})|\d{4}-\d{1,2}-\d{1,2}"
    r"|\d{1,2}[.-]? ?[^\W\d]{3,}[.-]? ?\d{4}|[^\W\d]{3,}\.? \d{1,2} \d{4})(?!\S)"
)


def spellings(text: str) -> list[str]:
    """Return the text without case, accents and apostrophes. “Müller” gives both “muller” and “mueller”."""
    lower = normalize("NFC", text.casefold()).translate(_PUNCTUATION)
    return list(dict.fromkeys([_bare(lower), _bare(lower.translate(_WRITTEN_OUT))]))


def search_text(pseudonym: str, name: str, record_number: str, birth_date: date | None) -> str:
    born = f"{birth_date:%Y-%m-%d %d.%m.%Y %d/%m/%Y}" if birth_date else ""
    return " ".join([*spellings(f"{pseudonym} {name} {record_number}"), born])


def terms_of(query: str) -> list[list[str]]:
    """For each word or date of a query, the texts of which one must occur."""
    rest, terms = " ".join(query.replace(",", " ").split()), []
    for text in _DATES.findall(rest):
        if days := _days(text):
            # A record number can look like a date.
            terms.append([*days, *spellings(text)])
            rest = rest.replace(text, " ", 1)
    return terms + [spellings(word) for word in rest.split()]


def _bare(text: str) -> str:
    letters = normalize("NFKD", text.translate(_WITHOUT_ACCENT))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _days(text: str) -> list[str]:
    """Return the ISO dates that a typed date can mean.

    The day comes before the month, as everywhere on these pages. A two-digit year may be of either century.
    """
    day, month, year = re.findall(r"\d+|[^\W\d]+", text.casefold())
    if not day.isdecimal():
        day, month = month, day
    elif len(day) == 4:
        day, year = year, day
    if not month.isdecimal():
        named = (n for n, names in enumerate(_MONTHS, 1) if any(name.startswith(month) for name in names.split()))
        month = str(next(named, 0))
    days = []
    for full_year in [year] if len(year) == 4 else [f"19{year}", f"20{year}"]:
        with suppress(ValueError):
            days.append(date(int(full_year), int(month), int(day)).isoformat())
    return days
