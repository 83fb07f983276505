import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("records", "0008_stated_findings"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="episode",
            name="episode_due",
        ),
        migrations.RemoveField(
            model_name="episode",
            name="due_at",
        ),
        migrations.RemoveField(
            model_name="episode",
            name="sent_home",
        ),
        migrations.AddField(
            model_name="episode",
            name="retired_at",
            field=models.DateTimeField(help_text="When an upgrade found it too old for the board.", null=True),
        ),
        migrations.AddField(
            model_name="patient",
            name="external_key",
            field=models.CharField(blank=True, db_index=True, help_text="See `launches.external_key`.", max_length=64),
        ),
        migrations.CreateModel(
            name="Team",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=60)),
            ],
        ),
        migrations.CreateModel(
            name="Care",
            fields=[
                (
                    "episode",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="care",
                        serialize=False,
                        to="records.episode",
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("decision", "Awaiting a decision"),
                            ("test", "Awaiting a test"),
                            ("review", "Awaiting a specialist"),
                            ("observed", "Observed, to be re-examined"),
                            ("theatre", "Awaiting theatre"),
                            ("antibiotics", "On antibiotics, to be re-examined"),
                            ("home", "At home, to be re-checked"),
                            ("left", "Left against advice, to be re-checked"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "alarm",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("urgent", "Urgent: act now"),
                            ("call_back", "Call back now"),
                            ("changed", "Advice changed: decide again"),
                        ],
                        max_length=20,
                    ),
                ),
                ("since", models.DateTimeField()),
                ("due_at", models.DateTimeField()),
                (
                    "appendicitis",
                    models.FloatField(help_text="This and the following are of the latest moment.", null=True),
                ),
                ("next_test", models.CharField(blank=True, max_length=40)),
                ("age", models.TextField(blank=True)),
                ("sex", models.CharField(blank=True, max_length=80)),
            ],
        ),
        migrations.CreateModel(
            name="Departure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("saved_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "kind",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("operated", "Operated on"),
                            ("recovered", "Re-checked, and well"),
                            ("discharged", "At home, and needs no re-check"),
                            ("elsewhere", "In the care of another service"),
                            ("unreachable", "Could not be reached"),
                        ],
                        max_length=20,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("risk", models.JSONField(help_text="As it stood then, so that a later rise is noticed.")),
                (
                    "author",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "episode",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="departures", to="records.episode"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("added_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("removed_at", models.DateTimeField(null=True)),
                (
                    "added_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "removed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="records.team"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("removed_at", None)), fields=("team", "member"), name="member_once"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Share",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "ends_at",
                    models.DateTimeField(help_text="Set once the outcome is known and care has ended.", null=True),
                ),
                (
                    "colleague",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "episode",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="shares", to="records.episode"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="records.team"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("colleague", None), ("team__isnull", False)),
                            models.Q(("colleague__isnull", False), ("team", None)),
                            _connector="OR",
                        ),
                        name="share_has_one_party",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="StandingShare",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "colleague",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "physician",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="records.team"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("colleague", None), ("team__isnull", False)),
                            models.Q(("colleague__isnull", False), ("team", None)),
                            _connector="OR",
                        ),
                        name="standingshare_has_one_party",
                    )
                ],
            },
        ),
    ]
