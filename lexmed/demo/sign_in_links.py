"""Sign-in by link, which works only under `lexmed demo`."""

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET

from accounts.models import User

offered: list[User] = []
"""The accounts that the sign-in page links to.

Only `lexmed demo` fills this list, so that no setting or variable can put a real site's accounts there.
"""


def sign_in_path(user: User) -> str:
    return reverse("demo_sign_in", args=[signing.Signer(salt=__name__).sign(str(user.pk))])


def physicians_links() -> list[tuple[User, str]]:
    """For the demo's sign-in page, since its accounts have no passwords."""
    return [(physician, sign_in_path(physician)) for physician in offered]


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
    onwards = request.GET.get("next", "")
    if url_has_allowed_host_and_scheme(onwards, allowed_hosts=None):
        return redirect(onwards if onwards.startswith("/") else "/")
    return redirect("records:board" if user.is_physician else "/")
