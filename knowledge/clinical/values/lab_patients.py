"""Whether a pasted text is about more than one patient, whose results must not be mixed."""

import re
from collections.abc import Callable, Sequence
from itertools import combinations

from knowledge.clinical.values.lab_tokens import MAX_LINE, Kind, Scanner, has

_MOST_COMPARED = 30
_WORD = r"[^\W\d_][\w'’-]*"
_NAME = rf"({_WORD}(?:,? ?{_WORD}){{0,3}})"
_NUMBER = r"(?:id|no|nr|number|nummer)\b"
_LABEL_END = r"[.:#]* {0,20}"

# Each pattern captures one way of identifying a patient. Only what the same pattern finds is compared.
_NAMES = (
    rf"(?:^|\b(?=pat))(?:pat(?:ient(?:in|en)?)?\.?(?: ?name)?|name)\s{{0,20}}:\s{{0,20}}{_NAME}",
    rf"^(?:mrs?|ms|miss|herr|frau)\.? (?!dr\b|prof\b)({_WORD})",
    r"^pid\|(?:[^|]*\|){4}([^|]+)",
)
_CODES = (
    rf"\b(?:mrn|uhid|pid|(?:pat(?:ient(?:en)?)?\.?|nhs|hospital)[ -]?{_NUMBER}){_LABEL_END}"
    r"([a-z]*\d(?:[\w-]| (?=\d{3}))*)",
    r"^pid\|(?:[^|]*\|){2}([^|^]+)",
    r"^(?:patient(?:in)?|pat\.?|pt) ([a-z]|\d\d?)\s?[:)]",
    r"^(?:bed|bett|room|rm|zimmer|zi)\b\.? ?(\d+[a-z]?(?: (?:bed|bett) \d+)?)",
    r"^[^\d.]{0,40}\b(\d\d?)[ -]?(?:y/?o\b|y\.o\.|years?[ -]old|jährig)",
)
_BIRTH = (
    rf"\b(?:dob|d\.o\.b|born|birth ?date|date of birth|geb(?:oren|urtsdatum|\.?-?dat(?:um)?)?){_LABEL_END}(?:am |on )?"
)
_DATE = r"(\d{1,4}[./-]\d\d?[./-]\d{2,4}|\d\d?[ -][a-zä]{3,9}[ -]\d{2,4})"
_NEXT_LABEL = re.compile(r"\b(?:dob|geb|mrn|age|alter|sex|id|page|seite)\b.*")


def has_several_patients(scanner: Scanner, lines: Sequence[str]) -> bool:
    """Return whether two names, ids, beds, ages or dates of birth differ. Each page may repeat the same ones."""
    plain = [line[:MAX_LINE].strip().lower().replace("\u00a0", " ") for line in lines]
    # Some systems put “Name:” before each test.
    if any(has(scanner.scan(line)[2:3], Kind.NAME) for line in plain if line.startswith("name:")):
        plain = [line for line in plain if not line.startswith("name:")]

    def differ(pattern: str, is_same: Callable[[str, str], bool]) -> bool:
        found = list(dict.fromkeys(text for line in plain for text in re.findall(pattern, line)))
        return not all(is_same(a, b) for a, b in combinations(found[:_MOST_COMPARED], 2))

    return (
        any(differ(pattern, _is_same_name) for pattern in _NAMES)
        or any(differ(pattern, _is_same_code) for pattern in _CODES)
        or differ(_BIRTH + _DATE, _is_same_date)
    )


def _is_same_name(one: str, other: str) -> bool:
    """Return whether one name has the first two words of the other, as “Anna Maria Lang” has those of “Lang, Anna”."""
    a, b = (re.findall(r"\w+", _NEXT_LABEL.sub("", name)) for name in (one, other))
    return set(a[:2]) <= set(b) or set(b[:2]) <= set(a)


def _is_same_code(one: str, other: str) -> bool:
    a, b = (re.sub(r"\W", "", code).lstrip("0") for code in (one, other))
    return a == b


def _is_same_date(one: str, other: str) -> bool:
    """Return whether one date has all the numbers of the other, so that their order and the century do not matter."""
    a, b = ({int(number) % 100 for number in re.findall(r"\d+", date)} for date in (one, other))
    return a <= b or b <= a
