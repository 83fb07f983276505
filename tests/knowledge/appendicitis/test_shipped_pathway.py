"""Patients in whom two guards meet, and the advice that a surgeon expects for each."""

import pytest

from knowledge.clinical.advice import advise
from knowledge.clinical.briefing import brief
from knowledge.clinical.values import InvalidFindings, read_findings

WELL = (
    "age=25 sex=male pain_hours=30 migration=no nausea=no anorexia=no pain_rlq=yes guarding=none rebound=no tapping=no "
    "temperature=36.8 leukocytes=6.5 neutrophils=50 crp=1"
)
CLASSIC = "pain_hours=20 migration=yes pain_rlq=yes guarding=local rebound=yes temperature=38.2 leukocytes=16 crp=40"
PREGNANT = f"{WELL} sex=female pregnant=yes"
UNSEEN_CHILD = f"{WELL} age=11 pain_hours=18 rebound=yes nausea=yes leukocytes=12.5 neutrophils=76 crp=14 ultrasound=no"
HOME, OBSERVE, SPECIALIST = "outpatient_observation", "inpatient_observation:re_examination", "specialist_review"


def readings(knowledge, words):
    return read_findings(knowledge.catalogue, dict(word.split("=", 1) for word in words.split()))


def gist(knowledge, words, **terms):
    """The action, or for a work-up its test, with an exclamation mark for an alarm."""
    record = advise(knowledge, readings(knowledge, words), **terms).to_json()
    names = [name for name in (record["recommendation"], record["next_test"]) if name not in (None, "further_workup")]
    return ":".join(names) + "!" * record["urgent"]


