from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from knowledge.base.criteria import Condition
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise
from knowledge.clinical.briefing import brief
from knowledge.clinical.values import read_findings
from knowledge.engine import Factor, Model
from tests.knowledge.clinical.small import (
    CORE,
    COSTS,
    MODELLED,
    fixed_knowledge,
    full_table,
    mass,
    read,
    small_base,
    small_knowledge,
    weights_of,
)

VALUES = {
    "temperature": ["36.8", "37.55", "37.9", "38.3", "38.75", "39.6"],
}
ALL_COSTS = {**COSTS, "urgent_review": (3500, 5500, 1800, 500)}
QUIET = {"guarding": "none", "rebound": "no", "pain_hours": "20", "temperature": "37", "migration": "no"}
PATIENTS = [
    CORE,
    *({key: value for key, value in CORE.items() if key != name} for name in ("pain_rlq", "guarding", "rebound")),
]


ASKED = ("pain_rlq", "guarding", "rebound")


@cache
def plain_base():
    """A pathway that is small enough to be written out again in `allowed`."""
    peritonitis, signs = Condition("guarding", "is", "general"), [("guarding", "local"), ("rebound", "yes")]
    guards = (
        Guard("flag", {"en": "Flag."}, "unstable", all_of=(peritonitis,), advises="urgent_review", urgent=True),
        Guard("signs", {"en": "Signs."}, any_of=tuple(Condition(n, "is", o) for n, o in signs), withholds=("home",)),
        Guard(
            "core",
            {"en": "Core."},
            "outside",
            any_of=tuple(Condition(n, "missing") for n in ASKED),
            advises="further_workup",
        ),
    )
    return replace(small_base(), guards=guards, last_resort=None)


def plain_knowledge(seed):
    return replace(small_knowledge(seed), base=plain_base())


def allowed(typed):
    if typed.get("guarding") == "general":
        return ["urgent_review"]
    if not set(ASKED) <= set(typed):
        return ["further_workup"]
    signs = typed["guarding"] == "local" or typed["rebound"] == "yes"
    return [action for action in COSTS if not (signs and action == "outpatient_observation")]


def least_cost(table, typed):
    """The cheapest allowed action, with its cost times the probability of the findings."""
    joint = mass(table, weights_of(typed))
    return min((float(joint @ ALL_COSTS[action]), action) for action in allowed(typed))


def suggested(knowledge, typed):
    return {found.finding.name: found for found in brief(knowledge, read(typed)).next_examinations}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("typed", PATIENTS)
def test_savings_and_results_match_a_sum_over_all_worlds(seed, typed):
    table, found = full_table(seed), suggested(plain_knowledge(seed), typed)
    total = mass(table, weights_of(typed)).sum()
    cost_now, action_now = least_cost(table, typed)
    for name in set(MODELLED) - set(typed) - {"ultrasound"}:
        states = small_base().catalogue.finding(name).states
        supposed = {state: {**typed, name: v} for state, v in zip(states, VALUES.get(name, states), strict=True)}
        best = {state: least_cost(table, patient) for state, patient in supposed.items()}
        if name not in CORE and {action for _cost, action in best.values()} == {action_now}:
            assert name not in found
            continue
        saving = (cost_now - sum(cost for cost, _action in best.values())) / total
        assert found[name].saving == pytest.approx(saving, abs=1e-6)
        assert [state for result in found[name].results for state in result.states[name]] == list(states)
        for result in found[name].results:
            joint = sum(mass(table, weights_of(supposed[state])) for state in result.states[name])
            assert {best[state][1] for state in result.states[name]} == {result.action.name}
            assert result.probability == pytest.approx(joint.sum() / total)
            assert result.appendicitis == pytest.approx(joint[:2].sum() / joint.sum())
    savings = [
        examination.saving for name, examination in found.items() if name in MODELLED and not examination.required
    ]
    assert savings == sorted(savings, reverse=True)


def test_each_result_says_what_entering_it_would_advise():
    checked = 0
    for seed in range(6):
        for examination in brief(small_knowledge(seed), read(CORE)).outlook.examinations:
            name = examination.finding.name
            values = dict(zip(examination.finding.states, VALUES.get(name, examination.finding.states), strict=True))
            for result in examination.results:
                assert (
                    advise(small_knowledge(seed), read({**CORE, name: values[result.states[name][0]]})).action
                    == result.action
                )
                checked += result.changes
    assert checked > 2


def test_findings_that_a_guard_demands_come_first_although_none_alone_lifts_it():
    briefing = brief(fixed_knowledge((0.9, 0.05, 0.04, 0.01)), read({"age": "23", "sex": "m", "pain_rlq": "y"}))
    found = briefing.next_examinations
    assert {e.finding.name: e.required for e in found} == {"leukocytes": True, "guarding": True}
    assert briefing.settled_text == ""


def test_with_the_first_finding_the_abdomen_and_the_age_are_asked_for():
    advice = advise(small_knowledge(), read({"sex": "male"}))
    assert {"age", "pain_rlq", "guarding", "rebound"} <= {finding.name for finding in advice.verdict.to_examine}


def test_a_pregnancy_test_is_suggested_with_what_each_answer_does():
    found = suggested(fixed_knowledge((0.001, 0.0001, 0.9979, 0.001)), {**CORE, **QUIET, "sex": "f", "ct": "normal"})
    assert (next(iter(found)), found["pregnant"].saving) == ("pregnant", None)
    results = [(r.label, r.probability, r.action and r.action.name) for r in found["pregnant"].results]
    assert results == [("yes", None, "further_workup"), ("no", None, "outpatient_observation")]


