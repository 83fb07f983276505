"""The value of a test, against a plain recursion over the model's joint table."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from knowledge.clinical.advice import advise, advise_cases
from knowledge.clinical.briefing import brief
from knowledge.clinical.cases import Cases, evidence_of
from knowledge.clinical.values import read_findings
from knowledge.engine import parse
from knowledge.learning.fitting import build

IMAGING = ("ultrasound", "appendix_seen", "ct", "mri")
REVEALS = {"ultrasound": IMAGING[:2], "ct": ("ct",), "mri": ("mri",)}
ACTIONS = ("operation", "emergency_operation", "outpatient_observation", "further_workup", "inpatient_observation")
SIGNS = {"sex": "male", "pain_rlq": "yes", "guarding": "local", "rebound": "no", "leukocytes": "11", "crp": "20"}
SICK = ("uncomplicated", "complicated")


def left_by_guards(age, seen):
    """The actions, and the tests with their costs: the shipped guards and surcharges again, for such a man."""
    sections = {seen.get("ct"), seen.get("mri")}
    confirmed, excluded = bool(sections & set(SICK)), bool(sections & {"normal", "other_disease"})
    positive = (confirmed or seen.get("ultrasound") == "yes") and not excluded
    if "other_disease" in sections:
        return ["further_workup"], {}
    if confirmed and not excluded:
        return ["emergency_operation" if "complicated" in sections else "operation"], {}
    normal = (seen.get("ultrasound"), seen.get("appendix_seen")) == ("no", "yes")
    actions = list(ACTIONS)
    if excluded or (not positive and (age > 40 or normal or (age < 18 and not seen))):
        actions = actions[2:]
    if confirmed or positive or age >= 65:
        actions.remove("outpatient_observation")
    tests = {} if seen else {"ultrasound": 400 if age > 40 else 100}
    if not (confirmed or excluded or (age < 18 and not seen)):
        radiation = (3 if age < 18 else 0.6 if age > 40 else 1) * (2 if age <= 40 and not seen else 1)
        tests |= {"ct": 400 * radiation * (1 + positive), "mri": 650 * (1 + positive)}
    return actions, {name: cost for name, cost in tests.items() if name not in seen}


def costs_by_recursion(knowledge, age):
    catalogue, matrix = knowledge.catalogue, knowledge.base.cost_matrix()
    findings = {name: catalogue.finding(name) for name in IMAGING}
    evidence = evidence_of(catalogue, read_findings(catalogue, {**SIGNS, "age": str(age)}))
    joint = knowledge.model.joint(["Bef4", *(finding.variable for finding in findings.values())], evidence)

    def mass(seen):
        chosen = [[f.states.index(seen[n])] if n in seen else range(len(f.states)) for n, f in findings.items()]
        return joint[np.ix_(range(4), *chosen)].reshape(4, -1).sum(axis=1)

    def tests(seen, depth):
        """Each cost is multiplied by the probability of what was seen."""
        found = {}
        for name, price in left_by_guards(age, seen)[1].items() if depth else ():
            results = product(*(findings[each].states for each in REVEALS[name]))
            after = [seen | dict(zip(REVEALS[name], result, strict=True)) for result in results]
            found[name] = price * mass(seen).sum() + sum(least(each, depth - 1) for each in after)
        return found

    def least(seen, depth):
        acting = [mass(seen) @ list(matrix.costs[action].values()) for action in left_by_guards(age, seen)[0]]
        return min([*acting, *tests(seen, depth).values()])

    return tests({}, 2)


def weighed(knowledge, age):
    advice = advise(knowledge, read_findings(knowledge.catalogue, {**SIGNS, "age": str(age)}))
    return advice, {test.name: cost for test, cost in advice.test_costs}


@pytest.mark.parametrize(("age", "test"), [(9, "ultrasound"), (30, "ultrasound"), (50, "ct"), (70, "ct")])
def test_a_test_costs_its_own_price_and_the_least_that_can_follow_it(shipped, age, test):
    advice, costs = weighed(shipped, age)
    assert costs == pytest.approx(costs_by_recursion(shipped, age))
    assert (advice.next_test, advice.expected_costs["further_workup"]) == (test, pytest.approx(min(costs.values())))


@pytest.mark.parametrize("tie", ["[Abw3=local]", "[Sono2=yes]"])
def test_so_it_does_where_a_sites_rule_ties_its_result_to_another_finding(shipped, tie):
    variable = shipped.catalogue.finding("ct").variable
    rules = parse(f"P([{variable}=normal] | [Bef4=inflamed] AND {tie}) = 0.005;", shipped.catalogue.variables()).rules
    tied = build(replace(shipped.base, rules=(*shipped.base.rules, *rules)), resamples=0)
    costs = weighed(tied, 30)[1]
    assert costs == pytest.approx(costs_by_recursion(tied, 30))
    assert costs != pytest.approx(weighed(shipped, 30)[1], rel=1e-4)


@pytest.mark.parametrize("age", ["9", "30", "70"])
def test_the_plan_says_what_entering_each_result_would_advise(shipped, age):
    typed = {**SIGNS, "age": age}
    plan = brief(shipped, read_findings(shipped.catalogue, typed)).outlook.plan
    entered = [typed | {name: state for name, (state,) in result.states.items()} for result in plan.results]
    cases = Cases.from_readings(shipped.catalogue, [read_findings(shipped.catalogue, each) for each in entered])
    after = advise_cases(shipped, cases)
    assert [result.action.name for result in plan.results] == after.recommendations
    assert [result.test and result.test.name for result in plan.results] == after.next_tests
    assert [result.appendicitis for result in plan.results] == pytest.approx(after.appendicitis)
    before = advise(shipped, read_findings(shipped.catalogue, typed)).appendicitis
    assert sum(result.probability * result.appendicitis for result in plan.results) == pytest.approx(before)
