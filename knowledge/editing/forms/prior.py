"""How common each outcome is at this place, before any finding."""

import math
from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.settings import LEAST, MOST, Setting
from knowledge.changes import edits, prior_edits
from knowledge.changes.describe import interval
from knowledge.editing.forms.fields import EditForm, PercentField


def _source_field(setting: Setting | None) -> forms.CharField:
    return forms.CharField(
        label=_("Source"),
        help_text=_("If the share of appendicitis changes and this does not, it is removed.") if setting else "",
        required=False,
        max_length=500,
        initial=setting and setting.source,
    )


class PriorForm(EditForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int) -> None:
        super().__init__(data, base, revision)
        shares, setting = prior_edits.shares_in_use(base), base.prior_for().setting
        for outcome in self.catalogue.outcomes:
            self.fields[f"share-{outcome.name}"] = PercentField(
                label=_("%(outcome)s (percent)") % {"outcome": outcome.label}, initial=shares[outcome.name]
            )
        if setting:
            self.fields["source"] = _source_field(setting)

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
        return prior_edits.with_shares(self.base, self._prior(), self.cleaned_data.get("source", ""))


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
        self.fields["source"] = _source_field(item)

    def clean(self) -> None:
        self.clean_labels()
        prevalence = self.cleaned_data.get("prevalence")
        if prevalence is not None and not LEAST <= prevalence <= MOST:
            self.add_error("prevalence", _("Give a percentage from 0.1 to 99.9."))

    def changed_base(self) -> KnowledgeBase:
        prevalence, source = self.cleaned_data["prevalence"], self.cleaned_data["source"]
        if (
            self.item
            and (prevalence or round(self.base.prevalence, 12)) != self.base.prior_for(self.item.name).prevalence
        ):
            source = prior_edits.source_for_new_figure(self.item, source)
        setting = self.named(Setting, prevalence=prevalence, source=source)
        default = self.base.default_setting or setting.name
        return replace(self.base, settings=edits.put(self.base.settings, setting), default_setting=default)
