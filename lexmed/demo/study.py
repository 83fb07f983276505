"""The demo's finished study. It is conducted like a real one, and then dated back to when its patients were seen."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Max, Min, QuerySet
from django.utils import timezone

from accounts.models import User
from diagnosis.records.models import Episode
from diagnosis.study import conduct
from diagnosis.study.models import IndexTest, Study
from knowledge.base.knowledge_base import Knowledge


def begin_study(knowledge: Knowledge, reviewer: User, physicians: Sequence[User]) -> Study:
    now = timezone.now()
    study = Study(
        title="Synthetic patients of the emergency department",
        version_id=int(knowledge.version),
        setting=knowledge.base.default_setting or "",
        silent=False,
        starts_at=now,
        ends_at=now + timedelta(days=1),
        follow_up_days=30,
        threshold=0.5,
        sensitivity=0.85,
        specificity=0.85,
        prevalence=0.4,
        precision=0.08,
        loss=0.2,
    )
    conduct.open_study(reviewer, study)
    for physician in physicians:
        conduct.take_part(physician, study)
    return study


def finish_study(study: Study, physicians: Sequence[User]) -> None:
    for physician in physicians:
        conduct.leave(physician)
    episodes = Episode.objects.filter(enrolment__study=study)
    first, last = episodes.aggregate(first=Min("examined_at"), last=Max("examined_at")).values()
    # The outcomes were saved just now, so the dates are chosen for the follow-up to end, as planned, at this moment.
    now = timezone.now()
    days = (now - last).days
    ends_at = now - timedelta(days=days) + timedelta(seconds=1)
    Study.objects.filter(pk=study.pk).update(starts_at=first, ends_at=ends_at, follow_up_days=days)
    # The whole history is saved today, which would make every estimate a late one.
    QuerySet(IndexTest).filter(enrolment__study=study).update(late=False)
