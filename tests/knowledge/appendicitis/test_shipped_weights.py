"""How much the shipped evidence weighs, read from the fitted model's answers."""

import numpy as np
import pytest

from knowledge.appendicitis import shipped_base
from knowledge.appendicitis.mappings import find_mapping
from knowledge.clinical.advice import advise
from knowledge.clinical.cases import batch_evidence
from knowledge.clinical.values import read_findings
from knowledge.engine import fit, variables_of
from knowledge.learning.counts import cohorts_of, count
from knowledge.learning.induction import induce
from knowledge.tables import read_table

BASE = shipped_base()
CATALOGUE = BASE.catalogue
IMAGING = CATALOGUE.with_parts(["ultrasound", "ct", "mri"])
FILES = {"regensburg": "regensburg.xlsx", "lexmed": "app1.data"}
SPREAD_IN_0_2_0 = {"regensburg": 1.594, "lexmed": 1.543}
"""The standard deviation of the log odds of appendicitis without imaging, as release 0.2.0 gives it."""
BEDSIDE = {"age": "12", "sex": "male", "pain_rlq": "yes", "guarding": "local", "leukocytes": "13", "crp": "20"}
UNSEEN = {"ultrasound": "no", "appendix_seen": "no"}


@pytest.fixture(scope="module")
def cohorts(shared):
    return {name: read_table(shared / "data" / f, CATALOGUE, find_mapping(name)).cases for name, f in FILES.items()}


def spread(model, cases):
    found = model.posteriors("Bef4", batch_evidence(CATALOGUE, cases.without(IMAGING)))
    return np.log(found[:, :2].sum(1) / found[:, 2:].sum(1)).std()


def ratio(knowledge, findings, given=None):
    """The likelihood ratio for appendicitis of these findings, on top of the given ones."""
    before, after = (
        advise(knowledge, read_findings(CATALOGUE, (given or {}) | each)).appendicitis for each in ({}, findings)
    )
    return after / (1 - after) / (before / (1 - before))


@pytest.mark.parametrize("name", FILES)
def test_without_imaging_the_log_odds_are_at_least_12_percent_narrower_than_in_0_2_0(shipped, cohorts, name):
    assert 0.82 < spread(shipped.model, cohorts[name]) / SPREAD_IN_0_2_0[name] <= 0.88


@pytest.mark.slow
def test_they_stay_as_narrow_when_a_site_induces_with_a_cohort_of_its_own(cohorts):
    own = count(cohorts["regensburg"].take(np.arange(0, 780, 2)), CATALOGUE, "own", "")
    model = fit(induce(BASE, [*cohorts_of(BASE), own]).rule_set())
    for name, cases in cohorts.items():
        assert 0.8 < spread(model, cases) / SPREAD_IN_0_2_0[name] <= 0.88


def test_an_unseen_appendix_without_signs_halves_the_odds(shipped):
    assert ratio(shipped, UNSEEN) == pytest.approx(0.5, abs=0.01)
    assert ratio(shipped, UNSEEN, BEDSIDE) == pytest.approx(0.5, abs=0.02)


def test_free_fluid_counts_less_beside_the_signs_that_it_goes_with(shipped):
    def odds_ratio(given):
        return ratio(shipped, {"free_fluid": "yes"}, given) / ratio(shipped, {"free_fluid": "no"}, given)

    assert odds_ratio({"appendix_seen": "no"}) == pytest.approx(2.6, abs=0.2)
    assert 1 < odds_ratio({"ultrasound": "yes"}) < 2 < odds_ratio(UNSEEN) < odds_ratio({"appendix_seen": "no"})


@pytest.mark.parametrize(("course", "expected"), [("better", 0.3), ("same", 1), ("worse", 2.5)])
def test_the_course_weighs_as_estimated(shipped, course, expected):
    assert ratio(shipped, {"course": course}) == pytest.approx(expected, rel=0.03)


def test_a_perforation_and_another_disease_improve_less_often_than_their_neighbours(shipped):
    inflamed, perforated, negative, other = shipped.model.posteriors("Verlauf3", {"Bef4": np.eye(4)})[:, 0]
    assert perforated < inflamed < other < negative


def test_a_repeat_ultrasound_has_its_sensitivity_and_specificity_and_often_sees_nothing(shipped):
    ill, well = shipped.model.posteriors("Kontr3", {"Bef4": np.array([[1.0, 1, 0, 0], [0, 0, 1, 1]])})
    assert ill == pytest.approx([0.7, 0.03, 0.27], abs=0.015)
    assert well == pytest.approx([0.04, 0.4, 0.56], abs=0.015)
    assert well[0] == pytest.approx(0.04, abs=0.003)


@pytest.mark.parametrize("name", ["ultrasound", "ct", "mri", "course", "repeat_ultrasound"])
def test_no_rule_ties_a_test_to_any_other_finding(name):
    own = {CATALOGUE.finding(each).variable for each in CATALOGUE.with_parts([name])}
    scopes = [set(variables_of(rule.event, rule.given)) - {"Bef4"} for rule in BASE.rules]
    assert set().union(*(scope for scope in scopes if scope & own)) == own


@pytest.mark.parametrize("variable", ["TRek6", "Leuko7", "Neutro5", "CRP6"])
def test_another_disease_is_as_inflamed_as_an_inflamed_appendix(shipped, variable):
    """Its estimates are written by hand, so they fall behind when the induced rules change."""
    related = ["TRek6", "Leuko7", "Neutro5", "CRP6", "Abw3", "Nausea2"]
    rest = {each: CATALOGUE.by_variable[each].states[0] for each in related if each != variable}
    inflamed, _perforated, negative, other = np.log(shipped.model.joint(["Bef4", variable], rest))
    np.testing.assert_allclose(np.diff(other - negative), np.diff(inflamed - negative), atol=0.015)


def test_a_higher_crp_does_not_argue_against_disease_in_the_first_hours(shipped):
    joint = np.log(shipped.model.joint(["Bef4", "CRP6"], {"Dauer4": "0-12"}))
    assert (np.diff(joint[[0, 1, 3]] - joint[2]) > 0).all()
