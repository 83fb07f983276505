"""What counts at each moment of an episode, and what a re-examination keeps of the examinations before it."""

from dataclasses import replace
from datetime import date, timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from diagnosis.calculator.origin import ORIGIN_FIELD, Origin
from diagnosis.records.course.examinations import withdraw_examination
from diagnosis.records.course.follow_up import record_action
from diagnosis.records.course.targets import AddedResults, Correction
from diagnosis.records.course.values import Value
from diagnosis.records.models import Amendment, Episode, Examination
from diagnosis.records.patients import Identity, change_identity
from knowledge import versions
from knowledge.appendicitis import shipped_base
from knowledge.clinical.values import InvalidFindings, read_value
from tests.diagnosis.api.calling import answer
from tests.support.archive import Form, advice_in, advised, ago, now, save

WOMAN = {"age": "24", "sex": "female", "pregnant": "no", "pain_hours": "10", "migration": "yes"}
SOFT = {"pain_rlq": "no", "guarding": "none", "rebound": "no", "temperature": "36.8", "leukocytes": "6", "crp": "2"}
INFLAMED = {"appendix_seen": "yes", "ultrasound": "yes", "appendix_diameter": "9 mm", "appendicolith": "yes"}
CLEAR = {"appendix_seen": "yes", "ultrasound": "no", "appendix_diameter": "5 mm"}


def kind_of(examination):
    return versions.live().catalogue.kinds[examination.recommendation]


def latest(examination):
    return Episode.objects.get(pk=examination.episode_id).latest


def re_examination(client, examination):
    return Form.at(client, reverse("records:re_examine", args=[examination.episode_id]))


def test_a_soft_abdomen_does_not_make_the_record_forget_an_inflamed_appendix(doctor, signed_in):
    first = save(doctor, typed=WOMAN | INFLAMED | {"rebound": "yes", "tapping": "yes"}, examined_at=ago(8))
    form = re_examination(signed_in, first)
    assert (form.values["appendix_diameter"], form.values["rebound"]) == ("9 mm", "")
    assert "Last: yes" in form.page
    form.send(SOFT)
    again = latest(first)
    assert again.stated.keys() == SOFT.keys()
    hours = {"pain_hours": "18", "observed_hours": "8", "scan_hours": "8"}
    assert advice_in(again) == advised(WOMAN | INFLAMED | SOFT | hours)
    assert kind_of(again) != "home"
    assert again.next_test != "ultrasound"


def test_an_open_form_undoes_nothing_that_was_saved_meanwhile(doctor, signed_in, physician):
    first = save(doctor, typed=WOMAN | {"leukocytes": "7"}, examined_at=ago(3))
    form = re_examination(signed_in, first)
    answer(physician.save({"adds_to": str(first.pk), "findings": {"ct": "complicated"}}), 201)
    save(doctor, Correction(first, "other tube"), {"pregnant": "yes", "leukocytes": "17"})
    form = form.sent_back({"rebound": "no"})
    assert "your advice did not include" in form.page
    assert [form.values[name] for name in ("ct", "pregnant", "leukocytes")] == ["complicated", "yes", "17"]
    assert Examination.objects.count() == 3
    form.send()
    again = latest(first)
    assert again.stated == {"rebound": "no"}
    assert [again.findings[name] for name in ("ct", "pregnant", "leukocytes")] == ["complicated", "yes", "17 × 10⁹/L"]


def test_a_late_scan_for_the_first_examination_reaches_the_episode_and_keeps_the_course_in_order(doctor, signed_in):
    first = save(doctor, typed=WOMAN | SOFT, examined_at=ago(7))
    again = save(doctor, first.episode, SOFT, examined_at=ago(1))
    record_action(doctor, again, versions.live().catalogue.actions_in(["home"])[0].name)
    form = Form.at(signed_in, reverse("records:add_results", args=[first.pk]))
    assert "the time of that examination" in form.page
    form.send(INFLAMED)
    steps = signed_in.get(first.episode.patient.get_absolute_url()).context["courses"][0].steps
    assert [step.examination.examined_at for step in steps] == [first.examined_at] * 2 + [again.examined_at]
    expected = advised(WOMAN | SOFT | INFLAMED | {"pain_hours": "16", "observed_hours": "6", "scan_hours": "6"})
    assert advice_in(now(again)) == expected != advice_in(again)
    assert Episode.objects.get().latest_recommendation == expected[0]


