import re
from datetime import UTC, date, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from diagnosis.records.course.chart import plot
from diagnosis.records.lookup import search
from diagnosis.records.lookup.similar import most_similar
from diagnosis.records.models import Episode
from diagnosis.records.patients import Identity
from tests.support.archive import CLASSIC, MILD, confirm, save

HOME = "/patients/"


def listed(response):
    return [episode.patient.pseudonym for episode in response.context["page"].episodes]


def test_search_finds_ones_own_patients_however_the_name_is_typed(doctor, cast, signed_in):
    typed = {"sex": "female"}
    save(doctor, Identity("Bed 4", "Änne Großmann", date(2001, 2, 3), "MRN-4711"), typed)
    save(doctor, Identity("Bed 5"), typed)
    save(cast.colleague, Identity("Theirs", "Änne Großmann"), typed)
    for query in ("änne", "GROSSMANN, Anne", "4711", "03.02.2001", "bed 4"):
        assert listed(signed_in.post(HOME, {"query": query}, follow=True)) == ["Bed 4"], query
    assert listed(signed_in.post(HOME, {"query": "%"}, follow=True)) == []


def test_filters_get_an_address_and_the_search_text_never_does(doctor, signed_in):
    assert signed_in.post(HOME, {"query": " ", "outcome": "open", "page": "2"}).url == f"{HOME}?outcome=open&page=2"
    address = signed_in.post(HOME, {"query": "name", "outcome": "open"}).url
    assert re.fullmatch(r"/patients/\?outcome=open&search=[0-9a-f]{32}", address)


def test_the_archive_is_filtered_and_paged(doctor, signed_in, monkeypatch):
    for day, outcome in enumerate(["inflamed", "appendicitis", "negative", None], 1):
        moment = datetime(2025, 3, day, 23, 30, tzinfo=UTC)
        examination = save(doctor, Identity(f"P{day}"), MILD if day == 3 else CLASSIC, examined_at=moment)
        if outcome:
            confirm(doctor, examination, outcome)
    assert listed(signed_in.get(HOME, {"outcome": "appendicitis"})) == ["P2", "P1"]
    assert listed(signed_in.get(HOME, {"outcome": "open"})) == ["P4"]
    assert listed(signed_in.get(HOME, {"advice": "operation"})) == ["P4", "P2", "P1"]
    assert listed(signed_in.get(HOME, {"since": "2025-03-02", "until": "2025-03-03"})) == ["P3", "P2"]
    assert "There is a problem" in signed_in.get(HOME, {"until": "9999-12-31"}).text
    monkeypatch.setattr(search, "PAGE_SIZE", 3)
    assert [listed(signed_in.get(HOME, {"page": page})) for page in ("x", 2, 3)] == [["P4", "P3", "P2"], ["P1"], []]


@pytest.mark.parametrize("address", [HOME, "/patients/follow-up/", "/patients/compare/"])
def test_a_list_takes_no_more_queries_for_more_patients(doctor, signed_in, address):
    def queries():
        signed_in.get(address)
        with CaptureQueriesContext(connection) as captured:
            signed_in.get(address)
        return len(captured)

    save(doctor)
    few = queries()
    for _patient in range(4):
        save(doctor)
    assert queries() == few


def test_a_comparison_marks_the_differences_and_tells_no_from_not_examined(doctor, signed_in):
    one = save(doctor, typed={"sex": "male", "rebound": "no", "leukocytes": "13000"})
    two = save(doctor, typed={"sex": "male", "leukocytes": "13,0", "crp": "<5"})
    page = signed_in.get(reverse("records:compare"), {"e": [one.pk, two.pk]})
    rows = dict(page.context["sections"])["Findings"]
    assert {row.label: list(row.cells) for row in rows if row.differs} == {
        "Rebound tenderness": ["no", "not examined"],
        "CRP": ["not examined", "under 5 mg/L"],
    }


def test_a_comparison_holds_at_most_four_and_only_ones_own(doctor, cast, signed_in):
    mine = [save(doctor).pk for _patient in range(5)]
    page = signed_in.get(reverse("records:compare"), {"e": mine})
    assert len(page.context["columns"]) == 4
    assert "At most four" in page.text
    assert signed_in.get(reverse("records:compare"), {"e": [mine[0], save(cast.colleague).pk]}).status_code == 404


def test_similar_cases_are_ones_own_earlier_confirmed_ones_the_closest_first(doctor, cast):
    typed = {"sex": "male", "rebound": "yes", "tapping": "yes", "leukocytes": "10"}

    def earlier(author, pseudonym, days=5, **changes):
        moment = timezone.now() - timedelta(days=days)
        examination = save(author, Identity(pseudonym), {**typed, **changes}, examined_at=moment)
        confirm(author, examination)

    earlier(doctor, "unlike", rebound="no")
    earlier(doctor, "unexamined", rebound="")
    earlier(doctor, "a band apart", leukocytes="12")
    earlier(doctor, "later", days=1)
    earlier(cast.colleague, "theirs")
    save(doctor, Identity("open"), typed, examined_at=timezone.now() - timedelta(days=5))
    found = most_similar(save(doctor, typed=typed, examined_at=timezone.now() - timedelta(days=2)))
    assert [n.episode.patient.pseudonym for n in found] == ["a band apart", "unexamined", "unlike"]
    assert [n.similarity for n in found] == pytest.approx([1 - 1 / 7 / 4, 1 - 0.5 / 4, 1 - 1 / 4])


def test_the_plot_draws_each_stored_probability_and_breaks_between_episodes(doctor):
    first = save(doctor, typed=MILD)
    examinations = [first, save(doctor, first.episode), save(doctor, first.episode.patient)]
    for series in plot(examinations).series:
        heights = [float(point.split(",")[1]) for point in series.line.replace("L", "M").split("M")[1:]]
        shares = [examination.advice["probabilities"][series.name] for examination in examinations]
        assert [(160 - height) / 150 for height in heights] == pytest.approx(shares, abs=1e-3)
        assert series.line.count("M") == Episode.objects.count() == 2


def test_a_search_with_many_matches_lists_the_same_as_one_with_few(doctor, cast, signed_in, monkeypatch):
    for owner, pseudonym in ((doctor, "Bed 1"), (cast.colleague, "Bed 2"), (doctor, "Bed 3"), (doctor, "Chair")):
        save(owner, Identity(pseudonym))
    few = listed(signed_in.post(HOME, {"query": "bed"}, follow=True))
    monkeypatch.setattr(search, "_MANY", 2)
    assert listed(signed_in.post(HOME, {"query": "bed"}, follow=True)) == few == ["Bed 3", "Bed 1"]
