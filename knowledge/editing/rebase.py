"""Carrying a draft's changes over onto a newer live version."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from knowledge.appendicitis.staging import has_stages
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.validation import InvalidKnowledge
from knowledge.changes.merge import Merge, merge
from knowledge.changes.parts import Key
from knowledge.editing import drafts
from knowledge.editing.models import Draft
from knowledge.editing.restaging import restaged, with_ranks
from knowledge.errors import InputError
from knowledge.models import Version


@dataclass(frozen=True)
class Sides:
    """The three knowledge bases of a merge."""

    ancestor: KnowledgeBase
    ours: KnowledgeBase
    theirs: KnowledgeBase
    restaged: bool = False
    """Whether the ancestor and one side were in a format without stages, and have been converted by `restaging`."""

    @classmethod
    def of(cls, ancestor: KnowledgeBase, ours: KnowledgeBase, theirs: KnowledgeBase) -> "Sides":
        if has_stages(ancestor) or has_stages(ours) == has_stages(theirs):
            return cls(ancestor, ours, theirs)
        if has_stages(theirs):
            ancestor, ours = restaged(ancestor, ours, theirs)
        else:
            ancestor, theirs = restaged(ancestor, theirs, ours)
        return cls(ancestor, ours, theirs, restaged=True)

    def merged(self, yielded: Collection[Key] = ()) -> Merge:
        merged = merge(self.ancestor, self.ours, self.theirs, yielded)
        return replace(merged, parts=with_ranks(merged.parts)) if self.restaged else merged


def draft_sides(draft: Draft, live: Version) -> Sides:
    return Sides.of(drafts.base_of(draft.based_on), drafts.base_of(draft), drafts.base_of(live))


@transaction.atomic
def carry_over(draft: Draft, live: Version, yielded: Collection[Key], *, revision: int, by: User) -> None:
    """Merge the live version into the draft. For the colliding keys in `yielded`, the live version wins."""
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
