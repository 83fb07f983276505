"""What every page of the editor does alike: finding its draft, and writing to it without overwriting anyone."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from accounts.roles import Role, View, role_required
from accounts.signed_in import user_of
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes.diff import difference
from knowledge.changes.merge import merge
from knowledge.editing import drafts
from knowledge.editing.former_words import changes_between
from knowledge.editing.forms.fields import EditForm
from knowledge.editing.models import Draft
from knowledge.editing.workspace import Workspace
from knowledge.errors import InputError

ATTEMPTS = 8


class _Raced(Exception):
    """Another write came between this request's reading of the draft and its own write."""


def for_admins(*methods: str) -> Callable[[View], View]:
    return lambda view: role_required(Role.KNOWLEDGE_ADMIN)(require_http_methods(methods)(view))


def in_workspace(*methods: str) -> Callable[[View], View]:
    """Hand the view its Workspace. URLs without `drafts/` or `versions/` refer to a draft."""

    def decorate(view: View) -> View:
        @for_admins(*methods)
        @wraps(view)
        def opened(
            request: HttpRequest, number: int, collection: str = "drafts", kind: type[Workspace] = Workspace
        ) -> Any:
            space = kind.find(collection, number)
            if space.draft and space.draft.closed and request.method == "GET":
                return _closed(request, space.draft)
            if request.method == "POST":
                _forget_shown_messages(request)
            for _attempt in range(ATTEMPTS):
                with suppress(_Raced):
                    return view(request, space)
                space = kind.find(collection, number)
            messages.error(request, str(drafts.Stale()))
            return redirect(draft_of(space))

        return opened

    return decorate


def _closed(request: HttpRequest, draft: Draft) -> HttpResponse:
    if request.headers.get("HX-Request"):
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    if draft.published_as_id:
        facts = {"title": draft.title, "number": draft.published_as_id}
        messages.success(request, _("The draft “%(title)s” was published as version %(number)d.") % facts)
        return redirect("editing:version", draft.published_as_id)
    messages.info(request, _("The draft “%(title)s” was discarded.") % {"title": draft.title})
    return redirect("editing:home")


