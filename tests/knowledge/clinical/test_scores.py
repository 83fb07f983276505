import math
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from knowledge.clinical.cases import Cases
from knowledge.clinical.implications import Implied
from knowledge.clinical.scores.scoring import score_cases, score_patient
from knowledge.clinical.values import InvalidFindings
from tests.knowledge.clinical.small import read, small_base

CATALOGUE = small_base().catalogue
SIGNS = ("pain_rlq", "migration", "anorexia", "rebound", "tapping", "dysuria", "steady_pain", "rigidity", "vomiting")
CHOICES = {
    **dict.fromkeys((*SIGNS, "nausea", "walking_pain", "maximal_rlq"), ("yes", "no")),
    "sex": ("male", "female"),
    "guarding": ("none", "local", "general"),
    "pain_hours": (23, 24, 47, 48),
    "peritonism": ("none", "light", "medium", "strong"),
    "age": (7.9, 8, 11.9, 12, 13.9, 14, 16, 49.9, 50),
    "temperature": (37.2, 37.3, 37.9, 38.0, 38.4, 38.5),
    "leukocytes": (7, 7.2, 9.9, 10, 10.1, 10.9, 14, 14.9, 15, 20),
    "neutrophils": (50, 62, 69, 70, 75, 76, 83, 84, 85),
    "crp": (3, 4, 9, 10, 11, 12, 25, 49, 50, 53, 83, 152),
}


def parc(p):
    age, hours, count = p["age"], p["pain_hours"], p["leukocytes"] * p["neutrophils"] / 100
    logit = -8.6855 + (6.6195 if count >= 14 else 1.7734 * math.sqrt(count))
    if p["sex"] == "male":
        logit += 1.2780 + (-0.6653 if age < 8 else -0.0654 if age < 14 else 0)
    else:
        logit += 0.3810 if age < 8 else 0.6513 if age < 12 else 0
    logit += 0 if hours < 24 else 0.4696 if hours < 48 else 0.1003
    for name, weight in {"walking_pain": 1.0494, "migration": 0.4557, "maximal_rlq": 1.1435}.items():
        logit += weight * (p[name] == "yes")
    return 100 / (1 + math.exp(-logit - 0.6736 * (p["guarding"] != "none")))


def aas(p):
    def highest(value, table):
        return next((points for limit, points in reversed(table.items()) if value >= limit), 0)

    points = 2 * (p["migration"] == "yes")
    if p["pain_rlq"] == "yes":
        points += 2 + (1 if p["sex"] == "female" and 16 <= p["age"] < 50 else 3)
    points += {"none": 0, "local": 2 if p["peritonism"] == "light" else 4, "general": 4}[p["guarding"]]
    points += highest(p["leukocytes"], {7.2: 1, 10.9: 2, 14: 3}) + highest(p["neutrophils"], {62: 2, 75: 3, 83: 4})
    return points + highest(p["crp"], {4: 2, 11: 3, 25: 5, 83: 1} if p["pain_hours"] < 24 else {12: 2, 53: 2, 152: 1})


def by_hand(p):
    y = {name: p[name] == "yes" for name in SIGNS}
    nausea = p["nausea"] == "yes" or y["vomiting"]
    fever, cells, share = p["temperature"], p["leukocytes"], p["neutrophils"]
    history = y["migration"] + y["anorexia"] + nausea
    steps = [(cells, 10), (cells, 15), (share, 70), (share, 85), (p["crp"], 10), (p["crp"], 50), (fever, 38.5)]
    ohmann = 4.5 * y["pain_rlq"] + 2.5 * y["rebound"] + 2 * (not y["dysuria"]) + 2 * y["steady_pain"]
    return {
        "alvarado": 2 * y["pain_rlq"] + 2 * (cells > 10) + history + y["rebound"] + (fever >= 37.3) + (share > 75),
        "pas": 2 * (y["pain_rlq"] + y["tapping"]) + history + (fever >= 38) + (cells >= 10) + (cells * share > 750),
        "air": y["vomiting"]
        + y["pain_rlq"]
        + CHOICES["peritonism"].index(p["peritonism"])
        + sum(value >= limit for value, limit in steps),
        "ohmann": ohmann + 1.5 * (cells >= 10) + 1.5 * (p["age"] < 50) + y["migration"] + y["rigidity"],
        "parc": parc(p),
        "aas": aas(p),
    }


