"""Carrying changes over: a draft's onto a newer live version, and a site's onto newer shipped knowledge."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from knowledge.appendicitis import shipped_base
from knowledge.base.files import fingerprint, write_base
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.validation import InvalidKnowledge
from knowledge.changes.merge import Merge, merge
from knowledge.changes.parts import Key, assemble, catalogue_of, of_kind
from knowledge.editing import drafts
from knowledge.editing.models import Draft, ShippedCopy
from knowledge.errors import InputError
from knowledge.models import Version


@dataclass(frozen=True)
class Sides:
    ancestor: KnowledgeBase
    ours: KnowledgeBase
    theirs: KnowledgeBase

    def merged(self, yielded: Collection[Key] = ()) -> Merge:
        return merge(self.ancestor, self.ours, self.theirs, yielded)


def draft_sides(draft: Draft, live: Version) -> Sides:
    return Sides(drafts.base_of(draft.based_on), drafts.base_of(draft), drafts.base_of(live))


@transaction.atomic
def carry_over(draft: Draft, live: Version, yielded: Collection[Key], *, revision: int, by: User) -> None:
    drafts.require_revision(draft, revision)
    merged = draft_sides(draft, live).merged(yielded)
    try:
        base = merged.base
    except InvalidKnowledge as error:
        message = _("The draft and the live version do not fit together. Change the draft, then try again. %(cause)s")
        raise InputError(message % {"cause": error}) from error
    upgrades = draft.shipped_fingerprint != draft.based_on.shipped_fingerprint
    descent = (draft if upgrades else live).shipped_fingerprint
    drafts.move(draft, base, onto=live, shipped_fingerprint=descent, by=by, adapt=merged.adapt)


def upgrade_sides(live: Version) -> Sides | None:
    """None if the live version already descends from the knowledge that this release ships."""
    shipped = shipped_base()
    if live.shipped_fingerprint == fingerprint(shipped):
        return None
    ancestor = drafts.base_of(
        ShippedCopy.objects.filter(pk=live.shipped_fingerprint).first()
        or Version.objects.filter(fingerprint=live.shipped_fingerprint).first()
        or Version.objects.earliest("number")
    )
    # A release may lay the same knowledge out differently, which changes a stored fingerprint and nothing else.
    return None if fingerprint(ancestor) == fingerprint(shipped) else Sides(ancestor, drafts.base_of(live), shipped)


def unusable_guards(merged: Merge) -> list[Guard]:
    """Guards from one side that ask about findings or options which the other has removed."""
    catalogue, found = catalogue_of(merged.parts), []
    for guard in of_kind(merged.parts, "guard").values():
        try:
            guard.check(catalogue)
        except InvalidKnowledge:
            found.append(guard)
    return found


@transaction.atomic
def start_upgrade(live: Version, sides: Sides, yielded: Collection[Key], *, by: User) -> tuple[Draft, list[Guard]]:
    """The draft, and the guards that it could not take over."""
    merged = sides.merged(yielded)
    parts, left_out = dict(merged.parts), unusable_guards(merged)
    own = {guard.name: guard for guard in sides.ours.guards}
    for guard in left_out:
        if guard.name in own:
            parts[Key("guard", guard.name)] = own[guard.name]
        else:
            del parts[Key("guard", guard.name)]
    descent = fingerprint(sides.theirs)
    ShippedCopy.objects.get_or_create(fingerprint=descent, defaults={"files": write_base(sides.theirs)})
    title = _("Newer shipped knowledge")
    draft = drafts.start(
        assemble(parts), version=live.number, title=title, by=by, shipped_fingerprint=descent, adapt=merged.adapt
    )
    return draft, left_out
