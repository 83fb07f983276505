"""The forms around a draft and a version."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from knowledge.cohorts.stored import stored_cohorts
from knowledge.editing.forms.fields import RevisionForm
from knowledge.editing.models import MAX_TITLE

MAX_REASON = 2000


def _reason(label: Any, help_text: Any) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, max_length=MAX_REASON, widget=forms.Textarea({"rows": 2}))


class StartForm(forms.Form):
    title = forms.CharField(label=_("What is it about?"), required=False, max_length=MAX_TITLE)


class PreviewForm(RevisionForm):
    def __init__(self, data: Any = None, **options: Any) -> None:
        super().__init__(data, auto_id="preview_%s", **options)
        self.fields["patients"] = forms.ChoiceField(
            label=_("Patients"),
            choices=[
                ("live", _("drawn from the live version")),
                ("draft", _("drawn from the draft")),
                *((str(cohort.pk), _("the cohort “%(name)s”") % {"name": cohort.name}) for cohort in stored_cohorts()),
            ],
        )


class PublishForm(RevisionForm):
    reason = _reason(_("Why is this published?"), _("It is kept with the version, beside your name."))
    override_reason = _reason(_("Why publish over the broken checks?"), _("It is kept with the list of those checks."))

    def __init__(self, *args: Any, broken: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        if not broken:
            del self.fields["override_reason"]


class RestoreForm(forms.Form):
    use_required_attribute = False
    live = forms.IntegerField(widget=forms.HiddenInput)
    reason = _reason(_("Why is it restored?"), _("It is kept with the new version, beside your name."))
