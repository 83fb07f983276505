"""An open draft's guards are now converted when it is read, so its stored checks and preview no longer describe it."""

from typing import Any

from django.db import migrations


def fit_again(apps: Any, _editor: Any) -> None:
    jobs = apps.get_model("knowledge", "Job").objects
    for draft in apps.get_model("editing", "Draft").objects.filter(closed=False):
        old = [draft.fit_job_id, draft.preview_job_id, draft.publish_job_id]
        jobs.filter(pk__in=old, state__in=["queued", "running"]).update(state="failed")
        draft.arrays = draft.report = draft.preview_job = draft.publish_job = None
        kind = "induce_draft" if draft.adapting else "fit_draft"
        draft.fit_job = jobs.create(kind=kind, input={"draft": draft.pk, "revision": draft.revision})
        draft.save()


class Migration(migrations.Migration):
    dependencies = [("editing", "0003_plan_the_workup"), ("knowledge", "0001_initial")]
    operations = [migrations.RunPython(fit_again, migrations.RunPython.noop)]
