"""Work that reads many cases, and so runs in the background."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.review.models import Analysis, ChangedAdvice
from knowledge.jobs.queue import enqueue
from knowledge.jobs.running import Run, Superseded
from knowledge.models import Job

KEPT_FOR = timedelta(days=30)
_PENDING = Q(job__state__in=Job.PENDING)


@transaction.atomic
def ask(reviewer: User, kind: Analysis.Kind, question: dict[str, Any], **more: Any) -> Analysis:
    """Start an analysis in the background. If the reviewer is already waiting for the same one, return that."""
    waiting = Analysis.objects.filter(_PENDING, reviewer=reviewer, kind=kind, discarded=False).defer("table")
    if earlier := next((analysis for analysis in waiting if analysis.question == question), None):
        return earlier
    analysis = Analysis(kind=kind, reviewer=reviewer, question=question, **more)
    analysis.job = enqueue(f"review_{kind}", analysis=str(analysis.pk))
    analysis.save()
    record(reviewer, Action.VIEWED, str(analysis))
    return analysis


def asked_in(run: Run) -> Analysis:
    """Return the analysis that the job is to answer. If it was discarded or deleted meanwhile, end the job."""
    analysis = Analysis.objects.filter(pk=run.input["analysis"], discarded=False).first()
    if analysis is None:
        run.finish()
        raise Superseded
    return analysis


@contextmanager
def answering(run: Run, result: Any) -> Iterator[bool]:
    """Store the result and finish the job, in one transaction with the body of the `with` statement.

    It yields False, and stores nothing, if the analysis was discarded while the job ran.
    """
    with run.finishing():
        wanted = Analysis.objects.filter(pk=run.input["analysis"], discarded=False)
        yield bool(wanted.update(result=json.dumps(result), table=None))


def discard_results(**signal: Any) -> None:
    """Discard every result that rests on the archive, since one of its cases was taken out of review or erased."""
    Analysis.objects.filter(of_archive=True, discarded=False).update(discarded=True, result="")
    ChangedAdvice.objects.all().delete()


def purge() -> None:
    """Delete old analyses with their jobs, and every uploaded table that no job is still waiting to read."""
    Analysis.objects.filter(asked_at__lt=timezone.now() - KEPT_FOR).delete()
    # A failed job's message may quote cells of an uploaded table.
    Job.objects.filter(kind__startswith="review_").exclude(pk__in=Analysis.objects.values("job")).delete()
    Analysis.objects.filter(table__isnull=False).exclude(_PENDING).update(table=None)
