"""Claiming a job and running it, in a Celery worker or in a thread of the web process."""

import logging

from celery import shared_task
from django.db import connection, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now
from django.utils import translation
from django.utils.translation import gettext as _

from knowledge.errors import InputError
from knowledge.jobs.kinds import KINDS
from knowledge.jobs.run import Run, Superseded, lease
from knowledge.models import Job

MAX_ATTEMPTS = 4

logger = logging.getLogger(__name__)


def unattended() -> QuerySet[Job]:
    """Jobs that nobody is working on. Leases go by the database's clock, which all hosts share."""
    return Job.objects.filter(Q(state=Job.State.QUEUED) | Q(state=Job.State.RUNNING, lease_until__lt=Now()))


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
    with translation.override(job.language), run.leased():
        try:
            KINDS[job.kind](run)
            if not run.finished:
                run.finish()
            logger.info("Job %s is done, at attempt %d", job, job.attempt)
        except Superseded:
            logger.info("Job %s is no longer this worker's", job)
        except InputError as error:
            run.fail(str(error))
        except Exception:
            logger.exception("Job %s failed", job)
            # If the database went away the job is not at fault: its lease runs out and it is taken up again.
            if connection.connection is not None and connection.is_usable():
                run.fail(_("The work failed unexpectedly. The server's log has the details."))


def give_up_on_exhausted() -> None:
    for job in unattended().filter(attempt__gte=MAX_ATTEMPTS).only("language"):
        with translation.override(job.language):
            message = _("The work was interrupted %(count)d times and was given up.") % {"count": MAX_ATTEMPTS}
        unattended().filter(pk=job.pk).update(state=Job.State.FAILED, error=message, finished_at=Now())
