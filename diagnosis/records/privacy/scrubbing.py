"""Removes what an erasure leaves in SQLite's files, without holding up a save.

`secure_delete` overwrites the rows, but misses the copies in the write-ahead log and those that a row leaves when
it moves between pages. Only VACUUM removes the latter, and it holds the write lock throughout. So it runs in a process
of its own while nobody writes, and that process is killed as soon as somebody wants to. SQLite rolls it back.
"""

import logging
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from diagnosis.records.models import PendingScrub

AT_ONCE_BYTES = 8_000_000
"""A file up to this size is rewritten in a fraction of a second."""
QUIET_SECONDS = 2.0
_GLANCE_SECONDS = 0.02
_RETRY_SECONDS = 60

# The checkpoint is left to the parent: a kill during it would leave it to the next save.
_VACUUM = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], timeout=0, isolation_level=None)
database.executescript("PRAGMA secure_delete=ON; PRAGMA wal_autocheckpoint=0; VACUUM")
"""

logger = logging.getLogger(__name__)
_running = threading.Lock()


def schedule() -> None:
    """Call it inside the transaction that erases, so that a crash cannot lose the task."""
    if connection.vendor == "sqlite":
        PendingScrub.objects.create()
        transaction.on_commit(_start, robust=True)


def resume() -> None:
    if connection.vendor == "sqlite" and PendingScrub.objects.exists():
        threading.Thread(target=_keep_trying, daemon=True).start()


def announce_writes(connection: BaseDatabaseWrapper, **signal: object) -> None:
    """For `connection_created`. SQLite does not tell the holder of a lock that somebody waits, so a file does."""
    if connection.vendor == "sqlite" and _announcing not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _announcing)


def _announcing(execute: Callable[..., Any], sql: str, *details: Any) -> Any:
    # A restore writes to a database without a path.
    if sql.startswith(("BEGIN", "INSERT", "UPDATE", "DELETE")) and _file().is_absolute():
        with suppress(OSError):
            _last_write().touch()
    return execute(sql, *details)


def _start() -> None:
    with suppress(sqlite3.OperationalError):
        if _file().stat().st_size > AT_ONCE_BYTES:
            _empty_log()
        elif _scrub(_vacuum_here):
            return
    resume()


def _keep_trying() -> None:
    with _running, closing(connection), suppress(DatabaseError):
        while PendingScrub.objects.exists():
            time.sleep(QUIET_SECONDS)
            begun = time.monotonic()
            try:
                if not _scrub(_vacuum_unless_wanted):
                    time.sleep(10 * (time.monotonic() - begun))  # so that a busy site is not rewritten all day
            except (sqlite3.Error, OSError, subprocess.CalledProcessError):
                logger.warning("The database file cannot be rewritten after an erasure yet. Is there disk space?")
                time.sleep(_RETRY_SECONDS)


def _scrub(vacuum: Callable[[], bool]) -> bool:
    pending = list(PendingScrub.objects.values_list("pk", flat=True))
    # An interrupted restore of release 0.1.0 left such a folder.
    for draft in _file().parent.glob("tmp*/restored.sqlite3"):
        shutil.rmtree(draft.parent, ignore_errors=True)
    if not (_empty_log() and vacuum() and _empty_log()):
        return False
    PendingScrub.objects.filter(pk__in=pending).delete()
    return True


def _empty_log() -> bool:
    """False while a reader, such as a backup, still needs it. Only the second step keeps writers out."""
    with closing(sqlite3.connect(_file(), timeout=0.1)) as database:
        _busy, logged, copied = database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        return logged == copied and not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def _vacuum_here() -> bool:
    with closing(sqlite3.connect(_file(), timeout=0.1)) as database:
        database.executescript("PRAGMA secure_delete=ON; VACUUM")
    return True


def _vacuum_unless_wanted() -> bool:
    before = _last_write().stat().st_mtime
    if 0 <= time.time() - before < QUIET_SECONDS:
        return False
    with subprocess.Popen([sys.executable, "-I", "-c", _VACUUM, _file()], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            if _last_write().stat().st_mtime != before:
                process.kill()
                return False
            time.sleep(_GLANCE_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, "VACUUM")
    return True


def _file() -> Path:
    return Path(connection.settings_dict["NAME"])


def _last_write() -> Path:
    return Path(f"{_file()}-last-write")
