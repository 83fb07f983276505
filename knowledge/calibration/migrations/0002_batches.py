from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("number", models.PositiveIntegerField(primary_key=True, serialize=False)),
                (
                    "tokens",
                    models.JSONField(
                        help_text="They say only that an episode was counted, so it never passes as new again."
                    ),
                ),
                (
                    "digest",
                    models.CharField(
                        help_text="Of all their findings and outcomes. Empty once it is replaced.", max_length=64
                    ),
                ),
                (
                    "period",
                    models.IntegerField(help_text="The quarter of its median patient, in which all of them count."),
                ),
            ],
        ),
    ]
