"""What the guards make of a patient's findings. No probability or cost has a say in it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from knowledge.base.criteria import Criteria
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.workup import MustNotMiss
from knowledge.clinical.signatures import HAS_FINDINGS, Signatures

CACHED = 20_000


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
        users = (*base.situations, *base.guards, *base.tests, *surcharges, *base.must_not_miss)
        self._masks = {id(user): signatures.masks(user) for user in users}
        self._withheld = {
            guard.name: {
                a.name for a in (catalogue.actions if guard.out_of_scope else catalogue.actions_in(guard.withholds))
            }
            for guard in base.guards
        }
        deciding = (*base.situations, *(guard for guard in base.guards if guard.decides), *base.tests, *surcharges)
        self.deciding_bits = HAS_FINDINGS | signatures.bits_of(c for user in deciding for c in user.conditions)
        """Signatures that agree in these get the same action and test."""
        for test in base.tests:
            self.deciding_bits |= signatures.missing(test.reveals[0])
        self.ruling = lru_cache(CACHED)(self._ruling)

    def _meets(self, criteria: Criteria, signature: int, situations: set[str]) -> bool:
        every, some = self._masks[id(criteria)]
        if signature & every != every or (some and not signature & some):
            return False
        return situations.issuperset(criteria.when) and situations.isdisjoint(criteria.unless)

    def _situations(self, signature: int) -> set[str]:
        found: set[str] = set()
        for situation in self._base.situations:
            if self._meets(situation, signature, found):
                found.add(situation.name)
        return found

    def must_not_miss(self, signature: int) -> tuple[MustNotMiss, ...]:
        situations = self._situations(signature)
        return tuple(entry for entry in self._base.must_not_miss if self._meets(entry, signature, situations))

    def _ruling(self, signature: int) -> Ruling:
        base, situations = self._base, self._situations(signature)
        catalogue, has_findings = base.catalogue, bool(signature & HAS_FINDINGS)
        guards = tuple(guard for guard in base.guards if self._meets(guard, signature, situations))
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
            index: math.prod(s.factor for s in test.surcharges if self._meets(s, signature, situations))
            for index, test in enumerate(base.tests)
            if not test.switched_off
            and signature & self.signatures.missing(test.reveals[0])
            and self._meets(test, signature, situations)
        }
        indices = {base.tests[index].name: index for index in open_tests}
        asked = (name for guard in advising if forced and guard.advises == forced.advises for name in guard.tests)
        demanded = next((indices[name] for name in asked if name in indices), -1)
        advisable = bool(allowed) and (has_findings or forced is not None)
        figure = not any(guard.no_figure for guard in guards)
        return Ruling(guards, allowed, forced, demanded, open_tests, has_findings, advisable, figure)