def test_a_forgotten_examination_takes_nothing_from_the_future(doctor, signed_in):
    first = save(doctor, typed=WOMAN, examined_at=ago(10))
    scan = save(doctor, AddedResults(first), {"ct": "normal"}, examined_at=ago(3))
    form = re_examination(signed_in, first)
    form = form.sent_back({"rebound": "yes", "record-examined_at": f"{timezone.localtime(ago(7)):%FT%H:%M}"})
    assert (form.values["ct"], form.values["pain_hours"]) == ("", "13")
    form.send()
    forgotten = Examination.objects.get(kind="again")
    assert "ct" not in forgotten.findings
    assert now(scan).findings["rebound"] == "yes"
    withdraw_examination(doctor, scan, "wrong patient")
    assert "ct" not in latest(first).present.findings


def test_what_was_stated_twice_survives_the_withdrawal_of_the_first(doctor, signed_in):
    pregnant = {"age": "24", "sex": "female", "pregnant": "yes"}
    first = save(doctor, typed=pregnant | {"migration": "yes"})
    re_examination(signed_in, first).send({"record-touched": "age sex pregnant"})
    withdraw_examination(doctor, first, "entered twice")
    assert latest(first).present.findings == pregnant | {"age": "24 years"}


@pytest.mark.parametrize("stated_again", [{}, {"sex": "male"}])
@pytest.mark.parametrize("corrected", [0, 1])
def test_a_corrected_sex_reaches_every_episode(doctor, signed_in, stated_again, corrected):
    man = SOFT | {"age": "24", "pain_hours": "10", "migration": "no"}
    first = save(doctor, typed=man | {"sex": "male"}, examined_at=ago(900))
    both = [first, save(doctor, first.episode.patient, man | stated_again)]
    save(doctor, Correction(both.pop(corrected), "typo"), {"sex": "female"})
    assert advice_in(now(both[0])) == advised(man | {"sex": "female"}) != advice_in(both[0])
    assert set(Episode.objects.values_list("sex", flat=True)) == {"female"}
    save(doctor, Correction(both[0], "it was right"), {"sex": "male"})
    assert set(Episode.objects.values_list("sex", flat=True)) == {"male"}


def test_an_appendectomy_reaches_later_episodes_only_and_goes_with_its_record(doctor):
    first = save(doctor, typed=WOMAN | {"appendectomy": "no"}, examined_at=ago(900))
    second = save(doctor, first.episode.patient, SOFT)
    record_action(doctor, first, "operation")
    assert [now(each).findings["appendectomy"] for each in (first, second)] == ["no", "yes"]
    record_action(doctor, first, "", after=first.episode.decisions.last().pk)
    assert "appendectomy" not in now(second).findings
    save(doctor, Correction(second, "elsewhere"), {"appendectomy": "yes"})
    assert now(first).findings["appendectomy"] == "no"


def test_a_corrected_birth_date_reaches_every_episode(doctor):
    year = timezone.localdate().year
    first = save(doctor, Identity(birth_date=date(year - 30, 1, 1)), SOFT)
    second = save(doctor, first.episode.patient, SOFT | {"age": "30"})
    change_identity(doctor, first.episode.patient, Identity(birth_date=date(year - 70, 1, 1)), revision=1)
    assert {now(each).findings["age"] for each in (first, second)} == {"70 years"}
    assert set(Episode.objects.values_list("age_band", flat=True)) == {"66+"}


