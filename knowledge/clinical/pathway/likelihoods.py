"""How likely each result of a test is under each outcome.

Mostly that depends on the outcome alone. Where a rule ties a test to another finding, or to another test, it also
depends on what is known of those, and the model is asked for each patient.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.cases import supposed_row
from knowledge.clinical.matching.patient_sets import Indices
from knowledge.clinical.pathway.rulebook import Rulebook
from knowledge.engine import variables_of

Evidence = Mapping[str, Floats]
"""By variable, the weights of its states, with a row for each patient."""


class Likelihoods:
    """The likelihoods of the results of some tests, which go by their index.

    Every finding of these tests must be a variable of the model. A test's *ties* are the variables that a chain of
    rules links to its findings.
    """

    def __init__(self, knowledge: Knowledge, tests: Iterable[int]) -> None:
        self._model, self._catalogue = knowledge.model, knowledge.catalogue
        reveals = {test: knowledge.base.tests[test].reveals for test in tests}
        conditions = knowledge.derived(Rulebook).conditions
        self.results = {test: conditions.results_of(names) for test, names in reveals.items()}
        self._variables = {
            test: [str(self._catalogue.finding(name).variable) for name in names] for test, names in reveals.items()
        }
        # A test is weighed only while its first finding is not entered, so nothing can be known of that one.
        self._ties = {test: tied_to(knowledge, own) - {own[0]} for test, own in self._variables.items()}
        self._all_ties = set[str]().union(*self._ties.values())
        self._passed_on = {
            variable
            for test, own in self._variables.items()
            for other, ties in self._ties.items()
            for variable in ties.intersection(own)
            if other != test
        }
        """The variables that one test reveals and another is tied to."""
        outcome = self._catalogue.outcome_variable
        self._without_ties = {
            test: self._given_outcome(test, self._model.joint([outcome, *own])[None])
            for test, own in self._variables.items()
        }

    def relevant(self, evidence: Evidence, count: int) -> Evidence:
        """Return the part of these patients' evidence that can change any likelihood, now or after another test."""
        relevant = {name: evidence[name] for name in self._all_ties & evidence.keys()}
        for name in self._passed_on - evidence.keys():
            relevant[name] = np.ones((count, len(self._catalogue.by_variable[name].states)))
        return relevant

    def of(self, test: int, evidence: Evidence, patients: Indices) -> Floats:
        """Return P(result | outcome) as outcomes by results by patients. One column can stand for all patients."""
        tied = {name: evidence[name][patients] for name in self._ties[test] & evidence.keys()}
        if not tied:
            return self._without_ties[test]
        joints = self._model.joints([self._catalogue.outcome_variable, *self._variables[test]], tied)
        return self._given_outcome(test, joints)

    def with_each_result(self, test: int, evidence: Evidence, patients: Indices) -> Evidence:
        """Return the evidence of all these patients with the test's first result, then with its second, and so on."""
        results = self.results[test]
        later = {name: np.tile(weights[patients], (len(results), 1)) for name, weights in evidence.items()}
        for variable, states in zip(self._variables[test], results.states, strict=True):
            if variable in self._passed_on:
                supposed = supposed_row(self._catalogue.by_variable[variable], states[:, None])
                later[variable] *= supposed.repeat(len(patients), axis=0)
        return later

    def _given_outcome(self, test: int, joints: Floats) -> Floats:
        """Return P(result | outcome) from joint probabilities.

        `joints` has an axis for the patients, one for the outcome, and one for each of the test's findings.
        """
        results = self.results[test]
        patients_last = np.moveaxis(joints, 0, -1)
        with_outcome = patients_last[(slice(None), *results.states)] * results.shares[:, None]
        totals = with_outcome.sum(axis=1, keepdims=True)
        return np.divide(with_outcome, totals, out=np.zeros_like(with_outcome), where=totals > 0)


def _scopes_of_rules(knowledge: Knowledge) -> set[frozenset[str]]:
    """Return for each rule the variables that it speaks of beside the outcome."""
    outcome = knowledge.catalogue.outcome_variable
    rules = (rule for rule in knowledge.base.rule_set().rules if not rule.disabled)
    return {frozenset(variables_of(rule.event, rule.given)) - {outcome} for rule in rules}


def tied_to(knowledge: Knowledge, variables: Iterable[str]) -> set[str]:
    """Return these variables, and all that a chain of rules ties to them."""
    scopes, linked = knowledge.derived(_scopes_of_rules), set(variables)
    while touching := [scope for scope in scopes if scope & linked and not scope <= linked]:
        linked.update(*touching)
    return linked
