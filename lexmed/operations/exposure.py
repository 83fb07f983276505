"""Whether the site can be reached from other machines, and what it then must have been given."""

import os
import re
from ipaddress import ip_address

from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.operations import home

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
# What Django's deployment check asks of a key.
KEY_LENGTH = 50
KEY_VARIETY = 5


def host_names() -> list[str]:
    names = os.environ.get("LEXMED_HOSTS", "").replace(",", " ").lower().split()
    for name in names:
        if not re.fullmatch(r"[a-z0-9][a-z0-9.-]*|\[[0-9a-f:]+\]", name):
            problem = _("LEXMED_HOSTS takes plain host names, with no https://, port or wildcard, not “%(name)s”.")
            raise InputError(problem % {"name": name})
    return names


def secret_key() -> str:
    key = os.environ.get("LEXMED_SECRET_KEY", "")
    if not key and not host_names():
        return home.secret_key()
    if len(key) < KEY_LENGTH or len(set(key)) < KEY_VARIETY:
        problem = _(
            "Set LEXMED_SECRET_KEY to at least %(length)d random characters, the same for every process. "
            "`openssl rand -hex 32` makes such a key."
        )
        raise InputError(problem % {"length": KEY_LENGTH})
    return key


def check_address(host: str) -> None:
    """Refuse to listen beyond loopback without an HTTPS proxy, as passwords and patients would travel unencrypted."""
    if not _is_loopback(host) and not host_names():
        problem = _(
            "Other machines could reach %(host)s. Put an HTTPS proxy in front, and set LEXMED_HOSTS to the site's "
            "host name and LEXMED_SECRET_KEY to a secret."
        )
        raise InputError(problem % {"host": host})


def public_address() -> str | None:
    names = host_names()
    return f"https://{names[0]}" if names else None


def with_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
