"""The page that hands a form back when it cannot be saved. It needs no database, which may be what failed."""

from enum import StrEnum, auto

from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, QueryDict
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _

from diagnosis.calculator.entry import BASIS_FIELD, SETTING_FIELD, VERSION_FIELD, Entry
from diagnosis.calculator.origin import CHECKED_FIELD, ORIGIN_FIELD
from diagnosis.calculator.units import unit_field
from diagnosis.records.forms import OPENED_WITH, TOUCHED, ActionForm, DepartureForm, OutcomeForm, SaveForm
from knowledge import versions

_BOOKKEEPING = {"csrfmiddlewaretoken", "record-stamp", "record-launch", "after", "seen", "revision", "costs"}
_BOOKKEEPING |= {SETTING_FIELD, VERSION_FIELD, ORIGIN_FIELD, CHECKED_FIELD, BASIS_FIELD, OPENED_WITH, TOUCHED}


class Cause(StrEnum):
    GONE = auto()
    """The record is erased or no longer this person's."""
    BUSY = auto()
    """Too many forms wait for a sign-in."""
    FAILED = auto()


def hand_back(request: HttpRequest, cause: Cause) -> HttpResponse:
    """Return a page that lists what the request sent, so that it is not lost. It shows nothing from the archive."""
    gone = cause is Cause.GONE
    context = {
        "cause": cause,
        "address": request.get_full_path(),
        "fields": request.POST.items(),
        "typed": _in_words(request.POST),
        "form_address": reverse("records:new") if gone and VERSION_FIELD in request.POST else "",
    }
    return HttpResponse(render_to_string("records/privacy/not_saved.html", context), status=404 if gone else 503)


def _in_words(sent: QueryDict) -> list[tuple[object, object]]:
    rest = {name.removeprefix("record-"): text for name, text in sent.items() if text and name not in _BOOKKEEPING}
    try:
        readings = Entry.from_post(sent, versions.live()).readings
    except (DatabaseError, InterfaceError, versions.NothingPublished):
        readings = {}
    shown = {*readings, *map(unit_field, readings)}
    fields = ActionForm.base_fields | DepartureForm.base_fields | OutcomeForm.base_fields | SaveForm.base_fields
    labels = {name: field.label for name, field in fields.items()} | {"reason": _("Reason"), "comment": _("Comment")}
    return [
        *((reading.finding.label, reading.shown) for reading in readings.values()),
        *((labels.get(name, name), text) for name, text in rest.items() if name not in shown),
    ]
