import pytest
from django.urls import reverse

from diagnosis.records.examinations import AddedResults, Correction, withdraw_examination
from diagnosis.records.staleness import stale_readings
from tests.support.archive import save

TYPO = {"age": "23", "rebound": "yes", "temperature": "39.8"}
MEANT = {**TYPO, "temperature": "36.8"}
LABORATORY = {"leukocytes": "14"}


def stale(examination):
    return {reading.finding.name for reading in stale_readings(examination)}


@pytest.fixture
def first(doctor):
    return save(doctor, typed=TYPO)


@pytest.fixture
def results(doctor, first):
    return save(doctor, AddedResults(first), TYPO | LABORATORY)


def test_results_that_carry_a_corrected_value_are_marked_until_they_are_corrected(doctor, first, results, signed_in):
    patient = first.episode.patient.get_absolute_url()
    assert "outdated findings" not in signed_in.get(patient).text
    save(doctor, Correction(first, "typo"), MEANT)
    assert "outdated findings" in signed_in.get(patient).text
    for name in ("examination", "add_results", "correct"):
        page = signed_in.get(reverse(f"records:{name}", args=[results.pk])).text
        notice = page.split("has since been corrected")[1].split("</ul>")[0]
        assert "Temperature: 39.8" in notice
        assert "Rebound" not in notice

    other_change = save(doctor, Correction(results, "laboratory"), TYPO | {"leukocytes": "15"})
    assert stale(other_change) == {"temperature"}
    save(doctor, Correction(other_change, "typo"), MEANT | LABORATORY)
    assert "outdated findings" not in signed_in.get(patient).text


def test_the_mark_follows_a_value_through_several_results(doctor, first, results):
    later = save(doctor, AddedResults(results), TYPO | LABORATORY | {"ultrasound": "yes"})
    save(doctor, Correction(first, "not measured"), {"age": "23", "rebound": "yes"})
    assert stale(later) == {"temperature"}


def test_a_value_that_the_results_replaced_is_not_marked(doctor, first):
    results = save(doctor, AddedResults(first), TYPO | {"temperature": "38.0"})
    save(doctor, Correction(first, "typo"), MEANT)
    assert not stale(results)


def test_correcting_an_examination_that_was_not_the_source_marks_nothing(doctor, first):
    results = save(doctor, AddedResults(save(doctor, first.episode, TYPO)), TYPO | LABORATORY)
    save(doctor, Correction(first, "typo"), MEANT)
    assert not stale(results)


def test_results_added_to_an_examination_withdrawn_afterwards_are_marked_until_checked(doctor, first, results):
    withdraw_examination(doctor, first, "another patient")
    assert stale(results) == set(TYPO)
    assert not stale(save(doctor, Correction(results, "the age is right"), {"age": "23"} | LABORATORY))
