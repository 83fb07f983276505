"""What the guards make of a patient's findings. No probability or cost has a say in it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeVar

from knowledge.base.criteria import Criteria
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.workup import MustNotMiss
from knowledge.clinical.pathway.signatures import HAS_FINDINGS, Signatures

CACHED = 20_000

T = TypeVar("T", bound=Criteria)


@dataclass(frozen=True, eq=False)
class Ruling:
    guards: tuple[Guard, ...]
    """Those whose criteria are met, before looking at `when_advised`."""
    allowed: tuple[int, ...]
    """The indices of the actions that can be advised."""
    forced: Guard | None
    """The guard that sets the advice."""
    demanded: int
    """The index of the test that a guard asks for, or -1."""
    open_tests: Mapping[int, float]
    """By index, the tests that can be done, each with the factor on its cost."""
    has_findings: bool
    advisable: bool
    """Whether there is a recommendation at all."""
    figure: bool
    """Whether probabilities are given."""

    @cached_property
    def urgent(self) -> tuple[Guard, ...]:
        return tuple(guard for guard in self.guards if guard.urgent)


class Rulebook:
    def __init__(self, knowledge: Knowledge) -> None:
        base = self._base = knowledge.base
        catalogue = base.catalogue
        signatures = self.signatures = Signatures(base)
        surcharges = [surcharge for test in base.tests for surcharge in test.surcharges]
        deciders = (*base.situations, *(guard for guard in base.guards if guard.decides), *base.tests, *surcharges)
        undone = sum({signatures.missing(test.reveals[0]) for test in base.tests})
        conditions = signatures.bits_of(condition for user in deciders for condition in user.conditions)
        self.deciding_bits = HAS_FINDINGS | undone | conditions
        """Signatures that agree in these get the same action and test."""
        users = (*base.situations, *base.guards, *base.tests, *surcharges, *base.must_not_miss)
        self._bit = {id(user): 1 << place for place, user in enumerate(users, signatures.width)}
        self._masks = [self._masks_of(user) for user in users]
        self._ruled_by = HAS_FINDINGS | undone | self._bits_of(*base.guards, *base.tests, *surcharges)
        self._worded_by = HAS_FINDINGS | self._bits_of(*base.guards)
        self._listed_by = self._bits_of(*base.must_not_miss)
        self._asked = [
            (self._bit[id(guard)], sum(map(signatures.missing, guard.asks_for)))
            for guard in base.guards
            if guard.asks_for
        ]
        self._withheld = {
            guard.name: {
                a.name for a in (catalogue.actions if guard.out_of_scope else catalogue.actions_in(guard.withholds))
            }
            for guard in base.guards
        }
        self._met = lru_cache(CACHED)(self._with_criteria)
        self._rulings = lru_cache(CACHED)(self._ruling)

    def _bits_of(self, *users: Criteria) -> int:
        return sum(self._bit[id(user)] for user in users)

    def _masks_of(self, criteria: Criteria) -> tuple[int, int, int, int]:
        """Its own bit; the bits that matter; those of them that must be set; those of which one must be."""
        when = self._bits_of(*(each for each in self._base.situations if each.name in criteria.when))
        unless = self._bits_of(*(each for each in self._base.situations if each.name in criteria.unless))
        every = self.signatures.bits_of(criteria.all_of) | when
        some = self.signatures.bits_of(criteria.any_of)
        # No signature has a bit both set and clear.
        return 0 if when & unless else self._bit[id(criteria)], every | unless, every, some

    def _with_criteria(self, signature: int) -> int:
        """The signature with a further bit for each situation, guard, test, surcharge and entry whose criteria hold."""
        for bit, relevant, every, some in self._masks:
            if signature & relevant == every and (not some or signature & some):
                signature |= bit
        return signature

    def _holding(self, users: Iterable[T], met: int) -> tuple[T, ...]:
        return tuple(user for user in users if met & self._bit[id(user)])

    def ruling(self, signature: int) -> Ruling:
        return self._rulings(self._met(signature) & self._ruled_by)

    def must_not_miss(self, signature: int) -> tuple[MustNotMiss, ...]:
        return self._holding(self._base.must_not_miss, self._met(signature))

    def gist(self, signature: int) -> tuple[int, int]:
        """Signatures that agree in the first have the same cautions, and in the second the same must-not-miss list."""
        met, worded_by = self._met(signature), self._worded_by
        for bit, asked in self._asked:
            if met & bit:
                worded_by |= asked
        # Without findings, the cautions decide whether there is a list.
        return met & worded_by, met & (self._listed_by | (HAS_FINDINGS if met & HAS_FINDINGS else worded_by))

    def _ruling(self, met: int) -> Ruling:
        base, has_findings = self._base, bool(met & HAS_FINDINGS)
        catalogue, guards = base.catalogue, self._holding(base.guards, met)
        withheld = set().union(*(self._withheld[guard.name] for guard in guards))
        advising = [
            guard
            for guard in sorted(guards, key=lambda guard: not guard.urgent)
            if guard.advises
            and (guard.advises not in withheld or catalogue.action(guard.advises).reserved)
            and (has_findings or guard.urgent or guard.no_figure)
        ]
        forced = next(iter(advising), None)
        allowed = tuple(
            index
            for index, action in enumerate(catalogue.actions)
            if (action.name == forced.advises if forced else action.name not in withheld and not action.reserved)
        )
        open_tests = {
            index: math.prod(s.factor for s in self._holding(test.surcharges, met))
            for index, test in enumerate(base.tests)
            if not test.switched_off and met & self.signatures.missing(test.reveals[0]) and met & self._bit[id(test)]
        }
        indices = {base.tests[index].name: index for index in open_tests}
        asked = (name for guard in advising if forced and guard.advises == forced.advises for name in guard.tests)
        demanded = next((indices[name] for name in asked if name in indices), -1)
        advisable = bool(allowed) and (has_findings or forced is not None)
        figure = not any(guard.no_figure for guard in guards)
        return Ruling(guards, allowed, forced, demanded, open_tests, has_findings, advisable, figure)
