"""The list of cohorts, and the one action that learns from them."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from django.views.decorators.http import require_GET, require_http_methods

from accounts.signed_in import user_of
from knowledge import versions
from knowledge.cohorts import pooling, released_cases, uploads
from knowledge.cohorts.stored import CohortGone
from knowledge.cohorts.views import admins_only
from knowledge.editing import drafts, learning
from knowledge.editing.models import Draft
from knowledge.jobs.polling import job_progress
from knowledge.models import Job

LEFT_OUT = gettext_noop(
    "This site's patients are left out: cases were corrected or withdrawn since they were last counted, and fresh "
    "counts could show a single patient. They return with enough new cases of the outcomes concerned."
)


@require_http_methods(["GET", "POST"])
@admins_only
def home(request: HttpRequest) -> HttpResponse:
    admin, draft = user_of(request), _draft(request)
    base = drafts.base_of(draft) if draft else versions.live().base
    if request.method == "POST":
        try:
            job = learning.start(base, request.POST.getlist("cohort"), "local" in request.POST, draft, admin)
        except CohortGone as error:
            messages.error(request, str(error))
            return redirect(request.get_full_path())
        return redirect("cohorts:pooling", job.pk)
    context = {
        "entries": pooling.entries(base),
        "uploads": uploads.uploads_of(admin).defer("survey", "report"),
        "local": released_cases.standing(base.catalogue),
        "left_out": _(LEFT_OUT),
        "step": released_cases.STEP,
        "per_outcome": released_cases.PER_OUTCOME,
        "draft": draft,
    }
    return render(request, "cohorts/home.html", context)


def _draft(request: HttpRequest) -> Draft | None:
    """Return the draft that is to be recounted because its bands have changed, or None if the URL names none."""
    number = request.GET.get("draft")
    if number is None:
        return None
    if not (number.isdecimal() and len(number) < 18):
        raise Http404
    return get_object_or_404(drafts.open_drafts(), pk=int(number))


def _own_job(request: HttpRequest, pk: int) -> Job:
    return get_object_or_404(Job, pk=pk, kind=learning.JOB, input__by=request.user.pk)


@require_GET
@admins_only
def pooling_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = _own_job(request, pk)
    if job.result:
        if job.result.get("local_left_out"):
            messages.warning(request, _(LEFT_OUT))
        return redirect(Draft.objects.filter(pk=job.result["draft"]).only("pk").first() or "cohorts:home")
    return render(request, "cohorts/pooling.html", {"job": job})


@require_GET
@admins_only
def pooling_progress(request: HttpRequest, pk: int) -> HttpResponse:
    return job_progress(request, _own_job(request, pk), _("Counting and inducing rules"))
