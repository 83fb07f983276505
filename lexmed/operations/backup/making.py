import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os.path import lexists
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import BinaryField
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.errors import InputError
from lexmed import __version__
from lexmed.operations.backup.tables import columns_of, models_after
from lexmed.operations.backup.zip_format import Manifest, TooNew, write_manifest, write_table


def back_up(path: Path, progress: Callable[[float], None]) -> Manifest:
    """Write a backup to a new file, which appears whole or not at all and which only its owner can read."""
    if lexists(path):
        raise InputError(_("%(path)s exists already, and is left as it is.") % {"path": path})
    if not path.parent.is_dir():
        raise InputError(_("There is no folder %(path)s.") % {"path": path.parent})
    with _nameless_until_whole(path) as file:
        return write_backup(file, progress)


@contextmanager
def _nameless_until_whole(path: Path) -> Iterator[IO[bytes]]:
    """Yield a temporary file that gets this path only once it is written completely.

    Until then it has no name, so the system removes it however the process ends.
    """
    try:
        descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
    except (AttributeError, OSError):
        # Only Linux can give such a file a name, and not on every file system. Elsewhere it is copied.
        with TemporaryFile(dir=path.parent) as draft:
            yield draft
            _copy(draft, path)
        return
    with os.fdopen(descriptor, "wb") as file:
        yield file
        os.fsync(descriptor)
        # Without a `dir_fd`, Python calls link(2), which follows no symbolic link. An absolute path ignores it.
        os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)


def _copy(draft: IO[bytes], path: Path) -> None:
    draft.seek(0)
    path.touch(mode=0o600, exist_ok=False)
    try:
        with path.open("wb") as file:
            copyfileobj(draft, file)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        path.unlink()
        raise


def write_backup(file: IO[bytes], progress: Callable[[float], None]) -> Manifest:
    """Write a backup to a stream. The manifest comes last, so that a part of one is never taken for a backup."""
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as zip_file, _one_moment():
        manifest = _write(zip_file, progress)
    file.flush()
    return manifest


@contextmanager
def _one_moment() -> Iterator[None]:
    """Open a transaction that sees every table as of one instant, without holding up the site's writes."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    with transaction.atomic():
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield


def _write(zip_file: ZipFile, progress: Callable[[float], None]) -> Manifest:
    # The tables are read as the applied migrations left them, since a backup is often made just before newer ones run.
    loader = MigrationLoader(connection)
    applied = sorted(loader.applied_migrations)
    if not applied:
        raise InputError(_("There is no installation here to back up. Check LEXMED_HOME and DATABASE_URL."))
    if any(key not in loader.graph.nodes for key in applied):
        raise TooNew
    models, tables = models_after(applied), []
    for done, (label, model) in enumerate(sorted(models.items()), 1):
        columns = columns_of(model)
        bulky = any(isinstance(field, BinaryField) for field in model._meta.fields)
        rows = model._base_manager.order_by("pk").values_list(*columns).iterator(chunk_size=1 if bulky else 500)
        tables.append(write_table(zip_file, label, columns, rows))
        progress(done / len(models))
    manifest = Manifest(__version__, timezone.now().isoformat(), applied, tables)
    write_manifest(zip_file, manifest)
    return manifest
