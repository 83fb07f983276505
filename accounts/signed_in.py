from typing import cast

from django.http import HttpRequest

from accounts.models import User


def user_of(request: HttpRequest) -> User:
    """Return the request's user, typed as a User. Only for views that need a sign-in."""
    return cast(User, request.user)
