from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_POST

from accounts.outdated import explains_absence
from accounts.roles import Role, role_required
from accounts.signed_in import user_of
from diagnosis.records.privacy import unsaved
from diagnosis.records.views import physicians_only


@role_required(Role.PHYSICIAN, Role.REVIEWER)
@require_GET
def resume(request: HttpRequest, pk: UUID) -> HttpResponse:
    form = unsaved.claim(request, pk)
    if form is None:
        return render(request, "records/privacy/nothing_unsaved.html", status=404)
    return redirect(f"{form.path}?unsaved={form.pk}")


@physicians_only
@require_POST
@explains_absence(gettext_lazy("This form was saved or discarded already."), "records:home")
def discard(request: HttpRequest, pk: UUID) -> HttpResponse:
    get_object_or_404(unsaved.waiting_for(user_of(request)), pk=pk).delete()
    return redirect("records:home")
