"""The probes `/healthz` and `/readyz`, for a load balancer or a monitor."""

from datetime import timedelta
from pathlib import Path
from shutil import disk_usage
from tempfile import TemporaryFile

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import resolve
from django.utils import timezone
from django.views.decorators.http import require_safe

from knowledge import versions
from knowledge.jobs.running import unattended
from lexmed.middleware import Handler

OVERDUE = timedelta(minutes=2)
LEAST_FREE_BYTES = 4_000_000  # what SQLite lets its write-ahead log grow to
PROBES = ("/healthz", "/readyz")


def answer_probes(get_response: Handler) -> Handler:
    """Return middleware that answers the probes before the host name is checked.

    A load balancer calls each host by its IP address, which that check would refuse.
    """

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
    if _disk_is_full():
        return JsonResponse({"ready": False, "waiting_for": "disk"}, status=503)
    try:
        version = versions.live().version
        overdue = unattended().filter(created_at__lt=timezone.now() - OVERDUE).count()
    except (DatabaseError, InterfaceError):
        return JsonResponse({"ready": False, "waiting_for": "database"}, status=503)
    except versions.NothingPublished:
        return JsonResponse({"ready": False, "waiting_for": "knowledge"}, status=503)
    return JsonResponse({"ready": True, "knowledge": int(version), "overdue_jobs": overdue})


def _disk_is_full() -> bool:
    """Return whether SQLite's disk is full. PostgreSQL's disk is on its own host and cannot be checked from here."""
    if connection.vendor != "sqlite":
        return False
    folder = Path(connection.settings_dict["NAME"]).parent
    try:
        # A quota shows only in a write.
        with TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(bytes(4096))
        return disk_usage(folder).free < LEAST_FREE_BYTES
    except OSError:
        return True
