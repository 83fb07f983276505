"""Advice for the rows of a table, for the command and the Python function alike.

A table is read in *chunks* of rows. A row's *place* is its index in its chunk.
"""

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
Terms = tuple[str | None, PriorChoice]
"""The name of a cost matrix, and a prior."""

PROBLEMS_TOLD = 20
"""How many unreadable cells the notes list. Each row still has its own error."""
_TERMS = ("cost_matrix", "setting", "prior")


@dataclass(frozen=True)
class Part:
    """Rows of a chunk that share a cost matrix and a prior."""

    places: list[int]
    advice: CaseAdvice
    errors: Mapping[int, str]
    """The message for each row that cannot be read, by its index in this part."""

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
    """Advises a table chunk by chunk, and collects the notes for the user.

    An export of the archive has columns for each row's cost matrix and prior. The row is advised with those, unless the
    caller chooses others.
    """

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
        """Return the chunk's advice, in one part for each combination of a cost matrix and a prior."""
        groups, problems_with_terms = self._grouped(chunk)
        problems = [*chunk.problems, *problems_with_terms]
        errors = _errors_by_place(chunk, problems)
        self._problems += problems[: PROBLEMS_TOLD - len(self._problems)]
        self._versions.update(map(shown, chunk.archive.get("knowledge_version", ())))
        self.unreadable += len(errors)
        parts = []
        for (costs, prior), places in groups.items():
            places.sort()
            cases = chunk.cases if len(groups) == 1 else chunk.cases.take(np.array(places))
            own_errors = {index: " ".join(errors[place]) for index, place in enumerate(places) if place in errors}
            advice = advise_cases(self._knowledge, cases, costs, prior, unavailable=self._unavailable)
            parts.append(Part(places, advice, own_errors))
        return parts

    def _grouped(self, chunk: Chunk) -> tuple[dict[Terms, list[int]], list[Problem]]:
        """Return the places of the rows by their terms, and a problem for each row whose terms cannot be read."""
        groups: dict[Terms, list[int]] = {}
        problems: list[Problem] = []
        for texts, places in _by_terms(chunk).items():
            try:
                terms = self._terms(*texts)
            except InputError as error:
                terms = self._costs, self._prior
                problems += (Problem(chunk.rows[place], "", "", str(error), chunk.start + place) for place in places)
            groups.setdefault(terms, []).extend(places)
        return groups, problems

    def _terms(self, costs: str, setting: str, prior: str) -> Terms:
        """Return the terms for a row that has these texts in its cells. The caller's choices come first."""
        base = self._knowledge.base
        matrix = base.cost_matrix(self._costs or costs or None).name
        if self._prior is not None or not (setting or prior):
            return matrix, self._prior
        if not prior:
            return matrix, base.prior_for(setting).name
        # A setting may have been given another prevalence since, or have been removed.
        prevalence = read_prior(prior)
        is_kept = any(each.name == setting for each in base.settings)
        is_unchanged = is_kept and np.isclose(base.prior_for(setting).prevalence, prevalence)
        return matrix, setting if is_unchanged else prevalence


def _errors_by_place(chunk: Chunk, problems: Iterable[Problem]) -> dict[int, list[str]]:
    errors: dict[int, list[str]] = {}
    for problem in problems:
        # Advice does not depend on the outcome, so an unreadable outcome does not cost a row its advice.
        if problem.field != OUTCOME:
            errors.setdefault(problem.index - chunk.start, []).append(str(problem))
    return errors


def _by_terms(chunk: Chunk) -> dict[tuple[str, ...], list[int]]:
    """Return the places of the rows by the texts in their `_TERMS` columns. A missing column counts as empty."""
    count = len(chunk.rows)
    if not chunk.archive.keys() & set(_TERMS):
        return {("",) * len(_TERMS): list(range(count))}
    places: dict[tuple[str, ...], list[int]] = {}
    columns = [chunk.archive.get(name, repeat("", count)) for name in _TERMS]
    for place, texts in enumerate(zip(*columns, strict=True)):
        places.setdefault(tuple(shown(unguard(text)) for text in texts), []).append(place)
    return places
