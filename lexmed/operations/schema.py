"""Whether the database's tables are those of this release."""

from knowledge.errors import InputError
from knowledge.i18n import gettext as _


def require_current_tables() -> None:
    if pending_migrations():
        raise InputError(_("The database is not set up for this release. Run `lexmed setup` first."))


def migrate() -> None:
    from django.core.management import call_command

    if pending_migrations():
        call_command("migrate", verbosity=0, interactive=False)


def pending_migrations() -> bool:
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    loader = executor.loader
    if any(key not in loader.disk_migrations and key[0] in loader.migrated_apps for key in loader.applied_migrations):
        raise InputError(_("This data comes from a newer release of Lexmed. Upgrade Lexmed first."))
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))
