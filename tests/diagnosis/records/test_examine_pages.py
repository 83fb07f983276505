from dataclasses import replace
from datetime import date

import pytest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import escape

from diagnosis.records.course.follow_up import record_action
from diagnosis.records.models import Episode, Examination, Patient
from diagnosis.records.patients import Identity, change_identity
from knowledge import versions
from knowledge.base.knowledge_base import Knowledge
from knowledge.engine import fit
from tests.support.archive import CLASSIC, MILD, Form, publish_again, save

NEW = "/patients/new/"


def findings_in(form):
    return {name: text for name, text in form.values.items() if text and name in versions.live().catalogue}


def test_the_calculator_stores_nothing_until_save_is_pressed_and_then_once(signed_in):
    form = Form.at(signed_in, "/").sent_back({**CLASSIC, "record-pseudonym": "Bed 4", "update": ""})
    assert form.values["record-pseudonym"] == "Bed 4"
    assert not Patient.objects.exists()
    assert {form.send(to=NEW).url for _click in range(2)} == {Examination.objects.get().get_absolute_url()}
    fresh = Form.at(signed_in, "/")
    assert (findings_in(fresh), fresh.values["record-pseudonym"]) == ({}, "")


def test_new_knowledge_is_shown_before_it_is_saved(signed_in):
    form = Form.at(signed_in, NEW)
    publish_again()
    again = form.sent_back({**CLASSIC, "record-name": "Kept"})
    assert "New knowledge was published" in again.page
    assert not Examination.objects.exists()
    again.send()
    assert (Examination.objects.get().version_id, Patient.objects.get().name) == (2, "Kept")


@pytest.mark.parametrize(("typed", "share"), [("70", 0.7), ("72,5 %", 0.725), ("0.5%", 0.005), ("0", 0), ("", None)])
def test_the_own_estimate_is_read_as_a_percentage(signed_in, typed, share):
    Form.at(signed_in, NEW).send({**CLASSIC, "record-estimate": typed})
    assert Examination.objects.get().estimate == share


@pytest.mark.parametrize(
    "fault", [{"record-estimate": "0.7"}, {"record-estimate": "101"}, {"temperature": "375"}, {"record-stamp": ""}]
)
def test_a_fault_saves_nothing_and_keeps_what_was_typed(signed_in, fault):
    again = Form.at(signed_in, NEW).sent_back({**CLASSIC, "record-pseudonym": "Bed 4", **fault})
    assert "There is a problem" in again.page
    assert (again.values["leukocytes"], again.values["record-pseudonym"]) == ("14000", "Bed 4")
    assert not Patient.objects.exists()


def test_an_age_from_the_birth_date_is_shown_with_its_advice_before_saving(signed_in):
    born = date(timezone.localdate().year - 70, 1, 1)
    again = Form.at(signed_in, NEW).sent_back({**CLASSIC, "age": "", "record-birth_date": born})
    assert again.values["age"] == "70"
    assert "birth date makes it 70" in again.sent_back({"age": "23"}).page
    again.send()
    assert Episode.objects.get().age_band == "66+"


def test_a_birth_date_entered_later_flags_the_examinations_that_it_contradicts(doctor, signed_in):
    patient = save(doctor).episode.patient
    change_identity(doctor, patient, Identity(birth_date=date(1960, 1, 1)), revision=1)
    assert "age contradicts birth date" in signed_in.get(patient.get_absolute_url()).text


def test_a_known_record_number_asks_before_making_a_second_patient(doctor, cast, signed_in):
    known = save(doctor, Identity("Bed 4", record_number="A-17"))
    save(cast.colleague, Identity("Theirs", record_number="A-17"))
    asked = Form.at(signed_in, NEW).sent_back({**MILD, "record-record_number": "a-17"})
    assert "Bed 4" in asked.page
    assert "Theirs" not in asked.page
    with_record = asked.sent_back(to=reverse("records:re_examine", args=[known.episode_id]))
    assert with_record.values["ultrasound"] == "yes"
    with_record.send()
    assert known.episode.examinations.count() == 2
    asked.send({"record-separate": ""})
    assert Patient.objects.filter(owner=doctor).count() == 2