def patients(count):
    rng = np.random.default_rng(0)
    found = []
    while len(found) < count:
        patient = {name: values[rng.integers(len(values))] for name, values in CHOICES.items()}
        with suppress(InvalidFindings):
            cases_of(patient)
            found.append(patient)
    return found


def cases_of(*rows):
    return Cases.from_readings(CATALOGUE, [read({name: str(value) for name, value in row.items()}) for row in rows])


def scores(advised=None, catalogue=CATALOGUE, setting="", **typed):
    patient = Implied(catalogue, cases_of(typed)).cases
    return {s.name: s for s in score_patient(catalogue, patient, advised and CATALOGUE.action(advised), setting)}


def ends(score):
    return score.low, score.high


def test_complete_patients_get_the_points_added_up_by_hand():
    for patient in patients(200):
        assert {name: ends(s) for name, s in scores(**patient).items()} == {
            name: pytest.approx((points, points)) for name, points in by_hand(patient).items()
        }


@pytest.mark.parametrize("missing", [("migration", "temperature"), ("crp", "pain_hours"), ("age", "sex", "dysuria")])
def test_a_range_runs_from_the_least_to_the_most_that_the_missing_items_allow(missing):
    for patient in patients(10):
        found = scores(**{name: value for name, value in patient.items() if name not in missing})
        fillings = product(*(CHOICES[name] for name in missing))
        totals = [by_hand({**patient, **dict(zip(missing, filling, strict=True))}) for filling in fillings]
        for name, score in found.items():
            assert ends(score) == pytest.approx((min(t[name] for t in totals), max(t[name] for t in totals)))


def test_with_nothing_entered_each_score_spans_its_whole_scale():
    assert {name: score.result for name, score in scores().items()} == {
        "alvarado": "0–10/10",
        "pas": "0–10/10",
        "air": "0–12/12",
        "ohmann": "0–16/16",
        "parc": "<1–95%",
        "aas": "0–23/23",
    }


def test_a_table_gets_the_same_points_as_each_of_its_patients():
    rng = np.random.default_rng(1)
    rows = [{name: value for name, value in row.items() if rng.random() < 0.7} for row in patients(50)]
    for name, columns in score_cases(CATALOGUE, cases_of(*rows)).items():
        alone = [scores(**row)[name] for row in rows]
        assert np.allclose(np.c_[columns.low, columns.high, columns.applies], [(*ends(s), s.applies) for s in alone])


@pytest.mark.parametrize(
    ("typed", "item", "points"),
    [
        ({"crp": "<10"}, "CRP", "0"),
        ({"crp": "<=10"}, "CRP", "0–1"),
        ({"crp": ">20"}, "CRP", "1–2"),
        ({"crp": ">100"}, "CRP", "2"),
        ({"temperature": "37.8", "thermometer": "axillary"}, "Temperature", "1"),
        ({"temperature": "101.3"}, "Temperature", "1"),
        ({"nausea": "no"}, "Vomiting", "0"),
        ({"nausea": "yes"}, "Vomiting", "0–1"),
        ({"rebound": "no", "guarding": "none"}, "Rebound", "0"),
        ({"rebound": "no"}, "Rebound", "0–3"),
        ({"guarding": "local"}, "Rebound", "1–3"),
    ],
)
def test_an_item_uses_all_that_the_entered_values_imply_and_no_more(typed, item, points):
    assert [found.points for found in scores(**typed)["air"].items if found.label.startswith(item)] == [points]


