import uuid
from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

from diagnosis.records.spelling import search_text


def spell_again(apps: Any, schema_editor: Any) -> None:
    patients = apps.get_model("records", "Patient").objects
    rows = list(patients.values_list("pk", "search_text", "pseudonym", "name", "record_number", "birth_date"))
    for pk, before, *identity in rows:
        if (text := search_text(*identity)) != before:
            patients.filter(pk=pk).update(search_text=text)
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("records", "0005_pending_scrub"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="RecentSearch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("query", models.CharField(max_length=200)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.RunPython(spell_again),
    ]
