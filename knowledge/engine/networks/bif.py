"""BIF, in bnlearn's dialect and in JavaBayes', which quotes names, omits commas and gives whole tables."""

import re

from knowledge.engine.networks.assembly import Assembly, Table
from knowledge.engine.networks.network import Network
from knowledge.engine.networks.plain_rows import plain_rows
from knowledge.engine.networks.scanner import Scanner
from knowledge.engine.tokens import END
from knowledge.engine.tree import MAX_SCOPE
from knowledge.i18n import gettext as _

MAX_ROWS = 1_000_000
"""The most rows in all tables together. A row takes far more memory than the four characters that can spell one."""

COMMENT = r"//[^\n]*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?"
_WORD = r'(?:[^\s,;(){}\[\]|"/]|/(?![/*]))++'

# Most files are written so plainly that a declaration or a table can be taken in one piece, which is far quicker.
_NAME = r"[\w.+\-<>=]++"
_NAMES = rf"{_NAME}(?:, *{_NAME})*+"
_PLAIN_VARIABLE = re.compile(
    rf"({_NAME})\s*\{{\s*type discrete *\[ *(\d{{1,9}}) *\] *\{{ *({_NAMES}) *\}};\s*\}}", re.ASCII
)
_PLAIN_TABLE = re.compile(rf"\( *({_NAME}) *(?:\| *({_NAMES}) *)?\)\s*\{{([^}}]*+)\}}", re.ASCII)


def read_bif(text: str, file: str) -> Network:
    scanner = Scanner(text, file, COMMENT, _WORD)
    assembly: Assembly[int] = Assembly(scanner.fail)
    if scanner.skip("NETWORK"):
        while scanner.at_name:
            scanner.take()
        scanner.expect("{")
        _skip_properties(scanner)
        scanner.expect("}")
    rows_left = MAX_ROWS
    while scanner.next != END:
        if scanner.skip("VARIABLE"):
            if not _plain_variable(scanner, assembly):
                _variable(scanner, assembly)
        elif scanner.skip("PROBABILITY"):
            table = _plain_table(scanner, assembly, rows_left) or _table(scanner, rows_left)
            assembly.add(table)
            if table.checked is not None and table.parents:
                rows_left -= table.checked[..., 0].size
            else:
                rows_left -= len(table.rows)
        else:
            scanner.unexpected("“variable” / “probability”")
    return assembly.network(0)


def _plain_variable(scanner: Scanner, assembly: Assembly[int]) -> bool:
    """Read a declaration in one piece if it is written plainly, and return whether it was."""
    match = scanner.ahead(_PLAIN_VARIABLE)
    if not match or len(values := _listed(match[3])) != int(match[2]):
        return False
    scanner.move_past(match)
    assembly.declare(match[1], values, match.start())
    return True


def _plain_table(scanner: Scanner, assembly: Assembly[int], rows_left: int) -> Table[int] | None:
    """Read a table in one piece if it is written plainly. Otherwise return None, and take no token."""
    if not (match := scanner.ahead(_PLAIN_TABLE)):
        return None
    child, parents = match[1], _listed(match[2] or "")
    declared = [values for name in (*parents, child) if (values := assembly.values_of(name))]
    if not len(parents) < len(declared) <= MAX_SCOPE or match[3].count(";") > rows_left:
        return None
    if (rows := plain_rows(match[3], declared[:-1], len(declared[-1]))) is None:
        return None
    scanner.move_past(match)
    return Table(child, parents, match.start(1), checked=rows)


def _listed(names: str) -> list[str]:
    return names.replace(",", " ").split()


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
    """Read a list of values. Spaces separate them, unless `count` shows that only commas do, as in `very low, high`."""
    groups: list[list[str]] = [[]]
    while not scanner.skip(closing):
        if groups[-1] and scanner.skip(","):
            groups.append([])
        else:
            groups[-1].append(scanner.name())
    if len(groups) == count and all(groups):
        return [" ".join(group) for group in groups]
    return [word for group in groups for word in group]


def _table(scanner: Scanner, rows_left: int) -> Table[int]:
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
            if len(table.rows) == rows_left:
                scanner.fail(_("The tables have more than %(limit)d rows in all.") % {"limit": MAX_ROWS})
            table.rows.append((_values(scanner, len(table.parents), ")"), scanner.numbers(",")))
        else:
            scanner.unexpected(_("a row of the table, or a closing brace"))
        _skip_properties(scanner)
    return table
