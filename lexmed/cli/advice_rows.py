"""Advice for many patients as lines of CSV or JSON."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat

from knowledge.base.catalogue import Catalogue
from knowledge.clinical import advice_json
from knowledge.clinical.values import Reading
from knowledge.tables.writing import Cell, csv_lines
from lexmed.table_advice.columns import AdviceColumns, Echo, Verdicts
from lexmed.table_advice.rows import Part, in_order


class CsvRows:
    end = ""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._columns = catalogue, AdviceColumns(catalogue)
        self._findings: list[str] = []

    def lines(self, parts: Sequence[Part]) -> Iterator[str]:
        if not self._findings:
            self._findings = [f.name for f in self._catalogue.findings if f.name in parts[0].advice.cases.values]
            yield from csv_lines([[*self._columns.names, *self._findings]])
        yield from csv_lines(in_order(parts, self._rows))

    def _rows(self, part: Part) -> Iterator[Sequence[Cell]]:
        read = self._columns.findings(part.advice.cases)
        echoes = (read.get(name) or repeat(None, len(part.places)) for name in self._findings)
        return zip(*self._columns.advice(part.advice, part.errors), *echoes, strict=True)


class JsonRows:
    """A list with one object on each line."""

    end = "\n]\n"

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._echo = Echo(_as_member, "")
        self._verdicts = Verdicts(
            partial(_members, advice_json.VERDICT), lambda verdict: f", {_members(advice_json.OTHER_CAUSES, verdict)}"
        )
        self._separator = "[\n"

    def lines(self, parts: Sequence[Part]) -> Iterator[str]:
        for record in in_order(parts, self._records):
            yield self._separator + record
            self._separator = ",\n"

    def _records(self, part: Part) -> Iterator[str]:
        advice, cases, errors = part.advice, part.advice.cases, part.errors
        verdicts, terms = self._verdicts.of(advice), _members(advice_json.TERMS, advice)
        columns = (self._echo.column(f, cases) for f in self._catalogue.findings if f.name in cases.values)
        for row, (identifier, verdict, *echo) in enumerate(zip(cases.ids, verdicts, *columns, strict=True)):
            if row in errors:
                body = ", ".join(
                    filter(None, [f'"error": {json.dumps(errors[row])}', self._verdicts.alarm(advice, row)])
                )
            else:
                findings = ", ".join(filter(None, echo))
                figures = _members(advice_json.FIGURES, advice.figures_of(row))
                body = f'{figures}, {verdict}, {terms}, "findings": {{{findings}}}'
            yield f'{{"id": {json.dumps(identifier)}, {body}}}'


def _members(members: Iterable[advice_json.Member], source: object) -> str:
    """Return them as JSON without the braces, so that what many rows share is encoded once."""
    return json.dumps(advice_json.record(members, source))[1:-1]


def _as_member(reading: Reading) -> str:
    echo = {key: text for key, text in reading.to_json().items() if key != "typed"}
    return f"{json.dumps(reading.finding.name)}: {json.dumps(echo)}"
