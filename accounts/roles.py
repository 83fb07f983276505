"""The roles. Views check them with `role_required`, and pages with `has_role` before they show a button."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

from django.core.exceptions import PermissionDenied
from django.db.models import TextChoices
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django.contrib.auth.base_user import AbstractBaseUser
    from django.contrib.auth.models import AnonymousUser

View = Callable[..., HttpResponseBase]


class Role(TextChoices):
    PHYSICIAN = "physician", _("Physician")
    KNOWLEDGE_ADMIN = "knowledge_admin", _("Knowledge admin")
    REVIEWER = "reviewer", _("Reviewer")
    ACCOUNT_MANAGER = "account_manager", _("Account manager")


def has_role(user: "AbstractBaseUser | AnonymousUser", role: Role) -> bool:
    """Return whether the person may act in the role. A physician whose archive is sealed may not."""
    if role == Role.PHYSICIAN and getattr(user, "sealed_at", None):
        return False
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
