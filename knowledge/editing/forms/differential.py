"""The diseases of the differential, and the findings that its rules can speak of."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _

from knowledge.base.catalogue import Finding
from knowledge.base.differential import UNNAMED, Clue, Disease
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes import differential_edits
from knowledge.editing.forms.fields import EditForm, PercentField, read_number, typed_number
from knowledge.editing.forms.pathway import CauseForm


class DiseaseForm(CauseForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: Disease | None) -> None:
        super().__init__(data, base, revision, item, base.differential.diseases)

    def changed_base(self) -> KnowledgeBase:
        disease = self.named(Disease, [UNNAMED.name], checks=self.texts("check"), **self.criteria())
        return differential_edits.put_disease(self.base, disease)


class ClueForm(EditForm):
    """The bands and usual shares of a clue. `item` is the finding, whether or not it is a clue yet."""

    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: Finding) -> None:
        super().__init__(data, base, revision, item)
        clue = next((each for each in base.differential.clues if each.name == item.name), None)
        self._clue = clue or Clue(item.name, item.scale.edges if item.scale else ())
        if item.scale:
            self.fields["edges"] = forms.CharField(
                label=_("Edges of its bands, in %(unit)s") % {"unit": item.scale.unit_label},
                help_text=_("Separate them by semicolons. New bands get their usual share once they are saved."),
                initial="; ".join(map(typed_number, self._clue.edges)),
            )
        banded = self._clue.finding_in(base.catalogue) if self._clue.edges or not item.scale else None
        self._states = banded.states if banded else ()
        for state in self._states if banded else ():
            self.fields[f"usual-{state}"] = PercentField(
                label=_("%(value)s (percent)") % {"value": banded and banded.state_label(state)},
                required=False,
                initial=self._clue.usual.get(state),
            )

    def clean_edges(self) -> tuple[float, ...]:
        return tuple(read_number(part) for part in self.cleaned_data["edges"].split(";") if part.strip())

    def changed_base(self) -> KnowledgeBase:
        name, edges = self._clue.name, self.cleaned_data.get("edges", ())
        states = Clue(name, edges).finding_in(self.catalogue).states
        typed = {state: self.cleaned_data[f"usual-{state}"] for state in self._states if state in states}
        usual = {state: share for state, share in typed.items() if share is not None}
        return differential_edits.put_clue(self.base, Clue(name, edges, usual))
