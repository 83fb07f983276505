"""Reads BIF and Hugin text one token at a time, so that memory goes only to what is kept."""

import re
from array import array
from typing import NoReturn

from knowledge.engine.errors import ParseError
from knowledge.engine.networks.assembly import Numbers
from knowledge.engine.tokens import END, NUMBER, Cursor
from knowledge.i18n import gettext as _
from knowledge.unicode import normalize


class Scanner(Cursor):
    """A cursor over a text. `place` is the next token's offset, and `comment` and `word` are regular expressions."""

    def __init__(self, text: str, file: str, comment: str, word: str) -> None:
        self._text, self._file = text, file
        self._pattern = re.compile(rf'(?:\s|{comment})*+(?:({word})|("(?:[^"\\]|\\.)*+")|(.)|\Z)', re.DOTALL)
        self._end = self.place = 0
        self._token, self._is_name = END, False
        self.take()

    @property
    def next(self) -> str:
        return self._token

    def take(self) -> str:
        taken = self._token
        match = self._pattern.match(self._text, self._end)
        if match and match.lastindex:
            self.place, self._end = match.span(match.lastindex)
            self._token, self._is_name = match[match.lastindex], match.lastindex < 3
        else:
            self.place, self._token, self._is_name = self._end, END, False
        if self._token == '"':
            self.fail(_("This quotation mark is never closed."))
        return taken

    def ahead(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Return the match that starts at the next token, without taking anything."""
        return pattern.match(self._text, self.place)

    def move_past(self, match: re.Match[str]) -> None:
        self._end = match.end()
        self.take()

    @property
    def at_name(self) -> bool:
        return self._is_name

    def name(self) -> str:
        if not self._is_name:
            self.unexpected(_("a name"))
        name = self.take()
        return normalize("NFC", re.sub(r'\\(["\\])', r"\1", name[1:-1]) if name[0] == '"' else name)

    def numbers(self, *between: str) -> Numbers[int]:
        """Read the numbers up to a semicolon, passing over the signs `between` them."""
        start, values, places = self.place, array("d"), array("q")
        while self._token != ";":
            if self._token not in between:
                if not NUMBER.fullmatch(self._token):
                    self.unexpected(_("a number or “;”"))
                values.append(float(self._token))
                places.append(self.place)
            self.take()
        self.take()
        return Numbers(values, places, start)

    def skip_statement(self) -> None:
        while not self.skip(";"):
            if self._token == END:
                self.expect(";")
            self.take()

    def fail(self, reason: str, position: int | None = None) -> NoReturn:
        offset = self.place if position is None else position
        line, column = self._text.count("\n", 0, offset) + 1, offset - self._text.rfind("\n", 0, offset)
        raise ParseError(reason, line, column, self._file)
