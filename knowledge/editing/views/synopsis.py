"""The pathway on one page: of the live version for whoever may use the calculator, and of any version or draft."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from accounts.policy import open_unless_site_requires_sign_in
from knowledge import versions
from knowledge.changes.checks import StoredCheck
from knowledge.editing.models import Draft, Publication
from knowledge.editing.views.handling import in_workspace, page
from knowledge.editing.workspace import Workspace
from knowledge.synopsis.outline import outline
from knowledge.synopsis.threshold_table import threshold_table


@open_unless_site_requires_sign_in
@require_GET
def live(request: HttpRequest) -> HttpResponse:
    return render(request, "synopsis/live.html", _context(Workspace.find("versions", int(versions.live().version))))


@in_workspace("GET")
def in_editor(request: HttpRequest, space: Workspace) -> HttpResponse:
    return page(request, space, "parts/synopsis", "synopsis", **_context(space))


def _context(space: Workspace) -> dict[str, Any]:
    stored, earlier, notice = space.stored, None, ""
    if isinstance(stored, Draft):
        earlier, edition, broken = versions.load(stored.based_on_id), space.title, stored.fit_report.broken
        message = _("This draft is not live. What differs from version %(number)d is marked.")
        notice = message % {"number": stored.based_on_id}
    else:
        edition = f"{space.title}, {date_format(timezone.localtime(stored.published_at), 'DATE_FORMAT')}"
        publication = Publication.objects.filter(version=stored).first() or Publication()
        broken = [StoredCheck(**check) for check in publication.broken_checks]
    if any(check.name.startswith("law:") for check in broken):
        notice = " ".join([notice, _("A law is broken for some patients. See under Laws.")]).strip()
    return {
        "edition": edition,
        "notice": notice,
        "costs": space.base.cost_matrix(),
        "outline": outline(space.base, earlier.base if earlier else None),
        "thresholds": space.knowledge and threshold_table(space.knowledge, earlier),
        "overridden": [check.read() for check in broken if check.name.startswith("law:")],
    }
