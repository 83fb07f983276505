from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from diagnosis.records import periods
from diagnosis.records.ages import AGE_BANDS
from diagnosis.records.forms import LinesField
from diagnosis.records.labels import outcome_filters
from diagnosis.records.models import Status
from diagnosis.records.sharing.release import released_for_review
from diagnosis.review.selection import Selection
from knowledge import versions
from knowledge.base.knowledge_base import Knowledge
from knowledge.errors import InputError
from knowledge.models import Version

MAX_COMMENT = 2000
_ANY = ("", _("any"))


def _choice(label: Any, choices: Any = ()) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=[_ANY, *choices], required=False)


def _number(label: Any, choices: Any) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(label=label, choices=[_ANY, *choices], coerce=int, empty_value=None, required=False)


def _versions() -> list[tuple[int, str]]:
    return [(number, str(number)) for number in Version.objects.values_list("number", flat=True)]


class PeriodForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        earliest = released_for_review().order_by("quarter").values_list("quarter", flat=True).first()
        quarters = [(quarter, periods.label(quarter)) for quarter in periods.since(earliest)] if earliest else []
        self.fields["since"] = _number(_("From"), quarters)
        self.fields["until"] = _number(_("Until"), quarters)

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", _("The period ends before it begins."))


class CaseFilter(PeriodForm):
    def __init__(self, data: Any, knowledge: Knowledge) -> None:
        super().__init__(data)
        catalogue = knowledge.catalogue
        concerns = [
            ("missed", _("Missed appendicitis")),
            ("needless", _("Needless operations")),
            ("advice_missed", _("Advised home, had appendicitis")),
            ("advice_needless", _("Advised operation, had none")),
        ]
        sexes = catalogue.finding("sex").options if "sex" in catalogue else ()
        self.fields = {
            "concern": _choice(_("Concern"), concerns),
            **self.fields,
            "outcome": _choice(_("Outcome"), [*outcome_filters(catalogue).items(), *Status.choices]),
            "age": _choice(_("Age group"), [(band, band.replace("-", "–")) for band in AGE_BANDS]),
            "sex": _choice(_("Sex"), [(option.name, option.label) for option in sexes]),
            "version": _number(_("Knowledge version"), _versions()),
            "agreement": _choice(_("Action"), [("yes", _("as advised")), ("no", _("other than advised"))]),
            "reviewed": _choice(_("Reviewed"), [("yes", _("yes")), ("no", _("no"))]),
        }

    @property
    def selection(self) -> Selection:
        return Selection(**self.cleaned_data)


class CommentForm(forms.Form):
    comment = LinesField(
        label=_("Comment for the physician"),
        help_text=_("Optional. The physician sees it with your name, and so do other reviewers."),
        required=False,
        max_length=MAX_COMMENT,
        widget=forms.Textarea({"rows": 3, "autocomplete": "off"}),
    )
    tell_physician = forms.BooleanField(
        label=_("Also send it to the physician who examined"),
        help_text=_("Another physician has the patient and gets it anyway. It may tell the examiner the outcome."),
        required=False,
    )

    def __init__(self, *args: Any, belongs_to_a_colleague: bool) -> None:
        super().__init__(*args)
        if not belongs_to_a_colleague:
            del self.fields["tell_physician"]


class ReplayForm(forms.Form):
    def __init__(self, data: Any, knowledge: Knowledge) -> None:
        super().__init__(data)
        live = int(knowledge.version)
        matrices = [(matrix.name, matrix.label) for matrix in knowledge.base.cost_matrices.values()]
        for side, version, labels in (
            ("first", max(live - 1, 1), (_("A: knowledge version"), _("A: cost matrix"))),
            ("second", live, (_("B: knowledge version"), _("B: cost matrix"))),
        ):
            self.fields[f"{side}_version"] = forms.TypedChoiceField(
                label=labels[0], choices=_versions(), coerce=int, initial=version
            )
            self.fields[f"{side}_costs"] = forms.ChoiceField(
                label=labels[1], choices=[("", _("its default")), *matrices], required=False
            )

    def clean(self) -> None:
        if self.errors:
            return
        self.sides = []
        for side in "first", "second":
            version = self.cleaned_data[f"{side}_version"]
            try:
                matrix = versions.load(version).base.cost_matrix(self.cleaned_data[f"{side}_costs"] or None)
            except InputError:
                self.add_error(f"{side}_costs", _("That version has no such cost matrix."))
                return
            self.sides.append({"version": version, "costs": matrix.name})
        if self.sides[0] == self.sides[1]:
            self.add_error(None, _("A and B are the same. Choose another version or cost matrix for one of them."))
