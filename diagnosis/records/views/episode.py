from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from accounts.audit import Action, record
from accounts.outdated import explains_absence
from accounts.signed_in import user_of
from diagnosis.records.course.follow_up import record_departure, record_outcome, set_reminder, standing_of
from diagnosis.records.errors import ChangedMeanwhile, Refused
from diagnosis.records.forms import DepartureForm, OutcomeForm, ReleaseForm, ReminderForm
from diagnosis.records.lookup import search
from diagnosis.records.models import Basis, Episode, OutcomeReport
from diagnosis.records.ownership import own_episode, visible_episode
from diagnosis.records.privacy.unsaved import keeps_input, sent
from diagnosis.records.sharing.release import release_episode
from diagnosis.records.views import form_methods, physicians_only
from knowledge import versions


@physicians_only
@form_methods
@keeps_input
def outcome(request: HttpRequest, pk: UUID) -> HttpResponse:
    user = user_of(request)
    episode = visible_episode(user, pk)
    last = episode.reports.last() or OutcomeReport()
    initial = {
        "outcome": last.outcome or last.status,
        "basis": last.basis,
        "operated": ("yes" if last.operated else "no") if last.basis == Basis.HISTOLOGY else None,
        "diagnosis": last.diagnosis,
        "after": last.pk,
    }
    form = OutcomeForm(sent(request), versions.live().catalogue, episode, initial)
    if request.method == "POST" and form.is_valid():
        try:
            reason = form.cleaned_data.get("reason", "")
            record_outcome(user, episode, form.result, reason, after=form.cleaned_data["after"])
            messages.success(request, _("The outcome is recorded."))
            return _onwards(request, episode)
        except Refused as error:
            form.refuse(error)
            if isinstance(error, ChangedMeanwhile):
                form.resend_with("after", last.pk)
    record(request, Action.VIEWED, str(episode.patient))
    context = {"patient": episode.patient, "episode": episode, "report": last if last.pk else None, "form": form}
    return render(request, "records/course/outcome.html", context)


@physicians_only
@form_methods
@keeps_input
def departure(request: HttpRequest, pk: UUID) -> HttpResponse:
    user = user_of(request)
    episode = visible_episode(user, pk)
    standing = standing_of(episode)
    form = DepartureForm(sent(request), episode, standing)
    if request.method == "POST" and form.is_valid():
        try:
            record_departure(user, episode, **form.cleaned_data)
            is_off = bool(form.cleaned_data["kind"])
            messages.success(request, _("The patient has left the board.") if is_off else _("The patient is back."))
            return redirect("records:board")
        except Refused as error:
            form.refuse(error)
            form.resend_with("seen", standing)
    record(request, Action.VIEWED, str(episode.patient))
    return render(
        request, "records/board/departure.html", {"patient": episode.patient, "episode": episode, "form": form}
    )


@physicians_only
@form_methods
def reminder(request: HttpRequest, pk: UUID) -> HttpResponse:
    episode = own_episode(user_of(request), pk)
    form = ReminderForm(request.POST or None, initial={"day": episode.follow_up_on})
    if form.is_valid():
        try:
            set_reminder(user_of(request), episode, form.cleaned_data["day"])
            return _onwards(request, episode)
        except Refused as error:
            form.refuse(error)
    record(request, Action.VIEWED, str(episode.patient))
    return render(request, "records/course/reminder.html", {"patient": episode.patient, "form": form})


@physicians_only
@require_POST
@explains_absence(gettext_lazy("This patient was handed over or erased."), "records:home")
def release(request: HttpRequest, pk: UUID) -> HttpResponse:
    episode = own_episode(user_of(request), pk)
    form = ReleaseForm(request.POST)
    if form.is_valid():
        release_episode(user_of(request), episode, **form.cleaned_data)
        messages.success(request, _("Your choice is saved."))
    return redirect(episode.patient)


def _onwards(request: HttpRequest, episode: Episode) -> HttpResponse:
    """A physician who came from the follow-up list returns to it."""
    if "list" not in request.GET:
        return redirect(episode.patient)
    number = search.page_number(request.GET["list"])
    # Recording the outcome of a page's last row leaves that page empty.
    if number > 1 and not search.page_of(search.awaiting_follow_up(user_of(request)), number).episodes:
        number -= 1
    return redirect(reverse("records:follow_up", query={"page": number} if number > 1 else None))
