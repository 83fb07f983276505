from typing import Any

from django.db import transaction
from django.db.models.functions import Now

from knowledge import i18n
from knowledge.jobs.dispatcher import dispatcher
from knowledge.models import Job


def enqueue(kind: str, **input: Any) -> Job:
    """Queue work, which starts once the surrounding transaction commits. The input holds ids, not patients."""
    job = Job.objects.create(kind=kind, input=input, language=i18n.language())
    transaction.on_commit(dispatcher.wake)
    return job


def withdraw(job: Job, reason: str) -> None:
    """Stop work that is no longer wanted. A worker notices at its next report of progress, and stores nothing."""
    pending = Job.objects.filter(pk=job.pk, state__in=Job.PENDING)
    pending.update(state=Job.State.FAILED, error=reason, finished_at=Now())
