"""What must always hold for an enrolled episode.

1. Until its estimate and decision are saved, and for good in a silent study, no advice is stored or shown.
2. It raises every alarm that it would raise outside a study.
3. Its first estimate and decision, and Lexmed's answer beside them, never change.
4. That answer is the one of the study's knowledge version.
"""

import re
from contextlib import suppress
from dataclasses import replace
from html import unescape
from io import StringIO
from itertools import product
from random import Random

import pytest
from django.core.management import call_command
from django.db import transaction
from django.http import HttpResponse
from django.test import Client, RequestFactory
from django.urls import NoReverseMatch, get_resolver, reverse

from accounts.lockout import remember_browser
from diagnosis.records.course.examinations import withdraw_examination
from diagnosis.records.course.follow_up import last_decision, record_action
from diagnosis.records.course.targets import AddedResults, Correction
from diagnosis.records.errors import Refused
from diagnosis.records.lookup.board import board_of
from diagnosis.records.models import Care, Episode, Examination
from diagnosis.records.sharing import handover
from diagnosis.review.codes import case_codes
from diagnosis.review.rates import count_report, in_words
from diagnosis.study import conduct
from diagnosis.study.models import IndexTest
from knowledge.clinical.advice import advise
from knowledge.clinical.briefing import brief
from knowledge.clinical.values import InvalidFindings, read_findings
from tests.diagnosis.api.calling import Caller, answer
from tests.diagnosis.integrations.fhir import bundles
from tests.diagnosis.integrations.test_smart import launch
from tests.support.archive import CLASSIC, MILD, Form, confirm, publish_again, save
from tests.support.study import start_study
from tests.test_access import HANDLER, routes

OWN_VIEW = {"estimate": 0.7, "decision": "inpatient_observation"}
UNCLEAR = MILD | {"pain_rlq": "yes", "rebound": "yes", "leukocytes": "11.2", "pain_hours": "14", "migration": "no"}
WELL = MILD | {"pain_hours": "10", "migration": "no", "temperature": "36.9"}
# These describe the knowledge as a whole, and are the same whoever the patient is.
ABOUT_NO_PATIENT = {"synopsis", "api:home", "api:openapi", "api:catalogue"}


def traces_of_advice(knowledge, typed):
    briefing = brief(knowledge, read_findings(knowledge.catalogue, typed))
    advice, layout = briefing.advice, briefing.layout
    texts = [layout.headline, layout.description, advice.verdict.differential[0].check, briefing.scores[0].label]
    figures = [rf"(?<![\d.])(?<!=\"){layout.share}", re.escape(str(advice.appendicitis)[:7])]
    return re.compile("|".join([*map(re.escape, texts), *figures, f'"recommendation": "{advice.recommendation}']))


def urls_with_advice(client, user, examination, traces):
    """Ask for every URL with each of the episode's ids. Those that take findings are sent the same ones."""
    episode, found = examination.episode, set()
    ids = examination.pk, episode.pk, episode.patient_id
    tries = [
        (),
        *product(ids),
        (examination.pk, "add_results"),
        (examination.pk, "correct"),
        (episode.pk, "re_examine"),
    ]
    form = {**UNCLEAR, "update": "", "rows": "examinations", "kind": "csv"}
    bodies = {"api:diagnose": {"findings": UNCLEAR}, "api:diagnose_batch": {"patients": [{"findings": UNCLEAR}]}}
    program = Caller(user).client
    for (namespace, name), args in product(set(routes(get_resolver().url_patterns)), tries):
        name = name if namespace == "root" else f"{namespace}:{name}"
        if name in ABOUT_NO_PATIENT:
            continue
        try:
            path = reverse(name, args=args)
        except NoReverseMatch:
            continue
        # A new client each time, since one of the URLs signs out.
        caller = Client(headers={"Authorization": program.defaults["HTTP_AUTHORIZATION"]})
        caller.handler = HANDLER
        caller.cookies.update(client.cookies)
        with transaction.atomic():
            query = {"e": [each.pk for each in episode.examinations.all()]} if name == "records:compare" else {}
            responses = [caller.get(path, query)]
            if responses[0].status_code not in (403, 404):
                body = (bodies[name], "application/json") if name in bodies else (form,)
                responses.append(caller.post(path, *body))
            transaction.set_rollback(True)
        if any(traces.search(unescape(each.content.decode(errors="replace"))) for each in responses):
            found.add(name)
    return found


