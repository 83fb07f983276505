"""What the rest of a report says about a row: whether it is of blood, and of the newest sample."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from knowledge.clinical.values.lab_rows import Row
from knowledge.clinical.values.lab_tokens import FIGURES, Kind, Lines, Token, has

ONE_SAMPLE_MINUTES = 120
"""The tubes of one visit to the bedside are stamped within this time."""
_LONGEST_HEADING = 8
"""A line with more unknown words than this is a sentence."""
_NO_YEAR = 4
"""The year of a date that is printed without one. It is a leap year, so that it has every day."""
_OF_THE_PATIENT = re.compile(
    r"\?|[a-z]*diagnos(?:e|en|is)|frage[a-z]*|indi[ck]ation|clinical|details|history|anamnese|reason|verdacht"
    r"|patient(?:in)?|infe[ck]t[a-z]*|tract|comment|kommentar|note|hinweis"
)
"""Words of a line about the patient, such as “Indication: urinary infection?”. Such a line heads no results."""
_RESULT_IN_WORDS = re.compile(r"neg[a-z]*|pos[a-z]*|unauffällig|clear|sent|ordered")
_SPECIMEN_LABEL = re.compile(r"[a-z]*material|specimen|source|sample|probe")
_SAMPLING = re.compile(r"coll[a-z]*|drawn|taken|sampled?|specimen|[a-z]*(?:ab|ent)n(?:ahme|ommen)[a-z]*")
_PROCESSING = re.compile(r"receiv.*|.*eingang.*|report.*|resulted|print.*|.*druck.*|befund.*|verif.*|order.*|auftrag.*")
_UNLABELLED = ("", "date", "datum", "time", "zeit", "on", "am", "vom")
_OF_BIRTH = ("dob", "birth", "born", "geb", "geboren", "geburtsdatum")
_MONTHS = ("jan", "feb", "m[aä]r", "apr", "ma[iy]", "jun", "jul", "aug", "sep", "o[ck]t", "nov", "de[cz]")


class Specimen(IntEnum):
    """What a row's result was measured in. The higher the value, the less likely that is blood."""

    BLOOD = 0
    MENTIONED = 1
    """Another specimen is spoken of, so a value that could be a urine count may be one."""
    URINE = 2
    OTHER = 3


def specimens(lines: Lines, rows: Sequence[Row]) -> list[Specimen]:
    """Return the specimen of each row, by the last heading above it and by its own line."""
    own_lines = {row.line for row in rows if row.has(*FIGURES)}
    state, states = Specimen.BLOOD, []
    for number, line in enumerate(lines):
        states.append(state)
        state = _specimen_below(line, state, is_heading=number not in own_lines)
    named_below = _specimen_in_footer(lines[max(own_lines, default=0) + 1 :])
    return [max(_specimen_in_line(row, states[row.line]), named_below) for row in rows]


def _specimen_in_footer(footer: Lines) -> Specimen:
    """Return the specimen that the lines after the last row speak of. Some systems name it under its results."""
    named_below = Specimen.BLOOD
    # A test of urine that follows without a heading, such as nitrite, belongs to the same section.
    for line in footer[:3]:
        if len(line) < 2:
            break
        if has(line[:1], Kind.SPECIMEN) and not re.search("urin|harn|^u", line[0].text):
            named_below = Specimen.MENTIONED
    if footer and footer[-1] and _SPECIMEN_LABEL.fullmatch(footer[-1][0].text):
        named_below = max(named_below, _specimen_below(footer[-1], Specimen.BLOOD, is_heading=True))
    return named_below


def _named(token: Token) -> Specimen:
    return Specimen.URINE if re.search(r"^u|urin|harn|msu|sedim|dip|streifen", token.text) else Specimen.OTHER


def _specimen_below(line: list[Token], state: Specimen, *, is_heading: bool) -> Specimen:
    """Return the specimen of the lines below this one. `state` is that of the lines above it."""
    # “Serum hCG negative” is one test, and neither ends a section of urine nor begins one.
    if has(line, Kind.UNIT, Kind.LIMIT) or any(_RESULT_IN_WORDS.fullmatch(token.text) for token in line):
        is_heading = False
    other = next((token for token in line if token.kind is Kind.SPECIMEN), None)
    if other is None:
        return Specimen.BLOOD if is_heading and has(line, Kind.BLOOD) else state
    if any(_OF_THE_PATIENT.fullmatch(token.text) for token in line):
        return state
    is_short = sum(token.kind is Kind.WORD for token in line) <= _LONGEST_HEADING
    if is_heading and is_short and not has(line, Kind.BLOOD):
        return max(state, _named(other))
    return max(state, Specimen.MENTIONED)


