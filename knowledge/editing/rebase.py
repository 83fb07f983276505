"""Carrying a draft's changes over onto a newer live version."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.validation import InvalidKnowledge
from knowledge.changes.merge import Merge, merge
from knowledge.changes.parts import Key
from knowledge.editing import drafts
from knowledge.editing.models import Draft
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
