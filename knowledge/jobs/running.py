"""One attempt at a job: claim the row, keep its lease alive, and finish only if it is still ours."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from celery import shared_task
from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now
from django.utils import translation
from django.utils.translation import gettext as _

from knowledge.errors import InputError
from knowledge.jobs.kinds import KINDS
from knowledge.models import Job

MAX_ATTEMPTS = 4

logger = logging.getLogger(__name__)


class Superseded(Exception):
    """The job was withdrawn, or handed to another worker after this one fell silent."""


def lease() -> timedelta:
    return timedelta(seconds=settings.JOB_LEASE_SECONDS)


def unattended() -> QuerySet[Job]:
    """Jobs that nobody is working on. Leases go by the database's clock, which all hosts share."""
    return Job.objects.filter(Q(state=Job.State.QUEUED) | Q(state=Job.State.RUNNING, lease_until__lt=Now()))


class Run:
    """What a kind of job is handed. It may be run more than once, so it writes only inside `finishing`."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.input: dict[str, Any] = job.input
        self.finished = False
        self._share = 0.0
        self._superseded = False

    def progress(self, share: float) -> None:
        if self._superseded:
            raise Superseded
        self._share = share

    @contextmanager
    def finishing(self, result: Any = None) -> Iterator[None]:
        """A transaction that commits the work together with the job's end, or neither."""
        with transaction.atomic():
            if not self._row().update(state=Job.State.DONE, progress=1, result=result, finished_at=Now()):
                raise Superseded
            yield
        self.finished = True

    def finish(self, result: Any = None) -> None:
        with self.finishing(result):
            pass

    def _fail(self, message: str) -> None:
        self._row().update(state=Job.State.FAILED, error=message, finished_at=Now())

    def _row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, attempt=self.job.attempt)

    @contextmanager
    def _leased(self) -> Iterator[None]:
        over = threading.Event()

        def renew() -> None:
            while not over.wait(min(0.5, settings.JOB_LEASE_SECONDS / 4)):
                try:
                    self._superseded = not self._row().update(lease_until=Now() + lease(), progress=self._share)
                except (DatabaseError, InterfaceError):
                    connection.close()
            connection.close()

        threading.Thread(target=renew, name=f"lease-{self.job.pk}", daemon=True).start()
        try:
            yield
        finally:
            over.set()


def _claim(job_id: int) -> Job | None:
    with transaction.atomic():
        claimed = (
            unattended()
            .filter(pk=job_id, attempt__lt=MAX_ATTEMPTS)
            .update(state=Job.State.RUNNING, attempt=F("attempt") + 1, lease_until=Now() + lease(), sent_at=None)
        )
        return Job.objects.get(pk=job_id) if claimed else None


@shared_task(name="lexmed.run_job")
def run_job(job_id: int) -> None:
    job = _claim(job_id)
    if job is None:
        return
    run = Run(job)
    with translation.override(job.language), run._leased():
        try:
            KINDS[job.kind](run)
            if not run.finished:
                run.finish()
            logger.info("Job %s is done, at attempt %d", job, job.attempt)
        except Superseded:
            logger.info("Job %s is no longer this worker's", job)
        except InputError as error:
            run._fail(str(error))
        except Exception:
            logger.exception("Job %s failed", job)
            # If the database went away the job is not at fault: its lease runs out and it is taken up again.
            if connection.connection is not None and connection.is_usable():
                run._fail(_("The work failed unexpectedly. The server's log has the details."))


def give_up_on_exhausted() -> None:
    for job in unattended().filter(attempt__gte=MAX_ATTEMPTS).only("language"):
        with translation.override(job.language):
            message = _("The work was interrupted %(count)d times and was given up.") % {"count": MAX_ATTEMPTS}
        unattended().filter(pk=job.pk).update(state=Job.State.FAILED, error=message, finished_at=Now())
