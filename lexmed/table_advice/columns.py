"""Advice for many patients in columns. What rows have in common is put into words only once."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any, Generic, TypeVar

import numpy as np

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.clinical.advice import CaseAdvice
from knowledge.clinical.cases import Cases
from knowledge.clinical.pathway.rulings import Rulebook
from knowledge.clinical.pathway.verdicts import Verdict, alarm_for, verdict_for
from knowledge.clinical.ranking import Ranker, Ranking
from knowledge.clinical.values import Reading
from knowledge.tables.writing import Cell

T = TypeVar("T", str, tuple[Cell, ...])

_DECIMALS = 6
_KEPT_VERDICTS = 10_000
_VERDICT = ("recommendation", "next_test", "cautions", "treatment", "differential", "must_not_miss")


class AdviceColumns:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._echo = Echo(_as_cell, None)
        self._verdicts = Verdicts(_as_cells, _list_as_cells)
        self.figures = (*catalogue.outcome_names, "appendicitis", *(f"cost_{name}" for name in catalogue.action_names))
        self.names = ("id", *self.figures, *_VERDICT, "error")

    def advice(self, advice: CaseAdvice, errors: Mapping[int, str]) -> list[Sequence[Cell]]:
        """A column for each of `names`. A figure that may not be shown is NaN."""
        # Rounding must not claim certainty.
        shares = np.column_stack([advice.probabilities, advice.appendicitis]).round(_DECIMALS)
        shares = shares.clip(10**-_DECIMALS, 1 - 10**-_DECIMALS)
        numbers = np.column_stack([shares, advice.expected_costs.round(2)])
        numbers[~advice.figures] = numbers[list(errors)] = np.nan
        verdicts = list(self._verdicts.of(advice))
        for row in errors:
            verdicts[row] = self._verdicts.alarm(advice, row) or (None,) * len(_VERDICT)
        failures = list(map(errors.get, range(len(advice))))
        return [advice.cases.ids, *numbers.T.tolist(), *zip(*verdicts, strict=True), failures]

    def findings(self, cases: Cases) -> dict[str, list[Cell]]:
        """How each value was read."""
        return {f.name: self._echo.column(f, cases) for f in self._catalogue.findings if f.name in cases.values}


def _as_cells(verdict: Verdict) -> tuple[Cell, ...]:
    texts = (*(caution.full_text for caution in verdict.cautions), *(guard.text for guard in verdict.options))
    action, test = (named.name if named else None for named in (verdict.action, verdict.test))
    return action, test, " ".join(texts), " ".join(guard.text for guard in verdict.treatment)


def _list_as_cells(verdict: Verdict) -> tuple[Cell, ...]:
    return tuple(" ".join(entry.name for entry in causes) for causes in (verdict.differential, verdict.must_not_miss))


class Verdicts(Generic[T]):
    """Each row's verdict in words. The other causes are worded apart, so that rows share a few thousand texts."""

    def __init__(self, describe: Callable[[Verdict], T], describe_list: Callable[[Verdict], T]) -> None:
        self._describe: Callable[[Verdict], T] = describe
        self._describe_list: Callable[[Verdict], T] = describe_list
        self._worded: dict[Hashable, T] = {}
        self._unranked: dict[int, Verdict] = {}
        self._lists: dict[tuple[int, Ranking], T] = {}

    def of(self, advice: CaseAdvice) -> Iterator[T]:
        for kept in (self._worded, self._unranked, self._lists):
            if len(kept) > _KEPT_VERDICTS:
                kept.clear()
        gists = list(map(advice.knowledge.derived(Rulebook).gist, advice.signatures))
        candidates = advice.knowledge.derived(Ranker).candidates
        for index, choice, ranking in zip(
            advice.signature_index.tolist(), advice.settled, advice.rankings, strict=True
        ):
            cautions, listed = gists[index]
            if (key := (cautions, choice)) not in self._worded or listed not in self._unranked:
                verdict = verdict_for(advice.knowledge, advice.signatures[index], choice)
                self._worded[key], self._unranked[listed] = self._describe(verdict), verdict
            if (causes := (listed, ranking)) not in self._lists:
                self._lists[causes] = self._describe_list(self._unranked[listed].with_differential(candidates(ranking)))
            yield self._worded[key] + self._lists[causes]

    def alarm(self, advice: CaseAdvice, row: int) -> T | None:
        """A red flag holds although another cell of the row is unreadable."""
        verdict = alarm_for(advice.knowledge, advice.signature(row))
        return self._describe(verdict) + self._describe_list(verdict) if verdict else None


class Echo:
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
