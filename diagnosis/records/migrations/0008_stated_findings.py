"""An entry keeps apart what its author stated. Nothing that was saved as findings or advice changes."""

from collections import defaultdict
from typing import Any

from django.db import migrations, models
from django.utils import timezone

CROSS_SECTIONS = ("ct", "mri")


def note_what_was_stated(apps: Any, schema_editor: Any) -> None:
    """Episodes whose `advised` is emptied are advised and summarised again once all migrations have run."""
    episodes, examinations = (apps.get_model("records", name).objects for name in ("Episode", "Examination"))
    examinations.update(stated=models.F("findings"))
    several = examinations.values("episode").annotate(rows=models.Count("pk")).filter(rows__gt=1).values("episode")
    for episode in list(several.values_list("episode", flat=True)):
        saved = list(examinations.filter(episode=episode).defer("advice", "typed").order_by("saved_at"))
        restate(saved)
        examinations.bulk_update(saved, ["stated", "corrected", "examined_at"])

    by_patient = examinations.values("episode__patient").annotate(rows=models.Count("pk")).filter(rows__gt=1)
    episodes.filter(patient__in=by_patient.values("episode__patient")).update(advised=None)
    born = examinations.filter(episode__patient__birth_date__isnull=False, episode__advised__isnull=False)
    rows = born.values_list("episode", "episode__patient__birth_date", "examined_at", "findings")
    for episode in [episode for episode, *facts in rows.iterator() if not age_agrees(*facts)]:
        episodes.filter(pk=episode).update(advised=None)
    # PostgreSQL alters no table that has checks pending.
    schema_editor.connection.check_constraints()


def age_agrees(birth_date: Any, examined_at: Any, findings: dict[str, str]) -> bool:
    day = timezone.localdate(examined_at)
    years = day.year - birth_date.year - ((day.month, day.day) < (birth_date.month, birth_date.day))
    return findings.get("age") == f"{years} years"


def restate(saved: list[Any]) -> None:
    """`saved` holds one episode's rows, in the order in which they were saved."""
    lineages: dict[Any, list[Any]] = defaultdict(list)
    for index, row in enumerate(saved):
        row.stated = {name: text for name, text in row.findings.items() if name not in row.sources}
        row.stated |= dict.fromkeys(row.dropped, "")
        rows = lineages[row.lineage]
        before = rows[-1] if rows else None
        row.corrected = [name for name in row.stated if before.findings.get(name) != row.stated[name]] if before else []
        if row.kind == "again":
            # The form of a backdated examination was filled in with the scans of later ones.
            later = [other for other in saved[:index] if other.examined_at > row.examined_at and other not in rows]
            for name in CROSS_SECTIONS:
                if row.stated.get(name) and any(other.findings.get(name) == row.stated[name] for other in later):
                    del row.stated[name]
        rows.append(row)
    for rows in lineages.values():
        move_late_results(rows, [each[-1] for each in lineages.values() if each[0].saved_at < rows[0].saved_at])


def move_late_results(rows: list[Any], earlier: list[Any]) -> None:
    """Results for an earlier examination had the time of saving, which stays in `saved_at`. They get that one's time."""
    first = rows[0]
    visit = [row for row in earlier if first.joins in (row.lineage, row.joins)] if first.joins else []
    if not visit or first.examined_at != first.saved_at:
        return
    begun, last = visit[0].examined_at, max(row.examined_at for row in visit)
    if any(row.kind != "results" and begun < row.examined_at <= first.saved_at for row in earlier):
        for row in rows:
            if row.examined_at == first.saved_at:
                row.examined_at = last


class Migration(migrations.Migration):
    dependencies = [("records", "0007_remove_leftover_files")]

    operations = [
        migrations.AddField(
            model_name="amendment",
            name="by_upgrade",
            field=models.BooleanField(
                default=False, help_text="No entry changed: a release combines them differently."
            ),
        ),
        migrations.AddField(
            model_name="episode",
            name="changed_by_upgrade_at",
            field=models.DateTimeField(help_text="Set until a physician has added to the episode.", null=True),
        ),
        migrations.AddField(
            model_name="examination",
            name="corrected",
            field=models.JSONField(default=list, help_text="For a correction, the findings that it changed."),
        ),
        migrations.AddField(
            model_name="examination",
            name="stated",
            field=models.JSONField(
                default=dict, help_text="By finding, what the author stated. Empty takes a value back."
            ),
        ),
        migrations.AddField(
            model_name="examination",
            name="times",
            field=models.JSONField(default=dict, help_text="By finding, its time if that is earlier than the entry's."),
        ),
        migrations.AddField(
            model_name="examination",
            name="unavailable",
            field=models.JSONField(default=list, help_text="The names of the tests that could not be had."),
        ),
        migrations.AlterField(
            model_name="amendment",
            name="advice",
            field=models.JSONField(help_text="Its figures, under the examination's own knowledge version and terms."),
        ),
        migrations.AlterField(
            model_name="examination",
            name="findings",
            field=models.JSONField(help_text="All that the advice was given on, stated here or not, with their units."),
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(
                condition=models.Q(("changed_by_upgrade_at__isnull", False)), fields=["owner"], name="episode_upgraded"
            ),
        ),
        migrations.RunPython(note_what_was_stated),
        migrations.RemoveField(
            model_name="examination",
            name="dropped",
        ),
        migrations.RemoveField(
            model_name="examination",
            name="joins",
        ),
        migrations.RemoveField(
            model_name="examination",
            name="onset",
        ),
    ]
