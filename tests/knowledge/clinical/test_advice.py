from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import UnknownCosts
from knowledge.clinical import advice as advice_module
from knowledge.clinical.advice import advise, advise_cases
from knowledge.clinical.cases import Cases
from knowledge.clinical.synthetic import draw_patients
from knowledge.clinical.uncertainty import interval_of
from tests.knowledge.clinical.small import (
    CORE,
    COSTS,
    fixed_knowledge,
    full_table,
    posterior,
    read,
    small_base,
    small_knowledge,
    weights_of,
)

HOME = "outpatient_observation"
OPERATIONS = {"operation", "emergency_operation"}
WELL = (0.001, 0.0001, 0.9979, 0.001)
ILL = (0.9, 0.05, 0.04, 0.01)
SOFT = {**CORE, "guarding": "none", "rebound": "no", "pain_hours": "20", "temperature": "37", "migration": "no"}
SOFT["leukocytes"] = "11"


def advised(probabilities, base=None, **changes):
    return advise(fixed_knowledge(probabilities, base), read({**SOFT, **changes}))


def names(advice):
    return [caution.name for caution in advice.cautions]


def test_the_books_example_has_its_expected_costs():
    record = advised((0.25, 0.15, 0.55, 0.05)).to_json()
    assert record["probabilities"] == pytest.approx(
        {"inflamed": 0.25, "perforated": 0.15, "negative": 0.55, "other": 0.05}
    )
    assert [record["expected_costs"][action] for action in COSTS] == pytest.approx([3565, 3915, 26325, 2215, 2175])
    assert (record["recommendation"], record["cautions"]) == ("inpatient_observation", [])


def test_no_findings_give_no_recommendation():
    advice = advise(small_knowledge(), {})
    assert (advice.recommendation, names(advice)) == (None, ["no_findings"])


@pytest.mark.parametrize("name", ["age", "pain_rlq", "guarding", "leukocytes"])
@pytest.mark.parametrize("probabilities", [WELL, ILL])
def test_a_missing_core_finding_withholds_both_operating_and_going_home(name, probabilities):
    record = advised(probabilities, **{name: ""}).to_json()
    test, asked = ("blood_count", []) if name == "leukocytes" else ("examination", [name])
    assert (record["recommendation"], record["next_test"], record["to_examine"]) == ("further_workup", test, asked)
    assert {HOME, *OPERATIONS} <= set(record["withheld"])


@pytest.mark.parametrize(
    ("changes", "guard"),
    [
        *[({"age": age}, "extreme_age") for age in ("5.9", "65", ">70")],
        *[(change, "weak_defences") for change in ({"leukocytes": "2.9"}, {"immunosuppressed": "yes"})],
        ({"pain_hours": "5.9"}, "early_pain"),
        *[(c, "inflammation_without_imaging") for c in ({"leukocytes": "12"}, {"crp": "25"}, {"temperature": "38"})],
        ({"peritonism": "medium", "rebound": "yes", "ultrasound": "no"}, "marked_peritonism"),
        *[
            ({"ultrasound": "no"} | change, "abnormal_appendix")
            for change in ({"ultrasound": "yes"}, {"appendix_diameter": "7"})
        ],
        *[(change, "signs_without_imaging") for change in ({"rebound": "yes"}, {"guarding": "local"})],
        ({"migration": "yes"}, "migration_without_imaging"),
        ({"guarding": "local", "ultrasound": "no"}, "guarding_after_unclear_scan"),
        *[
            ({name: value, "ultrasound": "no"}, "marked_inflammation")
            for name, value in (("leukocytes", "15"), ("neutrophils", "85"), ("crp", "50"))
        ],
    ],
)
def test_a_guard_keeps_a_well_patient_from_going_home(changes, guard):
    advice = advised(WELL, **changes)
    assert advice.action.disposition == "stay"
    assert (guard in names(advice), HOME in advice.withheld) == (True, True)


@pytest.mark.parametrize("age", ["12", "55.9"])
def test_whoever_could_be_pregnant_is_tested_first(age):
    assert [advised(WELL, sex=sex, age=age).next_test for sex in ("f", "")] == ["pregnancy_test", "examination"]


