"""The pages behind one-time links."""

from allauth.account.utils import perform_login
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from accounts import links
from accounts.forms import JoinForm, ResetForm
from accounts.policy import has_second_factor
from accounts.roles import Role


@login_not_required
@require_http_methods(["GET", "POST"])
def join(request: HttpRequest, token: str) -> HttpResponse:
    link = links.find(token)
    if link is None or link.user:
        return _spent(request)
    form = JoinForm(request.POST or None, initial={"name": link.name})
    if form.is_valid():
        typed = form.cleaned_data
        try:
            user = links.join(link, typed["username"], typed["name"], typed["password"])
        except links.LinkSpent:
            return _spent(request)
        except IntegrityError:
            form.add_error("username", _("This user name is taken."))
        else:
            if request.user.is_authenticated:
                logout(request)
            response: HttpResponse = perform_login(request, user)
            return response
    return render(request, "accounts/join.html", {"form": form, "roles": [Role(role).label for role in link.roles]})


@login_not_required
@require_http_methods(["GET", "POST"])
def reset(request: HttpRequest, token: str) -> HttpResponse:
    link = links.find(token)
    if link is None or link.user is None:
        return _spent(request)
    user = link.user
    seals = bool(link.issued_by_id and (user.sealed_at or not has_second_factor(user)))
    form = ResetForm(request.POST or None, user=user, asks_for_code=seals and user.is_physician)
    if form.is_valid():
        try:
            links.reset_password(link, user, form.cleaned_data["password"], form.cleaned_data.get("archive_code", ""))
        except links.LinkSpent:
            return _spent(request)
        logout(request)
        messages.success(request, _("Your password is set. Sign in with it."))
        return redirect("account_login")
    return render(request, "accounts/reset.html", {"form": form, "person": link.user})


def _spent(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/spent.html", status=410)
