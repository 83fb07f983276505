"""Comparing each source's outcomes with the live version, in the background."""

from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from knowledge import versions
from knowledge.calibration import sources
from knowledge.calibration.models import Watch
from knowledge.calibration.sources import RELEASED, Predicted
from knowledge.cohorts.models import Cohort
from knowledge.cohorts.pooling import is_shipped
from knowledge.cohorts.stored import CohortGone, stored_cohorts
from knowledge.evaluation.drift import LEAST_OUTCOMES, Gap, doubt_about, over_time
from knowledge.jobs.queue import enqueue
from knowledge.jobs.run import Run
from knowledge.models import Job

JOB = "watch_calibration"
EVERY = timedelta(hours=6)


def pending() -> QuerySet[Job]:
    return Job.objects.filter(kind=JOB, state__in=Job.PENDING)


def request_watch() -> Job:
    """Return the job that compares the outcomes, after queueing one if none is waiting or running."""
    return pending().first() or enqueue(JOB)


def _watched() -> dict[str, Cohort | None]:
    """Return each source that has outcomes, by its key, with its cohort. The released episodes have None."""
    cohorts = {str(cohort.pk): cohort for cohort in stored_cohorts().filter(labelled__gt=0)}
    if sources.archives[0].any_outcome():
        return {RELEASED: None, **cohorts}
    return dict(cohorts)


def _basis(version: int, cohort: Cohort | None) -> str:
    """Return a text that names what a comparison rests on. When it changes, the comparison is out of date."""
    return f"{version} {cohort.fingerprint if cohort else RELEASED}"


def outdated() -> bool:
    """Return whether a source or the live version has changed, or the released outcomes are due for another look."""
    version, watched, watches = versions.live_number(), _watched(), Watch.objects.defer("result").in_bulk()
    if RELEASED in watches and watches[RELEASED].checked_at < timezone.now() - EVERY:
        return True
    bases = {source: _basis(version, cohort) for source, cohort in watched.items()}
    return bool(version) and bases != {source: watch.basis for source, watch in watches.items()}


def keep_watching() -> None:
    if outdated():
        request_watch()


def watch_calibration(run: Run) -> None:
    """Compare the released outcomes, and each cohort whose comparison is out of date, and store the results."""
    live, watched, results = versions.live(), _watched(), {}
    done = set(Watch.objects.exclude(source=RELEASED).values_list("source", "basis"))
    for place, (source, cohort) in enumerate(watched.items()):
        run.progress(place / len(watched))
        if (source, _basis(int(live.version), cohort)) not in done:
            with suppress(CohortGone):
                results[source] = summary(sources.predict(sources.patients_of(source, live), live))
    with run.finishing():
        Watch.objects.exclude(source__in=watched).delete()
        for source in results.keys() & _watched().keys():
            cohort, result = watched[source], results[source]
            fields = {
                "cohort": cohort,
                "basis": _basis(int(live.version), cohort),
                "version": int(live.version),
                "result": result,
                "alarm": "recent" in result and Gap(**result["recent"]).beyond_chance,
                "checked_at": timezone.now(),
            }
            # A cohort that Lexmed ships is another hospital's. After this first time, the admin's choice stands.
            first = fields | {"foreign": cohort is not None and is_shipped(cohort)}
            Watch.objects.update_or_create(source=source, defaults=fields, create_defaults=first)


def summary(predicted: Predicted) -> dict[str, Any]:
    """Return what a `Watch` stores as its result. With too few outcomes it holds only the numbers of cases.

    `recent` is the gap between the observed and the predicted share in the latest quarters, and `stretches` has that
    gap over time. `doubt` names a reason why the known outcomes may not stand for all patients, or is empty.
    """
    known, truth, predictions = predicted.question.known, predicted.question.truth, predicted.predictions
    patients = predicted.patients
    counts = {"outcomes": int(known.sum()), "other_setting": patients.other_setting, "waiting": patients.waiting}
    if known.sum() < LEAST_OUTCOMES:
        return counts
    recent = predicted.recent
    stretches = over_time(truth[known], predictions[known], predicted.patients.periods[known])
    return counts | {
        "recent": asdict(Gap.of(truth[known & recent], predictions[known & recent])),
        "missing": int((recent & ~known).sum()),
        "doubt": doubt_about(known[recent], predictions[recent], predicted.patients.take(recent).operated),
        "stretches": [{"first": first, "last": last, **asdict(gap)} for first, last, gap in stretches],
    }
