"""The field for a finding's cues: the values of other findings on which the physician's form unfolds it."""

from collections.abc import Mapping, Sequence

from django import forms
from django.utils.translation import gettext as _

from knowledge.base.catalogue import ENTERED, MISSING, SPAN, Catalogue, Finding, fold
from knowledge.changes.describe import cue_words
from knowledge.errors import InputError

Cue = Mapping[str, tuple[str, ...]]


class CuesField(forms.CharField):
    def __init__(self, catalogue: Catalogue, stored: Sequence[Cue]) -> None:
        self._catalogue = catalogue
        # A stored cue may name a finding that is gone, which must not keep the form from being saved.
        self._stored = {cue_words(cue): cue for cue in stored}
        super().__init__(
            label=_("Bring it out of the fold when"),
            help_text=_(
                "One case to a line, with the findings' short names: sex = male; age = 12..26. A span is from its "
                "first number and below its second. Part alternatives with /. “entered” and “missing” are values too."
            ),
            required=False,
            initial="\n".join(self._stored),
            widget=forms.Textarea(attrs={"rows": max(3, len(stored) + 1), "spellcheck": "false"}),
        )

    def clean(self, value: str | None) -> tuple[Cue, ...]:
        lines = filter(None, map(str.strip, super().clean(value).splitlines()))
        return tuple(self._stored.get(line) or self._cue(line) for line in dict.fromkeys(lines))

    def _cue(self, line: str) -> Cue:
        cue = {}
        for part in line.rstrip(";").split(";"):
            name, equals, values = (fold(text) for text in part.partition("="))
            if not (name and equals and values) or name in cue:
                message = _("“%(text)s” cannot be read. Name each finding once, as in: sex = male; age = 12..26")
                raise forms.ValidationError(message % {"text": line[:80]})
            try:
                finding = self._catalogue.finding(name)
            except InputError as error:
                raise forms.ValidationError(str(error)) from error
            cue[name] = tuple(_value(finding, text) for text in values.split("/"))
        return cue


def _value(finding: Finding, text: str) -> str:
    if text in (ENTERED, MISSING):
        return text
    if text in finding.vocabulary:
        return finding.vocabulary[text]
    span = SPAN.fullmatch(text.replace(",", ".")) if finding.scale else None
    if span and float(span[1] or "-inf") < float(span[2] or "inf"):
        return span[0]
    allowed = ["12..26", "12..", "..26"] if finding.scale else finding.states
    facts = {"text": text[:40], "name": finding.name, "values": ", ".join([*allowed, ENTERED, MISSING])}
    raise forms.ValidationError(_("“%(text)s” is no value for %(name)s. Write it as one of: %(values)s") % facts)
