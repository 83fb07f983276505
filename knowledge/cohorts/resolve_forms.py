"""Deciding about the cells that cannot be read or are in doubt, and taking such decisions back."""

from collections.abc import Iterator, Sequence
from typing import Any

from django import forms
from django.forms.boundfield import BoundField
from django.utils.translation import gettext as _

from knowledge.clinical.values import MAX_LENGTH
from knowledge.cohorts.checking import CELL, CORRECTION, ROW, Fault, Mend, Report
from knowledge.i18n import in_quotes
from knowledge.tables.suspect_cells import Doubt
from knowledge.wording import number


class ResolveForm(forms.Form):
    def __init__(self, data: Any, report: Report) -> None:
        super().__init__(data)
        self._faults, self._doubts = report.faults, report.doubts
        undecided, row = ("", _("not decided")), (ROW, _("leave the row out"))
        cell = (CELL, _("leave the cell out"))
        for index, doubt in enumerate(self._doubts):
            if doubt.code:
                self.fields[f"code-{index}"] = forms.ChoiceField(
                    label=_("“%(code)s” is") % {"code": doubt.code},
                    choices=[undecided, ("missing", _("not examined")), ("real", _("a real value"))],
                    required=False,
                )
        for index, fault in enumerate(self._faults):
            if fault.column:
                self.fields[f"value-{index}"] = forms.CharField(
                    label=_("Should be"), help_text=_conversion(fault), required=False, max_length=MAX_LENGTH
                )
            self.fields[f"leave-{index}"] = forms.ChoiceField(
                label=_("Or") if fault.column else _("Decision"),
                choices=[undecided, cell, row] if fault.column else [undecided, row],
                required=False,
            )
        if self._faults:
            self.fields["rest"] = forms.ChoiceField(
                label=_("All other unreadable cells"),
                help_text=_(
                    "A cell that is left out counts as not examined. A row of the wrong shape goes as a whole."
                ),
                choices=[undecided, (CELL, _("leave these cells out")), (ROW, _("leave their rows out"))],
                required=False,
            )

    def items(self) -> Iterator[tuple[Fault, list[BoundField]]]:
        for index, fault in enumerate(self._faults):
            yield fault, [self[key] for key in (f"value-{index}", f"leave-{index}") if key in self.fields]

    def doubts(self) -> Iterator[tuple[Doubt, BoundField | None]]:
        for index, doubt in enumerate(self._doubts):
            yield doubt, self[f"code-{index}"] if doubt.code else None

    def clean(self) -> None:
        if not any(self.cleaned_data.values()):
            raise forms.ValidationError(_("Decide about at least one of the cells."))
        for index in range(len(self._faults)):
            if self.cleaned_data.get(f"value-{index}") and self.cleaned_data.get(f"leave-{index}"):
                self.add_error(f"value-{index}", _("Correct it or leave it out, not both."))

    def chosen(self, kind: str) -> dict[Fault, str]:
        typed = ((fault, self.cleaned_data.get(f"{kind}-{index}")) for index, fault in enumerate(self._faults))
        return {fault: value for fault, value in typed if value}

    def codes(self) -> dict[Doubt, bool]:
        """For each doubt that was decided, whether its number is a real value."""
        choices = ((doubt, self.cleaned_data.get(f"code-{index}")) for index, doubt in enumerate(self._doubts))
        return {doubt: choice == "real" for doubt, choice in choices if choice}


def _conversion(fault: Fault) -> str:
    if fault.factor != 1:
        text = _("A bare number is multiplied by %(factor)s, like the rest of the column. One with its unit is not.")
        return text % {"factor": number(fault.factor)}
    return _("A bare number is in %(unit)s, like the rest of the column.") % {"unit": fault.unit} if fault.unit else ""


class UndoForm(forms.Form):
    def __init__(self, data: Any, mends: Sequence[Mend]) -> None:
        super().__init__(data)
        self._mends = mends
        for index, mend in enumerate(mends):
            self.fields[f"undo-{index}"] = forms.BooleanField(label=_described(mend), label_suffix="", required=False)

    def clean(self) -> None:
        if not any(self.cleaned_data.values()):
            raise forms.ValidationError(_("Tick what you want to take back."))

    def chosen(self) -> list[Mend]:
        return [mend for index, mend in enumerate(self._mends) if self.cleaned_data[f"undo-{index}"]]


def _described(mend: Mend) -> str:
    cells = _("Column “%(column)s”: “%(text)s”") % {"column": mend.column, "text": mend.text}
    if mend.kind in (CELL, ROW):
        if mend.is_rest:
            cells = _("All other unreadable cells")
        elif not mend.column:
            cells = _("Whole rows")
        return " → ".join([cells, _("leave the cell out") if mend.kind == CELL else _("leave the row out")])
    return " → ".join(filter(None, [cells, in_quotes(mend.typed) if mend.kind == CORRECTION else "", mend.read_as]))
