"""Keeps a form that was sent without a valid sign-in, and gives it back to whoever typed it.

Each form carries a signed stamp that names the person it was shown to. The sign-in and CSRF guards stay as they
are: the middleware only notices that a stamped form never reached its view. Nothing is saved on the way back;
the form is shown again, filled in.
"""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import wraps
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.contrib import messages
from django.core import signing
from django.db import OperationalError
from django.db.models import Exists, OuterRef, Q, QuerySet, Sum, TextField
from django.db.models.functions import Cast, Length
from django.http import Http404, HttpRequest, HttpResponseForbidden, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import Resolver404, resolve
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.allowance import Allowance, too_many_requests
from accounts.models import User
from accounts.roles import View
from accounts.signed_in import user_of
from diagnosis.records.models import Patient, UnsavedForm
from diagnosis.records.ownership import visible_patients
from diagnosis.records.privacy.not_saved import Cause, hand_back

STAMP = "record-stamp"
SENT_AT = "record-sent_at"
KEPT_FOR = timedelta(hours=24)
# A form “without a name” was opened by a visitor who was not signed in. Nothing says who typed it, so it is kept
# only as long as signing in takes, and is given back only to the same browser.
KEPT_WITHOUT_A_NAME_FOR = timedelta(minutes=10)
MAX_BYTES = 64_000
BYTES_WITHOUT_A_NAME = Allowance("sign-in-to-save", per_minute=120_000)
LEAST_BYTES = 4000
"""A smaller form counts as this large."""
MAX_BYTES_WITHOUT_A_NAME = 2_000_000
"""For all such forms together, from any number of addresses."""

logger = logging.getLogger(__name__)

_SALT = "diagnosis.records.privacy.unsaved"
# A session would be one more row in the database, and would outlast the form by a day.
_COOKIE = "unsaved_form"
_SENT = "records_sent"

Handler = Callable[[HttpRequest], HttpResponseBase]


@dataclass(frozen=True)
class Stamp:
    """The signed field of a form: the form's own key, the user who was shown it, and its patient's id."""

    key: str
    typist: int | None
    patient: str | None


def stamp_in(data: QueryDict | None) -> Stamp | None:
    try:
        return Stamp(*signing.loads(data.get(STAMP) or "", salt=_SALT)) if data else None
    except signing.BadSignature:
        return None


def stamp_for(request: HttpRequest, patient: Patient | None) -> str:
    """A form that is shown again keeps its key, so that it is still saved only once."""
    earlier = stamp_in(sent(request))
    key = earlier.key if earlier else str(uuid4())
    return signing.dumps([key, request.user.pk, str(patient.pk) if patient else None], salt=_SALT)


def sent(request: HttpRequest) -> QueryDict | None:
    """What to fill a form with: what this person has just sent, or sent before signing in."""
    if hasattr(request, _SENT):
        return getattr(request, _SENT)
    stamp = stamp_in(request.POST)
    return request.POST if stamp and stamp.typist == request.user.pk else None


def keeps_input(view: View) -> View:
    """Mark a view whose stamped form is kept if the sign-in has expired. The view must read its data with `sent`."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.method != "POST":
            setattr(request, _SENT, _given_back(request))
            return view(request, *args, **kwargs)
        stamp = stamp_in(request.POST)
        if stamp and stamp.typist != request.user.pk:
            return HttpResponseForbidden(_("This form was opened under another sign-in. Nothing was saved."))
        setattr(request, _SENT, request.POST)
        response = view(request, *args, **kwargs)
        if stamp and response.status_code == 302:
            UnsavedForm.objects.filter(key=stamp.key).delete()
        return response

    guarded.keeps_input = True  # type: ignore[attr-defined]
    return guarded


def keep_refused_input(get_response: Handler) -> Handler:
    """Return the middleware that keeps a stamped form which never reached its view, or shows one that failed."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if response.status_code < 500 and _turned_away(request) and (stamp := stamp_in(request.POST)):
            try:
                return _keep(request, stamp) or response
            except OperationalError:
                logger.exception("A form could not be kept")
                return hand_back(request, Cause.FAILED)
        if response.status_code in (404, 500, 503) and _is_kept_form(request) and stamp_in(request.POST):
            return hand_back(request, Cause.GONE if response.status_code == 404 else Cause.FAILED)
        return response

    return middleware