@pytest.mark.sqlite_only
@pytest.mark.parametrize("design", ["no study", "open", "silent"])
def test_no_url_shows_advice_that_a_study_hides(design, published, cast, client_of, caplog):
    caplog.set_level("ERROR", "django.request")
    reader = cast.physician
    if design != "no study":
        start_study(cast.reviewer, reader, silent=design == "silent", threshold=0.3)
    first = save(reader, typed=UNCLEAR | {"leukocytes": "11.1"}, **(OWN_VIEW if design == "silent" else {}))
    latest = save(reader, AddedResults(first), {"age": "25"})
    save(reader, Correction(first, "A slip"), {"leukocytes": "11.2"}, estimate=first.estimate)
    assert Examination.objects.get(pk=latest.pk).amendment
    if design == "silent":
        handover.offer(reader, first.episode.patient, reader := cast.colleague)
        handover.answer(reader, first.episode.patient_id, accept=True)
    call_command("verify", stdout=StringIO())
    found = urls_with_advice(client_of(reader), reader, latest, traces_of_advice(published, UNCLEAR))

    of_no_episode = {"calculator:form", "calculator:update", "api:diagnose", "api:diagnose_batch"}
    of_no_episode |= {"records:new", "records:new_episode", "smart:form"}
    if design == "no study":
        pages = "home board wall shift follow_up export compare patient examination today action live_advice correct"
        assert found >= {
            *of_no_episode,
            "api:examinations",
            "api:examination",
            *(f"records:{n}" for n in pages.split()),
        }
    else:
        # The colleague takes no part, and so keeps the calculator.
        assert found == (of_no_episode if design == "silent" else set())


def test_fhir_and_the_form_of_a_record_system_give_a_participant_no_advice(listed, cast, client_of):
    def sees_figures():
        assessment = bundles.assess(Caller(cast.physician), bundles.bundle(bundles.leukocytes(14)))
        page = launch(client_of(cast.physician), listed).text
        assert 'id="from-record"' in page
        return "prediction" in assessment, 'id="recommendation"' in page

    assert sees_figures() == (True, True)
    start_study(cast.reviewer, cast.physician)
    assert sees_figures() == (False, False)


def test_signed_out_a_participant_s_browser_and_any_launch_give_only_alarms(listed, cast, client):
    def sees_advice(browser):
        return 'id="appendicitis"' in browser.post("/advice/", CLASSIC).json()["html"]

    def launch_gives_advice():
        return 'id="blinded"' not in launch(Client(), listed).text

    ward_computer, response = Client(), HttpResponse()
    remember_browser(RequestFactory().get("/"), response, cast.physician)
    ward_computer.cookies.update(response.cookies)
    study = start_study(cast.reviewer)
    assert (sees_advice(ward_computer), launch_gives_advice()) == (True, True)
    conduct.take_part(cast.physician, study)
    assert (sees_advice(ward_computer), launch_gives_advice(), sees_advice(client)) == (False, False, True)
    assert "sign in to see the advice" in ward_computer.get("/").text
    conduct.stop_recruiting(cast.reviewer, study)
    assert (sees_advice(ward_computer), launch_gives_advice()) == (True, True)


def test_a_launch_for_a_silent_patient_stays_blinded_after_recruitment(listed, cast, client_of):
    study, doctor = start_study(cast.reviewer, cast.physician, silent=True), client_of(cast.physician)
    key = launch(doctor, listed).context["launched"].key
    examination = save(cast.physician, external_key=key, **OWN_VIEW)
    conduct.stop_recruiting(cast.reviewer, study)
    assert 'id="blinded"' in launch(doctor, listed).text
    assert 'id="blinded"' not in launch(doctor, listed, "old-values").text
    confirm(cast.physician, examination)
    assert 'id="blinded"' not in launch(doctor, listed).text


