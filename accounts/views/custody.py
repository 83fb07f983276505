"""A physician's own pages for the archive code and the deputy."""

from functools import wraps

from allauth.account.decorators import reauthentication_required
from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from accounts import custody
from accounts.forms import DeputyForm, ReopeningForm
from accounts.repeats import is_repeat
from accounts.roles import Role, View, role_required
from accounts.signed_in import user_of
from accounts.sso.identities import must_sign_in_again


def _confirmed(view: View) -> View:
    """Decorate a view so that a change needs the password again, or a fresh single sign-on.

    These settings outlast a sign-in, so an unattended screen must not be enough. Demo accounts have no password.
    """

    @reauthentication_required(allow_get=True, enabled=lambda request: request.user.has_usable_password())
    @wraps(view)
    def guarded(request: HttpRequest) -> HttpResponseBase:
        if request.method == "POST" and must_sign_in_again(request):
            return render(request, "sso/again.html")
        return view(request)

    return guarded


@role_required(Role.PHYSICIAN)
@require_http_methods(["GET", "POST"])
@_confirmed
def archive_code(request: HttpRequest) -> HttpResponse:
    if request.method == "POST" and is_repeat(request):
        return redirect("accounts:archive_code")
    code = custody.make_code(user_of(request)) if request.method == "POST" else ""
    return render(request, "accounts/archive_code.html", {"code": code})


@role_required(Role.PHYSICIAN)
@require_http_methods(["GET", "POST"])
@_confirmed
def deputy(request: HttpRequest) -> HttpResponse:
    form = DeputyForm(request.POST if request.method == "POST" else None, user_of(request))
    if form.is_valid():
        custody.name_deputy(user_of(request), form.cleaned_data["deputy"])
        messages.success(request, _("Your choice is saved."))
        return redirect("accounts:profile")
    return render(request, "accounts/deputy.html", {"form": form})


@require_http_methods(["GET", "POST"])
def sealed(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if not user.sealed_at:
        return redirect("accounts:profile")
    form = ReopeningForm(request.POST or None, user=user)
    if form.is_valid():
        custody.reopen(user, form.cleaned_data["password"])
        logout(request)
        messages.success(request, _("Your password is set. Sign in with it."))
        return redirect("account_login")
    return render(request, "accounts/sealed.html", {"form": form})
