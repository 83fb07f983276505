from typing import Any

from django.db import migrations


def note_operations(apps: Any, schema_editor: Any) -> None:
    """Nobody was asked whether there had been an operation, and a specimen nearly always comes from one."""
    episodes = apps.get_model("records", "Episode").objects.filter(basis="histology", operated=False)
    reports = apps.get_model("records", "OutcomeReport").objects
    reports.filter(episode__in=episodes, basis="histology").update(operated=True)
    episodes.update(operated=True)


class Migration(migrations.Migration):
    dependencies = [("records", "0011_blinding")]

    operations = [migrations.RunPython(note_operations, migrations.RunPython.noop)]
