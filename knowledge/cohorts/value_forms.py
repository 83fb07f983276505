"""The form that gives each chosen column its unit or its codes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django import forms
from django.forms.boundfield import BoundField
from django.utils.translation import gettext as _

from knowledge.base.catalogue import Catalogue
from knowledge.base.scale import Scale
from knowledge.clinical.values import UnreadableValue, find_unit
from knowledge.cohorts.mapping_forms import column_named, targets
from knowledge.errors import InputError
from knowledge.i18n import in_quotes
from knowledge.tables import ColumnMapping, Field, UnreadableTable
from knowledge.tables.cells import as_number, code_key
from knowledge.tables.fields import FieldReader
from knowledge.tables.plan import Feed, Stated, stated_in
from knowledge.tables.survey import Column, Survey
from knowledge.tables.suspect_cells import Doubt
from knowledge.tables.vocabulary import Vocabulary

NOT_EXAMINED = "?"


@dataclass
class ValueGroup:
    """The part of the form for one column. `source` is its mapping, and `stated` is what its heading and notes say."""

    words: Vocabulary
    label: str
    column: Column
    source: Field
    stated: Stated = field(default_factory=Stated)
    warnings: list[str] = field(default_factory=list)
    fields: list[BoundField] = field(default_factory=list)

    @property
    def is_measured(self) -> bool:
        return self.words.scale is not None

    @property
    def codes(self) -> list[tuple[str, str]]:
        """Each distinct value of the column, in one of its spellings, after the name of its form field."""
        texts = sorted({code_key(text): text for text in reversed(self.column.values)}.values())
        return [(f"{self.words.name}-{index}", text) for index, text in enumerate(texts)]

    @property
    def options(self) -> list[tuple[str, str]]:
        if self.words.finding:
            return [(option.name, option.label) for option in self.words.finding.options]
        return list(self.words.catalogue.recorded_labels.items())

    @property
    def plain(self) -> bool:
        """Whether every value in the first rows is a word that is understood, so that nothing needs to be asked."""
        if self.is_measured or self.words.finding is None or self.warnings:
            return False
        return all(as_number(text) is None and self.meaning(text, self.source) for text in self.column.values)

    def meaning(self, text: str, source: Field) -> str:
        """Return the option that this text is read as, or NOT_EXAMINED, or an empty string if it is unreadable."""
        try:
            value = FieldReader(self.words, Feed(source, (0,), self.stated)).value_of(text)
        except InputError:
            return ""
        return NOT_EXAMINED if value is None else self.options[int(value[0])][0]

    def must_be_asked(self, text: str) -> bool:
        """Return whether the admin must say what this number means. A 1 reads as yes, but may be no among 1 and 2."""
        numbers = set(map(as_number, self.column.values))
        is_doubted = bool(self.warnings) or (2 in numbers and 0 not in numbers)
        is_given = code_key(text) in map(code_key, (*self.source.codes, *self.stated.legend))
        return is_doubted and not is_given and as_number(text) is not None and bool(self.meaning(text, self.source))


class ValuesForm(forms.Form):
    """A unit for each measurement, and a meaning for each code that a column holds."""

    def __init__(
        self, data: Any, catalogue: Catalogue, mapping: ColumnMapping, survey: Survey, doubts: Sequence[Doubt]
    ) -> None:
        super().__init__(data)
        self._mapping = mapping
        self._groups: list[ValueGroup] = []
        for name, label in targets(catalogue).items():
            source = mapping.fields.get(name)
            column = column_named(survey, source.column) if source and source.column else None
            if source is None or column is None:
                continue
            group = ValueGroup(Vocabulary(name, catalogue), label, column, source)
            group.warnings = [doubt.message for doubt in doubts if doubt.field == name]
            try:
                group.stated = stated_in(group.words, column.name, column.remarks, source, survey.header_row)
            except UnreadableTable as error:
                group.warnings.append(str(error))
            self._groups.append(group)
            if group.words.scale:
                self._add_measurement(group, group.words.scale)
            else:
                self._add_codes(group)

    def _add_measurement(self, group: ValueGroup, scale: Scale) -> None:
        name, source = group.words.name, group.source
        units = [("", _("as each value says")), *((unit.name, unit.name) for unit in scale.units)]
        stated = source.unit or (group.stated.unit if source.factor == 1 else "")
        try:
            stated = find_unit(scale, stated).name if stated else ""
        except UnreadableValue:
            stated = ""
        self.fields[f"{name}-unit"] = forms.ChoiceField(label=_("Unit"), choices=units, initial=stated, required=False)
        self.fields[f"{name}-factor"] = forms.CharField(
            label=_("Multiply by"), initial=f"{source.factor:.12g}", required=False, max_length=20
        )
        self.fields[f"{name}-missing"] = forms.CharField(
            label=_("Codes for not examined"),
            initial="; ".join(code for code, meaning in source.codes.items() if not meaning),
            required=False,
            max_length=500,
        )

    def _add_codes(self, group: ValueGroup) -> None:
        nothing = (NOT_EXAMINED, _("not examined") if group.words.finding else _("unknown"))
        for key, text in group.codes:
            self.fields[key] = forms.ChoiceField(
                label=in_quotes(text),
                choices=[("", _("not decided")), *group.options, nothing],
                initial="" if group.must_be_asked(text) else group.meaning(text, group.source),
                required=False,
            )

    def groups(self) -> Iterator[ValueGroup]:
        for group in self._groups:
            yield replace(group, fields=[self[key] for key in self.fields if key.partition("-")[0] == group.words.name])

    def clean(self) -> None:
        for group in self._groups:
            if group.is_measured:
                self._clean_factor(f"{group.words.name}-factor")
            else:
                self._clean_codes(group)

    def _clean_factor(self, key: str) -> None:
        factor = as_number(self.cleaned_data.get(key) or "1")
        if factor is None or not 0 < factor < float("inf"):
            self.add_error(key, _("Enter a number above 0."))
        else:
            self.cleaned_data[key] = factor

    def _clean_codes(self, group: ValueGroup) -> None:
        chosen = {key: self.cleaned_data.get(key) or group.meaning(text, group.source) for key, text in group.codes}
        details = {"column": group.column.name}
        for key, text in group.codes:
            if group.must_be_asked(text) and self.cleaned_data.get(key) == "":
                self.add_error(key, _("Say what this code means in “%(column)s”.") % details)
                return
        numbers = [key for key, text in group.codes if as_number(text) is not None and chosen[key].strip(NOT_EXAMINED)]
        if len(numbers) > 1 and len({*chosen.values()} - {"", NOT_EXAMINED}) == 1 and len(group.options) == 2:
            self.add_error(numbers[-1], _("Every code of “%(column)s” has the same meaning. Change one.") % details)

    def mapping(self) -> ColumnMapping:
        """Return the mapping with the units and codes that the admin has decided on.

        A default that was left untouched is not written down, since it would overrule a footnote further down the table
        that says otherwise.
        """
        fields, typed = dict(self._mapping.fields), self.cleaned_data
        for group in self._groups:
            name, source = group.words.name, group.source
            if group.is_measured:
                missing = {code.strip(): "" for code in typed[f"{name}-missing"].split(";") if code.strip()}
                keys = set(map(code_key, missing))
                codes = {
                    code: meaning for code, meaning in source.codes.items() if meaning and code_key(code) not in keys
                }
                unit, factor = typed[f"{name}-unit"], typed[f"{name}-factor"]
                if unit == self.fields[f"{name}-unit"].initial and factor == 1 and not group.warnings:
                    unit = source.unit
                fields[name] = replace(source, unit=unit, factor=factor, codes=codes | missing)
                continue
            offered, given = set(map(code_key, group.column.values)), set(map(code_key, source.codes))
            codes = {code: meaning for code, meaning in source.codes.items() if code_key(code) not in offered}
            for key, text in group.codes:
                is_decision = typed[key] != self.fields[key].initial or code_key(text) in given or group.warnings
                if typed[key] and is_decision:
                    codes[text] = "" if typed[key] == NOT_EXAMINED else typed[key]
            fields[name] = replace(source, codes=codes)
        return replace(self._mapping, fields=fields)