@pytest.mark.parametrize(
    ("changes", "guard"),
    [
        *[({"age": age}, "imaging_by_age") for age in ("5.9", "40.1", ">50")],
        ({"sex": "f", "pregnant": "no"}, "imaging_in_women"),
        ({"pain_rlq": "no"}, "imaging_without_local_pain"),
        ({"ultrasound": "no", "appendix_seen": "yes"}, "normal_appendix_seen"),
        ({"age": "17.9"}, "imaging_in_children"),
    ],
)
def test_an_operation_waits_for_a_positive_image(changes, guard):
    advice = advised(ILL, **changes)
    assert (advice.action.disposition, guard in names(advice)) == ("stay", True)
    assert advised(ILL, **changes, ct="uncomplicated").recommendation == "operation"


@pytest.mark.parametrize("changes", [{"age": "18"}, {"age": "40"}, {"ultrasound": "no", "appendix_seen": "no"}])
def test_just_outside_the_guards_a_sure_case_is_operated(changes):
    assert advised(ILL, **changes).recommendation == "operation"


@pytest.mark.parametrize("test", ["ct", "mri"])
@pytest.mark.parametrize(("result", "action"), [("uncomplicated", "operation"), ("complicated", "emergency_operation")])
def test_appendicitis_on_ct_or_mri_is_treated_however_mild_the_signs(test, result, action):
    assert advised(WELL, **{test: result}).recommendation == action
    assert advised(WELL, sex="f", **{test: result}).recommendation == action


@pytest.mark.parametrize("age", ["5", "65"])
def test_children_and_the_old_are_imaged_before_they_are_observed(age):
    assert advised(WELL, age=age).recommendation != "inpatient_observation"
    assert advised(WELL, age=age, ultrasound="no").recommendation == "inpatient_observation"


@pytest.mark.parametrize("changes", [{"abscess": "yes", "ct": "complicated"}, {"ct": "other_disease"}])
def test_an_abscess_or_another_disease_is_no_reason_to_operate(changes):
    advice = advised((0.05, 0.9, 0.04, 0.01), **changes)
    assert (advice.recommendation, advice.next_test) == ("specialist_review", None)


@pytest.mark.parametrize(
    ("changes", "options"),
    [
        ({}, []),
        ({"ct": "uncomplicated"}, ["antibiotics_first"]),
        ({"ultrasound": "yes", "appendicolith": "yes"}, ["antibiotics_with_appendicolith"]),
        ({"ct": "complicated"}, []),
        ({"ct": "uncomplicated", "immunosuppressed": "yes"}, []),
    ],
)
def test_antibiotics_first_is_an_option_where_imaging_shows_no_complication(changes, options):
    assert [guard.name for guard in advised(ILL, **changes).verdict.options] == options


@pytest.mark.parametrize(
    "changes",
    [
        *[{"age": age} for age in ("6", "64.9")],
        *[{"sex": "f", "age": age} for age in ("11.9", "56")],
        {"sex": "f", "pregnant": "no"},
        {"rigidity": "no", "peritonism": "light", "rebound": "yes", "ultrasound": "no"},
        {"leukocytes": "11.9", "neutrophils": "84", "crp": "24", "temperature": "37.9"},
        {"leukocytes": "14.9", "neutrophils": "84", "crp": "49", "ultrasound": "no"},
        {"crp": "99", "ct": "normal"},
        {"pain_hours": "119.9", "shock": "no", "appendectomy": "no"},
        {"pain_hours": "6", "leukocytes": "3"},
    ],
)
def test_just_outside_the_guards_a_well_patient_goes_home_with_precautions(changes):
    advice = advised(WELL, **changes)
    assert (advice.recommendation, names(advice)) == (HOME, ["return_precautions", "rare_findings_assumed"])


@pytest.mark.parametrize("changes", [{"appendectomy": "yes"}, {"pain_hours": "5 days"}, {"pain_hours": ">130"}])
def test_outside_the_scope_there_is_no_figure(changes):
    record = advised(ILL, **changes).to_json()
    assert [record[key] for key in ("probabilities", "appendicitis", "expected_costs")] == [None] * 3
    assert (record["stage"], "gives no figure" in record["cautions"][0]) == ("outside", True)


@pytest.mark.parametrize(
    ("done", "test"),
    [
        ({}, "ultrasound"),
        ({"ultrasound": "no"}, "mri"),
        ({"ultrasound": "yes", "appendix_seen": "no"}, "mri"),
        ({"ultrasound": "yes", "appendix_seen": "yes"}, None),
        ({"mri": "uncomplicated"}, None),
    ],
)
def test_pregnancy_has_no_figure_and_a_pathway_without_ct(done, test):
    advice = advised(ILL, sex="f", pregnant="yes", **done)
    assert (advice.recommendation, advice.next_test, advice.appendicitis) == (
        "further_workup" if test else "specialist_review",
        test,
        None,
    )
    assert "ectopic_pregnancy" in [
        entry.name for entry in (*advice.verdict.differential, *advice.verdict.must_not_miss)
    ]