def test_adding_results_carries_everything_and_re_examining_all_but_the_signs(doctor, signed_in):
    first = save(doctor)
    adding = Form.at(signed_in, reverse("records:add_results", args=[first.pk]))
    assert findings_in(adding) == CLASSIC
    assert "10 findings are carried forward" in adding.page
    again = Form.at(signed_in, reverse("records:re_examine", args=[first.episode_id]))
    kept = ("age", "sex", "migration", "leukocytes", "ultrasound")
    assert findings_in(again) == {name: CLASSIC[name] for name in kept} | {"observed_hours": "0", "scan_hours": "0"}


def test_a_new_episode_remembers_an_operation(doctor, signed_in):
    first = save(doctor)
    record_action(doctor, first, "operation")
    form = Form.at(signed_in, reverse("records:new_episode", args=[first.episode.patient_id]))
    assert findings_in(form) == {"sex": "male", "appendectomy": "yes"}


@pytest.mark.parametrize("page", ["add_results", "correct"])
def test_two_tabs_on_one_examination_end_with_the_changes_of_both(doctor, signed_in, page):
    address = reverse(f"records:{page}", args=[save(doctor).pk])
    one, two = Form.at(signed_in, address), Form.at(signed_in, address)
    one.send({"crp": "80", "leukocytes": "16", "record-reason": "one"})
    merged = two.sent_back({"neutrophils": "88", "tapping": "", "record-reason": "two"})
    assert {"correct": "A newer entry was saved", "add_results": "your advice did not include"}[page] in merged.page
    assert merged.send().status_code == 302
    expected = {**CLASSIC, "crp": "80", "leukocytes": "16", "neutrophils": "88"}
    del expected["tapping"]
    assert (
        findings_in(Form.at(signed_in, reverse("records:correct", args=[Episode.objects.get().latest_id]))) == expected
    )


def test_an_old_examination_opens_as_it_was_after_findings_and_bands_changed(doctor, signed_in, published):
    old = save(doctor, typed={**CLASSIC, "rectal_pain": "yes"})
    before = signed_in.get(old.get_absolute_url()).context["readings"]
    findings = tuple(
        replace(f, scale=replace(f.scale, edges=(9, 14))) if f.name == "leukocytes" else f
        for f in published.catalogue.findings
        if f.name != "rectal_pain"
    )
    base = replace(published.base, catalogue=replace(published.catalogue, findings=findings))
    versions.publish(Knowledge(base, fit(base.rule_set())), after=1, by=None, reason="", shipped_fingerprint="")

    page = signed_in.get(old.get_absolute_url())
    assert page.context["readings"] == before
    assert escape(old.advice["shown"]["probability"]) in page.text
    today = signed_in.get(reverse("records:today", args=[old.pk]))
    assert [reading.finding.name for reading in today.context["left_out"]] == ["rectal_pain"]
    assert today.context["today"]["appendicitis"] != old.appendicitis
    assert Form.at(signed_in, reverse("records:add_results", args=[old.pk])).send({"crp": "9"}).status_code == 302
    export = signed_in.post(reverse("records:export"), {"rows": "examinations", "kind": "csv"})
    assert "rectal_pain=yes" in export.text


@pytest.mark.parametrize(("age", "link"), [("9", '/advice/home/?for=parent"'), ("25", '/advice/home/"')])
def test_a_child_who_goes_home_gets_the_sheet_for_parents(doctor, signed_in, age, link):
    history = {"age": age, "pain_hours": "30", "migration": "no", "temperature": "36.9"}
    examination = save(doctor, typed={**MILD, **history, "crp": "2", "appendix_seen": "yes", "ultrasound": "no"})
    assert link in signed_in.get(examination.get_absolute_url()).text
