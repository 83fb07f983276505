from datetime import UTC, datetime, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from diagnosis.records.course.follow_up import Result, last_decision, record_action, record_outcome, set_reminder
from diagnosis.records.course.targets import AddedResults, Correction
from diagnosis.records.errors import ChangedMeanwhile, Refused
from diagnosis.records.models import Episode, OutcomeReport
from diagnosis.records.patients import Identity
from diagnosis.records.sharing.release import cases_for_learning, release_episode, set_standing_release
from tests.support.archive import CLASSIC, MILD, Form, confirm, save


def test_an_episode_repeats_its_decisive_examination(doctor):
    examination = save(doctor, examined_at=datetime(2025, 10, 1, tzinfo=UTC), estimate=0.6)
    record_action(doctor, examination, "operation")
    confirm(doctor, examination)
    episode = Episode.objects.get()
    assert (episode.quarter, episode.age_band, episode.sex, episode.estimate) == (20254, "16-25", "male", 0.6)
    assert (episode.recommendation, episode.action, episode.agreement) == ("operation", "operation", True)
    assert (episode.operated, episode.outcome, episode.physician) == (True, "inflamed", doctor)


def test_a_result_that_arrives_after_the_decision_is_not_the_decisive_one(doctor):
    first = save(doctor)
    record_action(doctor, first, "operation")
    later = save(doctor, AddedResults(first), {**CLASSIC, "crp": "90"})
    episode = Episode.objects.get()
    assert (episode.decisive, episode.latest) == (first, later)


def test_observation_defers_the_decision(doctor):
    first = save(doctor, typed=MILD)
    record_action(doctor, first, "inpatient_observation")
    second = save(doctor, first.episode)
    record_action(doctor, second, "antibiotics", "declines surgery")
    episode = Episode.objects.get()
    assert (episode.decisive, episode.disposition, episode.agreement) == (second, "antibiotics", False)


def test_an_operation_on_a_return_visit_does_not_hide_that_the_patient_was_sent_home(doctor):
    first = save(doctor, typed=MILD)
    record_action(doctor, first, "outpatient_observation")
    record_action(doctor, save(doctor, first.episode), "emergency_operation")
    episode = Episode.objects.get()
    assert (episode.decisive, episode.disposition, episode.operated) == (first, "home", True)


def test_an_examination_after_the_outcome_was_known_is_not_the_decisive_one(doctor):
    first = save(doctor, typed=MILD)
    confirm(doctor, first)
    save(doctor, first.episode)
    save(doctor, AddedResults(first), {"ct": "uncomplicated"})
    assert Episode.objects.get().decisive == first


def test_the_action_follows_a_correction_and_can_be_taken_back(doctor):
    first = save(doctor)
    record_action(doctor, first, "transfer")
    correction = save(doctor, Correction(first, "typo"), MILD)
    assert Episode.objects.get().action == "transfer"
    with pytest.raises(ChangedMeanwhile):
        record_action(doctor, correction, "")
    record_action(doctor, correction, "", after=last_decision(correction).pk)
    assert Episode.objects.get().action == ""


def test_an_outcome_needs_a_basis_and_its_correction_a_reason(doctor):
    episode = save(doctor).episode
    with pytest.raises(Refused, match="based on"):
        record_outcome(doctor, episode, Result("confirmed", "appendicitis"))
    for _click in range(2):
        record_outcome(doctor, episode, Result("confirmed", "appendicitis", "imaging"))
    better, seen = Result("confirmed", "other", "histology", "Meckel's diverticulum"), OutcomeReport.objects.get().pk
    with pytest.raises(Refused, match="reason"):
        record_outcome(doctor, episode, better, after=seen)
    record_outcome(doctor, episode, better, "histology is back", after=seen)
    assert [report.outcome for report in OutcomeReport.objects.all()] == ["appendicitis", "other"]
    assert Episode.objects.get().outcome == "other"


def test_a_second_tab_is_shown_the_first_ones_outcome_before_replacing_it(doctor, signed_in):
    address = reverse("records:outcome", args=[save(doctor).episode_id])
    one, two = Form.at(signed_in, address), Form.at(signed_in, address)
    one.send({"outcome": "inflamed", "basis": "histology", "operated": "yes"})
    again = two.sent_back({"outcome": "negative", "basis": "follow_up"})
    assert "another window" in again.page
    assert Episode.objects.get().outcome == "inflamed"
    assert again.send({"reason": "mixed up"}).status_code == 302
    assert Episode.objects.get().outcome == "negative"


def test_the_work_list_shows_who_is_due_until_the_outcome_is_known_or_lost(doctor, signed_in):
    def examined(pseudonym, days):
        return save(doctor, Identity(pseudonym), examined_at=timezone.now() - timedelta(days=days)).episode

    due, postponed, lost = examined("Due", 7), examined("Postponed", 30), examined("Lost", 30)
    examined("Recent", 6)
    set_reminder(doctor, postponed, timezone.localdate() + timedelta(days=3))
    record_outcome(doctor, lost, Result("lost"))
    page = signed_in.get(reverse("records:follow_up"))
    assert [e.patient.pseudonym for e in page.context["page"].episodes] == ["Due", "Recent", "Postponed"]
    assert "1 due" in page.text
    assert due.follow_up_on == timezone.localdate()


def test_learning_gets_one_row_for_each_confirmed_released_real_episode(doctor, published, settings):
    confirm(doctor, save(doctor))
    set_standing_release(doctor, for_review=False, for_learning=True, also_existing=False)
    save(doctor)
    record_outcome(doctor, save(doctor).episode, Result("lost"))
    first = save(doctor, typed=MILD)
    save(doctor, first.episode, {**MILD, "leukocytes": "17"})
    confirm(doctor, first, "no_appendicitis", "follow_up")
    settings.LEXMED_DEMO = True
    synthetic = save(doctor)
    confirm(doctor, synthetic)
    release_episode(doctor, synthetic.episode, for_review=True, for_learning=True)

    cases = cases_for_learning(published.catalogue)
    assert list(cases.ids) == [str(first.episode_id)]
    assert cases.values["leukocytes"].tolist() == [17]
    assert cases.outcomes.tolist() == [[False, False, True, True]]
    release_episode(doctor, first.episode, for_review=False, for_learning=False)
    assert len(cases_for_learning(published.catalogue)) == 0


def test_a_standing_choice_reaches_existing_episodes_only_on_request_and_only_ones_own(doctor, cast, signed_in):
    mine, theirs = save(doctor).episode, save(cast.colleague).episode
    signed_in.post(reverse("records:standing_release"), {"for_review": "on"})
    assert not Episode.objects.filter(for_review=True).exists()
    signed_in.post(reverse("records:standing_release"), {"for_review": "on", "also_existing": "on"})
    assert dict(Episode.objects.values_list("pk", "for_review")) == {mine.pk: True, theirs.pk: False}


def test_the_follow_up_list_shows_the_operation_of_a_patient_who_was_sent_home_and_returned(doctor, signed_in):
    first = save(doctor)
    record_action(doctor, first, "outpatient_observation")
    record_action(doctor, save(doctor, first.episode), "operation")
    save(doctor, first.episode)
    assert "Action taken: <strong>Operation</strong>" in signed_in.get("/patients/follow-up/").text
