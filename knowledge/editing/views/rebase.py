"""The two pages on which the admin settles what both sides changed."""

from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from accounts.signed_in import user_of
from knowledge.base.validation import InvalidKnowledge
from knowledge.changes.diff import KINDS, lines, subject_of
from knowledge.changes.merge import INDUCED
from knowledge.changes.parts import Key, split
from knowledge.editing import rebase, upgrade
from knowledge.editing.drafts import Stale
from knowledge.editing.former_words import changes_between
from knowledge.editing.rebase import Sides
from knowledge.editing.views.handling import draft_of, for_admins, in_workspace, page, posted_number
from knowledge.editing.workspace import Workspace
from knowledge.errors import InputError
from knowledge.models import Version


@dataclass(frozen=True)
class Collision:
    key: Key
    field: str
    kind: str
    subject: str
    ours: list[str]
    theirs: list[str]
    chosen: str


def _collisions(request: HttpRequest, sides: Sides, default: str) -> list[Collision]:
    """Return each part that both sides changed, in words, with the side that was posted for it or else `default`."""
    merged = sides.merged()
    if not merged.collisions:
        return []
    try:
        # The two results differ in just the fields that both changed, so nothing else is put to the admin.
        bases = (merged.base, sides.merged(merged.collisions).base)
    except InvalidKnowledge:
        bases = (sides.ours, sides.theirs)
    parts = [split(base) for base in bases]
    found = []
    for key in merged.collisions:
        if key == INDUCED:
            subject = ""
            ours, theirs = (
                [f"{name}: {lines(base, Key('counts'), text)[0]}" for name, text in base.counts.items()]
                for base in bases
            )
        else:
            present = [(base, side[key]) for base, side in zip(bases, parts, strict=True) if key in side]
            subject = subject_of(present[0][0], key, present[0][1])
            first, second = (
                lines(base, key, side.get(key), every_field=len(present) == 2)
                for base, side in zip(bases, parts, strict=True)
            )
            ours, theirs = (
                [line for line in one if line not in two] if one else [_("Deleted")]
                for one, two in ((first, second), (second, first))
            )
        field = ":".join(key)
        found.append(Collision(key, field, _(KINDS[key.kind]), subject, ours, theirs, request.POST.get(field, default)))
    return found


def _yielded(request: HttpRequest, collisions: list[Collision], live: Version) -> list[Key]:
    """Return the keys for which the admin chose their side. Raise InputError if a choice is missing or out of date."""
    if posted_number(request, "live") != live.number:
        raise InputError(_("Yet another version was published in the meantime. Look at this page again."))
    if any(collision.chosen not in ("ours", "theirs") for collision in collisions):
        raise InputError(_("Choose a side for each part that both have changed."))
    return [collision.key for collision in collisions if collision.chosen == "theirs"]


def _context(sides: Sides, collisions: list[Collision], live: Version) -> dict[str, Any]:
    return {"collisions": collisions, "live": live, "changes": changes_between(sides.ancestor, sides.theirs)}


@in_workspace("GET", "POST")
def carry_over(request: HttpRequest, space: Workspace) -> HttpResponse:
    draft, live = draft_of(space), Version.objects.latest("number")
    if draft.based_on_id == live.number or draft.closed:
        return redirect(draft)
    sides = rebase.draft_sides(draft, live)
    collisions = _collisions(request, sides, default="")
    if request.method == "POST":
        try:
            yielded = _yielded(request, collisions, live)
            rebase.carry_over(draft, live, yielded, revision=posted_number(request), by=user_of(request))
        except InputError as error:
            messages.error(request, str(error))
            if isinstance(error, Stale):
                return redirect(request.path)
        else:
            messages.success(request, _("The draft now builds on version %(number)d.") % {"number": live.number})
            if draft.adapting:
                messages.info(request, _("The induced rules are worked out again, around the rules of both."))
            return redirect(draft)
    return page(request, space, "drafts/carry_over", "overview", watching=False, **_context(sides, collisions, live))


@for_admins("GET", "POST")
def take_over(request: HttpRequest) -> HttpResponse:
    live = Version.objects.first()
    if live is None or (sides := upgrade.upgrade_sides(live)) is None:
        return redirect("editing:home")
    if "decline" in request.POST:
        upgrade.decline()
        messages.success(request, _("This site keeps its knowledge. The newer one stays on offer here."))
        return redirect("editing:home")
    collisions = _collisions(request, sides, default="ours")
    if request.method == "POST":
        try:
            yielded = _yielded(request, collisions, live)
            draft, left_out = upgrade.start_upgrade(live, sides, yielded, by=user_of(request))
        except InputError as error:
            messages.error(request, str(error))
        else:
            for text in left_out:
                message = _(
                    "This shipped part was not taken over, as it asks about something that is gone here: %(text)s"
                )
                messages.warning(request, message % {"text": text})
            return redirect(draft)
    return render(
        request,
        "editing/drafts/upgrade.html",
        {**_context(sides, collisions, live), "undecided": upgrade.undecided(live)},
    )
