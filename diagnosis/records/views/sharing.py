"""Teams, the standing choice of sharing, and the sharing of one episode."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.audit import Action, record
from accounts.signed_in import user_of
from diagnosis.records.errors import Refused
from diagnosis.records.ownership import own_episode
from diagnosis.records.sharing import shares, teams
from diagnosis.records.sharing_forms import MemberForm, ShareForm, TeamForm
from diagnosis.records.views import form_methods, physicians_only


@physicians_only
@form_methods
def home(request: HttpRequest) -> HttpResponse:
    user, is_founding = user_of(request), "name" in request.POST
    founding = TeamForm(request.POST if is_founding else None)
    is_choosing = request.method == "POST" and not is_founding
    standing = ShareForm(request.POST if is_choosing else None, user, shares.standing_parties(user))
    try:
        if founding.is_valid():
            return redirect(teams.found_team(user, founding.cleaned_data["name"]))
        if standing.is_valid():
            shares.set_standing_shares(user, standing.chosen)
            messages.success(request, _("Your standing choice is saved."))
            return redirect("records:sharing")
    except Refused as error:
        (founding if is_founding else standing).refuse(error)
    own = [(team, teams.members_of(team)) for team in shares.teams_of(user)]
    return render(request, "records/sharing/home.html", {"teams": own, "founding": founding, "standing": standing})


@physicians_only
@form_methods
def team(request: HttpRequest, pk: UUID) -> HttpResponse:
    user = user_of(request)
    found = teams.own_team(user, pk)
    form = MemberForm(request.POST or None, user, found)
    if form.is_valid():
        try:
            teams.add_member(user, found, form.cleaned_data["colleague"])
            return redirect(found)
        except Refused as error:
            form.refuse(error)
    former = found.memberships.exclude(removed_at=None).select_related("member", "added_by", "removed_by").reverse()
    context = {"team": found, "members": teams.members_of(found), "former": former, "form": form}
    return render(request, "records/sharing/team.html", context)


@physicians_only
@require_POST
def remove_member(request: HttpRequest, pk: UUID, membership: int) -> HttpResponse:
    user = user_of(request)
    found = teams.own_team(user, pk)
    member = get_object_or_404(found.memberships, pk=membership).member
    teams.remove_member(user, found, member)
    return redirect("records:sharing" if member == user else found)


@physicians_only
@form_methods
def share(request: HttpRequest, pk: UUID) -> HttpResponse:
    user = user_of(request)
    episode = own_episode(user, pk)
    chosen = [each.party for each in shares.shares_of(episode)]
    form = ShareForm(request.POST if request.method == "POST" else None, user, chosen)
    if form.is_valid():
        try:
            shares.share_episode(user, episode, form.chosen)
            messages.success(request, _("Your choice is saved."))
            return redirect(episode.patient)
        except Refused as error:
            form.refuse(error)
    record(request, Action.VIEWED, str(episode.patient))
    return render(request, "records/sharing/share.html", {"patient": episode.patient, "form": form})
