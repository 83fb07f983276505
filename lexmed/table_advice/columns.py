"""Advice for many patients in columns. What rows have in common is put into words only once."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Generic, TypeVar

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.cases import Cases
from knowledge.clinical.matching.patient_sets import Indices, as_sets, distinct_rows
from knowledge.clinical.pathway.statements import Kind, Statement, Statements, alarms
from knowledge.clinical.pathway.verdicts import Verdict, verdict_of
from knowledge.clinical.ranking import Ranker
from knowledge.clinical.values import Reading
from knowledge.tables.writing import Cell
from lexmed.table_advice.rows import Part

T = TypeVar("T")
U = TypeVar("U")

_DECIMALS = 6
_REMEMBERED = 10_000
"""How many wordings of one sort are kept for the chunks that follow."""
_NO_VERDICT = Verdict(None, None, (), figure=False, overriding=False)
_NOT_IN_CELLS = {Kind.DEFERRED_ACTION, Kind.WITHHELD_ACTION, Kind.STAGE, Kind.FINDING_TO_EXAMINE}
"""No column shows these statements, so rows that differ only in them share their wording."""
_VERDICT = ("recommendation", "next_test", "cautions", "treatment")


@dataclass(frozen=True, eq=False)
class Column(Generic[T]):
    """Row i has `values[index[i]]`, so work on a value is done once for all the rows that have it."""

    values: Sequence[T]
    index: Indices

    @staticmethod
    def of(cells: Sequence[U]) -> "Column[U]":
        return Column(cells, np.arange(len(cells)))

    def map(self, convert: Callable[[T], U]) -> "Column[U]":
        """Return the column with each of its distinct values converted."""
        return Column(list(map(convert, self.values)), self.index)

    def cells(self) -> list[T]:
        """Return each row's value."""
        values = np.fromiter(self.values, dtype=object, count=len(self.values))
        return list(values[self.index].tolist())


class AdviceColumns:
    """The columns of the table of results."""

    def __init__(self, knowledge: Knowledge) -> None:
        catalogue = self._catalogue = knowledge.catalogue
        self._echo = Echo(_as_cell, None)
        self._verdicts = VerdictWords(knowledge, _verdict_cells, set(Kind) - _NOT_IN_CELLS)
        self._causes = CauseWords(knowledge, _differential_cell, _must_not_miss_cell)
        self.figures = (*catalogue.outcome_names, "appendicitis", *(f"cost_{name}" for name in catalogue.action_names))
        self.names = ("id", *self.figures, *_VERDICT, "differential", "must_not_miss", "error")

    def advice(self, part: Part) -> list[Column[Any]]:
        """Return a column for each of `names`. A figure that may not be shown is NaN."""
        advice = part.advice
        # Rounding must not claim certainty.
        shares = np.column_stack([advice.probabilities, advice.appendicitis]).round(_DECIMALS)
        shares = shares.clip(10**-_DECIMALS, 1 - 10**-_DECIMALS)
        numbers = np.column_stack([shares, advice.expected_costs.round(2)])
        numbers[~advice.figures | part.is_unreadable] = np.nan
        verdicts = self._verdicts.of(part)
        filled = [cells or (None,) * len(_VERDICT) for cells in verdicts.values]
        # The first value of the column of errors is None, and the errors follow in the order of their rows.
        error_index = np.where(part.is_unreadable, np.cumsum(part.is_unreadable), 0)
        return [
            Column.of(advice.cases.ids),
            *map(_number_column, numbers.T),
            *(Column(values, verdicts.index) for values in zip(*filled, strict=True)),
            *self._causes.of(part),
            Column([None, *(part.errors[row] for row in sorted(part.errors))], error_index),
        ]

    def findings(self, cases: Cases) -> dict[str, Column[Cell]]:
        """Return by finding a column that shows how each value was read."""
        return {f.name: self._echo.column(f, cases) for f in self._catalogue.findings if f.name in cases.values}


def _number_column(numbers: np.ndarray) -> Column[float]:
    distinct, index = np.unique(numbers, return_inverse=True)
    return Column(distinct.tolist(), index)


def _verdict_cells(verdict: Verdict) -> tuple[Cell, ...]:
    texts = [caution.full_text for caution in verdict.cautions] + [guard.text for guard in verdict.options]
    action, test = (named.name if named else None for named in (verdict.action, verdict.test))
    return action, test, " ".join(texts), " ".join(guard.text for guard in verdict.treatment)


def _differential_cell(verdict: Verdict) -> str:
    return " ".join([candidate.name for candidate in verdict.differential])


