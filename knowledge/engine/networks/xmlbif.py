"""XMLBIF 0.3."""

from collections.abc import Sequence

from knowledge.engine.networks.assembly import Table
from knowledge.engine.networks.elements import Dialect, Element
from knowledge.engine.suggestions import shortened
from knowledge.i18n import gettext as _


class XmlBif(Dialect):
    KEPT = {"VARIABLE": ("NAME", "OUTCOME"), "DEFINITION": ("FOR", "GIVEN", "TABLE")}
    _networks = 0

    def opened(self, element: Element, ancestors: Sequence[Element]) -> None:
        self._networks += element.tag == "NETWORK"
        older = element.tag in ("PROBABILITY", "VALUE")
        if older or self._networks > 1:
            message = _("<%(tag)s> does not belong here in an XMLBIF 0.3 file with one network.")
            self.fail(message % {"tag": shortened(element.spelled)}, element.place)
        kind = element.attributes.get("TYPE", "nature")
        if element.tag == "VARIABLE" and kind.lower() not in ("nature", "chance", "discrete"):
            message = _("Only discrete chance nodes can be read, not “%(kind)s”.")
            self.fail(message % {"kind": shortened(kind)}, element.place)

    def closed(self, element: Element, ancestors: Sequence[Element]) -> None:
        if element.tag == "VARIABLE":
            values = [outcome.text for outcome in element.all("OUTCOME")]
            self.assembly.declare(self.only(element, "NAME").text, values, element.place)
        elif element.tag == "DEFINITION":
            child, numbers = self.only(element, "FOR").text, self.numbers(self.only(element, "TABLE"))
            self.assembly.add(Table(child, [given.text for given in element.all("GIVEN")], element.place, numbers))
