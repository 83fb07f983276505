"""Choices that an operator makes in the environment. A mistyped one stops the start, and is named."""

import os
from zoneinfo import ZoneInfo

from tzlocal import get_localzone_name

from knowledge import i18n
from knowledge.errors import InputError
from knowledge.i18n import gettext as _


def time_zone() -> str:
    name = os.environ.get("LEXMED_TIME_ZONE") or get_localzone_name() or "UTC"
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise _unusable("LEXMED_TIME_ZONE", "Europe/Berlin") from None


def language() -> str:
    code = os.environ.get("LEXMED_LANGUAGE") or "en"
    if code not in i18n.LANGUAGES:
        raise _unusable("LEXMED_LANGUAGE", ", ".join(i18n.LANGUAGES))
    return code


def job_lease() -> int:
    seconds = os.environ.get("LEXMED_JOB_LEASE") or "30"
    if not seconds.isdecimal() or not int(seconds):
        raise _unusable("LEXMED_JOB_LEASE", "30")
    return int(seconds)


def broker_url() -> str:
    url = os.environ.get("BROKER_URL", "")
    if url and not url.startswith(("redis://", "rediss://")):
        raise _unusable("BROKER_URL", "redis://host:6379/0")
    return url


def _unusable(name: str, example: str) -> InputError:
    return InputError(
        _("%(name)s cannot be used. It should look like: %(example)s") % {"name": name, "example": example}
    )
