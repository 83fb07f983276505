"""The differential, the must-not-miss list and the lines of treatment that ship."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from knowledge.base.differential import DISEASE, Differential
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise, advise_cases
from knowledge.clinical.briefing import brief
from knowledge.clinical.checks import law_search
from knowledge.clinical.checks.awkward_patients import awkward_patients
from knowledge.clinical.values import read_findings
from knowledge.engine import Is, Rule, rule_values
from tests.support.commands import ROOT

CLASSIC = "sex=male pain_hours=20 migration=yes vomiting=yes pain_rlq=yes guarding=local rebound=yes leukocytes=15"
WELL_CHILD = (
    "age=9 sex=male pain_rlq=yes guarding=none rebound=no migration=no pain_hours=30 temperature=37.6 leukocytes=8 "
    "crp=9 appendix_seen=yes ultrasound=no"
)
SCANNED = (
    "sex=female pregnant=no pain_rlq=yes guarding=none rebound=no migration=no pain_hours=24 temperature=37 "
    "leukocytes=9 ct=other_disease"
)


def readings(knowledge, words):
    return read_findings(knowledge.catalogue, [word.split("=", 1) for word in words.split()])


def told(knowledge, words):
    return advise(knowledge, readings(knowledge, words)).to_json()


def names(answer, *lists):
    return [entry["name"] for each in lists or ["differential"] for entry in answer[each]]


@pytest.mark.parametrize(
    ("disease", "words"),
    [
        ("gastroenteritis", "age=30 sex=male diarrhoea=yes"),
        ("ureteric_stone", "age=45 sex=male flank_pain=yes"),
        ("ureteric_stone", "age=14 sex=male flank_pain=yes urine=yes"),
        ("cystitis", "age=30 sex=female dysuria=yes"),
        ("cystitis", "age=25 sex=male dysuria=yes flank_pain=no"),
        ("cholecystitis", "age=24 sex=male guarding=local pain_ruq=yes"),
        ("ectopic_pregnancy", "age=25 sex=female shock=yes"),
        ("constipation", "age=8 sex=female pain_hours=72 pain_llq=yes guarding=none nausea=no leukocytes=7 crp=1"),
        ("mesenteric_adenitis", f"age=10 {CLASSIC} temperature=38.2"),
        ("inflammatory_bowel_disease", "age=23 sex=male pain_hours=400 diarrhoea=yes pain_rlq=yes crp=55"),
        ("diverticulitis", "age=62 sex=female pain_llq=yes pain_rlq=no guarding=local temperature=38.1 crp=90"),
        ("bowel_obstruction", "age=70 sex=female vomiting=yes appendectomy=yes distension=yes"),
        ("gastritis", "age=35 sex=female pain_epigastric=yes nausea=yes guarding=none leukocytes=7 crp=2"),
        ("cholecystitis", "age=30 pregnant=yes gestation_weeks=32 pain_ruq=yes vomiting=yes"),
        ("pancreatitis", "age=48 sex=male pain_epigastric=yes vomiting=yes guarding=local leukocytes=15 crp=40"),
        ("pyelonephritis", "age=6 sex=female temperature=39.4 urine=yes vomiting=yes crp=110"),
        ("ovarian_cyst", "age=24 sex=female pregnant=no sudden_onset=yes pain_rlq=yes nausea=no free_fluid=yes"),
        ("pelvic_infection", "age=22 pain_rlq=yes pain_llq=yes vaginal_discharge=yes temperature=38.3"),
        ("ectopic_pregnancy", "age=29 pregnant=yes gestation_weeks=7 vaginal_bleeding=yes pain_rlq=yes"),
        ("ovarian_torsion", "age=11 sex=female sudden_onset=yes pain_hours=4 vomiting=yes pain_rlq=yes"),
        ("testicular_torsion", "age=14 sex=male pain_hours=3 sudden_onset=yes vomiting=yes pain_rlq=yes"),
        ("intussusception", "age=1 sex=male vomiting=yes sudden_onset=yes steady_pain=no"),
        ("perforated_ulcer", "age=52 sex=male sudden_onset=yes rigidity=yes guarding=general"),
        ("aortic_aneurysm", "age=74 sex=male sudden_onset=yes flank_pain=yes systolic=85"),
        ("mesenteric_ischaemia", "age=80 sudden_onset=yes pain_rlq=yes pain_llq=yes guarding=none leukocytes=22"),
        ("myocardial_infarction", "age=68 sex=male pain_epigastric=yes guarding=none pain_hours=2 sudden_onset=yes"),
        ("pneumonia", "age=5 sex=male cough=yes temperature=39.5 crp=140 pain_rlq=yes guarding=none"),
        ("ketoacidosis", "age=15 vomiting=yes pain_epigastric=yes diarrhoea=no temperature=36.6 leukocytes=19 crp=3"),
        ("neutropenic_enterocolitis", "age=46 immunosuppressed=yes leukocytes=0.6 temperature=38.9 pain_rlq=yes"),
    ],
)
def test_a_typical_picture_ranks_its_disease_first(shipped, disease, words):
    ranked = names(told(shipped, words))
    assert (ranked[0], 3 <= len(ranked) <= 5) == (disease, True)


def test_the_order_is_that_of_bayes_rule_on_the_fitted_rules(shipped):
    model, diseases = shipped.differential_model, shipped.base.differential.diseases
    found = [Is("age", "45-60"), Is("sex", "male"), Is("flank_pain", "yes"), Is("urine", "yes")]
    odds = {
        each.name: model.probability(Is(DISEASE, each.name))
        * np.prod([model.probability(finding, Is(DISEASE, each.name)) for finding in found])
        for each in diseases
    }
    ranked = names(told(shipped, "age=50 sex=male flank_pain=yes urine=yes"))
    assert ranked == sorted(odds, key=odds.get, reverse=True)[: len(ranked)]
    rules = shipped.base.differential.rules
    for rule, taken in zip(rules, rule_values(model, rules), strict=True):
        assert rule.low - 1e-6 <= taken.value <= rule.high + 1e-6


def test_it_changes_no_figure_and_no_advice_and_tables_agree_with_one_patient(shipped):
    bare = Knowledge(replace(shipped.base, differential=Differential()), shipped.model)
    cases, _results = awkward_patients(shipped, 60, np.random.default_rng(3))
    both = [advise_cases(knowledge, cases) for knowledge in (shipped, bare)]
    assert np.array_equal(both[0].probabilities, both[1].probabilities)
    assert both[0].recommendations == both[1].recommendations
    assert not any(both[1].advice(row).verdict.differential for row in range(60))
    for row in range(60):
        many, one = both[0].advice(row).to_json(), advise(shipped, cases.readings(shipped.catalogue, row)).to_json()
        listed = names(one, "differential", "must_not_miss")
        assert (names(many, "differential", "must_not_miss"), len(set(listed))) == (listed, len(listed))


@pytest.mark.parametrize(
    ("words", "never"),
    [
        ("age=25 sex=male sudden_onset=yes vomiting=yes pain_rlq=yes", {"ovarian_torsion", "ovarian_cyst"}),
        ("age=29 pregnant=yes gestation_weeks=32 vaginal_bleeding=yes pain_rlq=yes", {"ectopic_pregnancy"}),
        ("age=29 pregnant=no vaginal_bleeding=yes pain_rlq=yes shock=yes", {"ectopic_pregnancy"}),
        ("age=15 sex=male sudden_onset=yes scrotal_pain=no", {"testicular_torsion"}),
        ("age=4 sex=female pain_llq=yes crp=90", {"diverticulitis", "pelvic_infection"}),
        ("age=75 sex=male flank_pain=yes sudden_onset=yes ct=normal", {"aortic_aneurysm", "ureteric_stone"}),
        ("age=24 sex=male guarding=local", {"cholecystitis", "pancreatitis", "diverticulitis", "ketoacidosis"}),
        ("age=25 sex=male pain_rlq=no guarding=none temperature=36.8 crp=2", {"cystitis", "cholecystitis"}),
        ("age=13 sex=male pain_rlq=yes pain_hours=3 sudden_onset=yes scrotal_pain=no", {"ureteric_stone"}),
        ("age=35 sex=male pain_hours=4 vomiting=yes flank_pain=yes", {"ketoacidosis"}),
        ("age=4 sex=male vomiting=yes distension=yes", {"ketoacidosis"}),
        (f"age=24 {CLASSIC}", {"ketoacidosis", "perforated_ulcer", "cholecystitis"}),
        ("age=15 sex=male sudden_onset=yes pain_rlq=yes guarding=local", {"perforated_ulcer", "pancreatitis"}),
        (f"age=9 {CLASSIC} temperature=38.9 crp=130", {"pneumonia"}),
        ("age=84 sex=female pain_rlq=yes guarding=local pain_hours=72 crp=180", {"pelvic_infection"}),
    ],
)
def test_neither_list_names_what_is_ruled_out(shipped, words, never):
    assert never.isdisjoint(names(told(shipped, words), "differential", "must_not_miss"))


@pytest.mark.parametrize(
    ("words", "always"),
    [
        ("age=25 sex=female pain_rlq=yes", {"ectopic_pregnancy", "ovarian_torsion"}),
        ("age=13 sex=male pain_rlq=yes", {"testicular_torsion"}),
        ("age=2 vomiting=yes", {"intussusception", "incarcerated_hernia", "ketoacidosis"}),
        ("age=72 sex=male pain_epigastric=yes", {"aortic_aneurysm", "mesenteric_ischaemia", "myocardial_infarction"}),
    ],
)
def test_the_dangerous_stand_in_one_list_or_the_other(shipped, words, always):
    assert always <= set(names(told(shipped, words), "differential", "must_not_miss"))


def test_the_law_on_true_sentences_reads_the_differential(shipped):
    own = shipped.base.differential
    careless = tuple(replace(each, all_of=(), unless=()) for each in own.diseases)
    base = replace(shipped.base, differential=replace(own, diseases=careless))
    found = law_search.search(Knowledge.of_fits(base, shipped.fits, ""), 1500, [()])
    assert {each.law.name for each in found if each.count} == {"sentences_are_true", "causes_are_possible"}


def test_a_finding_that_the_rules_call_impossible_still_gets_advice(shipped):
    own = shipped.base.differential
    rules = (Rule(Is("cough", "yes"), None, 0, 0), *(rule for rule in own.rules if rule.given is None))
    knowledge = Knowledge(replace(shipped.base, differential=replace(own, rules=rules)), shipped.model)
    assert len(names(told(knowledge, "age=30 cough=yes"))) == 5


def test_there_is_no_list_without_findings_or_once_ct_shows_appendicitis(shipped):
    assert names(told(shipped, "")) == names(told(shipped, f"age=24 {CLASSIC} ct=uncomplicated")) == []


@pytest.mark.parametrize(
    ("words", "action", "urgent"),
    [
        (f"{WELL_CHILD} other_diagnosis=mesenteric_adenitis", "outpatient_observation", False),
        (f"{WELL_CHILD} mri=other_disease other_diagnosis=constipation", "outpatient_observation", False),
        (f"{SCANNED} age=30 crp=8 other_diagnosis=gastroenteritis", "outpatient_observation", False),
        (f"{SCANNED} age=30 crp=70 other_diagnosis=gastroenteritis", "inpatient_observation", False),
        (f"{SCANNED} age=30 crp=170 other_diagnosis=gastroenteritis", "specialist_review", False),
        (f"{SCANNED} age=75 other_diagnosis=constipation", "inpatient_observation", False),
        (f"{SCANNED} age=30 other_diagnosis=ovarian_cyst sudden_onset=no", "outpatient_observation", False),
        (f"{SCANNED} age=30 other_diagnosis=ovarian_cyst", "further_workup", False),
        (f"{SCANNED} age=30 other_diagnosis=ovarian_cyst vomiting=yes", "specialist_review", False),
        (f"{SCANNED} age=62 other_diagnosis=ovarian_cyst", "specialist_review", False),
        (f"{WELL_CHILD} other_diagnosis=intussusception", "specialist_review", True),
        ("age=50 sex=female other_diagnosis=cholecystitis", "specialist_review", False),
        ("age=40 other_diagnosis=ureteric_stone temperature=38.6", "specialist_review", True),
        ("age=20 other_diagnosis=ovarian_cyst sudden_onset=yes", "specialist_review", True),
    ],
)
def test_what_a_scan_showed_stands_first_and_sets_the_advice_if_it_is_serious(shipped, words, action, urgent):
    answer = told(shipped, words)
    assert (answer["recommendation"], answer["urgent"]) == (action, urgent)
    assert f"other_diagnosis={names(answer)[0]}" in words
    assert answer["differential"][0]["check"] == "Shown by imaging"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("age=74 sex=male shock=yes", ["aneurysm"]),
        ("age=74 sex=male shock=yes ct=normal", []),
        ("age=74 sex=male rigidity=yes", []),
        ("age=58 sex=male guarding=general pulse=135 temperature=39", []),
        ("age=25 sex=female systolic=80", ["ectopic"]),
        ("age=25 pregnant=yes gestation_weeks=8 shock=yes", ["ectopic"]),
        ("age=25 pregnant=yes gestation_weeks=30 shock=yes", []),
        ("age=25 pregnant=no shock=yes", []),
        ("age=25 sex=male shock=yes", []),
    ],
)
def test_the_alarm_for_shock_names_the_bleeding_that_this_patient_could_have(shipped, words, said):
    alarms = " ".join(brief(shipped, readings(shipped, words)).layout.urgent)
    assert [cause for cause in ("aneurysm", "ectopic") if cause in alarms] == said


@pytest.mark.parametrize(
    ("patient", "test", "said"),
    [
        ("age=24 sex=male", "ultrasound", []),
        ("age=24 sex=female pregnant=no", "ultrasound", ["ovaries"]),
        ("age=24 sex=male appendix_seen=no ultrasound=no", "ct", ["dose"]),
        ("age=70 sex=male", "ct", []),
        ("age=46 sex=female pregnant=no pain_ruq=yes pain_rlq=no", "ultrasound", ["gallbladder"]),
        ("age=24 sex=male flank_pain=yes", "ultrasound", ["kidneys"]),
    ],
)
def test_the_request_for_a_scan_is_worded_for_this_patient(shipped, patient, test, said):
    site = "" if "pain_rlq" in patient else "pain_rlq=yes"
    briefing = brief(shipped, readings(shipped, f"{patient} {site} guarding=local leukocytes=13"))
    request = " ".join([briefing.layout.description, *briefing.layout.cautions])
    assert briefing.advice.verdict.test.name == test
    assert [word for word in ("women", "ovaries", "dose", "gallbladder", "kidneys") if word in request] == said


SOFT = "guarding=none rebound=no pain_hours=20 leukocytes=18"


@pytest.mark.parametrize(
    ("words", "phrase", "is_said"),
    [
        (f"age=5 sex=male cough=yes temperature=39.4 pain_rlq=yes {SOFT}", "examine the chest", True),
        (f"age=5 sex=male cough=yes temperature=39.4 pain_rlq=yes {SOFT} ct=uncomplicated", "the chest", False),
        (f"age=14 sex=male vomiting=yes pain_rlq=no {SOFT}", "blood glucose", True),
        (f"age=14 {CLASSIC}", "blood glucose", False),
        (f"age=14 sex=male vomiting=yes pain_rlq=no urine=yes {SOFT}", "blood glucose", True),
        ("age=19 sex=male vomiting=yes pain_rlq=no guarding=none pulse=122", "blood glucose", True),
        ("age=74 sex=male flank_pain=yes pain_rlq=no guarding=none", "scan the aorta", True),
        ("age=74 sex=male flank_pain=yes pain_rlq=no guarding=none ct=normal", "scan the aorta", False),
        (f"age=30 {CLASSIC} ultrasound=yes appendix_seen=yes other_diagnosis=ureteric_stone", "a surgeon", True),
        (f"age=30 {CLASSIC} ct=other_disease other_diagnosis=ureteric_stone", "a surgeon", False),
        ("age=71 ct=other_disease other_diagnosis=bowel_obstruction", "decide today", False),
        (f"{WELL_CHILD.replace('age=9', 'age=38')} flank_pain=yes sudden_onset=yes", "will want a CT", False),
    ],
)
def test_the_cautions_name_the_bedside_check_and_do_not_contradict_the_advice(shipped, words, phrase, is_said):
    assert (phrase in " ".join(told(shipped, words)["cautions"])) == is_said


QUIET = "guarding=none rebound=no migration=no temperature=36.8 leukocytes=8 crp=2 pain_hours=8"
NOT_SEEN = "ultrasound=no appendix_seen=no"


@pytest.mark.parametrize(
    ("words", "step"),
    [
        ("age=24 sex=female vaginal_bleeding=yes", "pregnancy_test"),
        ("age=79 sex=male pain_rlq=no guarding=local leukocytes=16 crp=160 ultrasound=yes appendix_seen=no", "ct"),
        ("age=1 sex=female vomiting=yes steady_pain=no", "ultrasound"),
        ("age=1 sex=male vomiting=yes sudden_onset=yes scrotal_pain=no", "ultrasound"),
        (
            f"age=26 pregnant=no sex=female sudden_onset=yes pain_rlq=yes urine=yes {QUIET} {NOT_SEEN}",
            "specialist_review",
        ),
        (f"age=40 sex=male flank_pain=yes urine=yes pain_rlq=no {QUIET}", "ultrasound"),
        ("age=56 sex=male flank_pain=yes sudden_onset=yes pain_rlq=no guarding=none leukocytes=9", "ct"),
        (f"age=58 sex=male pain_epigastric=yes nausea=yes diarrhoea=yes pain_rlq=no {QUIET}", "re_examination"),
        (f"age=35 sex=male pain_ruq=yes pain_rlq=no {QUIET} {NOT_SEEN}", "re_examination"),
    ],
)
def test_a_mimic_chooses_the_next_step(shipped, words, step):
    answer = told(shipped, words)
    assert (answer["next_test"] or answer["recommendation"]) == step


def test_the_fever_of_a_disease_that_a_scan_showed_is_not_put_down_to_the_appendix(shipped):
    scanned = f"age=79 sex=male guarding=local temperature=38.1 crp=160 {NOT_SEEN} other_diagnosis=cholecystitis"
    assert told(shipped, f"{scanned} pain_ruq=yes pain_rlq=no")["appendicitis"] is None
    assert told(shipped, f"{scanned} pain_rlq=yes")["appendicitis"] > 0.5


def test_going_home_names_the_re_check_once(shipped):
    assert brief(shipped, readings(shipped, WELL_CHILD)).layout.instructions.count("re-check") == 1


WELL = "pain_hours=30 migration=no pain_rlq=no guarding=none rebound=no temperature=36.8 leukocytes=7 crp=2"


@pytest.mark.parametrize(
    "patient",
    [
        "age=8 sex=female",
        "age=14 sex=male nausea=yes",
        "age=28 sex=female pregnant=no pain_llq=yes",
        "age=30 sex=male vomiting=yes diarrhoea=yes",
        "age=45 sex=male appendectomy=yes",
        "age=60 sex=female",
    ],
)
def test_a_well_patient_goes_home_on_the_core_findings_alone(shipped, patient):
    assert told(shipped, f"{patient} {WELL}")["recommendation"] == "outpatient_observation"


def test_a_briefing_says_what_speaks_for_each_disease(shipped):
    briefing = brief(shipped, readings(shipped, "age=41 sex=male flank_pain=yes urine=yes temperature=36.8"))
    assert briefing.to_json()["differential_reasons"]["ureteric_stone"] == ["Flank pain", "Abnormal urine"]
    assert "Other causes, likeliest first: Ureteric stone (" in briefing.note
    assert "Ureteric stone" in briefing.layout.instructions
    assert not [reason.label for reason in briefing.reasons if "Vaginal" in reason.label]


def test_diffuse_cramps_are_no_likely_appendicitis_and_flank_pain_points_elsewhere(shipped):
    words = "age=22 sex=male nausea=yes pain_rlq=yes guarding=none temperature=38.2 leukocytes=14 crp=40"
    plain, diffuse, flank = (
        told(shipped, f"{words} {more}") for more in ("", "maximal_rlq=no walking_pain=no", "flank_pain=yes")
    )
    assert diffuse["appendicitis"] < 0.4 < 0.55 < plain["appendicitis"]
    assert flank["probabilities"]["other"] > 2 * plain["probabilities"]["other"]


@pytest.mark.parametrize(
    ("words", "said", "unsaid"),
    [
        (f"age=24 {CLASSIC} ct=uncomplicated", ["pain relief", "fasting", "incision", "24 hours"], ["8 hours"]),
        (f"age=24 {CLASSIC} ct=complicated", ["antibiotics now", "as soon as"], ["24 hours", "drained"]),
        (f"age=56 {CLASSIC} ct=complicated abscess=yes", ["drained", "tumour"], ["as soon as", "symptoms return"]),
        (f"age=24 {CLASSIC} ct=complicated abscess=yes", ["drained", "symptoms return"], ["tumour"]),
        ("age=60 abscess=yes other_diagnosis=diverticulitis", ["pain relief"], ["appendectomy"]),
        (
            f"age=30 sex=male flank_pain=yes pain_rlq=no {QUIET.replace('36.8', '38.6')} {NOT_SEEN}",
            ["pain relief"],
            ["no antibiotics"],
        ),
        (WELL_CHILD, [], ["."]),
    ],
)
def test_the_lines_of_treatment_fit_the_patient(shipped, words, said, unsaid):
    answer = told(shipped, words)
    lines = " ".join(answer["treatment"])
    assert [phrase for phrase in (*said, *unsaid) if phrase in lines] == said
    assert set(answer["treatment"]).isdisjoint(answer["cautions"])


@pytest.mark.slow
def test_the_diagnosis_is_among_the_first_five_in_two_thirds_of_the_visits(shared):
    command = [sys.executable, ROOT / "benchmarks/differential.py", shared / "data"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
