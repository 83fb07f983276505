"""Which figures of a row may be its result, in which unit, and what speaks against taking one unasked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from knowledge.base.catalogue import SAMPLE
from knowledge.clinical.values.lab_rows import Row
from knowledge.clinical.values.lab_samples import names_previous_column
from knowledge.clinical.values.lab_tokens import EMPTY_CELL, FIGURES, FOREIGN, Kind, Lines, Token, has, numbers_in
from knowledge.i18n import gettext as _

MOST_FIGURES = 12
_HIGHEST_UPPER_LIMIT = 10
"""Laboratories put the upper limit of CRP at 10 mg/L or lower, so in “CRP - 48” the dash is only a separator."""
_LEADS_TO_A_RESULT = (Kind.CHANGE, Kind.EARLIER, Kind.LATER)
_RELATIONS = {r"<.*=|≤": "<=", r">.*=|≥": ">=", r"<|less|below|under|unter|kleiner|bis|up": "<", "": ">"}
"""The sign for each way of writing a limit. The first pattern that matches wins, and the last matches anything."""


@dataclass(frozen=True)
class Layout:
    """What the whole report shows, and one row may not."""

    has_references: bool
    references_first: bool
    """Whether reference ranges stand to the left of their results."""
    has_previous_column: bool
    """Whether earlier results are printed beside the current ones, each with its date."""
    starts_with_a_figure: bool
    """Whether the report begins with a figure. If so, results may stand above their names."""

    @classmethod
    def of(cls, lines: Lines) -> "Layout":
        range_is_first = set()
        for line in lines:
            kinds = [token.kind for token in line if token.kind in (Kind.NUMBER, Kind.RANGE)]
            if len(kinds) == len(set(kinds)) == 2:
                range_is_first.add(kinds[0] is Kind.RANGE)
        return cls(
            has_references=any(map(_shows_a_reference, lines)),
            references_first=range_is_first == {True},
            has_previous_column=names_previous_column(lines),
            starts_with_a_figure=has(lines[0][:1], *FIGURES),
        )


def _shows_a_reference(line: list[Token]) -> bool:
    """Return whether the line shows that the report prints reference ranges.

    A line that starts with a number counts, since that may be the result which belongs to a limit above it.
    """
    has_both = has(line, Kind.LIMIT) and has(line, Kind.NUMBER) and not has(line, Kind.NAME)
    return has_both or has(line, Kind.RANGE, Kind.REFERENCE) or has(line[:1], Kind.NUMBER)


@dataclass(frozen=True)
class Figure:
    number: str
    """The number as printed, behind its sign if it is a limit such as “<5”."""
    unit: str = ""


@dataclass(frozen=True)
class Result:
    """What a row may give as its result. With one figure and no doubt, that is certain."""

    figures: tuple[Figure, ...]
    doubt: str = ""
    normal: tuple[float, ...] = ()
    """The ends of the reference range. The lower is 0 where only an upper limit is printed."""
    may_be_legend: bool = False
    """Whether the row may only explain values, as “CRP < 1: low risk” does."""


def result_of(row: Row, layout: Layout) -> Result:
    tokens = _without_scale_labels(row)
    if layout.has_previous_column:
        previous = [a for a, b in pairwise(tokens) if a.kind in FIGURES and b.kind is Kind.STAMP]
        tokens = [token for token in tokens if token not in previous]
    figures = _Figures(tokens)
    results, doubt = _choose(row, figures, layout)
    if changed := _further_results(row):
        results, doubt = [*results, *changed], _several()
    found = [
        Figure(number, unit)
        for token in results[:MOST_FIGURES]
        for number in _numbers(token)
        for unit in _units_of(token, tokens)
    ]
    if len({figure.number for figure in found}) < len(set(found)):
        doubt = doubt or _("This line has more than one unit.")
    is_legend = _may_be_legend(row, results)
    if is_legend:
        doubt = _("This may explain the values, and not be a result.")
    return Result(tuple(found), doubt or _doubt_of_place(row, results, figures, layout), figures.normal, is_legend)


def _further_results(row: Row) -> list[Token]:
    """Return the figures that the sentence goes on to give, as in “8.1, climbing to 15.2” or “8.1 at noon, 15”."""
    rest = list(takewhile(lambda token: not token.name, row.rest))
    first = next((token for token in rest if token.kind in FIGURES), None)
    return [
        token
        for last, token in pairwise([*row.tokens[-1:], *rest])
        if token.kind in FIGURES and (last.kind in _LEADS_TO_A_RESULT or (token is first and last.text == ","))
    ]


class _Figures:
    """The figures of a row, sorted by what their form and the token before them allow them to be."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.numbers: list[Token] = []
        self.limits: list[Token] = []
        """Limits such as “<5” that may be either the result or the reference."""
        self.references: list[Token] = []
        self.unclear: list[Token] = []
        """Those that are a result only if the row has no other, and then in doubt."""
        for place, token in enumerate(tokens):
            if token.kind in FIGURES:
                self._list_for(token, tokens[:place]).append(token)

    def _list_for(self, token: Token, before: Sequence[Token]) -> list[Token]:
        last = before[-1].text if before else ""
        words = [each for each in before if each.kind not in (Kind.MARK, Kind.FILLER, Kind.UNIT)]
        announced = has(words[-1:], Kind.REFERENCE)
        if token.kind is Kind.RANGE:
            ends = _sizes(token)
            is_change = any(each.text in ("from", "von") for each in before[-1:])
            return self.references if len(ends) == 2 and ends[0] < ends[1] and not is_change else self.numbers
        if token.kind is Kind.LIMIT:
            is_reference = announced or last in ("(", "[") or token.text.startswith(("bis", "up"))
            return self.references if is_reference else self.limits
        # LabCorp prints the code of its site, such as 01, between the name and the result.
        if re.fullmatch(r"0\d", token.text):
            return self.unclear
        # German laboratories print an upper limit as “-5”.
        if last and last in "-–—−" and has(before, *FIGURES) and before[-1].end == token.start:
            return self.references
        return self.numbers

    @property
    def normal(self) -> tuple[float, ...]:
        """The ends of the reference range, if the row has one."""
        upper_limits = [token for token in self.limits if self.numbers and _relation(token).startswith("<")]
        sizes = next((_sizes(token) for token in (*self.references, *upper_limits)), [])
        return tuple(sizes if len(sizes) != 1 else [0, *sizes])

    def unit_after(self, token: Token) -> str:
        """Return the unit that follows a figure before the next number does, or ""."""
        after = self.tokens[self.tokens.index(token) + 1 :]
        before_next = takewhile(lambda each: each.kind is not Kind.NUMBER, after)
        return next((each.text for each in before_next if each.kind is Kind.UNIT), "")


