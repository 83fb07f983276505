"""Deleting a stored cohort."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from accounts.audit import Action, record
from accounts.roles import Role, role_required
from knowledge.cohorts.stored import stored_cohorts

admins_only = role_required(Role.KNOWLEDGE_ADMIN)


@require_http_methods(["GET", "POST"])
@admins_only
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    cohort = get_object_or_404(stored_cohorts(), pk=pk)
    if request.method == "GET":
        return render(request, "cohorts/delete.html", {"cohort": cohort})
    cohort.delete()
    record(request, Action.ERASED, f"cohort:{pk}")
    messages.success(request, _("The cohort “%(name)s” is deleted.") % {"name": cohort.name})
    return redirect("cohorts:home")
