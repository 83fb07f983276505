from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from accounts.audit import Action, record
from accounts.signed_in import user_of
from diagnosis.records.course.amendments import advice_differs, changes_in
from diagnosis.records.course.carried_findings import history_of, in_course, last_state, visit_of
from diagnosis.records.course.examinations import newest_of, withdraw_examination
from diagnosis.records.course.follow_up import last_decision, record_action
from diagnosis.records.course.summary import as_given
from diagnosis.records.course.timeline import age_contradicts
from diagnosis.records.errors import ChangedMeanwhile, Refused
from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.forms import ActionForm, WithdrawalForm
from diagnosis.records.models import Decision, Withdrawal
from diagnosis.records.ownership import own_examination
from diagnosis.records.privacy.unsaved import keeps_input, sent
from diagnosis.records.views import form_methods, physicians_only
from knowledge import versions


@physicians_only
@require_GET
def show(request: HttpRequest, pk: UUID) -> HttpResponse:
    examination = own_examination(user_of(request), pk)
    episode, newest = examination.episode, newest_of(examination)
    record(request, Action.VIEWED, str(episode.patient))
    withdrawal = Withdrawal.objects.filter(examination=newest).first()
    decisions = episode.decisions.filter(lineage=examination.lineage).select_related("author")
    history = history_of(episode.pk)
    course = in_course(history)
    current = examination in course
    present = examination.present if current else examination
    given = as_given(examination, history, list(decisions), None)
    sources = last_state(course[: course.index(examination) + 1]).sources if current else examination.sources
    entered_in = {str(e.lineage): e for e in (*history, *course) if e.lineage != examination.lineage}
    typed = {
        name: text
        for name, text in examination.typed.items()
        if examination.findings[name] == present.findings.get(name)
    }
    readings = readings_under(catalogue_of(examination), present.findings)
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
        "takes_results": [examination] == [e for e in course if visit_of(e) == visit_of(examination)][-1:],
        "decisions": list(decisions.reverse()),
        "readings": [(r, typed.get(name), entered_in.get(sources.get(name, ""))) for name, r in readings.items()],
        "age_contradicts": age_contradicts(examination, episode.patient),
        "newer_knowledge": versions.live_number() != examination.version_id,
    }
    return render(request, "records/course/examination.html", context)


@physicians_only
@form_methods
@keeps_input
def action(request: HttpRequest, pk: UUID) -> HttpResponse:
    user = user_of(request)
    examination = own_examination(user, pk)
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
    examination = own_examination(user_of(request), pk)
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