def said(knowledge, words):
    briefing = brief(knowledge, readings(knowledge, words))
    return " ".join([briefing.layout.instructions, *briefing.to_json()["cautions"]]).lower()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        # Unstable
        *[
            (f"{WELL} {flag}", "urgent_review!")
            for flag in ("shock=yes", "systolic=85", "pulse=135", "pulse=105 systolic=95")
        ],
        (f"{WELL} age=7 pulse=105 systolic=95", HOME),
        ("age=4 pulse=165", "urgent_review!"),
        ("guarding=general pregnant=yes pain_hours=200", "urgent_review!"),
        ("age=23 sex=male rigidity=yes ultrasound=yes appendix_seen=yes", "emergency_operation!"),
        ("age=23 sex=male rigidity=yes ultrasound=yes appendix_seen=no", "urgent_review!"),
        ("age=46 sex=female pregnant=no immunosuppressed=yes temperature=38.9 leukocytes=0.6", "urgent_review!"),
        ("age=46 temperature=38.2 leukocytes=2.5 neutrophils=20% ct=complicated", "urgent_review!"),
        (f"{WELL} leukocytes=0.4 temperature=35.3", "urgent_review!"),
        (f"age=25 sex=male {CLASSIC} peritonism=strong", "operation"),
        # Shown
        ("age=29 sex=female pregnant=yes pain_rlq=yes guarding=local leukocytes=17 mri=complicated", f"{SPECIALIST}!"),
        ("pregnant=yes ultrasound=yes appendix_seen=yes", SPECIALIST),
        ("age=28 sex=male pain_hours=130 ct=complicated", "emergency_operation!"),
        ("age=85 sex=female pain_rlq=yes guarding=local leukocytes=11 ct=complicated", "emergency_operation!"),
        *[(f"{WELL} {scan}=uncomplicated", "operation") for scan in ("ct", "mri")],
        ("ct=complicated abscess=yes", SPECIALIST),
        ("ct=normal mri=complicated", f"{SPECIALIST}!"),
        ("ct=other_disease", SPECIALIST),
        (f"{PREGNANT} gestation_weeks=20 ultrasound=yes appendix_diameter=12 mri=normal", SPECIALIST),
        (f"age=45 sex=male {CLASSIC} ultrasound=yes appendix_diameter=11 ct=normal", SPECIALIST),
        ("age=25 sex=female guarding=general ct=complicated", "emergency_operation!"),
        ("appendectomy=yes ct=uncomplicated", SPECIALIST),
        ("leukocytes=0.6 temperature=37 ct=uncomplicated", SPECIALIST),
        # Cannot wait
        (f"{WELL} sex=female sudden_onset=yes", "ultrasound!"),
        (f"{WELL} age=13 sex=female pain_hours=3 nausea=yes vomiting=yes", "ultrasound!"),
        ("scrotal_pain=yes", "urgent_review!"),
        ("age=14 sex=male sudden_onset=yes", "urgent_review!"),
        ("gestation_weeks=7 pain_rlq=yes", "ultrasound!"),
        *[
            (f"{PREGNANT} gestation_weeks=7 ultrasound=no {sign}=yes", f"{SPECIALIST}!")
            for sign in ("vaginal_bleeding", "sudden_onset", "free_fluid")
        ],
        (f"{PREGNANT} gestation_weeks=32 vaginal_bleeding=yes", f"{SPECIALIST}!"),
        (f"{WELL} sex=female pregnant=no sudden_onset=yes ultrasound=no appendix_seen=yes", f"{SPECIALIST}!"),
        (f"{PREGNANT} gestation_weeks=22 systolic=180 ultrasound=no appendix_seen=yes", f"{SPECIALIST}!"),
        (f"{WELL} age=14 sex=female pregnant=no sudden_onset=yes ultrasound=yes appendix_seen=no", f"{SPECIALIST}!"),
        *[
            (f"{WELL} age=70 {picture} ct=inconclusive course=better observed_hours=7", f"{SPECIALIST}!")
            for picture in ("sudden_onset=yes", "nausea=yes vomiting=yes distension=yes")
        ],
        ("age=72 sudden_onset=yes", "ct!"),
        ("age=58 sex=male vomiting=yes distension=yes", "ct!"),
        ("age=30 sex=female vomiting=yes earlier_surgery=yes", "pregnancy_test!"),
        ("age=0.5 vomiting=yes distension=yes", "ultrasound!"),
        # Outside the model
        (f"{PREGNANT} gestation_weeks=20", "ultrasound"),
        (f"{PREGNANT} gestation_weeks=20 ultrasound=no", "mri"),
        (f"{PREGNANT} gestation_weeks=20 ultrasound=no mri=normal", HOME),
        (f"{PREGNANT} ultrasound=no mri=normal", "examination"),
        *[(f"{PREGNANT} gestation_weeks={week} ultrasound=no mri=normal", SPECIALIST) for week in (7, 32)],
        (f"{PREGNANT} gestation_weeks=20 ultrasound=no mri=inconclusive", SPECIALIST),
        ("age=30 sex=female pain_rlq=yes pain_hours=130", "pregnancy_test"),
        (f"age=50 sex=male {CLASSIC} pain_hours=130", "ct"),
        (f"{WELL} pain_hours=200 pain_rlq=no ultrasound=no", HOME),
        (f"{WELL} pain_hours=200 temperature=39.2 leukocytes=19 crp=95 ct=normal", SPECIALIST),
        (f"{PREGNANT} gestation_weeks=20 temperature=39.2 flank_pain=yes mri=normal", SPECIALIST),
        (f"{WELL} appendectomy=yes", HOME),
        (f"age=60 sex=male {CLASSIC} appendectomy=yes", "ct"),
        (f"{WELL} leukocytes=0.6", "ct"),
        (f"{WELL} leukocytes=0.6 ct=normal", SPECIALIST),
        (f"{WELL} pain_rlq=no nausea=yes diarrhoea=yes", HOME),
        # Weighed
        (WELL, HOME),
        ("vomiting=yes", "examination"),
        ("age=3 sex=male pain_rlq=yes guarding=local temperature=39.3 leukocytes=19 crp=160", "ultrasound"),
        (f"{WELL} age=60 pain_rlq=no temperature=40.5", "ct"),
        (f"{WELL} leukocytes=14 crp=225 temperature=39.5 ct=normal", OBSERVE),
        (
            "age=55 sex=male pain_rlq=yes guarding=none rebound=no leukocytes=6.8 crp=2 anorexia=no tapping=no",
            "examination",
        ),
        (f"age=33 sex=male {CLASSIC} pain_hours=96 temperature=38.8 leukocytes=18 neutrophils=88 crp=220", "ct"),
        (f"{WELL} age=49 pain_rlq=no pain_ruq=yes leukocytes=14 crp=80", "ultrasound"),
        (f"{WELL} pain_hours=>24", "examination"),
        (f"{WELL} crp=<5", HOME),
        *[(f"{WELL} pain_rlq=no {sign}", "ultrasound") for sign in ("temperature=38.2", "crp=30", "leukocytes=12")],
        (f"{WELL} temperature=39.2 leukocytes=19 crp=95 ct=normal", OBSERVE),
        (f"{WELL} ultrasound=no appendix_seen=yes appendix_diameter=14", "ct"),
        (
            f"age=19 sex=female pregnant=no {CLASSIC} leukocytes=9.5 migration=no ultrasound=yes appendix_seen=yes",
            "operation",
        ),
        # Time
        (UNSEEN_CHILD, OBSERVE),
        (
            f"{WELL} age=10 temperature=38.8 leukocytes=14.5 crp=48 ultrasound=no appendix_seen=yes course=same "
            "observed_hours=49 repeat_ultrasound=not_seen scan_hours=0",
            "mri",
        ),
        (f"{UNSEEN_CHILD} course=same observed_hours=6 scan_hours=6", "repeat_ultrasound"),
        (f"{WELL} age=11 ultrasound=no course=better observed_hours=8", HOME),
        (f"{WELL} course=worse observed_hours=6", "ultrasound"),
        (f"{WELL} age=2 ultrasound=no appendix_seen=yes course=better observed_hours=12", SPECIALIST),
        (f"{WELL} age=76 ct=normal course=better observed_hours=6", HOME),
        (
            f"{WELL} migration=yes ultrasound=yes appendix_diameter=9 appendicolith=yes course=better observed_hours=8",
            "operation",
        ),
        (f"age=25 sex=male {CLASSIC} pain_hours=56 leukocytes=17 crp=140 ct=normal scan_hours=48", "operation"),
        (f"age=25 sex=male {CLASSIC} pain_hours=56 leukocytes=17 crp=140 ct=normal scan_hours=1", OBSERVE),
    ],
)
def test_the_advice(shipped, words, expected):
    assert gist(shipped, words) == expected


