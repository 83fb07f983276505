import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import IO, Any
from zipfile import ZipFile

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils.translation import gettext as _

from knowledge.errors import InputError
from lexmed.operations.backup.tables import columns_of, models_after
from lexmed.operations.backup.zip_format import (
    UNREADABLE,
    Damaged,
    Manifest,
    Table,
    TooNew,
    checked_manifest,
    read_lines,
)

BATCH_BYTES = 4_000_000


def restore(file: IO[bytes], progress: Callable[[float], None]) -> Manifest:
    """Either the installation holds the whole backup afterwards, or it is as it was."""
    try:
        zip_file = ZipFile(file)
    except UNREADABLE:
        raise Damaged from None
    manifest = checked_manifest(zip_file)
    known = MigrationLoader(None).graph.nodes
    if any(key not in known for key in manifest.migrations):
        raise TooNew
    models = models_after(manifest.migrations)
    expected = {label: sorted(columns_of(model)) for label, model in models.items()}
    if {table.model: sorted(table.columns) for table in manifest.tables} != expected:
        raise Damaged
    with connection.cursor() as cursor:
        _require_no_rows(cursor, connection.introspection.table_names())
    try:
        with _in_a_new_file() if connection.vendor == "sqlite" else _in_one_transaction():
            executor = MigrationExecutor(connection)
            executor.migrate(manifest.migrations, _plan(executor, manifest))
            _load(zip_file, manifest, models, progress)
            call_command("migrate", verbosity=0, interactive=False)
    except DatabaseError as error:
        # Only the first line: the rest quotes the row.
        problem = _("The database refused the backup, and nothing was changed: %(error)s")
        raise InputError(problem % {"error": str(error).partition("\n")[0]}) from None
    return manifest


def _require_no_rows(cursor: Any, tables: list[str]) -> None:
    """Refuse an installation that is in use. An unused one has no account, and at most its first version."""
    for table, allowed in ("accounts_user", 0), ("knowledge_version", 1):
        if table in tables:
            cursor.execute(f"SELECT COUNT(*) FROM {table}")
            if cursor.fetchone()[0] > allowed:
                raise InputError(_("This installation holds data already. Restore only into an empty one."))


@contextmanager
def _in_a_new_file() -> Iterator[None]:
    """Django cannot change SQLite's tables inside a transaction, so the work is done aside and then copied in."""
    real = connection.settings_dict["NAME"]
    connection.close()
    # For an empty path SQLite makes a file without a name, which the system removes however the process ends.
    connection.settings_dict["NAME"] = "file:"
    try:
        yield
        with closing(sqlite3.connect(real)) as target:
            _require_no_rows(target.cursor(), [name for (name,) in target.execute("SELECT name FROM sqlite_master")])
            connection.connection.backup(target)
    except sqlite3.Error as error:
        raise DatabaseError(error) from None
    finally:
        connection.close()
        connection.settings_dict["NAME"] = real


@contextmanager
def _in_one_transaction() -> Iterator[None]:
    ours = {model._meta.db_table for model in apps.get_models(include_auto_created=True)} | {"django_migrations"}
    with transaction.atomic():
        for table in sorted(ours):
            connection.cursor().execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)} CASCADE")
        yield


def _plan(executor: MigrationExecutor, manifest: Manifest) -> list[tuple[Any, bool]]:
    """Return the steps that build the tables, from nothing, in the shape that they had when the backup was made."""
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    return [(step, False) for step, _backwards in everything if (step.app_label, step.name) in manifest.migrations]


@transaction.atomic
def _load(
    zip_file: ZipFile, manifest: Manifest, models: dict[str, type[Model]], progress: Callable[[float], None]
) -> None:
    if connection.vendor == "postgresql":
        # Tables refer to each other in circles, and the migrations left some of those checks immediate.
        connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")
    total, done = sum(table.rows for table in manifest.tables), 0
    for table in manifest.tables:
        model = models[table.model]
        if model._base_manager.exists():  # a migration put it there, and the backup has it too
            model._base_manager.all()._raw_delete(connection.alias)
        for batch in _batches(zip_file, table, model):
            model._base_manager.bulk_create(batch)
            done += len(batch)
            progress(done / total)
    # Checked now, as PostgreSQL alters no table that has checks pending.
    connection.check_constraints()
    for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
        connection.cursor().execute(statement)


def _batches(zip_file: ZipFile, table: Table, model: type[Model]) -> Iterator[list[Model]]:
    fields = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():
        # These would stamp each row with the time of the restore.
        vars(field).update(auto_now=False, auto_now_add=False)
    batch, size = [], 0
    for line in read_lines(zip_file, table):
        row = zip(table.columns, json.loads(line), strict=True)
        batch.append(model(**{name: value if value is None else fields[name].to_python(value) for name, value in row}))
        size += len(line) + 1000  # The second term is a rough allowance for the model instance.
        if size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
