"""The account manager's pages."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST

from accounts import links, people
from accounts.forms import InvitationForm, PolicyForm, RolesForm
from accounts.models import User
from accounts.policy import current_policy, has_second_factor
from accounts.repeats import is_repeat
from accounts.roles import Role, role_required
from accounts.signed_in import user_of

managers_only = role_required(Role.ACCOUNT_MANAGER)


@managers_only
@require_http_methods(["GET", "POST"])
def everyone(request: HttpRequest) -> HttpResponse:
    form = InvitationForm(request.POST or None, initial={"roles": [Role.PHYSICIAN]})
    if form.is_valid():
        if is_repeat(request):
            return redirect("accounts:people")
        name = form.cleaned_data["name"]
        return _show_link(request, links.invite(user_of(request), name, form.cleaned_data["roles"]), name, reset=False)
    context = {
        "form": form,
        "people": User.objects.order_by("-is_active", "username"),
        "links": links.open_links().select_related("user").order_by("expires_at"),
    }
    return render(request, "accounts/people.html", context)


@managers_only
@require_http_methods(["GET", "POST"])
def person(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    form = RolesForm(request.POST if request.method == "POST" else None, initial={"roles": user.roles})
    if form.is_valid():
        try:
            people.set_roles(user_of(request), user, form.cleaned_data["roles"])
        except ValidationError as error:
            form.add_error("roles", error)
        else:
            messages.success(request, _("The roles are saved."))
            return redirect("accounts:profile" if user == request.user else "accounts:people")
    context = {"form": form, "person": user, "two_factor": has_second_factor(user)}
    return render(request, "accounts/person.html", context)


@managers_only
@require_POST
def deactivate(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        people.deactivate(user_of(request), get_object_or_404(User, pk=pk))
    except ValidationError as error:
        messages.error(request, error.message)
    return redirect("accounts:person", pk)


@managers_only
@require_POST
def reactivate(request: HttpRequest, pk: int) -> HttpResponse:
    people.reactivate(user_of(request), get_object_or_404(User, pk=pk))
    return redirect("accounts:person", pk)


@managers_only
@require_POST
def issue_reset(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk, is_active=True)
    if is_repeat(request):
        return redirect("accounts:person", pk)
    return _show_link(request, links.issue_reset(user_of(request), user), str(user), reset=True)


@managers_only
@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    if link := links.open_links().filter(pk=pk).first():
        links.revoke(user_of(request), link)
    return redirect("accounts:people")


@managers_only
@require_http_methods(["GET", "POST"])
def policy(request: HttpRequest) -> HttpResponse:
    form = PolicyForm(request.POST or None, instance=current_policy())
    if form.is_valid():
        people.set_policy(user_of(request), form.instance)
        messages.success(request, _("The sign-in rules are saved."))
        return redirect("accounts:policy")
    return render(request, "accounts/policy.html", {"form": form})


def _show_link(request: HttpRequest, path: str, name: str, *, reset: bool) -> HttpResponse:
    """Show a new one-time link. There is no redirect, since the link would have to be stored to survive one."""
    context = {"address": request.build_absolute_uri(path), "name": name, "reset": reset}
    return render(request, "accounts/link.html", context)
