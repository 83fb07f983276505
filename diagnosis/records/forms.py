import re
from datetime import datetime
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from diagnosis.records.course.follow_up import Result
from diagnosis.records.errors import Refused
from diagnosis.records.labels import action_labels, outcome_filters, time_label
from diagnosis.records.launches import Launched
from diagnosis.records.lookup.search import Selection
from diagnosis.records.models import Basis, Departure, Episode, Examination, Status
from diagnosis.records.patients import Identity
from diagnosis.records.texts import MAX_REASON
from knowledge.base.catalogue import Catalogue

IDENTITY_FIELDS = ("pseudonym", "name", "birth_date", "record_number")
OPENED_WITH, TOUCHED = "record-opened_with", "record-touched"
"""Hidden fields of a known patient's findings form, which tell what was stated from what was carried."""
CONTINUE = "record-continue"
"""The name of a button that takes the findings to another form, and saves nothing."""


def day_field(label: Any, *, required: bool = False) -> forms.DateField:
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    return forms.DateField(label=label, required=required, widget=widget, input_formats=["%Y-%m-%d", "%d.%m.%Y"])


class LinesField(forms.CharField):
    """A browser counts a line break as one character and sends it as two, so the limit applies to what it counted."""

    def to_python(self, value: Any) -> str | None:
        return super().to_python(value.replace("\r\n", "\n") if isinstance(value, str) else value)


def _reason(label: Any, *, required: bool = False) -> forms.CharField:
    return LinesField(label=label, required=required, max_length=MAX_REASON, widget=forms.Textarea({"rows": 2}))


def _seen() -> forms.IntegerField:
    """Return a hidden field for the id or revision that the page showed, to detect a save from another window."""
    return forms.IntegerField(required=False, widget=forms.HiddenInput)


class RecordForm(forms.Form):
    # The server explains what is missing; the browser's own check would also stop the buttons that do not save.
    use_required_attribute = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            if not isinstance(field.widget, forms.RadioSelect | forms.CheckboxInput | forms.HiddenInput):
                # A browser must not remember patients, or offer them to the next person.
                field.widget.attrs.update(autocomplete="off", spellcheck="false")

    def refuse(self, error: Refused) -> None:
        self.add_error(error.field if error.field in self.fields else None, str(error))

    def resend_with(self, name: str, value: object) -> None:
        """Change what a field will send next time, and keep the errors."""
        self.data = {**{key: self.data[key] for key in self.data}, self.add_prefix(name): value}

    def offer(self, name: str, choices: Any) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices


class IdentityForm(RecordForm):
    pseudonym = forms.CharField(label=_("Pseudonym"), required=False, max_length=60)
    name = forms.CharField(label=_("Name"), required=False, max_length=200)
    birth_date = day_field(_("Birth date"))
    record_number = forms.CharField(label=_("Record number"), required=False, max_length=60)

    @property
    def identity(self) -> Identity:
        return Identity(**{name: self.cleaned_data[name] for name in IDENTITY_FIELDS if name in self.fields})


class DetailsForm(IdentityForm):
    revision = _seen()


