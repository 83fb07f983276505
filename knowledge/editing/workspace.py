"""A draft or a version, as the pages that show either one see it."""

from dataclasses import dataclass
from functools import cached_property

from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _

from knowledge import versions
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.editing import drafts
from knowledge.editing.models import Draft
from knowledge.models import Version


@dataclass(frozen=True)
class Workspace:
    stored: Draft | Version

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
        """None until this very revision is fitted."""
        if self.draft is None:
            return versions.load(self.stored.pk)
        return drafts.knowledge_of(self.draft)

    @cached_property
    def live_number(self) -> int:
        return versions.live_number()

    @property
    def behind(self) -> bool:
        return self.draft is not None and self.draft.based_on_id != self.live_number

    @property
    def broken_count(self) -> int:
        return len(self.draft.fit_report.broken) if self.draft else 0

    @cached_property
    def steps(self) -> set[str]:
        """Which of undo and redo are possible."""
        undone = self.draft.steps.values_list("undone", flat=True) if self.draft else ()
        return {"redo" if each else "undo" for each in undone}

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
            "costs": _("Costs"),
            "patients": _("Test patients"),
            "graph": _("Graph"),
            "synopsis": _("One page"),
        }
        first = _("Review and publish") if self.draft else _("About")
        address = reverse("editing:draft" if self.draft else "editing:version", args=[self.stored.pk])
        return [("overview", first, address), *((name, label, self.url(name)) for name, label in pages.items())]
