"""An episode is one course: a change reaches every entry that carries the value, and no advice is rewritten."""

import csv
from io import StringIO

import pytest
from django.urls import reverse
from django.utils import timezone

from diagnosis.records.course.entries import record_of
from diagnosis.records.course.examinations import withdraw_examination
from diagnosis.records.course.follow_up import record_action
from diagnosis.records.course.targets import AddedResults, Correction
from diagnosis.records.errors import Refused
from diagnosis.records.findings import CASE_FINDINGS
from diagnosis.records.lookup.export import export_archive
from diagnosis.records.models import Amendment, Episode, Examination
from diagnosis.records.sharing import handover
from diagnosis.records.sharing.release import release_episode
from diagnosis.review.codes import case_codes
from knowledge import versions
from tests.support.archive import CLASSIC, MILD, Form, advice_in, advised, ago, now, publish_again, save

WOMAN = CLASSIC | {"sex": "female", "pregnant": "no"}
SIGNS = {name: text for name, text in CLASSIC.items() if name not in ("age", "sex")}
LOW = {"age": "23", "rebound": "yes", "leukocytes": "3.1"}


def start(client, episode):
    return Form.at(client, reverse("records:re_examine", args=[episode.pk])).values


def course_of(examination):
    return record_of(examination.episode.patient).course


def exported(owner):
    content = export_archive(owner, versions.live().catalogue, kind="csv", every=False, identifiers=False)
    return next(csv.DictReader(StringIO(content.decode("utf-8-sig"))))


@pytest.mark.parametrize("entered", [WOMAN, CLASSIC | {"sex": "female"}])
def test_a_corrected_pregnancy_reaches_the_re_examination_and_the_next_form(doctor, signed_in, entered):
    first = save(doctor, typed=entered)
    again = save(doctor, first.episode, SIGNS)
    save(doctor, Correction(first, "test is positive"), WOMAN | {"pregnant": "yes"})
    assert advice_in(now(again)) == advised(WOMAN | {"pregnant": "yes", "observed_hours": "0"}) != advice_in(again)
    assert advice_in(Examination.objects.get(pk=again.pk)) == advised(entered | {"observed_hours": "0"})
    assert start(signed_in, first.episode)["pregnant"] == "yes"
    assert "The advice has changed" in signed_in.get(again.get_absolute_url()).text
    for page in ("/patients/", first.episode.patient.get_absolute_url()):
        assert "advice changed" in signed_in.get(page).text


def test_correcting_it_back_ends_the_amendment(doctor):
    first = save(doctor, typed=WOMAN)
    save(doctor, first.episode, SIGNS)
    wrong = save(doctor, Correction(first, "typo"), {"pregnant": "yes"})
    assert Amendment.objects.exists()
    save(doctor, Correction(wrong, "it was right"), WOMAN)
    assert not Amendment.objects.exists()


def test_a_value_entered_or_removed_later_is_left_alone(doctor):
    first = save(doctor, typed=LOW)
    results = save(doctor, AddedResults(first), {"rebound": "", "leukocytes": "9"})
    save(doctor, Correction(first, "typo"), LOW | {"leukocytes": "13.1", "rebound": "no"})
    assert now(results).findings == results.findings


def test_the_duration_grows_from_the_onset_and_follows_its_correction(doctor, signed_in):
    first = save(doctor, typed=CLASSIC | {"pain_hours": "7 days"}, examined_at=ago(30))
    form = Form.at(signed_in, reverse("records:re_examine", args=[first.episode_id]))
    assert form.values["pain_hours"] == "198"
    form = form.sent_back({"rebound": "no", "record-examined_at": f"{timezone.localtime(ago(20)):%Y-%m-%dT%H:%M}"})
    assert form.values["pain_hours"] == "178"
    form.send()
    again = Episode.objects.get().latest
    assert again.sources["pain_hours"] == str(first.pk)
    assert start(signed_in, first.episode)["pain_hours"] == "198"
    assert not Amendment.objects.exists()
    save(doctor, Correction(first, "hours, not days"), CLASSIC | {"pain_hours": "7"})
    assert now(again).findings["pain_hours"] == "17 hours"
    assert start(signed_in, first.episode)["pain_hours"] == "37"


def test_export_review_and_learning_follow_a_correction_and_a_withdrawal(doctor, cast, client_of):
    first = save(doctor, typed=LOW)
    results = save(doctor, AddedResults(first), {"crp": "40 mg/l"})
    last = save(doctor, AddedResults(results), {"ultrasound": "yes"})
    assert (last.sources["leukocytes"], last.sources["crp"]) == (str(first.pk), str(results.pk))
    release_episode(doctor, first.episode, for_review=True, for_learning=True)
    case = reverse("review:case", args=case_codes([first.episode_id]).values())
    corrected = save(doctor, Correction(first, "typo"), LOW | {"leukocytes": "13.1"})
    assert exported(doctor)["leukocytes"] == "13.1"
    assert "<td>13.1" in client_of(cast.reviewer).get(case).text
    withdraw_examination(doctor, corrected, "wrong patient")
    assert exported(doctor)["leukocytes"] == ""
    assert set(Episode.objects.values_list(CASE_FINDINGS, flat=True).get()) == {"crp", "ultrasound"}


