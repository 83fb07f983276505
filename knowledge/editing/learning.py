"""Learning from cohorts into a draft."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from accounts.models import User
from knowledge import versions
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.cohorts import released_cases
from knowledge.cohorts.pooling import gather, remember_choice, wanted
from knowledge.editing import drafts
from knowledge.editing.models import Draft
from knowledge.jobs.queue import enqueue
from knowledge.jobs.run import Run
from knowledge.learning.induction import induce
from knowledge.models import Job

JOB = "pool_cohorts"


def start(base: KnowledgeBase, chosen: Collection[str], with_local: bool, draft: Draft | None, by: User) -> Job:
    """Queue an induction into a new draft, or into this one. A double click gets the same job."""
    entries = wanted(base, chosen)
    remember_choice(entries)
    order = {
        "cohorts": [entry.key for entry in entries],
        "local": with_local,
        "draft": draft.pk if draft else None,
        "revision": draft.revision if draft else None,
        "by": by.pk,
    }
    pending = Job.objects.filter(kind=JOB, state__in=Job.PENDING)
    return next((job for job in pending if job.input == order), None) or enqueue(JOB, **order)


def pool_cohorts(run: Run) -> None:
    admin, live = User.objects.get(pk=run.input["by"]), versions.live()
    draft = drafts.at_revision(run.input["draft"], run.input["revision"]) if run.input["draft"] else None
    base = drafts.base_of(draft) if draft else live.base
    cohorts = gather(base, run.input["cohorts"], lambda share: run.progress(0.5 * share))
    standing = released_cases.standing(base.catalogue)
    left_out = standing.left_out
    if run.input["local"] and standing.counts:
        cohorts.append(standing.counts)
    induced = induce(base, cohorts, lambda share: run.progress(0.5 + 0.5 * share))
    with run.finishing():
        if run.input["local"]:
            released_cases.take_step(standing)
        if draft:
            drafts.change(draft, induced, revision=draft.revision, by=admin)
        else:
            title = _("Learned from %(cohorts)s") % {"cohorts": ", ".join(cohort.name for cohort in cohorts)}
            draft = drafts.start(induced, version=int(live.version), title=title, by=admin)
        Job.objects.filter(pk=run.job.pk).update(result={"draft": draft.pk, "local_left_out": left_out})
