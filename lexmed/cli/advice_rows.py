"""Advice for many patients as lines of CSV or JSON."""

import json
from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.clinical.advice import terms_json
from knowledge.clinical.pathway.cautions import Verdict
from knowledge.clinical.values import Reading
from knowledge.tables.writing import Cell, csv_lines
from lexmed.table_advice.columns import AdviceColumns, Echo, Verdicts
from lexmed.table_advice.rows import Part, in_order

_LIST = "must_not_miss"
_NO_FIGURES = '"probabilities": null, "appendicitis": null, "expected_costs": null'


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
        self._verdicts = Verdicts(_as_members, _list_as_member)
        self._separator = "[\n"
        self._figures = (
            f'"probabilities": {_slots(catalogue.outcome_names)}, "appendicitis": %r, '
            f'"expected_costs": {_slots(catalogue.action_names)}'
        )

    def lines(self, parts: Sequence[Part]) -> Iterator[str]:
        for record in in_order(parts, self._records):
            yield self._separator + record
            self._separator = ",\n"

    def _records(self, part: Part) -> Iterator[str]:
        advice, cases, errors = part.advice, part.advice.cases, part.errors
        numbers = np.column_stack([advice.probabilities, advice.appendicitis, advice.expected_costs]).tolist()
        verdicts, shown = self._verdicts.of(advice), advice.figures.tolist()
        terms = json.dumps(terms_json(advice.matrix.name, advice.prior, advice.knowledge.version))[1:-1]
        columns = (self._echo.column(f, cases) for f in self._catalogue.findings if f.name in cases.values)
        for row, (identifier, verdict, *echo) in enumerate(zip(cases.ids, verdicts, *columns, strict=True)):
            if row in errors:
                body = ", ".join(
                    filter(None, [f'"error": {json.dumps(errors[row])}', self._verdicts.alarm(advice, row)])
                )
            else:
                findings = ", ".join(filter(None, echo))
                figures = self._figures % tuple(numbers[row]) if shown[row] else _NO_FIGURES
                body = f'{figures}, {verdict}, {terms}, "findings": {{{findings}}}'
            yield f'{{"id": {json.dumps(identifier)}, {body}}}'


def _slots(names: tuple[str, ...]) -> str:
    return "{" + ", ".join(f"{json.dumps(name)}: %r" for name in names) + "}"


def _as_members(verdict: Verdict) -> str:
    return json.dumps({key: value for key, value in verdict.to_json().items() if key != _LIST})[1:-1]


def _list_as_member(verdict: Verdict) -> str:
    return f', "{_LIST}": {json.dumps(verdict.to_json()[_LIST])}'


def _as_member(reading: Reading) -> str:
    echo = {key: text for key, text in reading.to_json().items() if key != "typed"}
    return f"{json.dumps(reading.finding.name)}: {json.dumps(echo)}"
