from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from accounts import people
from accounts.models import AuditEntry
from diagnosis.records.course import summary
from diagnosis.records.course.care import Risk
from diagnosis.records.course.follow_up import Result, last_decision, record_action, record_departure, record_outcome
from diagnosis.records.course.targets import AddedResults, Correction
from diagnosis.records.lookup.board import board_of
from diagnosis.records.models import Care, Departure
from diagnosis.records.patients import Identity
from diagnosis.records.sharing.shares import share_episode
from tests.support.archive import CLASSIC, MILD, Form, ago, confirm, now, save

BOARD, WALL = "/patients/board/", "/patients/board/wall/"
HOME = "outpatient_observation"


def acted(doctor, action, typed=CLASSIC, hours_ago=0):
    examination = save(doctor, typed=typed, examined_at=ago(hours_ago))
    record_action(doctor, examination, action)
    return examination


def state(examination):
    return Care.objects.filter(episode=examination.episode_id).values_list("stage", "alarm").first()


def test_nobody_leaves_by_an_action_or_by_time_but_only_when_somebody_says_what_became_of_them(doctor):
    expected = {
        "operation": ("theatre", 24),
        "antibiotics": ("antibiotics", 24),
        "inpatient_observation": ("observed", 6),
        "specialist_review": ("review", 2),
        HOME: ("home", 24),
        "left_against_advice": ("left", 24),
    }
    saved = {action: acted(doctor, action, hours_ago=24 * 30) for action in [*expected, "transfer"]}
    rows = {action: Care.objects.filter(episode=each.episode_id).first() for action, each in saved.items()}
    assert {a: (r.stage, (r.due_at - r.since) / timedelta(hours=1)) for a, r in rows.items() if r} == expected
    assert [row.tone for row in board_of(doctor)] == ["warning"] * 6

    booked, home = saved["operation"], saved[HOME]
    save(doctor, booked.episode)
    confirm(doctor, booked, basis="imaging")
    assert state(booked) == ("theatre", "")
    record_departure(doctor, booked.episode, "operated")
    confirm(doctor, saved["antibiotics"], basis="follow_up")
    record_departure(doctor, home.episode, "recovered")
    assert [state(each) for each in (booked, saved["antibiotics"], home)] == [None] * 3

    record_departure(doctor, booked.episode, "")
    save(doctor, home.episode)
    assert (state(booked), state(home)) == (("theatre", ""), ("decision", ""))


def test_a_correction_calls_back_a_patient_who_went_home_50_hours_ago(doctor, signed_in):
    home, unchanged = (acted(doctor, HOME, MILD, hours_ago=50) for _ in range(2))
    corrected = save(doctor, Correction(home, "wrong patient's values"), CLASSIC)
    save(doctor, Correction(unchanged, "typo"), {"age": "26"})
    assert (state(home), state(unchanged)) == (("home", "call_back"), ("home", ""))
    assert "Call back now" in signed_in.get(corrected.get_absolute_url()).text
    save(doctor, home.episode)
    assert state(home)[1] == ""


@pytest.mark.parametrize("has_left_the_board", [False, True])
def test_a_risk_that_rises_at_home_is_an_alarm_although_the_advice_keeps_its_name(doctor, has_left_the_board):
    home = acted(doctor, HOME, {"age": "23", "sex": "male", "pain_rlq": "yes"})
    if has_left_the_board:
        record_departure(doctor, home.episode, "discharged")
    corrected = save(doctor, Correction(home, "omitted"), {"migration": "yes"})
    assert corrected.recommendation == home.recommendation
    assert corrected.appendicitis > home.appendicitis + 0.05
    assert state(home) == ("home", "call_back")
    record_departure(doctor, home.episode, "discharged")
    assert state(home) is None


@pytest.mark.parametrize("has_left_the_board", [False, True])
def test_appendicitis_on_a_scan_calls_back_also_if_it_is_recorded_as_the_outcome(doctor, has_left_the_board):
    ill, well = (acted(doctor, HOME, MILD) for _ in range(2))
    for each in (ill, well) if has_left_the_board else ():
        record_departure(doctor, each.episode, "discharged")
    confirm(doctor, ill, "perforated", "imaging")
    confirm(doctor, well, "other", "imaging")
    assert (state(ill), state(well)) == (("home", "call_back"), None if has_left_the_board else ("home", ""))
    record_action(doctor, ill, "operation", after=last_decision(ill).pk)
    assert state(ill) == ("theatre", "")


def test_the_outcome_of_a_patient_who_recovered_on_antibiotics_calls_nobody_back(doctor):
    treated = acted(doctor, "antibiotics")
    record_departure(doctor, treated.episode, "recovered")
    confirm(doctor, treated, basis="imaging")
    assert state(treated) is None


def test_a_late_result_calls_back_after_an_outcome_by_follow_up_but_a_correction_does_not(doctor):
    scanned, corrected = (acted(doctor, HOME, MILD) for _ in range(2))
    for each in scanned, corrected:
        confirm(doctor, each, "other", "follow_up")
    save(doctor, AddedResults(scanned), {"ct": "uncomplicated"})
    save(doctor, Correction(corrected, "wrong patient's values"), CLASSIC)
    assert (state(scanned), state(corrected)) == (("home", "call_back"), None)
    record_action(doctor, scanned, "operation", after=last_decision(scanned).pk)
    assert state(scanned) == ("theatre", "")
    record_departure(doctor, scanned.episode, "operated")
    assert state(scanned) is None