def test_reviewers_are_told_that_advice_was_hidden_and_not_that_there_was_none(published, cast, client_of):
    start_study(cast.reviewer, cast.physician, silent=True)
    episode = save(cast.physician, **OWN_VIEW).episode_id
    page = client_of(cast.reviewer).get(f"/review/cases/{case_codes([episode])[episode]}/").text
    assert ("Hidden for the study" in page, "No recommendation" in page) == (True, False)
    assert in_words(count_report(None, None))["advice_action"]["rows"] == [["Hidden for the study", [1]]]


def test_an_open_form_stays_blinded_when_its_sign_in_expires(published, cast, client_of, client):
    start_study(cast.reviewer, cast.physician)
    form = Form.at(client_of(cast.physician), "/")
    assert 'id="appendicitis"' in client.post("/advice/", CLASSIC).json()["html"]
    assert 'id="blinded"' in client.post("/advice/", form.values | CLASSIC).json()["html"]


def test_an_alarm_shows_on_the_form_in_the_api_and_on_the_board(published, cast, client_of):
    shocked = CLASSIC | {"shock": "yes"}
    alarm = advise(published, read_findings(published.catalogue, shocked)).cautions[0].text
    start_study(cast.reviewer, cast.physician, silent=True)
    live = client_of(cast.physician).post("/advice/", shocked).json()["html"]
    assert alarm in unescape(live)
    assert "Emergency operation" in live
    saved = answer(Caller(cast.physician).save({"findings": shocked}), 201)
    assert (saved["recommendation"], saved["appendicitis"], saved["advice"]["urgent"]) == (
        "emergency_operation",
        None,
        True,
    )
    assert alarm in unescape(client_of(cast.physician).get(f"/patients/examinations/{saved['id']}/").text)

    well = save(cast.physician, typed=WELL, **OWN_VIEW)
    record_action(cast.physician, well, "outpatient_observation")
    save(cast.physician, AddedResults(well), {"ct": "uncomplicated"})
    assert [row.due for row in board_of(cast.physician)] == ["Urgent: act now", "Call back now"]


def test_a_blinded_patient_gets_the_sheet_by_the_action_and_not_by_the_hidden_advice(published, cast, client_of):
    start_study(cast.reviewer, cast.physician, silent=True)
    doctor = client_of(cast.physician)
    for typed in WELL, UNCLEAR:
        examination = save(cast.physician, typed=typed, **OWN_VIEW)
        assert "Print a sheet" not in doctor.get(examination.get_absolute_url()).text
        record_action(cast.physician, examination, "outpatient_observation")
        assert "Print a sheet for the patient" in doctor.get(examination.get_absolute_url()).text


def test_the_board_orders_blinded_patients_by_their_time_alone(published, cast):
    start_study(cast.reviewer, cast.physician, silent=True)
    saved = [save(cast.physician, typed=typed, **OWN_VIEW).episode_id for typed in (WELL, CLASSIC, UNCLEAR)]
    rows = board_of(cast.physician)
    assert [row.episode for row in rows] == saved
    assert {(row.stage, row.advice) for row in rows} == {("decision", "Hidden for the study")}


def test_the_api_gives_the_advice_in_answer_to_the_estimate_and_the_decision(published, cast):
    start_study(cast.reviewer, cast.physician)
    caller = Caller(cast.physician)
    first = answer(caller.save({"findings": CLASSIC}), 201)
    assert (first["blinded"], first["awaits_estimate"], first["appendicitis"]) == (True, True, None)
    more = {"findings": {}, "adds_to": first["id"]}
    for half, lacking in ({"decision": "operation"}, "estimate"), ({"estimate": 0.7}, "decision"):
        assert list(answer(caller.save(more | half), 422)["errors"]) == [lacking]
    assert list(answer(caller.save(more | OWN_VIEW | {"decision": "wait"}), 422)["errors"]) == ["decision"]
    second = answer(caller.save(more | OWN_VIEW), 201)
    assert (second["blinded"], second["awaits_estimate"], second["recommendation"]) == (False, False, "operation")
    correction = {"findings": {"age": "24"}, "corrects": second["id"], "reason": "A slip"}
    for change in {"estimate": 0.9}, {"estimate": None}, {"decision": "operation"}:
        assert "cannot be changed" in answer(caller.save(correction | change), 422)["detail"]
    corrected = answer(caller.save(correction), 201)
    assert {name: corrected[name] for name in OWN_VIEW} == OWN_VIEW


