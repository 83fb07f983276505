"""The data directory: where an installation keeps its database and secret key."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_data_path


def location() -> Path:
    return Path(os.environ.get("LEXMED_HOME") or user_data_path("lexmed", appauthor=False)).expanduser().absolute()


def database_file() -> Path:
    return location() / "lexmed.sqlite3"


def prepare() -> Path:
    """Make the directory, or close an existing one to everybody but its owner."""
    home = location()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if home.stat().st_mode & 0o077:
        home.chmod(0o700)
    return home


def secret_key() -> str:
    path = prepare() / "secret_key"
    if not path.exists():
        # A hard link appears whole or not at all, so processes that start together agree on one key.
        with NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
