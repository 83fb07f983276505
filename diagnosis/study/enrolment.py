"""Enrols a new episode, and records its index test. Both run in the transaction that saves the examination."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import F, Min, QuerySet
from django.utils import timezone

from accounts.models import User
from diagnosis.records.course.care import Risk
from diagnosis.records.course.prefill import unavailable_under
from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.models import Episode, Examination, Status
from diagnosis.study.models import Enrolment, IndexTest, Phase, Study
from knowledge import versions
from knowledge.clinical.advice import advise_cases
from knowledge.clinical.cases import Cases
from knowledge.engine import ImpossibleEvidence

ESTIMATE_WITHIN = timedelta(hours=24)
"""How long after the first examination an estimate still counts. Later, the illness has revealed too much."""


def enrol(episode: Episode, **signal: object) -> None:
    study = Study.objects.not_over().filter(starts_at__lte=timezone.now()).first()
    if study is None:
        return
    Enrolment.objects.create(episode=episode, study=study)
    Study.objects.filter(pk=study.pk).update(enrolled=F("enrolled") + 1)
    episode.awaits_estimate, episode.silent, episode.for_review = True, study.silent, True
    episode.save(update_fields=["awaits_estimate", "silent", "for_review"])


def record_index_test(examination: Examination, **signal: object) -> None:
    enrolment = Enrolment.objects.select_related("study").get(episode=examination.episode)
    appendicitis, advised = _answer_of(enrolment.study, examination)
    IndexTest.objects.create(
        enrolment=enrolment,
        author=examination.author,
        examination=examination,
        decided=catalogue_of(examination).kinds.get(examination.own_decision, examination.own_decision),
        appendicitis=appendicitis,
        advised=advised,
        alarmed=Risk.of(examination).urgent,
        late=_is_late(examination),
    )


def awaiting_estimate(owner: User) -> QuerySet[Episode]:
    """Return the physician's episodes that lack an estimate in a study which has not closed, the latest first."""
    running = [study for study in Study.objects.all() if study.phase != Phase.CLOSED]
    waiting = Episode.objects.filter(owner=owner, awaits_estimate=True, enrolment__study__in=running)
    return waiting.filter(latest__isnull=False).order_by("-last_examined_at")


def _answer_of(study: Study, examination: Examination) -> tuple[float | None, str]:
    """Return the probability and the disposition under the study's version and setting, whatever is live by now."""
    knowledge = versions.load(study.version_id)
    cases = Cases.from_readings(knowledge.catalogue, [readings_under(knowledge.catalogue, examination.findings)])
    lacking = unavailable_under(knowledge.base, examination)
    try:
        advice = advise_cases(knowledge, cases, prior=study.setting or None, unavailable=lacking)
    except ImpossibleEvidence:
        return None, ""
    return advice.figures_of(0).appendicitis, str(advice.kinds[0])


def _is_late(examination: Examination) -> bool:
    """Return whether the physician may have known the outcome when they gave the estimate."""
    episode = examination.episode
    # Every entry counts, so that correcting a time cannot bring an estimate back into the period.
    began = episode.examinations.aggregate(first=Min("examined_at"))["first"]
    is_over = episode.operated or episode.departures.exists() or episode.reports.exclude(status=Status.OPEN).exists()
    return is_over or examination.saved_at > began + ESTIMATE_WITHIN


def _column(field: str) -> Callable[[User], Mapping[UUID, Any]]:
    """Return a function that gives this field for each of a physician's enrolled episodes."""
    return lambda owner: dict(Enrolment.objects.filter(episode__owner=owner).values_list("episode", field))


EXPORTED = {
    "study": _column("study__title"),
    "study_estimate": _column("index_test__examination__estimate"),
    "study_decision": _column("index_test__examination__own_decision"),
}
"""The columns that a study adds to a physician's export. Lexmed's answer is left out, since it may be hidden advice."""
