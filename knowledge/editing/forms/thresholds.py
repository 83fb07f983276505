"""A cost matrix through the probabilities at which typical patients turn."""

from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext as _

from knowledge.base.catalogue import HOME, OPERATE
from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.base.settings import LEAST, MOST
from knowledge.changes import edits
from knowledge.editing.forms import field_merge
from knowledge.editing.forms.fields import EditForm, PercentField
from knowledge.synopsis.thresholds import Thresholds, mistakes, with_thresholds


class ThresholdsForm(EditForm):
    """The two thresholds before imaging of the matrix `item`. `knowledge` is `base` with its fitted model."""

    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: CostMatrix, knowledge: Knowledge) -> None:
        super().__init__(data, base, revision, item)
        self.knowledge, self.exact = knowledge, dict[str, float]()
        labels = {
            HOME: _("Send home while the probability is under (percent)"),
            OPERATE: _("Operate once the probability reaches (percent)"),
        }
        for kind, label in labels.items():
            found = knowledge.derived(Thresholds).of(item.name, kind)
            if found and found.turns:
                self.exact[kind] = found.median
            initial = round(self.exact[kind], 3) if kind in self.exact else None
            self.fields[kind] = PercentField(label=label, required=False, initial=initial)

    def _costs_behind(self, kind: str) -> list[str]:
        return [str(self.item.costs[action][outcome]) for action, outcome in mistakes(self.catalogue, kind)]

    @property
    def relied_on(self) -> dict[str, list[str]]:
        return super().relied_on | {f"costs-{kind}": self._costs_behind(kind) for kind in (HOME, OPERATE)}

    def catch_up(self, typed: QueryDict) -> bool:
        """Take in a colleague's changes, and return whether the form can still be saved.

        Almost any change moves a threshold a little, so only a change to the costs that it sets is a collision.
        """
        opened = field_merge.read_opened(typed.get("opened", ""))
        if opened is None:
            return False
        now, self.data = field_merge.initial_values(self), typed.copy()
        touched = [kind for kind in (HOME, OPERATE) if [typed.get(kind, "").strip()] != opened.get(kind)]
        for kind in {HOME, OPERATE}.difference(touched):
            self.data[kind] = now[kind][0]
        for kind in touched:
            # Setting the other threshold trims these costs too, so that this one stays where it was.
            if now[kind] != opened.get(kind) and self._costs_behind(kind) != opened.get(f"costs-{kind}"):
                self.collide(kind, now[kind])
        return not self.collided

    def clean(self) -> None:
        for name, value in self._changed().items():
            if not LEAST <= value <= MOST:
                self.add_error(name, _("Give a percentage from 0.1 to 99.9."))

    def _changed(self) -> dict[str, float]:
        typed = {kind: self.cleaned_data.get(kind) for kind in (HOME, OPERATE)}
        return {kind: value for kind, value in typed.items() if value not in (None, self.fields[kind].initial)}

    def changed_base(self) -> KnowledgeBase:
        if not (changed := self._changed()):
            return self.base
        kept = {kind: self.fields[kind].initial for kind in self.exact}
        return edits.put_costs(self.base, with_thresholds(self.knowledge, self.item, kept | changed))
