"""Lets an open page find out that its sign-in has ended, so that it can hide what it shows."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET

from accounts.signed_in import user_of


@require_GET
def who(request: HttpRequest) -> HttpResponse:
    """Answer with the id of the signed-in account. Anyone else is redirected to the sign-in, as from any page."""
    return HttpResponse(str(user_of(request).pk), content_type="text/plain")
