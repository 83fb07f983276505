"""The rows of a report: each mention of a finding, with the tokens that belong to it.

    row = qualifier* name (qualifier | name)* (number | limit | range | unit | flag | stamp | filler)*

A row ends where a sentence ends or another test begins. It goes on in the lines below while these name no test.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise, takewhile

from knowledge.clinical.values import unit_named
from knowledge.clinical.values.lab_tokens import FIGURES, FOREIGN, Kind, Lines, Name, Token, has

_BELOW_A_NAME = (*FIGURES, Kind.UNIT, Kind.FLAG, Kind.REFERENCE, Kind.FILLER, Kind.MARK, Kind.WARNING, Kind.LATER)
_MOST_LINES_BELOW = 10
_MOST_TOKENS = 60
"""Far more than any result needs. Weighing a row's figures against each other takes quadratic time."""
_WITH = ("with", "w/", "mit")
_COMMA = Token(Kind.MARK, ",")
"""A comma that the reader inserts. It is told from a printed one by identity, and always ends a name."""


@dataclass(eq=False)
class Row:
    name: Name
    line: int
    """The index of the line in which the name stands."""
    before: list[Token]
    """What stands before the name in its line."""
    qualifiers: list[Token]
    """The words round the name, and the name itself."""
    tokens: list[Token] = field(default_factory=list)
    """From the first figure or unit to the end of the row's part of the line."""
    rest: list[Token] = field(default_factory=list)
    """What follows in the same sentence."""
    below: list[list[Token]] = field(default_factory=list)
    """The lines below that name no test, and so continue this row."""
    is_cut: bool = False
    """Whether tokens were dropped because there were too many."""

    @property
    def all_tokens(self) -> list[Token]:
        return [*self.qualifiers, *self.tokens, *(token for line in self.below for token in line)]

    def has(self, *kinds: Kind) -> bool:
        return any(token.kind in kinds for token in self.all_tokens)


def rows_of(lines: Lines) -> Iterator[Row]:
    for number, line in enumerate(lines):
        tokens, place = _names_first(line), 0
        while place < len(tokens):
            if tokens[place].kind is not Kind.NAME:
                place += 1
                continue
            row, place = _row_at(tokens, place, number)
            if not has(tokens[place:], Kind.NAME, *FIGURES):
                row.below = list(takewhile(_names_no_test, lines[number + 1 : number + 1 + _MOST_LINES_BELOW]))
            yield _within_limit(row)


def _within_limit(row: Row) -> Row:
    """Return the row with no more than `_MOST_TOKENS` after its name."""
    sizes = list(accumulate(map(len, row.below), initial=len(row.tokens)))
    if sizes[-1] <= _MOST_TOKENS:
        return row
    below = [line for line, size in zip(row.below, sizes[1:], strict=True) if size <= _MOST_TOKENS]
    return replace(row, tokens=row.tokens[:_MOST_TOKENS], below=below, is_cut=True)


def _row_at(tokens: list[Token], start: int, line: int) -> tuple[Row, int]:
    """Return the row whose name stands at `start`, and the place where it ends."""
    first = tokens[start].name
    assert first
    names, place = [first], start + 1
    while place < len(tokens) and tokens[place].kind not in FIGURES and not _ends_name(tokens, place, first):
        names += filter(None, [tokens[place].name])
        place += 1
    # “Segs + bands” are the whole again.
    parts = {name.part for name in names if name.part}
    name = Name(first.finding, parts.pop() if len(parts) == 1 else None)
    row = Row(name, line, tokens[:start], [*_leading(tokens[:start]), *tokens[start:place]])
    sentence = _first_sentence(tokens[place:])
    own = list(takewhile(lambda token: token.kind is not Kind.NAME, sentence))
    if own and own[0].kind in FIGURES:
        row.tokens = _until_another_test([_as_unit(token, name) for token in own])
    row.rest = sentence[len(row.tokens) :]
    return row, place + len(row.tokens)


def _first_sentence(tokens: list[Token]) -> list[Token]:
    """Return the tokens before the first full stop. That of an abbreviation, as in “Ref. 4-10”, becomes a comma."""
    sentence: list[Token] = []
    for token in tokens:
        if token.text != ".":
            sentence.append(token)
        elif token is not tokens[-1] and has(sentence[-1:], Kind.REFERENCE, Kind.FILLER):
            sentence.append(_COMMA)
        else:
            break
    return sentence


