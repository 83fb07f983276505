"""Advice for many patients as lines of CSV or JSON."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical import advice_json
from knowledge.clinical.pathway.statements import Kind
from knowledge.clinical.values import Reading
from knowledge.tables.writing import CsvWriter, csv_lines
from lexmed.table_advice.columns import AdviceColumns, CauseWords, Column, Echo, VerdictWords
from lexmed.table_advice.rows import Part, in_order


class CsvRows:
    end = ""

    def __init__(self, knowledge: Knowledge) -> None:
        self._catalogue, self._columns, self._writer = knowledge.catalogue, AdviceColumns(knowledge), CsvWriter()
        self._findings: list[str] = []

    def lines(self, parts: Sequence[Part]) -> Iterator[str]:
        if not self._findings:
            self._findings = [f.name for f in self._catalogue.findings if f.name in parts[0].advice.cases.values]
            yield from csv_lines([[*self._columns.names, *self._findings]])
        yield from in_order(parts, self._lines_of)

    def _lines_of(self, part: Part) -> Iterator[str]:
        field, read = self._writer.field, self._columns.findings(part.advice.cases)
        advice = [column.map(field).cells() for column in self._columns.advice(part)]
        blank = [""] * len(part.places)
        echoes = [read[name].map(field).cells() if name in read else blank for name in self._findings]
        return map(self._writer.line, zip(*advice, *echoes, strict=True))


class JsonRows:
    """Writes a JSON list with one patient's object on each line."""

    end = "\n]\n"

    def __init__(self, knowledge: Knowledge) -> None:
        self._catalogue = knowledge.catalogue
        self._echo = Echo(_as_member, "")
        self._verdicts = VerdictWords(knowledge, partial(_members, advice_json.VERDICT), set(Kind))
        differential, must_not_miss = (partial(_members, [member]) for member in advice_json.OTHER_CAUSES)
        self._causes = CauseWords(knowledge, differential, must_not_miss)
        self._separator = "[\n"

    def lines(self, parts: Sequence[Part]) -> Iterator[str]:
        for record in in_order(parts, self._records):
            yield self._separator + record
            self._separator = ",\n"

    def _records(self, part: Part) -> Iterator[str]:
        advice, cases, errors = part.advice, part.advice.cases, part.errors
        terms = _members(advice_json.TERMS, advice)
        columns: list[Column[Any]] = [self._verdicts.of(part), *self._causes.of(part)]
        columns += [self._echo.column(f, cases) for f in self._catalogue.findings if f.name in cases.values]
        rows = zip(cases.ids, *(column.cells() for column in columns), strict=True)
        for row, (identifier, verdict, differential, must_not_miss, *echo) in enumerate(rows):
            said = f", {verdict}, {differential}, {must_not_miss}" if verdict else ""
            if row in errors:
                body = f'"error": {json.dumps(errors[row])}{said}'
            else:
                findings = ", ".join(filter(None, echo))
                figures = _members(advice_json.FIGURES, advice.figures_of(row))
                body = f'{figures}{said}, {terms}, "findings": {{{findings}}}'
            yield f'{{"id": {json.dumps(identifier)}, {body}}}'


def _members(members: Iterable[advice_json.Member], source: object) -> str:
    """Return these members of a JSON object without its braces, so that what many rows share is encoded once."""
    return json.dumps(advice_json.record(members, source))[1:-1]


def _as_member(reading: Reading) -> str:
    """Return the reading as a member of the `findings` object, without the text that was typed."""
    echo = {key: text for key, text in reading.to_json().items() if key != "typed"}
    return f"{json.dumps(reading.finding.name)}: {json.dumps(echo)}"
