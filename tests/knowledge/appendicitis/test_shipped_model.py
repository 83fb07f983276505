"""The clinical sense of the shipped knowledge, asked of the model directly and not through the product's checks."""

from dataclasses import replace

import numpy as np
import pytest

from knowledge.appendicitis import shipped_base
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise
from knowledge.clinical.cases import Cases, batch_evidence, evidence_of
from knowledge.clinical.checks.clinical_sense import run_checks
from knowledge.clinical.synthetic import draw_cases
from knowledge.clinical.values import read_findings
from knowledge.engine import fit, variables_of
from knowledge.learning import resampling
from knowledge.learning.counts import cohorts_of, count
from knowledge.learning.fitting import build
from knowledge.learning.induction import induce

BASE = shipped_base()
CATALOGUE = BASE.catalogue
PATIENTS = {patient.name: patient.findings for patient in BASE.test_patients}
SIGNS = [
    ("pain_rlq", "yes", "no"),
    ("guarding", "local", "none"),
    ("guarding", "general", "none"),
    ("rebound", "yes", "no"),
    ("tapping", "yes", "no"),
    ("migration", "yes", "no"),
    ("ultrasound", "yes", "no"),
]
IMAGING = CATALOGUE.with_parts(["ultrasound", "ct", "mri"])
TRIALS = 6000


@pytest.fixture(scope="module")
def knowledge():
    return build(BASE, resamples=0)


@pytest.fixture(scope="module")
def backgrounds():
    """Any states at all, however unlikely, with anything from none to all of the findings examined."""
    rng = np.random.default_rng(5)
    examined = rng.random((TRIALS, 1))
    return {
        variable: np.where(
            rng.random((TRIALS, 1)) < examined, rng.permuted(one_hot(finding, finding.states[0]), axis=1), 1
        )
        for variable, finding in CATALOGUE.by_variable.items()
    }


def one_hot(finding, state):
    return np.tile([float(state in (each, None)) for each in finding.states], (TRIALS, 1))


def on_top(knowledge, backgrounds, name, state):
    finding = CATALOGUE.finding(name)
    return knowledge.model.posteriors("Bef4", backgrounds | {finding.variable: one_hot(finding, state)})[:, :2].sum(1)


def outcomes(knowledge, **findings):
    return knowledge.model.posterior("Bef4", evidence_of(CATALOGUE, read_findings(CATALOGUE, findings)))


def appendicitis(knowledge, **findings):
    return outcomes(knowledge, **findings)[:2].sum()


@pytest.mark.parametrize(("name", "present", "absent"), SIGNS)
def test_a_sign_raises_appendicitis_alone_and_never_lowers_it(knowledge, backgrounds, name, present, absent):
    assert appendicitis(knowledge, **{name: present}) >= appendicitis(knowledge) + 0.01
    with_it = on_top(knowledge, backgrounds, name, present)
    assert (with_it >= on_top(knowledge, backgrounds, name, None)).all()
    assert (with_it >= on_top(knowledge, backgrounds, name, absent)).all()


@pytest.mark.parametrize(
    ("name", "values"), [("leukocytes", [8, 9, 11, 13.5, 17.5, 25]), ("crp", [0, 7.5, 17, 37, 75, 200])]
)
def test_a_rising_blood_value_never_lowers_it_by_more_than_two_points(knowledge, backgrounds, name, values):
    """The worst patient is too rare to be drawn, so the worst of those drawn are made worse, a finding at a time."""
    measured = [evidence_of(CATALOGUE, read_findings(CATALOGUE, {name: str(value)})) for value in values]

    def falls(patients):
        size = len(patients["Sex2"])
        batches = (patients | {v: np.tile(row, (size, 1)) for v, row in each.items()} for each in measured)
        curves = np.array([knowledge.model.posteriors("Bef4", batch)[:, :2].sum(1) for batch in batches])
        return (np.maximum.accumulate(curves)[:-1] - curves[1:]).max(axis=0)

    chosen = falls(backgrounds).argsort()[-20:]
    worst = {variable: rows[chosen] for variable, rows in backgrounds.items()}
    for variable in [*worst] * 3:
        states = worst[variable].shape[1]
        options = np.vstack([np.eye(states), np.ones(states)])
        trials = {v: np.repeat(rows, len(options), axis=0) for v, rows in worst.items()}
        found = falls(trials | {variable: np.tile(options, (len(chosen), 1))})
        worst[variable] = options[found.reshape(len(chosen), -1).argmax(axis=1)]
    assert falls(worst).max() <= 0.02


def test_age_alone_says_little_about_appendicitis(knowledge):
    assert all(0.3 <= appendicitis(knowledge, age=str(age)) <= 0.7 for age in range(121))


@pytest.mark.parametrize(("age", "low", "high"), [("3", 0.35, 1), ("23", 0.1, 0.3), ("70", 0.35, 1)])
def test_the_very_young_and_the_old_perforate_more_often(knowledge, age, low, high):
    inflamed, perforated, *_ = outcomes(knowledge, age=age)
    assert low <= perforated / (inflamed + perforated) <= high


