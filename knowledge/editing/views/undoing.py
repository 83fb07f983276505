"""Undo and redo. Both say what they change and whose change it was, and a colleague's is undone only on request."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from accounts.signed_in import user_of
from knowledge.changes.diff import Change
from knowledge.editing import drafts
from knowledge.editing.former_words import changes_between
from knowledge.editing.models import Step
from knowledge.editing.views.handling import attempt, digest, draft_of, in_workspace, page, posted_number
from knowledge.editing.workspace import Workspace

NAMED = 3
"""The most changes, and lines of each, that the message after an undo or redo lists."""


@in_workspace("POST")
def undo(request: HttpRequest, space: Workspace) -> HttpResponse:
    draft = draft_of(space)
    step = draft.steps.filter(undone=False).first()
    current = drafts.is_current(draft, posted_number(request))
    if step and current and step.author != user_of(request) and "confirmed" not in request.POST:
        tab = request.POST.get("tab", "")
        return page(request, space, "drafts/undo", tab, changes=_changes(space, step), author=_author(step))
    return _go(request, space, redo=False)


@in_workspace("POST")
def redo(request: HttpRequest, space: Workspace) -> HttpResponse:
    return _go(request, space, redo=True)


def _go(request: HttpRequest, space: Workspace, *, redo: bool) -> HttpResponse:
    draft = draft_of(space)

    def work() -> None:
        step = drafts.next_step(draft, redo=redo)
        facts = {"name": _author(step), "changes": _summary(_changes(space, step))}
        drafts.return_to(draft, step, revision=draft.revision, by=user_of(request), request=digest(request))
        done = (
            _("The change by %(name)s is back: %(changes)s") if redo else _("Undid the change by %(name)s: %(changes)s")
        )
        messages.success(request, done % facts)

    back = next((url for name, _label, url in space.tabs if name == request.POST.get("tab")), draft.get_absolute_url())
    return attempt(request, space, work, back)


def _author(step: Step) -> str:
    return str(step.author or _("an admin"))


def _changes(space: Workspace, step: Step) -> list[Change]:
    """Return the changes of this step in the direction in which their author made them."""
    other = drafts.base_of(step)
    return changes_between(space.base, other) if step.undone else changes_between(other, space.base)


def _summary(changes: list[Change]) -> str:
    stated = [change for change in changes if not change.induced] or changes
    named = [
        f"{change.kind} {Truncator(change.subject).chars(120)} ({', '.join([change.verb, *change.after[:NAMED]])})"
        for change in stated[:NAMED]
    ]
    return "; ".join([*named, *(["…"] if stated[NAMED:] else [])]) or _("Nothing, or only the order of things.")