def test_it_says_that_nothing_could_change_the_advice_only_once_no_guard_could_either():
    knowledge, typed = fixed_knowledge((0.9, 0.05, 0.04, 0.01)), {**CORE, "ct": "uncomplicated"}
    briefing = brief(knowledge, read(typed))
    unasked = {finding.name for finding in briefing.outlook.unasked}
    assert (briefing.next_examinations, briefing.settled_text) == ((), "")
    assert {"shock", "rigidity", "appendectomy", "systolic"} <= unasked

    typed |= {"shock": "no", "rigidity": "no", "peritonism": "light", "appendectomy": "no", "pain_hours": "20"}
    typed |= {"abscess": "no", "pregnant": "no", "pulse": "80", "systolic": "120", "scrotal_pain": "no"}
    typed |= {"neutrophils": "80", "other_diagnosis": "none"}
    assert brief(knowledge, read(typed)).settled_text == ""  # An MRI that shows another disease would.
    settled = brief(knowledge, read({**typed, "mri": "uncomplicated"})).settled_text
    assert settled == "No single further examination could change this advice."


def test_outside_the_scope_nothing_is_suggested_and_nothing_called_settled():
    for typed in ({"pregnant": "yes"}, {**CORE, "appendectomy": "yes"}):
        briefing = brief(small_knowledge(), read(typed))
        assert (briefing.outlook.examinations, briefing.settled_text) == ((), "")


def test_a_guard_on_temperature_sees_the_supposed_band_whatever_the_thermometer():
    fever = Guard(
        "fever", {"en": "Fever."}, all_of=(Condition("temperature", "from", 39),), withholds=("action:operation",)
    )
    knowledge = fixed_knowledge(np.array([0.9, 0.05, 0.04, 0.01]), replace(small_base(), guards=(fever,)))
    results = suggested(knowledge, {**CORE, "thermometer": "axillary"})["temperature"].results
    assert [(result.label, result.changes) for result in results] == [("under 39 °C", False), ("39 °C or more", True)]


def test_findings_of_one_examination_are_valued_together():
    catalogue = small_base().catalogue
    findings = tuple(replace(f, part_of="guarding") if f.name == "rebound" else f for f in catalogue.findings)
    base = replace(plain_base(), catalogue=replace(catalogue, findings=findings))
    typed = {name: value for name, value in CORE.items() if name not in ("guarding", "rebound")}
    for seed in range(4):
        found, table = suggested(replace(small_knowledge(seed), base=base), typed), full_table(seed)
        pairs = [{"guarding": sign, "rebound": part} for sign in ("none", "local", "general") for part in ("yes", "no")]
        best = [least_cost(table, {**typed, **pair}) for pair in pairs]
        saving = least_cost(table, typed)[0] - sum(cost for cost, _action in best)
        assert "rebound" not in found
        assert found["guarding"].saving == pytest.approx(saving / mass(table, weights_of(typed)).sum(), abs=1e-6)
        assert [result.action.name for result in found["guarding"].results] == [action for _cost, action in best]
        assert found["guarding"].results[1].label == "none (Rebound tenderness: no)"


def test_a_result_that_a_sites_rules_exclude_is_not_offered():
    table = np.ones((4, 2))
    table[:, 0] = 0
    factors = [Factor(("Bef4",), np.array([0.9, 0.05, 0.04, 0.01])), Factor(("Bef4", "Losl2"), table)]
    knowledge = Knowledge(plain_base(), Model.from_factors(small_base().catalogue.variables(), factors))
    results = suggested(knowledge, {**CORE, "rebound": ""})["rebound"].results
    assert [(result.label, result.action.name) for result in results] == [("no", "operation")]


def test_a_result_that_calls_for_urgent_review_says_so():
    results = suggested(small_knowledge(), {**CORE, "guarding": ""})["guarding"].results
    assert [result.states for result in results if "Urgent surgical review" in result.advice_text] == [
        {"guarding": ("general",)}
    ]


@pytest.mark.parametrize("limit", [{"when_advised": ("action:operation",)}, {"risk_below": 0.05}])
def test_a_result_raises_an_alarm_only_if_entering_it_does(shipped, limit):
    counted = (Condition("leukocytes", "from", 4),)
    alarm = Guard("own_alarm", {"en": "Own alarm."}, all_of=counted, urgent=True, **limit)
    knowledge = replace(shipped, base=replace(shipped.base, guards=(*shipped.base.guards, alarm)))
    typed = {"age": "23", "sex": "male", "pain_rlq": "yes", "guarding": "local", "rebound": "no", "leukocytes": "13"}
    promised, said = [], []
    for result in brief(knowledge, read_findings(knowledge.catalogue, typed)).outlook.plan.results:
        entered = {**typed, **{name: state for name, (state,) in result.states.items()}}
        promised.append(alarm.text in result.advice_text)
        said.append(alarm.text in brief(knowledge, read_findings(knowledge.catalogue, entered)).layout.urgent)
    assert (promised, set(said)) == (said, {True, False})


def test_the_chances_of_a_plan_add_up_to_100(shipped):
    for leukocytes in range(8, 18):
        typed = {**CORE, "age": "15", "guarding": "local", "leukocytes": str(leukocytes)}
        results = brief(shipped, read_findings(shipped.catalogue, typed)).outlook.plan.results
        shown = [int(result.chance.removesuffix("%").replace("<1", "0")) for result in results]
        assert sum(shown) == 100
        assert shown == pytest.approx([100 * result.probability for result in results], abs=1)
