"""The value of a test, against a plain recursion over the joint table, with each supposed patient ruled afresh."""

import math
from dataclasses import replace
from itertools import compress, product

import numpy as np
import pytest

from knowledge.base.criteria import Condition
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise, advise_cases, rule_on
from knowledge.clinical.briefing import brief
from knowledge.clinical.cases import Cases, evidence_of
from knowledge.clinical.checks.awkward_patients import awkward_patients
from knowledge.clinical.implications import Implied
from knowledge.clinical.values import read_findings
from knowledge.engine import parse
from knowledge.learning.fitting import build

REVEALS = {
    "ultrasound": ("ultrasound", "appendix_seen"),
    "repeat_ultrasound": ("repeat_ultrasound",),
    "ct": ("ct",),
    "mri": ("mri",),
    "re_examination": ("course",),
}
RESULTS = tuple(name for names in REVEALS.values() for name in names)
SIGNS = {"sex": "male", "pain_hours": "20", "pain_rlq": "yes", "guarding": "local", "rebound": "no", "migration": "no"}
SIGNS |= {"temperature": "37.6", "leukocytes": "11", "crp": "20"}
HOME, OBSERVE = "outpatient_observation", "inpatient_observation"
UNSEEN = {"ultrasound": "no", "appendix_seen": "no"}


def once_done(typed, test):
    if test != "re_examination":
        return typed | {"scan_hours": "0"}
    durations = {"observed_hours": "0"} | {name: text for name, text in typed.items() if name.endswith("_hours")}
    return typed | {name: str(float(text) + 6) for name, text in durations.items()}


def costs_by_recursion(knowledge, typed, keeps_from_home=True):
    base, catalogue, matrix = knowledge.base, knowledge.catalogue, knowledge.base.cost_matrix()
    findings = {name: catalogue.finding(name) for name in RESULTS}
    bedside = {name: text for name, text in typed.items() if name not in RESULTS}
    evidence = evidence_of(catalogue, read_findings(catalogue, bedside))
    joint = knowledge.model.joint(["Bef4", *(finding.variable for finding in findings.values())], evidence)

    def mass(known):
        chosen = [[f.states.index(known[n])] if n in known else range(len(f.states)) for n, f in findings.items()]
        return joint[np.ix_(range(4), *chosen)].reshape(4, -1).sum(axis=1)

    def options(known):
        cases = Implied(catalogue, Cases.from_readings(catalogue, [read_findings(catalogue, known)])).cases
        ruling = rule_on(knowledge, cases)
        actions = set(compress(catalogue.action_names, ruling.allowed))
        if ruling.set_by_guard:
            return actions, {}
        tests = [
            (test, math.prod(each.factor for each in test.surcharges if ruling.meeting(each)))
            for test in compress(base.tests, ruling.weighable())
        ]
        open_tests = {
            test.name: (matrix.tests[test.name] * factor, test.hours)
            for test, factor in tests
            if test.name in REVEALS and (test.action or "further_workup") in actions
        }
        actions.discard("further_workup")
        return actions | {"specialist_review"} if not (actions and open_tests) else actions, open_tests

    def tests(known, depth):
        """Each cost is multiplied by the probability of what is known."""
        found = {}
        for name, (price, hours) in options(known)[1].items() if depth else ():
            results = product(*(findings[each].states for each in REVEALS[name]))
            after = [once_done(known, name) | dict(zip(REVEALS[name], result, strict=True)) for result in results]
            own = mass(known) @ (price + hours * np.array(list(matrix.delay.values())))
            found[name] = own + sum(least(each, depth - 1) for each in after)
        return found

    def least(known, depth):
        actions, open_tests = options(known)
        cost = {action: mass(known) @ list(row.values()) for action, row in matrix.costs.items()}
        if keeps_from_home and cost[HOME] > cost[OBSERVE] and (actions - {HOME} or open_tests):
            actions = actions - {HOME} or {"specialist_review"}
        return min([*(cost[action] for action in actions), *tests(known, depth).values()])

    return {name: cost / mass(typed).sum() for name, cost in tests(typed, 2).items()}


def weighed(knowledge, typed):
    advice = advise(knowledge, read_findings(knowledge.catalogue, typed))
    return advice, {test.name: cost for test, cost in advice.test_costs}


