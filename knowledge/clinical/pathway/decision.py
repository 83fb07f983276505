"""The advice that a guard has set, or else the cheapest action or test, for many patients at once."""

from dataclasses import dataclass

import numpy as np

from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.matching.patient_sets import Indices, Mask, as_indices, as_mask
from knowledge.clinical.pathway.likelihoods import Evidence
from knowledge.clinical.pathway.lookahead import Lookahead
from knowledge.clinical.pathway.options import Pricing
from knowledge.clinical.pathway.rulebook import NO_TEST, Rulebook
from knowledge.clinical.pathway.rulings import Rulings

NO_ACTION = -1


@dataclass(frozen=True, eq=False)
class Decisions:
    """A row for each patient. Actions and tests are in the version's order, and an index of -1 is none."""

    expected_costs: Floats
    test_costs: Floats
    """Infinite for a test that was not weighed."""
    choices: Indices
    """The advised action. `tests` is the test that is advised with it."""
    tests: Indices
    deferred: Indices
    """The action that would have been advised, had a guard not asked for the test first."""
    too_likely_for_home: Mask
    """By action, whether it sends the patient home and was ruled out because observing would cost less."""


def decide(
    knowledge: Knowledge, matrix: CostMatrix, rulings: Rulings, probabilities: Floats, evidence: Evidence
) -> Decisions:
    """Decide for each row of probabilities. There is a row for each patient, or one patient with many rows.

    Of actions that cost the same, the first in the catalogue is advised.
    """
    lookahead = _lookahead(knowledge, matrix)
    pricing = lookahead.pricing
    options = pricing.options(rulings)
    test_costs = lookahead.test_costs(rulings.signatures, options, probabilities, evidence)
    # These tables have a row for each action, and a column for each row of probabilities. `offers` is the expected
    # cost of each action that can be advised, and is infinite for the others.
    expected = pricing.action_costs @ probabilities.T
    too_likely = pricing.too_likely_for_home(expected, options.has_other_than_home)
    offers = np.where(options.actions, expected, np.inf)
    named_tests = np.broadcast_to(_unweighed_tests(pricing, rulings), offers.shape).copy()
    # An action that names a test costs what the cheapest of its tests does.
    for test, action in pricing.priced.items():
        is_cheaper = test_costs[test] < offers[action]
        np.copyto(offers[action], test_costs[test], where=is_cheaper)
        np.copyto(expected[action], test_costs[test], where=is_cheaper)
        np.copyto(named_tests[action], test, where=is_cheaper)
    offers[too_likely] = np.inf

    cheapest, rows = offers.argmin(axis=0), np.arange(len(probabilities))
    own_test = named_tests[cheapest, rows]
    due_test = np.broadcast_to(_due_tests(rulings), offers.shape)[cheapest, rows]
    # The cheapest action waits for a test that a guard wants first, unless its own test comes earlier in the last
    # stage's list. The index `NO_TEST` picks the infinite rank at the end.
    ranks = np.array([*rulings.rulebook.test_ranks, np.inf])
    waits = (due_test != NO_TEST) & (due_test != own_test) & (ranks[due_test] <= ranks[own_test])
    advisable = as_mask(rulings.advisable, len(rulings))
    return Decisions(
        expected.T,
        test_costs.T,
        choices=np.where(advisable, np.where(waits, pricing.workup, cheapest), NO_ACTION),
        tests=np.where(advisable, np.where(waits, due_test, own_test), NO_TEST),
        deferred=np.where(advisable & waits, cheapest, NO_ACTION),
        too_likely_for_home=too_likely.T,
    )


def _unweighed_tests(pricing: Pricing, rulings: Rulings) -> Indices:
    """Return actions by patients: the test that an action names where no price decides that."""
    count = len(rulings)
    tests = np.full((len(rulings.allowed), count), NO_TEST)
    for test, action in reversed(rulings.rulebook.own_tests.items()):
        tests[action] = test
    if pricing.unpriced:
        weighable = rulings.weighable()
        in_turn = {test: weighable[test] & ~rulings.set_by_guard for test in pricing.unpriced}
        tests[pricing.workup] = as_indices(in_turn, count)
    if rulings.demanded:
        demanded = as_indices(rulings.demanded, count)
        np.copyto(tests, demanded, where=demanded != NO_TEST)
    return tests


def _due_tests(rulings: Rulings) -> Indices:
    """Return actions by patients: the test that a guard wants done before that action."""
    tests = np.full((len(rulings.allowed), len(rulings)), NO_TEST)
    for action, by_test in enumerate(rulings.waiting):
        if by_test:
            tests[action] = as_indices(by_test, len(rulings))
    return tests


def discounted(rulings: Rulings, evidence: Evidence) -> dict[str, Floats]:
    """Return these patients' evidence with less weight on the results that a guard discounts."""
    catalogue, evidence = rulings.rulebook.base.catalogue, dict(evidence)
    for entry, patients in rulings.applying.items():
        for name, options in entry.guard.discounts.items():
            finding = catalogue.finding(name)
            if finding.variable in evidence:
                weights = evidence[finding.variable]
                is_discounted = np.array([state in options for state in finding.states])
                is_doubted = is_discounted[weights.argmax(axis=1)] & as_mask(patients, len(rulings))
                evidence[finding.variable] = np.maximum(weights, entry.guard.doubt * is_doubted[:, None])
    return evidence


def _lookaheads(_knowledge: Knowledge) -> dict[str, Lookahead]:
    """Return an empty cache for one version's look-aheads, by cost matrix. `knowledge.derived` keeps it."""
    return {}


def _lookahead(knowledge: Knowledge, matrix: CostMatrix) -> Lookahead:
    by_matrix = knowledge.derived(_lookaheads)
    if matrix.name not in by_matrix:
        by_matrix[matrix.name] = Lookahead(knowledge, Pricing(knowledge.derived(Rulebook), matrix))
    return by_matrix[matrix.name]