def test_a_correction_keeps_its_place_before_results_of_the_same_minute(doctor):
    first = save(doctor, typed=MILD)
    minute = first.examined_at.replace(second=0, microsecond=0)
    results = save(doctor, AddedResults(first), {"crp": "80 mg/l"}, examined_at=minute)
    corrected = save(doctor, Correction(first, "typo"), MILD | {"rebound": "yes"}, examined_at=minute)
    assert course_of(first) == [corrected, results]
    assert advice_in(Episode.objects.get().latest.present) == advised(MILD | {"rebound": "yes", "crp": "80 mg/l"})


def test_a_time_that_would_turn_the_course_round_is_refused(doctor):
    first = save(doctor, examined_at=ago(5))
    again = save(doctor, first.episode, examined_at=ago(3))
    for target, hours in (first.episode, 6), (Correction(again, "time"), 6), (Correction(first, "time"), 2):
        with pytest.raises(Refused, match=r"first examination|after the next entry"):
            save(doctor, target, examined_at=ago(hours))


def test_a_re_examination_keeps_the_ct_and_asks_for_no_second(doctor):
    signs = {"age": "50", "sex": "male", "pain_rlq": "yes", "rebound": "no", "leukocytes": "8"}
    episode = save(doctor, typed=signs | {"ct": "uncomplicated"}).episode
    again = save(doctor, episode, {"pain_rlq": "yes", "rebound": "no", "leukocytes": "8"})
    assert advice_in(again) == advised(signs | {"ct": "uncomplicated", "observed_hours": "0"})
    assert (again.carried, again.next_test) == (["age", "ct", "sex"], "")


@pytest.mark.parametrize(
    ("neutrophils", "leukocytes", "share"), [("9 G/l", "10", "90 %"), ("9 G/l", "8", None), ("45", "10", "45 %")]
)
def test_a_neutrophil_count_follows_the_corrected_leukocytes(doctor, neutrophils, leukocytes, share):
    first = save(doctor, typed=LOW | {"leukocytes": "20"})
    results = save(doctor, AddedResults(first), {"neutrophils": neutrophils})
    assert results.findings["neutrophils"] == "45 %"
    save(doctor, Correction(first, "typo"), LOW | {"leukocytes": leukocytes})
    assert now(results).findings.get("neutrophils") == share


@pytest.mark.parametrize(("shock", "advice"), [("no", ""), ("yes", "urgent_review")])
def test_a_correction_that_contradicts_a_later_entry_leaves_it_no_advice_but_an_alarm(doctor, signed_in, shock, advice):
    first = save(doctor, typed=CLASSIC)
    results = save(doctor, AddedResults(first), {"rigidity": "no", "maximal_rlq": "yes", "shock": shock})
    save(doctor, Correction(first, "wrong side"), CLASSIC | {"pain_rlq": "no"})
    assert now(results).recommendation == advice
    assert "contradict each other" in signed_in.get(results.get_absolute_url()).text


def test_a_late_value_joins_an_earlier_examination_and_shows_in_the_trend(doctor, signed_in):
    first = save(doctor, typed=MILD, examined_at=ago(5))
    again = save(doctor, first.episode, MILD | {"leukocytes": "12", "temperature": "38"}, examined_at=ago(1))
    late = save(doctor, AddedResults(first), {"crp": "8 mg/l"})
    assert course_of(first) == [first, late, again]
    assert Episode.objects.get().latest == again
    assert now(again).findings["crp"] == "8 mg/L"
    trend = signed_in.get(first.episode.patient.get_absolute_url()).context["courses"][0].trend
    cells = dict(trend.rows)
    assert len(cells) == len(trend.rows)
    assert [cell.split()[0] for cell in cells["Leukocytes"]] == ["6.5", "12.0"]
    assert cells["Leukocytes"][1].endswith("↑")
    assert cells["CRP"] == ["8 mg/L", "–"]


def test_a_later_correction_moves_neither_the_case_nor_the_advice_given(doctor, cast):
    first = save(doctor, typed=MILD)
    record_action(doctor, first, first.recommendation)
    handover.offer(doctor, first.episode.patient, cast.colleague)
    handover.answer(cast.colleague, first.episode.patient_id, accept=True)
    publish_again()
    corrected = save(cast.colleague, Correction(first, "typo"), CLASSIC)
    episode = Episode.objects.get()
    assert corrected.recommendation != first.recommendation
    assert (episode.physician, episode.version_id, episode.decisive) == (doctor, 1, corrected)
    assert (episode.recommendation, episode.agreement) == (first.recommendation, True)
    row = exported(cast.colleague)
    assert (row["archive:examined_by"], row["archive:recommendation_given"]) == ("physician", first.recommendation)


def test_acting_on_amended_advice_counts_as_following_it(doctor):
    first = save(doctor, typed=MILD)
    results = save(doctor, AddedResults(first), {"nausea": "no"})
    save(doctor, Correction(first, "other patient's values"), CLASSIC)
    assert now(results).recommendation != results.recommendation
    record_action(doctor, results, now(results).recommendation)
    assert Episode.objects.get().agreement is True


def test_a_neutrophil_count_opens_as_its_percentage_except_in_its_own_correction(doctor, signed_in):
    first = save(doctor, typed={"age": "23", "leukocytes": "8", "neutrophils": "4.4 /nl"})
    adding, correcting = (
        Form.at(signed_in, reverse(f"records:{n}", args=[first.pk])) for n in ("add_results", "correct")
    )
    assert (adding.values["neutrophils"], correcting.values["neutrophils"]) == ("55", "4.4 /nl")
    correcting.send({"leukocytes": "5.5", "record-reason": "typo"})
    assert Examination.objects.current().get().findings["neutrophils"] == "80 %"
