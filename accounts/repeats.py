"""Recognises a reload of a page that answers a form with a secret, and so cannot redirect."""

import hashlib

from django.contrib import messages
from django.core.cache import cache
from django.http import HttpRequest
from django.utils.translation import gettext as _

_KNOWN_FOR = 24 * 3600


def is_repeat(request: HttpRequest) -> bool:
    """Return whether this very form was sent before, and if so tell the user.

    Django masks the CSRF token anew for each page, so equal fields mean the same press of the button.
    """
    if "csrfmiddlewaretoken" not in request.POST:
        return False
    sent = hashlib.sha256(f"{request.path}?{request.POST.urlencode()}".encode()).hexdigest()
    if cache.add(f"sent:{sent}", True, _KNOWN_FOR):
        return False
    messages.info(request, _("That form was already sent, so nothing new was made. What it made is shown only once."))
    return True