def test_one_who_could_not_be_reached_and_was_lost_is_still_called_back(doctor):
    gone = save(doctor, typed=MILD)
    record_departure(doctor, gone.episode, "unreachable")
    record_outcome(doctor, gone.episode, Result("lost"))
    save(doctor, AddedResults(gone), {"ct": "uncomplicated"})
    assert state(gone) == ("home", "call_back")
    record_action(doctor, gone, "operation")
    assert state(gone) == ("theatre", "")


def test_a_figure_that_was_withheld_at_the_discharge_is_a_rise_when_it_appears():
    assert Risk(0.9, 0.1, "workup", "stay", False).exceeds(Risk(None, None, "", "stay", False))
    assert not Risk(0.01, 0.0, "workup", "stay", False).exceeds(Risk(None, None, "", "stay", False))


def test_an_operation_that_is_entered_late_does_not_put_the_patient_back_before_theatre(doctor):
    operated = save(doctor)
    record_departure(doctor, operated.episode, "operated")
    record_action(doctor, operated, "operation")
    assert state(operated) is None


def test_alarms_come_first_and_then_the_longest_overdue(doctor, published):
    waiting = save(doctor, typed={"age": "23", "sex": "male", "pain_rlq": "yes", "rebound": "yes"})
    overdue, longer = (acted(doctor, "inpatient_observation", hours_ago=hours) for hours in (7, 9))
    booked, home = acted(doctor, "operation"), acted(doctor, HOME, MILD)
    save(doctor, Correction(booked, "wrong patient"), dict.fromkeys(CLASSIC, "") | MILD)
    save(doctor, AddedResults(home), {"ct": "uncomplicated"})
    shocked = save(doctor, typed={"age": "8", "sex": "male", "shock": "yes"})
    record_action(doctor, shocked, shocked.recommendation)
    rows = board_of(doctor)
    assert [row.episode for row in rows] == [e.episode_id for e in (shocked, home, booked, longer, overdue, waiting)]
    assert [row.tone for row in rows] == ["error"] * 3 + ["warning"] * 2 + [""]
    assert rows[3].due == "Overdue by 3\u00a0h"
    assert rows[-1].awaited.startswith(f"Awaited: {published.base.test(now(waiting).next_test).label}")


def test_a_patient_whose_risk_rose_while_the_form_was_open_is_not_taken_off_unseen(doctor, signed_in):
    home = acted(doctor, HOME, MILD)
    form = Form.at(signed_in, reverse("records:departure", args=[home.episode_id]))
    save(doctor, AddedResults(home), {"ct": "uncomplicated"})
    form = form.sent_back({"kind": "discharged"})
    assert ("Call back now" in form.page, state(home)) == (True, ("home", "call_back"))
    assert [form.send().url for _click in range(2)] == [BOARD] * 2
    assert (state(home), Departure.objects.count()) == (None, 1)


def test_the_number_of_queries_does_not_grow_with_the_board(doctor, cast, signed_in):
    def queries():
        signed_in.get(BOARD)
        with CaptureQueriesContext(connection) as captured:
            total = signed_in.get(BOARD).context["total"]
        return total, len(captured)

    save(doctor)
    _one, few = queries()
    for _ in range(3):
        acted(doctor, "operation")
        share_episode(cast.colleague, save(cast.colleague).episode, [doctor])
    assert queries() == (7, few)


def test_a_refresh_is_audited_only_if_it_shows_other_patients(doctor, signed_in):
    shown, views = signed_in.get(BOARD).context["shown"], AuditEntry.objects.filter(action="viewed", subject="board")
    signed_in.get(BOARD, {"shown": shown}, headers={"HX-Request": "true"})
    assert views.count() == 1
    save(doctor, Identity("Bed 4"))
    page = signed_in.get(BOARD, {"shown": shown}, headers={"HX-Request": "true"}).text
    assert ("Bed 4" in page, "<html" in page, views.count()) == (True, False, 2)


def test_a_wall_screen_shows_no_names_opens_nothing_else_and_ends_with_the_account(doctor, cast, signed_in):
    patient = save(doctor, Identity("Bed 4", "Marker Name")).episode.patient
    page = signed_in.post(reverse("records:leave_on_wall"), follow=True).text
    assert ("Bed 4" in page, "Marker Name" in page, str(patient.pk) in page) == (True, False, False)
    assert [signed_in.get(path).status_code for path in (BOARD, patient.get_absolute_url(), WALL)] == [302, 302, 200]
    people.deactivate(cast.manager, doctor)
    people.reactivate(cast.manager, doctor)
    assert signed_in.get(WALL).status_code == 302


def test_an_upgrade_puts_the_open_episodes_of_the_last_week_on_the_board(doctor):
    recent, old = (acted(doctor, HOME, MILD, hours_ago=24 * days) for days in (6, 8))
    booked, known = acted(doctor, "operation", hours_ago=5), acted(doctor, "operation", hours_ago=5)
    confirm(doctor, known)
    Care.objects.all().delete()
    import_module("diagnosis.records.migrations.0010_fill_the_board").choose_episodes(apps, None)
    summary.refresh_migrated()
    assert [state(each) for each in (recent, booked, old, known)] == [("home", ""), ("theatre", ""), None, None]
    save(doctor, Correction(old, "typo"), {"age": "26"})
    assert state(old) is None
    save(doctor, AddedResults(old), {"ct": "uncomplicated"})
    assert state(old) == ("home", "call_back")


def test_the_first_saved_patient_comes_with_the_request_for_an_archive_code(doctor, signed_in):
    pages = [signed_in.get(save(doctor).get_absolute_url()).text for _ in range(2)]
    assert ["Make an archive code" in page for page in pages] == [True, False]
