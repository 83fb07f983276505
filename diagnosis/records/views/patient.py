from dataclasses import asdict
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET

from accounts.audit import Action, record
from accounts.outdated import explains_absence
from accounts.signed_in import user_of
from diagnosis.records.course.chart import plot
from diagnosis.records.course.timeline import courses_of, courses_shown
from diagnosis.records.errors import ChangedMeanwhile, Refused
from diagnosis.records.forms import DetailsForm, ErasureForm
from diagnosis.records.models import Handover
from diagnosis.records.ownership import own_patient, visible_patient
from diagnosis.records.patients import Identity, change_identity
from diagnosis.records.privacy.erasure import erase_patient
from diagnosis.records.privacy.unsaved import keeps_input, sent
from diagnosis.records.views import form_methods, physicians_only


@physicians_only
@require_GET
def show(request: HttpRequest, pk: UUID) -> HttpResponse:
    user = user_of(request)
    patient = visible_patient(user, pk)
    record(request, Action.VIEWED, str(patient))
    courses, is_owner = courses_of(patient, user), patient.owner_id == user.pk
    if is_owner:
        courses_shown.send(None, patient=patient)
    examinations = [step.examination.present for course in reversed(courses) for step in course.steps]
    context = {
        "patient": patient,
        "is_owner": is_owner,
        "courses": courses,
        "chart": plot(examinations) if len(examinations) > 1 else None,
        "offer": Handover.objects.filter(patient=patient).select_related("recipient").first(),
        "offered": [patient],
        "transfers": patient.transfers.select_related("giver", "recipient", "manager"),
    }
    return render(request, "records/patient.html", context)


@physicians_only
@form_methods
@keeps_input
def details(request: HttpRequest, pk: UUID) -> HttpResponse:
    user = user_of(request)
    patient = own_patient(user, pk)
    form = DetailsForm(sent(request), initial={**asdict(Identity.of(patient)), "revision": patient.revision})
    if request.method == "POST" and form.is_valid():
        try:
            change_identity(user, patient, form.identity, revision=form.cleaned_data["revision"])
            return redirect(patient)
        except Refused as error:
            form.refuse(error)
            if isinstance(error, ChangedMeanwhile):
                form.resend_with("revision", patient.revision)
    record(request, Action.VIEWED, str(patient))
    return render(request, "records/details.html", {"patient": patient, "form": form})


@physicians_only
@form_methods
@explains_absence(gettext_lazy("This patient was handed over or erased."), "records:home")
def erase(request: HttpRequest, pk: UUID) -> HttpResponse:
    patient = own_patient(user_of(request), pk)
    form = ErasureForm(request.POST or None)
    if form.is_valid():
        erase_patient(user_of(request), patient)
        messages.success(request, _("The patient is erased."))
        return redirect("records:home")
    record(request, Action.VIEWED, str(patient))
    return render(request, "records/privacy/erase.html", {"patient": patient, "form": form})
