from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from diagnosis.records.forms import RecordForm, day_field
from diagnosis.records.texts import checked
from diagnosis.study.models import Study
from knowledge.base.knowledge_base import Knowledge
from knowledge.errors import InputError

MOST_YEARS = 5
_PERCENTAGES = ("threshold", "sensitivity", "specificity", "prevalence", "precision", "loss")


def _percentage(label: Any, initial: int | None, least: int, most: int) -> forms.IntegerField:
    return forms.IntegerField(label=label, initial=initial, min_value=least, max_value=most)


class ProtocolForm(RecordForm):
    title = forms.CharField(label=_("Title"), max_length=100)
    design = forms.ChoiceField(
        label=_("Design"),
        widget=forms.RadioSelect,
        choices=[
            ("silent", _("Silent: the advice stays hidden, so it cannot sway the care or the outcome")),
            ("open", _("Open: the advice appears after the physician's own estimate and decision")),
        ],
        initial="silent",
    )
    first_day = day_field(_("First day"), required=True)
    last_day = day_field(_("Last day"), required=True)
    follow_up_days = forms.IntegerField(
        label=_("Days of follow-up after the last day"), initial=30, min_value=7, max_value=365
    )
    setting = forms.ChoiceField(label=_("Setting"))
    threshold = _percentage(_("Positive from a probability of, in %"), 50, 1, 99)
    sensitivity = _percentage(_("Expected sensitivity, in %"), 85, 50, 99)
    specificity = _percentage(_("Expected specificity, in %"), 85, 50, 99)
    prevalence = _percentage(_("Expected prevalence, in %"), None, 1, 99)
    precision = _percentage(_("Wanted precision, in ± points"), 7, 1, 20)
    loss = _percentage(_("Expected loss, in %"), 10, 0, 50)
    version = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, data: Any, knowledge: Knowledge) -> None:
        base, today = knowledge.base, timezone.localdate()
        initial = {
            "first_day": today,
            "last_day": today + timedelta(days=364),
            "setting": base.default_setting,
            "prevalence": min(max(round(100 * base.prior_for(None).prevalence), 1), 99),
            "version": knowledge.version,
        }
        super().__init__(data, initial=initial)
        if base.settings:
            self.offer("setting", [(each.name, base.prior_for(each.name).label) for each in base.settings])
        else:
            del self.fields["setting"]

    def clean_title(self) -> str:
        try:
            return checked(self.cleaned_data["title"], 100, "title")
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self) -> None:
        first, last, today = self.cleaned_data.get("first_day"), self.cleaned_data.get("last_day"), timezone.localdate()
        if first and first < today:
            self.add_error("first_day", _("Choose today or a later day."))
        if first and last and last < first:
            self.add_error("last_day", _("The period ends before it begins."))
        elif last and last > today + timedelta(days=366 * MOST_YEARS):
            self.add_error("last_day", _("Choose a day within %(years)d years.") % {"years": MOST_YEARS})

    @property
    def study(self) -> Study:
        """The study that the form describes, not saved yet."""
        given = self.cleaned_data
        return Study(
            title=given["title"],
            silent=given["design"] == "silent",
            version_id=given["version"],
            setting=given.get("setting", ""),
            starts_at=max(_midnight(given["first_day"]), timezone.now()),
            ends_at=_midnight(given["last_day"] + timedelta(days=1)),
            follow_up_days=given["follow_up_days"],
            **{name: given[name] / 100 for name in _PERCENTAGES},
        )


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time.min, timezone.get_current_timezone())
