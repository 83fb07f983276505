"""A draft or a version, as the pages that show either one see it."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _

from knowledge import versions
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.changes.differential_edits import rules_as_base, with_rules_from
from knowledge.clinical.checks.workload import workload
from knowledge.editing import drafts
from knowledge.editing.models import Draft
from knowledge.engine import Conflict, NotConverged, TooLarge, fit
from knowledge.models import Version


@dataclass(frozen=True)
class Workspace:
    stored: Draft | Version

    rules_tab: ClassVar[str] = "rules"
    rule_pages: ClassVar[str] = "editing:"
    """What the names of the URLs of its rules begin with."""

    @classmethod
    def find(cls, collection: str, number: int) -> "Workspace":
        if collection == "drafts":
            return cls(get_object_or_404(Draft.objects.select_related("fit_job", "changed_by"), pk=number))
        return cls(get_object_or_404(Version, number=number))

    @property
    def draft(self) -> Draft | None:
        return self.stored if isinstance(self.stored, Draft) else None

    @property
    def collection(self) -> str:
        return "drafts" if self.draft else "versions"

    @property
    def title(self) -> str:
        if self.draft:
            return _("Draft: %(title)s") % {"title": self.draft.title}
        return _("Version %(number)d") % {"number": self.stored.pk}

    @cached_property
    def base(self) -> KnowledgeBase:
        return drafts.base_of(self.draft) if self.draft else versions.load(self.stored.pk).base

    @cached_property
    def knowledge(self) -> Knowledge | None:
        """The base with its model. For a draft it is None until this revision is fitted."""
        if self.draft is None:
            return versions.load(self.stored.pk)
        return drafts.knowledge_of(self.draft)

    def fitted_now(self) -> Knowledge | None:
        """Return the base with its model, fitting it here if the draft's job has not yet.

        None means that the rules are about to be induced again, or cannot be used.
        """
        if self.knowledge or self.draft is None:
            return self.knowledge
        if self.draft.adapting or self.draft.fit_report.trouble:
            return None
        earlier, rule_set = versions.load(self.draft.based_on_id), self.base.rule_set()
        try:
            knowledge = Knowledge(self.base, earlier.model if rule_set == earlier.base.rule_set() else fit(rule_set))
        except (Conflict, NotConverged, TooLarge):
            return None
        return None if workload(knowledge).too_slow else knowledge

    @cached_property
    def live_number(self) -> int:
        return versions.live_number()

    @property
    def behind(self) -> bool:
        """Whether this is a draft that builds on a version which is no longer live."""
        return self.draft is not None and self.draft.based_on_id != self.live_number

    @property
    def broken_count(self) -> int:
        return len(self.draft.fit_report.newly_broken) if self.draft else 0

    @cached_property
    def steps(self) -> set[str]:
        """Which of undo and redo are possible."""
        undone = self.draft.steps.values_list("undone", flat=True) if self.draft else ()
        return {"redo" if each else "undo" for each in undone}

    def whole(self, edited: KnowledgeBase) -> KnowledgeBase:
        """Return the knowledge base to store once `base` was changed into `edited`. See `DifferentialRules`."""
        return edited

    @property
    def rules_url(self) -> str:
        return reverse(f"{self.rule_pages}rules", args=[self.collection, self.stored.pk])

    def url(self, page: str) -> str:
        return reverse(f"editing:{page}", args=[self.collection, self.stored.pk])

    @property
    def tabs(self) -> list[tuple[str, str, str]]:
        """Each tab's name, label and URL."""
        pages = {
            "rules": _("Rules"),
            "prior": _("Prior"),
            "findings": _("Findings"),
            "guards": _("Guards"),
            "pathway": _("Pathway"),
            "differential": _("Differential"),
            "costs": _("Costs"),
            "patients": _("Test patients"),
            "graph": _("Graph"),
            "synopsis": _("One page"),
        }
        first = _("Review and publish") if self.draft else _("About")
        address = reverse("editing:draft" if self.draft else "editing:version", args=[self.stored.pk])
        return [("overview", first, address), *((name, label, self.url(name)) for name, label in pages.items())]


@dataclass(frozen=True)
class DifferentialRules(Workspace):
    """A workspace whose `base` holds the differential's rules, so that the pages for rules can edit those too."""

    rules_tab: ClassVar[str] = "differential"
    rule_pages: ClassVar[str] = "editing:differential_"

    @cached_property
    def _outer(self) -> Workspace:
        return Workspace(self.stored)

    @cached_property
    def base(self) -> KnowledgeBase:
        if not self._outer.base.differential.diseases:
            raise Http404
        return rules_as_base(self._outer.base)

    @cached_property
    def knowledge(self) -> Knowledge | None:
        fitted = self._outer.knowledge
        return fitted and Knowledge(self.base, fitted.differential_model)

    def whole(self, edited: KnowledgeBase) -> KnowledgeBase:
        return with_rules_from(self._outer.base, edited)
