"""Several choices in an order, as a column of selects. It stays short however many there are to choose from."""

from collections.abc import Iterable
from html import escape
from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

SPARE_ROWS = 2


class LongSelect(forms.Select):
    """A select for hundreds of options. Django's own renders a template for each, which is too slow."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        chosen = "" if value is None else str(value)

        def options(choices: Iterable[Any]) -> str:
            return "".join(
                f'<optgroup label="{escape(key)}">{options(label)}</optgroup>'
                if isinstance(label, list)
                else f'<option value="{escape(key)}"{" selected" * (key == chosen)}>{escape(str(label))}</option>'
                for key, label in choices
            )

        attributes = flatatt(self.build_attrs(self.attrs, attrs))
        return format_html('<select name="{}"{}>{}</select>', name, attributes, mark_safe(options(self.choices)))


class ChoiceListWidget(forms.SelectMultiple):
    use_fieldset = True
    label = ""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        return list(dict.fromkeys(filter(None, super().value_from_datadict(data, files, name) or ())))

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        select, rows = LongSelect(choices=[("", "—"), *self.choices]), []
        for place, chosen in enumerate([*(value or ()), *[""] * SPARE_ROWS]):
            own = {**(attrs or {}), "aria-label": f"{self.label} {place + 1}"}
            rows.append([select.render(name, chosen, own | ({"id": False} if place else {}), renderer)])
        return format_html('<div class="choice-list">{}</div>', format_html_join("", "{}", rows))


def choice_list(choices: Iterable[Any], label: str, initial: Iterable[str], help_text: str = "") -> forms.Field:
    widget = ChoiceListWidget()
    widget.label = label
    return forms.MultipleChoiceField(
        label=label, help_text=help_text, choices=list(choices), widget=widget, required=False, initial=tuple(initial)
    )
