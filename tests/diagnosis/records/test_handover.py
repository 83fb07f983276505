import pytest
from django.http import Http404
from django.urls import reverse

from diagnosis.records.errors import Refused
from diagnosis.records.lookup.board import board_of
from diagnosis.records.models import Episode, Handover, Patient
from diagnosis.records.patients import Identity
from diagnosis.records.sharing import handover
from tests.support.archive import save


@pytest.fixture
def patient(doctor):
    return save(doctor, Identity("Bed 4", "Marker Name")).episode.patient


def test_a_patient_moves_only_when_the_colleague_accepts_and_keeps_its_authors(patient, cast, signed_in, client_of):
    colleague, page = client_of(cast.colleague), patient.get_absolute_url()
    signed_in.post(reverse("records:hand_over", args=[patient.pk]), {"recipient": cast.colleague.pk})
    offered = colleague.get("/patients/").text
    assert "Bed 4" in offered
    assert "Marker Name" not in offered
    assert (signed_in.get(page).status_code, colleague.get(page).status_code) == (200, 404)

    for _click in range(2):
        assert "now yours" in colleague.post(reverse("records:answer"), {"patient": patient.pk}, follow=True).text
    assert (signed_in.get(page).status_code, colleague.get(page).status_code) == (404, 200)
    assert "Bed 4" not in signed_in.get("/patients/").text
    episode = Episode.objects.get()
    assert (episode.owner, episode.physician, episode.latest.author) == (cast.colleague, cast.physician, cast.physician)


def test_an_offer_that_was_declined_or_taken_back_cannot_be_accepted(patient, doctor, cast):
    for end in (
        lambda: handover.take_back(doctor, patient),
        lambda: handover.answer(cast.colleague, patient.pk, accept=False),
    ):
        handover.offer(doctor, patient, cast.colleague)
        end()
        with pytest.raises(Http404):
            handover.answer(cast.colleague, patient.pk, accept=True)
    assert Patient.objects.get().owner == doctor


def test_the_owner_sees_that_an_offer_waits_or_was_declined_and_can_make_it_again(
    patient, doctor, cast, signed_in, client_of
):
    colleague = client_of(cast.colleague)
    handover.offer(doctor, patient, cast.colleague)
    assert "Offered to colleague" in signed_in.get("/patients/").text
    colleague.post(reverse("records:answer"), {"patient": patient.pk, "decline": ""})
    assert "Bed 4" not in colleague.get("/patients/").text
    for address in ("/patients/", patient.get_absolute_url()):
        assert "colleague declined the hand-over" in signed_in.get(address).text
    handover.offer(doctor, patient, cast.colleague)
    assert handover.answer(cast.colleague, patient.pk, accept=True) == Patient.objects.get(owner=cast.colleague)
    assert not Handover.objects.exists()


def test_a_shift_is_offered_in_one_step_and_accepted_in_one(doctor, cast, signed_in, client_of):
    colleague = client_of(cast.colleague)
    kept, cancelled, *others = (str(save(doctor).episode.patient_id) for _ in range(4))
    form = signed_in.get(reverse("records:shift")).context["form"]
    assert set(form["patients"].value()) == {kept, cancelled, *others}
    signed_in.post(reverse("records:shift"), {"patients": [cancelled, *others], "recipient": cast.colleague.pk})
    assert colleague.get("/patients/board/").text.count("asks you to take over 3 patients") == 1
    assert signed_in.get("/patients/board/").text.count("Offered to colleague") == 1

    signed_in.post(reverse("records:take_back"), {"patient": cancelled})
    page = colleague.post(reverse("records:answer"), {"patient": [kept, cancelled, *others]}, follow=True)
    assert ("2 patients are now yours" in page.text, "no longer open" in page.text) == (True, True)
    assert {str(row.patient) for row in board_of(cast.colleague)} == set(others)
    assert {str(row.patient) for row in board_of(doctor)} == {kept, cancelled}
    refused = signed_in.post(reverse("records:shift"), {"patients": [kept, *others], "recipient": cast.colleague.pk})
    assert ("no longer yours" in refused.text, Handover.objects.exists()) == (True, False)


def test_only_another_active_physician_can_be_offered_a_patient(patient, doctor, cast):
    for recipient in (doctor, cast.admin):
        with pytest.raises(Refused):
            handover.offer(doctor, patient, recipient)
    assert not Handover.objects.exists()


def test_a_departed_physicians_patients_are_reassigned_unread(patient, doctor, cast, client_of):
    manager, choice = client_of(cast.manager), {"giver": doctor.pk, "recipient": cast.colleague.pk}
    manager.post(reverse("records:reassign"), choice)
    assert Patient.objects.get().owner == doctor
    doctor.is_active, doctor.deputy = False, cast.colleague
    doctor.save()
    page = manager.post(reverse("records:reassign"), choice, follow=True).text
    assert "1 patient was reassigned" in page
    assert "Bed 4" not in page
    assert (
        "reassigned from physician to colleague by manager"
        in client_of(cast.colleague).get(patient.get_absolute_url()).text
    )


def test_a_manager_cannot_take_the_patients(patient, doctor, cast):
    cast.manager.is_physician, doctor.is_active = True, False
    cast.manager.save()
    doctor.save()
    with pytest.raises(Refused):
        handover.reassign(cast.manager, doctor, cast.manager)
