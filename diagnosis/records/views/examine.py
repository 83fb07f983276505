"""The findings form, for each kind of examination that can be saved."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from accounts.audit import Action, record
from accounts.models import User
from accounts.signed_in import user_of
from diagnosis.calculator.availability import as_fields
from diagnosis.calculator.entry import BASIS_FIELD, Entry
from diagnosis.calculator.page import calculator_context, closed_folds, live_answer
from diagnosis.records.course import prefill
from diagnosis.records.course.blinding import asks_for_estimate, hides_advice
from diagnosis.records.course.drafts import Statement
from diagnosis.records.course.examinations import Submission, save_examination, saved_before
from diagnosis.records.course.targets import AddedResults, Correction, Target, patient_of
from diagnosis.records.errors import AlreadyKnown, Outdated, Refused
from diagnosis.records.findings import left_out_by
from diagnosis.records.forms import CONTINUE, SaveForm
from diagnosis.records.models import Episode, Examination, Patient
from diagnosis.records.ownership import (
    amendable_examination,
    own_patient,
    visible_episode,
    visible_episodes,
    visible_examination,
)
from diagnosis.records.patients import Identity
from diagnosis.records.privacy.unsaved import SENT_AT, keeps_input, sent, stamp_in
from diagnosis.records.views import form_methods, physicians_only
from diagnosis.records.views.entry_form import entry_form, statement_in, without_contrary_denials
from knowledge import versions
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.values import InvalidFindings
from knowledge.wording import plain


@dataclass(frozen=True)
class Purpose:
    """What the form is for: a new patient, a new episode, a re-examination, added results or a correction."""

    name: str
    """The name of its URL."""
    pk: UUID | None
    title: str
    target: Target
    start: prefill.Start

    @property
    def patient(self) -> Patient | None:
        return patient_of(self.target)

    @property
    def source(self) -> Examination | None:
        return self.start.source

    @property
    def address(self) -> str:
        return reverse(f"records:{self.name}", args=[self.pk] if self.pk else [])


@dataclass(frozen=True)
class Sent:
    """The form as it came back, or as it opens."""

    entry: Entry
    statement: Statement
    form: SaveForm


@physicians_only
@form_methods
@keeps_input
def examine(request: HttpRequest, name: str, pk: UUID | None = None) -> HttpResponse:
    knowledge, data = versions.live(), sent(request)
    purpose = _purpose(user_of(request), knowledge, name, pk)
    start, correcting = purpose.start, isinstance(purpose.target, Correction)
    study = knowledge.catalogue if asks_for_estimate(user_of(request), purpose.target) else None
    form = SaveForm(data, new_patient=purpose.patient is None, correction=correcting, study=study)
    if data is None:
        form.initial["estimate"] = _as_typed(start.estimate)
        blank = Entry.read(knowledge, as_fields(start.unavailable), start.costs, start.prior)
        return _page(request, knowledge, purpose, Sent(blank, Statement(), form))
    if SENT_AT in data and not correcting and not form["examined_at"].value():
        form.resend_with("examined_at", data[SENT_AT])
    entry = Entry.from_post(data, knowledge)
    # The form of a patient who was handed over can be saved for a new one, who has no record to carry anything from.
    statement = statement_in(data if purpose.patient else QueryDict(), entry, form.time)
    if purpose.patient and entry.origin and CONTINUE in data:
        statement = without_contrary_denials(knowledge, purpose.patient, purpose.target, statement)
    given = Sent(entry, statement, form)
    if request.method == "POST" and "update" not in data and CONTINUE not in data and form.is_valid():
        return _save(request, knowledge, purpose, given)
    return _page(request, knowledge, purpose, given)


# It changes nothing and no other site can read its answer, while a token would go stale with every sign-in.
@csrf_exempt
@physicians_only
@require_POST
def live_advice(request: HttpRequest, name: str, pk: UUID) -> HttpResponse:
    """The advice while the form of a known patient is filled in: that which saving would store."""
    knowledge = versions.live()
    purpose = _purpose(user_of(request), knowledge, name, pk)
    if purpose.patient is None:
        raise Http404
    entry = Entry.from_post(request.POST, knowledge)
    statement = statement_in(request.POST, entry, SaveForm(request.POST, new_patient=False).time)
    filled = entry_form(knowledge, purpose.patient, purpose.target, entry, statement, live=True)
    blinded = hides_advice(user_of(request), purpose.target)
    return JsonResponse(live_answer(knowledge, replace(filled.entry, blinded=blinded), closed_folds(request)))


def _purpose(user: User, knowledge: Knowledge, name: str, pk: UUID | None) -> Purpose:
    target: Target
    match name, pk:
        case "new", None:
            title, target = _("New patient"), Identity()
        case "new_episode", UUID() as key:
            title, target = _("New episode"), own_patient(user, key)
        case "re_examine", UUID() as key:
            title, target = _("Re-examine"), visible_episode(user, key)
        case "add_results", UUID() as key:
            title, target = _("Add results"), AddedResults(visible_examination(user, key))
        case "correct", UUID() as key:
            title, target = _("Correct the examination"), Correction(amendable_examination(user, key), "")
        case _:
            raise Http404
    return Purpose(name, pk, title, target, prefill.start_for(knowledge.base, target))


def _save(request: HttpRequest, knowledge: Knowledge, purpose: Purpose, given: Sent) -> HttpResponse:
    user, stamp, target = user_of(request), stamp_in(request.POST), purpose.target
    entry, statement, form = given.entry, given.statement, given.form
    if stamp is None:
        form.add_error(None, _("This form has expired. Check it and save again."))
        return _page(request, knowledge, purpose, given)
    if isinstance(target, Identity):
        target = form.identity
    elif isinstance(target, Correction):
        target = replace(target, reason=form.cleaned_data["reason"])
    submission = Submission(
        stamp.key,
        {name: text for name, text in statement.typed.items() if name in knowledge.catalogue},
        entry.costs,
        statement.examined_at,
        form.cleaned_data["estimate"],
        entry.version_shown,
        entry.prior,
        unless_known="record-separate" not in request.POST,
        details=form.identity if form.brings_details else None,
        basis_shown=request.POST.get(BASIS_FIELD, "") if purpose.patient else None,
        ages=statement.ages,
        external_key=form.launched.key if form.launched else "",
        unavailable=entry.unavailable,
        decision=form.cleaned_data.get("decision", ""),
    )
    if earlier := saved_before(user, target, submission):
        return redirect(earlier)
    if entry.origin and (doubts := entry.origin.doubts):
        # The archive would hold the very advice that the form withholds.
        form.add_error(None, doubts[0].text)
    if purpose.patient:
        entry = entry_form(knowledge, purpose.patient, target, entry, statement).entry
    if entry.errors or form.errors:
        return _page(request, knowledge, purpose, given)

    age = prefill.age_from_birth(knowledge.catalogue, form.identity, statement.examined_at)
    if age and entry.readings and "age" not in entry.typed:
        form.add_error(None, _("The age is now filled in from the birth date. Check the advice, then save again."))
        aged = Entry.read(knowledge, entry.typed | age, entry.costs, entry.prior)
        entry = replace(aged, origin=entry.origin, availability=entry.availability)
        return _page(
            request, knowledge, purpose, Sent(entry, replace(statement, typed={**statement.typed, **age}), form)
        )
    try:
        examination = save_examination(user, target, submission, knowledge)
    except AlreadyKnown as known:
        return _page(request, knowledge, purpose, given, namesakes=_with_last_episode(request, known.patients))
    except Outdated as outdated:
        return _merge(request, knowledge, purpose, given, outdated.newer)
    except InvalidFindings:
        # Another save came between the check above and the lock. The page names the values.
        return _page(request, knowledge, purpose, given)
    except Refused as error:
        form.refuse(error)
        return _page(request, knowledge, purpose, given)
    messages.success(request, _("The examination is saved."))
    return redirect(examination)


def _merge(
    request: HttpRequest, knowledge: Knowledge, purpose: Purpose, given: Sent, newer: Examination
) -> HttpResponse:
    """Show a correction again, laid over the one that another window saved first."""
    if given.form["estimate"].value() == _as_typed(purpose.start.estimate):
        given.form.resend_with("estimate", _as_typed(newer.estimate))
    notice = _("A newer entry was saved meanwhile. The form now holds it with your changes. Check it and save again.")
    given.form.add_error(None, notice)
    return _page(request, knowledge, _purpose(user_of(request), knowledge, purpose.name, newer.pk), given)


def _page(request: HttpRequest, knowledge: Knowledge, purpose: Purpose, given: Sent, **extra: Any) -> HttpResponse:
    entry, patient = given.entry, purpose.patient
    if patient:
        record(request, Action.VIEWED, str(patient))
        filled = entry_form(knowledge, patient, purpose.target, entry, given.statement)
        entry, moment = filled.entry, filled.draft.moment
        extra |= {
            "filled": filled,
            "carried": [(r, moment.carried[name]) for name, r in entry.readings.items() if name in moment.carried],
            "overruled": moment.overruled,
            "update_url": reverse("records:live_advice", args=[purpose.pk, purpose.name]),
        }
        if isinstance(purpose.target, AddedResults) and not given.statement.examined_at:
            given.form.explain_time(moment.entry)
    context = {
        **calculator_context(request, knowledge, entry, blinded=hides_advice(user_of(request), purpose.target)),
        "form_action": purpose.address,
        "purpose": purpose,
        "patient": patient,
        "form": given.form,
        "left_out": left_out_by(knowledge.catalogue, purpose.source) if purpose.source else [],
        **extra,
    }
    return render(request, "records/course/examine.html", context)


def _with_last_episode(request: HttpRequest, patients: list[Patient]) -> list[tuple[Patient, Episode]]:
    for patient in patients:
        record(request, Action.VIEWED, str(patient))
    episodes = visible_episodes(user_of(request))
    return [(patient, episodes.filter(patient=patient).latest("last_examined_at")) for patient in patients]


def _as_typed(estimate: float | None) -> str:
    if estimate is None:
        return ""
    figure = plain(round(100 * estimate, 6))
    return f"{figure}%" if 0 < estimate < 0.01 else figure
