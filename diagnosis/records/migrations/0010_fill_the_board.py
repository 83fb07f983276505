from datetime import timedelta
from typing import Any

from django.db import migrations
from django.utils import timezone


def choose_episodes(apps: Any, schema_editor: Any) -> None:
    """Earlier releases did not record who had left, so the open episodes of the last week count as in care.

    An older one is due on the follow-up list already. Episodes whose `advised` is emptied are summarised again once all
    migrations have run, which gives them their row on the board.
    """
    episodes, now = apps.get_model("records", "Episode").objects, timezone.now()
    in_care = {"status": "open", "last_examined_at__gte": now - timedelta(days=7)}
    episodes.filter(**in_care).update(advised=None)
    episodes.exclude(**in_care).update(retired_at=now)


class Migration(migrations.Migration):
    dependencies = [("records", "0009_board")]

    operations = [migrations.RunPython(choose_episodes, migrations.RunPython.noop)]