@pytest.mark.parametrize("others", [{}, CORE, {"pregnant": "yes"}, {"appendectomy": "yes"}, {"pain_hours": "200"}])
@pytest.mark.parametrize("flag", [{"shock": "yes"}, {"guarding": "general"}, {"rigidity": "yes"}, {"systolic": "80"}])
def test_a_red_flag_means_urgent_review_whatever_else_is_found(flag, others):
    advice = advise(fixed_knowledge(WELL), read({**others, **flag}))
    assert (advice.recommendation, advice.next_test, advice.cautions[0].urgent) == ("urgent_review", None, True)


def test_a_red_flag_with_appendicitis_on_imaging_means_an_emergency_operation():
    assert advised(WELL, shock="yes", ultrasound="yes").recommendation == "emergency_operation"
    assert advised(ILL, shock="yes", ultrasound="yes", ct="other_disease").recommendation == "urgent_review"


@pytest.mark.parametrize(
    ("typed", "named", "unnamed"),
    [
        ({"age": "14", "sex": "m"}, "testicular_torsion", "ectopic_pregnancy"),
        ({"age": "27", "sex": "f", "pregnant": "no"}, "ovarian_torsion", "ectopic_pregnancy"),
        ({"age": "27"}, "ectopic_pregnancy", "aortic_aneurysm"),
        ({"pregnant": "yes"}, "ectopic_pregnancy", "intussusception"),
        ({"age": "2", "sex": "f"}, "intussusception", "ectopic_pregnancy"),
        ({"age": "75", "sex": "m"}, "aortic_aneurysm", "ovarian_torsion"),
    ],
)
def test_what_must_not_be_missed_fits_the_patient(typed, named, unnamed):
    verdict = advise(small_knowledge(), read({**typed, "pain_rlq": "yes"})).verdict
    found = [entry.name for entry in (*verdict.differential, *verdict.must_not_miss)]
    assert (named in found, unnamed in found) == (True, False)


@given(st.lists(st.integers(0, 1000), min_size=20, max_size=20))
@pytest.mark.slow
def test_the_guards_hold_under_any_cost_matrix(cells):
    outcomes = small_base().catalogue.outcome_names
    costs = {action: dict(zip(outcomes, cells[4 * i : 4 * i + 4], strict=True)) for i, action in enumerate(COSTS)}
    costs |= {"urgent_review": dict.fromkeys(outcomes, 0), "specialist_review": dict.fromkeys(outcomes, 2000)}
    base = replace(small_base(), cost_matrices={**small_base().cost_matrices, "odd": CostMatrix("odd", costs)})
    knowledge = replace(small_knowledge(), base=replace(base, last_resort=None))
    forbidden = [
        ({}, set()),
        ({"age": "30", "crp": "120", "pain_rlq": "no"}, {HOME, "operation", "inpatient_observation"}),
    ]
    for changes, actions in [*forbidden, ({"pain_hours": "2"}, {HOME})]:
        advice = advise(knowledge, read({**SOFT, **changes}), "odd")
        left = {
            action: advice.expected_costs[action] for action in COSTS if action not in {*actions, "emergency_operation"}
        }
        assert advice.recommendation == min(left, key=left.get)
    assert advise(knowledge, read({**CORE, "shock": "y"}), "odd").recommendation == "urgent_review"


def test_an_unknown_cost_matrix_is_refused_with_the_known_ones():
    with pytest.raises(UnknownCosts, match="There are: lexmed"):
        advise(small_knowledge(), {}, "standart")


def test_tests_are_weighed_alike_in_a_table_of_several_chunks(shipped, monkeypatch):
    patients = draw_patients(shipped, 60, np.random.default_rng(0))
    whole = advise_cases(shipped, patients)
    monkeypatch.setattr(advice_module, "CHUNK", 7)
    chunked = advise_cases(shipped, patients)
    assert {"ultrasound", "ct"} <= set(whole.next_tests)
    assert (chunked.recommendations, chunked.next_tests) == (whole.recommendations, whole.next_tests)
    assert chunked.test_costs == pytest.approx(whole.test_costs)


