"""Removes what an erasure leaves in SQLite's files.

`secure_delete` overwrites the rows, but misses the copies in the write-ahead log and those that a row leaves when it
moves between pages. A checkpoint removes the former. Only VACUUM removes the latter, and it holds the write lock
throughout, so a large file is rewritten at the next start, before anybody can be kept waiting.
"""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path

from django.db import connection, transaction

from diagnosis.records.models import PendingScrub

AT_ONCE_BYTES = 8_000_000
"""A file that holds up to this much is rewritten in memory, in a fraction of a second."""

logger = logging.getLogger(__name__)


def schedule() -> None:
    """Call it inside the transaction that erases, so that a crash cannot lose the task."""
    if connection.vendor == "sqlite":
        PendingScrub.objects.create()
        transaction.on_commit(scrub, robust=True)


def scrub(*, at_start: bool = False) -> None:
    """Finish the pending erasures as far as that holds up no save. What cannot be done now stays pending."""
    pending = list(PendingScrub.objects.values_list("pk", flat=True)) if connection.vendor == "sqlite" else []
    if not pending:
        return
    file = Path(connection.settings_dict["NAME"])
    try:
        with closing(sqlite3.connect(file, timeout=0.1)) as database:
            if not _empty_log(database):
                return
            # By default VACUUM builds its copy of the database in the system's temporary folder.
            if _bytes_in_use(database) <= AT_ONCE_BYTES:
                database.executescript("PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY; VACUUM")
            elif at_start:
                # This setting holds for the whole process, so it may change only before other threads run.
                folder = str(file.parent).replace("'", "''")
                database.executescript(f"PRAGMA secure_delete=ON; PRAGMA temp_store_directory='{folder}'; VACUUM")
            else:
                return
            if _empty_log(database):
                PendingScrub.objects.filter(pk__in=pending).delete()
    except sqlite3.OperationalError as error:
        logger.warning("The database file cannot be rewritten after an erasure yet: %s", error)


def _bytes_in_use(database: sqlite3.Connection) -> int:
    """VACUUM does not copy free pages, so they cost it no time."""
    pages, free, size = database.execute(
        "SELECT * FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ).fetchone()
    return int((pages - free) * size)


def _empty_log(database: sqlite3.Connection) -> bool:
    """Empty the write-ahead log. Return False if a reader, such as a backup, still needs it.

    The passive checkpoint comes first, because only the truncating one blocks writers.
    """
    _busy, logged, copied = database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    return logged == copied and not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
