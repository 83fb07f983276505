"""Choices that an operator makes in the environment. A mistyped one stops the start, and is named."""

import os
from zoneinfo import ZoneInfo

from tzlocal import get_localzone_name

from accounts.roles import Role
from accounts.sso.options import SingleSignOn
from diagnosis.integrations.systems import RecordSystem, is_protected, read_systems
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


def record_systems() -> tuple[RecordSystem, ...]:
    return read_systems(os.environ.get("LEXMED_RECORD_SYSTEMS", ""))


def single_sign_on() -> SingleSignOn | None:
    names = ("issuer", "client_id", "client_secret", "roles", "claim", "name", "scope")
    given = {name: value for name in names if (value := os.environ.get(f"LEXMED_OIDC_{name.upper()}", "").strip())}
    if not given:
        return None
    if not is_protected(given.get("issuer", "")):
        raise _unusable("LEXMED_OIDC_ISSUER", "https://login.hospital.example")
    if "client_id" not in given:
        raise _unusable("LEXMED_OIDC_CLIENT_ID", "lexmed")
    # Groups from a directory hold commas and equals signs themselves.
    pairs = [pair.rpartition("=") for pair in given.pop("roles", "").strip(";").split(";")]
    roles = tuple((value.strip(), role.strip()) for value, _equals, role in pairs)
    if not all(value and role in Role.values for value, role in roles):
        raise _unusable("LEXMED_OIDC_ROLES", "surgeons=physician;it=account_manager")
    return SingleSignOn(roles=roles, **{"client_secret": "", **given})


def _unusable(name: str, example: str) -> InputError:
    return InputError(
        _("%(name)s cannot be used. It should look like: %(example)s") % {"name": name, "example": example}
    )
