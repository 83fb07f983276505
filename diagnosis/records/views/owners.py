from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from accounts.audit import Action, record
from accounts.roles import Role, role_required
from accounts.signed_in import user_of
from diagnosis.records.errors import Refused
from diagnosis.records.lookup.board import board_of
from diagnosis.records.models import Patient
from diagnosis.records.ownership import own_patient
from diagnosis.records.sharing import handover
from diagnosis.records.sharing_forms import HandoverForm, ReassignmentForm, ShiftForm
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
@form_methods
def shift(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    rows = [row for row in board_of(user) if row.owner == user]
    form = ShiftForm(request.POST or None, user, rows)
    if form.is_valid():
        try:
            patients = Patient.objects.filter(pk__in=form.cleaned_data["patients"])
            handover.offer_all(user, patients, form.cleaned_data["recipient"])
            return redirect("records:board")
        except Refused as error:
            form.refuse(error)
    record(request, Action.VIEWED, "board")
    ticked = set(form["patients"].value() or ())
    context = {"form": form, "rows": [(row, str(row.patient) in ticked) for row in rows], "now": timezone.now()}
    return render(request, "records/board/shift.html", context)


@physicians_only
@require_POST
def take_back(request: HttpRequest) -> HttpResponse:
    asked = _patients_in(request)
    kept = handover.take_back_all(user_of(request), asked)
    if kept:
        messages.success(request, _("The hand-over is cancelled."))
    if len(kept) < len(asked):
        messages.warning(request, _("At least one patient is no longer yours: your colleague has accepted already."))
    return redirect("records:board")


@physicians_only
@require_POST
def answer(request: HttpRequest) -> HttpResponse:
    """The form names the patients that it showed, so that nobody accepts one who was offered since."""
    accept, asked = "decline" not in request.POST, _patients_in(request)
    count = len(handover.answer_all(user_of(request), asked, accept=accept))
    if count:
        accepted = ngettext("%(count)d patient is now yours.", "%(count)d patients are now yours.", count)
        messages.success(request, accepted % {"count": count} if accept else _("The hand-over is declined."))
    if count < len(asked):
        messages.warning(request, _("At least one offer is no longer open. It was cancelled or answered already."))
    return redirect("records:board")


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


def _patients_in(request: HttpRequest) -> set[UUID]:
    try:
        return set(map(UUID, request.POST.getlist("patient")))
    except ValueError:
        raise Http404 from None
