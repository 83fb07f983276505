from typing import Any

from django.conf import settings
from django.db import migrations, models


def keep_what_was_seen(apps: Any, schema_editor: Any) -> None:
    """Without a hand-over, the owner who saw a comment was its physician."""
    reviews = apps.get_model("review", "Review").objects
    reviews.filter(models.Q(comment="") | models.Q(seen=True, episode__patient__transfers=None)).update(
        seen_by_physician=True
    )
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("records", "0003_one_course"),
        ("review", "0002_plan_the_workup"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="review",
            name="seen_by_physician",
            field=models.BooleanField(default=False, help_text="By whoever examined, owner or not."),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("seen_by_physician", False)), fields=["episode"], name="review_unseen_physician"
            ),
        ),
        migrations.RunPython(keep_what_was_seen),
    ]
