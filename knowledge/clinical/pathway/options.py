"""What a ruling leaves to choose from under one cost matrix, and at what price.

Shapes are given in words: “tests by patients” is an array with a row for each test and a column for each patient.
"""

from dataclasses import dataclass

import numpy as np

from knowledge.base.costs import CostMatrix
from knowledge.base.scale import Floats
from knowledge.clinical.matching.patient_sets import NOBODY, Mask, PatientSet, as_masks, union
from knowledge.clinical.pathway.rulebook import Rulebook
from knowledge.clinical.pathway.rulings import Rulings


@dataclass(frozen=True, eq=False)
class Options:
    actions: Mask
    """Actions by patients: those that can be advised at the cost of their own row in the matrix."""
    tests: Mask
    """Tests by patients: those that are weighed against the actions."""
    prices: Floats
    """Tests by patients, with the surcharges."""
    has_other_than_home: Mask
    """For each patient, whether any of these actions and tests keeps them in hospital."""


class Pricing:
    """One cost matrix as arrays, with actions, tests and outcomes in the version's order."""

    def __init__(self, rulebook: Rulebook, matrix: CostMatrix) -> None:
        base, self._rulebook = rulebook.base, rulebook
        names = base.catalogue.action_names
        self.action_costs = matrix.table(base.catalogue)
        """Actions by outcomes."""
        hourly = [matrix.delay.get(name, 0.0) for name in base.catalogue.outcome_names]
        self.delay_costs = np.outer([test.hours for test in base.tests], hourly)
        """Tests by outcomes."""
        self._prices = np.array([matrix.tests.get(test.name, 0.0) for test in base.tests], dtype=float)
        self.workup = names.index(base.workup_action) if base.workup_action else -1
        """The action that names a test, unless the test has an action of its own."""
        self.last_resort = self.workup if rulebook.last_resort is None else rulebook.last_resort
        self.priced = {
            index: rulebook.own_tests.get(index, self.workup)
            for index, test in enumerate(base.tests)
            if test.name in matrix.tests
        }
        """By test that has a price, the action that names it."""
        self.unpriced: list[int] = []
        """The tests that a matrix without any prices advises in turn. They are those that other matrices weigh."""
        if base.last_resort and not matrix.tests:
            usual = {name for each in base.cost_matrices.values() for name in each.tests}
            self.unpriced = [index for index, test in enumerate(base.tests) if test.name in usual and not test.action]
        self._surcharges = [(index, each) for index in self.priced for each in base.tests[index].surcharges]
        self._observation = list(rulebook.own_tests.values()) if base.last_resort else []

    def options(self, rulings: Rulings) -> Options:
        """Return the actions and tests that are weighed for each of these patients, with the prices of the tests."""
        weighed, weighable = rulings.advisable & ~rulings.set_by_guard, rulings.weighable()
        tests = [NOBODY] * len(weighable)
        for test, action in self.priced.items():
            tests[test] = weighed & weighable[test] & rulings.allowed[action]
        with_unpriced_test = union(weighable[test] for test in self.unpriced)
        actions = self._actions(rulings, with_unpriced_test, with_priced_test=union(tests))
        in_hospital = [patients for action, patients in enumerate(actions) if action not in self._rulebook.home]
        surcharged = [rulings.meeting(surcharge) for _test, surcharge in self._surcharges]

        count = len(rulings)
        prices = self._prices[:, None].repeat(count, axis=1)
        for (test, surcharge), applies in zip(self._surcharges, as_masks(surcharged, count), strict=True):
            prices[test] *= np.where(applies, surcharge.factor, 1.0)
        # All the sets become masks in one call, and are then taken apart again.
        masks = as_masks([*actions, *tests, union(in_hospital + tests)], count)
        return Options(masks[: len(actions)], masks[len(actions) : -1], prices, masks[-1])

    def _actions(
        self, rulings: Rulings, with_unpriced_test: PatientSet, with_priced_test: PatientSet
    ) -> list[PatientSet]:
        """Return by action the patients who can be advised it at the cost of its own row in the matrix."""
        actions = list(rulings.allowed)
        if self._rulebook.last_resort is None:
            return actions
        # The work-up costs what its test does. Its own row counts only where that test is not weighed.
        ends_unweighed = rulings.set_by_guard | with_unpriced_test
        if self.workup >= 0:
            actions[self.workup] &= ends_unweighed
        # With no test left, nothing withholds the last resort: an operation must never win for want of a rival.
        actions[self.last_resort] |= rulings.everyone & ~(ends_unweighed | with_priced_test)
        return actions

    def too_likely_for_home(self, expected_costs: Floats, has_other_than_home: Mask) -> Mask:
        """Return for each action and patient whether the action sends home a patient whom it is cheaper to observe.

        Such an action is ruled out. Whoever would be observed does not go home merely because a guard has ended
        observation.
        """
        ruled_out = np.zeros(expected_costs.shape, dtype=bool)
        observing = expected_costs[self._observation].min(axis=0, initial=np.inf)
        for action in self._rulebook.home:
            ruled_out[action] = (expected_costs[action] > observing) & has_other_than_home
        return ruled_out