def test_a_table_gets_the_same_advice_as_each_of_its_patients(monkeypatch):
    monkeypatch.setattr(advice_module, "CHUNK", 7)
    rng = np.random.default_rng(0)
    choices = {
        "age": ["3", "23", ">60"],
        "sex": ["m", "f"],
        "pain_rlq": ["y", "n"],
        "guarding": ["none", "general"],
        "rebound": ["y", "n"],
        "leukocytes": ["9.9", "<8", "21"],
        "temperature": ["37.4", "101"],
        "thermometer": ["ear", "axillary"],
        "pain_hours": ["4", "20", "200"],
    }
    rows = [{}, *(read({n: str(rng.choice(v)) for n, v in choices.items() if rng.random() < 0.85}) for _ in range(60))]
    together = advise_cases(small_knowledge(), Cases.from_readings(small_base().catalogue, rows))
    for row, readings in enumerate(rows):
        alone, advice = advise(small_knowledge(), readings), together.advice(row)
        assert advice.probabilities == pytest.approx(alone.probabilities, abs=1e-12)
        assert (advice.cautions, advice.readings) == (alone.cautions, alone.readings)
        assert together.next_tests[row] == alone.next_test
        assert together.recommendations[row] == advice.recommendation == alone.recommendation


@pytest.mark.parametrize("count", [0, 3])
def test_a_table_without_findings_has_an_answer_for_each_row(count):
    cases = Cases.from_readings(small_base().catalogue, [{}] * count)
    assert advise_cases(small_knowledge(), cases).recommendations == [None] * count


def test_the_interval_is_the_central_range_of_the_resamples_own_answers():
    advice = advise(small_knowledge(resamples=50), read(CORE))
    answers = np.array([posterior(full_table(0, jitter), weights_of(CORE)) for jitter in range(50)])
    for found, values in ((advice.interval, answers[:, :2].sum(axis=1)), (advice.intervals["other"], answers[:, 3])):
        assert found == pytest.approx(np.quantile(values, [0.025, 0.975], method="weibull"), rel=1e-6)


def test_an_interval_from_40_resamples_covers_a_further_one_19_times_in_20():
    draws = np.random.default_rng(0).normal(size=(41, 20000))
    low, high = interval_of(np.zeros(20000), draws[1:])
    assert np.mean((low <= draws[0]) & (draws[0] <= high)) == pytest.approx(0.95, abs=0.006)


def test_without_resamples_no_certainty_is_claimed():
    advice = advised(ILL)
    assert advice.interval is None
    assert "close_call" not in advice.to_json()


def between(low, high):
    return [(p, 0.01, 0.98 - p, 0.01) for p in np.linspace(low, high, 40)]


def test_advice_that_moves_between_staying_and_operating_is_a_close_call():
    knowledge = fixed_knowledge((0.55, 0.01, 0.43, 0.01), resamples=between(0.45, 0.7))
    advice = advise(knowledge, read(CORE))
    assert (advice.action.disposition, [action.name for action in advice.alternatives]) == ("stay", ["operation"])
    assert advice.close_call
    assert not advise(knowledge, read({**CORE, "guarding": ""})).close_call


def test_a_move_between_two_kinds_of_operation_is_no_close_call():
    resamples = [(p, 0.98 - p, 0.01, 0.01) for p in np.linspace(0.3, 0.7, 40)]
    knowledge = fixed_knowledge((0.5, 0.48, 0.01, 0.01), replace(small_base(), guards=()), resamples)
    assert not advise(knowledge, read(CORE)).close_call


def test_one_resample_outside_the_interval_makes_no_close_call():
    resamples = [*between(0.75, 0.85) * 2, (0.3, 0.01, 0.68, 0.01)]
    assert not advise(fixed_knowledge((0.8, 0.01, 0.18, 0.01), resamples=resamples), read(CORE)).close_call


def test_other_advice_at_the_very_end_of_the_interval_is_a_close_call():
    resamples = [*between(0.35, 0.5)[1:], (0.7, 0.01, 0.28, 0.01)]
    advice = advise(fixed_knowledge((0.45, 0.01, 0.53, 0.01), resamples=resamples), read(CORE))
    end = advice.interval[1]
    assert advise(fixed_knowledge((end - 0.01, 0.01, 0.99 - end, 0.01)), read(CORE)).recommendation == "operation"
    assert [action.name for action in advice.alternatives] == ["operation"]
