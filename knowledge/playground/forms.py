from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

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
        label=_("Or a file"), help_text=_("Rules, BIF, XMLBIF 0.3 or Hugin, up to 2 MB."), max_length=255
    )

    def clean_file(self) -> Any:
        file = self.cleaned_data["file"]
        if file.size > limits.MAX_BYTES:
            raise forms.ValidationError(_("The file is larger than 2 MB. The command “lexmed query” takes more."))
        return file


class AskForm(forms.Form):
    query = forms.CharField(
        label=_("Ask"),
        help_text=_("For example: P([A=yes] | [B=yes] AND NOT [C=no])"),
        max_length=5000,
        widget=forms.TextInput(attrs={"spellcheck": "false", "autocapitalize": "off"}),
    )
