"""The site's rules for signing in: required two-factor codes, and whether the calculator is open to all."""

from functools import wraps
from typing import Any

from allauth.mfa.utils import is_mfa_enabled
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from accounts.models import Policy, User
from accounts.roles import View


def current_policy() -> Policy:
    return Policy.objects.filter(pk=1).first() or Policy(pk=1)


def has_second_factor(user: User) -> bool:
    return bool(is_mfa_enabled(user, ["totp"]))


def lacks_second_factor(user: User, policy: Policy) -> bool:
    return policy.require_two_factor and not has_second_factor(user)


def may_calculate(request: HttpRequest) -> bool:
    return request.user.is_authenticated or not current_policy().calculator_needs_sign_in


def open_unless_site_requires_sign_in(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not may_calculate(request):
            return redirect_to_login(request.get_full_path())
        return view(request, *args, **kwargs)

    return login_not_required(guarded)
