"""The tables that a backup holds, in the shape that a given set of migrations left them."""

from collections.abc import Iterable

from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

# Sign-ins end with a restore, and Django fills its own two apps' tables itself.
LEFT_OUT = {"sessions", "contenttypes", "auth"}


def models_after(migrations: Iterable[tuple[str, str]]) -> dict[str, type[Model]]:
    apps = MigrationLoader(None).project_state(list(migrations)).apps
    models = apps.get_models(include_auto_created=True)
    return {model._meta.label_lower: model for model in models if model._meta.app_label not in LEFT_OUT}


def columns_of(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields if not field.generated]
