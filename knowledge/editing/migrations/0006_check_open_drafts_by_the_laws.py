"""An open draft that an earlier release fitted has not been held to the stages and the laws, so it is fitted again."""

from importlib import import_module

from django.db import migrations

fit_again = import_module("knowledge.editing.migrations.0004_fit_open_drafts_again").fit_again


class Migration(migrations.Migration):
    dependencies = [("editing", "0005_redo_and_authors_of_steps")]
    operations = [migrations.RunPython(fit_again, migrations.RunPython.noop)]
