"""Who may do what. Each check raises, and has a boolean twin so that button and guard agree."""

from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase

View = Callable[..., HttpResponseBase]


class Role(StrEnum):
    PHYSICIAN = "physician"
    KNOWLEDGE_ADMIN = "knowledge_admin"
    REVIEWER = "reviewer"
    ACCOUNT_MANAGER = "account_manager"


def has_role(user: AbstractBaseUser | AnonymousUser, role: Role) -> bool:
    return bool(user.is_active and getattr(user, f"is_{role}", False))


def role_required(*roles: Role) -> Callable[[View], View]:
    """Let a view answer only people who hold one of the roles."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not any(has_role(request.user, role) for role in roles):
                raise PermissionDenied
            return view(request, *args, **kwargs)

        return guarded

    return decorate
