"""A thread in each web process that gets unattended jobs to a worker.

With a broker it sends them to Celery, and again when nobody has taken them up; without one it runs the same task
itself. Requests only write the row, so a broker that is down never holds one up.
"""

import logging
import threading
import time

from django.conf import settings
from django.db import close_old_connections, connection
from django.db.models import Q
from django.db.models.functions import Now

from knowledge.jobs.kinds import CHORES
from knowledge.jobs.run import lease
from knowledge.jobs.running import give_up_on_exhausted, run_job, unattended
from knowledge.models import Job

SWEEP_SECONDS = 1.0
CHORE_SECONDS = 3600
# More than one, so that counting a large cohort does not hold up the check of a draft.
EMBEDDED_WORKERS = 2

logger = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self) -> None:
        self._wake = threading.Event()
        self._stopping = False
        self._thread: threading.Thread | None = None
        self._workers: dict[int, threading.Thread] = {}

    def start(self) -> None:
        if self._thread is None:
            self._stopping = False
            self._thread = threading.Thread(target=self._loop, name="dispatcher", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """Wait for the work in hand and start no more."""
        if self._thread is not None:
            self._stopping = True
            self.wake()
            self._thread.join()
            self._thread = None
            for worker in self._workers.values():
                worker.join()

    def wake(self) -> None:
        self._wake.set()

    def _loop(self) -> None:
        next_chores = time.monotonic()
        troubled = False
        while not self._stopping:
            self._wake.clear()
            try:
                close_old_connections()
                # Chores come before the sweep, which fails while the broker is down.
                # Some of them must delete patients' data on time.
                if time.monotonic() >= next_chores:
                    next_chores = time.monotonic() + CHORE_SECONDS
                    for chore in CHORES:
                        chore()
                self._sweep()
                troubled = False
            except Exception:
                # An outage of the broker or the database is logged once, and not every second.
                if not troubled:
                    logger.exception("Jobs cannot be handed out; they wait")
                troubled = True
            self._wake.wait(SWEEP_SECONDS)
        connection.close()

    def _sweep(self) -> None:
        """Send the jobs that nobody works on to the broker or, without one, start threads for them."""
        give_up_on_exhausted()
        if settings.CELERY_BROKER_URL:
            due = unattended().filter(Q(sent_at=None) | Q(sent_at__lt=Now() - lease()))
            for job_id in due.order_by("pk").values_list("pk", flat=True):
                run_job.apply_async((job_id,), retry=False)
                Job.objects.filter(pk=job_id).update(sent_at=Now())
            return
        self._workers = {job_id: worker for job_id, worker in self._workers.items() if worker.is_alive()}
        waiting = unattended().exclude(pk__in=self._workers).order_by("pk").values_list("pk", flat=True)
        for job_id in waiting[: EMBEDDED_WORKERS - len(self._workers)]:
            self._workers[job_id] = threading.Thread(target=self._work, args=(job_id,), daemon=True)
            self._workers[job_id].start()

    def _work(self, job_id: int) -> None:
        try:
            run_job.apply((job_id,))
        finally:
            connection.close()


dispatcher = Dispatcher()
