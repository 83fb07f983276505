"""The pages around the API: its reference, and a person's tokens."""

from uuid import UUID

from allauth.account.decorators import reauthentication_required
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.outdated import explains_absence
from accounts.policy import open_unless_site_requires_sign_in
from accounts.repeats import is_repeat
from accounts.signed_in import user_of
from accounts.sso.identities import ROLES_HOLD, is_sso_only, must_sign_in_again
from diagnosis.api import errors, limits, tokens
from diagnosis.api.catalogue import listing
from diagnosis.api.extensions import extensions
from diagnosis.api.forms import TokenForm
from diagnosis.api.reference import operations_of, shapes_of
from diagnosis.api.root import description
from knowledge import versions


@open_unless_site_requires_sign_in
@require_GET
def reference(request: HttpRequest) -> HttpResponse:
    schema, catalogue = description(), listing(versions.live())
    context = {
        "operations": operations_of(schema),
        "shapes": shapes_of(schema),
        "catalogue": catalogue,
        "limits": limits,
        "address": request.build_absolute_uri(reverse("api:diagnose")),
    }
    for extension in extensions():
        context |= extension.reference
    return render(request, "api/reference.html", context)


@login_not_required
@require_GET
def openapi(request: HttpRequest) -> HttpResponse:
    """Answer with the OpenAPI description. It needs no sign-in: it holds no site's data, and tools cannot sign in."""
    return JsonResponse(description())


@csrf_exempt
@login_not_required
def unknown(request: HttpRequest, rest: str) -> HttpResponse:
    return errors.refuse(request, Http404())


@require_http_methods(["GET", "POST"])
# A token outlasts a sign-in, so an open screen must not be enough to make one. Demo accounts have no password.
@reauthentication_required(allow_get=True, enabled=lambda request: request.user.has_usable_password())
def token_list(request: HttpRequest) -> HttpResponse:
    owner, secret = user_of(request), None
    form = TokenForm(request.POST if request.method == "POST" else None)
    stale = must_sign_in_again(request)
    if form.is_bound and stale:
        form.add_error(None, _("To make a token, sign in again first."))
    if form.is_valid():
        if is_repeat(request):
            return redirect("api:tokens")
        try:
            secret, form = tokens.issue(owner, **form.cleaned_data), TokenForm()
        except tokens.TooManyTokens as error:
            form.add_error(None, str(error))
    context = {"tokens": tokens.tokens_of(owner), "form": form, "secret": secret, "must_sign_in_again": stale}
    context["sign_in_within_days"] = ROLES_HOLD.days if is_sso_only(owner) else None
    return render(request, "api/tokens.html", context)


@require_POST
@explains_absence(gettext_lazy("This token was revoked already."), "api:tokens")
def revoke(request: HttpRequest, pk: UUID) -> HttpResponse:
    tokens.revoke(get_object_or_404(tokens.tokens_of(user_of(request)), pk=pk))
    messages.success(request, _("The token is revoked."))
    return redirect("api:tokens")
