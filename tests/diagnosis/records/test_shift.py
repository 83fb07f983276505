from datetime import timedelta

from django.utils import timezone

from diagnosis.records.course.follow_up import record_action
from diagnosis.records.course.targets import AddedResults, Correction
from tests.support.archive import CLASSIC, MILD, confirm, save


def test_the_patients_page_opens_with_who_is_here_and_who_is_to_be_re_checked(doctor, signed_in, published):
    then = timezone.now() - timedelta(hours=7)
    unclear = {"age": "23", "sex": "male", "pain_rlq": "yes", "rebound": "yes"}
    here, home, operated, known = (save(doctor, typed=t, examined_at=then) for t in (unclear, MILD, MILD, MILD))
    save(doctor, examined_at=then - timedelta(days=5))
    for examination, kind in (home, "home"), (operated, "operate"):
        record_action(doctor, examination, published.catalogue.actions_in([kind])[0].name)
    confirm(doctor, known)
    page = signed_in.get("/patients/")
    listed = [[(d.episode, d.episode.due_at, d.overdue) for d in page.context[name][0]] for name in ("here", "at_home")]
    assert listed == [
        [(here.episode, then + timedelta(hours=6), True)],
        [(home.episode, then + timedelta(hours=24), False)],
    ]
    assert f"Awaited: {published.base.test(here.next_test).label}" in page.text


def test_a_patient_is_due_at_once_when_the_advice_turns_from_the_action_taken(doctor, signed_in):
    woman = CLASSIC | {"sex": "female", "pregnant": "no"}
    booked, home, unchanged = (save(doctor, typed=typed) for typed in (woman, MILD, CLASSIC))
    for examination, action in (booked, "operation"), (home, "outpatient_observation"), (unchanged, "operation"):
        record_action(doctor, examination, action)
    save(doctor, Correction(booked, "test is positive"), woman | {"pregnant": "yes"})
    save(doctor, AddedResults(home), MILD | {"ct": "complicated"})
    save(doctor, Correction(unchanged, "typo"), CLASSIC | {"age": "24"})
    page = signed_in.get("/patients/")
    listed = [[(d.episode, d.overdue, d.action) for d in page.context[name][0]] for name in ("here", "at_home")]
    assert listed == [[(booked.episode, True, "Operation")], [(home.episode, True, "Observe at home")]]
