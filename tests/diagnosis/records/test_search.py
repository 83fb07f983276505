from datetime import date

import pytest
from django.urls import reverse

from diagnosis.records.patients import Identity, matching, namesakes
from tests.support.archive import Form, save

BORN = ["5.3.2001", "5 Mar 2001", "5. März 2001", "March 5, 2001", "5/3/01", "2001-3-5", "müller 05.03.2001"]


def test_names_and_dates_are_found_as_people_type_them(doctor):
    for name, born in ("Müller", date(2001, 3, 5)), ("Yılmaz", date(2001, 3, 15)), ("O'Neil", None), ("Goetz", None):
        save(doctor, Identity("-", name, born), {"rebound": "yes"})
    expected = dict.fromkeys([*BORN, "Mueller", "MULLER"], "Müller")
    expected |= {"yilmaz": "Yılmaz", "O’Neil": "O'Neil", "oneil": "O'Neil", "Götz": "Goetz", "31.2.2001": ""}
    assert {query: "".join(p.name for p in matching(doctor, query)) for query in expected} == expected
    assert [patient.name for patient in namesakes(doctor, Identity(name="Mueller"))] == ["Müller"]


@pytest.mark.parametrize("path", ["/patients/", "/patients/compare/"])
def test_a_search_has_an_address_that_names_nobody_and_serves_only_its_owner(doctor, cast, signed_in, client_of, path):
    save(doctor, Identity("Bed 1", "Müller"))
    save(doctor, Identity("Bed 2"))
    address = signed_in.post(path, {"query": "Mueller"}).url
    assert "ller" not in address
    page = signed_in.get(address)
    assert page.context["form"]["query"].value() == "Mueller"
    assert "Bed 2" not in page.text
    assert "Mueller" not in client_of(cast.colleague).get(address).text


def test_ticks_outlast_a_search(doctor, signed_in):
    one, _other = save(doctor, Identity("Bed 1")), save(doctor, Identity("Bed 2"))
    page = signed_in.post("/patients/", {"query": "Bed 2", "e": one.pk}, follow=True).text
    assert f'value="{one.pk}" checked> Bed 1' in page


def test_follow_up_returns_to_its_page_while_that_has_rows(doctor, signed_in, monkeypatch):
    monkeypatch.setattr("diagnosis.records.lookup.search.PAGE_SIZE", 1)
    episodes = [save(doctor).episode_id for _ in range(3)]
    for episode, back in zip(episodes, ["?page=2", ""], strict=False):
        address = reverse("records:outcome", args=[episode], query={"list": 2})
        assert Form.at(signed_in, address).send({"outcome": "lost"}, to=address).url == f"/patients/follow-up/{back}"
