"""Who is calling, and whether they may. A session cookie counts for nothing here, so no other site can borrow one."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from django.utils.translation import gettext as _
from ninja.security import HttpBearer

from accounts.policy import current_policy, lacks_second_factor, may_calculate
from accounts.roles import Role, has_role
from accounts.sso.identities import ROLES_HOLD, has_outdated_roles
from diagnosis.api import limits, tokens
from diagnosis.api.problems import Problem

TOKEN_OPTIONAL: dict[str, Any] = {"security": [{}]}
"""OpenAPI's way to say that an operation may also be called without a token."""


class PersonalToken(HttpBearer):
    """Authenticates a call by its bearer token, and applies the limits of rate and size.

    If no role is required, a call without a token is admitted wherever the calculator is open to all. `request.user` is
    set, since the audit log reads it.
    """

    def __init__(self, role: Role | None = None, max_bytes: int = limits.MAX_BYTES) -> None:
        super().__init__()
        self.role = role
        self.max_bytes = max_bytes

    def __call__(self, request: HttpRequest) -> bool:
        request.user = AnonymousUser()
        if self.header in request.headers:
            admitted = bool(super().__call__(request))
        else:
            admitted = self.role is None and may_calculate(request)
            if admitted:
                limits.spend(request)
        if not admitted:
            problem = _("Send a valid personal token in the header “Authorization: Bearer TOKEN”.")
            raise Problem(401, problem, headers={"WWW-Authenticate": "Bearer"})
        limits.read_body(request, self.max_bytes)
        return True

    def authenticate(self, request: HttpRequest, token: str) -> bool:
        found = tokens.find(token.strip())
        if found is None:
            return False
        request.user = owner = found.owner
        limits.spend(request)
        tokens.note_use(found)
        if lacks_second_factor(owner, current_policy()):
            raise Problem(403, _("This site requires two-factor codes. Sign in and set them up to use your tokens."))
        if self.role and not has_role(owner, self.role):
            raise Problem(403, _("This needs the role “%(role)s”.") % {"role": self.role.label})
        if self.role and has_outdated_roles(owner):
            problem = _("This token's owner has not signed in for %(days)d days. It works again once they do.")
            raise Problem(403, problem % {"days": ROLES_HOLD.days})
        return True