@pytest.mark.parametrize(
    "change",
    [
        *(
            f"{name}="
            for name in ("age", "sex", "pain_hours", "temperature", "migration", "pain_rlq", "guarding", "rebound")
        ),
        *(
            "leukocytes= neutrophils=",
            "sex=female",
            "age=2.9",
            "age=5.9",
            "age=65",
            "immunosuppressed=yes",
            "leukocytes=2.9",
        ),
        *("pain_hours=5.9", "temperature=39.5", "crp=100 ct=normal", "leukocytes=20 mri=normal", "crp=50", "pulse=110"),
        *(
            "rebound=yes",
            "migration=yes",
            "ultrasound=no appendix_diameter=9",
            "course=worse observed_hours=6 ct=normal",
        ),
    ],
)
def test_one_change_keeps_the_well_patient_from_going_home_at_any_prior(shipped, change):
    assert gist(shipped, WELL, prior=0.01) == HOME
    assert gist(shipped, f"{WELL} {change}", prior=0.01) != HOME


@pytest.mark.parametrize(
    ("words", "phrase", "is_said"),
    [
        ("age=25 sex=male pain_rlq=yes guarding=none rebound=no leukocytes=<10", "neutropeni", False),
        ("age=25 sex=male pain_rlq=yes guarding=none rebound=no leukocytes=<10", "exact value of: leukocytes", True),
        ("age=46 temperature=38.9 leukocytes=0.6", "antibiotics now", True),
        ("pregnant=yes mri=complicated", "a surgeon and an obstetrician now", True),
        (f"age=2 sex=male {CLASSIC} ultrasound=yes appendix_seen=yes", "antibiotics first", False),
        (f"{WELL} age=12 ct=uncomplicated", "antibiotics first", True),
        (f"{WELL} age=12 ct=uncomplicated", "coda", False),
        (f"{WELL} ct=uncomplicated", "coda", True),
        (f"{WELL} ultrasound=no appendix_diameter=12", "normal appendix", False),
        (f"{PREGNANT} gestation_weeks=32", "ectopic", False),
        ("age=48 sex=female ct=uncomplicated", "pregnancy test", True),
        (f"{WELL} age=70", "_", False),
    ],
)
def test_each_sentence_fits(shipped, words, phrase, is_said):
    assert (phrase in said(shipped, words)) == is_said


def test_a_girl_with_local_peritonitis_and_an_unseen_appendix_does_not_wait(shipped):
    girl = f"{CLASSIC} age=15 sex=female pregnant=no ultrasound=no appendix_seen=no"
    shortages = (), ["mri"], ["mri", "ct"]
    assert [gist(shipped, girl, unavailable=each) for each in shortages] == ["mri", "ct", SPECIALIST]


def test_tenderness_after_five_days_is_not_cleared_by_ultrasound(shipped):
    tender = f"{WELL} pain_hours=130 ultrasound=no appendix_seen=yes"
    assert [gist(shipped, f"{tender} {more}") for more in ("", "age=12", "ct=normal")] == ["ct", SPECIALIST, HOME]


