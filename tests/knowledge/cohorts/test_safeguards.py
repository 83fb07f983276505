"""What keeps a misread table from being stored."""

from dataclasses import replace

import numpy as np
import pytest

from knowledge.appendicitis import shipped_base
from knowledge.clinical.synthetic import draw_cases
from knowledge.cohorts.distributions import spreads
from knowledge.cohorts.models import Cohort, Upload
from knowledge.learning.counts import cohorts_of
from tests.knowledge.tables.saving import CATALOGUE, read


def errors(response):
    return " ".join(error for listed in response.context["form"].errors.values() for error in listed)


@pytest.mark.parametrize("text", ["age;Protein (mg/dl)\n23;12\n", "age;Protein\nJahre;mg/dl\n23;12\n"])
def test_a_column_chosen_by_hand_keeps_its_unit(uploader, text):
    uploader.send(text)
    uploader.submit("columns", crp="1")
    assert uploader.page("values").context["form"]["crp-unit"].value() == "mg/dL"
    uploader.submit("values")
    assert uploader.report().preview[0]["crp"] == "120 mg/L"


def test_the_codes_1_and_2_must_both_be_given_and_must_differ(uploader):
    uploader.send("rebound,nausea\n1,1\n2,1\n")
    uploader.submit("columns")
    assert uploader.page("values").context["form"]["rebound-0"].value() == ""
    assert "Say what this code means" in errors(uploader.submit("values", **{"rebound-1": "yes"}))
    assert "same meaning" in errors(uploader.submit("values", **{"rebound-0": "yes", "rebound-1": "yes"}))
    uploader.submit("values", **{"rebound-0": "no", "rebound-1": "yes"})
    assert ([doubt.field for doubt in uploader.report().doubts], Upload.objects.get().packed) == (["nausea"], None)
    assert "Say what this code means" in errors(uploader.submit("values"))
    uploader.submit("values", **{"nausea-0": "no"})
    assert (uploader.report().doubts, uploader.report().preview[0]["nausea"]) == ((), "no")


def test_a_footnote_is_not_overruled_by_a_default_that_nobody_chose(uploader):
    assert "Row 4 says" in uploader.check("age;rebound\n20;0\n21;1\n0=ja 1=nein\n").doubts[0].message
    uploader.submit("values", **{"rebound-0": "yes", "rebound-1": "no"})
    assert [row["rebound"] for row in uploader.report().preview] == ["yes", "no"]


def test_one_column_cannot_feed_two_findings(uploader):
    uploader.send("age,rebound\n23,yes\n")
    assert "already chosen" in errors(uploader.submit("columns", tapping="1"))


def test_a_second_header_brings_its_columns(uploader):
    report = uploader.check("id,age\na,1\n\nid,crp,age\nb,5,2\n")
    assert (report.rows, report.examined) == (2, {"age": 2, "crp": 1})


def test_a_missing_outcome_column_is_named(uploader):
    uploader.check("age,Histologie\n23,inflamed\n")
    assert "No column is called “outcome”" in uploader.page("columns").text
    assert "No column is chosen for the outcome" in uploader.page("check").text


def test_a_pile_of_codes_is_decided_and_the_decision_can_be_taken_back(uploader):
    uploader.check("age,temperature,crp\n" + "20,99,99\n" * 3 + "21,38,5\n")
    uploader.submit("check", "store", name="ward")
    uploader.submit("check", "resolve", **{"code-0": "missing", "code-1": "real"})
    assert (Cohort.objects.count(), uploader.report().examined) == (0, {"age": 4, "temperature": 1, "crp": 4})
    uploader.submit("check", "undo", **{"undo-1": "on"})
    assert [doubt.field for doubt in uploader.report().doubts] == ["crp"]


def test_mended_cells_are_shown_as_read_and_can_be_taken_back(uploader):
    uploader.send("age,temperature\n20,3850\n21,warm\nold,370\n23,hot\n")
    uploader.submit("columns")
    uploader.submit("values", **{"temperature-factor": "0.1"})
    assert "A bare number is multiplied by 0.1" in uploader.page("check").text
    uploader.submit("check", "resolve", rest="cell", **{"value-0": "385", "value-1": "37.9 °C", "leave-2": "row"})
    assert [field.label for field in uploader.page("check").context["undo"]] == [
        "Column “temperature”: “3850” → “385” → 38.5 °C",
        "Column “temperature”: “warm” → “37.9 °C” → 37.9 °C",
        "Column “age”: “old” → leave the row out",
        "All other unreadable cells → leave the cell out",
    ]
    uploader.submit("check", "undo", **{"undo-0": "on", "undo-2": "on", "undo-3": "on"})
    assert [fault.text for fault in uploader.report().faults] == ["3850", "old", "hot"]


def test_a_suspect_finding_is_stored_only_once_it_is_confirmed(uploader):
    uploader.check("rebound,outcome\n" + "no,inflamed\nyes,negative\n" * 20)
    assert "points to the opposite outcome" in uploader.page("check").text
    assert "Rebound tenderness does not look as expected" in errors(uploader.submit("check", "store"))
    uploader.submit("check", "store", **{"confirm-rebound": "on"})
    assert Cohort.objects.get().rows == 40


def suspects(cases):
    found = spreads(cases, CATALOGUE, cohorts_of(shipped_base()))
    return {
        each.finding: (each.is_far, each.better_unit, bool(each.points_against)) for each in found if each.is_suspect
    }


def test_wrong_units_and_codes_stand_out_among_patients_drawn_from_the_model(shipped):
    cases = draw_cases(shipped, 400, np.random.default_rng(1))
    assert suspects(cases) == {}
    wrong = {
        "crp": cases.values["crp"] / 10,
        "age": np.ceil(cases.values["age"] / 20),
        "rebound": 1 - cases.values["rebound"],
    }
    found = suspects(replace(cases, values=cases.values | wrong))
    assert (set(found), found["crp"][1], found["age"][0], found["rebound"][2]) == (set(wrong), "mg/dL", True, True)


def test_a_spread_counts_each_value_in_its_band():
    [spread] = spreads(read("crp\n<5\n5\n>100\n30\n").cases, CATALOGUE, cohorts_of(shipped_base()))
    assert (spread.edges, spread.own, list(spread.shipped)) == (
        (5, 10, 25, 50, 100),
        (1, 1, 0, 1, 0, 1),
        ["regensburg"],
    )
