"""Operations that other packages add to the API, such as FHIR's.

Those packages import this one, so it finds them through `settings.API_EXTENSIONS` and does not import them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string
from ninja import Router


@dataclass(frozen=True)
class Extension:
    """One operation that speaks a standard's format in place of the API's own JSON."""

    router: Router
    url_name: str
    media_type: str
    refusal: Callable[[int, str, Mapping[str, str]], Any]
    """Makes the body of a refusal from its status, its message, and the message for each place in the request."""
    reference: Mapping[str, Any]
    """What the API's reference page needs in order to describe it."""


def extensions() -> list[Extension]:
    return [import_string(path) for path in settings.API_EXTENSIONS]
