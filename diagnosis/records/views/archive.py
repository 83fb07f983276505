from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from accounts.audit import Action, record
from accounts.policy import has_second_factor
from accounts.signed_in import user_of
from diagnosis.records import handover, search, shift, unsaved
from diagnosis.records.export import export_archive
from diagnosis.records.forms import ArchiveForm, ExportForm, StandingReleaseForm
from diagnosis.records.models import StandingRelease
from diagnosis.records.release import set_standing_release
from diagnosis.records.views import form_methods, physicians_only
from knowledge import versions
from knowledge.tables.writing import CONTENT_TYPES


@physicians_only
@form_methods
def home(request: HttpRequest) -> HttpResponse:
    user, catalogue = user_of(request), versions.live().catalogue
    data = request.POST if request.method == "POST" else request.GET.copy()
    if request.method == "GET":
        data.pop("query", None)
    form, number = ArchiveForm(data, catalogue), _page_number(data)
    if request.method == "POST" and not data.get("query", "").strip():
        # Without a search text the list can have its own URL, so that Back returns to it.
        query = urlencode(form.filters | ({"page": str(number)} if number > 1 else {}))
        address = f"{request.path}?{query}".rstrip("?")
        return HttpResponse(headers={"HX-Redirect": address}) if "HX-Request" in request.headers else redirect(address)
    record(request, Action.VIEWED, "archive")
    context = {
        "form": form,
        "page": search.page_of(search.selected(user, form.selection, catalogue), number) if form.is_valid() else None,
        "needs_code": user.has_usable_password() and not (user.archive_code or has_second_factor(user)),
        "offers": handover.offers_to(user),
        "own_offers": handover.offers_by(user),
        "unsaved": unsaved.waiting_for(user).select_related("patient"),
    }
    if not data:
        context |= {"here": shift.due_for(user, sent_home=False), "at_home": shift.due_for(user, sent_home=True)}
    return render(request, "records/archive.html", context)


@physicians_only
@require_GET
def follow_up(request: HttpRequest) -> HttpResponse:
    record(request, Action.VIEWED, "follow-up")
    page = search.page_of(search.awaiting_follow_up(user_of(request)), _page_number(request.GET))
    context = {"page": page, "rows": search.with_last_action(page.episodes), "today": timezone.localdate()}
    return render(request, "records/follow_up.html", context)


@physicians_only
@form_methods
def standing_release(request: HttpRequest) -> HttpResponse:
    standing = StandingRelease.objects.filter(physician=user_of(request)).values("for_review", "for_learning").first()
    form = StandingReleaseForm(request.POST or None, initial=dict(standing or {}))
    if form.is_valid():
        set_standing_release(user_of(request), **form.cleaned_data)
        messages.success(request, _("Your standing choice is saved."))
        return redirect("records:standing_release")
    return render(request, "records/standing_release.html", {"form": form})


@physicians_only
@form_methods
def export(request: HttpRequest) -> HttpResponse:
    form = ExportForm(request.POST or None)
    if not form.is_valid():
        return render(request, "records/export.html", {"form": form})
    kind = form.cleaned_data["kind"]
    content = export_archive(
        user_of(request),
        versions.live().catalogue,
        kind=kind,
        every=form.cleaned_data["rows"] == "examinations",
        identifiers=form.cleaned_data["identifiers"],
    )
    disposition = content_disposition_header(True, f"lexmed-archive-{timezone.localdate()}.{kind}")
    return HttpResponse(content, CONTENT_TYPES[kind], headers={"Content-Disposition": disposition})


def _page_number(data: QueryDict) -> int:
    text = data.get("page") or ""
    return max(int(text), 1) if text.isdecimal() and len(text) < 8 else 1
