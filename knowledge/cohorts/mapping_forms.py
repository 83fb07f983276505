"""The forms that build a mapping: the file's layout, a column for each finding, then codes and units."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from django import forms
from django.forms.boundfield import BoundField
from django.utils.translation import gettext as _

from knowledge.appendicitis.mappings import shipped_mappings
from knowledge.base.catalogue import Catalogue, Finding
from knowledge.clinical.values import UnreadableValue, find_unit, read_value
from knowledge.i18n import in_quotes
from knowledge.tables import ColumnMapping, Field
from knowledge.tables.cells import as_number, code_key, name_key
from knowledge.tables.fields import FieldReader
from knowledge.tables.mapping import ID, OUTCOME, InvalidMapping
from knowledge.tables.survey import Column, Survey

COMBINED = "combined"
NOT_EXAMINED = "?"


def _targets(catalogue: Catalogue) -> dict[str, str]:
    return {OUTCOME: _("Outcome"), **{finding.name: finding.label for finding in catalogue.findings}}


def _column(survey: Survey, name: str) -> Column | None:
    return next((column for column in survey.columns if name_key(column.name) == name_key(name)), None)


class LayoutForm(forms.Form):
    def __init__(self, data: Any, mapping: ColumnMapping, survey: Survey | None) -> None:
        super().__init__(data)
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
        mapping = shipped_mappings().get(self.cleaned_data["layout"].removeprefix("shipped:"), ColumnMapping())
        return replace(mapping, sheet=self._sheets[self.cleaned_data["sheet"]] if len(self._sheets) > 1 else "")


class ColumnsForm(forms.Form):
    def __init__(self, data: Any, catalogue: Catalogue, mapping: ColumnMapping, survey: Survey) -> None:
        super().__init__(data)
        self._mapping, self._survey = mapping, survey
        columns = [(str(index), column.name) for index, column in enumerate(survey.columns)]
        for name, label in {**_targets(catalogue), ID: _("Id, to spot repeated rows")}.items():
            choices, initial = [("", _("not in this table")), *columns], ""
            if source := mapping.fields.get(name):
                if source.choices and all(_column(survey, column) for column in source.columns):
                    initial = COMBINED
                    choices.insert(1, (COMBINED, " + ".join(source.columns)))
                elif column := _column(survey, source.column):
                    initial = str(survey.columns.index(column))
            self.fields[name] = forms.ChoiceField(label=label, choices=choices, initial=initial, required=False)

    def clean(self) -> None:
        if not any(choice for name, choice in self.cleaned_data.items() if name not in (ID, OUTCOME)):
            raise forms.ValidationError(_("Choose a column for at least one finding."))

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


@dataclass(frozen=True)
class ValueGroup:
    label: str
    column: Column
    fields: list[BoundField]
    is_measured: bool
    plain: bool
    """Every value near the top is understood as it stands."""


class ValuesForm(forms.Form):
    """A unit for each measurement, and a meaning for each code that a column holds."""

    def __init__(self, data: Any, catalogue: Catalogue, mapping: ColumnMapping, survey: Survey) -> None:
        super().__init__(data)
        self._catalogue, self._mapping = catalogue, mapping
        self._groups: list[tuple[str, str, Column]] = []
        for name, label in _targets(catalogue).items():
            source = mapping.fields.get(name)
            column = _column(survey, source.column) if source and source.column else None
            if source is None or column is None:
                continue
            self._groups.append((name, label, column))
            finding = None if name == OUTCOME else catalogue.finding(name)
            if finding and finding.scale:
                self._add_measurement(finding, source)
            else:
                self._add_codes(name, finding, source, column)

    def _add_measurement(self, finding: Finding, source: Field) -> None:
        assert finding.scale
        units = [("", _("as each value says")), *((unit.name, unit.name) for unit in finding.scale.units)]
        try:
            stated = find_unit(finding.scale, source.unit).name if source.unit else ""
        except UnreadableValue:
            stated = ""
        self.fields[f"{finding.name}-unit"] = forms.ChoiceField(
            label=_("Unit"), choices=units, initial=stated, required=False
        )
        self.fields[f"{finding.name}-factor"] = forms.CharField(
            label=_("Multiply by"), initial=f"{source.factor:.12g}", required=False, max_length=20
        )
        self.fields[f"{finding.name}-missing"] = forms.CharField(
            label=_("Codes for not examined"),
            initial="; ".join(code for code, meaning in source.codes.items() if not meaning),
            required=False,
            max_length=500,
        )

    def _add_codes(self, name: str, finding: Finding | None, source: Field, column: Column) -> None:
        if finding:
            options = [(option.name, option.label) for option in finding.options]
        else:
            options = list(self._catalogue.recorded_labels.items())
        choices = [("", _("not decided")), *options, (NOT_EXAMINED, _("not examined") if finding else _("unknown"))]
        for index, text in _codes(column):
            self.fields[f"{name}-{index}"] = forms.ChoiceField(
                label=in_quotes(text),
                choices=choices,
                initial=self._meaning(name, source, text, options),
                required=False,
            )

    def _meaning(self, name: str, source: Field, text: str, options: list[tuple[str, str]]) -> str:
        try:
            values, _sides, bad = FieldReader(name, source, self._catalogue, [], guarded=False).read([[text]])
        except InvalidMapping:
            return ""
        return "" if bad else NOT_EXAMINED if values[0] < 0 else options[values[0]][0]

    def groups(self) -> Iterator[ValueGroup]:
        for name, label, column in self._groups:
            fields = [self[key] for key in self.fields if key.partition("-")[0] == name]
            is_measured = f"{name}-unit" in self.fields
            plain = not is_measured and name != OUTCOME and self._is_plain(self._catalogue.finding(name), column)
            yield ValueGroup(label, column, fields, is_measured, plain)

    def _is_plain(self, finding: Finding, column: Column) -> bool:
        try:
            readings = [read_value(finding, text) for text in column.values]
        except UnreadableValue:
            return False
        # 1 reads as yes, but may be the first of the codes 1 and 2.
        return not any(reading and as_number(reading.typed) is not None for reading in readings)

    def clean(self) -> None:
        for key, text in list(self.cleaned_data.items()):
            if key.endswith("-factor"):
                factor = as_number(text or "1")
                if factor is None or not 0 < factor < float("inf"):
                    self.add_error(key, _("Enter a number above 0."))
                else:
                    self.cleaned_data[key] = factor

    def mapping(self) -> ColumnMapping:
        fields, typed = dict(self._mapping.fields), self.cleaned_data
        for name, _label, column in self._groups:
            source = fields[name]
            if f"{name}-unit" in typed:
                codes = {code: meaning for code, meaning in source.codes.items() if meaning}
                codes |= {code.strip(): "" for code in typed[f"{name}-missing"].split(";") if code.strip()}
                fields[name] = replace(source, unit=typed[f"{name}-unit"], factor=typed[f"{name}-factor"], codes=codes)
                continue
            offered = {code_key(text) for text in column.values}
            codes = {code: meaning for code, meaning in source.codes.items() if code_key(code) not in offered}
            for index, text in _codes(column):
                if meaning := typed[f"{name}-{index}"]:
                    codes[text] = "" if meaning == NOT_EXAMINED else meaning
            fields[name] = replace(source, codes=codes)
        return replace(self._mapping, fields=fields)


def _codes(column: Column) -> list[tuple[int, str]]:
    """The column's values, one spelling of each."""
    return list(enumerate(sorted({code_key(text): text for text in reversed(column.values)}.values())))