@pytest.mark.parametrize(
    ("changes", "test"),
    [
        ({"age": "9"}, "ultrasound"),
        ({"age": "30"}, "ultrasound"),
        ({"age": "70"}, "ct"),
        ({"age": "9", **UNSEEN}, "re_examination"),
        ({"age": "9", **UNSEEN, "course": "same", "observed_hours": "6", "scan_hours": "5"}, "repeat_ultrasound"),
    ],
)
def test_a_test_costs_its_price_its_delay_and_the_least_that_can_follow_it(shipped, changes, test):
    advice, costs = weighed(shipped, SIGNS | changes)
    assert costs == pytest.approx(costs_by_recursion(shipped, SIGNS | changes))
    assert advice.next_test == test
    assert advice.expected_costs[advice.recommendation] <= min(costs.values())


@pytest.mark.parametrize("tie", ["[Abw3=local]", "[Sono2=yes]"])
def test_so_it_does_where_a_sites_rule_ties_its_result_to_another_finding(shipped, tie):
    variable, typed = shipped.catalogue.finding("ct").variable, SIGNS | {"age": "30"}
    rules = parse(f"P([{variable}=normal] | [Bef4=inflamed] AND {tie}) = 0.005;", shipped.catalogue.variables()).rules
    tied = build(replace(shipped.base, rules=(*shipped.base.rules, *rules)), resamples=0)
    costs = weighed(tied, typed)[1]
    assert costs == pytest.approx(costs_by_recursion(tied, typed))
    assert costs != pytest.approx(weighed(shipped, typed)[1], rel=1e-4)


def test_a_result_that_leaves_too_much_risk_for_home_is_not_valued_as_if_the_patient_went_home(shipped):
    no_beds = Guard(
        "no_beds", {"en": "No beds."}, withholds=(f"action:{OBSERVE}",), all_of=(Condition("age", "entered"),)
    )
    knowledge = Knowledge(replace(shipped.base, guards=(no_beds,)), shipped.model)
    typed = SIGNS | {"age": "30"}
    costs = weighed(knowledge, typed)[1]
    assert costs == pytest.approx(costs_by_recursion(knowledge, typed))
    assert costs["ultrasound"] > costs_by_recursion(knowledge, typed, keeps_from_home=False)["ultrasound"] + 1


def test_a_patient_costs_the_same_alone_as_among_many_who_are_looked_at_in_batches(shipped, monkeypatch):
    cases = awkward_patients(shipped, 200, np.random.default_rng(0))[0]
    monkeypatch.setattr("knowledge.clinical.pathway.lookahead._MOST_AT_ONCE", 500)
    together = advise_cases(shipped, cases)
    rows = np.flatnonzero(np.isfinite(together.test_costs).any(axis=1))[::3].tolist()
    assert len(rows) > 15
    for row in rows:
        alone = advise_cases(shipped, cases.take([row]))
        assert alone.test_costs[0] == pytest.approx(together.test_costs[row])
        assert alone.verdict(0) == together.verdict(row)


@pytest.mark.parametrize(
    "changes",
    [
        {"age": "9"},
        {"age": "70"},
        {"age": "9", **UNSEEN, "pain_hours": "3", "guarding": "none", "leukocytes": "8", "crp": "3"},
        {"age": "30", "ct": "normal", "scan_hours": "1", "crp": "120"},
        {"age": "30", "ct": "normal", "scan_hours": "7", "crp": "120", "course": "same", "observed_hours": "7"},
        {"age": "30", "sex": "female", "pregnant": "yes", "gestation_weeks": "20"},
    ],
)
def test_the_plan_says_what_entering_each_result_would_advise(shipped, changes):
    typed = SIGNS | changes
    briefing = brief(shipped, read_findings(shipped.catalogue, typed))
    results, later = briefing.outlook.plan.results, once_done(typed, briefing.advice.next_test)
    entered = [later | {name: state for name, (state,) in result.states.items()} for result in results]
    cases = Cases.from_readings(shipped.catalogue, [read_findings(shipped.catalogue, each) for each in entered])
    after = advise_cases(shipped, cases)
    assert [result.action.name for result in results] == after.recommendations
    assert [result.test and result.test.name for result in results] == after.next_tests
    if briefing.advice.appendicitis is None:
        assert {(result.appendicitis, result.probability) for result in results} == {(None, None)}
        return
    assert [result.appendicitis for result in results] == pytest.approx(after.appendicitis)
    assert math.fsum(result.probability for result in results) == pytest.approx(1)
    if briefing.advice.next_test != "re_examination":
        assert sum(each.probability * each.appendicitis for each in results) == pytest.approx(
            briefing.advice.appendicitis
        )
