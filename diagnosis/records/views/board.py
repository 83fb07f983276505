"""The board, and its view for a wall screen."""

from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from accounts.audit import Action, record
from accounts.models import User
from accounts.roles import Role, has_role
from accounts.signed_in import user_of
from diagnosis.records.lookup.board import Row, board_of
from diagnosis.records.models import Stage
from diagnosis.records.views import physicians_only

WALL_LASTS = timedelta(days=7)
_WALL = "wall"
_ANY = str(UUID(int=0))
"""A placeholder for the id in a reversed URL."""


class Links(NamedTuple):
    patient: str
    next_step: str
    next_label: str
    departure: str


@physicians_only
@require_GET
def board(request: HttpRequest) -> HttpResponse:
    rows = board_of(user_of(request))
    context = _context(request, user_of(request), rows, "board") | {"rows": zip(rows, _links(rows), strict=True)}
    return render(request, f"records/board/{'_live' if _is_refresh(request) else 'board'}.html", context)


@login_not_required
@require_GET
def wall(request: HttpRequest) -> HttpResponse:
    user = user_of(request) if request.user.is_authenticated else _wall_physician(request)
    if user is None:
        return redirect_to_login(request.path)
    if not has_role(user, Role.PHYSICIAN):
        raise PermissionDenied
    rows = board_of(user)
    context = _context(request, user, rows, "wall") | {"rows": [(row, None) for row in rows], "wall": True}
    return render(request, f"records/board/{'_live' if _is_refresh(request) else 'wall'}.html", context)


@physicians_only
@require_POST
def leave_on_wall(request: HttpRequest) -> HttpResponse:
    """Sign out, so that a screen which nobody attends opens the wall view and nothing else."""
    user = user_of(request)
    record(user, Action.WALL_STARTED, user.reference)
    logout(request)
    request.session[_WALL] = [user.pk, user.get_session_auth_hash()]
    request.session.set_expiry(timezone.now() + WALL_LASTS)
    return redirect("records:wall")


def _wall_physician(request: HttpRequest) -> User | None:
    """Return the physician who left this screen on the wall view. A new password or a deactivation ends that."""
    pk, credentials = request.session.get(_WALL, (0, ""))
    user = User.objects.filter(pk=pk).first()
    return user if user and user.get_session_auth_hash() == credentials else None


def _is_refresh(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def _context(request: HttpRequest, user: User, rows: list[Row], subject: str) -> dict[str, Any]:
    # A refresh is audited only if it shows other patients, or one screen would write 3,000 entries a day.
    shown = f"{sum(row.episode.int for row in rows):x}"
    if not (_is_refresh(request) and request.GET.get("shown") == shown):
        record(user, Action.VIEWED, subject)
    tones = [row.tone for row in rows]
    counts = {"total": len(rows), "alarms": tones.count("error"), "overdue": tones.count("warning")}
    return {**counts, "shown": shown, "now": timezone.now()}


def _links(rows: list[Row]) -> list[Links]:
    """Each URL is reversed once, since doing so for every row would take longer than all the rest."""
    names = ("patient", "add_results", "examination", "re_examine", "departure")
    patient, results, examination, again, departure = (reverse(f"records:{name}", args=[_ANY]) for name in names)
    decide = examination, _("Decide")
    steps: dict[str, tuple[str, str]] = {
        Stage.TEST: (results, _("Add results")),
        Stage.DECISION: decide,
        Stage.REVIEW: decide,
    }
    re_examine = again, _("Re-examine")
    links = []
    for row in rows:
        address, label = steps.get(row.stage, re_examine)
        next_step = address.replace(_ANY, str(row.latest if row.stage in steps else row.episode))
        links.append(
            Links(patient.replace(_ANY, str(row.patient)), next_step, label, departure.replace(_ANY, str(row.episode)))
        )
    return links
