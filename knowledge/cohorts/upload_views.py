"""The three pages of an upload: its columns, their codes and units, and the check before it is stored."""

from typing import Any
from uuid import UUID

import tomli_w
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.audit import Action, record
from accounts.roles import Role, role_required
from accounts.signed_in import user_of
from knowledge import versions
from knowledge.cohorts import pooling, uploads
from knowledge.cohorts.forms import StoreForm, UploadForm
from knowledge.cohorts.mapping_forms import ColumnsForm, LayoutForm
from knowledge.cohorts.models import Upload
from knowledge.cohorts.report_text import summary
from knowledge.cohorts.resolve_forms import ResolveForm, UndoForm
from knowledge.cohorts.value_forms import ValuesForm
from knowledge.errors import InputError
from knowledge.jobs.polling import job_progress
from knowledge.tables import limits

admins_only = role_required(Role.KNOWLEDGE_ADMIN)


def _own(request: HttpRequest, pk: UUID) -> Upload:
    return get_object_or_404(uploads.uploads_of(user_of(request)), pk=pk)


def _posted(request: HttpRequest, upload: Upload, button: str) -> Any:
    """Return the posted data if this button was pressed, or else None.

    The fields are named by position, so a post from a page that showed an earlier state raises Outdated.
    """
    if request.method != "POST" or button not in request.POST:
        return None
    if request.POST.get("shown") != upload.touched_at.isoformat():
        raise uploads.Outdated
    return request.POST


def _page(request: HttpRequest, step: str, upload: Upload, **context: Any) -> HttpResponse:
    shared = {"upload": upload, "step": step, "shown": upload.touched_at.isoformat(), "hours": uploads.KEPT_HOURS}
    return render(request, f"cohorts/{step}.html", shared | context)


def _refused(request: HttpRequest, error: InputError) -> HttpResponse:
    messages.error(request, str(error))
    return redirect(request.path)


@require_http_methods(["GET", "POST"])
@admins_only
def new(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        upload = uploads.start(user_of(request), form.cleaned_data["table"], form.cleaned_data["companion"])
        return redirect("cohorts:columns", upload.pk)
    sizes = {"rows": limits.MAX_ROWS, "mib": limits.MAX_BYTES // limits.MIB, "hours": uploads.KEPT_HOURS}
    return render(request, "cohorts/new.html", {"form": form, **sizes})


@require_http_methods(["GET", "POST"])
@admins_only
def columns(request: HttpRequest, pk: UUID) -> HttpResponse:
    upload = _own(request, pk)
    mapping, survey = uploads.mapping_of(upload), uploads.survey_of(upload)
    form = None
    try:
        layout = LayoutForm(_posted(request, upload, "relayout"), mapping, survey)
        if layout.is_valid():
            uploads.set_layout(upload, layout.mapping(), headerless=layout.needs_lettered_columns)
            return redirect(request.path)
        if survey:
            form = ColumnsForm(_posted(request, upload, "continue"), versions.live().catalogue, mapping, survey)
            if form.is_valid():
                uploads.set_mapping(upload, form.mapping())
                return redirect("cohorts:values", pk)
    except uploads.Outdated as error:
        return _refused(request, error)
    top = list(zip(*(column.first for column in survey.columns), strict=True)) if survey else []
    return _page(request, "columns", upload, layout=layout, form=form, survey=survey, top=top, mapping=mapping)


@require_http_methods(["GET", "POST"])
@admins_only
def values(request: HttpRequest, pk: UUID) -> HttpResponse:
    upload = _own(request, pk)
    mapping, survey = uploads.mapping_of(upload), uploads.survey_of(upload)
    if survey is None or not mapping.fields:
        return redirect("cohorts:columns", pk)
    doubts = report.doubts if (report := uploads.report_of(upload)) else ()
    try:
        form = ValuesForm(_posted(request, upload, "continue"), versions.live().catalogue, mapping, survey, doubts)
        if form.is_valid():
            uploads.start_check(upload, form.mapping())
            return redirect("cohorts:check", pk)
    except uploads.Outdated as error:
        return _refused(request, error)
    return _page(request, "values", upload, form=form, groups=list(form.groups()))


@require_http_methods(["GET", "POST"])
@admins_only
def check(request: HttpRequest, pk: UUID) -> HttpResponse:
    upload = _own(request, pk)
    if not (upload.report or (upload.job and upload.job.kind == uploads.CHECK_JOB)):
        return redirect("cohorts:values", pk)
    report = uploads.report_of(upload)
    if report is None:
        return _page(request, "check", upload)
    base = versions.live().base
    form: ResolveForm | StoreForm
    try:
        undo = UndoForm(_posted(request, upload, "undo"), report.mends)
        if undo.is_valid():
            uploads.take_back(upload, undo.chosen())
            return redirect(request.path)
        if report.is_blocked:
            form = ResolveForm(_posted(request, upload, "resolve"), report)
            if form.is_valid():
                rest = form.cleaned_data.get("rest", "")
                uploads.resolve(upload, form.chosen("value"), form.chosen("leave"), rest, form.codes())
                return redirect(request.path)
        else:
            form = StoreForm(_posted(request, upload, "store"), upload, report, pooling.entries(base), base.catalogue)
            if form.is_valid():
                cohort = uploads.store(
                    upload, form.replaced or form.cleaned_data["name"], replacing=bool(form.replaced)
                )
                record(request, Action.COHORT_STORED, f"cohort:{cohort.pk}")
                messages.success(request, _("The cohort “%(name)s” is stored.") % {"name": cohort.name})
                return redirect("cohorts:home")
    except InputError as error:
        return _refused(request, error)
    mapping = uploads.mapping_of(upload)
    shown = summary(report, base.catalogue)
    return _page(request, "check", upload, report=report, form=form, undo=undo, mapping=mapping, **shown)


@require_GET
@admins_only
def progress(request: HttpRequest, pk: UUID) -> HttpResponse:
    job = _own(request, pk).job
    if job is None:
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    return job_progress(request, job, _("Reading the table"))


@require_GET
@admins_only
def mapping_file(request: HttpRequest, pk: UUID) -> HttpResponse:
    """Send the mapping as a file, for the next upload or for `--mapping`.

    Corrections are left out, since they belong to this one table and quote its cells.
    """
    upload = _own(request, pk)
    reusable = {key: value for key, value in upload.mapping.items() if key != "corrections"}
    survey = uploads.survey_of(upload)
    if survey and len(survey.sheets) < 2:
        # Nobody chose this sheet. Its name must not choose for them once the workbook has gained another.
        reusable.pop("sheet", None)
    headers = {"Content-Disposition": 'attachment; filename="mapping.toml"'}
    return HttpResponse(tomli_w.dumps(reusable), content_type="application/toml; charset=utf-8", headers=headers)


@require_POST
@admins_only
def discard(request: HttpRequest, pk: UUID) -> HttpResponse:
    uploads.discard(_own(request, pk))
    messages.success(request, _("The upload is deleted. Nothing of it was kept."))
    return redirect("cohorts:home")
