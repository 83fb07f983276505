"""For a load balancer or a monitor."""

from datetime import timedelta

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import resolve
from django.utils import timezone
from django.views.decorators.http import require_safe

from knowledge import versions
from knowledge.jobs.running import unattended
from lexmed.middleware import Handler

OVERDUE = timedelta(minutes=2)
PROBES = ("/healthz", "/readyz")


def answer_probes(get_response: Handler) -> Handler:
    """A load balancer calls each host by its address, which the check of the host name would refuse."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info not in PROBES:
            return get_response(request)
        request.resolver_match = resolve(request.path_info)
        return request.resolver_match.func(request)

    return middleware


@login_not_required
@require_safe
def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"alive": True})


@login_not_required
@require_safe
def ready(request: HttpRequest) -> JsonResponse:
    """Ready means able to advise and save, which needs no broker and no worker. Their absence shows as overdue jobs."""
    try:
        version = versions.live().version
        overdue = unattended().filter(created_at__lt=timezone.now() - OVERDUE).count()
    except (DatabaseError, InterfaceError):
        return JsonResponse({"ready": False, "waiting_for": "database"}, status=503)
    except versions.NothingPublished:
        return JsonResponse({"ready": False, "waiting_for": "knowledge"}, status=503)
    return JsonResponse({"ready": True, "knowledge": int(version), "overdue_jobs": overdue})
