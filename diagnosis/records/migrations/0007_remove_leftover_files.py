"""Deletes files that earlier releases left in the data directory."""

import os
import shutil
from pathlib import Path
from typing import Any

from django.db import migrations
from platformdirs import user_data_path


def remove_leftovers(apps: Any, schema_editor: Any) -> None:
    home = Path(os.environ.get("LEXMED_HOME") or user_data_path("lexmed", appauthor=False)).expanduser()
    # An interrupted restore of release 0.1.0 left a copy of the database, which no erasure would reach.
    for copy in home.glob("tmp*/restored.sqlite3"):
        shutil.rmtree(copy.parent, ignore_errors=True)
    (home / "lexmed.sqlite3-last-write").unlink(missing_ok=True)


class Migration(migrations.Migration):
    dependencies = [("records", "0006_search")]

    operations = [migrations.RunPython(remove_leftovers, migrations.RunPython.noop)]
