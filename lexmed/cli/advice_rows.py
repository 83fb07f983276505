"""Advice for many patients as lines of CSV or JSON. What rows have in common is put into words only once."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import repeat
from typing import Any, TypeVar

import numpy as np

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.clinical.advice import Advice, CaseAdvice
from knowledge.clinical.cases import Cases
from knowledge.clinical.values import Reading
from knowledge.tables.writing import Cell, csv_lines

T = TypeVar("T")

_DECIMALS = 6


class CsvRows:
    end = ""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._echo = _Echo(_as_cell, None)
        self._started = False

    def lines(self, advice: CaseAdvice, errors: Mapping[int, str]) -> Iterator[str]:
        return csv_lines(self._rows(advice, errors))

    def _rows(self, advice: CaseAdvice, errors: Mapping[int, str]) -> Iterator[list[Cell]]:
        catalogue, cases = self._catalogue, advice.cases
        findings = [finding for finding in catalogue.findings if finding.name in cases.values]
        figures = [*catalogue.outcome_names, "appendicitis", *(f"cost_{name}" for name in catalogue.action_names)]
        if not self._started:
            self._started = True
            yield ["id", *figures, "recommendation", "cautions", "error", *(finding.name for finding in findings)]
        # Rounding must not claim certainty.
        shares = np.column_stack([advice.probabilities, advice.appendicitis]).round(_DECIMALS)
        shares = shares.clip(10**-_DECIMALS, 1 - 10**-_DECIMALS)
        numbers = np.column_stack([shares, advice.expected_costs.round(2)]).tolist()
        verdicts = _verdicts(advice, lambda one: (one.recommendation, " ".join(c.to_json() for c in one.cautions)))
        echoes = zip(*(self._echo.column(finding, cases) for finding in findings), strict=True)
        for row, (identifier, echo) in enumerate(zip(cases.ids, echoes, strict=True)):
            if row in errors:
                yield [identifier, *[None] * (len(figures) + 2), errors[row], *echo]
            else:
                yield [identifier, *numbers[row], *verdicts[row], None, *echo]


class JsonRows:
    """A list with one object on each line."""

    end = "\n]\n"

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._echo = _Echo(_as_member, "")
        self._separator = "[\n"
        self._figures = (
            f'"probabilities": {_slots(catalogue.outcome_names)}, "appendicitis": %r, '
            f'"expected_costs": {_slots(catalogue.action_names)}'
        )

    def lines(self, advice: CaseAdvice, errors: Mapping[int, str]) -> Iterator[str]:
        cases = advice.cases
        numbers = np.column_stack([advice.probabilities, advice.appendicitis, advice.expected_costs]).tolist()
        verdicts = _verdicts(advice, _shared_members)
        columns = (self._echo.column(f, cases) for f in self._catalogue.findings if f.name in cases.values)
        for row, (identifier, echo) in enumerate(zip(cases.ids, zip(*columns, strict=True), strict=True)):
            if row in errors:
                body = f'"error": {json.dumps(errors[row])}'
            else:
                findings = ", ".join(filter(None, echo))
                body = f'{self._figures % tuple(numbers[row])}, {verdicts[row]}, "findings": {{{findings}}}'
            yield f'{self._separator}{{"id": {json.dumps(identifier)}, {body}}}'
            self._separator = ",\n"


def _slots(names: tuple[str, ...]) -> str:
    return "{" + ", ".join(f"{json.dumps(name)}: %r" for name in names) + "}"


def _shared_members(advice: Advice) -> str:
    own = ("probabilities", "appendicitis", "expected_costs", "findings")
    return json.dumps({key: value for key, value in advice.to_json().items() if key not in own})[1:-1]


def _verdicts(advice: CaseAdvice, describe: Callable[[Advice], T]) -> list[T]:
    """For each row, the description of one whose recommendation and cautions must be the same."""
    limits, guards = advice.restrictions, advice.knowledge.base.guards
    asked = (
        limits.met[:, index] & advice.cases.examined(name)
        for index, guard in enumerate(guards)
        for name in guard.asks_for
    )
    traits = np.column_stack([advice.choices, limits.has_findings, limits.met, *asked]).astype(np.int16, order="C")
    keys = traits.view(f"V{traits.strides[0]}").ravel()
    _keys, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
    described = [describe(advice.advice(row)) for row in first.tolist()]
    return [described[kind] for kind in kinds.tolist()]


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
