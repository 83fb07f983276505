"""What the shipped knowledge advises: patients on whom advice can go wrong, vignettes, and the real cohorts."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from knowledge.appendicitis.mappings import find_mapping
from knowledge.clinical.advice import advise, advise_cases
from knowledge.clinical.briefing import brief
from knowledge.clinical.checks.clinical_sense import patient_checks
from knowledge.clinical.synthetic import with_presumed
from knowledge.clinical.values import read_findings
from knowledge.evaluation.pathway import course_as_recorded, course_step_by_step, judge
from knowledge.tables import read_table
from tests.knowledge.clinical.small import fixed_knowledge

HOME = "outpatient_observation"
MAN = "age=25 sex=male pain_rlq=yes guarding=local rebound=no leukocytes=11 crp=8"
NOTHING_BUT_PAIN = (
    "sex=male migration=no nausea=no anorexia=no pain_rlq=yes guarding=none rebound=no tapping=no temperature=36.9 "
    "leukocytes=7.5 neutrophils=58 crp=2"
)
LEFT_SIDED = (
    "age=68 sex=male pain_rlq=no pain_llq=yes guarding=local rebound=yes temperature=38.3 leukocytes=15 crp=140"
)
WORSE = {
    "temperature": [36.8, 37.6, 38, 38.5, 39, 40],
    "guarding": [0, 1, 2],
    "leukocytes": [4, 7, 9, 11, 13.5, 17, 24],
    "neutrophils": [45, 65, 72, 78, 83, 92],
    "crp": [1, 7, 17, 37, 75, 200],
}


def readings(knowledge, words):
    return read_findings(knowledge.catalogue, dict(word.split("=") for word in words.split()))


def advised(knowledge, words, **terms):
    return advise(knowledge, readings(knowledge, words), **terms)


@pytest.mark.parametrize(
    ("words", "action", "test", "named"),
    [
        (
            LEFT_SIDED,
            *("further_workup", "ct", "diverticulitis"),
        ),
        (
            "age=5 sex=female pain_rlq=no guarding=none rebound=no temperature=39.8 leukocytes=24 crp=180",
            *("further_workup", "ultrasound", "pneumonia"),
        ),
        (
            "age=74 sex=male shock=yes pain_rlq=yes guarding=none rebound=no leukocytes=11 crp=4",
            *("urgent_review", None, "aortic_aneurysm"),
        ),
        (
            "age=80 sex=female pain_rlq=yes guarding=local rebound=no temperature=36.9 leukocytes=7 rigidity=yes",
            *("urgent_review", None, "mesenteric_ischaemia"),
        ),
        (
            "age=27 sex=female pregnant=no pain_rlq=yes guarding=local rebound=yes leukocytes=13 crp=3",
            *("further_workup", "ultrasound", "ovarian_torsion"),
        ),
        (
            "age=9 sex=female pain_rlq=yes guarding=none rebound=no temperature=38.6 leukocytes=9 crp=15 "
            "appendix_seen=yes ultrasound=no pain_hours=36 migration=no",
            *(HOME, None, "pneumonia"),
        ),
        (
            "age=25 sex=male pain_rlq=no guarding=none rebound=no leukocytes=0.6 neutrophils=15 temperature=37",
            *("further_workup", None, "neutropenic_enterocolitis"),
        ),
    ],
)
def test_a_mimic_gets_the_advice_that_a_surgeon_expects(shipped, words, action, test, named):
    advice = advised(shipped, words)
    assert advice.recommendation == action
    assert test in (None, advice.next_test)
    assert named in [entry.name for entry in (*advice.verdict.differential, *advice.verdict.must_not_miss)]


@pytest.mark.parametrize("age", [9, 24])
def test_a_day_of_nothing_but_pain_goes_home_and_the_first_hours_do_not(shipped, age):
    words = f"age={age} {NOTHING_BUT_PAIN}"
    assert advised(shipped, f"{words} pain_hours=24").recommendation == HOME
    assert advised(shipped, f"{words} pain_hours=8").next_test == "ultrasound"


def test_a_warning_against_going_home_is_shown_only_where_home_was_the_cheaper(shipped):
    def warned(words):
        return "not advised before imaging" in " ".join(brief(shipped, readings(shipped, words)).layout.cautions)

    mild = f"age=22 {NOTHING_BUT_PAIN} sex=female pregnant=no pain_hours=40 rebound=yes"
    assert (warned(mild), warned(MAN)) == (True, False)


def test_a_raised_count_is_no_reason_against_because_fever_and_neutrophils_promised_more(shipped):
    found = brief(shipped, readings(shipped, f"{MAN} temperature=38.6 leukocytes=14.2 neutrophils=84 crp=40"))
    (count,) = [reason for reason in found.reasons if reason.finding.name == "leukocytes"]
    alone = advised(shipped, "leukocytes=14.2").appendicitis
    assert np.exp(count.alone) == pytest.approx(alone / (1 - alone) * 0.6 / 0.4, rel=1e-4)
    assert (count.step < 0, count.direction, "alone counts ×" in count.remark) == (True, 0, True)


def test_an_abscess_beside_a_normal_appendix_is_named_and_not_suggested(shipped):
    outlook = brief(shipped, readings(shipped, f"age=25 {NOTHING_BUT_PAIN} appendix_seen=yes ultrasound=no")).outlook
    assert [each.finding.name for each in outlook.examinations] == ["pain_hours", "distension", "sudden_onset"]
    assert "abscess" in [finding.name for finding in outlook.unasked]


@pytest.mark.slow
def test_a_surgical_ward_can_make_its_setting_the_default_without_failing_a_check(shipped):
    knowledge = replace(shipped, base=replace(shipped.base, default_setting="surgical"))
    assert [check.name for check in patient_checks(knowledge) if not check.passed] == []


@pytest.mark.slow
def test_regensburgs_children_are_sent_home_safely_and_seldom_operated_in_vain(shipped, shared):
    """On the counted patients. The model card has the cross-validated figures."""
    catalogue = shipped.catalogue
    cases = read_table(shared / "data/regensburg.xlsx", catalogue, find_mapping("regensburg")).cases

    def judged(known, prior):
        return judge("", [course_as_recorded(shipped, known, None, prior)], catalogue, known, prior)

    scanned, default = judged(cases, 0.25), judged(cases, None)
    assert (scanned.well_home >= 0.5, scanned.ill_among_home <= 0.03, scanned.complicated_home) == (True, True, 0)
    stepwise = judge("", [course_step_by_step(shipped, cases, None, 0.25)], catalogue, cases, 0.25)
    assert (stepwise.well_home >= 0.55, stepwise.ill_among_home <= 0.03, stepwise.well_operated <= 0.03) == (True,) * 3
    assert judged(cases.without(catalogue.with_parts(["ultrasound"])), 0.25).ill_among_home <= 0.05
    assert (default.well_operated <= 0.05, default.ill_operated >= 0.5, default.tests["ct"] <= 15) == (True,) * 3


def test_where_no_appendix_is_ever_seen_few_children_go_on_to_ct_or_mri(shipped, shared):
    """Release 0.2.0 asked for MRI in 38 of 100, and sent 61 of the ill home."""
    catalogue = shipped.catalogue
    cases = read_table(shared / "data/regensburg.xlsx", catalogue, find_mapping("regensburg")).cases
    cases = cases.without(catalogue.with_parts(["ultrasound"]))
    cases = replace(cases, values={**cases.values, "ultrasound": np.ones(len(cases), dtype=np.int8)})
    found = judge("", [course_as_recorded(shipped, cases, None, None)], catalogue, cases, None)
    assert (found.tests["ct"] + found.tests["mri"] <= 15, found.ill_home <= 61) == (True, True)


def test_another_disease_is_a_contender_where_an_inflamed_abdomen_hurts_elsewhere(shipped):
    assert advised(shipped, LEFT_SIDED).probabilities["other"] > 0.4


def test_longer_pain_makes_perforation_likelier_and_normal_markers_more_telling(shipped):
    early, late = (advised(shipped, f"{MAN} pain_hours={hours}") for hours in (2, 100))
    assert (
        late.probabilities["perforated"] / late.appendicitis
        > 2 * early.probabilities["perforated"] / early.appendicitis
    )

    def against(hours):
        with_it, without = (advised(shipped, f"pain_hours={hours} {crp}").appendicitis for crp in ("crp=1", ""))
        return without / (1 - without) * (1 - with_it) / with_it

    assert against(36) > 1.5 * against(4)


@pytest.mark.parametrize("fever", ["36.8", "39.5"])
def test_why_gives_the_factor_by_which_entering_a_finding_changes_the_odds(shipped, fever):
    briefing, before = (
        brief(shipped, readings(shipped, f"{MAN} temperature={fever}")),
        advised(shipped, MAN).appendicitis,
    )
    (step,) = [reason.step for reason in briefing.reasons if reason.finding.name == "temperature"]
    after = briefing.advice.appendicitis
    assert np.exp(step) == pytest.approx(after / (1 - after) * (1 - before) / before)


@pytest.mark.parametrize("prior", [0.02, 0.25, "community_children", "surgical"])
def test_a_prior_keeps_the_shares_within_both_groups(shipped, prior):
    prevalence = {"community_children": 0.17, "surgical": 0.59}.get(prior, prior)
    weights = np.repeat([prevalence / 0.4, (1 - prevalence) / 0.6], 2)
    expected = weights * list(advised(shipped, MAN).probabilities.values())
    assert list(advised(shipped, MAN, prior=prior).probabilities.values()) == pytest.approx(expected / expected.sum())


def test_the_books_matrix_weighs_no_test_and_gives_the_books_figures(shipped):
    advice = advised(fixed_knowledge((0.25, 0.15, 0.55, 0.05), replace(shipped.base, rules=())), MAN, costs="lexmed")
    assert (advice.expected_costs["operation"], advice.test_costs) == (pytest.approx(3565), ())


@pytest.mark.parametrize("file", ["vignettes.csv", "work-ups.csv"])
def test_every_vignette_gets_an_allowed_action_and_test(shipped, shared, file):
    letters = dict(zip(shipped.catalogue.action_names, "OEHWIUS", strict=True))
    with (shared / "design" / file).open(encoding="utf-8") as opened:
        rows = list(csv.DictReader(opened))
    assert len(rows) > 20
    for row in rows:
        story, allowed, tests = (row.pop("id"), row.pop("story")), row.pop("acceptable"), row.pop("tests", None)
        advice = advise(shipped, read_findings(shipped.catalogue, row))
        if tests is None and "W" in allowed:
            # The older file knows neither the specialist nor the stage that makes fever with neutropenia urgent.
            allowed += "SU" if "febrile_neutropenia" in [each.name for each in advice.cautions] else "S"
        assert letters[advice.recommendation] in allowed, story
        assert not tests or advice.recommendation != "further_workup" or advice.next_test in tests.split(), story


@pytest.mark.parametrize(("file", "mapping"), [("regensburg.xlsx", "regensburg"), ("app1.data", "lexmed")])
@pytest.mark.slow
def test_in_the_cohorts_a_worse_finding_never_argues_for_harmless_pain(shipped, shared, file, mapping):
    catalogue = shipped.catalogue
    cases = with_presumed(shipped.base, read_table(shared / "data" / file, catalogue, find_mapping(mapping)).cases)
    for known in cases, cases.without(catalogue.with_parts(["ultrasound"])):
        for name, values in WORSE.items():
            rest = known.without([name])
            each = (replace(rest, values={**rest.values, name: np.full(len(rest), value)}) for value in values)
            advice = [advise_cases(shipped, patients) for patients in each]
            odds = np.array([one.appendicitis / one.probabilities[:, 2] for one in advice])
            actions = np.array([one.recommendations for one in advice])
            operated = np.logical_or.accumulate([one.kinds == "operate" for one in advice])
            assert (odds >= 0.9 * np.maximum.accumulate(odds)).all(), name
            assert not (np.logical_or.accumulate(actions != HOME) & (actions == HOME)).any(), name
            assert not (operated & (actions == "inpatient_observation")).any(), name
