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
    """The answer stays a 404, the same for a stranger as for one who came too late. `back` names a URL."""

    def decorate(view: View) -> View:
        @wraps(view)
        def explained(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            try:
                return view(request, *args, **kwargs)
            except Http404:
                return render(request, "accounts/outdated.html", {"reason": reason, "back": back}, status=404)

        return explained

    return decorate
