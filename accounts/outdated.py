"""For a button whose page has gone out of date since it was shown."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.functional import Promise

from accounts.roles import View


def explains_absence(reason: Promise, back: str) -> Callable[[View], View]:
    """Decorate a view so that its 404 shows `reason`, with a link to the URL named `back`.

    The answer is the same for a stranger as for someone who came too late, so it reveals nothing.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def explained(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            try:
                return view(request, *args, **kwargs)
            except Http404:
                return render(request, "accounts/outdated.html", {"reason": reason, "back": back}, status=404)

        return explained

    return decorate
