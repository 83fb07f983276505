"""XMLBIF 0.3. It is read with expat itself, which knows where each element stands."""

import unicodedata
from array import array
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from knowledge.engine.errors import ParseError
from knowledge.engine.networks.assembly import Assembly, Numbers, Table
from knowledge.engine.networks.network import Network
from knowledge.engine.suggestions import shortened
from knowledge.engine.tokens import NUMBER
from knowledge.i18n import gettext as _

Place = tuple[int, int]

_MAX_DEPTH = 20
_MAX_DECLARED_ATTRIBUTES = 100
_KEPT = {"VARIABLE": ("NAME", "OUTCOME"), "DEFINITION": ("FOR", "GIVEN", "TABLE")}


@dataclass
class _Element:
    tag: str
    place: Place
    pieces: list[str] = field(default_factory=list)
    children: list["_Element"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return unicodedata.normalize("NFC", "".join(self.pieces).strip())


def read_xmlbif(data: bytes | str, file: str) -> Network:
    return _Reader(file).read(data)


class _Reader:
    def __init__(self, file: str) -> None:
        self._file = file
        self._assembly: Assembly[Place] = Assembly(self._fail)
        self._open: list[_Element] = []
        self._networks = self._declared_attributes = 0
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
            self._fail(_("This is not well-formed XML (%(problem)s).") % {"problem": problem}, self._here())
        return self._assembly.network((1, 1))

    def _here(self) -> Place:
        return self._parser.CurrentLineNumber, self._parser.CurrentColumnNumber + 1

    def _fail(self, reason: str, place: Place) -> NoReturn:
        raise ParseError(reason, *place, self._file)

    def _refuse_definitions(self, *_details: object) -> None:
        self._fail(_("XML that defines entities, or attributes in bulk, is not read."), self._here())

    def _count_attribute(self, *_details: object) -> None:
        self._declared_attributes += 1
        if self._declared_attributes > _MAX_DECLARED_ATTRIBUTES:
            self._refuse_definitions()

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        element = _Element(tag.upper(), self._here())
        self._networks += element.tag == "NETWORK"
        older = element.tag in ("PROBABILITY", "VALUE")
        if older or self._networks > 1 or len(self._open) > _MAX_DEPTH or not (self._open or element.tag == "BIF"):
            message = _("<%(tag)s> does not belong here in an XMLBIF 0.3 file with one network.")
            self._fail(message % {"tag": shortened(tag)}, element.place)
        kind = next((value for name, value in attributes.items() if name.upper() == "TYPE"), "nature")
        if element.tag == "VARIABLE" and kind.lower() not in ("nature", "chance", "discrete"):
            message = _("Only discrete chance nodes can be read, not “%(kind)s”.")
            self._fail(message % {"kind": shortened(kind)}, element.place)
        if self._open and element.tag in _KEPT.get(self._open[-1].tag, ()):
            self._open[-1].children.append(element)
        self._open.append(element)

    def _end(self, _tag: str) -> None:
        element = self._open.pop()
        if element.tag == "VARIABLE":
            self._assembly.declare(self._only(element, "NAME").text, _texts(element, "OUTCOME"), element.place)
        elif element.tag == "DEFINITION":
            child, numbers = self._only(element, "FOR").text, self._numbers(self._only(element, "TABLE"))
            self._assembly.add(Table(child, _texts(element, "GIVEN"), element.place, numbers))

    def _only(self, parent: _Element, tag: str) -> _Element:
        found = [child for child in parent.children if child.tag == tag]
        if len(found) != 1:
            self._fail(
                _("<%(parent)s> needs exactly one <%(tag)s>.") % {"parent": parent.tag, "tag": tag}, parent.place
            )
        return found[0]

    def _numbers(self, table: _Element) -> Numbers[Place]:
        values = array("d")
        for word in table.text.split():
            if not NUMBER.fullmatch(word):
                self._fail(
                    _("“%(word)s” is not a number with a decimal point.") % {"word": shortened(word)}, table.place
                )
            values.append(float(word))
        return Numbers(values, [table.place] * len(values), table.place)


def _texts(parent: _Element, tag: str) -> list[str]:
    return [child.text for child in parent.children if child.tag == tag]
