"""A draft's own page: what it changes, what that does, and publishing it."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from accounts.signed_in import user_of
from knowledge import versions
from knowledge.base.knowledge_base import Knowledge
from knowledge.changes import rule_edits
from knowledge.editing import drafts, publishing
from knowledge.editing.fit_report import Preview
from knowledge.editing.former_words import changes_between
from knowledge.editing.forms.publishing import PreviewForm, PublishForm
from knowledge.editing.preview import request_preview
from knowledge.editing.report_text import breach_of, preview_of, threshold_rows, trouble_of
from knowledge.editing.views.handling import (
    act,
    attempt,
    draft_of,
    in_workspace,
    lost_race,
    page,
    posted,
    posted_number,
)
from knowledge.editing.workspace import Workspace
from knowledge.errors import InputError
from knowledge.jobs.polling import job_progress


def _reload() -> HttpResponse:
    return HttpResponse(status=204, headers={"HX-Refresh": "true"})


@in_workspace("GET", "POST")
def overview(request: HttpRequest, space: Workspace) -> HttpResponse:
    draft, meanwhile = draft_of(space), []
    earlier = draft.publish_job.input if draft.publish_job else {}
    initial = {"revision": draft.revision, "reason": earlier.get("reason"), "override_reason": earlier.get("override")}
    reloading = "reload" in request.POST
    if reloading:
        initial |= {name: request.POST.get(name, "") for name in ("reason", "override_reason")}
    form = PublishForm(None if reloading else posted(request), initial=initial, broken=bool(space.broken_count))
    if form.is_bound:
        if draft.closed:
            return redirect(draft)
        try:
            drafts.require_revision(draft, posted_number(request))
            if form.is_valid():
                publishing.request_publication(draft, by=user_of(request), **form.cleaned_data)
                return redirect(draft)
        except drafts.Stale:
            space = Workspace.find("drafts", draft.pk)
            meanwhile = lost_race(request, space, form)
        except InputError as error:
            form.add_error(None, str(error))
    return page(request, space, "drafts/draft", "overview", form=form, meanwhile=meanwhile, **_review(space))


def _review(space: Workspace) -> dict[str, Any]:
    draft = draft_of(space)
    report = draft.fit_report
    earlier = versions.load(draft.based_on_id)
    return {
        "changes": changes_between(earlier.base, space.base),
        "thresholds": _moved_thresholds(earlier, space.knowledge) if space.knowledge else [],
        "trouble": trouble_of(space.base, report) if report.trouble else None,
        "broken": [breach_of(check) for check in report.newly_broken],
        "inherited": [breach_of(check) for check in report.broken if check.inherited],
        "passed": [check.read() for check in report.checks if check.passed],
        "fillable": rule_edits.can_adapt(space.base) and any(check.name == "no_gaps" for check in report.broken),
        "obstacle": publishing.obstacle(draft),
        **_preview(space),
    }


def _moved_thresholds(earlier: Knowledge, knowledge: Knowledge) -> list[tuple[str, Any, Any]]:
    """Return the label of each matrix whose thresholds may have moved, with them now and, unless it is new, before.

    Other tests or another prior move them without any change of costs. Measuring takes a moment, so that is shown
    only for the default matrix.
    """
    old, new = earlier.base, knowledge.base
    moved = []
    for name, matrix in new.cost_matrices.items():
        has_other_costs = matrix != old.cost_matrices.get(name)
        if has_other_costs or (name == new.default_costs and (new.tests, new.prior) != (old.tests, old.prior)):
            now = threshold_rows(knowledge, name)
            before = threshold_rows(earlier, name) if name in old.cost_matrices else None
            if has_other_costs or now != before:
                moved.append((matrix.label, now, before))
    return moved


def _preview(space: Workspace) -> dict[str, Any]:
    draft = draft_of(space)
    shown = draft.fit_report.preview
    if space.behind or shown is None:
        return {}
    patients = shown.patients
    if job := draft.preview_job:
        shown, patients = job.result and Preview.from_json(job.result), job.input["patients"]
    return {
        "preview_form": PreviewForm(initial={"revision": draft.revision, "patients": patients}),
        **(preview_of(shown, drafts.base_of(draft.based_on), space.base) if shown else {}),
    }


@in_workspace("GET", "POST")
def preview(request: HttpRequest, space: Workspace) -> HttpResponse:
    """Queue or show the preview. With htmx only that section is replaced, so a half-typed reason stays."""
    draft = draft_of(space)
    if request.method == "POST":
        form = PreviewForm(request.POST)
        try:
            if not form.is_valid():
                raise InputError(_("That cohort is no longer stored. Choose again."))
            request_preview(draft, **form.cleaned_data)
        except InputError as error:
            if request.headers.get("HX-Request"):
                return _preview_refused(request, space, str(error))
            messages.error(request, str(error))
            return redirect(draft)
    if not request.headers.get("HX-Request"):
        return redirect(f"{draft.get_absolute_url()}#preview")
    if request.GET.get("revision") != str(draft.revision) or not (context := _preview(space)):
        return _preview_refused(request, space, str(drafts.Stale()))
    return render(request, "editing/drafts/_preview.html", {"draft": draft, **context})


def _preview_refused(request: HttpRequest, space: Workspace, message: str) -> HttpResponse:
    """Show the refusal, with the preview only if it is of the revision that the rest of the page shows."""
    draft = draft_of(space)
    if draft.closed or request.GET.get("revision") != str(draft.revision) or not (context := _preview(space)):
        return render(request, "editing/drafts/_preview_outdated.html", {"draft": draft})
    return render(request, "editing/drafts/_preview.html", {"draft": draft, "refusal": message, **context})


@in_workspace("GET")
def progress(request: HttpRequest, space: Workspace) -> HttpResponse:
    draft = draft_of(space)
    for job, label in ((draft.fit_job, _("Fitting and checking the draft")), (draft.publish_job, _("Publishing"))):
        if job and str(job.pk) == request.GET.get("job"):
            return job_progress(request, job, label)
    return _reload()


@in_workspace("POST")
def repair(request: HttpRequest, space: Workspace) -> HttpResponse:
    draft, how = draft_of(space), request.POST.get("how", "")
    back = draft.get_absolute_url()
    if how == "adapt":
        return act(request, space, lambda base: base, back, _("The induced rules give way to the others."), adapt=True)
    if how == "fit":
        return attempt(request, space, partial(drafts.fit_again, draft, revision=draft.revision), back)
    if how not in ("smallest", "others"):
        raise BadRequest
    moves = draft.fit_report.widenings.get(how, ())
    done = _("The rules were widened.")
    if how == "smallest" and draft.fit_report.effects:
        done = _("The rules were widened, and a local rule no longer says what it said. Undo takes that back.")
    return act(request, space, partial(rule_edits.widen, moves=moves), back, done, strict=True)


@in_workspace("POST")
def discard(request: HttpRequest, space: Workspace) -> HttpResponse:
    draft = draft_of(space)
    return attempt(request, space, partial(drafts.discard, draft, revision=draft.revision), draft.get_absolute_url())
