"""Hugin's NET language, as far as it describes discrete chance nodes. Its tables hold weights of any sum."""

from collections.abc import Iterator
from itertools import pairwise

from knowledge.engine.networks.assembly import Assembly, Table
from knowledge.engine.networks.network import Network
from knowledge.engine.networks.scanner import Scanner
from knowledge.engine.suggestions import shortened
from knowledge.engine.tokens import END
from knowledge.i18n import gettext as _

COMMENT = r"%[^\n]*+"
_WORD = r'[^\s,;(){}|"=%]++'
_UNSUPPORTED = ("continuous", "decision", "utility", "function", "instance")


def read_hugin(text: str, file: str) -> Network:
    scanner = Scanner(text, file, COMMENT, _WORD)
    assembly: Assembly[int] = Assembly(scanner.fail, weights=True)
    if scanner.skip("CLASS"):
        _class(scanner, assembly)
    else:
        if scanner.skip("NET"):
            for _attribute in _attributes(scanner):
                scanner.skip_statement()
        while scanner.next != END:
            if not _element(scanner, assembly):
                scanner.unexpected("“node” / “potential”")
    return assembly.network(0)


def _class(scanner: Scanner, assembly: Assembly[int]) -> None:
    """Hugin's editor wraps a network in a class, whose attributes stand among its nodes."""
    scanner.name()
    scanner.expect("{")
    while not scanner.skip("}"):
        if not _element(scanner, assembly):
            scanner.name()
            scanner.expect("=")
            scanner.skip_statement()
    if scanner.next.lower() == "class":
        scanner.fail(_("Only a file with one class can be read. Save the network that they make as a flat net."))
    if scanner.next != END:
        scanner.unexpected(_("the end of the file"))


def _element(scanner: Scanner, assembly: Assembly[int]) -> bool:
    """Read a node or a potential (Hugin's word for a table), and return whether one came next."""
    discrete = scanner.skip("DISCRETE")
    if scanner.next.lower() in _UNSUPPORTED:
        scanner.fail(_("Only discrete chance nodes can be read, not “%(kind)s”.") % {"kind": scanner.next})
    if discrete or scanner.next.upper() == "NODE":
        scanner.expect("NODE")
        place, name = scanner.place, scanner.name()
        assembly.declare(name, _states(scanner), place)
    elif scanner.skip("POTENTIAL"):
        assembly.add(_potential(scanner))
    else:
        return False
    return True


def _attributes(scanner: Scanner) -> Iterator[str]:
    """Yield the names in a block of `name = value;`. The caller reads or skips each value."""
    scanner.expect("{")
    while not scanner.skip("}"):
        name = scanner.name()
        scanner.expect("=")
        yield name


def _states(scanner: Scanner) -> list[str]:
    lists: dict[str, list[str]] = {"states": [], "state_values": []}
    for attribute in _attributes(scanner):
        if attribute not in lists:
            scanner.skip_statement()
            continue
        scanner.expect("(")
        while not scanner.skip(")"):
            lists[attribute].append(scanner.name())
        scanner.expect(";")
    labels, numbers = lists.values()
    if any(labels) or not numbers:
        return labels
    # Numbered and interval nodes leave their labels empty.
    return [f"{low}-{high}" for low, high in pairwise(numbers)] if len(numbers) == len(labels) + 1 else numbers


def _potential(scanner: Scanner) -> Table[int]:
    scanner.expect("(")
    place = scanner.place
    table = Table(scanner.name(), [], place)
    if scanner.skip("|"):
        while scanner.at_name:
            table.parents.append(scanner.name())
    scanner.expect(")")
    for attribute in _attributes(scanner):
        if attribute == "data":
            table.whole = scanner.numbers("(", ")")
        else:
            scanner.skip_statement()
    if not table.whole:
        message = _("The potential of %(variable)s has no data. Tables given only by an expression cannot be read.")
        scanner.fail(message % {"variable": shortened(table.child)}, place)
    return table