def _choose(row: Row, figures: _Figures, layout: Layout) -> tuple[list[Token], str]:
    """Return the figures that may be the result, and the doubt if they are not certain to be."""
    numbers, limits = figures.numbers, figures.limits
    both = [token for token in figures.tokens if token in numbers or token in limits]
    if not both:
        return figures.unclear, _("This number may be the laboratory's code.")
    if not numbers:
        return _choose_limit(row, figures, layout)
    # The same result may be printed in two units, as a percentage and as a count.
    units = [figures.unit_after(token) for token in numbers]
    if has(numbers, Kind.RANGE) or (len(numbers) > 1 and (not all(units) or len(set(units)) < len(units))):
        return both, _several()
    # The lines below a result may be a legend, whose limits say nothing.
    limits = [token for token in limits if token in row.tokens or numbers[0] not in row.tokens]
    if not limits:
        return numbers, ""
    if len(limits) > len(numbers) or figures.references or any(_relation(token)[0] == ">" for token in limits):
        return both, _several()
    is_flagged = has(figures.tokens[figures.tokens.index(numbers[0]) + 1 :][:2], Kind.FLAG)
    if both[0] is numbers[0]:
        return (both, _several()) if layout.references_first else (numbers, "")
    return (numbers, "") if layout.references_first or is_flagged else (both, _several())


def _choose_limit(row: Row, figures: _Figures, layout: Layout) -> tuple[list[Token], str]:
    """Return what `_choose` does, for a row whose only figures are limits and ranges."""
    limits, scale = figures.limits, row.name.finding.scale
    if len(limits) == 2 and not figures.references:
        value, limit = reversed(limits) if layout.references_first else limits
        # Of “<5” and “<0.6”, the lower is the limit of detection, and so the result.
        is_below = _relation(value)[0] == ">" or _sizes(value) <= _sizes(limit)
        if _relation(limit)[0] == "<" and is_below:
            return [value], ""
    if len(limits) > 1:
        return limits, _several()
    before = figures.tokens[: figures.tokens.index(limits[0])]
    in_later_column = any(token.kind is Kind.UNIT or token.text == EMPTY_CELL for token in before)
    has_detection_limit = scale is not None and scale.minimum == 0
    stands_alone = has_detection_limit and not (layout.has_references or in_later_column or row.rest or row.below)
    return limits, "" if figures.references or stands_alone else _("This may be the reference range.")


def _several() -> str:
    return _("More than one number in this line could be the result.")


