"""Reading the audit log: all of it for account managers, and one's own account for everyone."""

from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from accounts.audit import Action, label_of
from accounts.forms import AuditFilter
from accounts.models import AuditEntry
from accounts.policy import current_policy, has_second_factor
from accounts.roles import Role, role_required
from accounts.signed_in import user_of

PAGE = 100
_FILTERS = {
    "actor": "actor",
    "action": "action",
    "since": "at__date__gte",
    "until": "at__date__lte",
    "before": "pk__lt",
}
_CHANGES_OF_ACCESS = (
    Action.RESET_ISSUED,
    Action.RESET_USED,
    Action.PASSWORD_CHANGED,
    Action.TWO_FACTOR_CHANGED,
    Action.ARCHIVE_CODE_MADE,
    Action.ARCHIVE_REOPENED,
    Action.DEPUTY_NAMED,
    Action.SSO_CHANGED,
    Action.TOKEN_ISSUED,
    Action.TOKEN_REVOKED,
    Action.DEACTIVATED,
    Action.REACTIVATED,
    Action.ROLES_CHANGED,
    Action.REASSIGNED,
    Action.MEMBER_ADDED,
    Action.MEMBER_REMOVED,
    Action.WALL_STARTED,
)


@role_required(Role.ACCOUNT_MANAGER)
@require_GET
def audit_log(request: HttpRequest) -> HttpResponse:
    form = AuditFilter(request.GET)
    entries = AuditEntry.objects.none()
    if form.is_valid():
        entries = AuditEntry.objects.filter(**{_FILTERS[name]: v for name, v in form.cleaned_data.items() if v})
    return render(request, "accounts/audit.html", {"form": form, **_page(entries)})


@require_GET
def profile(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    about = Q(subject=user.reference) | Q(subject__startswith=f"{user.reference} ")
    entries = AuditEntry.objects.filter(Q(actor=user) | about)
    before = request.GET.get("before", "")
    # A number of 19 digits or more may not fit the database's integers.
    if before.isdecimal() and len(before) < 19:
        entries = entries.filter(pk__lt=before)
    context = {
        "two_factor": has_second_factor(user),
        "policy": current_policy(),
        # These are listed apart, so that no amount of activity pushes a reset out of sight.
        "changes": _page(AuditEntry.objects.filter(about, action__in=_CHANGES_OF_ACCESS))["entries"],
        **_page(entries),
    }
    return render(request, "accounts/profile.html", context)


def _page(entries: QuerySet[AuditEntry]) -> dict[str, Any]:
    found = list(entries.select_related("actor").order_by("-pk")[: PAGE + 1])
    older = str(found[PAGE - 1].pk) if len(found) > PAGE else ""
    return {"entries": [(entry, label_of(entry)) for entry in found[:PAGE]], "older": older}
