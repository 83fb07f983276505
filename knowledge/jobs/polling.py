from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from knowledge.models import Job


def job_progress(request: HttpRequest, job: Job, label: str) -> HttpResponse:
    """The answer to a poll from `parts/job.html`: the bar again, or a reload of the page once the job has ended."""
    if not job.pending:
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    return render(request, "parts/job.html", {"job": job, "label": label, "url": request.get_full_path()})
