"""Guards of one stage that can set different advice for one patient, without the stage saying which wins.

Only guards are involved, so this is a proof: it goes through every combination of the findings that they read.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from knowledge.base.guards import Guard, Stage
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.matching.matcher import Matcher
from knowledge.clinical.matching.patient_sets import as_mask
from knowledge.clinical.matching.signatures import Cell, FindingConditions, Signatures


@dataclass(frozen=True)
class StageConflict:
    stage: Stage
    guards: tuple[Guard, Guard]
    patient: tuple[Cell, ...]
    """Findings with which both apply."""


def stage_conflicts(knowledge: Knowledge) -> tuple[StageConflict, ...]:
    found = []
    for stage in knowledge.base.stages:
        setters = [guard for guard in knowledge.base.guards if guard.stage == stage.name and guard.advises]
        for one, other in combinations(setters, 2):
            advice = product(_advice_of(one), _advice_of(other))
            tied = any(_differ(a, b) and stage.rank(*a) == stage.rank(*b) for a, b in advice)
            if tied and (patient := _meeting_both(knowledge, one, other)) is not None:
                found.append(StageConflict(stage, (one, other), patient))
    return tuple(found)


def _advice_of(guard: Guard) -> Iterator[tuple[str | None, str | None]]:
    yield from ((guard.advises, test) for test in guard.tests or (None,))
    if guard.otherwise:
        yield guard.otherwise, None


def _differ(one: tuple[str | None, str | None], other: tuple[str | None, str | None]) -> bool:
    """Return whether two pairs of an action and a test conflict. One that names no test agrees with any test."""
    return one[0] != other[0] or (one[1] != other[1] and None not in (one[1], other[1]))


def _meeting_both(knowledge: Knowledge, *guards: Guard) -> tuple[Cell, ...] | None:
    """Return findings with which both guards apply, or None if there are none.

    The search settles one finding at a time. Conditions on the others count as possible, so a branch ends as soon as
    either guard cannot apply.
    """
    matcher = Matcher(knowledge.base, knowledge.base.situations, guards)
    one, other = map(matcher.place, guards)

    def settle(left: list[FindingConditions], patient: Signatures) -> tuple[Cell, ...] | None:
        match = matcher.match(patient)
        if match.surely[one] & match.surely[other]:
            return ()
        if not left:
            return () if match.possibly[one] & match.possibly[other] else None
        # The finding is left out or has one of its cells. Of the cells that meet the same conditions, one is enough.
        own = left[0]
        cells, truth = [None, *own.cells], np.hstack([own.blank, own.by_cell])
        tried = np.sort(np.unique(truth, axis=1, return_index=True)[1])
        variants = patient.take(np.zeros(len(tried), dtype=np.intp))
        variants.truth[:, own.rows] = truth[:, tried]
        possibly = matcher.match(variants).possibly
        for variant in np.flatnonzero(as_mask(possibly[one] & possibly[other], len(tried))):
            if (rest := settle(left[1:], variants.take(np.array([variant])))) is not None:
                cell = cells[tried[variant]]
                return (cell, *rest) if cell else rest
        return None

    nothing_sure_and_all_possible = np.array([False, True]).repeat(len(matcher.conditions)).reshape(2, -1, 1)
    read = [own for own in matcher.conditions.on.values() if own.conditions]
    return settle(read, Signatures(nothing_sure_and_all_possible, frozenset()))
