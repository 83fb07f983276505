"""The forms that build a mapping: the file's layout, and a column for each finding."""

from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from knowledge.appendicitis.mappings import shipped_mappings
from knowledge.base.catalogue import Catalogue
from knowledge.tables import ColumnMapping, Field
from knowledge.tables.cells import name_key
from knowledge.tables.mapping import ID, OUTCOME
from knowledge.tables.survey import Column, Survey

COMBINED = "combined"
"""The choice that keeps a mapping file's way of reading one finding from several columns."""


def targets(catalogue: Catalogue) -> dict[str, str]:
    """Return the label of everything that a column can hold, by name: the outcome and each finding."""
    return {OUTCOME: _("Outcome"), **{finding.name: finding.label for finding in catalogue.findings}}


def column_named(survey: Survey, name: str) -> Column | None:
    return next((column for column in survey.columns if name_key(column.name) == name_key(name)), None)


class LayoutForm(forms.Form):
    def __init__(self, data: Any, mapping: ColumnMapping, survey: Survey | None) -> None:
        super().__init__(data)
        self._mapping = mapping
        self._sheets = survey.sheets if survey else ()
        choices = [("header", _("The first row names the columns")), ("bare", _("There is no header row"))]
        choices += [(f"shipped:{name}", shipped.label) for name, shipped in shipped_mappings().items()]
        own = "bare" if mapping.columns else "header"
        initial = f"shipped:{mapping.name}" if mapping.name in shipped_mappings() else own
        self.fields["layout"] = forms.ChoiceField(label=_("Layout"), choices=choices, initial=initial)
        if len(self._sheets) > 1:
            self.fields["sheet"] = forms.TypedChoiceField(
                label=_("Sheet"),
                choices=list(enumerate(self._sheets)),
                coerce=int,
                initial=self._sheets.index(mapping.sheet) if mapping.sheet in self._sheets else 0,
            )

    def mapping(self) -> ColumnMapping:
        """Return the mapping for the chosen layout and sheet. Choosing only another sheet keeps a saved mapping."""
        layout, mapping = self.cleaned_data["layout"], self._mapping
        if layout != self.fields["layout"].initial or mapping.name:
            mapping = shipped_mappings().get(layout.removeprefix("shipped:"), ColumnMapping())
        return replace(mapping, sheet=self._sheets[self.cleaned_data["sheet"]] if len(self._sheets) > 1 else "")

    @property
    def needs_lettered_columns(self) -> bool:
        """Whether the columns go by their letters, as they do unless a header, a names file or a mapping names them."""
        return self.cleaned_data["layout"] == "bare" and self.mapping().columns[:1] in ((), ("A",))


class ColumnsForm(forms.Form):
    def __init__(self, data: Any, catalogue: Catalogue, mapping: ColumnMapping, survey: Survey) -> None:
        super().__init__(data)
        self._mapping, self._survey = mapping, survey
        columns = [(str(index), column.name) for index, column in enumerate(survey.columns)]
        for name, label in {**targets(catalogue), ID: _("Id, to spot repeated rows")}.items():
            choices, initial = [("", _("not in this table")), *columns], ""
            if source := mapping.fields.get(name):
                if source.choices and all(column_named(survey, column) for column in source.columns):
                    initial = COMBINED
                    choices.insert(1, (COMBINED, " + ".join(source.columns)))
                elif column := column_named(survey, source.column):
                    initial = str(survey.columns.index(column))
            self.fields[name] = forms.ChoiceField(label=label, choices=choices, initial=initial, required=False)

    def clean(self) -> None:
        if not any(choice for name, choice in self.cleaned_data.items() if name not in (ID, OUTCOME)):
            raise forms.ValidationError(_("Choose a column for at least one finding."))
        takers: dict[str, str] = {}
        for name, choice in list(self.cleaned_data.items()):
            first = takers.setdefault(choice, name)
            # A mapping file may split one column into two findings by its codes.
            is_meant = all(choice == self.fields[each].initial for each in (first, name))
            if choice and first != name and not is_meant:
                details = {"column": self._survey.columns[int(choice)].name, "other": self.fields[first].label}
                self.add_error(name, _("The column “%(column)s” is already chosen for “%(other)s”.") % details)

    def mapping(self) -> ColumnMapping:
        fields = {}
        for name, choice in self.cleaned_data.items():
            if choice and choice == self.fields[name].initial:
                fields[name] = self._mapping.fields[name]
            elif choice:
                fields[name] = Field(self._survey.columns[int(choice)].name)
        needed = {name_key(column) for source in fields.values() for column in source.columns}
        ignored = tuple(column.name for column in self._survey.columns if name_key(column.name) not in needed)
        return replace(self._mapping, fields=fields, ignored=ignored)
