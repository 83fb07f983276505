"""Guards of one stage that can set different advice for one patient, without the stage saying which wins.

Only guards are involved, so this is a proof: it goes through every combination of the findings that they read.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

from knowledge.base.catalogue import Finding
from knowledge.base.guards import Guard, Stage
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.cases import Cases
from knowledge.clinical.pathway.matching import with_criteria
from knowledge.clinical.pathway.rulings import Rulebook
from knowledge.clinical.pathway.signatures import Cell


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
    """A guard that names no test leaves that to the other."""
    return one[0] != other[0] or (one[1] != other[1] and None not in (one[1], other[1]))


def _meeting_both(knowledge: Knowledge, *guards: Guard) -> tuple[Cell, ...] | None:
    """Findings are settled one at a time. Those still open count as undecided, which cuts most branches short."""
    rulebook = knowledge.derived(Rulebook)
    signatures, matcher = rulebook.signatures, rulebook.matcher
    wanted, inputs = matcher.bits_of(guards), matcher.inputs_of(guards[0]) | matcher.inputs_of(guards[1])
    (blank,), _index = signatures.of(Cases.from_readings(knowledge.catalogue, [{}]))
    read = [finding for finding in knowledge.catalogue.findings if signatures.owned_by([finding.name]) & inputs]
    conditions, dead_ends = (1 << signatures.width) - 1, set()

    def settle(left: list[Finding], surely: int, possibly: int) -> tuple[Cell, ...] | None:
        met = with_criteria(matcher.masks, surely, possibly)
        if (
            met.possibly & wanted != wanted
            or (state := (len(left), met.surely & inputs, met.possibly & inputs)) in dead_ends
        ):
            return None
        if met.surely & wanted == wanted or not left:
            return ()
        own = signatures.owned_by([left[0].name])
        values = {blank & own & inputs: None} | {
            cell.bits & own & inputs: cell for cell in signatures.cells[left[0].name]
        }
        for bits, cell in values.items():
            if (rest := settle(left[1:], surely | bits, possibly & ~own | bits)) is not None:
                return (cell, *rest) if cell else rest
        dead_ends.add(state)
        return None

    return settle(read, 0, conditions)
