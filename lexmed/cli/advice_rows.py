"""Advice for many patients as lines of CSV or JSON. What rows have in common is put into words only once."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import repeat
from typing import Any, Generic, TypeVar

import numpy as np

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.clinical.advice import CaseAdvice, terms_json
from knowledge.clinical.cases import Cases
from knowledge.clinical.cautions import Verdict, alarm_for, verdict_for
from knowledge.clinical.values import Reading
from knowledge.tables.writing import Cell, csv_lines

T = TypeVar("T")

_DECIMALS = 6
_KEPT_VERDICTS = 10_000
_NO_FIGURES = '"probabilities": null, "appendicitis": null, "expected_costs": null'


class CsvRows:
    end = ""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._echo = _Echo(_as_cell, None)
        self._verdicts = _Verdicts(_as_cells)
        self._started = False

    def lines(self, advice: CaseAdvice, errors: Mapping[int, str]) -> Iterator[str]:
        return csv_lines(self._rows(advice, errors))

    def _rows(self, advice: CaseAdvice, errors: Mapping[int, str]) -> Iterator[list[Cell]]:
        catalogue, cases = self._catalogue, advice.cases
        findings = [finding for finding in catalogue.findings if finding.name in cases.values]
        figures = [*catalogue.outcome_names, "appendicitis", *(f"cost_{name}" for name in catalogue.action_names)]
        if not self._started:
            self._started = True
            yield [
                "id",
                *figures,
                "recommendation",
                "next_test",
                "cautions",
                "must_not_miss",
                "error",
                *(finding.name for finding in findings),
            ]
        # Rounding must not claim certainty.
        shares = np.column_stack([advice.probabilities, advice.appendicitis]).round(_DECIMALS)
        shares = shares.clip(10**-_DECIMALS, 1 - 10**-_DECIMALS)
        numbers = np.column_stack([shares, advice.expected_costs.round(2)]).tolist()
        verdicts, blank = self._verdicts.of(advice), [None] * len(figures)
        for row in np.flatnonzero(~advice.figures).tolist():
            numbers[row] = blank
        echoes = zip(*(self._echo.column(finding, cases) for finding in findings), strict=True)
        for row, (identifier, echo) in enumerate(zip(cases.ids, echoes, strict=True)):
            if row in errors:
                yield [identifier, *blank, *(self._verdicts.alarm(advice, row) or [None] * 4), errors[row], *echo]
            else:
                yield [identifier, *numbers[row], *verdicts[row], None, *echo]


class JsonRows:
    """A list with one object on each line."""

    end = "\n]\n"

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._echo = _Echo(_as_member, "")
        self._verdicts = _Verdicts(_as_members)
        self._separator = "[\n"
        self._figures = (
            f'"probabilities": {_slots(catalogue.outcome_names)}, "appendicitis": %r, '
            f'"expected_costs": {_slots(catalogue.action_names)}'
        )

    def lines(self, advice: CaseAdvice, errors: Mapping[int, str]) -> Iterator[str]:
        cases = advice.cases
        numbers = np.column_stack([advice.probabilities, advice.appendicitis, advice.expected_costs]).tolist()
        verdicts, shown = self._verdicts.of(advice), advice.figures.tolist()
        terms = json.dumps(terms_json(advice.matrix.name, advice.prior, advice.knowledge.version))[1:-1]
        columns = (self._echo.column(f, cases) for f in self._catalogue.findings if f.name in cases.values)
        for row, (identifier, echo) in enumerate(zip(cases.ids, zip(*columns, strict=True), strict=True)):
            if row in errors:
                body = ", ".join(
                    filter(None, [f'"error": {json.dumps(errors[row])}', self._verdicts.alarm(advice, row)])
                )
            else:
                findings = ", ".join(filter(None, echo))
                figures = self._figures % tuple(numbers[row]) if shown[row] else _NO_FIGURES
                body = f'{figures}, {verdicts[row]}, {terms}, "findings": {{{findings}}}'
            yield f'{self._separator}{{"id": {json.dumps(identifier)}, {body}}}'
            self._separator = ",\n"


def _slots(names: tuple[str, ...]) -> str:
    return "{" + ", ".join(f"{json.dumps(name)}: %r" for name in names) + "}"


def _as_cells(verdict: Verdict) -> tuple[Cell, ...]:
    texts = (*(caution.to_json() for caution in verdict.cautions), *(guard.text for guard in verdict.options))
    names = (verdict.action.name if verdict.action else None, verdict.test.name if verdict.test else None)
    return (*names, " ".join(texts), " ".join(entry.name for entry in verdict.must_not_miss))


def _as_members(verdict: Verdict) -> str:
    return json.dumps(verdict.to_json())[1:-1]


class _Verdicts(Generic[T]):
    """Each row's verdict in words. Rows share a few thousand of them."""

    def __init__(self, describe: Callable[[Verdict], T]) -> None:
        self._describe = describe
        self._known: dict[tuple[int, int, int], T] = {}

    def of(self, advice: CaseAdvice) -> list[T]:
        signatures = [advice.signatures[index] for index in advice.signature_index.tolist()]
        keys = list(zip(signatures, advice.choices.tolist(), advice.tests.tolist(), strict=True))
        if len(self._known) > _KEPT_VERDICTS:
            self._known.clear()
        for key in set(keys) - self._known.keys():
            self._known[key] = self._describe(verdict_for(advice.knowledge, *key))
        return [self._known[key] for key in keys]

    def alarm(self, advice: CaseAdvice, row: int) -> T | None:
        """A red flag holds although another cell of the row is unreadable."""
        verdict = alarm_for(advice.knowledge, advice.verdict_key(row)[0])
        return self._describe(verdict) if verdict else None


class _Echo:
    """How each value was read, worded once for each distinct value."""

    def __init__(self, describe: Callable[[Reading], Any], missing: Any) -> None:
        self._describe, self._missing = describe, missing
        self._findings: dict[str, Finding] = {}
        self._measurement = lru_cache(maxsize=50_000)(self._described)

    def _described(self, name: str, value: float, side: int, added: float) -> Any:
        return self._describe(Reading(value, "", self._findings[name], side, added))

    def column(self, finding: Finding, cases: Cases) -> list[Any]:
        values = cases.values[finding.name].tolist()
        if finding.scale is None:
            options = [*(self._describe(Reading(state, "", finding)) for state in finding.states), self._missing]
            return [options[index] for index in values]
        self._findings[finding.name] = finding
        sides = cases.censored[finding.name].tolist() if finding.name in cases.censored else repeat(0)
        correction = finding.scale.correction
        added: Any = repeat(0.0)
        if correction and correction.finding in cases.values:
            added = np.array([*correction.amounts.values(), 0])[cases.values[correction.finding]].tolist()
        return [
            self._measurement(finding.name, value, side, amount) if examined else self._missing
            for value, side, amount, examined in zip(values, sides, added, cases.examined(finding.name), strict=False)
        ]


def _as_cell(reading: Reading) -> Cell:
    """A number in the finding's own unit, so that a spreadsheet can work with it."""
    return reading.canonical.partition(" ")[0] if reading.censored else reading.value


def _as_member(reading: Reading) -> str:
    echo = {key: text for key, text in reading.to_json().items() if key != "typed"}
    return f"{json.dumps(reading.finding.name)}: {json.dumps(echo)}"
