from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0003_tell_the_physician"),
    ]

    operations = [
        migrations.AddField(
            model_name="review",
            name="for_physician",
            field=models.BooleanField(default=True, help_text="Whoever examined may read it, owner or not."),
        ),
    ]
