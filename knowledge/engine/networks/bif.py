"""BIF, in bnlearn's dialect and in JavaBayes', which quotes names, omits commas and gives whole tables."""

from knowledge.engine.networks.assembly import Assembly, Table
from knowledge.engine.networks.network import Network
from knowledge.engine.networks.scanner import Scanner
from knowledge.engine.tokens import END
from knowledge.i18n import gettext as _

MAX_ROWS = 200_000
"""A row takes far more memory than the four characters that can spell one."""

COMMENT = r"//[^\n]*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?"
_WORD = r'(?:[^\s,;(){}\[\]|"/]|/(?![/*]))++'


def read_bif(text: str, file: str) -> Network:
    scanner = Scanner(text, file, COMMENT, _WORD)
    assembly: Assembly[int] = Assembly(scanner.fail)
    if scanner.skip("NETWORK"):
        while scanner.at_name:
            scanner.take()
        scanner.expect("{")
        _skip_properties(scanner)
        scanner.expect("}")
    room = MAX_ROWS
    while scanner.next != END:
        if scanner.skip("VARIABLE"):
            _variable(scanner, assembly)
        elif scanner.skip("PROBABILITY"):
            assembly.add(table := _table(scanner, room))
            room -= len(table.rows)
        else:
            scanner.unexpected("“variable” / “probability”")
    return assembly.network(0)


def _skip_properties(scanner: Scanner) -> None:
    while scanner.skip("PROPERTY"):
        scanner.skip_statement()


def _variable(scanner: Scanner, assembly: Assembly[int]) -> None:
    place, name = scanner.place, scanner.name()
    scanner.expect("{")
    _skip_properties(scanner)
    for word in ("TYPE", "DISCRETE", "["):
        scanner.expect(word)
    count_place, count = scanner.place, scanner.name()
    scanner.expect("]")
    scanner.expect("{")
    size = int(count) if count.isdecimal() and len(count) < 10 else -1
    values = _values(scanner, size, "}")
    if len(values) != size:
        scanner.fail(
            _("This is not the number of values listed, which is %(count)d.") % {"count": len(values)}, count_place
        )
    scanner.skip(";")
    _skip_properties(scanner)
    scanner.expect("}")
    assembly.declare(name, values, place)


def _values(scanner: Scanner, count: int, closing: str) -> list[str]:
    """Spaces part the values, unless the count shows that only commas do, as in `very low, high`."""
    groups: list[list[str]] = [[]]
    while not scanner.skip(closing):
        if groups[-1] and scanner.skip(","):
            groups.append([])
        else:
            groups[-1].append(scanner.name())
    if len(groups) == count and all(groups):
        return [" ".join(group) for group in groups]
    return [word for group in groups for word in group]


def _table(scanner: Scanner, room: int) -> Table[int]:
    scanner.expect("(")
    place = scanner.place
    table = Table(scanner.name(), [], place, child_slowest=True)
    scanner.skip("|")
    while not scanner.skip(")"):
        scanner.skip(",")
        table.parents.append(scanner.name())
    scanner.expect("{")
    _skip_properties(scanner)
    while not scanner.skip("}"):
        if not table.whole and scanner.skip("TABLE"):
            table.whole = scanner.numbers(",")
        elif not table.default and scanner.skip("DEFAULT"):
            table.default = scanner.numbers(",")
        elif scanner.skip("("):
            if len(table.rows) == room:
                scanner.fail(_("The tables have more than %(limit)d rows in all.") % {"limit": MAX_ROWS})
            table.rows.append((_values(scanner, len(table.parents), ")"), scanner.numbers(",")))
        else:
            scanner.unexpected(_("a row of the table, or a closing brace"))
        _skip_properties(scanner)
    return table
