"""How common each outcome is at this place, before any finding."""

import math
from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.settings import LEAST, MOST, Setting
from knowledge.changes import edits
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


class SettingForm(EditForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: Setting | None) -> None:
        super().__init__(data, base, revision, item)
        self.add_labels(base.settings)
        self.fields["prevalence"] = PercentField(
            label=_("Patients with appendicitis (percent)"),
            help_text=_("If left empty, it follows the prior."),
            required=False,
            initial=item and item.prevalence,
        )
        self.fields["source"] = forms.CharField(
            label=_("Source"), required=False, max_length=500, initial=item and item.source
        )

    def clean(self) -> None:
        self.clean_labels()
        prevalence = self.cleaned_data.get("prevalence")
        if prevalence is not None and not LEAST <= prevalence <= MOST:
            self.add_error("prevalence", _("Give a percentage from 0.1 to 99.9."))

    def changed_base(self) -> KnowledgeBase:
        setting = self.named(Setting, **{name: self.cleaned_data[name] for name in ("prevalence", "source")})
        default = self.base.default_setting or setting.name
        return replace(self.base, settings=edits.put(self.base.settings, setting), default_setting=default)
