from collections.abc import Sequence

from django.apps import AppConfig
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate


class RecordsConfig(AppConfig):
    name = "diagnosis.records"

    def ready(self) -> None:
        from diagnosis.records.course.summary import refresh_patient
        from diagnosis.records.patients import identity_changed
        from diagnosis.records.sharing import calibration_source
        from diagnosis.records.sharing.release import cases_for_learning
        from knowledge.calibration import sources
        from knowledge.cohorts import released_cases

        released_cases.register(cases_for_learning)
        sources.archives.append(sources.Archive(calibration_source.any_outcome, calibration_source.patients))
        identity_changed.connect(refresh_patient)
        post_migrate.connect(_finish_migration, sender=self)


def _finish_migration(plan: Sequence[object] = (), **details: object) -> None:
    """Refresh the migrated episodes, if migrations have just run and none is left to run."""
    from diagnosis.records.course.summary import refresh_migrated

    executor = MigrationExecutor(connection) if plan else None
    if executor and not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        refresh_migrated()