def test_a_score_does_not_apply_outside_its_ages():
    assert [scores(age=age)["pas"].applies for age in ("17.9", "18", "")] == [True, False, True]
    assert [scores(age=age)["ohmann"].applies for age in ("6", "7", "")] == [False, True, True]


def test_parc_and_the_adult_score_keep_to_their_patients():
    assert [scores(age=age)["parc"].applies for age in ("4.9", "5", "18.9", "19")] == [False, True, True, False]
    assert [scores(age="9", pain_hours=hours)["parc"].applies for hours in ("95", "96")] == [True, False]
    assert [scores(age=age)["aas"].applies for age in ("15.9", "16")] == [False, True]


def test_the_scores_made_for_the_patients_age_come_first():
    assert list(scores(age="9")) == ["pas", "parc", "alvarado", "air", "ohmann", "aas"]
    assert list(scores(age="40")) == ["aas", "alvarado", "air", "ohmann", "pas", "parc"]


def test_parc_gives_the_worked_example_and_its_variants():
    girl = {"sex": "f", "age": 14, "pain_hours": 30, "guarding": "none", "leukocytes": 18}
    girl |= dict.fromkeys(("walking_pain", "migration", "maximal_rlq"), "no")

    def logit(**more):
        score = scores(**girl, **more)["parc"]
        assert score.low == score.high
        return math.log(score.low / (100 - score.low))

    assert logit(neutrophils=55) == pytest.approx(-2.64, abs=0.005)
    assert logit(neutrophils=55, setting="community_children") == pytest.approx(1.1 * logit(neutrophils=55) - 0.615)
    assert logit() == pytest.approx(-8.6855 + 0.4696 + 6.6195)
    assert logit(neutrophils="14 /nl") == pytest.approx(-8.6855 + 0.4696 + 6.6195)
    assert scores(**girl | {"leukocytes": 9})["parc"].low == pytest.approx(
        100 / (1 + math.exp(8.6855 - 0.4696 - 1.7734 * (1.1008 * 3 - 0.8783)))
    )
    assert scores(**girl, neutrophils=55)["parc"].result == "7%"


def test_the_low_band_of_air_ends_at_3():
    three = {"pain_rlq": "yes", "vomiting": "no", "peritonism": "none", "temperature": 37, "neutrophils": 60, "crp": 50}
    assert [scores(**three, leukocytes=n)["air"].band_label for n in (9, 10)] == ["low risk", "intermediate risk"]


@pytest.mark.parametrize(("typed", "points"), [("99.1 °F", "1"), ("99.0", "0"), ("<37.3", "0")])
def test_alvarados_fever_begins_at_99_1_fahrenheit(typed, points):
    assert [i.points for i in scores(temperature=typed)["alvarado"].items if "Temp" in i.label] == [points]


def test_a_score_disagrees_only_if_its_whole_range_rules_our_advice_out():
    low = {"pain_rlq": "no", "leukocytes": "7", "migration": "no", "anorexia": "no"}
    assert scores("operation", **low)["alvarado"].disagreement == (
        "Alvarado: low risk, which disagrees with the advice “Operation”."
    )
    assert not scores("outpatient_observation", **low)["alvarado"].disagrees
    assert not scores("operation", pain_rlq="no")["alvarado"].disagrees
    assert not scores(None, **low)["alvarado"].disagrees


def test_a_finding_that_a_site_removed_or_gave_another_unit_stays_open():
    crp = CATALOGUE.finding("crp")
    kept = tuple(finding for finding in CATALOGUE.findings if finding.name not in ("crp", "neutrophils", "vomiting"))
    changed = replace(CATALOGUE, findings=(*kept, replace(crp, scale=replace(crp.scale, unit="mg/dL"))))
    assert ends(scores(catalogue=changed, crp="7")["air"]) == (0, 12)
