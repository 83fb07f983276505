"""Removes what an erasure leaves in the database's files.

SQLite's `secure_delete` overwrites the rows, but misses the copies in the write-ahead log and those that a row leaves
when it moves between pages. A checkpoint removes the former. Only VACUUM removes the latter, and it holds the write
lock throughout, so a large file is rewritten at the next start, before anybody can be kept waiting.

PostgreSQL overwrites nothing, and its VACUUM FULL locks out readers too, so its tables always wait for the next start.
"""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path

from django.db import DatabaseError, connection, transaction

from diagnosis.records.models import PendingScrub

AT_ONCE_BYTES = 8_000_000
"""A file that holds up to this much is rewritten in memory, in a fraction of a second."""

_PAST_FOR_EVERYONE = """
    SELECT id FROM records_pendingscrub WHERE age(xmin) > ALL (
        SELECT age(backend_xmin) FROM pg_stat_activity WHERE datname = current_database() AND backend_xmin IS NOT NULL
    )
"""
"""The erasures that are older than every open snapshot. PostgreSQL would copy the rows of any other."""

logger = logging.getLogger(__name__)


def schedule() -> None:
    """Call it inside the transaction that erases, so that a crash cannot lose the task."""
    PendingScrub.objects.create()
    transaction.on_commit(scrub, robust=True)


def scrub(*, at_start: bool = False) -> None:
    """Finish the pending erasures as far as that holds up no save. What cannot be done now stays pending."""
    if connection.vendor == "sqlite":
        _scrub_sqlite(at_start)
    elif at_start and PendingScrub.objects.exists():
        _scrub_postgresql()


def _scrub_postgresql() -> None:
    """Write every table and index anew, and the planner's statistics too, which quote values."""
    tables = ", ".join(map(connection.ops.quote_name, connection.introspection.django_table_names(only_existing=True)))
    with connection.cursor() as cursor:
        cursor.execute(_PAST_FOR_EVERYONE)
        pending = [pk for (pk,) in cursor.fetchall()]
        if not pending:
            logger.warning("The tables cannot be rewritten after an erasure yet: an older transaction is still open")
            return
        try:
            # Requests queue behind a lock that is waited for, so give way to a long reader such as a backup.
            cursor.execute("SET lock_timeout = '5s'")
            cursor.execute(f"ANALYZE {tables}")
            cursor.execute(f"VACUUM FULL {tables}, pg_catalog.pg_statistic")
        except DatabaseError as error:
            logger.warning("The tables cannot be rewritten after an erasure yet: %s", error)
            return
        finally:
            cursor.execute("RESET lock_timeout")
    PendingScrub.objects.filter(pk__in=pending).delete()


def _scrub_sqlite(at_start: bool) -> None:
    pending = list(PendingScrub.objects.values_list("pk", flat=True))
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
