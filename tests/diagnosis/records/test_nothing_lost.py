from concurrent.futures import ThreadPoolExecutor
from datetime import date
from uuid import uuid4

import pytest
from django.db import connection
from django.urls import reverse

from accounts.models import Link
from diagnosis.records.models import Episode, Examination, Patient
from diagnosis.records.patients import Identity
from diagnosis.records.sharing import handover
from diagnosis.records.sharing.release import release_episode
from diagnosis.review.codes import case_codes
from diagnosis.review.models import Review
from tests.support.archive import Form, save
from tests.support.full_disk import full_disk
from tests.support.site import PASSWORD


def hand_over(doctor, colleague, patient):
    handover.offer(doctor, patient, colleague)
    handover.answer(colleague, patient.pk, accept=True)


@pytest.mark.parametrize("refused", [("INSERT", "UPDATE"), ""])
def test_a_patients_page_says_that_the_disk_may_be_full(doctor, client_of, cast, refused):
    address, client = reverse("records:examination", args=[save(doctor).pk]), client_of(cast.physician)
    client.raise_request_exception = False
    with full_disk(refused):
        page = client.get(address)
    assert (page.status_code, "disk may be full" in page.text) == (503, True)


def test_sign_in_to_save_hands_the_findings_back_on_a_full_disk(published, client):
    form = Form.at(client, "/")
    with full_disk("INSERT"):
        page = form.send({"leukocytes": "13.7"}, to="/patients/new/")
    assert (page.status_code, "<td>13.7 × 10⁹/L</td>" in page.text) == (503, True)


@pytest.mark.parametrize("refused", [("INSERT", "UPDATE"), ""], ids=["writes", "everything"])
def test_a_save_that_the_database_refuses_can_be_sent_again(signed_in, refused):
    form, signed_in.raise_request_exception = Form.at(signed_in, "/patients/new/"), False
    with full_disk(refused):
        page = form.send({"leukocytes": "13.7"})
    assert (page.status_code, Examination.objects.count()) == (503, 0)
    page.status_code = 200
    assert Form(signed_in, page).send().status_code == 302
    assert Examination.objects.get().typed == {"leukocytes": "13.7"}


def test_findings_for_a_patient_who_was_accepted_meanwhile_are_handed_back(doctor, cast, signed_in):
    episode = save(doctor, Identity("zqx")).episode
    form = Form.at(signed_in, reverse("records:re_examine", args=[episode.pk]))
    hand_over(doctor, cast.colleague, episode.patient)
    page = form.send({"leukocytes": "13.7"})
    assert page.status_code == 404
    assert "Leukocytes</th><td>13.7 × 10⁹/L</td>" in page.text
    assert "zqx" not in page.text


def test_a_reviewers_comment_outlasts_the_sign_in(doctor, cast, client_of):
    episode, client = save(doctor).episode, client_of(cast.reviewer)
    release_episode(doctor, episode, for_review=True, for_learning=False)
    form = Form.at(client, reverse("review:case", args=case_codes([episode.pk]).values()))
    client.logout()
    kept = form.send({"comment": "Why no ultrasound?"}).url
    client.force_login(cast.reviewer)
    assert kept in client.get("/review/").text
    Form.at(client, kept).send()
    assert Review.objects.get().comment == "Why no ultrasound?"


def test_a_button_pressed_too_late_says_what_happened(doctor, cast, signed_in):
    patient = save(doctor).episode.patient
    hand_over(doctor, cast.colleague, patient)
    assert "accepted already" in signed_in.post(reverse("records:take_back"), {"patient": patient.pk}, follow=True).text
    assert "no longer open" in signed_in.post(reverse("records:answer"), {"patient": uuid4()}, follow=True).text
    assert "revoked already" in signed_in.post(reverse("api:revoke", args=[patient.pk])).text


def test_reloading_makes_no_second_link_or_token(cast, client):
    client.post("/accounts/sign-in/", {"login": "manager", "password": PASSWORD})
    client.post("/accounts/confirm/", {"password": PASSWORD})
    sent = {"csrfmiddlewaretoken": "of one page", "name": "x", "roles": "physician", "days": 7}
    for path in reverse("accounts:issue_reset", args=[cast.physician.pk]), "/accounts/people/", reverse("api:tokens"):
        assert [client.post(path, sent).status_code for _ in range(2)] == [200, 302]
    assert Link.objects.count() == 2


def test_saving_for_a_known_patient_keeps_the_typed_details_and_the_lasting_findings(doctor, signed_in):
    episode = save(doctor, Identity("Bed 4", record_number="17"), {"sex": "female", "pregnant": "yes"}).episode
    typed = {"record-pseudonym": "Bed 4", "record-name": "Ann Roe", "record-birth_date": "2001-03-05"}
    form = Form.at(signed_in, "/patients/new/").sent_back({"rebound": "yes", "record-record_number": "18", **typed})
    form = form.sent_back({"record-known": ""}, to=reverse("records:re_examine", args=[episode.pk]))
    form = form.sent_back().sent_back()
    assert "The record has “17”" in form.page
    form.send({"record-record_number": ""})
    assert Identity.of(Patient.objects.get()) == Identity("Bed 4", "Ann Roe", date(2001, 3, 5), "17")
    assert Episode.objects.get().latest.carried == ["pregnant", "sex"]


@pytest.mark.django_db(transaction=True)
def test_four_simultaneous_saves_of_one_new_patient_make_one(doctor, client_of):
    def send(form):
        try:
            return form.send({"rebound": "yes", "record-name": "Ann Roe"}).status_code
        finally:
            connection.close()

    forms = [Form.at(client_of(doctor), "/patients/new/") for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(send, forms)) == [200, 200, 200, 302]
    assert Patient.objects.count() == 1
