from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0001_initial"),
        ("records", "0012_histology_means_an_operation"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="episode",
            name="episode_for_review",
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(
                condition=models.Q(("for_review", True)),
                fields=[
                    "-quarter",
                    "id",
                    "for_review",
                    "decisive",
                    "version",
                    "age_band",
                    "sex",
                    "recommendation",
                    "disposition",
                    "agreement",
                    "operated",
                    "status",
                    "outcome",
                ],
                name="episode_for_review",
            ),
        ),
    ]
