"""Sign-in by link, which works only under `lexmed demo`."""

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_GET

from accounts.models import User


def sign_in_path(user: User) -> str:
    return reverse("demo_sign_in", args=[signing.Signer(salt=__name__).sign(str(user.pk))])


@login_not_required
@require_GET
def sign_in(request: HttpRequest, token: str) -> HttpResponse:
    if not settings.LEXMED_DEMO:
        raise Http404
    try:
        user = get_object_or_404(User, pk=signing.Signer(salt=__name__).unsign(token), is_active=True)
    except signing.BadSignature:
        raise Http404 from None
    login(request, user, settings.AUTHENTICATION_BACKENDS[0])
    return redirect("records:home" if user.is_physician else "/")
