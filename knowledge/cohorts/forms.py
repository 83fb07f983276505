"""Uploading a file, resolving its unreadable cells, storing it, and choosing what to pool."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from knowledge.base.catalogue import Catalogue
from knowledge.cohorts import released_cases
from knowledge.cohorts.checking import Report
from knowledge.cohorts.models import MAX_NAME, Upload
from knowledge.cohorts.pooling import Entry
from knowledge.errors import InputError
from knowledge.tables import ColumnMapping, limits
from knowledge.tables.delimited import c45_columns
from knowledge.tables.mapping import read_mapping


class UploadForm(forms.Form):
    table = forms.FileField(
        label=gettext_lazy("Table"),
        help_text=gettext_lazy("CSV, TSV, xlsx, xls, ods or a C4.5 data file; a row for each patient."),
    )
    companion = forms.FileField(
        label=gettext_lazy("Mapping or names file (optional)"),
        help_text=gettext_lazy("A mapping saved from an earlier upload (.toml), or C4.5's .names file."),
        required=False,
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["table"].widget.attrs |= {"data-limit": limits.MAX_BYTES, "data-refusal": str(limits.too_large())}

    def clean_table(self) -> UploadedFile:
        file: UploadedFile = self.cleaned_data["table"]
        if (file.size or 0) > limits.MAX_BYTES:
            raise forms.ValidationError(str(limits.too_large()))
        if (file.name or "").lower().endswith((".names", ".toml")):
            raise forms.ValidationError(_("This file describes a table. Choose it below, and the table itself here."))
        return file

    def clean_companion(self) -> ColumnMapping:
        file: UploadedFile | None = self.cleaned_data["companion"]
        if file is None:
            return ColumnMapping()
        name = file.name or ""
        try:
            if name.lower().endswith(".names"):
                return ColumnMapping(columns=c45_columns(file.read(limits.MAX_MAPPING)))
            return replace(read_mapping(file, name), name="", labels={})
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class StoreForm(forms.Form):
    """Asks for the cohort's name, and to confirm suspect findings.

    Cases whose fingerprint is known already can only replace that cohort, so they are not asked for a name.
    """

    def __init__(self, data: Any, upload: Upload, report: Report, known: Sequence[Entry], catalogue: Catalogue) -> None:
        super().__init__(data)
        for spread in report.spreads:
            if spread.is_suspect and spread.finding in catalogue:
                details = {"finding": catalogue.finding(spread.finding).label}
                refusal = _("%(finding)s does not look as expected. Correct it in step 2, or confirm it.") % details
                self.fields[f"confirm-{spread.finding}"] = forms.BooleanField(
                    label=_("%(finding)s: I have checked its unit and codes, and they are right.") % details,
                    label_suffix="",
                    error_messages={"required": refusal},
                )
        self._known = known
        self.same = next((entry for entry in known if entry.fingerprint == report.fingerprint), None)
        if self.same:
            return
        likely = (entry.name for entry in known if _looks_like(entry, upload, report))
        self.fields["replaces"] = forms.ChoiceField(
            label=_("Store as"),
            help_text=_(
                "If these are the patients of another cohort, corrected or added to, replace it. "
                "Otherwise they would count twice."
            ),
            choices=[
                ("", _("a new cohort")),
                *((entry.name, _("a replacement for “%(name)s”") % {"name": entry.name}) for entry in known),
            ],
            initial=next(likely, ""),
            required=False,
        )
        self.fields["name"] = forms.CharField(
            label=_("Name of a new cohort"),
            help_text=_("It appears as the source of the rules, and in exported knowledge."),
            initial=slugify(PurePath(upload.file_name).stem, allow_unicode=True)[:MAX_NAME],
            max_length=MAX_NAME,
            required=False,
        )

    @property
    def replaced(self) -> str:
        return self.same.name if self.same else self.cleaned_data.get("replaces", "")

    def clean_name(self) -> str:
        # The name becomes a file's, in an export.
        name = slugify(self.cleaned_data["name"], allow_unicode=True)[:MAX_NAME]
        if not self.replaced:
            if not name:
                raise forms.ValidationError(_("Give the cohort a name, with letters or digits."))
            if name in (released_cases.NAME, *(entry.name.lower() for entry in self._known)):
                raise forms.ValidationError(_("A cohort has this name already. Choose another, or replace it."))
        return name


def _looks_like(entry: Entry, upload: Upload, report: Report) -> bool:
    """Return whether the upload is probably this cohort: the same file, or a shipped cohort's layout and size.

    The layout alone is not enough, since a site may keep its own patients in it.
    """
    if entry.stored and entry.stored.file_digest == upload.digest:
        return True
    return entry.name == upload.mapping.get("name") and abs(entry.labelled - report.labelled) <= entry.labelled / 20
