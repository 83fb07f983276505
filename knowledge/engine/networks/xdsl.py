"""GeNIe's XDSL, with table, deterministic and noisy-MAX nodes. The ids of nodes and states become their names."""

import re
from collections.abc import Sequence

from knowledge.engine.networks.assembly import NoisyMax, Table
from knowledge.engine.networks.elements import Dialect, Element, Place
from knowledge.engine.suggestions import shortened
from knowledge.i18n import gettext as _

_AGRUM = re.compile(r"(?:py)?agrum\D*(\d{1,6})\.(\d{1,6})", re.IGNORECASE)
_LAST_KNOWN_AGRUM = (3, 3)
_CONVERTIBLE = ("NOISYADDER", "DEMORGAN")
"""Chance nodes whose tables are not calculated here, since there is no reference to check the result against."""


class Xdsl(Dialect):
    KEPT = {
        "CPT": ("STATE", "PARENTS", "PROBABILITIES"),
        "DETERMINISTIC": ("STATE", "PARENTS", "RESULTINGSTATES"),
        "NOISYMAX": ("STATE", "PARENTS", "STRENGTHS", "PARAMETERS"),
    }

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._tables: list[Table[Place]] = []
        self._writer: Element | None = None

    def opened(self, element: Element, ancestors: Sequence[Element]) -> None:
        if element.tag == "GENIE":
            self._writer = element
        if _among_nodes(ancestors) and element.tag in _CONVERTIBLE:
            message = _(
                "%(variable)s is a “%(kind)s” node, which cannot be read. In GeNIe, change its type to a general "
                "chance node, and save the network again."
            )
            self.fail(message % {"variable": shortened(self._id(element)), "kind": element.spelled}, element.place)
        temporal = element.tag == "DYNAMIC" and len(ancestors) == 1
        if temporal or (_among_nodes(ancestors) and element.tag not in self.KEPT):
            message = _("Only table, deterministic and noisy-MAX nodes can be read, not “%(kind)s”.")
            self.fail(message % {"kind": shortened(element.spelled)}, element.place)

    def closed(self, element: Element, ancestors: Sequence[Element]) -> None:
        if _among_nodes(ancestors):
            self._node(element)
        elif not ancestors:
            self._order_parents()

    def _node(self, node: Element) -> None:
        name = self._id(node)
        self.assembly.declare(name, [self._id(state) for state in node.all("STATE")], node.place)
        table = Table(name, self.only(node, "parents").text.split() if node.all("PARENTS") else [], node.place)
        if node.tag == "CPT":
            table.whole = self.numbers(self.only(node, "probabilities"))
        elif node.tag == "NOISYMAX":
            strengths = self.numbers(self.only(node, "strengths")) if node.all("STRENGTHS") else None
            table.noisy = NoisyMax(self.numbers(self.only(node, "parameters")), strengths)
        else:
            table.certain = self.only(node, "resultingstates").text.split()
        self.assembly.add(table)
        self._tables.append(table)

    def _id(self, element: Element) -> str:
        if not (name := element.attribute("ID")):
            self.fail(_("<%(tag)s> needs an id.") % {"tag": element.spelled}, element.place)
        return name

    def _order_parents(self) -> None:
        """Put the parents in the order that the program which saved the file meant.

        In GeNIe's tables the last parent varies fastest, and in aGrUM's the first. Only `<genie app="…">` tells which.
        """
        if not self._writer or not (agrum := _AGRUM.match(self._writer.attribute("APP"))):
            return
        if (int(agrum[1]), int(agrum[2])) > _LAST_KNOWN_AGRUM and any(len(each.parents) > 1 for each in self._tables):
            message = _("It is not known in which order this version of aGrUM writes XDSL tables. Save as BIF instead.")
            self.fail(message, self._writer.place)
        for table in self._tables:
            if table.noisy is None:
                table.parents.reverse()


def _among_nodes(ancestors: Sequence[Element]) -> bool:
    return len(ancestors) == 2 and ancestors[1].tag == "NODES"
