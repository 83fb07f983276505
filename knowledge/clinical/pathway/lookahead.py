"""What a test costs with all that follows it, looking two tests ahead.

    cost(test) = price + delay + Σ P(result) × min(cost of each allowed action, cost of each further test)

A *supposed patient* is a real one with one possible result of a test filled in. The guards rule on them as on a real
one, so a test is never valued for leading to an action that would then be withheld.

All the supposed patients who are the same number of tests ahead are ruled on together. Shapes are given in words:
“tests by patients” is an array with a row for each test and a column for each patient.
"""

from dataclasses import dataclass

import numpy as np

from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.matching.patient_sets import Indices, Mask
from knowledge.clinical.matching.signatures import Signatures
from knowledge.clinical.pathway.elapsed import Wait
from knowledge.clinical.pathway.likelihoods import Evidence, Likelihoods
from knowledge.clinical.pathway.options import Options, Pricing
from knowledge.clinical.pathway.rulebook import Rulebook
from knowledge.clinical.pathway.rulings import Rulings

DEPTH = 2
"""How many tests in a row are supposed."""
_MOST_AT_ONCE = 60_000
"""How many supposed patients of one step are in memory at one time, if every test is weighed for everyone."""


@dataclass(frozen=True, eq=False)
class _Patients:
    """Real or supposed patients: what the guards see of them, and what the model does."""

    signatures: Signatures
    weights: Floats
    """Outcomes by patients by variants: the probability of the outcome together with the results supposed so far.

    The variants are several sets of probabilities for the same findings, such as those of the resamples. Costs that
    are worked out from these weights are already multiplied by the chance of getting this far, so they just add up.
    """
    evidence: Evidence
    """Only the findings that a rule ties to some test, since no others change how likely a result is."""

    @staticmethod
    def concatenate(parts: list["_Patients"]) -> "_Patients":
        return _Patients(
            Signatures.concatenate([part.signatures for part in parts]),
            np.concatenate([part.weights for part in parts], axis=1),
            {name: np.concatenate([part.evidence[name] for part in parts]) for name in parts[0].evidence},
        )


class Lookahead:
    """Works out what tests cost, for one version of the knowledge and one cost matrix."""

    def __init__(self, knowledge: Knowledge, pricing: Pricing) -> None:
        self._rulebook, self.pricing = knowledge.derived(Rulebook), pricing
        self._likelihoods = Likelihoods(knowledge, pricing.priced)
        base, conditions = knowledge.base, self._rulebook.conditions
        self._waits = {test: Wait(base, conditions, base.tests[test]) for test in pricing.priced}
        self._all_results = sum(map(len, self._likelihoods.results.values()))

    def test_costs(self, signatures: Signatures, options: Options, probabilities: Floats, evidence: Evidence) -> Floats:
        """Return each test's cost for each row of probabilities. It is infinite where the test is not weighed.

        There is a row for each patient, or there is one patient with many rows.
        """
        tests, rows = len(options.tests), len(probabilities)
        if not options.tests.any():
            return np.full((tests, rows), np.inf)
        weights = probabilities.T.reshape(probabilities.shape[1], len(signatures), -1)
        patients = _Patients(signatures, weights, self._likelihoods.relevant(evidence, len(signatures)))
        costs = self._own_costs(options, weights) + self._costs_after(patients, options.tests, DEPTH - 1)
        return costs.reshape(tests, rows)

    def _own_costs(self, options: Options, weights: Floats) -> Floats:
        """Return each test's price and the cost of its delay, as tests by patients by variants."""
        return options.prices[:, :, None] * weights.sum(axis=0) + _expected(self.pricing.delay_costs, weights)

    def _costs_after(self, patients: _Patients, tried: Mask, tests_left: int) -> Floats:
        """Return the expected cost of what follows each test, as tests by patients by variants.

        `tried` is tests by patients, and the cost is infinite where it is false. After the test, `tests_left` more
        may be done.
        """
        variants = patients.weights.shape[2]
        costs = np.full((*tried.shape, variants), np.inf)
        tested = np.flatnonzero(tried.any(axis=0))
        batch_size = max(1, _MOST_AT_ONCE // (self._all_results * variants))
        for start in range(0, len(tested), batch_size):
            batch = tested[start : start + batch_size]
            candidates = {test: batch[tried[test, batch]] for test in self.pricing.priced}
            rows_by_test = {test: rows for test, rows in candidates.items() if len(rows)}
            supposed = [self._with_each_result(patients, test, rows) for test, rows in rows_by_test.items()]
            least = self._least_costs(_Patients.concatenate(supposed), tests_left)
            # The costs come back in one array, in which each test's supposed patients stand together.
            first = 0
            for (test, rows), part in zip(rows_by_test.items(), supposed, strict=True):
                end = first + len(part.signatures)
                by_result = least[first:end].reshape(-1, len(rows), variants)
                costs[test, rows] = by_result.sum(axis=0)
                first = end
        return costs

    def _with_each_result(self, patients: _Patients, test: int, rows: Indices) -> _Patients:
        """Return all the patients of these rows with the test's first result, then with its second, and so on."""
        signatures = patients.signatures.take(rows)
        self._waits[test].let_pass(signatures)
        likelihoods = self._likelihoods.of(test, patients.evidence, rows)
        # Bayes' rule without the division: P(outcome and result) = P(result | outcome) × P(outcome).
        weights = likelihoods[:, :, :, None] * patients.weights.take(rows, axis=1)[:, None]
        outcomes, _results, _rows, variants = weights.shape
        return _Patients(
            signatures.with_each(self._likelihoods.results[test]),
            weights.reshape(outcomes, -1, variants),
            self._likelihoods.with_each_result(test, patients.evidence, rows),
        )

    def _least_costs(self, patients: _Patients, tests_left: int) -> Floats:
        """Return the cost of the cheapest action or further test, as patients by variants."""
        pricing = self.pricing
        options = pricing.options(Rulings(self._rulebook, patients.signatures))
        expected = _expected(pricing.action_costs, patients.weights)
        too_likely = pricing.too_likely_for_home(expected, options.has_other_than_home[:, None])
        is_allowed = options.actions[:, :, None] & ~too_likely
        least = np.where(is_allowed, expected, np.inf).min(axis=0)
        # Where only tests are left, the last resort stands in for them, since the look-ahead has to end somewhere.
        least = np.where(least < np.inf, least, expected[pricing.last_resort])
        if not tests_left:
            return least
        own_costs = self._own_costs(options, patients.weights)
        # No cost is negative, so a test cannot win if its price and delay alone are more than the cheapest action.
        could_win = options.tests & (own_costs < least).any(axis=2)
        test_costs = own_costs + self._costs_after(patients, could_win, tests_left - 1)
        return np.asarray(np.minimum(least, test_costs.min(axis=0)))


def _expected(costs: Floats, weights: Floats) -> Floats:
    """Return the expectation of each row of costs by outcome, for each patient and variant."""
    flat = costs @ weights.reshape(len(weights), -1)
    return flat.reshape(len(costs), *weights.shape[1:])