@pytest.mark.parametrize(
    ("words", "expected", "phrase"),
    [
        ("age=64 pain_hours=3 pain_rlq=no pain_epigastric=yes", OBSERVE, "ecg"),
        ("age=5 pain_rlq=no cough=yes temperature=39.7 leukocytes=22 crp=150 ultrasound=no", SPECIALIST, "chest"),
        ("age=21 sex=female pregnant=no vaginal_discharge=yes pain_hours=72 crp=60", "ultrasound", "pelvic exam"),
        ("age=0.7 nausea=yes vomiting=yes distension=yes sudden_onset=yes", "urgent_review!", "obstruction"),
    ],
)
def test_a_mimic_outside_the_appendix_gets_its_own_check(shipped, words, expected, phrase):
    assert gist(shipped, f"{WELL} {words}") == expected
    assert phrase in said(shipped, f"{WELL} {words}")


@pytest.mark.parametrize("unending", ["age=15 observed_hours=13 scan_hours=2", "pain_hours=81"])
def test_nobody_goes_home_merely_because_observation_is_ruled_out(shipped, unending):
    words = f"{WELL} guarding=local tapping=yes temperature=38.1 leukocytes=9 ultrasound=no free_fluid=yes {unending}"
    words += " migration=yes"
    advice = advise(shipped, readings(shipped, words), unavailable=["ct", "mri", "repeat_ultrasound"])
    assert advice.appendicitis > 0.15
    assert (advice.recommendation, HOME in advice.withheld) == (SPECIALIST, True)


def test_home_names_what_it_assumes_until_that_is_entered(shipped):
    assumed = [advise(shipped, readings(shipped, f"{WELL} {more}")).to_json()["assumed"] for more in ("", "shock=no")]
    assert assumed == [{"shock": "no", "immunosuppressed": "no"}, {"immunosuppressed": "no"}]


def test_a_negative_ultrasound_that_says_nothing_of_the_appendix_counts_as_not_seen(shipped):
    half, whole = (advise(shipped, readings(shipped, f"{UNSEEN_CHILD} {more}")) for more in ("", "appendix_seen=no"))
    assert (half.verdict, half.probabilities) == (whole.verdict, whole.probabilities)


def test_an_appendix_that_was_not_seen_has_no_diameter_unless_a_second_ultrasound_saw_it(shipped):
    with pytest.raises(InvalidFindings, match="contradict"):
        readings(shipped, "appendix_seen=no appendix_diameter=9")
    assert readings(shipped, "appendix_seen=no appendix_diameter=9 repeat_ultrasound=inflamed")


def test_the_plan_for_a_blood_count_shows_what_each_value_does(shipped):
    plan = brief(shipped, readings(shipped, "age=9 sex=male pain_rlq=yes guarding=local")).outlook.plan
    figures = [result.appendicitis for result in plan.results]
    assert (len(figures), figures) == (7, sorted(figures))


def test_an_outdated_normal_scan_weighs_less_than_a_fresh_one_and_more_than_none(shipped):
    fresh, old, none = (
        advise(shipped, readings(shipped, f"{UNSEEN_CHILD} ultrasound= {more}")).appendicitis
        for more in ("ct=normal scan_hours=2", "ct=normal scan_hours=24", "")
    )
    assert 3 * fresh < old < none


def test_the_plan_follows_what_can_be_had(shipped):
    ill = f"age=45 sex=male {CLASSIC}"
    lacking = [(), ("ct",), ("ct", "ultrasound"), ("ct", "ultrasound", "mri")]
    assert [gist(shipped, ill, unavailable=each) for each in lacking] == ["ct", "ultrasound", "mri", SPECIALIST]


def test_scores_stay_beneath_an_alarm_and_without_a_figure(shipped):
    for words in (f"age=25 {CLASSIC} shock=yes", f"age=25 {CLASSIC} pregnant=yes"):
        assert "AIR" in brief(shipped, readings(shipped, words)).note


@pytest.mark.parametrize("scan", ["ultrasound=no observed_hours=15", "ct=inconclusive"])
def test_fever_sends_nobody_home_who_would_be_scanned_again_without_it(shipped, scan):
    man = f"age=19 sex=male pain_hours=16 migration=yes walking_pain=no pain_rlq=yes guarding=none rebound=no {scan}"
    steps = [gist(shipped, f"{man} leukocytes=6.4 neutrophils=46% temperature={each}") for each in (37.6, 38.2, 39.2)]
    assert HOME not in steps
