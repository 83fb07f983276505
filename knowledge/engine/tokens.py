"""The words, quoted names and signs of the rule language, and a cursor that reads them."""

import json
import re
from abc import ABC, abstractmethod
from itertools import islice
from typing import NoReturn

from knowledge.engine.errors import ParseError
from knowledge.engine.files import decode, refuse_if_too_long
from knowledge.engine.names import BARE, WORD
from knowledge.engine.suggestions import shortened
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes
from knowledge.unicode import normalize

_TOKEN = re.compile(rf'//[^\n]*|({WORD}|"(?:[^"\\\n]|\\.)*+"?|\S)')
NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
END = ""


class Cursor(ABC):
    """A position among tokens, for a parser that looks one token ahead."""

    @property
    @abstractmethod
    def next(self) -> str: ...

    @abstractmethod
    def take(self) -> str: ...

    @abstractmethod
    def fail(self, reason: str, position: int | None = None) -> NoReturn: ...

    def skip(self, *signs: str) -> bool:
        """Take the next token if it is one of these signs or keywords, in any letter case."""
        if self.next.upper() in signs:
            self.take()
            return True
        return False

    def expect(self, *signs: str) -> None:
        if not self.skip(*signs):
            self.unexpected(" / ".join(in_quotes(sign) for sign in signs))

    def unexpected(self, wanted: str) -> NoReturn:
        if self.next == END:
            self.fail(_("Expected %(wanted)s, but the text ends.") % {"wanted": wanted})
        found = shortened(self.next if self.next.isprintable() else ascii(self.next))
        self.fail(_("Expected %(wanted)s, but found “%(found)s”.") % {"wanted": wanted, "found": found})


class Tokens(Cursor):
    """A text as a list of tokens, with a position that moves as they are taken."""

    def __init__(self, text: str, file: str = "") -> None:
        refuse_if_too_long(text, file)
        self._file = file
        self._text = decode(text)
        self.items: list[str] = []
        self._lines: list[int] = []
        for number, line in enumerate(self._text.split("\n"), 1):
            if found := [token for token in _TOKEN.findall(line) if token]:
                self.items += found
                self._lines += [number] * len(found)
        self.items.append(END)
        self.position = 0

    @property
    def next(self) -> str:
        return self.items[self.position]

    @property
    def line(self) -> int:
        return self._lines[self.position]

    def take(self) -> str:
        self.position += 1
        return self.items[self.position - 1]

    def name(self) -> str:
        token = self.next
        if token.startswith('"'):
            name = self._unquote(token)
        elif BARE.match(token):
            name = normalize("NFC", token)
        else:
            self.unexpected(_("a name (in double quotes, if it holds spaces or signs)"))
        self.position += 1
        return name

    def number(self) -> float:
        if not NUMBER.fullmatch(self.next):
            self.unexpected(_("a number"))
        self.position += 1
        if self.next == "%":
            self.fail(_("Write a probability as a number from 0 to 1, such as 0.4 for 40 percent."))
        return float(self.items[self.position - 1])

    def fail(self, reason: str, position: int | None = None, *, after: bool = False) -> NoReturn:
        """Raise an error placed at a token, or just after it."""
        position = self.position if position is None else position
        if position == len(self._lines):
            position, after = position - 1, True
        if position < 0:
            raise ParseError(reason, 1, 1, self._file)
        line = self._lines[position]
        matches = _TOKEN.finditer(self._text.split("\n")[line - 1])
        match = next(islice(matches, position - self._lines.index(line), None))
        raise ParseError(reason, line, (match.end() if after else match.start()) + 1, self._file)

    def _unquote(self, token: str) -> str:
        try:
            text: str = json.loads(token, strict=False)
            text.encode()
        except ValueError:
            self.fail(_("A quoted text must end on its line, with a backslash doubled and a quote escaped."))
        return text
