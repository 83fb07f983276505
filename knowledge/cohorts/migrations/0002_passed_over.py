from django.db import migrations, models

HELP = "An admin left it out when they last pooled."


class Migration(migrations.Migration):
    dependencies = [("cohorts", "0001_initial")]

    # Cohorts that are stored already were offered unticked, perhaps to be kept for validation, and stay so.
    operations = [
        migrations.AddField("cohort", "passed_over", models.BooleanField(default=True, help_text=HELP)),
        migrations.AlterField("cohort", "passed_over", models.BooleanField(default=False, help_text=HELP)),
    ]
