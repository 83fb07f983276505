"""The draft with the site's own prior."""

from dataclasses import asdict

from django.utils.translation import gettext as _

from accounts.models import User
from knowledge import versions
from knowledge.calibration import sources
from knowledge.calibration.drift_monitor import summary
from knowledge.calibration.models import Proposal
from knowledge.calibration.wording import source_words
from knowledge.changes.prior_edits import with_own_setting
from knowledge.cohorts import released_cases
from knowledge.cohorts.stored import stored_cohorts
from knowledge.editing import drafts
from knowledge.errors import InputError
from knowledge.evaluation.drift import LEAST_OUTCOMES
from knowledge.evaluation.local_prior import before_and_after, shrunk_prevalence
from knowledge.jobs.queue import enqueue
from knowledge.jobs.run import Run
from knowledge.models import Job, Version

JOB = "propose_local_prior"


def start(source: str, *, despite_doubt: bool, by: User) -> Job:
    """Queue the job that proposes a prior from this source. A double click gets the same job."""
    order = {"source": source, "despite_doubt": despite_doubt, "by": by.pk}
    pending = Job.objects.filter(kind=JOB, state__in=Job.PENDING)
    return next((job for job in pending if job.input == order), None) or enqueue(JOB, **order)


def propose_local_prior(run: Run) -> None:
    """Start a draft whose default setting is the observed prevalence, shrunk towards the present one."""
    live, source = versions.live(), run.input["source"]
    predicted = sources.predict(sources.patients_of(source, live), live)
    found = summary(predicted)
    if "recent" not in found:
        raise InputError(_("It takes at least %(count)d outcomes.") % {"count": LEAST_OUTCOMES})
    if found["doubt"] and not run.input["despite_doubt"]:
        raise InputError(_("The known outcomes may mislead. Read the warning, and confirm that they stand for all."))
    rows, present = predicted.question.known & predicted.recent, live.base.prior_for().prevalence
    prevalence = shrunk_prevalence(predicted.question.truth[rows], present)
    before, after = before_and_after(live, predicted.patients.cases.take(rows), run.progress)
    cohort = None if source == sources.RELEASED else stored_cohorts().filter(pk=int(source)).first()
    name = cohort.name if cohort else released_cases.NAME
    result = {
        "outcomes": int(rows.sum()),
        "cohort": name,
        "present": present,
        "prevalence": prevalence,
        "doubt": found["doubt"],
        "learned_from": name in live.base.counts,
        "version": int(live.version),
        "before": asdict(before),
        "after": asdict(after),
    }
    old = drafts.base_of(Version.objects.get(number=int(live.version)))
    base = with_own_setting(old, prevalence, source_words(result))
    with run.finishing():
        by = User.objects.get(pk=run.input["by"])
        draft = drafts.start(base, version=int(live.version), title=_("Calibrated to this site"), by=by)
        Proposal.objects.update_or_create(draft=draft, defaults={"result": result})
        Job.objects.filter(pk=run.job.pk).update(result={"draft": draft.pk})
