"""What the pages of all background analyses share."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from accounts.signed_in import user_of
from diagnosis.review.models import Analysis
from diagnosis.review.views import reviewers_only
from knowledge.jobs.polling import job_progress


def own_analyses(request: HttpRequest, **conditions: Any) -> QuerySet[Analysis]:
    return Analysis.objects.filter(reviewer=user_of(request), **conditions).select_related("job").defer("table")


def earlier(request: HttpRequest, kind: Analysis.Kind) -> QuerySet[Analysis]:
    """Return the reviewer's latest analyses of this kind."""
    return own_analyses(request, kind=kind, discarded=False).defer("result").order_by("-asked_at")[:10]


def unanswered(request: HttpRequest, analysis: Analysis) -> HttpResponse:
    """The page while there is no result: it is being worked out, it failed, or it was discarded."""
    # The page links to the form that asks the same again, so the stored question is turned back into its fields.
    question = analysis.question
    if analysis.kind == Analysis.Kind.REPLAY:
        sides = zip(("first", "second"), question.get("sides", ()), strict=False)
        question = {f"{side}_{name}": value for side, choice in sides for name, value in choice.items()}
    elif analysis.kind == Analysis.Kind.EVALUATION:
        question = {
            "mapping": question.get("mapping"),
            "repeats": question.get("repeats"),
            "no_ultrasound": bool(question.get("without")),
        }
    again = reverse(f"review:{analysis.kind}", query={name: value for name, value in question.items() if value})
    return render(request, "review/waiting.html", {"analysis": analysis, "again": again})


@reviewers_only
@require_GET
def progress(request: HttpRequest, pk: UUID) -> HttpResponse:
    job = get_object_or_404(own_analyses(request), pk=pk).job
    assert job
    return job_progress(request, job, _("Working on it"))