def test_a_reviewer_who_takes_part_cannot_replay_their_own_blinded_patient(published, cast, client_of, run_jobs):
    cast.physician.is_reviewer = True
    cast.physician.save()
    start_study(cast.reviewer, cast.physician, silent=True)
    save(cast.physician, **OWN_VIEW)
    publish_again()
    for reviewer, cases in (cast.physician, 0), (cast.reviewer, 1):
        client = client_of(reviewer)
        address = client.post("/review/replay/", {"first_version": 1, "second_version": 2}).url
        run_jobs()
        assert client.get(address).context["result"]["cases"] == cases
        assert "Hidden for the study" in client.get("/review/").text


NEWS = [{"crp": "90 mg/l"}, {"ct": "uncomplicated"}, {"shock": "yes"}, {"leukocytes": "17"}, {"leukocytes": "5"}]
ACTIONS = ["outpatient_observation", "outpatient_observation", "inpatient_observation", "operation", "antibiotics"]


def take_step(random, episode, own_view):
    """Two episodes that are given generators in the same state take the same step."""
    episode = Episode.objects.get(pk=episode.pk)
    entry = random.choice(episode.examinations.current().order_by("saved_at"))
    kind, news, action = random.randrange(7), random.choice(NEWS), random.choice(ACTIONS)
    if kind < 2:
        save(episode.owner, AddedResults(episode.latest), news, **own_view)
    elif kind == 2:
        save(episode.owner, episode, random.choice([WELL, CLASSIC]), **own_view)
    elif kind == 3:
        save(episode.owner, Correction(entry, "A slip"), news, estimate=entry.estimate)
    elif kind == 4 and entry.kind != "first":
        withdraw_examination(episode.owner, entry, "Another patient's")
    else:
        record_action(episode.owner, episode.latest, action, after=getattr(last_decision(episode.latest), "pk", None))


@pytest.mark.parametrize("silent", [False, True])
def test_on_drawn_courses_the_advice_stays_hidden_the_alarms_sound_and_the_index_test_stands(silent, published, cast):
    study, alarms, tested = start_study(cast.reviewer, cast.physician, silent=silent), set(), 0
    settings = [replace(each, prevalence=0.05) for each in published.base.settings]
    publish_again(settings=tuple(settings))
    for seed in range(4 * silent, 4 * silent + 4):
        random, frozen = Random(seed), None
        conduct.take_part(cast.physician, study)
        typed = random.choice([WELL, UNCLEAR, CLASSIC])
        enrolled, twin = (save(physician, typed=typed).episode for physician in (cast.physician, cast.colleague))
        for _step in range(7):
            own_view = {"estimate": random.random(), "decision": "operation"} if random.random() < 0.5 else {}
            if random.random() < 0.2:
                conduct.leave(cast.physician)
            state = random.random()
            for episode in enrolled, twin:
                with suppress(Refused, InvalidFindings):
                    take_step(Random(state), episode, own_view)

            raised = [Care.objects.get(episode=episode).alarm for episode in (enrolled, twin)]
            assert raised[0] == raised[1]
            alarms.add(raised[0])
            test = IndexTest.objects.filter(enrolment=enrolled.pk).select_related("examination").first()
            for entry in Examination.objects.filter(episode=enrolled):
                assert entry.blinded == (silent or test is None or entry.saved_at < test.examination.saved_at)
                for each in (entry, entry.present) if entry.blinded else ():
                    assert (each.appendicitis, each.advice["probabilities"]) == (None, None)
                    assert not each.recommendation or raised_alarm(each)
            if test:
                now = test.examination_id, test.examination.estimate, test.decided, test.appendicitis, test.advised
                assert now == (frozen := frozen or now)
        if test:
            tested += 1
            fixed = advise(published, read_findings(published.catalogue, test.examination.findings))
            assert test.appendicitis == pytest.approx(fixed.appendicitis)
            assert test.advised == fixed.action.disposition
            assert test.examination.version_id == 2
    assert tested >= 2
    assert alarms >= {"", "urgent"}


def raised_alarm(entry):
    return entry.advice["urgent"] or entry.recommendation == "emergency_operation"
