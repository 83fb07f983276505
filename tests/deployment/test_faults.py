"""Two web hosts, a worker, PostgreSQL and Redis, as real processes that are made to fail."""

import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from uuid import uuid4

import psycopg
import pytest
import requests

from tests.support.clinician import NO_ANSWER, Browser, signed_in_physicians
from tests.support.processes import HOST, SERVICES, Installation, kill, wait_until

pytestmark = pytest.mark.server

PATIENT = {"age": "23", "sex": "male", "pain_rlq": "yes", "leukocytes": "13,37"}
DRAFT = """
from dataclasses import replace
from accounts.models import User
from knowledge import versions
from knowledge.editing import drafts
live = versions.live()
prior = dict(zip(live.base.prior, reversed(live.base.prior.values())))
draft = drafts.start(replace(live.base, prior=prior), version=int(live.version), title="t", by=User.objects.first())
print(draft.pk)
"""
PUBLISH = """
from accounts.models import User
from knowledge.editing import drafts, publishing
draft = drafts.open_drafts().get(pk=%d)
publishing.request_publication(draft, revision=draft.revision, by=User.objects.first(), reason="r", override_reason="r")
"""
# Every job takes the same way to a worker, and with no outcomes to compare this one is done at once.
QUICK_JOB = """
from knowledge.calibration import drift_monitor
from knowledge.jobs.queue import enqueue
print(enqueue(drift_monitor.JOB).pk)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgres, redis):
    folder = tmp_path_factory.mktemp("site")
    with closing(Installation(folder, postgres.create(), redis.url, LEXMED_JOB_LEASE="4")) as site:
        site.first_words = site.run(*SERVICES["setup"]["command"]).stderr
        site.webs = [site.start_web(), site.start_web(LEXMED_WEB_PROCESSES="1")]
        site.before_the_worker = Browser(HOST, site.webs[0].port).send("/readyz")
        site.worker = site.start_worker()
        site.sessions = signed_in_physicians(site, 4)
        wait_until(lambda: Browser(HOST, site.webs[0].port).status("/readyz") == 200)
        yield site


def rows(site, query):
    with psycopg.connect(site.environment["DATABASE_URL"]) as connection:
        return connection.execute(query).fetchall()


def last_job(site):
    return rows(site, "SELECT state, attempt, progress FROM knowledge_job ORDER BY id DESC LIMIT 1")[0]


def state_of(site, job):
    return rows(site, f"SELECT state FROM knowledge_job WHERE id = {job}")[0][0]


def request_publication(site):
    draft = site.python(DRAFT)
    wait_until(lambda: last_job(site)[0] == "done")
    site.python(PUBLISH % draft)


@contextmanager
def clinicians(site, work, pause=0.1):
    """Each repeats `work` on one of the web hosts. An error of theirs fails the test."""
    stop, deadline = threading.Event(), time.monotonic() + 240

    def repeat(number, session):
        browser = Browser(HOST, site.webs[number % 2].port, session)
        while not stop.wait(pause) and time.monotonic() < deadline:
            work(browser)

    with ThreadPoolExecutor(len(site.sessions)) as pool:
        shifts = [pool.submit(repeat, number, session) for number, session in enumerate(site.sessions)]
        try:
            yield
        finally:
            stop.set()
    for shift in shifts:
        shift.result()


class Saves:
    """Saves patients, and presses the button again for as long as there is no answer."""

    def __init__(self):
        self.prefix, self.acknowledged, self.unanswered = uuid4().hex[:8], {}, 0

    def __call__(self, browser):
        pseudonym = f"{self.prefix}-{uuid4().hex}"
        form = wait_until(lambda: self.attempt(browser.filled_form, pseudonym, PATIENT))
        self.acknowledged[pseudonym] = wait_until(lambda: self.attempt(browser.save, form))

    def attempt(self, step, *arguments):
        with suppress(*NO_ANSWER):
            if answer := step(*arguments):
                return answer
        self.unanswered += 1
        return None

    def wait_for_more(self):
        goal = len(self.acknowledged) + 8
        wait_until(lambda: len(self.acknowledged) >= goal)

    def check(self, site):
        stored = rows(
            site,
            "SELECT pseudonym, x.id::text FROM records_patient p LEFT JOIN records_episode e ON e.patient_id = p.id "
            f"LEFT JOIN records_examination x ON x.episode_id = e.id WHERE pseudonym LIKE '{self.prefix}-%'",
        )
        assert Counter(stored) == Counter(self.acknowledged.items())


def test_the_compose_commands_make_a_healthy_site(site):
    assert f"https://{HOST}/accounts/join/" in site.first_words
    assert (site.before_the_worker.status, json.loads(site.before_the_worker.text)["waiting_for"]) == (503, "knowledge")
    site.run(*SERVICES["web"]["healthcheck"]["test"][1:], LEXMED_PORT=str(site.webs[0].port))
    site.run("sh", "-c", SERVICES["worker"]["healthcheck"]["test"][1].replace("$$", "$"))


def test_a_chunked_body_arrives(site):
    body = json.dumps({"findings": {}, "misspelt": 1}).encode()
    address = f"http://127.0.0.1:{site.webs[0].port}/api/v1/diagnose"
    response = requests.post(address, iter([body[:9], body[9:]]), headers={"Host": HOST, "X-Forwarded-Proto": "https"})
    assert list(response.json()["errors"]) == ["misspelt"]


def test_a_killed_workers_build_is_taken_up_again_and_every_process_changes_over_at_once(site):
    seen = []

    def consult(browser):
        live = rows(site, "SELECT max(number) FROM knowledge_version")[0][0]
        seen.append((live, *browser.advice(PATIENT)))

    old, before = Browser(HOST, site.webs[0].port).advice(PATIENT)
    request_publication(site)
    # They go on through a worker's start and a whole fit, from which they would otherwise take the processor.
    with clinicians(site, consult, pause=0.5):
        wait_until(lambda: last_job(site)[2] > 0)
        kill(site.worker)
        assert last_job(site)[:2] == ("running", 1)
        goal = len(seen) + 20
        wait_until(lambda: len(seen) > goal)
        assert {answer[1:] for answer in seen} == {(old, before)}
        site.worker = site.start_worker()
        wait_until(lambda: sum(version > old for _live, version, _share in seen) > 40)

    assert last_job(site)[:2] == ("done", 2)
    after = json.loads(site.run("lexmed", "diagnose", "--json", *map("=".join, PATIENT.items())).stdout)
    expected = {(old, before), (old + 1, f"{round(100 * after['appendicitis'])}%")}
    assert {answer[1:] for answer in seen} == expected
    assert len({share for _version, share in expected}) == 2
    assert all(version >= live for live, version, _share in seen)


def test_without_redis_diagnoses_and_saves_go_on_and_jobs_wait(site, redis):
    redis.close()
    try:
        job = site.python(QUICK_JOB)
        saves = Saves()
        with clinicians(site, lambda browser: (browser.advice(PATIENT), saves(browser))):
            saves.wait_for_more()
            saves.wait_for_more()
        assert (saves.unanswered, state_of(site, job)) == (0, "queued")
        assert Browser(HOST, site.webs[0].port).status("/readyz") == 200
    finally:
        redis.start()
    wait_until(lambda: state_of(site, job) == "done")
    saves.check(site)


def test_a_crash_of_postgresql_loses_and_doubles_no_save(site, postgres):
    saves = Saves()
    with clinicians(site, saves):
        for _ in range(2):
            saves.wait_for_more()
            postgres.crash()
            probe = Browser(HOST, site.webs[0].port)
            statuses = probe.status("/healthz"), probe.status("/readyz")
            refusal = probe.send("/api/v1/catalogue")
            postgres.start()
            assert statuses == (200, 503)
            assert (refusal.status, "database" in json.loads(refusal.text)["detail"]) == (503, True)
        saves.wait_for_more()
    assert saves.unanswered
    saves.check(site)
    job = site.python(QUICK_JOB)
    wait_until(lambda: state_of(site, job) == "done")


def test_a_killed_web_process_loses_and_doubles_no_save(site):
    saves = Saves()
    with clinicians(site, saves):
        for _ in range(2):
            saves.wait_for_more()
            kill(site.webs[1])
            site.webs[1] = site.start_web(port=site.webs[1].port, LEXMED_WEB_PROCESSES="1")
        saves.wait_for_more()
    assert saves.unanswered
    saves.check(site)


def test_a_save_whose_answer_was_lost_is_recognised_by_the_other_host(site):
    browser = Browser(HOST, site.webs[0].port, site.sessions[0])
    form = browser.filled_form("answer lost", PATIENT)
    first = browser.save(form)
    browser.port = site.webs[1].port
    assert first
    assert browser.save(form) == first


def test_a_backup_taken_during_saves_is_whole_and_holds_all_that_came_before(site, tmp_path):
    saves = Saves()
    with clinicians(site, saves):
        saves.wait_for_more()
        before = set(saves.acknowledged.values())
        site.run("lexmed", "backup", tmp_path / "backup")
    copy = Installation(tmp_path / "copy")
    copy.run("lexmed", "restore", tmp_path / "backup")
    patients, examinations = copy.python("""
import json, sys
from django.core.management import call_command
from diagnosis.records.models import Examination, Patient
call_command("verify", stdout=sys.stderr)  # It fails unless every examination is reproduced.
print(json.dumps([Patient.objects.count(), [str(pk) for pk in Examination.objects.values_list("pk", flat=True)]]))
""")
    assert before <= set(examinations)
    assert patients == len(examinations)


def test_the_logs_are_json_and_name_no_patient(site):
    browser = Browser(HOST, site.webs[0].port, site.sessions[0])
    examination = browser.save(browser.filled_form("Private Pseudonym", PATIENT))
    assert browser.status(f"/patients/examinations/{examination}/") == 200
    log = site.log.read_text()
    routes = {json.loads(line).get("route") for line in log.splitlines()}
    assert "patients/examinations/<uuid:pk>/" in routes
    assert not [secret for secret in ("Private", "13,37", "13.37 ", examination, site.sessions[0]) if secret in log]
