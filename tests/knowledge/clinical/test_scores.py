from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from knowledge.clinical.cases import Cases
from knowledge.clinical.scores import score_cases, score_patient
from tests.knowledge.clinical.small import read, small_base

CATALOGUE = small_base().catalogue
SIGNS = ("pain_rlq", "migration", "anorexia", "rebound", "tapping", "dysuria", "steady_pain", "rigidity", "vomiting")
CHOICES = {
    **dict.fromkeys((*SIGNS, "nausea"), ("yes", "no")),
    "peritonism": ("none", "light", "medium", "strong"),
    "age": (9, 49.9, 50),
    "temperature": (37.2, 37.3, 37.9, 38.0, 38.4, 38.5),
    "leukocytes": (7, 9.9, 10, 10.1, 14.9, 15, 20),
    "neutrophils": (50, 69, 70, 75, 76, 84, 85),
    "crp": (9, 10, 49, 50),
}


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
    }


def patients(count):
    rng = np.random.default_rng(0)
    return [{name: values[rng.integers(len(values))] for name, values in CHOICES.items()} for _ in range(count)]


def cases_of(*rows):
    return Cases.from_readings(CATALOGUE, [read({name: str(value) for name, value in row.items()}) for row in rows])


def scores(advised=None, catalogue=CATALOGUE, **typed):
    return {s.name: s for s in score_patient(catalogue, cases_of(typed), advised and CATALOGUE.action(advised))}


def ends(score):
    return score.low, score.high


def test_complete_patients_get_the_points_added_up_by_hand():
    for patient in patients(200):
        assert {name: ends(s) for name, s in scores(**patient).items()} == {
            name: (points, points) for name, points in by_hand(patient).items()
        }


@pytest.mark.parametrize("missing", [("pain_rlq", "temperature"), ("crp", "leukocytes"), ("age", "dysuria", "tapping")])
def test_a_range_runs_from_the_least_to_the_most_that_the_missing_items_allow(missing):
    for patient in patients(10):
        found = scores(**{name: value for name, value in patient.items() if name not in missing})
        fillings = product(*(CHOICES[name] for name in missing))
        totals = [by_hand({**patient, **dict(zip(missing, filling, strict=True))}) for filling in fillings]
        for name, score in found.items():
            assert ends(score) == (min(t[name] for t in totals), max(t[name] for t in totals))


def test_with_nothing_entered_each_score_spans_its_whole_scale():
    assert [score.points for score in scores().values()] == ["0–10", "0–10", "0–12", "0–16"]


def test_a_table_gets_the_same_points_as_each_of_its_patients():
    rng = np.random.default_rng(1)
    rows = [{name: value for name, value in row.items() if rng.random() < 0.7} for row in patients(50)]
    for name, columns in score_cases(CATALOGUE, cases_of(*rows)).items():
        alone = [scores(**row)[name] for row in rows]
        assert [*zip(columns.low, columns.high, columns.applies, strict=True)] == [(*ends(s), s.applies) for s in alone]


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


def test_a_score_disagrees_only_if_its_whole_range_rules_our_advice_out():
    low = {"pain_rlq": "no", "leukocytes": "7", "migration": "no", "anorexia": "no"}
    assert scores("operation", **low)["alvarado"].disagreement == (
        "The Alvarado score means low risk, which disagrees with the advice “Operation”."
    )
    assert not scores("outpatient_observation", **low)["alvarado"].disagrees
    assert not scores("operation", pain_rlq="no")["alvarado"].disagrees
    assert not scores(None, **low)["alvarado"].disagrees


def test_a_finding_that_a_site_removed_or_gave_another_unit_stays_open():
    crp = CATALOGUE.finding("crp")
    kept = tuple(finding for finding in CATALOGUE.findings if finding.name not in ("crp", "neutrophils", "vomiting"))
    changed = replace(CATALOGUE, findings=(*kept, replace(crp, scale=replace(crp.scale, unit="mg/dL"))))
    assert ends(scores(catalogue=changed, crp="7")["air"]) == (0, 12)
