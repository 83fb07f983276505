"""The work is imported when it is done, so that starting a process does not load the solver."""

from knowledge.jobs.kinds import chore, job_kind
from knowledge.jobs.running import Run


@job_kind("fit_draft")
def fit_draft(run: Run) -> None:
    from knowledge.editing import fit_job

    fit_job.fit_draft(run)


@job_kind("preview_draft")
def preview_draft(run: Run) -> None:
    from knowledge.editing import preview

    preview.preview_draft(run)


@job_kind("publish_draft")
def publish_draft(run: Run) -> None:
    from knowledge.editing import publishing

    publishing.publish_draft(run)


@chore
def purge_closed_drafts() -> None:
    from knowledge.editing import drafts

    drafts.purge_closed()