def _ends_name(tokens: list[Token], place: int, first: Name) -> bool:
    """Return whether the token at `place` is no longer a part of the name that began with `first`."""
    token = tokens[place]
    if token is _COMMA:
        return True
    if token.name:
        # In “neutrophils/leukocytes” the second name only says what the first is a percentage of.
        total = first.finding.scale.share_of if first.finding.scale else None
        return token.name.finding.name not in (first.finding.name, total)
    # In “mostly neutrophils, 10% lymphocytes” the number is another test's.
    ahead = tokens[place + 1 : place + 4]
    is_anothers = len(ahead) == 3 and ahead[1].text == "%" and _names_a_share(ahead[2])
    return token.text in (",", "and", "und") and is_anothers


def _leading(before: list[Token]) -> list[Token]:
    """Return the words that stand directly before a name, in their order."""
    words: list[Token] = []
    for token in reversed(before):
        if token.kind in (Kind.NAME, Kind.STAMP, *FIGURES) or token.text in (",", ";", ":", ".", *_WITH):
            break
        # A unit or a flag after a figure closes the test before.
        if token.kind in (Kind.UNIT, Kind.FLAG) and has(before, *FIGURES):
            break
        words.insert(0, token)
    return words


def _as_unit(token: Token, name: Name) -> Token:
    """Return a word such as “k” or “percent” as a unit, if the finding has a unit of that spelling."""
    scale = name.finding.scale
    is_unit = token.kind in (Kind.WORD, Kind.FILLER) and scale and unit_named(scale, token.text)
    return Token(Kind.UNIT, token.text, token.start) if is_unit else token


def _until_another_test(tokens: list[Token]) -> list[Token]:
    """Return the tokens before the next test.

    An unknown word begins another test if a comma precedes it or a number follows it. Otherwise it is a remark.
    """
    for place, token in enumerate(tokens):
        if token.kind in FOREIGN:
            after_comma = any(each.text in (",", ";") for each in tokens[:place])
            return tokens[:place] if after_comma or has(tokens[place:], Kind.NUMBER) else tokens
    return tokens


def _names_no_test(line: list[Token]) -> bool:
    """Return whether the line holds only what can follow a test's name.

    A flagged result may be followed by a remark, but “25-OH vitamin D 30” and “12% lymphocytes” are other tests.
    """
    known = list(takewhile(lambda token: token.kind in _BELOW_A_NAME, line))
    remark = line[len(known) :]
    if not remark:
        return True
    is_result = has(known, Kind.NUMBER) and has(known, Kind.FLAG, Kind.RANGE)
    return is_result and not has(remark, Kind.NAME, *FIGURES)


def _names_first(tokens: list[Token]) -> list[Token]:
    """Return “82% neutrophils, 12% lymphocytes” as “neutrophils 82%, lymphocytes 12%”.

    The first percentage of a line shows on which side the names stand.
    """
    starts = [place for place, (a, b) in enumerate(pairwise(tokens)) if a.kind is Kind.NUMBER and b.text == "%"]
    if not starts or not _precedes_its_name(tokens, starts[0]):
        return tokens
    turned = tokens[: starts[0]]
    for start, end in pairwise([*starts, len(tokens)]):
        figure, after = tokens[start : start + 2], tokens[start + 2 : end]
        words = list(takewhile(lambda token: _names_a_share(token) or token.text in ("abs", "total"), after))
        turned += [_COMMA, *words, *figure, _COMMA, *after[len(words) :]] if words else [*figure, *after]
    return turned


def _precedes_its_name(tokens: list[Token], start: int) -> bool:
    """Return whether the percentage at `start` belongs to the name after it, since none before it can claim it."""
    if not any(map(_names_a_share, tokens[start + 2 : start + 3])):
        return False
    for token in reversed(tokens[:start]):
        if token.text in (",", ";", *_WITH) or token.kind in (*FIGURES, Kind.NAME, *FOREIGN):
            return not _names_a_share(token) and token.kind is not Kind.RANGE
    return True


def _names_a_share(token: Token) -> bool:
    """Return whether the token may name a test that is given as a percentage, as any unknown word may."""
    scale = token.name.finding.scale if token.name else None
    return token.kind in FOREIGN or bool(scale and scale.unit == "%")