class SaveForm(IdentityForm):
    """What is saved beside the findings. The prefix keeps its fields apart from theirs."""

    prefix = "record"

    launch = forms.CharField(required=False, widget=forms.HiddenInput)
    reason = _reason(_("Reason for the correction"), required=True)
    estimate = forms.CharField(
        label=_("Your own estimate of appendicitis, in %"),
        required=False,
        max_length=10,
        widget=forms.TextInput({"inputmode": "decimal"}),
    )
    decision = forms.ChoiceField(label=_("Your own decision"), required=False)
    examined_at = forms.DateTimeField(
        label=_("Time of the examination"),
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
    )

    def __init__(
        self, data: QueryDict | None, *, new_patient: bool, correction: bool = False, study: Catalogue | None = None
    ) -> None:
        """`study` is given where a study waits for the physician's decision among that catalogue's actions."""
        super().__init__(data)
        if study:
            self.offer("decision", [("", _("Not decided yet")), *action_labels(study).items()])
        else:
            del self.fields["decision"]
        # A new patient may turn out to be a known one. Their form then brings along the details that were typed.
        self.brings_details = not new_patient and "record-name" in self.data
        if not new_patient:
            for name in ("pseudonym",) if self.brings_details else IDENTITY_FIELDS:
                del self.fields[name]
        if not correction:
            del self.fields["reason"]
        if new_patient:
            self.fields["pseudonym"].help_text = _("Leave it empty to have one made up.")
        hint = _("Leave it empty to keep it (%(zone)s).") if correction else _("Leave it empty for now (%(zone)s).")
        self.fields["examined_at"].help_text = hint % {"zone": timezone.get_current_timezone_name()}

    @property
    def time(self) -> datetime | None:
        """The time of the examination, if one is given and can be read, whatever else is wrong with the form."""
        try:
            return self.fields["examined_at"].clean(self["examined_at"].value())
        except forms.ValidationError:
            return None

    @property
    def launched(self) -> Launched | None:
        return Launched.read(self["launch"].value() or "")

    def explain_time(self, results: Examination) -> None:
        """Results for an earlier examination are dated back to it, unless another time is given."""
        if results.examined_at < results.saved_at:
            hint = _("Leave it empty for the time of that examination, %(time)s (%(zone)s).")
            facts = {"time": time_label(results.examined_at), "zone": timezone.get_current_timezone_name()}
            self["examined_at"].help_text = hint % facts

    @property
    def unfolded(self) -> bool:
        """Whether the collapsed part of the form must be open, because a field in it has a value or an error."""
        folded = (self[name] for name in (*IDENTITY_FIELDS[1:], "examined_at") if name in self.fields)
        return any(field.value() or field.errors for field in folded)

    def clean_estimate(self) -> float | None:
        text = self.cleaned_data["estimate"]
        if not text:
            return None
        match = re.fullmatch(r"(\d*[.,]?\d+)\s*(%?)", text, re.ASCII)
        if not match or (percentage := float(match[1].replace(",", "."))) > 100:
            raise forms.ValidationError(_("Enter a number from 0 to 100."))
        if 0 < percentage < 1 and not match[2]:
            raise forms.ValidationError(_("This is ambiguous. For seven in ten enter 70; below 1, add the % sign."))
        return percentage / 100


