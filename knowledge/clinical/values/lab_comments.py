"""Comments in a report that correct a result, or withdraw it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from knowledge.clinical.values.lab_rows import Row
from knowledge.clinical.values.lab_tokens import FIGURES, Kind, Lines, Token, has, numbers_in

_MOST_COMMENTS = 50
_MOST_FIGURES = 4
_MOST_TOKENS = 100
_MOST_LINES_BETWEEN = 30
_RESULT = r"(?:results?|values?|report|wert|befund|ergebnis)"
# “Corrected calcium” and “corrected WBC” are tests, so the adjective alone does not count.
_CORRECTS = re.compile(
    rf"\b(?:(?:correct(?:ed)?|revised|actual|true|repeat|korrigierte[rs]|richtige[rs]) {_RESULT}"
    r"|(?:corrected|revised|changed|korrigiert|geändert) (?:to|from|on|auf|von|am|:)|should (?:read|have been)"
    r"|correction|incorrect|amend[a-z]*|erratum|rerun|re - run|on repeat|instead of"
    r"|[a-z]*korrektur|berichtig[a-z]*|richtig ist|nachmessung)\b"
    r"|\b(?:corrected|korrigiert) :|[\d,] (?:not|nicht|statt) \d"
)
_WITHDRAWS = re.compile(
    r"\b(?:disregard|ignore|retracted|withdrawn|invalid|clotted|contaminated|(?:entered|reported|resulted) in error"
    r"|ungültig|zurückgezogen|geronnen|nicht verwertbar)\b"
)
_OF_ANOTHER_PATIENT = re.compile(r"\b(?:wrong (?:patient|blood)|mislabel[a-z]*|[a-z]*verwechs[a-z]*|falscher patient)")
_NEGATED = re.compile(r"\b(?:no|not|if|keine?|nicht|bei|wenn|falls)\b")
_NAMES_NO_TEST = re.compile(
    r"comments?|note|nb|please|this|these|all|lab|laboratory|sample|specimen|tube|report|addendum|be|been|have"
    r"|kommentar|hinweis|bemerkung|achtung|bitte|probe|material|röhrchen|befund|alle|dieser?|wurde|nachtrag"
)


@dataclass(frozen=True)
class Comment:
    line: int
    numbers: tuple[str, ...] = ()
    """The numbers that it gives in place of a result, each with its unit if it has one. A withdrawal has none."""


def comments_on(lines: Lines, rows: Sequence[Row]) -> dict[Row, Comment]:
    """Return the rows that a comment may correct or withdraw, each with the last such comment."""
    found: dict[Row, Comment] = {}
    texts = (" ".join(token.text for token in line) for line in lines)
    patterns = (_OF_ANOTHER_PATIENT, _WITHDRAWS, _CORRECTS)
    matches = (
        (number, match) for number, text in enumerate(texts) for each in patterns if (match := each.search(text))
    )
    for number, match in islice(matches, _MOST_COMMENTS):
        line, before = lines[number][:_MOST_TOKENS], match.string[: match.start()]
        named = {token.name.finding.name for token in line if token.name}
        meant = [row for row in rows if not named or row.name.finding.name in named]
        if match.re is _CORRECTS:
            numbers = _new_numbers(line)
            corrected = [row for row in meant if numbers and _may_correct(line, lines[row.line : number], row)]
            found |= dict.fromkeys(corrected, Comment(number, numbers))
            continue
        is_of_these_rows = match.re is _OF_ANOTHER_PATIENT or named or not _names_another_test(line, match)
        if is_of_these_rows and not _NEGATED.search(before):
            found |= dict.fromkeys(meant, Comment(number))
    return found


def _new_numbers(line: list[Token]) -> tuple[str, ...]:
    """Return the numbers of a correction. In “corrected on 3/4: previously 4.8” there is none, only the old result."""
    numbers = []
    for place, token in enumerate(line):
        if token.kind not in (Kind.NUMBER, Kind.RANGE):
            continue
        lead = [each for each in line[:place] if each.kind in (Kind.EARLIER, Kind.CHANGE, *FIGURES)][-1:]
        # “From 4.8 to 48” is scanned as a range, and ends in the new result. Any other range is a reference.
        is_new = "to" in token.text if token.kind is Kind.RANGE else not _introduces_old_result(lead)
        is_time = len(token.text) == 4 and any(each.text in ("at", "um") for each in line[:place][-1:])
        if is_new and not is_time:
            unit = next((each.text for each in line[place:] if each.kind is Kind.UNIT), "")
            numbers.append(f"{numbers_in(token)[-1]} {unit}".strip())
    return tuple(numbers[:_MOST_FIGURES])


def _introduces_old_result(words: list[Token]) -> bool:
    return any(word.kind is Kind.EARLIER or word.text == "from" for word in words)


def _may_correct(comment: list[Token], above: Lines, row: Row) -> bool:
    """Return whether the row stands above the comment, and the comment names it, has its unit or follows it.

    `above` has the lines from the row's own down to the one before the comment.
    """
    if not above:
        return False
    if has(comment, Kind.NAME):
        return True
    units = {token.text for token in comment if token.kind is Kind.UNIT}
    has_its_unit = any(token.text in units for token in row.all_tokens)
    between = above[1 + len(row.below) : _MOST_LINES_BETWEEN]
    return has_its_unit or not any(has(line, Kind.NUMBER, Kind.LIMIT) for line in between)


def _names_another_test(line: list[Token], withdrawal: re.Match[str]) -> bool:
    """Return whether the withdrawal is of another test, as in “INR: specimen clotted” or “disregard potassium”."""
    words = withdrawal.string[: withdrawal.start()].split()
    if withdrawal[0] in ("disregard", "ignore"):
        words += withdrawal.string[withdrawal.end() :].split()[:2]
    unknown = {token.text for token in line if token.kind is Kind.WORD and not _NAMES_NO_TEST.fullmatch(token.text)}
    return not unknown.isdisjoint(words)
