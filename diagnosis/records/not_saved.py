"""The page that hands a form back when it cannot be saved. It needs no database, which may be what failed."""

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse

_BOOKKEEPING = {"csrfmiddlewaretoken", "record-stamp", "shown-version", "filled-from", "after", "revision"}


def hand_back(request: HttpRequest, *, gone: bool) -> HttpResponse:
    """It shows only what was sent. `gone` is for a record that is erased or no longer this person's."""
    fields = [(name, str(text)) for name, text in request.POST.items()]
    context = {
        "gone": gone,
        "address": request.get_full_path(),
        "fields": fields,
        "typed": [(name.removeprefix("record-"), text) for name, text in fields if text and name not in _BOOKKEEPING],
        "form_address": reverse("records:new") if gone and "shown-version" in request.POST else "",
    }
    return HttpResponse(render_to_string("records/not_saved.html", context), status=404 if gone else 503)
