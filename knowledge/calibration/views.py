"""The calibration pages."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from accounts.signed_in import user_of
from knowledge import versions
from knowledge.calibration import drift_monitor, first_setting, prior_draft
from knowledge.calibration.models import Watch
from knowledge.calibration.wording import watch_words
from knowledge.editing.models import Draft
from knowledge.editing.views.handling import for_admins, posted_number
from knowledge.errors import InputError
from knowledge.evaluation.drift import LEAST_OUTCOMES
from knowledge.jobs.polling import job_progress
from knowledge.models import Job


@for_admins("GET", "POST")
def home(request: HttpRequest) -> HttpResponse:
    live = versions.live()
    if request.method == "POST":
        return _pressed(request)
    prior, watches = live.base.prior_for(), Watch.objects.select_related("cohort").defer("cohort__packed")
    last, outdated = Job.objects.filter(kind=drift_monitor.JOB).order_by("pk").last(), drift_monitor.outdated()
    # A job's end reloads the page, so one that failed must not start the next.
    if outdated and not (last and last.error):
        last = drift_monitor.request_watch()
    context = {
        "prior": prior,
        "live": live.version,
        "unanswered": first_setting.unanswered(),
        "job": last,
        "outdated": outdated,
        "least": LEAST_OUTCOMES,
        "watches": [
            watch_words(watch, prior.prevalence)
            for watch in watches.filter(version=int(live.version)).order_by("foreign", "-source")
        ],
    }
    return render(request, "calibration/home.html", context)


def _pressed(request: HttpRequest) -> HttpResponse:
    """Do what a button asks: propose a prior, mark a cohort as foreign or as the site's own, or compare again."""
    verb, _colon, source = request.POST.get("do", "").partition(":")
    if verb not in ("propose", "foreign", "ours"):
        drift_monitor.request_watch()
    elif not (watch := Watch.objects.filter(source=source.replace("\0", ""))).exists():
        messages.error(request, _("That cohort is no longer stored. Choose again."))
    elif verb == "propose":
        job = prior_draft.start(source, despite_doubt="despite_doubt" in request.POST, by=user_of(request))
        return redirect("calibration:job", job.pk)
    else:
        watch.exclude(cohort=None).update(foreign=verb == "foreign")
    return redirect("calibration:home")


@for_admins("GET", "POST")
def setting(request: HttpRequest) -> HttpResponse:
    live, error = versions.live(), ""
    if request.method == "POST":
        try:
            if not (name := request.POST.get("setting")):
                raise InputError(_("Choose the one that comes nearest."))
            first_setting.answer(name, live=posted_number(request, "live"), by=user_of(request))
        except InputError as refusal:
            live, error = versions.live(), str(refusal)
        else:
            label = live.base.prior_for(name).label
            messages.success(request, _("The advice now starts from: %(setting)s") % {"setting": label})
            return redirect("calibration:home")
    priors = [live.base.prior_for(each.name) for each in live.base.settings]
    context = {"priors": priors, "live": live.version, "error": error, "default": live.base.default_setting}
    return render(request, "calibration/setting.html", context)


@for_admins("GET")
def job(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Job, pk=pk, kind__in=[prior_draft.JOB, drift_monitor.JOB])
    if request.headers.get("HX-Request"):
        return job_progress(request, found, _("Comparing outcomes with the advice"))
    if found.result:
        return redirect(Draft.objects.filter(pk=found.result["draft"]).only("pk").first() or "calibration:home")
    return render(request, "calibration/job.html", {"job": found})
