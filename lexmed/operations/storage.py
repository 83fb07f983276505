"""Which database the site uses."""

import os
from contextlib import suppress
from typing import Any

from environ import Env

from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.operations import home

_POSTGRES = ("postgres://", "postgresql://")


def database() -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL", "")
    if url.startswith(_POSTGRES):
        config = _postgres(url)
        config["OPTIONS"] = {"connect_timeout": 10, **config.get("OPTIONS", {})}
    elif url:
        raise InputError(_("DATABASE_URL must start with postgres://. Leave it unset for SQLite in LEXMED_HOME."))
    else:
        home.prepare()
        config = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(home.database_file())}
        # With SQLite's defaults, concurrent writers fail instead of waiting their turn.
        config["OPTIONS"] = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        }
    return config | {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}


def _postgres(url: str) -> dict[str, Any]:
    # The parser's own complaint would quote a part of the password.
    with suppress(ValueError):
        config = dict(Env.db_url_config(url))
        if config.get("NAME"):
            return config
    problem = _(
        "DATABASE_URL should look like postgres://user:password@host/name, with signs in the password percent-encoded."
    )
    raise InputError(problem)