def _must_not_miss_cell(verdict: Verdict) -> str:
    return " ".join([cause.name for cause in verdict.must_not_miss])


class VerdictWords(Generic[T]):
    """Each row's verdict in words, without the other causes."""

    def __init__(self, knowledge: Knowledge, describe: Callable[[Verdict], T], kinds: Collection[Kind]) -> None:
        """`kinds` are those of the statements that `describe` needs. The fewer, the more rows are alike."""

        def in_words(statements: tuple[Statement, ...]) -> T | None:
            return describe(verdict_of(knowledge, statements)) if statements else None

        self._in_words, self._kinds = lru_cache(_REMEMBERED)(in_words), kinds

    def of(self, part: Part) -> Column[T | None]:
        """Return each row's verdict as `describe` words it.

        A row with an unreadable cell gets only its alarms, which hold all the same, or None if it has no alarm.
        """
        statements = part.advice.statements
        if part.errors:
            (unreadable,) = as_sets(part.is_unreadable[None])
            statements = statements.replaced(unreadable, alarms(part.advice.rulings))
        return Column(*statements.only(self._kinds).distinct()).map(self._in_words)


class CauseWords(Generic[T]):
    """Each row's differential and must-not-miss list in words.

    They are worded apart from each other and from the rest of the verdict, since few rows agree in all three.
    """

    def __init__(
        self, knowledge: Knowledge, differential: Callable[[Verdict], T], must_not_miss: Callable[[Verdict], T]
    ) -> None:
        candidates = knowledge.derived(Ranker).candidates

        def differential_in_words(ranking: tuple[int, ...]) -> T:
            return differential(replace(_NO_VERDICT, differential=candidates(ranking)))

        def must_not_miss_in_words(statements: tuple[Statement, ...]) -> T:
            return must_not_miss(verdict_of(knowledge, statements))

        self._differential = lru_cache(_REMEMBERED)(differential_in_words)
        self._must_not_miss = lru_cache(_REMEMBERED)(must_not_miss_in_words)

    def of(self, part: Part) -> tuple[Column[T], Column[T]]:
        """Both lists are empty for a row with an unreadable cell."""
        advice = part.advice
        rankings = np.where(part.is_unreadable[:, None], -1, advice.rankings)
        firsts, index = distinct_rows(rankings)
        differential = Column(list(map(tuple, rankings[firsts].tolist())), index)
        (unreadable,) = as_sets(part.is_unreadable[None])
        nothing = Statements((), len(advice))
        listed = advice.dangerous_causes.only([Kind.MUST_NOT_MISS]).replaced(unreadable, nothing)
        must_not_miss = Column(*listed.distinct())
        return differential.map(self._differential), must_not_miss.map(self._must_not_miss)


class Echo(Generic[T]):
    """How each value was read, worded once for each distinct value."""

    def __init__(self, describe: Callable[[Reading], T], missing: T) -> None:
        self._describe, self._missing = describe, missing
        self._findings: dict[str, Finding] = {}
        self._measurement = lru_cache(maxsize=50_000)(self._described)

    def _described(self, name: str, value: float, side: float, added: float) -> T:
        """Word a measurement. `side` is -1 or 1 for the end of a range, and `added` is its correction."""
        return self._describe(Reading(value, "", self._findings[name], int(side), added))

    def column(self, finding: Finding, cases: Cases) -> Column[T]:
        values = cases.values[finding.name]
        if finding.scale is None:
            # A finding that is not examined has the index -1, which picks the last text.
            options = [self._describe(Reading(state, "", finding)) for state in finding.states]
            return Column([*options, self._missing], values)
        self._findings[finding.name] = finding
        sides = cases.censored.get(finding.name, np.zeros(len(cases)))
        added, correction = np.zeros(len(cases)), finding.scale.correction
        if correction and correction.finding in cases.values:
            added = np.array([*correction.amounts.values(), 0])[cases.values[correction.finding]]
        examined = cases.examined(finding.name)
        readings = np.column_stack([values, sides, added])[examined]
        firsts, index_of_examined = distinct_rows(readings)
        index = np.full(len(cases), -1)
        index[examined] = index_of_examined
        texts = [self._measurement(finding.name, *reading) for reading in readings[firsts].tolist()]
        return Column([*texts, self._missing], index)


def _as_cell(reading: Reading) -> Cell:
    """Return an option's name, or a number in the finding's own unit, so that a spreadsheet can work with it.

    A range is text such as “<10”, without its unit.
    """
    return reading.canonical.partition(" ")[0] if reading.censored else reading.value
