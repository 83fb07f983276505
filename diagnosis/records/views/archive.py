from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from accounts.audit import Action, record
from accounts.custody import needs_code
from accounts.signed_in import user_of
from diagnosis.records.forms import ArchiveForm, ExportForm, StandingReleaseForm
from diagnosis.records.lookup import recent_searches, search
from diagnosis.records.lookup.export import export_archive
from diagnosis.records.models import StandingRelease
from diagnosis.records.ownership import examinations_of
from diagnosis.records.privacy import unsaved
from diagnosis.records.sharing.release import set_standing_release
from diagnosis.records.views import form_methods, physicians_only
from knowledge import versions
from knowledge.tables.writing import CONTENT_TYPES


@physicians_only
@form_methods
def home(request: HttpRequest) -> HttpResponse:
    user, catalogue = user_of(request), versions.live().catalogue
    data = request.POST if request.method == "POST" else request.GET.copy()
    if request.method == "GET":
        data["query"] = recent_searches.recall(user, data.get("search") or "")
    form, number, ticked = ArchiveForm(data, catalogue), search.page_number(data.get("page")), _ticked(data)
    if request.method == "POST" and "compare" in data:
        return redirect(reverse("records:compare", query={"e": ticked}))
    if request.method == "POST" and "query" not in form.errors:
        # Every list has a URL of its own, so that Back returns to it.
        found = {
            "search": recent_searches.remember(user, form.cleaned_data["query"]),
            "page": number if number > 1 else "",
            "e": ticked,
        }
        return redirect(reverse("records:home", query=form.filters | {name: v for name, v in found.items() if v}))
    page = search.page_of(search.selected(user, form.selection, catalogue), number) if form.is_valid() else None
    listed = [episode.latest_id for episode in page.episodes if episode.latest_id] if page else []
    elsewhere = examinations_of(user).filter(pk__in=set(ticked) - set(listed)).select_related("episode__patient")
    record(request, Action.VIEWED, "archive")
    context: dict[str, object] = {
        "form": form,
        "page": page,
        "ticked": ticked,
        "ticked_elsewhere": elsewhere.defer("advice"),
        "needs_code": needs_code(user),
        "changed_by_upgrade": search.changed_by_upgrade(user),
        "unsaved": unsaved.waiting_for(user).select_related("patient"),
    }
    return render(request, "records/lookup/archive.html", context)


@physicians_only
@require_GET
def follow_up(request: HttpRequest) -> HttpResponse:
    record(request, Action.VIEWED, "follow-up")
    page = search.page_of(search.awaiting_follow_up(user_of(request)), search.page_number(request.GET.get("page")))
    context = {"page": page, "rows": search.with_last_action(page.episodes), "today": timezone.localdate()}
    return render(request, "records/lookup/follow_up.html", context)


@physicians_only
@form_methods
def standing_release(request: HttpRequest) -> HttpResponse:
    standing = StandingRelease.objects.filter(physician=user_of(request)).values("for_review", "for_learning").first()
    form = StandingReleaseForm(request.POST or None, initial=dict(standing or {}))
    if form.is_valid():
        set_standing_release(user_of(request), **form.cleaned_data)
        messages.success(request, _("Your standing choice is saved."))
        return redirect("records:standing_release")
    return render(request, "records/sharing/standing_release.html", {"form": form})


@physicians_only
@form_methods
def export(request: HttpRequest) -> HttpResponse:
    form = ExportForm(request.POST or None)
    if not form.is_valid():
        return render(request, "records/lookup/export.html", {"form": form})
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


def _ticked(data: QueryDict) -> list[UUID]:
    try:
        return list(dict.fromkeys(map(UUID, data.getlist("e")[: search.PAGE_SIZE])))
    except ValueError:
        return []