class ActionForm(RecordForm):
    action = forms.ChoiceField(label=_("Action taken"), widget=forms.RadioSelect, required=False)
    reason = _reason(_("Why, if it differs from the advice"))
    after = _seen()

    def __init__(self, data: QueryDict | None, catalogue: Catalogue, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        undo = [("", _("Not decided after all"))] if initial["action"] else []
        self.offer("action", [*action_labels(catalogue).items(), *undo])
        self.fields["action"].required = not undo


class OutcomeForm(RecordForm):
    outcome = forms.ChoiceField(label=_("What it turned out to be"), widget=forms.RadioSelect)
    basis = forms.ChoiceField(label=_("Based on"), widget=forms.RadioSelect, choices=Basis, required=False)
    operated = forms.ChoiceField(
        label=_("If by histology: was the patient operated on?"),
        help_text=_("No operation is recorded for this episode. One elsewhere or after a return counts too."),
        widget=forms.RadioSelect,
        choices=[("yes", _("Yes")), ("no", _("No, the specimen is from a biopsy"))],
        required=False,
    )
    diagnosis = forms.CharField(label=_("Diagnosis in words (optional)"), required=False, max_length=200)
    reason = _reason(_("Reason for the change"))
    after = _seen()

    def __init__(self, data: QueryDict | None, catalogue: Catalogue, episode: Episode, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        if episode.operated and initial["operated"] != "yes":
            del self.fields["operated"]
        undo = [] if episode.status == Status.OPEN else [(Status.OPEN, _("Not known yet"))]
        self.offer("outcome", [*catalogue.recorded_labels.items(), (Status.LOST, Status.LOST.label), *undo])
        if episode.status != Status.CONFIRMED:
            del self.fields["reason"]

    def clean(self) -> None:
        given = self.cleaned_data
        by_histology = given.get("basis") == Basis.HISTOLOGY and given.get("outcome") not in Status.values
        if by_histology and given.get("operated") == "":
            self.add_error("operated", _("Histology usually means an operation. Say whether there was one."))

    @property
    def result(self) -> Result:
        chosen, basis, diagnosis = (self.cleaned_data[name] for name in ("outcome", "basis", "diagnosis"))
        if chosen in (Status.OPEN, Status.LOST):
            return Result(chosen, diagnosis=diagnosis)
        return Result(Status.CONFIRMED, chosen, basis, diagnosis, self.cleaned_data.get("operated") == "yes")


class DepartureForm(RecordForm):
    kind = forms.ChoiceField(label=_("What became of the patient"), widget=forms.RadioSelect, required=False)
    note = _reason(_("Note (optional)"))
    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, episode: Episode, seen: str) -> None:
        super().__init__(data, initial={"seen": seen})
        # The rates count an operation by the action, so that has to be recorded first.
        kinds = [each for each in Departure.Kind.choices if episode.operated or each[0] != Departure.Kind.OPERATED]
        undo = [] if hasattr(episode, "care") else [("", _("Still in care: put back on the board"))]
        self.offer("kind", [*kinds, *undo])
        self.fields["kind"].required = not undo


class ReminderForm(RecordForm):
    day = day_field(_("Follow up on"), required=True)


class WithdrawalForm(RecordForm):
    reason = _reason(_("Reason"), required=True)


class ReleaseForm(RecordForm):
    for_review = forms.BooleanField(label=_("Release for review"), required=False)
    for_learning = forms.BooleanField(label=_("Release for learning"), required=False)


class StandingReleaseForm(ReleaseForm):
    also_existing = forms.BooleanField(
        label=_("Apply this to all my existing episodes too"),
        help_text=_("This replaces the choices made one by one. An empty box above takes a release back."),
        required=False,
    )


class ExportForm(RecordForm):
    rows = forms.ChoiceField(
        label=_("Rows"),
        widget=forms.RadioSelect,
        choices=[
            ("episodes", _("One for each episode: the last examination before the decision")),
            ("examinations", _("One for each examination")),
        ],
        initial="episodes",
    )
    kind = forms.ChoiceField(
        label=_("Format"), widget=forms.RadioSelect, choices=[("xlsx", "xlsx"), ("csv", "CSV")], initial="xlsx"
    )
    identifiers = forms.BooleanField(label=_("Include names, birth dates and record numbers"), required=False)


class ErasureForm(RecordForm):
    understood = forms.BooleanField(
        label=_("I understand that this cannot be undone"), error_messages={"required": _("Tick this to go on.")}
    )


class SearchForm(RecordForm):
    query = forms.CharField(
        label=_("Pseudonym, name, birth date or record number"),
        required=False,
        max_length=200,
        widget=forms.SearchInput,
    )


class ArchiveForm(SearchForm):
    outcome = forms.ChoiceField(label=_("Outcome"), required=False)
    advice = forms.ChoiceField(label=_("Latest advice"), required=False)
    since = day_field(_("Last examined from"))
    until = day_field(_("Last examined until"))

    def __init__(self, data: QueryDict, catalogue: Catalogue) -> None:
        super().__init__(data)
        self.offer("outcome", [("", _("Any")), *Status.choices, *outcome_filters(catalogue).items()])
        self.offer("advice", [("", _("Any")), *((action.name, action.label) for action in catalogue.actions)])

    def clean(self) -> None:
        for name in ("since", "until"):
            if (day := self.cleaned_data.get(name)) and not 1900 <= day.year <= 2999:
                self.add_error(name, _("Enter the year with four digits."))

    @property
    def filters(self) -> dict[str, str]:
        """What may stand in a URL: everything but the search text."""
        return {name: text for name in self.fields if name != "query" and (text := self.data.get(name))}

    @property
    def selection(self) -> Selection:
        return Selection(**self.cleaned_data)
