from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext
from django.views.decorators.http import require_POST

from accounts.audit import Action, record
from accounts.outdated import explains_absence
from accounts.roles import Role, role_required
from accounts.signed_in import user_of
from diagnosis.records.errors import Refused
from diagnosis.records.forms import HandoverForm, ReassignmentForm
from diagnosis.records.ownership import own_patient
from diagnosis.records.sharing import handover
from diagnosis.records.views import form_methods, physicians_only


@physicians_only
@form_methods
def hand_over(request: HttpRequest, pk: UUID) -> HttpResponse:
    user = user_of(request)
    patient = own_patient(user, pk)
    form = HandoverForm(request.POST or None, user)
    if form.is_valid():
        try:
            handover.offer(user, patient, form.cleaned_data["recipient"])
            return redirect(patient)
        except Refused as error:
            form.refuse(error)
    record(request, Action.VIEWED, str(patient))
    return render(request, "records/sharing/hand_over.html", {"patient": patient, "form": form})


@physicians_only
@require_POST
@explains_absence(gettext_lazy("The patient is no longer yours: your colleague has accepted already."), "records:home")
def take_back(request: HttpRequest, pk: UUID) -> HttpResponse:
    patient = own_patient(user_of(request), pk)
    handover.take_back(user_of(request), patient)
    messages.success(request, _("The hand-over is cancelled."))
    return redirect(patient)


@physicians_only
@require_POST
@explains_absence(gettext_lazy("This offer is no longer open. It was cancelled or answered already."), "records:home")
def answer(request: HttpRequest, pk: UUID) -> HttpResponse:
    accept = "decline" not in request.POST
    patient = handover.answer(user_of(request), pk, accept=accept)
    messages.success(request, _("The patient is now yours.") if accept else _("The hand-over is declined."))
    return redirect(patient if accept else "records:home")


@role_required(Role.ACCOUNT_MANAGER)
@form_methods
def reassign(request: HttpRequest) -> HttpResponse:
    form = ReassignmentForm(request.POST or None, user_of(request))
    if form.is_valid():
        try:
            moved = handover.reassign(user_of(request), **form.cleaned_data)
            done = ngettext("%(count)d patient was reassigned.", "%(count)d patients were reassigned.", moved)
            messages.success(request, done % {"count": moved})
            return redirect("records:reassign")
        except Refused as error:
            form.refuse(error)
    return render(
        request,
        "records/sharing/reassign.html",
        {"form": form, "departed": handover.departed().select_related("deputy")},
    )
