"""The advice after the first step of an episode, where what was found earlier meets what is found now."""

import pytest
from django.core.management import call_command
from django.urls import reverse

from diagnosis.records.course.targets import AddedResults
from diagnosis.records.models import Examination
from knowledge import versions
from knowledge.clinical.briefing import brief
from knowledge.clinical.values import read_findings
from tests.diagnosis.api.calling import answer
from tests.diagnosis.records.test_moments import SOFT, WOMAN, kind_of, latest, re_examination
from tests.support.archive import Form, ago, now, save

SIGNS = {"pain_rlq": "yes", "guarding": "none", "rebound": "no", "temperature": "37.8", "leukocytes": "12", "crp": "20"}
MAN = {"age": "30", "sex": "male", "pain_hours": "14", "migration": "no"} | SIGNS
GUARDED = SIGNS | {"guarding": "local", "crp": "40"}
UNSEEN = {"ultrasound": "no", "appendix_seen": "no"}
ALARMING = [
    *({"crp": "150"}, {"leukocytes": "22"}, {"leukocytes": "0.8"}, {"leukocytes": "3.5", "neutrophils": "8 %"}),
    *({"shock": "yes"}, {"scrotal_pain": "yes"}, {"pulse": "125"}, {"systolic": "80"}, {"guarding": "general"}),
]


@pytest.mark.parametrize("scan", [UNSEEN, {"free_fluid": "no"}, {"mri": "inconclusive"}])
def test_no_scan_that_settles_nothing_makes_an_old_ct_look_fresh(doctor, scan):
    first = save(doctor, typed=MAN | {"ct": "normal"}, examined_at=ago(24))
    again = save(doctor, first.episode, GUARDED | {"course": "same"})
    scanned = save(doctor, AddedResults(again), scan)
    assert scanned.findings["scan_hours"] == "24 hours"
    assert kind_of(scanned) != "home"
    assert scanned.appendicitis > again.appendicitis / 2


@pytest.mark.parametrize("earlier", [{}, UNSEEN, {"ct": "normal"}, {"ultrasound": "yes", "appendix_seen": "no"}])
@pytest.mark.parametrize("age", ["11", "30"])
def test_each_result_brings_what_the_plan_promised(doctor, age, earlier):
    knowledge = versions.live()
    first = save(doctor, typed=MAN | earlier | {"age": age}, examined_at=ago(13))
    again = save(doctor, first.episode, SIGNS | {"course": "same"})
    plan = brief(knowledge, read_findings(knowledge.catalogue, again.findings)).outlook.plan
    assert plan.results
    for result in plan.results:
        copy = save(doctor, typed=MAN | earlier | {"age": age}, examined_at=ago(13))
        copy = save(doctor, copy.episode, SIGNS | {"course": "same"})
        entered = save(doctor, AddedResults(copy), {name: states[0] for name, states in result.states.items()})
        promised = result.action.name, result.test.name if result.test else ""
        assert (entered.recommendation, entered.next_test) == promised, result.label


def test_whoever_is_the_same_as_when_they_were_worse_is_still_worse(doctor):
    first = save(doctor, typed=MAN | {"ct": "normal"}, examined_at=ago(7))
    worse = save(doctor, first.episode, GUARDED | {"course": "worse"}, examined_at=ago(1))
    for course in {"course": "same"}, {}:
        again = save(doctor, first.episode, GUARDED | course)
        assert (again.findings["course"], again.recommendation) == ("worse", worse.recommendation)
    assert save(doctor, first.episode, SIGNS | {"course": "better"}).findings["course"] == "better"


@pytest.mark.parametrize("shown", [{"ct": "complicated"}, {"ct": "other_disease"}, {"abscess": "yes"}])
def test_a_normal_mri_erases_nothing_that_another_scan_has_shown(doctor, shown):
    first = save(doctor, typed=MAN | shown, examined_at=ago(1))
    assert save(doctor, AddedResults(first), {"mri": "normal"}).recommendation == "specialist_review"


