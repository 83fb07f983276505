"""The pages of the guards by stage, of the situations that they share, and of the laws."""

from collections.abc import Iterable

from django.http import HttpRequest, HttpResponse

from knowledge.changes import pathway_words as words
from knowledge.changes.pathway_edits import users_of_situation
from knowledge.editing.forms.guards import GuardForm
from knowledge.editing.views.handling import draft_of, edit, in_workspace, page, posted
from knowledge.editing.views.parts import chosen
from knowledge.editing.workspace import Workspace


def _found(request: HttpRequest, texts: Iterable[str]) -> bool:
    """Return whether every word that is searched for occurs in one of the texts."""
    whole = " ".join(texts).casefold()
    return all(word in whole for word in request.GET.get("q", "").casefold().split())


@in_workspace("GET")
def guards(request: HttpRequest, space: Workspace) -> HttpResponse:
    base = space.base
    rows = [(guard, list(words.guard_lines(base, guard))) for guard in base.guards]
    shown = [(guard, lines) for guard, lines in rows if _found(request, [guard.name, guard.text, *lines])]
    stages = [
        (stage, list(words.stage_lines(base, stage)), [row for row in shown if row[0].stage == stage.name])
        for stage in base.stages
    ]
    unconfirmed = [
        (guard, lines, words.stage_of(base, guard), words.placement_words(base, guard))
        for guard, lines in rows
        if guard.unconfirmed
    ]
    context = {"stages": stages, "unconfirmed": unconfirmed, "shown": len(shown), "total": len(rows)}
    return page(request, space, "guards/guards", "guards", part="guards", **context)


@in_workspace("GET", "POST")
def guard_form(request: HttpRequest, space: Workspace) -> HttpResponse:
    item, stage = chosen(request, space.base.guards), request.GET.get("stage", "")
    form = GuardForm(posted(request), space.base, draft_of(space).revision, item, stage)
    return edit(request, space, form, "guards/guard_form", "guards")


@in_workspace("GET")
def situations(request: HttpRequest, space: Workspace) -> HttpResponse:
    base = space.base
    rows = []
    for situation in sorted(base.situations, key=lambda each: each.label.casefold()):
        lines = list(words.criteria_lines(base, situation))
        if _found(request, [situation.name, situation.label, *lines]):
            rows.append((situation, lines, users_of_situation(base, situation.name)))
    context = {"situations": rows, "shown": len(rows), "total": len(base.situations)}
    return page(request, space, "guards/situations", "guards", part="situations", **context)


@in_workspace("GET")
def laws(request: HttpRequest, space: Workspace) -> HttpResponse:
    base, own = space.base, space.base.laws.situations
    checks = {check.name: check.read() for check in space.draft.fit_report.checks} if space.draft else {}
    context = {
        "laws": [(law, list(words.law_lines(base, law)), checks.get(f"law:{law.name}")) for law in base.laws.laws],
        "situations": [(each, list(words.criteria_lines(base, each, own))) for each in own],
    }
    return page(request, space, "guards/laws", "guards", part="laws", **context)
