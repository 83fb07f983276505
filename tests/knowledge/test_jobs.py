import threading
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import User
from knowledge.errors import InputError
from knowledge.jobs.kinds import KINDS
from knowledge.jobs.queue import enqueue, withdraw
from knowledge.jobs.running import MAX_ATTEMPTS, give_up_on_exhausted, run_job
from knowledge.models import Job


@pytest.fixture
def queue(monkeypatch, db):
    def put(work, **input):
        monkeypatch.setitem(KINDS, "trial", work)
        return enqueue("trial", **input)

    return put


def attempt(job):
    run_job.apply((job.pk,), throw=True)
    job.refresh_from_db()
    return job


def abandon(job, attempts=1):
    past = timezone.now() - timedelta(minutes=5)
    Job.objects.filter(pk=job.pk).update(state="running", attempt=attempts, lease_until=past)


def wait_for(job, condition):
    deadline = time.monotonic() + 60
    while not condition(job) and time.monotonic() < deadline:
        time.sleep(0.02)
        job.refresh_from_db()
    assert condition(job)


def test_a_job_delivered_twice_runs_once(queue):
    calls = []
    job = queue(lambda run: (calls.append(run.input), run.finish(run.input["n"] + 1)), n=1)
    attempt(attempt(job))
    assert (calls, job.state, job.result) == ([{"n": 1}], "done", 2)


def test_bad_input_fails_the_job_with_its_message_and_undoes_its_writes(queue):
    def work(run):
        with run.finishing():
            User.objects.create_user("half-made")
            raise InputError("Row 3 is unreadable.")

    job = attempt(queue(work))
    assert (job.state, job.error) == ("failed", "Row 3 is unreadable.")
    assert not User.objects.exists()


def test_a_crash_fails_the_job_without_showing_its_details(queue):
    job = attempt(queue(lambda run: {}["secret"]))
    assert job.state == "failed"
    assert "unexpectedly" in job.error
    assert "secret" not in job.error


def test_a_job_whose_lease_ran_out_is_taken_up_again(queue):
    job = queue(lambda run: None)
    abandon(job)
    attempt(job)
    assert (job.state, job.attempt) == ("done", 2)


def test_a_worker_that_was_replaced_stores_nothing(queue):
    def work(run):
        Job.objects.update(attempt=2)
        with run.finishing():
            User.objects.create_user("late")

    assert attempt(queue(work)).state == "running"
    assert not User.objects.exists()


def test_a_job_that_keeps_killing_its_worker_is_given_up(queue):
    job = queue(lambda run: None)
    abandon(job, MAX_ATTEMPTS)
    give_up_on_exhausted()
    assert attempt(job).state == "failed"
    assert "given up" in job.error


def test_a_long_job_keeps_its_lease_reports_progress_and_stops_when_withdrawn(worker, queue, settings):
    settings.JOB_LEASE_SECONDS = 2
    stopped = threading.Event()

    def work(run):
        try:
            for _ in range(3000):
                run.progress(0.25)
                time.sleep(0.02)
            run.finish()
        finally:
            stopped.set()

    job = queue(work)
    wait_for(job, lambda job: job.progress == 0.25)
    first_lease = job.lease_until
    wait_for(job, lambda job: job.lease_until > first_lease)
    withdraw(job, "No longer needed.")
    assert stopped.wait(30)
    job.refresh_from_db()
    assert (job.state, job.attempt, job.error) == ("failed", 1, "No longer needed.")
