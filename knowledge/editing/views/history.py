"""The list of drafts and versions, one version's record, and knowledge going out and coming in."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.signed_in import user_of
from knowledge import appendicitis, versions
from knowledge.base.formats import read_import
from knowledge.changes import zipfile_io
from knowledge.changes.checks import StoredCheck
from knowledge.cohorts.exported_counts import with_own_pairs, without_own_pairs
from knowledge.editing import drafts, publishing, upgrade
from knowledge.editing.former_words import changes_between
from knowledge.editing.forms.publishing import RestoreForm, StartForm
from knowledge.editing.models import Publication
from knowledge.editing.report_text import breach_of
from knowledge.editing.views.handling import for_admins, in_workspace, page, posted, posted_number
from knowledge.editing.workspace import Workspace
from knowledge.errors import InputError
from knowledge.models import Version

PAGE_SIZE = 25


@for_admins("GET", "POST")
def home(request: HttpRequest) -> HttpResponse:
    live, form = Version.objects.first(), StartForm(posted(request))
    if live and form.is_valid():
        title = form.cleaned_data["title"] or _("Changes to version %(number)d") % {"number": live.number}
        draft = drafts.start(drafts.base_of(live), version=live.number, title=title, by=user_of(request))
        return redirect("editing:rules", "drafts", draft.pk)
    history = Version.objects.defer("files").select_related("published_by", "publication")
    context = {
        "live": live,
        "form": form,
        "upgradable": live and upgrade.upgrade_sides(live),
        "undecided": upgrade.undecided(live),
        "offer": drafts.open_drafts().filter(shipped_fingerprint=appendicitis.shipped_fingerprint()).only("pk").first(),
        "notice": upgrade.notice_for_physicians(),
        "drafts": drafts.open_drafts().defer("files", "arrays", "report").select_related("changed_by"),
        "rows": Paginator(history, PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "editing/versions/home.html", context)


def _record_of(version: Version) -> dict[str, object]:
    publication = Publication.objects.filter(version=version).first()
    broken = [StoredCheck(**check) for check in publication.broken_checks] if publication else []
    return {"version": version, "publication": publication, "broken": [breach_of(check) for check in broken]}


@for_admins("GET")
def version(request: HttpRequest, number: int) -> HttpResponse:
    shown = get_object_or_404(Version, number=number)
    before = Version.objects.filter(number__lt=number).first()
    changes = changes_between(versions.load(before.pk).base, versions.load(number).base) if before else []
    return page(
        request, Workspace(shown), "versions/version", "overview", before=before, changes=changes, **_record_of(shown)
    )


@for_admins("GET", "POST")
def restore(request: HttpRequest, number: int) -> HttpResponse:
    old, live = get_object_or_404(Version, number=number), Version.objects.latest("number")
    just_restored = Publication.objects.filter(version=live, restored_from=old).exists()
    if old == live or just_restored:
        return redirect("editing:version", live.number)
    form = RestoreForm(posted(request), initial={"live": live.number})
    if form.is_bound:
        try:
            if posted_number(request, "live") != live.number:
                raise versions.Overtaken
            if form.is_valid():
                new = publishing.restore(old, by=user_of(request), **form.cleaned_data)
                facts = {"old": old.number, "new": new.number}
                messages.success(request, _("Version %(old)d is live again, as version %(new)d.") % facts)
                return redirect("editing:version", new.number)
        except InputError as error:
            form.add_error(None, str(error))
            live = Version.objects.latest("number")
            form.data = {**request.POST.dict(), "live": live.number}
    changes = changes_between(versions.load(live.pk).base, versions.load(number).base)
    return page(
        request,
        Workspace(old),
        "versions/restore",
        "overview",
        form=form,
        live=live,
        changes=changes,
        **_record_of(old),
    )


@in_workspace("GET")
def export(request: HttpRequest, space: Workspace) -> HttpResponse:
    kind = "draft" if space.draft else "version"
    record(request, Action.EXPORTED, f"{kind}:{space.stored.pk}")
    disposition = content_disposition_header(True, f"lexmed-{kind}-{space.stored.pk}.zip") or ""
    content = zipfile_io.export(without_own_pairs(space.stored.files))
    return HttpResponse(content, content_type="application/zip", headers={"Content-Disposition": disposition})


@for_admins("GET", "POST")
def import_files(request: HttpRequest) -> HttpResponse:
    live, error = Version.objects.first(), ""
    if live is None:
        return redirect("editing:home")
    if request.method == "POST":
        uploads = request.FILES.getlist("files")
        try:
            if not uploads:
                raise InputError(_("Choose a file."))
            named = [zipfile_io.Upload(str(upload.name), upload.size or 0, upload) for upload in uploads]
            live_base = drafts.base_of(live)
            imported = zipfile_io.fit_to_store(read_import(*zipfile_io.uploaded_files(named), live_base))
            base = with_own_pairs(imported, live_base)
            title = _("Imported from %(file)s") % {"file": ", ".join(str(upload.name) for upload in uploads)}
            draft = drafts.start(base, version=live.number, title=title, by=user_of(request))
        except InputError as refusal:
            error = str(refusal)
        else:
            record(request, Action.UPLOADED, f"draft:{draft.pk}")
            return redirect(draft)
    context = {"error": error, "max_files": zipfile_io.MAX_FILES, "max_megabytes": zipfile_io.MAX_MEGABYTES}
    return render(request, "editing/versions/import.html", context)
