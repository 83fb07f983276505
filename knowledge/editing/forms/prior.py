"""How common each outcome is at this place, before any finding."""

import math
from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes.describe import interval
from knowledge.editing.forms.fields import EditForm, PercentField


class PriorForm(EditForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int) -> None:
        super().__init__(data, base, revision)
        for outcome in self.catalogue.outcomes:
            self.fields[f"share-{outcome.name}"] = PercentField(
                label=_("%(outcome)s (percent)") % {"outcome": outcome.label}, initial=base.prior[outcome.name]
            )
        if base.settings:
            self.fields["default_setting"] = forms.ChoiceField(
                label=_("Default setting"),
                help_text=_("A setting with a figure of its own takes only the shares within both groups from above."),
                choices=[(s.name, base.prior_for(s.name).label if s.prevalence else s.label) for s in base.settings],
                initial=base.default_setting,
                widget=forms.RadioSelect,
            )

    def _prior(self) -> dict[str, float]:
        return {name: self.cleaned_data[f"share-{name}"] for name in self.catalogue.outcome_names}

    def clean(self) -> None:
        if self.errors:
            return
        prior = self._prior()
        for name in (name for name, share in prior.items() if share == 0):
            self.add_error(f"share-{name}", _("An outcome that is impossible beforehand could never be diagnosed."))
        if not math.isclose(total := sum(prior.values()), 1, abs_tol=1e-6):
            self.add_error(None, _("The shares add up to %(total)s, not to 100.") % {"total": interval(total, total)})

    def changed_base(self) -> KnowledgeBase:
        return replace(self.base, prior=self._prior(), default_setting=self.cleaned_data.get("default_setting"))
