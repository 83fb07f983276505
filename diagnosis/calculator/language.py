"""Changing the language by sending the findings form, so that what was typed stays."""

from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils import translation

from accounts.roles import View
from knowledge import i18n


def switches_language(view: View) -> View:
    @wraps(view)
    def answer(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        language = request.POST.get("switch-language")
        if language not in i18n.LANGUAGES:
            return view(request, **kwargs)
        translation.activate(language)
        response = view(request, **kwargs)
        response.set_cookie(
            settings.LANGUAGE_COOKIE_NAME,
            language,
            max_age=settings.LANGUAGE_COOKIE_AGE,
            secure=settings.LANGUAGE_COOKIE_SECURE,
            samesite="Lax",
        )
        return response

    return answer