def _specimen_in_line(row: Row, state: Specimen) -> Specimen:
    """Return the row's specimen by the words of its own line. `state` is that of the lines above it."""
    above = state
    for token in row.before:
        if token.kind is Kind.SPECIMEN:
            state = _named(token)
        elif token.kind is Kind.BLOOD:
            state = Specimen.BLOOD
        elif token.text == "." and state > above:
            state = max(above, Specimen.MENTIONED)
    if row.has(Kind.SPECIMEN):
        return Specimen.OTHER
    return Specimen.BLOOD if has(row.qualifiers, Kind.BLOOD) else state


def maybe_earlier(lines: Lines, rows: Sequence[Row], of_blood: Sequence[Row]) -> list[bool]:
    """Return for each row whether it may belong to another sample than the newest of those `of_blood`."""
    own_lines = {row.line for row in rows}
    state, under_heading = False, []
    for number, line in enumerate(lines):
        under_heading.append(state)
        if number not in own_lines:
            state = _heads_earlier(line, lines[number - 1] if number else [], state)
    # Empty cells vanish when a table is copied, so a row with one result does not show its column.
    in_columns = not names_previous_column(lines) and _has_columns_of_results(lines)
    return [
        under_heading[row.line] or by_stamp or _said_to_be_earlier(row) or (in_columns and not row.before)
        for row, by_stamp in zip(rows, _earlier_by_stamp(lines, rows, of_blood), strict=True)
    ]


def names_previous_column(lines: Lines) -> bool:
    """Return whether earlier results are printed with their date, which tells them from the current ones."""
    return any(map(_is_dated_previous_column, lines))


def _is_dated_previous_column(line: list[Token]) -> bool:
    return "previous result and date" in " ".join(token.text for token in line)


def _said_to_be_earlier(row: Row) -> bool:
    """Return whether a word such as “yesterday” stands in the row's sentence, and no “now” cancels it."""
    said = [token.kind for token in row.before if token.kind in (Kind.EARLIER, Kind.LATER)]
    if said and said[-1] is Kind.EARLIER:
        return True
    return row.has(Kind.EARLIER) or (not said and has(row.rest, Kind.EARLIER))


def _heads_earlier(line: list[Token], above: list[Token], state: bool) -> bool:
    """Return whether the lines below this one may be earlier results. `state` says that of the lines above it."""
    if _is_dated_previous_column(line) or any(_OF_THE_PATIENT.fullmatch(token.text) for token in line):
        return state
    if _heads_columns(line, above):
        return True
    if has(line, *FIGURES) or sum(token.kind is Kind.WORD for token in line) > _LONGEST_HEADING:
        return state
    return has(line, Kind.EARLIER) or (state and not has(line, Kind.LATER))


def _heads_columns(line: list[Token], above: list[Token]) -> bool:
    """Return whether the line heads a column for each of several samples.

    Dates or numbered days side by side do, unless the line above calls them times of receipt, printing and the like.
    """
    text = " ".join(token.text for token in line)
    if re.search(r"\b(day|tag) ?\d+ \1 ?\d|(?:^| )\d\d?\.\d\d? \. \d\d?\.\d\d?(?: \.)?$", text):
        return True
    if any(_PROCESSING.fullmatch(token.text) for token in above) and not has(above, Kind.STAMP):
        return False
    row = [*above, *line] if all(token.kind is Kind.STAMP for token in (*above, *line)) else line
    neighbours = [(a.text, b.text) for a, b in pairwise(row) if a.kind is b.kind is Kind.STAMP]
    # A date that is followed by a time is one moment.
    return any(":" in first or ":" not in second for first, second in neighbours)


def _has_columns_of_results(lines: Lines) -> bool:
    """Return whether tests have several results side by side.

    One line with two whole numbers proves nothing: the first may belong to the name, as in “CA 125”.
    """
    evidence = 0
    for line in lines:
        first = next((place for place, token in enumerate(line) if token.kind in FIGURES), 0)
        if not first or has(line[first:], Kind.NAME, Kind.WORD, Kind.EARLIER, Kind.CHANGE, Kind.STAMP):
            continue
        # Neither a site's code, such as 01, nor an upper limit that is printed as “-5” is a result.
        unsigned = [token for last, token in pairwise(line) if last.text != "-" or last.end < token.start]
        numbers = [token.text for token in unsigned if token.kind is Kind.NUMBER and not re.match(r"0\d", token.text)]
        units = {token.text for token in line if token.kind is Kind.UNIT}
        if len(numbers) > 1 and len(units) <= 1 and has(line, Kind.UNIT, Kind.RANGE):
            if has(line, Kind.NAME) or not any(map(str.isdigit, numbers[-2:])):
                return True
            evidence += len(numbers[-1]) == len(numbers[-2])
    return evidence > 1


