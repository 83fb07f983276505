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
    """A repeated question gets the job that is already running."""
    waiting = Analysis.objects.filter(_PENDING, reviewer=reviewer, kind=kind, discarded=False).defer("table")
    if earlier := next((analysis for analysis in waiting if analysis.question == question), None):
        return earlier
    analysis = Analysis(kind=kind, reviewer=reviewer, question=question, **more)
    analysis.job = enqueue(f"review_{kind}", analysis=str(analysis.pk))
    analysis.save()
    record(reviewer, Action.VIEWED, str(analysis))
    return analysis


def asked_in(run: Run) -> Analysis:
    analysis = Analysis.objects.filter(pk=run.input["analysis"], discarded=False).first()
    if analysis is None:
        run.finish()
        raise Superseded
    return analysis


@contextmanager
def answering(run: Run, result: Any) -> Iterator[bool]:
    """Stores the result unless a case was withdrawn meanwhile, and says whether it did."""
    with run.finishing():
        wanted = Analysis.objects.filter(pk=run.input["analysis"], discarded=False)
        yield bool(wanted.update(result=json.dumps(result), table=None))


def discard_results(**signal: Any) -> None:
    """A case was taken out of review or erased, and nothing derived from it may stay."""
    Analysis.objects.filter(of_archive=True, discarded=False).update(discarded=True, result="")
    ChangedAdvice.objects.all().delete()


def purge() -> None:
    Analysis.objects.filter(asked_at__lt=timezone.now() - KEPT_FOR).delete()
    # A failed job's message may quote cells of an uploaded table.
    Job.objects.filter(kind__startswith="review_").exclude(pk__in=Analysis.objects.values("job")).delete()
    Analysis.objects.filter(table__isnull=False).exclude(_PENDING).update(table=None)
