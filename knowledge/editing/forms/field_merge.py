"""Bringing a form that was opened on an earlier revision up to date, field by field.

The page carries the values that it was opened with, so this needs no history of the draft.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from django import forms
from django.http import QueryDict

Values = Mapping[str, list[str]]


def _tidy(texts: Iterable[Any]) -> list[str]:
    return list(filter(None, (" ".join(str(text).split()) for text in texts)))


def initial_values(form: forms.Form) -> dict[str, list[str]]:
    """Return what a browser would send for the form if nothing were touched."""
    values = {}
    for bound in form.visible_fields():
        value = bound.field.prepare_value(bound.initial)
        if value is None or isinstance(value, bool):
            value = "on" if value else ""
        texts = [str(each) for each in (value if isinstance(value, list | tuple) else [value])]
        if isinstance(bound.field.widget, forms.CheckboxSelectMultiple):
            texts = [str(key) for key, _label in bound.field.widget.choices if str(key) in texts]
        values[bound.name] = texts
    return values


def read_opened(text: str) -> Values | None:
    """Return the values that the page was opened with, from its hidden field, or None if they are unreadable."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) and all(isinstance(each, list) for each in found.values()) else None


def merged(typed: QueryDict, opened: Values, now: Values, unit_of: Callable[[str], str]) -> tuple[QueryDict, list[str]]:
    """Return the typed data with a colleague's changes taken in, and the names of the fields that collide.

    `opened` has the values that the page started with, and `now` those that it would start with now. Fields for which
    `unit_of` gives the same name are merged as one, and only one of them is named in a collision.
    """
    units: dict[str, list[str]] = {}
    for name in {**now, **opened}:
        units.setdefault(unit_of(name), []).append(name)
    data, sent, collisions = typed.copy(), dict(typed.lists()), []
    for names in units.values():
        old, mine, other = ([_tidy(side.get(name, ())) for name in names] for side in (opened, sent, now))
        if mine == old != other:
            for name in names:
                data.setlist(name, [text for text in now.get(name, ()) if text])
        elif other not in (old, mine):
            changed = [name for name, before, after in zip(names, old, other, strict=True) if before != after]
            collisions.append(changed[0])
    return data, collisions