@pytest.mark.parametrize(
    ("scans", "standing"),
    [
        ([INFLAMED, CLEAR], INFLAMED),
        ([INFLAMED, {"ultrasound": ""}], INFLAMED),
        ([INFLAMED, {"ct": "inconclusive"}], INFLAMED | {"ct": "inconclusive"}),
        ([INFLAMED, {"repeat_ultrasound": "normal"}], INFLAMED | {"repeat_ultrasound": "normal"}),
        ([INFLAMED, {"ct": "uncomplicated"}], INFLAMED | {"ct": "uncomplicated"}),
        ([INFLAMED, {"abscess": "yes", "appendix_diameter": "5"}], INFLAMED | {"abscess": "yes"}),
        ([INFLAMED, {"ct": "normal"}], INFLAMED | {"ct": "normal"}),
        ([CLEAR, {"appendix_diameter": "10"}], {"appendix_diameter": "10 mm"}),
        ([{"appendix_diameter": "9"}, CLEAR], {"appendix_diameter": "9 mm"}),
        ([{"ct": "normal"}, INFLAMED], INFLAMED | {"ct": "normal"}),
        ([{"ct": "normal"}, CLEAR], CLEAR | {"ct": "normal"}),
        ([{"ct": "normal"}, {"ct": "complicated"}], {"ct": "complicated"}),
        ([{"ct": "complicated"}, {"mri": "normal"}], {"ct": "complicated", "mri": "normal"}),
        ([{"ct": "complicated"}, {"ct": "inconclusive"}], {"ct": "complicated"}),
        ([{"ct": "complicated"}, {"ct": "normal"}], {"ct": "complicated"}),
        ([{"ct": "uncomplicated"}, {"ct": "complicated"}], {"ct": "complicated"}),
    ],
)
def test_which_scans_stand_after_examinations_in_turn(doctor, scans, standing):
    last = save(doctor, typed=scans[0])
    for scan in scans[1:]:
        last = save(doctor, last.episode, scan | {"rebound": "no"})
    others = ("rebound", "observed_hours", "scan_hours")
    assert {name: text for name, text in last.findings.items() if name not in others} == standing


def test_details_complete_a_scan_and_the_pages_say_what_was_overruled(doctor, signed_in):
    first = save(doctor, typed={"ultrasound": "yes"})
    assert save(doctor, AddedResults(first), {"abscess": "no"}).findings == {"ultrasound": "yes", "abscess": "no"}
    negative = save(doctor, AddedResults(first), {"ultrasound": "no"})
    assert "It cannot erase the positive scan" in signed_in.get(negative.get_absolute_url()).text
    assert Form.at(signed_in, reverse("records:correct", args=[negative.pk])).values["ultrasound"] == "no"
    save(doctor, AddedResults(first), {"ct": "normal"})
    scan = save(doctor, AddedResults(first), {"ct": "complicated"})
    for page in scan.get_absolute_url(), scan.episode.patient.get_absolute_url():
        assert "Overruled by the scan of" in signed_in.get(page).text


@pytest.mark.parametrize(("hours", "stays"), [(11, True), (13, False)])
def test_blood_values_stay_for_some_hours(doctor, hours, stays):
    first = save(doctor, typed={"leukocytes": "14", "neutrophils": "80"}, examined_at=ago(hours))
    assert "leukocytes" in save(doctor, AddedResults(first), {"crp": "40"}).findings
    found = save(doctor, first.episode, {"rebound": "no"}).findings
    assert ["leukocytes" in found, "neutrophils" in found, "crp" in found] == [stays, stays, True]


def test_a_value_from_the_record_system_is_as_old_as_its_sample(doctor, signed_in):
    origin = Origin(
        measured={"leukocytes": ("14 × 10⁹/L", ago(13).timestamp()), "crp": ("5 mg/L", ago(13).timestamp())}
    )
    Form.at(signed_in, "/patients/new/").send({"leukocytes": "14", "crp": "50", ORIGIN_FIELD: origin.signed})
    again = save(doctor, Episode.objects.get(), {"rebound": "no"})
    assert ("leukocytes" in again.findings, "crp" in again.findings) == (False, True)


def test_neutrophils_never_meet_the_leukocytes_of_another_sample(doctor):
    first = save(doctor, typed={"leukocytes": "8", "neutrophils": "4.4 /nl", "crp": "30"})
    assert save(doctor, AddedResults(first), {"leukocytes": "8"}).findings["neutrophils"] == "55 %"
    assert save(doctor, AddedResults(first), {"leukocytes": "16"}).findings.keys() == {"leukocytes", "crp"}
    with pytest.raises(InvalidFindings, match="A count needs"):
        save(doctor, first.episode, {"neutrophils": "9 /nl"})


