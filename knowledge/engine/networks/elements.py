"""What the XML formats share. They are read with expat itself, which knows where each element stands."""

import re
from abc import ABC, abstractmethod
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from knowledge.engine.errors import ParseError
from knowledge.engine.networks.assembly import Assembly, Numbers
from knowledge.engine.networks.network import Network
from knowledge.engine.suggestions import shortened
from knowledge.engine.tokens import NUMBER
from knowledge.i18n import gettext as _
from knowledge.unicode import normalize

Place = tuple[int, int]

_MAX_DEPTH = 50
_MAX_DECLARED_ATTRIBUTES = 100
_WORD = re.compile(r"\S+")


@dataclass
class Element:
    """`tag` and the attributes' names are in capitals; `spelled` is the tag as the file has it."""

    tag: str
    spelled: str
    attributes: dict[str, str]
    place: Place
    pieces: list[str] = field(default_factory=list)
    children: list["Element"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return normalize("NFC", "".join(self.pieces).strip())

    def attribute(self, name: str) -> str:
        return normalize("NFC", self.attributes.get(name, "").strip())

    def all(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]


class Dialect(ABC):
    """The reader of one XML format, which is told of each element as it opens and closes.

    `KEPT` lists, by tag, the children that an element keeps. All others are dropped, to save memory.
    """

    KEPT: Mapping[str, Sequence[str]]

    def __init__(self, file: str) -> None:
        self._file = file
        self.assembly: Assembly[Place] = Assembly(self.fail)

    @abstractmethod
    def opened(self, element: Element, ancestors: Sequence[Element]) -> None: ...

    @abstractmethod
    def closed(self, element: Element, ancestors: Sequence[Element]) -> None: ...

    def fail(self, reason: str, place: Place) -> NoReturn:
        raise ParseError(reason, *place, self._file)

    def only(self, parent: Element, tag: str) -> Element:
        if len(found := parent.all(tag.upper())) != 1:
            facts = {"parent": parent.spelled, "tag": tag}
            self.fail(_("<%(parent)s> needs exactly one <%(tag)s>.") % facts, parent.place)
        return found[0]

    def numbers(self, table: Element) -> Numbers[Place]:
        values = array("d")
        for word in _WORD.finditer(table.text):
            if not NUMBER.fullmatch(word[0]):
                message = _("“%(word)s” is not a number with a decimal point.")
                self.fail(message % {"word": shortened(word[0])}, table.place)
            values.append(float(word[0]))
        return Numbers(values, [table.place] * len(values), table.place)


def read_xml(data: bytes | str, file: str, dialects: Mapping[str, type[Dialect]]) -> Network:
    """Return the network in an XML file. `dialects` has the reader for each outermost tag."""
    return _Reader(file, dialects).read(data)


class _Reader:
    _dialect: Dialect

    def __init__(self, file: str, dialects: Mapping[str, type[Dialect]]) -> None:
        self._file, self._dialects = file, dialects
        self._open: list[Element] = []
        self._declared_attributes = 0
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = lambda text: self._open[-1].pieces.append(text)
        # Entities and default attributes are how a small file grows huge, or names other files.
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_definitions
        parser.AttlistDeclHandler = self._count_attribute

    def read(self, data: bytes | str) -> Network:
        try:
            self._parser.Parse(data, True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            # The last two come from an encoding that expat cannot use.
            problem = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else shortened(str(error))
            self._fail(_("This is not well-formed XML (%(problem)s).") % {"problem": problem})
        return self._dialect.assembly.network((1, 1))

    def _here(self) -> Place:
        return self._parser.CurrentLineNumber, self._parser.CurrentColumnNumber + 1

    def _fail(self, reason: str) -> NoReturn:
        raise ParseError(reason, *self._here(), self._file)

    def _refuse_definitions(self, *_details: object) -> None:
        self._fail(_("XML that defines entities, or attributes in bulk, is not read."))

    def _count_attribute(self, *_details: object) -> None:
        self._declared_attributes += 1
        if self._declared_attributes > _MAX_DECLARED_ATTRIBUTES:
            self._refuse_definitions()

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag.upper(), tag, {name.upper(): value for name, value in attributes.items()}, self._here())
        if len(self._open) > _MAX_DEPTH or not (self._open or element.tag in self._dialects):
            self._fail(_("<%(tag)s> does not belong here in an XMLBIF or XDSL file.") % {"tag": shortened(tag)})
        if not self._open:
            self._dialect = self._dialects[element.tag](self._file)
        elif element.tag in self._dialect.KEPT.get(self._open[-1].tag, ()):
            self._open[-1].children.append(element)
        self._dialect.opened(element, self._open)
        self._open.append(element)

    def _end(self, _tag: str) -> None:
        self._dialect.closed(self._open.pop(), self._open)
