"""Dataclasses to and from the tables of a TOML file, with errors that say where a field is wrong."""

from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from knowledge.base.validation import InvalidKnowledge
from knowledge.i18n import gettext as _
from knowledge.wording import nearest, with_suggestion

_hints = cache(get_type_hints)


def to_record(value: Any) -> Any:
    """Plain tables and lists, without the fields that are at their default."""
    if isinstance(value, str):
        return value
    if is_dataclass(value):
        kind: type = type(value)
        defaults = _defaults(kind).items()
        return {name: to_record(content) for name, default in defaults if (content := getattr(value, name)) != default}
    if isinstance(value, Mapping):
        return {key: to_record(content) for key, content in value.items()}
    if isinstance(value, tuple | list):
        return [to_record(content) for content in value]
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e15 else float(value)
    return value


@cache
def _defaults(kind: type) -> dict[str, Any]:
    """Each field's default, or MISSING, in the order in which the fields are written."""
    return {
        field.name: field.default if field.default_factory is MISSING else field.default_factory()
        for field in sorted(fields(kind), key=lambda field: field.kw_only is True)
    }


def from_record(kind: Any, record: Any, place: str) -> Any:
    """Return the value of type `kind` that `record` describes. `place` says where it stands, for error messages."""
    if isinstance(kind, UnionType):
        choices = [choice for choice in get_args(kind) if choice is not NoneType]
        kind = str if str in choices and isinstance(record, str) else choices[-1]
    if isinstance(kind, type) and is_dataclass(kind):
        return _instance(kind, _expect(record, dict, place), place)
    if get_origin(kind) is Mapping:
        table = _expect(record, dict, place)
        return {key: from_record(get_args(kind)[1], value, f"{place}, {key}") for key, value in table.items()}
    if get_origin(kind) is tuple:
        return tuple(
            from_record(get_args(kind)[0], item, f"{place}, {_name_of(item, position)}")
            for position, item in enumerate(_expect(record, list, place), start=1)
        )
    if kind is float and type(record) is int and abs(record) < 2**63:
        return float(record)
    return _expect(record, kind, place)


def _name_of(item: Any, position: int) -> Any:
    return item.get("name", position) if isinstance(item, dict) else position


def _instance(kind: type, table: dict[str, Any], place: str) -> Any:
    known = _defaults(kind)
    for key in table:
        if key not in known:
            message = _("%(place)s: there is no field “%(field)s”.") % {"place": place, "field": key}
            raise InvalidKnowledge(with_suggestion(message, nearest(key, known)))
    for key, default in known.items():
        if key not in table and default is MISSING:
            raise InvalidKnowledge(_("%(place)s: “%(field)s” is missing.") % {"place": place, "field": key})
    arguments = {key: from_record(_hints(kind)[key], value, f"{place}, {key}") for key, value in table.items()}
    try:
        return kind(**arguments)
    except InvalidKnowledge as error:
        raise InvalidKnowledge(f"{place}: {error}") from error


def _expect(record: Any, kind: type, place: str) -> Any:
    if type(record) is kind:
        return record
    messages = {
        dict: _('%(place)s must be a table, such as { en = "text" }.'),
        list: _("%(place)s must be a list in square brackets."),
        str: _("%(place)s must be a text in quotes."),
        float: _("%(place)s must be a number."),
        int: _("%(place)s must be a whole number."),
        bool: _("%(place)s must be true or false."),
    }
    raise InvalidKnowledge(messages[kind] % {"place": place})