def test_a_no_of_the_history_gives_way_to_what_is_found_later_but_the_sex_does_not(doctor):
    first = save(doctor, typed={"sex": "male", "nausea": "no"})
    assert "nausea" not in save(doctor, first.episode, {"vomiting": "yes"}).findings
    with pytest.raises(InvalidFindings, match="contradict"):
        save(doctor, first.episode, {"pregnant": "yes"})


def test_stated_durations_are_counted_on_and_a_new_scan_is_fresh(doctor):
    first = save(doctor, typed={"ct": "normal", "scan_hours": "30", "observed_hours": "4"}, examined_at=ago(6))
    again = save(doctor, first.episode, {"course": "worse"})
    assert (again.findings["scan_hours"], again.findings["observed_hours"]) == ("36 hours", "10 hours")
    assert save(doctor, first.episode, {"mri": "normal"}).findings["scan_hours"] == "0 hours"


def test_a_form_that_was_open_for_hours_shows_the_advice_for_now(doctor, signed_in):
    first = save(doctor, typed=WOMAN, examined_at=ago(9))
    form = re_examination(signed_in, first)
    digest, seconds = form.values["shown-basis"].split(":")
    earlier = int(seconds) - int(timedelta(hours=5).total_seconds())
    assert form.sent_back({"rebound": "no", "shown-basis": f"{digest}:{earlier}"}).send().status_code == 302


def test_the_re_run_tells_a_correction_from_new_knowledge(doctor, signed_in):
    first = save(doctor, typed=WOMAN)
    again = save(doctor, first.episode, SOFT)
    address = reverse("records:today", args=[again.pk])
    assert "no longer those that were saved" not in signed_in.get(address).text
    save(doctor, Correction(first, "forgotten"), INFLAMED)
    page = signed_in.get(address)
    assert "no longer those that were saved" in page.text
    saved, corrected, today = page.context["rows"][1].cells
    assert saved != corrected == today


@pytest.mark.parametrize("damage", ["advice", "findings", "row"])
def test_verify_checks_amended_advice(doctor, damage):
    first = save(doctor, typed=WOMAN)
    again = save(doctor, first.episode, SOFT)
    save(doctor, Correction(first, "forgotten"), INFLAMED)
    call_command("verify", stdout=StringIO())
    if damage == "row":
        Amendment.objects.all().delete()
    else:
        Amendment.objects.update(**{damage: getattr(again, damage)})
    with pytest.raises(CommandError, match="1 of 3"):
        call_command("verify", stdout=StringIO())


def test_an_entry_keeps_the_tests_that_could_not_be_had(doctor):
    assert Examination.objects.get(pk=save(doctor, unavailable=["mri", "ct"]).pk).unavailable == ["ct", "mri"]


def test_a_form_that_is_saved_for_a_new_patient_instead_keeps_all_that_it_showed(doctor, signed_in):
    first = save(doctor, typed=WOMAN)
    re_examination(signed_in, first).send({"rebound": "no"}, to="/patients/new/")
    assert Examination.objects.exclude(episode=first.episode).get().stated.keys() >= {*WOMAN, "rebound"}


@pytest.mark.parametrize(("text", "is_alarming"), [("49 mg/L", False), ("50 mg/L", True), ("<60 mg/L", False)])
def test_a_sample_that_reaches_its_positive_size_is_too_alarming_to_lapse(text, is_alarming):
    crp = replace(shipped_base().catalogue.finding("crp"), lapses_between=(), positive_from=50)
    assert Value(read_value(crp, text), text, timezone.now(), Examination(), 1).is_alarming == is_alarming


@pytest.mark.parametrize(
    ("temperature", "thermometer", "holds"),
    [("39", "axillary", True), ("39", "rectal", False), ("35.2", "axillary", False), ("35.2", "rectal", True)],
)
def test_a_temperature_is_alarming_as_it_is_counted_and_keeps_its_site_until_it_is_repeated(
    doctor, temperature, thermometer, holds
):
    measured = {"temperature": temperature, "thermometer": thermometer}
    first = save(doctor, typed=WOMAN | measured, examined_at=ago(8))
    second = save(doctor, first.episode, {"guarding": "none"}, examined_at=ago(4))
    assert [name in second.findings for name in measured] == [holds, holds]
    third = save(doctor, first.episode, {"temperature": "37"})
    assert "thermometer" not in third.findings
