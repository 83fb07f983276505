from datetime import timedelta

import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from django.shortcuts import resolve_url
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from diagnosis.records.models import Episode, Examination, Patient, UnsavedForm
from diagnosis.records.privacy import unsaved
from tests.support.archive import CLASSIC, Form, save

NEW = "/patients/new/"
TYPED = {**CLASSIC, "record-name": "Marker Name"}


@pytest.fixture
def computer(doctor):
    return Client(enforce_csrf_checks=True)


def sign_in(computer, user):
    """As in another tab: it also replaces the CSRF token."""
    computer.force_login(user)
    computer.cookies[settings.CSRF_COOKIE_NAME] = "a" * 32


def sent_after_expiry(computer, doctor, address=NEW, typed=TYPED):
    sign_in(computer, doctor)
    form = Form.at(computer, address)
    computer.session.delete()
    return form.send(typed).url


def test_findings_typed_before_signing_in_come_back_afterwards(computer, doctor):
    resume = Form.at(computer, "/").send(CLASSIC, to=NEW).url
    assert computer.get(resume).url == f"{resolve_url(settings.LOGIN_URL)}?next={resume}"
    sign_in(computer, doctor)
    Form.at(computer, resume).send()
    assert Examination.objects.get().typed == CLASSIC
    assert not UnsavedForm.objects.exists()


def test_findings_without_a_name_wait_only_in_that_browser_and_only_briefly(computer, doctor, signed_in):
    resume = Form.at(computer, "/").send(CLASSIC, to=NEW).url
    assert signed_in.get(resume).status_code == 404
    sign_in(computer, doctor)
    assert "not saved yet" not in computer.get("/patients/").text
    UnsavedForm.objects.update(expires_at=timezone.now())
    assert computer.get(resume).status_code == 404
    unsaved.purge_expired()
    assert not UnsavedForm.objects.exists()


def test_a_form_sent_after_expiry_comes_back_with_the_time_that_it_was_sent(computer, doctor):
    resume = sent_after_expiry(computer, doctor)
    then = timezone.now().replace(second=0, microsecond=0) - timedelta(hours=2)
    UnsavedForm.objects.update(sent_at=then)
    assert not Examination.objects.exists()
    sign_in(computer, doctor)
    Form.at(computer, resume).send()
    saved = Examination.objects.get()
    assert (saved.typed, saved.examined_at, saved.episode.patient.name) == (CLASSIC, then, "Marker Name")


def test_the_next_person_at_the_computer_gets_nothing_and_the_typist_finds_it_elsewhere(computer, cast, signed_in):
    resume = sent_after_expiry(computer, cast.physician)
    sign_in(computer, cast.colleague)
    assert computer.get(resume).status_code == 404
    assert computer.get(f"{NEW}?unsaved={UnsavedForm.objects.get().pk}").status_code == 404
    assert resume not in computer.get("/patients/").text
    assert resume in signed_in.get("/patients/").text
    assert Form.at(signed_in, resume).values["record-name"] == "Marker Name"


@pytest.mark.parametrize("checks_csrf", [True, False])
def test_a_tab_left_open_saves_nothing_for_whoever_has_signed_in_since(doctor, cast, checks_csrf):
    computer = Client(enforce_csrf_checks=checks_csrf)
    computer.force_login(doctor)
    form = Form.at(computer, NEW)
    sign_in(computer, cast.colleague)
    assert "Marker Name" not in form.send(TYPED, follow=True).text
    assert not Patient.objects.exists()
    assert UnsavedForm.objects.get().typist == doctor


def test_a_rotated_csrf_token_costs_one_more_tap_and_no_findings(computer, doctor):
    computer.force_login(doctor)
    form = Form.at(computer, NEW)
    sign_in(computer, doctor)
    again = form.sent_back(TYPED, follow=True)
    assert not Examination.objects.exists()
    again.send()
    assert Examination.objects.get().typed == CLASSIC


def test_an_outcome_sent_after_expiry_comes_back_too(computer, doctor):
    address = reverse("records:outcome", args=[save(doctor).episode_id])
    resume = sent_after_expiry(
        computer, doctor, address, {"outcome": "perforated", "basis": "histology", "operated": "yes"}
    )
    sign_in(computer, doctor)
    Form.at(computer, resume).send()
    assert Episode.objects.get().outcome == "perforated"


def test_nothing_is_kept_from_another_site_or_without_a_stamp(computer):
    form = Form.at(computer, "/")
    form.send(CLASSIC, to=NEW, headers={"Sec-Fetch-Site": "cross-site"})
    form.send({**CLASSIC, "record-stamp": "made up"}, to=NEW)
    assert not UnsavedForm.objects.exists()


def test_one_address_can_have_only_so_many_forms_kept_and_loses_none(published):
    form = Form.at(Client(), "/")
    allowed = unsaved.BYTES_WITHOUT_A_NAME.per_minute // 50_000
    answers = [form.send({"crp": "48", "x": "y" * 50_000}, to="/patients/new/") for _ in range(allowed + 1)]
    assert [answer.status_code for answer in answers] == [302] * allowed + [429]
    assert "CRP</th><td>48 mg/L</td>" in answers[-1].text
    assert form.send(to="/patients/new/", REMOTE_ADDR="192.0.2.1").status_code == 302
    assert not Session.objects.exists()


def test_forms_without_a_name_take_only_so_much_of_the_database(published, monkeypatch):
    monkeypatch.setattr(unsaved, "MAX_BYTES_WITHOUT_A_NAME", 100_000)

    def send(number):
        form = Form.at(Client(), "/")
        return form.send({"x": "y" * 40_000}, to="/patients/new/", REMOTE_ADDR=f"192.0.2.{number}").status_code

    assert [send(number) for number in range(3)] == [302, 302, 429]
    UnsavedForm.objects.update(expires_at=timezone.now())
    assert (send(3), UnsavedForm.objects.count()) == (302, 1)
