from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from accounts.audit import Action, record
from accounts.custody import needs_code
from accounts.signed_in import user_of
from diagnosis.records.course.amendments import advice_differs, amended_advice, changes_in
from diagnosis.records.course.entries import PatientRecord, record_of, visits_in
from diagnosis.records.course.examinations import newest_of, withdraw_examination
from diagnosis.records.course.follow_up import last_decision, record_action
from diagnosis.records.course.given import as_given
from diagnosis.records.course.moments import Moment, moment_of
from diagnosis.records.course.timeline import age_contradicts
from diagnosis.records.errors import ChangedMeanwhile, Refused
from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.forms import ActionForm, WithdrawalForm
from diagnosis.records.models import Decision, Examination, Patient, Withdrawal
from diagnosis.records.ownership import amendable_examination, may_amend, visible_examination
from diagnosis.records.privacy.unsaved import keeps_input, sent
from diagnosis.records.views import form_methods, physicians_only
from knowledge import versions
from knowledge.clinical.values import Reading


class Row(NamedTuple):
    reading: Reading
    typed: str
    source: Examination | None
    """The entry that stated it, if that is another."""
    at: datetime | None
    """When it was found, if that was in another entry or before this entry's time."""


@physicians_only
@require_GET
def show(request: HttpRequest, pk: UUID) -> HttpResponse:
    user = user_of(request)
    examination = visible_examination(user, pk)
    episode, newest = examination.episode, newest_of(examination)
    record(request, Action.VIEWED, str(episode.patient))
    withdrawal = Withdrawal.objects.filter(examination=newest).first()
    decisions = episode.decisions.filter(lineage=examination.lineage).select_related("author")
    patient_record = record_of(episode.patient)
    course = patient_record.course_of(episode.pk)
    current = examination in course
    present = examination.present if current else examination
    given = as_given(examination, patient_record.history, list(decisions), None)
    is_latest = course[-1:] == [examination]
    moment = moment_of(patient_record, examination) if current else None
    is_owner = episode.owner_id == user.pk
    is_first = is_owner and not Patient.objects.filter(owner=user).exclude(pk=episode.patient_id).exists()
    context = {
        "patient": episode.patient,
        "episode": episode,
        "examination": examination,
        "correction": newest if newest != examination else None,
        "withdrawal": withdrawal,
        "current": current,
        "present": present,
        "given": given,
        "changes": changes_in(examination) if current else [],
        "advice_changed": advice_differs(examination, present),
        "decided_on_other_advice": current and advice_differs(given, present),
        "takes_results": any(visit[-1] == examination for visit in visits_in(course)),
        "latest": course[-1] if course else None,
        "is_latest": is_latest,
        "as_shown_in_force": is_latest and present is examination,
        "overruled": moment.overruled if moment else (),
        "amended": amended_advice(examination) if current else None,
        "decisions": list(decisions.reverse()),
        "readings": _rows(examination, moment, patient_record),
        "age_contradicts": age_contradicts(examination, episode.patient.birth_date),
        "is_owner": is_owner,
        "may_amend": may_amend(user, examination),
        "needs_code": is_first and needs_code(user),
        "newer_knowledge": versions.live_number() != examination.version_id,
    }
    return render(request, "records/course/examination.html", context)


def _rows(examination: Examination, moment: Moment | None, patient_record: PatientRecord) -> list[Row]:
    """The findings of its moment or, for an entry that no longer counts, those that it was saved with."""
    entries = {str(entry.lineage): entry for entry in (*patient_record.history, *patient_record.course)}
    rows = []
    for name, reading in readings_under(catalogue_of(examination), (moment or examination).findings).items():
        typed = examination.typed.get(name, "") if examination.stated.get(name) == reading.canonical else ""
        if moment and (value := moment.values.get(name)):
            source, at = value.entry if value.entry != examination else None, value.at
        else:
            source = None if moment else entries.get(examination.sources.get(name, ""))
            at = (source or examination).examined_at
        rows.append(Row(reading, typed, source, at if source or at < examination.examined_at else None))
    return rows


@physicians_only
@form_methods
@keeps_input
def action(request: HttpRequest, pk: UUID) -> HttpResponse:
    user = user_of(request)
    examination = visible_examination(user, pk)
    last = last_decision(examination) or Decision()
    initial = {"action": last.action, "reason": last.reason, "after": last.pk}
    form = ActionForm(sent(request), catalogue_of(examination), initial)
    if request.method == "POST" and form.is_valid():
        try:
            record_action(user, examination, **form.cleaned_data)
            messages.success(request, _("The action is recorded."))
            return redirect(newest_of(examination))
        except Refused as error:
            form.refuse(error)
            if isinstance(error, ChangedMeanwhile):
                form.resend_with("after", last.pk)
    patient = examination.episode.patient
    record(request, Action.VIEWED, str(patient))
    context = {"patient": patient, "examination": examination, "decision": last, "form": form}
    return render(request, "records/course/action.html", context)


@physicians_only
@form_methods
@keeps_input
def withdraw(request: HttpRequest, pk: UUID) -> HttpResponse:
    examination = amendable_examination(user_of(request), pk)
    form = WithdrawalForm(sent(request))
    if request.method == "POST" and form.is_valid():
        try:
            withdraw_examination(user_of(request), examination, form.cleaned_data["reason"])
            return redirect(examination)
        except Refused as error:
            form.refuse(error)
    patient = examination.episode.patient
    record(request, Action.VIEWED, str(patient))
    return render(
        request, "records/course/withdraw.html", {"patient": patient, "examination": examination, "form": form}
    )
