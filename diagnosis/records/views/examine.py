"""The findings form, for each kind of examination that can be saved."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.signed_in import user_of
from diagnosis.calculator.entry import Entry
from diagnosis.calculator.page import calculator_context
from diagnosis.records.course import prefill
from diagnosis.records.course.examinations import (
    AddedResults,
    Correction,
    Submission,
    Target,
    save_examination,
    saved_before,
)
from diagnosis.records.errors import AlreadyKnown, Outdated, Refused
from diagnosis.records.findings import left_out_by
from diagnosis.records.forms import SaveForm
from diagnosis.records.models import Episode, Examination, Patient
from diagnosis.records.ownership import own_episode, own_examination, own_patient
from diagnosis.records.patients import Identity
from diagnosis.records.privacy.unsaved import SENT_AT, keeps_input, sent, stamp_in
from diagnosis.records.views import form_methods, physicians_only
from knowledge import versions
from knowledge.base.knowledge_base import Knowledge
from knowledge.wording import plain


@dataclass(frozen=True)
class Purpose:
    name: str
    """The name of its URL."""
    title: str
    target: Target
    start: prefill.Start

    @property
    def patient(self) -> Patient | None:
        return prefill.patient_of(self.target)

    @property
    def source(self) -> Examination | None:
        return self.start.source


@physicians_only
@form_methods
@keeps_input
def new_patient(request: HttpRequest) -> HttpResponse:
    return _examine(request, "new", _("New patient"), Identity())


@physicians_only
@form_methods
@keeps_input
def new_episode(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _examine(request, "new_episode", _("New episode"), own_patient(user_of(request), pk))


@physicians_only
@form_methods
@keeps_input
def again(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _examine(request, "re_examine", _("Re-examine"), own_episode(user_of(request), pk))


@physicians_only
@form_methods
@keeps_input
def add_results(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _examine(request, "add_results", _("Add results"), AddedResults(own_examination(user_of(request), pk)))


@physicians_only
@form_methods
@keeps_input
def correct(request: HttpRequest, pk: UUID) -> HttpResponse:
    target = Correction(own_examination(user_of(request), pk), "")
    return _examine(request, "correct", _("Correct the examination"), target)


def _examine(request: HttpRequest, name: str, title: str, target: Target) -> HttpResponse:
    knowledge, data, correcting = versions.live(), sent(request), isinstance(target, Correction)
    start = prefill.start_for(knowledge.base, target)
    purpose = Purpose(name, title, target, start)
    form = SaveForm(data, new_patient=purpose.patient is None, correction=correcting)
    if data is None:
        form.initial["estimate"] = _as_typed(start.estimate)
        return _page(request, knowledge, purpose, Entry.read(knowledge, start.typed, start.costs, start.prior), form)
    entry = Entry.from_post(data, knowledge)
    if request.method == "POST" and "update" not in data and form.is_valid():
        return _save(request, knowledge, purpose, entry, form)
    if SENT_AT in data and not correcting and not form["examined_at"].value():
        form.resend_with("examined_at", data[SENT_AT])
    return _page(request, knowledge, purpose, entry, form)


def _save(request: HttpRequest, knowledge: Knowledge, purpose: Purpose, entry: Entry, form: SaveForm) -> HttpResponse:
    user, stamp, target = user_of(request), stamp_in(request.POST), purpose.target
    if stamp is None:
        form.add_error(None, _("This form has expired. Check it and save again."))
        return _page(request, knowledge, purpose, entry, form)
    if isinstance(target, Identity):
        target = form.identity
    elif isinstance(target, Correction):
        target = replace(target, reason=form.cleaned_data["reason"])
    moment, estimate = form.cleaned_data["examined_at"], form.cleaned_data["estimate"]
    submission = Submission(
        stamp.key,
        entry.typed,
        entry.costs,
        moment,
        estimate,
        entry.version_shown,
        entry.prior,
        unless_known="record-separate" not in request.POST,
        details=form.identity if form.brings_details else None,
    )
    if earlier := saved_before(user, target, submission):
        return redirect(earlier)
    if entry.origin and (doubts := entry.origin.doubts):
        # The archive would hold the very advice that the form withholds.
        form.add_error(None, doubts[0].text)
    if entry.errors or form.errors:
        return _page(request, knowledge, purpose, entry, form)

    if "record-known" in request.POST and purpose.start.typed.keys() - entry.typed.keys():
        form.add_error(None, _("Findings from the record are now filled in. Check the advice, then save again."))
        entry = Entry.read(knowledge, {**purpose.start.typed, **entry.typed}, entry.costs, entry.prior)
        return _page(request, knowledge, purpose, entry, form)
    born = submission.details if submission.details and submission.details.birth_date else target
    age = prefill.age_from_birth(knowledge.catalogue, born, moment)
    if age and entry.readings and "age" not in entry.typed:
        form.add_error(None, _("The age is now filled in from the birth date. Check the advice, then save again."))
        return _page(
            request, knowledge, purpose, Entry.read(knowledge, entry.typed | age, entry.costs, entry.prior), form
        )
    if moment and (duration := prefill.duration_at(knowledge.base, target, entry.typed, moment)):
        form.add_error(
            None, _("The duration of pain is now counted up to that time. Check the advice, then save again.")
        )
        entry = Entry.read(knowledge, entry.typed | duration, entry.costs, entry.prior)
        return _page(request, knowledge, purpose, entry, form)
    try:
        examination = save_examination(user, target, submission, knowledge)
    except AlreadyKnown as known:
        return _page(request, knowledge, purpose, entry, form, namesakes=_with_last_episode(request, known.patients))
    except Outdated as outdated:
        return _merge(request, knowledge, purpose, entry, form, outdated.newer)
    except Refused as error:
        form.refuse(error)
        return _page(request, knowledge, purpose, entry, form)
    messages.success(request, _("The examination is saved."))
    return redirect(examination)


def _merge(
    request: HttpRequest, knowledge: Knowledge, purpose: Purpose, entry: Entry, form: SaveForm, newer: Examination
) -> HttpResponse:
    assert purpose.source
    typed = prefill.merged(knowledge.catalogue, purpose.source, entry.typed, newer)
    if isinstance(purpose.target, Correction) and form["estimate"].value() == _as_typed(purpose.source.estimate):
        form.resend_with("estimate", _as_typed(newer.estimate))
    notice = _("A newer entry was saved meanwhile. The form now holds it with your changes. Check it and save again.")
    form.add_error(None, notice)
    entry = Entry.read(knowledge, typed, entry.costs, entry.prior)
    address = reverse(f"records:{purpose.name}", args=[newer.pk])
    purpose = replace(purpose, start=prefill.start_for(knowledge.base, AddedResults(newer)))
    return _page(request, knowledge, purpose, entry, form, form_action=address)


def _page(
    request: HttpRequest, knowledge: Knowledge, purpose: Purpose, entry: Entry, form: SaveForm, **extra: Any
) -> HttpResponse:
    catalogue = knowledge.catalogue
    if purpose.patient:
        record(request, Action.VIEWED, str(purpose.patient))
    carried = [] if purpose.name == "correct" else prefill.unchanged(catalogue, purpose.start.typed, entry.typed)
    context = {
        **calculator_context(request, knowledge, entry),
        "form_action": request.path,
        "purpose": purpose,
        "patient": purpose.patient,
        "form": form,
        "carried": [entry.readings[name] for name in carried],
        "left_out": left_out_by(catalogue, purpose.source) if purpose.source else [],
        **extra,
    }
    return render(request, "records/course/examine.html", context)


def _with_last_episode(request: HttpRequest, patients: list[Patient]) -> list[tuple[Patient, Episode]]:
    for patient in patients:
        record(request, Action.VIEWED, str(patient))
    return [(patient, patient.episodes.latest("last_examined_at")) for patient in patients]


def _as_typed(estimate: float | None) -> str:
    if estimate is None:
        return ""
    figure = plain(round(100 * estimate, 6))
    return f"{figure}%" if 0 < estimate < 0.01 else figure
