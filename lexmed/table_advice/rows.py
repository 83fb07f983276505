"""Advice for the rows of a table, for the command and the Python function alike."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from knowledge.base.knowledge_base import Knowledge, PriorChoice
from knowledge.base.settings import read_prior
from knowledge.clinical.advice import CaseAdvice, advise_cases
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.i18n import ngettext
from knowledge.tables import Chunk, Problem
from knowledge.tables.cells import shown, unguard
from knowledge.tables.mapping import OUTCOME

T = TypeVar("T")

PROBLEMS_TOLD = 20
_TERMS = ("cost_matrix", "setting", "prior")


@dataclass(frozen=True)
class Part:
    """Rows of a chunk that share a cost matrix and a prior."""

    places: list[int]
    advice: CaseAdvice
    errors: Mapping[int, str]
    """By position in the part."""

    @cached_property
    def is_unreadable(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(len(self.places)), list(self.errors))


def in_order(parts: Sequence[Part], describe: Callable[[Part], Iterable[T]]) -> Iterable[T]:
    """What `describe` gives for each row of each part, in the table's order."""
    if len(parts) == 1:
        return describe(parts[0])
    placed = {place: item for part in parts for place, item in zip(part.places, describe(part), strict=True)}
    return (placed[place] for place in range(len(placed)))


class TableAdviser:
    """A row of an archive's export is advised on its own terms, unless the caller chooses others."""

    def __init__(
        self, knowledge: Knowledge, costs: str | None, prior: PriorChoice, unavailable: Collection[str] = ()
    ) -> None:
        # A wrong name is refused before the table is read.
        knowledge.base.cost_matrix(costs)
        knowledge.base.prior_for(prior)
        self._unavailable = knowledge.base.unavailable(unavailable)
        self._knowledge, self._costs, self._prior = knowledge, costs, prior
        self._problems: list[Problem] = []
        self._versions: set[str] = set()
        self.unreadable = 0

    @property
    def notes(self) -> Iterator[str]:
        if others := sorted(self._versions - {"", self._knowledge.version}):
            text = _(
                "The archive's advice came from other knowledge, version %(versions)s, and may differ from this advice."
            )
            yield text % {"versions": ", ".join(others[:PROBLEMS_TOLD])}
        yield from map(str, self._problems)
        if self.unreadable:
            yield ngettext(
                "%(count)d row cannot be read and has an error in place of its advice.",
                "%(count)d rows cannot be read and have an error in place of their advice.",
                self.unreadable,
            ) % {"count": self.unreadable}

    def advise(self, chunk: Chunk) -> list[Part]:
        problems = list(chunk.problems)
        groups: dict[tuple[str | None, PriorChoice], list[int]] = {}
        for texts, places in _by_terms(chunk).items():
            try:
                terms = self._terms(*texts)
            except InputError as error:
                terms = self._costs, self._prior
                problems += (Problem(chunk.rows[place], "", "", str(error), chunk.start + place) for place in places)
            groups.setdefault(terms, []).extend(places)
        errors: dict[int, list[str]] = {}
        for problem in problems:
            # Advice does not depend on the outcome, so a row is not failed for it.
            if problem.field != OUTCOME:
                errors.setdefault(problem.index - chunk.start, []).append(str(problem))
        self._problems += problems[: PROBLEMS_TOLD - len(self._problems)]
        self._versions.update(map(shown, chunk.archive.get("knowledge_version", ())))
        self.unreadable += len(errors)
        parts = []
        for (costs, prior), places in groups.items():
            places.sort()
            cases = chunk.cases if len(groups) == 1 else chunk.cases.take(np.array(places))
            own = {index: " ".join(errors[place]) for index, place in enumerate(places) if place in errors}
            advice = advise_cases(self._knowledge, cases, costs, prior, unavailable=self._unavailable)
            parts.append(Part(places, advice, own))
        return parts

    def _terms(self, costs: str, setting: str, prior: str) -> tuple[str | None, PriorChoice]:
        base = self._knowledge.base
        matrix = base.cost_matrix(self._costs or costs or None).name
        if self._prior is not None or not (setting or prior):
            return matrix, self._prior
        if not prior:
            return matrix, base.prior_for(setting).name
        # A setting may have been given another prevalence since, or have been removed.
        prevalence = read_prior(prior)
        is_kept = any(each.name == setting for each in base.settings)
        return matrix, setting if is_kept and np.isclose(base.prior_for(setting).prevalence, prevalence) else prevalence


def _by_terms(chunk: Chunk) -> dict[tuple[str, ...], list[int]]:
    count = len(chunk.rows)
    if not chunk.archive.keys() & set(_TERMS):
        return {("",) * len(_TERMS): list(range(count))}
    places: dict[tuple[str, ...], list[int]] = {}
    for place, texts in enumerate(zip(*(chunk.archive.get(name, repeat("", count)) for name in _TERMS), strict=True)):
        places.setdefault(tuple(shown(unguard(text)) for text in texts), []).append(place)
    return places
