from diagnosis.records.course.follow_up import record_action
from diagnosis.records.course.targets import Correction
from diagnosis.records.patients import Identity
from diagnosis.records.sharing import handover
from diagnosis.records.sharing.release import release_episode
from diagnosis.review.comments import mark_reviewed
from lexmed.navigation import frame
from tests.support.archive import CLASSIC, Form, confirm, save


def waiting(client):
    return sum(link.waiting for link in client.get("/").context["navigation"]())


def test_the_navigation_counts_each_offer_and_a_declined_one_in_a_single_query(
    published, cast, rf, django_assert_num_queries
):
    patients = [save(cast.physician, Identity(name, name)).episode.patient for name in ("zqx", "wvu", "tsr")]
    for patient in patients:
        handover.offer(cast.physician, patient, cast.colleague)
    handover.answer(cast.colleague, patients[0].pk, accept=False)
    for user, expected in ((cast.physician, 1), (cast.colleague, 2)):
        request = rf.get("/")
        request.user = user
        with django_assert_num_queries(1):
            assert sum(link.waiting for link in frame(request)["navigation"]()) == expected


def test_a_comment_reaches_the_owner_and_the_examiner_who_learns_nothing_recorded_since(published, cast, client_of):
    examiner, colleague = client_of(cast.physician), client_of(cast.colleague)
    examination = save(cast.physician, Identity("zqx", "zqx"))
    episode = examination.episode
    release_episode(cast.physician, episode, for_review=True, for_learning=False)
    handover.offer(cast.physician, episode.patient, cast.colleague)
    assert (waiting(examiner), waiting(colleague)) == (0, 1)
    handover.answer(cast.colleague, episode.patient_id, accept=True)
    corrected = save(cast.colleague, Correction(examination, "typo"), CLASSIC | {"age": "77"})
    record_action(cast.colleague, corrected, "antibiotics")
    confirm(cast.colleague, corrected, "perforated")
    mark_reviewed(cast.reviewer, episode, "Why no CT?", tell_physician=True)
    assert "Why no CT?" in colleague.get(episode.patient.get_absolute_url()).text
    assert (waiting(examiner), waiting(colleague)) == (1, 0)

    page = examiner.get("/review/comments/").text
    assert ("Why no CT?" in page, "23 years" in page, waiting(examiner)) == (True, True, 0)
    assert [word for word in ("zqx", "77 years", "antibiotics", "perforated") if word in page.lower()] == []
    release_episode(cast.colleague, episode, for_review=False, for_learning=False)
    assert "Why no CT?" not in examiner.get("/review/comments/").text


def test_a_former_owner_gets_a_later_comment_only_if_the_reviewer_chooses(treat, reviewer, cast, client_of):
    case, examiner = treat(), client_of(cast.physician)
    address, patient = f"/review/cases/{case.code}/", case.episode.patient
    assert "tell_physician" not in reviewer.get(address).text
    reviewer.post(address, {"comment": "Written before"})
    handover.offer(cast.physician, patient, cast.colleague)
    handover.answer(cast.colleague, patient.pk, accept=True)
    Form.at(reviewer, address).send({"comment": "It had perforated"})
    page = examiner.get("/review/comments/").text
    assert ("Written before" in page, "It had perforated" in page, waiting(examiner)) == (True, False, 0)
    assert "It had perforated" in client_of(cast.colleague).get(patient.get_absolute_url()).text

    Form.at(reviewer, address).send({"comment": "It had perforated", "tell_physician": "on"})
    assert waiting(examiner) == 1
    assert "It had perforated" in examiner.get("/review/comments/").text
