from datetime import timedelta
from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models
from django.utils import timezone

LASTING = ("age", "sex", "pregnant", "appendectomy", "immunosuppressed")


def point_to_sources(apps: Any, schema_editor: Any) -> None:
    """Episodes whose `advised` stays empty are summarised again once all migrations have run."""
    episodes, examinations = (apps.get_model("records", name).objects for name in ("Episode", "Examination"))
    several = examinations.values("episode").annotate(rows=models.Count("pk")).filter(rows__gt=1).values("episode")
    recent = models.Q(status="open", last_examined_at__gt=timezone.now() - timedelta(days=7))
    episodes.exclude(pk__in=several).exclude(recent).update(advised=models.F("decisive"))
    for episode in list(several.values_list("episode", flat=True)):
        found = examinations.filter(episode=episode).select_related("withdrawal").defer("advice", "typed")
        saved = list(found.order_by("saved_at"))
        trace(saved)
        examinations.bulk_update(saved, ["sources", "dropped", "joins"])
    # PostgreSQL alters no table that has checks pending.
    schema_editor.connection.check_constraints()


def trace(saved: list[Any]) -> None:
    """Each entry was built on the one that was the episode's latest when it was first saved."""
    newest = {row.lineage: row for row in saved}
    built_on: dict[Any, Any] = {}
    for index, row in enumerate(saved):
        if row.supersedes_id is None and row.kind != "first":
            standing = {earlier.lineage: earlier for earlier in saved[:index]}.values()
            current = [earlier for earlier in standing if not withdrawn_before(earlier, row)]
            built_on[row.lineage] = max(current, key=lambda each: (each.examined_at, each.saved_at), default=None)
        if (source := built_on.get(row.lineage)) is None:
            continue
        if row.kind == "results":
            row.joins, offered, carried = source.joins or source.lineage, list(source.findings), row.carried
        elif newest[row.lineage].examined_at >= newest[source.lineage].examined_at:
            offered = [name for name in LASTING if name in source.findings]
            carried = [name for name in offered if row.findings.get(name) == source.findings[name]]
        else:
            continue
        # A correction after its source's withdrawal counted as having checked the values.
        if not withdrawn_before(newest[source.lineage], row):
            row.sources = {name: source.sources.get(name, str(source.lineage)) for name in carried}
        row.dropped = [name for name in offered if name not in row.findings]


def withdrawn_before(row: Any, other: Any) -> bool:
    return hasattr(row, "withdrawal") and row.withdrawal.saved_at < other.saved_at


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0001_initial"),
        ("records", "0002_plan_the_workup"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Amendment",
            fields=[
                (
                    "examination",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="amendment",
                        serialize=False,
                        to="records.examination",
                    ),
                ),
                ("findings", models.JSONField()),
                (
                    "advice",
                    models.JSONField(help_text="Under the examination's own knowledge version, costs and prior."),
                ),
            ],
        ),
        migrations.AddField(
            model_name="decision",
            name="amended",
            field=models.JSONField(help_text="The amendment's advice, if one stood when this was recorded.", null=True),
        ),
        migrations.AddField(
            model_name="episode",
            name="advised",
            field=models.ForeignKey(
                help_text="The decisive examination as it stood at the decision: its advice is the advice given.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="records.examination",
            ),
        ),
        migrations.AddField(
            model_name="episode",
            name="due_at",
            field=models.DateTimeField(help_text="Of the re-examination, or of the re-check if sent home.", null=True),
        ),
        migrations.AddField(
            model_name="episode",
            name="sent_home",
            field=models.BooleanField(default=False, help_text="After the latest examination."),
        ),
        migrations.AddField(
            model_name="examination",
            name="dropped",
            field=models.JSONField(
                default=list, help_text="The findings that would have been carried, and were removed."
            ),
        ),
        migrations.AddField(
            model_name="examination",
            name="joins",
            field=models.UUIDField(
                help_text="For results, the lineage of the examination that they belong to.", null=True
            ),
        ),
        migrations.AddField(
            model_name="examination",
            name="onset",
            field=models.DateTimeField(help_text="Of the pain, if its duration was carried.", null=True),
        ),
        migrations.AddField(
            model_name="examination",
            name="sources",
            field=models.JSONField(default=dict, help_text="By carried finding, the lineage where it was entered."),
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(fields=["owner", "sent_home", "due_at", "id"], name="episode_due"),
        ),
        migrations.RunPython(point_to_sources),
        migrations.RemoveField(
            model_name="examination",
            name="carried",
        ),
    ]
