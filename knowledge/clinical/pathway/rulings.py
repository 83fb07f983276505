"""What the guards make of a patient's findings, stage by stage. No probability or cost has a say in it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from knowledge.base.catalogue import HOME
from knowledge.base.guards import TEST, Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.workup import DiagnosticTest, MustNotMiss
from knowledge.clinical.pathway.matching import CACHED, Matcher, Met
from knowledge.clinical.pathway.signatures import HAS_FINDINGS, Signatures


@dataclass(frozen=True, eq=False)
class Ruling:
    """Actions and tests are given by their index, and -1 is none."""

    guards: tuple[Guard, ...]
    """Those whose criteria are met, by stage."""
    doubted: tuple[Guard, ...]
    """Those that a range reaches. They withhold until the value is known, and say nothing."""
    setters: tuple[Guard, ...]
    """Those that set the advice. Without any, it is weighed."""
    blockers: tuple[Guard, ...]
    """Those that withheld what another guard would have advised."""
    allowed: tuple[int, ...]
    demanded: int
    """The test that the setters ask for."""
    first: Mapping[int, int]
    """By action, the test that has to come before it."""
    weighable: Mapping[int, float]
    """The tests that can be weighed, each with the factor on its cost."""
    lacking: tuple[DiagnosticTest, ...]
    """The tests that cannot be had now, and those that a guard would ask for and the site has switched off."""
    has_findings: bool
    figure: bool
    """Whether probabilities are given."""

    @property
    def advisable(self) -> bool:
        return bool(self.allowed) and (self.has_findings or bool(self.setters))

    @cached_property
    def urgent(self) -> tuple[Guard, ...]:
        return tuple(guard for guard in self.guards if guard.urgent)


class _Proposal(NamedTuple):
    stage: int
    rank: int
    name: str
    """It settles a tie, so that the order of a file never does."""
    action: int
    test: int
    guard: Guard


class _Limit(NamedTuple):
    """What one guard withholds, and the test that would lift that."""

    guard: Guard
    actions: frozenset[int]
    test: int


class Rulebook:
    def __init__(self, knowledge: Knowledge) -> None:
        base = self._base = knowledge.base
        catalogue = base.catalogue
        signatures = self.signatures = Signatures(base)
        matcher = self.matcher = Matcher(base, signatures)
        self._stage = {stage.name: place for place, stage in enumerate(base.stages)}
        self._test = {test.name: index for index, test in enumerate(base.tests)}
        self._action = {name: index for index, name in enumerate(catalogue.action_names)}
        self.home = {self._action[action.name] for action in catalogue.actions_in([HOME])}
        self.observation = [self._action[test.action] for test in base.tests if test.action and base.last_resort]
        """The actions that wait for a re-examination."""
        self._weighed = [index for index, action in enumerate(catalogue.actions) if not action.reserved]
        self._examination = next((test.name for test in base.tests if not test.reveals), "")
        self.withheld_by = {
            guard.name: frozenset(self._action[a.name] for a in catalogue.actions_in(guard.withholds) if not a.reserved)
            for guard in base.guards
        }
        self.said_with = {
            guard.name: frozenset(self._action[action.name] for action in catalogue.actions_in(guard.when_advised))
            for guard in base.guards
        }
        surcharges = [surcharge for test in base.tests for surcharge in test.surcharges]
        self._undone = {test.name: signatures.missing(test.reveals[0]) for test in base.tests if test.reveals}
        self._guard_bits = matcher.bits_of(base.guards)
        self._doubtable = matcher.bits_of(guard for guard in base.guards if guard.decides)
        self.test_bits = sum({*self._undone.values(), *map(signatures.lacking, base.tests)})
        """Which tests are done, and which cannot be had."""
        self._ruled_by = HAS_FINDINGS | self.test_bits | matcher.bits_of((*base.guards, *base.tests, *surcharges))
        self._listed_by = matcher.bits_of(base.must_not_miss)
        self._asked = [
            (matcher.bits_of([guard]), sum(map(signatures.missing, {*guard.asks_for, *guard.assumes})))
            for guard in base.guards
            if guard.asks_for or guard.assumes
        ]
        self._rulings = lru_cache(CACHED)(self._ruling)

    def ruling(self, signature: int) -> Ruling:
        return self.ruling_of(self.matcher.met(signature))

    def ruling_of(self, met: Met) -> Ruling:
        return self._rulings(met.surely & self._ruled_by, met.possibly & ~met.surely & self._doubtable)

    def must_not_miss(self, signature: int) -> tuple[MustNotMiss, ...]:
        return self.matcher.holding(self._base.must_not_miss, self.matcher.met(signature).surely)

    def gist(self, signature: int) -> tuple[tuple[int, int], int]:
        """Signatures that agree in the first have the same cautions, and in the second the same must-not-miss list."""
        (surely, possibly), worded_by = self.matcher.met(signature), self._ruled_by
        for bit, asked in self._asked:
            if surely & bit:
                worded_by |= asked
        # With no findings entered, the must-not-miss list depends on which cautions apply.
        listed_by = self._listed_by | (HAS_FINDINGS if surely & HAS_FINDINGS else self._guard_bits)
        return (surely & worded_by, possibly & ~surely), surely & listed_by

    def open_tests(self, surely: int) -> dict[str, int]:
        """Return the index of each test that is for this patient, is not done, and can be had."""
        return {
            test.name: self._test[test.name]
            for test in self.matcher.holding(self._base.tests, surely)
            if not surely & self.signatures.lacking(test) and surely & self._undone.get(test.name, -1)
        }

    def _limits(self, guards: tuple[Guard, ...], doubted: tuple[Guard, ...], tests: Mapping[str, int]) -> list[_Limit]:
        lifted_by = [(guard, guard.tests if guard.defers else ()) for guard in guards]
        lifted_by += [(guard, (self._examination,)) for guard in doubted]
        return [
            _Limit(guard, self.withheld_by[guard.name], next((tests[name] for name in names if name in tests), -1))
            for guard, names in lifted_by
            if guard.withholds
        ]

    def _ruling(self, surely: int, undecided: int) -> Ruling:
        base, has_findings = self._base, bool(surely & HAS_FINDINGS)
        met, doubted = (self.matcher.holding(base.guards, bits) for bits in (surely, undecided))
        guards = tuple(sorted(met, key=lambda guard: self._stage[guard.stage]))
        tests = self.open_tests(surely)
        limits = self._limits(guards, doubted, tests)
        heard = (guard for guard in guards if guard.advises and (has_findings or guard.urgent or guard.no_figure))
        standing: list[_Proposal] = []
        blockers: list[Guard] = []
        for proposal in sorted(filter(None, (self._proposal(guard, tests) for guard in heard))):
            if against := [limit.guard for limit in self._binding(limits, proposal) if limit.test < 0]:
                blockers += [] if standing else against
            else:
                standing.append(proposal)
        setters: tuple[Guard, ...] = ()
        allowed: tuple[int, ...]
        if standing:
            winner = standing[0]
            agreeing = [each for each in standing if each.action == winner.action]
            demanded = next((each.test for each in agreeing if each.test >= 0), -1)
            speaking = (each for each in agreeing if each.stage == winner.stage or each.test >= 0)
            setters = tuple(each.guard for each in speaking if each.test in (demanded, -1))
            allowed, limits = (winner.action,), self._binding(limits, winner)
        else:
            allowed, demanded = self._left(limits, surely), -1
        first: dict[int, int] = {}
        for limit in sorted((limit for limit in limits if limit.test >= 0), key=lambda limit: self.rank(limit.test)):
            first = dict.fromkeys(limit.actions.intersection(allowed), limit.test) | first
        unweighed = {name.removeprefix(TEST) for guard in guards for name in guard.withholds if name.startswith(TEST)}
        weighable = {
            index: math.prod(each.factor for each in self.matcher.holding(base.tests[index].surcharges, surely))
            for name, index in tests.items()
            if name not in unweighed
        }
        asked = {name for guard in guards for name in guard.tests if surely & self._undone.get(name, 0)}
        lacking = tuple(
            test
            for test in base.tests
            if surely & self.signatures.lacking(test) and (test.name in asked or not test.switched_off)
        )
        figure = not any(guard.no_figure for guard in guards)
        return Ruling(
            guards,
            doubted,
            setters,
            tuple(blockers),
            allowed,
            demanded,
            first,
            weighable,
            lacking,
            has_findings,
            figure,
        )

    def rank(self, test: int) -> int:
        """Return a test's place in the last stage's precedence, which says what is done first."""
        return self._base.stages[-1].rank(None, self._base.tests[test].name)

    def _proposal(self, guard: Guard, tests: Mapping[str, int]) -> _Proposal | None:
        test = next((name for name in guard.tests if name in tests), None)
        action = guard.advises if test or not guard.tests else guard.otherwise
        if action is None:
            return None
        place = self._stage[guard.stage]
        rank = self._base.stages[place].rank(action, test)
        return _Proposal(place, rank, guard.name, self._action[action], tests[test] if test else -1, guard)

    def _binding(self, limits: list[_Limit], proposal: _Proposal) -> list[_Limit]:
        yields = self._base.stages[proposal.stage].yields or proposal.action in self.home
        return [
            limit
            for limit in limits
            if proposal.action in limit.actions and (yields or self._stage[limit.guard.stage] <= proposal.stage)
        ]

    def _left(self, limits: list[_Limit], surely: int) -> tuple[int, ...]:
        """Return the actions that can be weighed. One whose own test cannot be had is not among them."""
        base = self._base
        barred = {action for limit in limits if limit.test < 0 for action in limit.actions}
        barred |= {self._action[t.action] for t in base.tests if t.action and surely & self.signatures.lacking(t)}
        left = tuple(action for action in self._weighed if action not in barred)
        return left or ((self._action[base.last_resort],) if base.last_resort else ())