def waiting_for(user: User) -> QuerySet[UnsavedForm]:
    """Return the user's unsaved forms, except those for a patient whom they may no longer open."""
    still_open = Q(patient=None) | Exists(visible_patients(user).filter(pk=OuterRef("patient")))
    return UnsavedForm.objects.filter(still_open, typist=user, expires_at__gt=timezone.now()).order_by("sent_at")


def claim(request: HttpRequest, pk: UUID) -> UnsavedForm | None:
    """Return the user's unsaved form. One without a name becomes theirs if this browser has its cookie."""
    user, now = user_of(request), timezone.now()
    if request.get_signed_cookie(_COOKIE, None, salt=_SALT) == str(pk):
        UnsavedForm.objects.filter(pk=pk, typist=None, expires_at__gt=now).update(
            typist=user, expires_at=now + KEPT_FOR
        )
    return waiting_for(user).filter(pk=pk).first()


def purge_expired() -> None:
    UnsavedForm.objects.filter(expires_at__lte=timezone.now()).delete()


def _turned_away(request: HttpRequest) -> bool:
    return not hasattr(request, _SENT) and _is_kept_form(request)


def _is_kept_form(request: HttpRequest) -> bool:
    if request.method != "POST":
        return False
    try:
        view = resolve(request.path_info).func
    except Resolver404:
        return False
    return (
        getattr(view, "keeps_input", False)
        and request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
        and int(request.headers.get("Content-Length") or 0) <= MAX_BYTES
    )


def _keep(request: HttpRequest, stamp: Stamp) -> HttpResponseBase | None:
    """Store the form and return a redirect to it. Return None if its typist may not have it back."""
    typist = User.objects.filter(pk=stamp.typist, is_active=True).first() if stamp.typist else None
    if stamp.typist and not typist:
        return None
    if stamp.patient and not (typist and visible_patients(typist).filter(pk=stamp.patient).exists()):
        return None
    # PostgreSQL cannot store a NUL. The replacement character makes the form show an error there.
    fields = {name: str(text).replace("\0", "\ufffd") for name, text in request.POST.items() if "\0" not in name}
    fields.pop("csrfmiddlewaretoken", None)
    size = len(json.dumps(fields))
    if not typist and not BYTES_WITHOUT_A_NAME.spend(request, max(size, LEAST_BYTES)):
        return too_many_requests(hand_back(request, Cause.BUSY))
    purge_expired()
    if not typist and _bytes_without_a_name() + size > MAX_BYTES_WITHOUT_A_NAME:
        return too_many_requests(hand_back(request, Cause.BUSY))
    now = timezone.now()
    form, _created = UnsavedForm.objects.update_or_create(
        key=stamp.key,
        defaults={
            "typist_id": stamp.typist,
            "patient_id": stamp.patient,
            "path": request.path,
            "fields": fields,
            "sent_at": now,
            "expires_at": now + (KEPT_FOR if stamp.typist else KEPT_WITHOUT_A_NAME_FOR),
        },
    )
    response = redirect("records:resume", form.pk)
    if stamp.typist is None:
        secure = settings.SESSION_COOKIE_SECURE
        response.set_signed_cookie(_COOKIE, str(form.pk), salt=_SALT, secure=secure, httponly=True, samesite="Lax")
    return response


def _bytes_without_a_name() -> int:
    length = Length(Cast("fields", TextField()))
    return int(UnsavedForm.objects.filter(typist=None).aggregate(size=Sum(length, default=0))["size"])


def _given_back(request: HttpRequest) -> QueryDict | None:
    """Return the fields of the unsaved form that the URL names, if it names one."""
    if "unsaved" not in request.GET:
        return None
    try:
        pk = UUID(request.GET.get("unsaved"))
    except ValueError:
        raise Http404 from None
    form = get_object_or_404(waiting_for(user_of(request)), pk=pk, path=request.path)
    notice = _("Not saved yet. This was typed at %(time)s, without a valid sign-in. Check it, then save.")
    messages.warning(request, notice % {"time": f"{timezone.localtime(form.sent_at):%H:%M}"})
    data = QueryDict(mutable=True)
    data.update({**form.fields, SENT_AT: f"{timezone.localtime(form.sent_at):%Y-%m-%dT%H:%M}"})
    return data
