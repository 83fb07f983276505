"""Each check must be able to fail: the shipped model is bent by one factor that breaks one condition."""

from dataclasses import replace

import numpy as np
import pytest

from knowledge.base.costs import CostMatrix
from knowledge.base.differential import Differential
from knowledge.base.guards import LAST_STAGE
from knowledge.base.knowledge_base import Knowledge, TestPatient
from knowledge.base.laws import Laws
from knowledge.changes import edits
from knowledge.clinical.checks.clinical_sense import run_checks, sense_checks
from knowledge.engine import Factor, Is, Model, Rule, fit

APPENDICITIS = slice(0, 2)


def bent(shipped, states, weight, outcomes=APPENDICITIS):
    """The shipped model with the worlds in these states and outcomes weighted, and the prior put back."""
    variables = {variable.name: variable.values for variable in shipped.model.variables}
    table = np.ones([4, *(len(variables[name]) for name in states)])
    table[(outcomes, *(variables[name].index(state) for name, state in states.items()))] = weight
    factors = [*shipped.model.conditionals(), Factor(("Bef4", *states), table)]
    moved = Model.from_factors(shipped.model.variables, factors).posterior("Bef4")
    factors.append(Factor(("Bef4",), shipped.model.posterior("Bef4") / moved))
    return Knowledge(shipped.base, Model.from_factors(shipped.model.variables, factors))


def failed(checks):
    return {check.name: check.detail for check in checks if not check.passed}


@pytest.mark.slow
def test_the_shipped_knowledge_passes_every_check(shipped):
    checks = run_checks(shipped)
    assert failed(checks) == {}
    assert len({check.name for check in checks}) == 26 + len(shipped.base.test_patients) + 1


@pytest.mark.parametrize(
    ("name", "states", "weight"),
    [
        ("raises:rebound=yes", {"Losl2": "yes"}, 0.1),
        ("raises:guarding=general", {"Abw3": "general"}, 0.05),
        ("rising:leukocytes", {"Leuko7": "20k+"}, 0.1),
        ("rising:crp", {"CRP6": "25-50"}, 0.2),
        ("age_alone", {"Alt10": "36-46"}, 6),
        ("unseen_is_not_normal", {"Sono2": "no", "AppSeen2": "yes"}, 10),
        ("classic_unseen", {"Sono2": "no", "AppSeen2": "no"}, 0.01),
    ],
)
@pytest.mark.slow
def test_a_model_that_breaks_a_condition_fails_its_check(shipped, name, states, weight):
    assert name in failed(sense_checks(bent(shipped, states, weight)))


@pytest.mark.parametrize(("age", "band", "weight"), [(3, "0-6", 0.2), (23, "21-26", 8), (70, "66+", 0.2)])
def test_a_wrong_perforated_share_fails_for_that_age(shipped, age, band, weight):
    assert f"perforated_share:{age}" in failed(sense_checks(bent(shipped, {"Alt10": band}, weight, outcomes=1)))


def test_a_sign_that_lowers_it_only_beside_another_finding_is_caught_with_the_patient(shipped):
    found = failed(sense_checks(bent(shipped, {"Migr2": "yes", "Darmg4": "absent"}, 0.05)))
    assert "raises:migration=yes" not in found
    assert "Bowel sounds: absent" in found["never_lowers:migration=yes"]


def test_a_rule_that_excludes_a_combination_is_caught(shipped):
    base = replace(shipped.base, rules=(Rule(Is("RektS2", "yes"), Is("Darmg4", "absent"), 0, 0),))
    found = failed(sense_checks(Knowledge(base, fit(base.rule_set()))))
    assert "Bowel sounds, Pain on rectal examination" in found["nothing_certain"]


def test_a_sites_own_prior_is_bayes_reweighting_and_breaks_no_sense_check(shipped):
    prior = {"inflamed": 0.008, "perforated": 0.002, "negative": 0.89, "other": 0.1}
    base = replace(shipped.base, prior=prior)
    local = Knowledge(base, fit(base.rule_set()))
    assert failed(sense_checks(local)) == {}
    evidence = {"Alt10": "66+", "Leuko7": "15k-20k", "Sono2": "yes", "Abw3": "local"}
    weighted = shipped.model.posterior("Bef4", evidence) * [prior[name] / shipped.base.prior[name] for name in prior]
    assert local.model.posterior("Bef4", evidence) == pytest.approx(weighted / weighted.sum(), abs=1e-4)


@pytest.mark.slow
def test_conditions_on_a_removed_finding_are_left_out(shipped):
    base = replace(
        shipped.base,
        guards=(),
        laws=Laws(),
        situations=(),
        tests=(),
        must_not_miss=(),
        differential=Differential(),
        stages=(LAST_STAGE,),
        test_patients=shipped.base.test_patients[:1],
        cost_matrices={"lexmed": shipped.base.cost_matrices["lexmed"]},
        default_costs="lexmed",
    )
    base = edits.delete_finding(edits.delete_finding(base, "tapping"), "crp")
    checks = {check.name: check for check in run_checks(Knowledge(base, fit(base.rule_set())))}
    assert not [name for name in checks if "tapping" in name or "crp" in name or "classic_unseen" in name]
    assert checks["raises:rebound=yes"].passed
    assert "no such finding: tapping" in checks["patient:classic"].detail


@pytest.mark.slow
def test_a_test_patient_fails_on_other_advice_or_an_unreadable_value(shipped):
    classic = shipped.base.test_patients[0].findings
    patients = (
        TestPatient("home", classic, expected=("outpatient_observation",)),
        TestPatient("never", classic, forbidden=("operation",)),
        TestPatient("typo", {"leukocytes": "250"}, forbidden=("operation",)),
    )
    found = failed(run_checks(Knowledge(replace(shipped.base, test_patients=patients), shipped.model)))
    assert list(found) == ["patient:home", "patient:never", "patient:typo"]
    assert "ambiguous" in found["patient:typo"]


def test_an_action_that_the_costs_never_choose_is_named(shipped):
    costs = {**shipped.base.cost_matrix().costs, "inpatient_observation": dict.fromkeys(shipped.base.prior, 1e6)}
    base = replace(shipped.base, cost_matrices={"standard": CostMatrix("standard", costs)})
    base = replace(base, guards=tuple(guard for guard in base.guards if not guard.withholds))
    assert "Observe in hospital" in failed(run_checks(Knowledge(base, shipped.model)))["actions_reached"]
