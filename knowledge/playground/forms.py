from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from knowledge.engine import ParseError
from knowledge.engine.files import unpacked
from knowledge.playground import limits


class TextForm(forms.Form):
    text = forms.CharField(
        label=_("Rules, or a network"),
        # Leading empty lines count in the line numbers of errors.
        strip=False,
        max_length=limits.MAX_TYPED,
        widget=forms.Textarea(attrs={"rows": 14, "spellcheck": "false", "autocapitalize": "off", "wrap": "off"}),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A browser would cut a longer text short without a word, and the rest might still be valid rules.
        del self.fields["text"].widget.attrs["maxlength"]


class FileForm(forms.Form):
    file = forms.FileField(
        label=_("Or a file"),
        help_text=_("Rules, BIF, XMLBIF 0.3, XDSL or Hugin, also as .gz; up to 2 MB unpacked."),
        max_length=255,
    )

    def clean_file(self) -> tuple[bytes, str]:
        """Its content, unpacked, and its name."""
        file = self.cleaned_data["file"]
        if file.size > limits.MAX_BYTES:
            raise forms.ValidationError(_("The file is larger than 2 MB. The command “lexmed query” takes more."))
        try:
            return unpacked(file.read(), limit=limits.MAX_BYTES), file.name
        except ParseError as error:
            raise forms.ValidationError(error.reason) from None


def _query(max_length: int) -> forms.CharField:
    field = forms.CharField(
        label=_("Ask"),
        help_text=_("For example: P([A=yes] | [B=yes] AND NOT [C=no])"),
        max_length=max_length,
        widget=forms.TextInput(attrs={"spellcheck": "false", "autocapitalize": "off"}),
    )
    del field.widget.attrs["maxlength"]
    return field


class AskForm(forms.Form):
    query = _query(5000)


class LinkedAskForm(forms.Form):
    """An example's query travels in its link."""

    query = _query(limits.MAX_LINKED_QUERY)
