"""JSON as its standard has it. Python's reader would take NaN, and keep the last of two equal keys in silence."""

import json
from collections import Counter
from typing import Any, NoReturn

from django.http import HttpRequest
from django.utils.translation import gettext as _
from ninja.parser import Parser

from diagnosis.api.problems import Problem

MAX_KEYS = 10_000
"""The most keys in one object. Validation copies an object several times, so a huge one is refused before that."""


class StrictParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        try:
            return json.loads(request.body, parse_constant=_refuse_constant, object_pairs_hook=_with_distinct_keys)
        except (ValueError, RecursionError) as error:
            raise Problem(400, _("The body is not valid JSON: %(error)s") % {"error": error}) from None


def _refuse_constant(name: str) -> NoReturn:
    raise Problem(400, _("%(name)s is not a number in JSON. Send null for what was not examined.") % {"name": name})


def _with_distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(pairs) > MAX_KEYS:
        raise Problem(422, _("An object can have at most %(limit)d elements.") % {"limit": MAX_KEYS})
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _count)] = Counter(key for key, _value in pairs).most_common(1)
        raise Problem(400, _("The key “%(key)s” is given more than once.") % {"key": key[:60]})
    return members


def refuse_other_parameters(request: HttpRequest, *known: str) -> None:
    """Refuse unknown query parameters. Ninja ignores them, so a misspelt `patient_id` would list every patient."""
    if unknown := [name[:60] for name in request.GET if name not in known]:
        raise Problem(422, _("The address has a parameter that is not known: %(name)s") % {"name": unknown[0]})
