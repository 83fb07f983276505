"""One attempt at a job: keep its lease alive, and finish only if it is still ours."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from knowledge.models import Job


class Superseded(Exception):
    """The job was withdrawn, or handed to another worker after this one fell silent."""


def lease() -> timedelta:
    return timedelta(seconds=settings.JOB_LEASE_SECONDS)


class Run:
    """One attempt at a job, which the job's function is given.

    A job may be attempted more than once, so its function must write to the database only inside `finishing`.
    """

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
        """Open a transaction that marks the job as done, so that its results and its end are committed together."""
        with transaction.atomic():
            if not self._row().update(state=Job.State.DONE, progress=1, result=result, finished_at=Now()):
                raise Superseded
            yield
        self.finished = True

    def finish(self, result: Any = None) -> None:
        with self.finishing(result):
            pass

    def fail(self, message: str) -> None:
        self._row().update(state=Job.State.FAILED, error=message, finished_at=Now())

    def _row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, attempt=self.job.attempt)

    def renew(self) -> None:
        """Extend the lease, store the progress, and learn whether the job is still wanted."""
        self._superseded = not self._row().update(lease_until=Now() + lease(), progress=self._share)

    @contextmanager
    def leased(self) -> Iterator[None]:
        over = threading.Event()

        def keep_renewing() -> None:
            while not over.wait(min(0.5, settings.JOB_LEASE_SECONDS / 4)):
                try:
                    self.renew()
                except (DatabaseError, InterfaceError):
                    connection.close()
            connection.close()

        threading.Thread(target=keep_renewing, name=f"lease-{self.job.pk}", daemon=True).start()
        try:
            yield
        finally:
            over.set()