def _earlier_by_stamp(lines: Lines, rows: Sequence[Row], of_blood: Sequence[Row]) -> list[bool]:
    """Return for each row whether its date or time may precede that of a row `of_blood`.

    Only stamps with the same label are compared, so a birth date or the time of the order is no second sample.
    """
    stamps: dict[str, list[tuple[int, int, str]]] = defaultdict(list)
    for number, line in enumerate(lines):
        for place, token in enumerate(line):
            if token.kind is Kind.STAMP:
                label = _label(line[max(0, place - 6) : place])
                if label not in _OF_BIRTH:
                    stamps[label].append((number, token.start, token.text))
    earlier = [False] * len(rows)
    # The times of sampling decide. If the report has none, the three commonest labels stand in for them.
    series = [stamps[""]] if stamps[""] else sorted(stamps.values(), key=len)[-3:]
    for found in series:
        if len({text for _line, _start, text in found}) < 2:
            continue
        own = [_stamp_of(row, found) for row in rows]
        # Where a row has no stamp above it, the stamps may stand below their results.
        compared = {text for row, text in zip(rows, own, strict=True) if row in of_blood}
        if not all(own):
            compared = {text for _line, _start, text in found[:20]}
        outdated = {text for text in {*own, *compared} - {""} if any(_may_precede(text, each) for each in compared)}
        for place, text in enumerate(own):
            earlier[place] |= text in outdated or (bool(outdated) and not all(own))
    return earlier


def _label(before: list[Token]) -> str:
    """Return the word that says what a stamp is the time of. It is empty for the time of sampling."""
    for token in reversed(before):
        if token.kind in (Kind.NAME, Kind.STAMP, Kind.BLOOD, *FIGURES) or _SAMPLING.fullmatch(token.text):
            break
        if token.kind is not Kind.MARK and token.text not in _UNLABELLED:
            return "" if token.kind in (Kind.UNIT, Kind.FLAG) else token.text
    return ""


def _stamp_of(row: Row, found: list[tuple[int, int, str]]) -> str:
    """Return the row's own stamp, or else the last one before it. `found` has each stamp's line, start and text."""
    own = [token.text for token in row.all_tokens if token.kind is Kind.STAMP]
    here = (row.line, max(token.start for token in row.qualifiers))
    return own[0] if own else next((text for line, start, text in reversed(found) if (line, start) < here), "")


def _may_precede(stamp: str, other: str) -> bool:
    """Return whether `stamp` may be of an earlier sample than `other`. A date such as 03/04 is read both ways."""
    (days, time), (other_days, other_time) = _moment(stamp), _moment(other)
    minutes = other_time - time if time is not None and other_time is not None else 0
    if not days or not other_days:
        return abs(minutes) > ONE_SAMPLE_MINUTES
    both = [(days[order], other_days[order]) for order in days.keys() & other_days.keys()]
    return not both or any(24 * 60 * _days_between(*pair) + minutes > ONE_SAMPLE_MINUTES for pair in both)


def _days_between(day: date, other: date) -> int:
    """Return how many days `other` is after `day`. Without a year they are taken to be as close as they can be."""
    if _NO_YEAR not in (day.year, other.year):
        return (other - day).days
    return ((other.replace(year=_NO_YEAR) - day.replace(year=_NO_YEAR)).days + 183) % 366 - 183


@lru_cache(maxsize=256)
def _moment(stamp: str) -> tuple[dict[str, date], int | None]:
    """Return the day for each order of day and month that is possible, and the minute of the day."""
    clock = re.search(
        r"(\d\d?):(\d\d)(?::\d\d)? ?([ap]m)?| ([0-2]\d)([0-5]\d)$(?<![a-z,] \d{4})(?<! \d\d \d{4})", stamp
    )
    minute = None
    if clock:
        hour = int(clock[1] or clock[4])
        if clock[3]:
            hour = hour % 12 + (12 if clock[3] == "pm" else 0)
        minute = 60 * hour + int(clock[2] or clock[5])
    text = stamp[: clock.start()] if clock else stamp
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    month = next((number for number, name in enumerate(_MONTHS, start=1) if re.search(name, text)), None)
    if month:
        numbers.insert(1, month)
    elif numbers and numbers[0] > 31:
        numbers.reverse()
    if len(numbers) < 2:
        return {}, minute
    first, second, year = [*numbers, _NO_YEAR][:3]
    year += 2000 if len(numbers) > 2 and year < 100 else 0
    swapped = (second, first) if re.match(r"\d\d?[/-]\d", text) else (first, second)
    days = {}
    for order, (day, month) in {"day first": (first, second), "month first": swapped}.items():
        with suppress(ValueError):
            days[order] = date(year, month, day)
    return days, minute