def draft_of(space: Workspace) -> Draft:
    return cast(Draft, space.draft)


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def posted_number(request: HttpRequest, name: str = "revision") -> int:
    text = request.POST.get(name, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0


def digest(request: HttpRequest) -> str:
    """Return a hash of the user, the URL and the posted fields, by which a double click is recognised."""
    fields = sorted(item for item in request.POST.lists() if item[0] != "csrfmiddlewaretoken")
    return hashlib.sha256(json.dumps([request.user.pk, request.get_full_path(), fields]).encode()).hexdigest()


def page(request: HttpRequest, space: Workspace, template: str, tab: str, **context: Any) -> HttpResponse:
    """Render a page of the editor, with the tabs of its draft or version."""
    # A page with a form to fill in does not watch the fit, since it would reload under the admin's hands.
    watching = request.method == "GET" and not isinstance(context.get("form"), EditForm)
    frame = {"space": space, "draft": space.draft, "base": space.base, "tab": tab, "watching": watching}
    frame["rule_pages"] = space.rule_pages
    shown = [each for each in messages.get_messages(request) if each.extra_tags in (None, "", request.path)]
    response = render(request, f"editing/{template}.html", frame | {"messages": shown} | context)
    if watching and space.draft and space.draft.fit_job and space.draft.fit_job.pending:
        # The page reloads when the fit ends, perhaps before anyone has read the messages. They are kept for it alone.
        for each in shown:
            messages.add_message(request, each.level, each.message, extra_tags=request.path)
    return response


def _forget_shown_messages(request: HttpRequest) -> None:
    """Drop the pending messages, so that only the latest step is reported. Django removes those that were read."""
    list(messages.get_messages(request))


def edit(
    request: HttpRequest, space: Workspace, form: EditForm, template: str, tab: str, **context: Any
) -> HttpResponse:
    """Show the form, or save what it says and go back to its tab."""
    draft = draft_of(space)
    if form.is_bound:
        try:
            if draft.last_request != digest(request):
                if draft.closed or (posted_number(request) != draft.revision and not form.catch_up(request.POST)):
                    raise drafts.Stale
                if form.is_valid():
                    _write(request, draft, space.whole(form.changed_base()), form.adapts)
        except drafts.Stale:
            space = space.find("drafts", draft.pk)
            context["meanwhile"] = lost_race(request, space, form)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            if draft.last_request == digest(request) or form.is_valid():
                messages.success(request, form.saved_message)
                return redirect(context.get("back") or space.url(tab))
    return page(request, space, template, tab, form=form, **context)


def lost_race(request: HttpRequest, space: Workspace, form: forms.Form) -> list[Any]:
    """Keep what was typed, aim the form at the current revision, and return what has changed since it was opened."""
    draft = draft_of(space)
    if draft.closed:
        form.add_error(None, _("Not saved: the draft has been published or discarded. Copy your entries to a new one."))
        return []
    message = _("Not saved: %(name)s changed the draft while this page was open. Look at the change, then try again.")
    if isinstance(form, EditForm) and form.collided:
        message = _(
            "Not saved yet: %(name)s changed the draft while this page was open, and both of you changed the same "
            "thing. Look at the change. If you save again, your entry takes its place; all other changes are kept."
        )
    form.add_error(None, message % {"name": draft.changed_by or "Lexmed"})
    form.data = cast(QueryDict, form.data).copy()
    # The revision that the form's fields were built on, so that a still later change is caught up with too.
    form.data["revision"] = str(form.initial["revision"] if isinstance(form, EditForm) else draft.revision)
    opened = posted_number(request)
    seen = draft.steps.filter(revision__in=[opened, opened + 1]).last()
    return changes_between(drafts.base_of(seen), drafts.base_of(draft)) if seen else []


def _write(request: HttpRequest, draft: Draft, base: KnowledgeBase, adapt: bool) -> None:
    try:
        drafts.change(draft, base, revision=draft.revision, by=user_of(request), request=digest(request), adapt=adapt)
    except drafts.Stale:
        raise _Raced from None


def attempt(
    request: HttpRequest,
    space: Workspace,
    work: Callable[[], None],
    back: str,
    done: str = "",
    *,
    unaffected: Callable[[], bool] = lambda: False,
) -> HttpResponse:
    """Call `work` for a pressed button, report `done` or the refusal, and redirect to `back`.

    If the draft has changed since the button's page was shown, it is refused unless `unaffected` returns true.
    """
    draft = draft_of(space)
    try:
        if draft.last_request != digest(request):
            if draft.closed or not (drafts.is_current(draft, posted_number(request)) or unaffected()):
                raise drafts.Stale
            work()
            if done:
                messages.success(request, done)
    except InputError as error:
        if not draft.closed:
            messages.error(request, str(error))
    return redirect(back)


def act(
    request: HttpRequest,
    space: Workspace,
    change: Callable[[KnowledgeBase], KnowledgeBase],
    back: str,
    done: str,
    *,
    adapt: bool = False,
    strict: bool = False,
) -> HttpResponse:
    """Apply a button's `change` to the draft, through `attempt`.

    A colleague's change in the meantime refuses it only if the two interfere, or always with `strict`.
    """

    def unaffected() -> bool:
        """Return whether making the change now gives the same as merging it from the revision that was shown."""
        step = None if strict else draft_of(space).steps.filter(revision=posted_number(request)).first()
        if step is None:
            return False
        seen = type(space)(Draft(files=step.files))
        meant = merge(drafts.base_of(step), seen.whole(change(seen.base)), drafts.base_of(draft_of(space)))
        return not (meant.collisions or difference(meant.base, space.whole(change(space.base))))

    def write() -> None:
        _write(request, draft_of(space), space.whole(change(space.base)), adapt)

    return attempt(request, space, write, back, done, unaffected=unaffected)
