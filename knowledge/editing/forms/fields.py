"""What the editor's forms share: the revision they were opened on, numbers as people type them, and labels."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from django import forms
from django.conf import settings
from django.http import QueryDict
from django.utils.translation import gettext as _

from knowledge.base.catalogue import Named, fold
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes.describe import exact
from knowledge.changes.edits import name_for
from knowledge.editing.forms import field_merge
from knowledge.i18n import LANGUAGES, Labels, pick

PREMISE = "premise"
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)", re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<mark>[.,'’ ])\d{3}(?:(?P=mark)\d{3})*(?:(?!(?P=mark))[.,]\d+)?", re.ASCII)


def read_number(typed: str, *, may_be_thousands: bool = True) -> float:
    text = " ".join(typed.replace("−", "-").split())
    if may_be_thousands and _THOUSANDS.fullmatch(text):
        message = _("“%(text)s” is ambiguous. Write thousands without a mark, or add a 0 to the decimals.")
        raise forms.ValidationError(message % {"text": typed})
    if not _NUMBER.fullmatch(text) and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped["mark"], "")
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
        raise forms.ValidationError(_("“%(text)s” is not a number.") % {"text": typed[:40]})
    return value + 0.0


def typed_number(value: float) -> str:
    """Return the number as text that `read_number` reads back, and does not take for thousands."""
    text = exact(value)
    return f"{text}0" if _THOUSANDS.fullmatch(text) else text


class NumberField(forms.Field):
    widget = forms.TextInput(attrs={"inputmode": "decimal", "autocomplete": "off"})

    def prepare_value(self, value: Any) -> Any:
        return typed_number(value) if isinstance(value, int | float) else value

    def to_python(self, value: Any) -> float | None:
        return read_number(value) if value and value.strip() else None


class PercentField(NumberField):
    """A field that is typed as a percentage and cleaned to a share between 0 and 1."""

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, int | float):
            return exact(100 * value) + ("%" if 0 < value < 0.01 else "")
        return value

    def to_python(self, value: Any) -> float | None:
        text = (value or "").strip()
        if not text:
            return None
        figure = read_number(text.removesuffix("%"), may_be_thousands=False)
        if not 0 <= figure <= 100:
            raise forms.ValidationError(_("Give a percentage from 0 to 100."))
        if 0 < figure < 1 and not text.endswith("%"):
            message = _("“%(text)s” is ambiguous. Type %(percent)s, or add the percent sign if you mean less than 1.")
            raise forms.ValidationError(message % {"text": text, "percent": exact(100 * figure)})
        return round(figure / 100, 12)


class RevisionForm(forms.Form):
    use_required_attribute = False
    revision = forms.IntegerField(widget=forms.HiddenInput)


class EditForm(RevisionForm):
    """Describes one change to `base`. `item` is the part that is changed, or None for a new one."""

    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: Any = None) -> None:
        super().__init__(data, initial={"revision": revision}, label_suffix="")
        self.base, self.catalogue, self.item = base, base.catalogue, item
        self.collided = False
        """Whether a colleague has changed a field that was changed here too."""

    def changed_base(self) -> KnowledgeBase:
        raise NotImplementedError

    @property
    def premise(self) -> str:
        """A text that stands for what the admin relies on besides the fields, such as that the part still exists.

        If it changes while the form is open, the save is refused once, and the admin is shown what happened.
        """
        return "new" if self.item is None else "stored"

    def unit_of(self, name: str) -> str:
        """Return the name of the field's unit. Fields that make sense only together share one, and merge as one."""
        return name

    @property
    def relied_on(self) -> dict[str, list[str]]:
        return {PREMISE: [self.premise]}

    @property
    def opened(self) -> str:
        """The JSON for the hidden field in which the page carries the values that it was opened with."""
        return json.dumps(field_merge.initial_values(self) | self.relied_on)

    def catch_up(self, typed: QueryDict) -> bool:
        """Take in what others changed since the page was opened, and return whether the form can still be saved."""
        opened, now = field_merge.read_opened(typed.get("opened", "")), field_merge.initial_values(self)
        if opened is None or opened.get(PREMISE) != [self.premise]:
            # A part that is gone has no current values to take in.
            if opened is not None and self.item is not None:
                self.data = field_merge.merged(typed, opened, now, self.unit_of)[0]
            return False
        self.data, collisions = field_merge.merged(typed, opened, now | self.relied_on, self.unit_of)
        for name in collisions:
            self.collide(name, now.get(name, []))
        return not collisions

    def collide(self, name: str, now: list[str]) -> None:
        """Report that a colleague has changed this field too, to the values `now`."""
        self.collided = True
        if name in self.fields and self.unit_of(name) == name:
            labels = {str(key): str(label) for key, label in getattr(self.fields[name], "choices", ())}
            value = ", ".join(labels.get(text, text) for text in now) or "–"
            self.add_error(name, _("Meanwhile this was changed to “%(value)s”.") % {"value": value})
        else:
            self.add_error(name if name in self.fields else None, _("Meanwhile this was changed or removed."))

    @property
    def adapts(self) -> bool:
        """Whether the induced rules should be induced again around the change."""
        return False

    @property
    def saved_message(self) -> str:
        return _("Saved in the draft.")

    def add_texts(self, prefix: str, label: str, texts: Labels, *, long: bool = False) -> None:
        for code, language in settings.LANGUAGES:
            self.fields[f"{prefix}_{code}"] = forms.CharField(
                label=_("%(label)s (%(language)s)") % {"label": label, "language": language},
                required=False,
                # An import sets no limit, and its texts must not keep the form from being saved.
                max_length=max(600 if long else 80, len(texts.get(code, ""))),
                initial=texts.get(code, ""),
                widget=forms.Textarea(attrs={"rows": 3}) if long else forms.TextInput,
            )

    def texts(self, prefix: str) -> dict[str, str]:
        typed = {code: " ".join(self.cleaned_data.get(f"{prefix}_{code}", "").split()) for code in LANGUAGES}
        return {code: text for code, text in typed.items() if text}

    def require_text(self, prefix: str) -> None:
        if not self.texts(prefix) and not any(self.has_error(f"{prefix}_{code}") for code in LANGUAGES):
            self.add_error(f"{prefix}_{LANGUAGES[0]}", _("Fill in at least one language."))

    def add_labels(self, others: Iterable[Named]) -> None:
        """Add a field for the part's label in each language. `clean_labels` refuses one that any of `others` has."""
        self.add_texts("label", _("Name"), self.item.labels if self.item else {})
        self._others = [other for other in others if not self.item or other.name != self.item.name]

    def clean_labels(self) -> None:
        self.require_text("label")
        in_use = {fold(label) for other in self._others for label in other.labels.values()}
        for code, label in self.texts("label").items():
            if fold(label) in in_use:
                self.add_error(f"label_{code}", _("This name is taken."))

    def named(self, kind: type, taken: Iterable[str] = (), **fields: Any) -> Any:
        """Return `item` with these fields and the typed labels, or else a new `kind` under a free name."""
        labels = self.texts("label")
        if self.item:
            return replace(self.item, labels=labels, **fields)
        names = [*taken, *(other.name for other in self._others)]
        return kind(name=name_for(labels.get("en") or pick(labels), names, "own"), labels=labels, **fields)

    @property
    def layout(self) -> list[list[forms.BoundField]]:
        """The fields in rows. The languages of a text, and a group of figures, stand side by side."""
        rows: dict[str, list[forms.BoundField]] = {}
        for field in self.visible_fields():
            if self.unit_of(field.name) != "criteria":
                rows.setdefault(re.sub(rf"_({'|'.join(LANGUAGES)})$|-.*", "", field.name), []).append(field)
        return list(rows.values())

    def group(self, prefix: str) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name.startswith(prefix)]


def action_field(choices: Mapping[str, str], label: str, initial: tuple[str, ...], help_text: str = "") -> forms.Field:
    return forms.MultipleChoiceField(
        label=label,
        help_text=help_text,
        choices=list(choices.items()),
        widget=forms.CheckboxSelectMultiple,
        required=False,
        initial=initial,
    )


def optional_choice(choices: Iterable[Named], label: str, initial: Any, help_text: str = "") -> forms.Field:
    offered = [("", "—"), *((each.name, each.label) for each in choices)]
    return forms.ChoiceField(label=label, help_text=help_text, choices=offered, required=False, initial=initial)
