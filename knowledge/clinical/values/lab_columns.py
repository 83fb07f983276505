"""Tables with a column for each test, rewritten with a line for each test."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from knowledge.clinical.values.lab_lines import PrintedLine
from knowledge.clinical.values.lab_tokens import FIGURES, MAX_LINE, Kind, Lines, Scanner, Token, has
from knowledge.i18n import gettext as _

_SEPARATORS = (r"\t", r"\|", r";", r"\s{2,}")
_MOST_COLUMNS = 60
_MOST_ROWS = 30


def by_test(scanner: Scanner, lines: Sequence[PrintedLine]) -> Iterator[PrintedLine]:
    """Yield the lines, with each table that has a column for each test rewritten."""
    scanned = [scanner.scan(line.text) for line in lines]
    number = 0
    while number < len(lines):
        below = scanned[number + 1 : number + 1 + _MOST_ROWS] if _may_head_columns(scanned[number]) else []
        rows = list(takewhile(_may_be_a_row, below))
        replacement, height = [lines[number]], 1
        if rows and (any(map(_has_several_results, rows)) or _is_csv_header(lines[number].text)):
            texts = [line.text[:MAX_LINE] for line in lines[number : number + 1 + len(rows)]]
            if table := _split(scanner, texts):
                replacement, height = _lines_of(scanner, table[0], table[1:]), len(table)
            elif refusals := _refusals(lines[number], scanned[number], rows):
                replacement, height = refusals, len(texts)
        yield from replacement
        number += height


def _refusals(header: PrintedLine, tokens: list[Token], rows: Lines) -> list[PrintedLine]:
    """Return a line without a result for each finding that the header names, or [] if this may be no table."""
    names = {token.name.finding.name: token.text for token in tokens if token.name}
    most_numbers = max(sum(token.kind in (Kind.NUMBER, Kind.LIMIT) for token in row) for row in rows)
    # A line such as “Ordered: WBC, CRP” only lists tests.
    if not 1 < len(names) <= most_numbers or any(token.text in (",", ":") for token in tokens):
        return []
    problem = _(
        "The tests stand side by side, and it is unclear which result is under which. "
        "Copy the table with its tabs, or type the values."
    )
    return [PrintedLine(header.pasted, f"{name} n/a", problem) for name in names.values()]


def _may_head_columns(line: list[Token]) -> bool:
    return has(line, Kind.NAME) and not has(line, *FIGURES, Kind.STAMP)


def _may_be_a_row(line: list[Token]) -> bool:
    """Return whether the line names no finding, and holds results, units or only a rule."""
    return not has(line, Kind.NAME) and (has(line, *FIGURES, Kind.UNIT) or not has(line, Kind.WORD))


def _is_csv_header(line: str) -> bool:
    """Return whether commas separate the cells. Under “WBC, CRP”, the comma in “14,2” may be a decimal one."""
    return line.count(",") > 1 and ", " not in line


def _has_several_results(line: list[Token]) -> bool:
    return sum(token.kind in (Kind.NUMBER, Kind.LIMIT, Kind.STAMP) for token in line) > 1


def _split(scanner: Scanner, lines: list[str]) -> list[list[str]]:
    """Return the cells of the table that starts in the first line, or [] if its rows do not match its header."""
    for separator in (*_SEPARATORS, ",") if _is_csv_header(lines[0]) else _SEPARATORS:
        table = list(takewhile(lambda cells: len(cells) > 1, (_cells(line, separator) for line in lines)))
        if len(table) < 2 or len(table[0]) > _MOST_COLUMNS or any(len(row) != len(table[0]) for row in table):
            continue
        tests = [tokens for tokens in map(scanner.scan, table[0]) if has(tokens, Kind.NAME, Kind.WORD)]
        findings_by_cell = [{token.name.finding.name for token in tokens if token.name} for tokens in tests]
        if len(tests) > 1 and max(map(len, findings_by_cell)) == 1:
            return table
    return []


def _cells(line: str, separator: str) -> list[str]:
    """Return the cells of a line. An empty cell at either end shows only if tabs or signs separate them."""
    unpadded = line.strip() if separator == _SEPARATORS[-1] else line
    return [cell.strip() for cell in re.split(separator, unpadded)]


def _lines_of(scanner: Scanner, names: list[str], rows: list[list[str]]) -> list[PrintedLine]:
    """Return the lines for a table in which each row has one cell for each of the `names`."""
    samples, remarks = [], []
    for row in rows:
        tokens = [token for cell in row for token in scanner.scan(cell)]
        gives_references = has(tokens, Kind.REFERENCE) or (has(tokens, Kind.RANGE) and not has(tokens, Kind.NUMBER))
        if gives_references:
            remarks.append([f"(ref {cell})" if cell else "" for cell in row])
        elif has(tokens, *FIGURES):
            samples.append(row)
        elif has(tokens, Kind.UNIT):
            remarks.append(row)
    doubt = _("The table has several rows, which may be of several samples or patients.") if len(samples) > 1 else ""
    lines = []
    for sample in samples:
        for name, cell, *notes in zip(names, sample, *remarks, strict=True):
            if cell:
                lines.append(PrintedLine(f"{name}: {cell}", f"{name}: {cell} {' '.join(notes)}", doubt))
    return lines
