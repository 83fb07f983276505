"""The guards and tests of one version, prepared once for ruling on patients. Actions and tests go by their index."""

from dataclasses import dataclass
from typing import NamedTuple

from knowledge.base.catalogue import HOME
from knowledge.base.criteria import Condition
from knowledge.base.guards import TEST, Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.matching.matcher import Matcher

NO_TEST = -1


class Proposal(NamedTuple):
    """Advice that a guard can set. Proposals sort in the order in which they win over each other."""

    stage: int
    rank: int
    guard_name: str
    """The name settles a tie, so that the order of the guards in their file never does."""
    action: int
    test: int


@dataclass(frozen=True, eq=False)
class Entry:
    """A guard, with the names in it looked up."""

    guard: Guard
    place: int
    """The index of the guard's criteria in the matcher's results."""
    stage: int
    tests: tuple[int, ...]
    withheld_actions: frozenset[int]
    withheld_tests: tuple[int, ...]
    said_with_actions: tuple[int, ...]
    said_with_tests: tuple[int, ...]
    """If the guard has `when_advised`, its text is shown only with these actions and tests."""
    proposals: dict[int, Proposal]
    """Its advice, by the test that it would name. `NO_TEST` is the key for a patient who can have none of them."""
    asks_for: tuple[str, ...]


class Rulebook:
    """The guards, tests and actions of one version. `knowledge.derived(Rulebook)` gives the one that it shares."""

    def __init__(self, knowledge: Knowledge) -> None:
        base = self.base = knowledge.base
        catalogue = base.catalogue
        self._tests = {test.name: index for index, test in enumerate(base.tests)}
        self._actions = {name: index for index, name in enumerate(catalogue.action_names)}
        self._stages = {stage.name: index for index, stage in enumerate(base.stages)}

        surcharges = [surcharge for test in base.tests for surcharge in test.surcharges]
        criteria = [*base.guards, *base.tests, *surcharges, *base.must_not_miss]
        asked_for = [name for guard in base.guards for name in (*guard.asks_for, *guard.assumes)]
        of_tests = [name for test in base.tests for name in (*test.reveals[:1], *test.advances)]
        blanks = [Condition(name, "missing") for name in asked_for + of_tests]
        self.matcher = Matcher(base, base.situations, criteria, blanks)
        self.conditions = self.matcher.conditions

        by_stage = sorted(base.guards, key=lambda guard: self._stages[guard.stage])
        self.entries = {guard.name: self._entry(guard) for guard in by_stage}
        """By the name of the guard, those of earlier stages first."""
        self.home = [self._actions[action.name] for action in catalogue.actions_in([HOME])]
        """The actions that send a patient home."""
        self.own_tests = {index: self._actions[test.action] for index, test in enumerate(base.tests) if test.action}
        """By test, the action that consists of it, as observation does of a re-examination."""
        self.unreserved = [index for index, action in enumerate(catalogue.actions) if not action.reserved]
        """The actions that can be weighed. Only a guard can advise the others."""
        self.last_resort = self._actions[base.last_resort] if base.last_resort else None
        self.examination = next((index for index, test in enumerate(base.tests) if not test.reveals), NO_TEST)
        """The test that has no findings of its own, and stands for asking and examining at the bedside."""
        self.test_ranks = [base.stages[-1].rank(None, test.name) for test in base.tests]
        """Of two tests that are due, the one with the lower rank is done first."""

    def _entry(self, guard: Guard) -> Entry:
        catalogue = self.base.catalogue
        withheld = [action for action in catalogue.actions_in(guard.withholds) if not action.reserved]
        return Entry(
            guard,
            place=self.matcher.place(guard),
            stage=self._stages[guard.stage],
            tests=tuple(self._tests[name] for name in guard.tests),
            withheld_actions=frozenset(self._actions[action.name] for action in withheld),
            withheld_tests=self._tests_in(guard.withholds),
            said_with_actions=tuple(self._actions[action.name] for action in catalogue.actions_in(guard.when_advised)),
            said_with_tests=self._tests_in(guard.when_advised),
            proposals=self._proposals(guard),
            asks_for=guard.asks_for,
        )

    def _tests_in(self, names: tuple[str, ...]) -> tuple[int, ...]:
        return tuple(self._tests[name.removeprefix(TEST)] for name in names if name.startswith(TEST))

    def _proposals(self, guard: Guard) -> dict[int, Proposal]:
        stage, proposals = self._stages[guard.stage], {}
        advice: list[tuple[str | None, str | None]] = [(guard.advises, test) for test in guard.tests]
        advice.append((guard.otherwise if guard.tests else guard.advises, None))
        for action, test in advice:
            if action:
                index, rank = self._tests[test] if test else NO_TEST, self.base.stages[stage].rank(action, test)
                proposals[index] = Proposal(stage, rank, guard.name, self._actions[action], index)
        return proposals