def _doubt_of_place(row: Row, results: list[Token], figures: _Figures, layout: Layout) -> str:
    """Return what the words and signs round a single result say against it."""
    if not results or results[0] not in figures.tokens:
        return ""
    result, scale = results[0], row.name.finding.scale
    place = figures.tokens.index(result)
    before, after = figures.tokens[:place], [*figures.tokens[place + 1 :], *row.rest]
    last = before[-1].text
    has_unit, has_reference = row.has(Kind.UNIT), bool(figures.normal)
    if row.has(Kind.WARNING):
        return _("The laboratory may not stand by this result.")
    if re.match(r"0\d", result.text):
        return _("This number may be the laboratory's code.")
    if _has_letter_for_digit(result, before[-1], after):
        return _("A letter in this number may stand for a digit.")
    if not has_reference and result.kind is Kind.NUMBER:
        is_announced = has(before, Kind.REFERENCE)
        is_bracketed = last in ("(", "[") and not row.before
        # A dash may mark the upper limit of a finding that can be 0, as in “CRP - 5”.
        is_dashed = last in "-–—−" and scale and scale.minimum == 0
        may_be_limit = layout.has_references or _sizes(result)[0] <= _HIGHEST_UPPER_LIMIT
        if is_announced or is_bracketed or last == EMPTY_CELL or (is_dashed and may_be_limit):
            return _("This may be the reference range.")
    is_below = result not in row.tokens
    is_loose = is_below and (layout.starts_with_a_figure or not (has_unit or has_reference))
    is_counted_noun = not has_unit and has(after[:1], *FOREIGN) and not has(after[1:4], *FIGURES)
    up_to_unit = list(takewhile(lambda token: token.kind is not Kind.UNIT, figures.tokens))
    # In “CRP 12 creatinine mg/dl” the unit is another test's.
    is_foreign = has(up_to_unit if has_unit else [], *FOREIGN) or has(row.qualifiers, *FOREIGN)
    if is_foreign or is_loose or is_counted_noun or any(each.text == "/" for each in (before[-1], *after[:1])):
        return _("This may be the result of another test.")
    return ""


def _has_letter_for_digit(result: Token, last: Token, after: Sequence[Token]) -> bool:
    """Return whether a letter touches the result. Text recognition turns 14.2 into “l4.2”, and 105 into “1O5”."""
    if last.end == result.start and re.search(r"^[lio]$", last.text):
        return True
    return any(token.start == result.end and re.fullmatch(r"[oi]+\d*|l\d+", token.text) for token in after[:1])


def _may_be_legend(row: Row, results: list[Token]) -> bool:
    scale = row.name.finding.scale
    if row.has(Kind.LEGEND) or has(row.before[-4:], Kind.LEGEND):
        return True
    if not scale or row.name.finding.holds != SAMPLE or [token.kind for token in results] != [Kind.LIMIT]:
        return False
    # “Over 300, high” is beyond what the analyser measures, and “over 3, high” is a class of risk.
    is_extreme = _sizes(results[0])[0] >= scale.bounds[-2]
    is_alone = sum(token.kind in FIGURES for token in row.all_tokens) == 1
    return is_alone and not is_extreme and has([*row.tokens, *row.rest], Kind.FLAG, Kind.REFERENCE, Kind.WORD)


def _without_scale_labels(row: Row) -> list[Token]:
    """Return the row's tokens without the ends of the bar as which patient portals draw the reference range."""
    tokens = row.all_tokens
    reference = next((token for token in tokens if token.kind in (Kind.RANGE, Kind.LIMIT)), None)
    if reference is None or not row.has(Kind.REFERENCE):
        return tokens
    loose = [token for line in row.below for token in line if token.kind is Kind.NUMBER]
    labels = {end: next((token for token in loose if _sizes(token) == [end]), None) for end in _sizes(reference)}
    if not all(labels.values()) or len(loose) == len(labels) == 1:
        return tokens
    return [token for token in tokens if token not in labels.values()]


def _units_of(figure: Token, tokens: Sequence[Token]) -> list[str]:
    """Return the units that a figure may be in, or [""] if the row has none.

    A row's only unit holds for all its figures. Of several, each follows its figure, unless one leads the row.
    """
    units = list(dict.fromkeys(token.text for token in tokens if token.kind is Kind.UNIT))[:3]
    if len(units) > 1 and figure in tokens:
        first = next(token for token in tokens if token.kind in (Kind.UNIT, Kind.NUMBER, Kind.LIMIT, Kind.RANGE))
        if first.kind is not Kind.UNIT and (own := _Figures(tokens).unit_after(figure)):
            return [own]
    return units or [""]


def _numbers(token: Token) -> list[str]:
    """Return each result that a figure may stand for. What looks like a range may be two results."""
    if token.kind is Kind.LIMIT:
        return [_relation(token) + numbers_in(token)[0]]
    if token.kind is Kind.RANGE:
        return numbers_in(token)[:3]
    # A site's code may be glued to the result, as in “0148”.
    return [token.text[2:] if re.match(r"0\d\d", token.text) else token.text]


def _relation(limit: Token) -> str:
    return next(relation for pattern, relation in _RELATIONS.items() if re.match(pattern, limit.text))


def _sizes(token: Token) -> list[float]:
    """Return the numbers of a token, well enough to compare them: three digits after a sign are thousands."""
    ungrouped = (re.sub(r"(?<!^0)[.,'’](?=\d{3}(?!\d))", "", number) for number in numbers_in(token))
    return [float(".".join(re.split(r"\D", number)[:2])) for number in ungrouped]
