"""A cost matrix through the probabilities at which its advice turns."""

from typing import Any

from django.utils.translation import gettext as _

from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.settings import LEAST, MOST
from knowledge.changes import edits
from knowledge.changes.thresholds import thresholds_of, with_thresholds
from knowledge.editing.forms.fields import EditForm, PercentField


class ThresholdsForm(EditForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: CostMatrix) -> None:
        super().__init__(data, base, revision, item)
        self.exact = {each.name: each.of(item) for each in thresholds_of(base)}
        for each in thresholds_of(base):
            found = self.exact[each.name]
            label = _("%(outcome)s (percent)") % {"outcome": each.label}
            self.fields[each.name] = PercentField(label=label, required=False, initial=found and round(found, 3))

    def clean(self) -> None:
        for name, value in self._changed().items():
            if not LEAST <= value <= MOST:
                self.add_error(name, _("Give a percentage from 0.1 to 99.9."))

    def _changed(self) -> dict[str, float]:
        typed = {name: self.cleaned_data.get(name) for name in self.exact}
        return {name: value for name, value in typed.items() if value not in (None, self.fields[name].initial)}

    def changed_base(self) -> KnowledgeBase:
        kept = {name: value for name, value in self.exact.items() if value is not None}
        return edits.put_costs(self.base, with_thresholds(self.base, self.item, kept | self._changed()))
