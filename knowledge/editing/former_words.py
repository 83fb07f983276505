"""The labels of findings, bands and options that are gone, so that an outdated rule still reads as it did."""

from itertools import chain

from knowledge.base.catalogue import Catalogue
from knowledge.base.files import VARIABLES
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes.diff import Change, difference
from knowledge.editing import drafts
from knowledge.editing.models import Step
from knowledge.engine import Rule
from knowledge.models import Version


class FormerWords:
    """Finds earlier catalogues, and remembers them. Make a new one for each page."""

    def __init__(self) -> None:
        self._found: list[KnowledgeBase] = []

    def catalogue_for(self, base: KnowledgeBase, rule: Rule) -> Catalogue:
        """Return the newest catalogue that has all that the rule speaks of, or else that of `base`."""
        for known in (base, *self._found):
            if not known.retired_in(rule):
                return known.catalogue
        names = [name for atom in base.retired_in(rule) for name in (atom.variable, atom.value)]
        # A finding that was added and deleted within one draft is known only to that draft's steps.
        for stored in chain[Version | Step](Version.objects.iterator(4), Step.objects.order_by("-pk").iterator(4)):
            declared = stored.files.get(VARIABLES, "")
            if all(name in declared for name in names) and not (earlier := drafts.base_of(stored)).retired_in(rule):
                self._found.append(earlier)
                return earlier.catalogue
        return base.catalogue


def changes_between(old: KnowledgeBase, new: KnowledgeBase) -> list[Change]:
    return difference(old, new, FormerWords().catalogue_for)