def test_another_prior_is_bayes_reweighting(knowledge, backgrounds):
    prior = {"inflamed": 0.008, "perforated": 0.002, "negative": 0.79, "other": 0.2}
    weighted = knowledge.model.posteriors("Bef4", backgrounds) * [prior[name] / BASE.prior[name] for name in prior]
    found = fit(replace(BASE, prior=prior).rule_set()).posteriors("Bef4", backgrounds)
    np.testing.assert_allclose(found, weighted / weighted.sum(axis=1, keepdims=True), atol=1e-5)


def test_an_unseen_appendix_is_weak_evidence(knowledge):
    seen, unseen = (appendicitis(knowledge, ultrasound="no", appendix_seen=answer) for answer in ("yes", "no"))
    assert seen < unseen
    assert appendicitis(knowledge, **{**PATIENTS["classic"], "ultrasound": "no", "appendix_seen": "no"}) > 0.5


def test_nothing_is_impossible_or_certain(knowledge, backgrounds):
    found = knowledge.model.posteriors("Bef4", backgrounds)
    assert min(factor.table.min() for factor in knowledge.model.conditionals()) > 0
    assert 0 < found.min() < found.max() < 1


def test_each_action_is_advised_for_a_plausible_patient(knowledge):
    advised = {
        name: advise(knowledge, read_findings(CATALOGUE, typed)).recommendation for name, typed in PATIENTS.items()
    }
    assert advised["classic"] == "operation"
    assert advised["peritonitis"] == "emergency_operation"
    assert advised["reassuring"] == "outpatient_observation"
    assert advised["reassuring_old"] not in ("outpatient_observation", None)
    assert set(advised.values()) == set(CATALOGUE.action_names)


@pytest.mark.slow
def test_every_check_before_publishing_passes(knowledge):
    assert [check for check in run_checks(knowledge) if not check.passed] == []


def test_every_finding_has_a_rule_for_every_outcome():
    ruled = {(*variables_of(rule.event), getattr(rule.given, "parts", [rule.given])[0].value) for rule in BASE.rules}
    assert ruled == {(variable, outcome) for variable in CATALOGUE.by_variable for outcome in CATALOGUE.outcome_names}


def test_every_rule_says_where_it_comes_from():
    assert {rule.origin for rule in BASE.rules} == {"induced", "literature", "estimate"}
    for rule in BASE.rules:
        assert rule.source
        assert rule.low < rule.high
        assert (rule.counts is not None) == (rule.origin == "induced")
        assert rule.source.startswith("Model-written estimate") == (rule.origin == "estimate")


def test_resamples_of_the_shipped_rules_differ_and_share_its_tree(knowledge):
    resamples = build(BASE, resamples=4).resamples
    assert len({round(appendicitis(Knowledge(BASE, model), **PATIENTS["undecided"]), 6) for model in resamples}) == 4
    for model in resamples:
        assert [factor.names for factor in model.conditionals()] == [f.names for f in knowledge.model.conditionals()]


@pytest.mark.parametrize("with_pairs", [True, False])
@pytest.mark.slow
def test_a_few_dozen_contrary_local_cases_only_nudge_the_knowledge(knowledge, with_pairs):
    rng = np.random.default_rng(7)
    cases = draw_cases(knowledge, 40, rng)
    local = count(replace(cases, outcomes=cases.outcomes[:, [2, 3, 0, 1]]), CATALOGUE, "local", "")
    pooled = induce(BASE, [*cohorts_of(BASE), local if with_pairs else replace(local, pairs={})])
    evidence = batch_evidence(CATALOGUE, draw_cases(knowledge, 1000, rng).without(IMAGING))
    before, after = (m.posteriors("Bef4", evidence)[:, :2].sum(1) for m in (knowledge.model, fit(pooled.rule_set())))
    assert 0.002 < np.abs(after - before).mean() < 0.04
    assert np.abs(after - before).max() < 0.2
    assert set(pooled.counts) == {"lexmed", "local", "regensburg"}


@pytest.mark.slow
def test_three_local_cases_do_not_define_a_rare_outcome(knowledge):
    readings = [read_findings(CATALOGUE, {"tapping": answer}) for answer in ["yes"] * 3 + ["no"] * 12 + ["yes"] * 5]
    cases = Cases.from_readings(CATALOGUE, readings, outcomes=["other"] * 3 + ["negative"] * 17)
    pooled = build(induce(BASE, [*cohorts_of(BASE), count(cases, CATALOGUE, "local", "")]), resamples=0)
    before, after = (each.model.posterior("Ersch2", {"Bef4": "other"})[0] for each in (knowledge, pooled))
    assert after == pytest.approx(before, abs=0.04)
    assert [check for check in run_checks(pooled) if not check.passed] == []


def test_no_rule_claims_to_be_counted_where_estimates_set_every_band(shipped):
    origins = {rule.origin for rule in shipped.base.rules if "Alt10" in variables_of(rule.event)}
    assert origins == {"estimate"}


def test_a_resample_of_the_shipped_rules_is_fitted_at_the_first_try(shipped, monkeypatch):
    tries = []
    monkeypatch.setattr(resampling, "fit", lambda rule_set: tries.append(rule_set) or fit(rule_set))
    resampler = resampling.Resampler(BASE.rule_set(), shipped.model, CATALOGUE.outcome_variable)
    for seed in range(5):
        resampler.refit(np.random.default_rng(seed))
    assert len(tries) == 5