@pytest.mark.parametrize("alarming", ALARMING)
def test_an_alarming_value_holds_until_it_is_repeated(doctor, alarming):
    first = save(doctor, typed=MAN | UNSEEN | alarming, examined_at=ago(13))
    well = {name: text for name, text in SOFT.items() if name not in alarming} | {"course": "better"}
    again = save(doctor, first.episode, well)
    assert kind_of(again) != "home"
    calm = {"shock": "no", "scrotal_pain": "no", "pulse": "70", "systolic": "120"}
    assert kind_of(save(doctor, AddedResults(again), SOFT | calm)) == "home"


@pytest.mark.parametrize("sign", [{"guarding": "general"}, {"temperature": "40.2"}, {"course": "worse"}])
@pytest.mark.parametrize(("hours", "goes_home"), [(1, False), (7, True)])
def test_an_alarming_sign_that_has_only_just_gone_sends_nobody_home(doctor, sign, hours, goes_home):
    first = save(doctor, typed=MAN | UNSEEN, examined_at=ago(hours + 6))
    save(doctor, first.episode, SIGNS | sign, examined_at=ago(hours))
    again = save(doctor, first.episode, SOFT | {"course": "better"})
    assert (again.findings["alarm_hours"], kind_of(again) == "home") == (f"{hours} hours", goes_home)


def test_advice_that_is_overtaken_offers_no_sheet_and_an_alarm_shows_no_figure(doctor, signed_in):
    first = save(doctor, typed=MAN | UNSEEN, examined_at=ago(7))
    again = save(doctor, first.episode, SOFT | {"course": "better"})
    assert "Print a sheet" in signed_in.get(again.get_absolute_url()).text
    late = save(doctor, AddedResults(first), {"ct": "complicated"})
    assert "Print a sheet" not in signed_in.get(again.get_absolute_url()).text
    assert (late.advice["urgent"], late.advice["shown"]["probability"]) == (True, "")
    assert "%, advice: Emergency" not in signed_in.get(first.episode.patient.get_absolute_url()).text


def test_that_a_test_cannot_be_had_is_a_result(doctor, signed_in):
    first = save(doctor, typed=MAN | UNSEEN)
    assert first.next_test == "ct"
    form = Form.at(signed_in, reverse("records:add_results", args=[first.pk]))
    assert "at least one finding" in form.send().text
    form.send({"available-ct": "no"})
    assert latest(first).next_test == "mri"


def test_a_test_that_could_not_be_had_stays_so_for_results_and_corrections_but_not_for_the_next_visit(
    doctor, signed_in, physician
):
    tender = {"pain_rlq": "yes", "guarding": "local", "rebound": "yes"}
    answer(physician.save({"findings": WOMAN | tender | {"leukocytes": "13"}, "unavailable": ["ultrasound"]}), 201)
    first = Examination.objects.get()
    assert first.next_test not in ("", "ultrasound")
    Form.at(signed_in, reverse("records:add_results", args=[first.pk])).send({"crp": "30"})
    answer(physician.save({"corrects": str(first.pk), "reason": "slip", "findings": {"leukocytes": 14}}), 201)
    for entry in Examination.objects.current():
        assert (entry.unavailable, now(entry).next_test == "ultrasound") == (["ultrasound"], False)
    re_examination(signed_in, first).send(tender)
    assert (latest(first).unavailable, latest(first).next_test) == ([], "ultrasound")
    call_command("verify")


def test_a_normal_ct_bars_an_operation_while_it_is_fresh_and_not_two_days_later(doctor):
    worse = {"course": "worse", "pain_rlq": "yes", "guarding": "local", "rebound": "yes", "leukocytes": "17"}
    first = save(doctor, typed=WOMAN | {"sex": "male", "leukocytes": "13", "ct": "normal"}, examined_at=ago(48))
    again = save(doctor, first.episode, worse | {"crp": "140", "temperature": "38.6"})
    assert again.recommendation == "operation"
    fresh = save(doctor, AddedResults(again), {"mri": "normal"})
    assert fresh.appendicitis < again.appendicitis / 3
    assert "operation" in fresh.advice["withheld"]
