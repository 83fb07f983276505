"""Letting reviewers see episodes without their identifiers, and letting the knowledge learn from them."""

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.records.findings import CASE_FINDINGS, cases_from
from diagnosis.records.models import Episode, StandingRelease, Status
from diagnosis.records.ownership import lock_patient
from knowledge.base.catalogue import Catalogue
from knowledge.clinical.cases import Cases

cases_withdrawn = Signal()
"""Sent inside the transaction that takes cases out of review, for whoever keeps results derived from them."""


def released_for_review() -> QuerySet[Episode]:
    return Episode.objects.filter(for_review=True, decisive__isnull=False)


def cases_for_learning(catalogue: Catalogue) -> Cases:
    released = Episode.objects.filter(for_learning=True, synthetic=False, status=Status.CONFIRMED)
    return cases_of(released.order_by("created_at", "id"), catalogue)


def cases_of(episodes: QuerySet[Episode], catalogue: Catalogue) -> Cases:
    """Each episode's last examination before the decision, with its outcome."""
    rows = list(episodes.filter(decisive__isnull=False).values_list("pk", CASE_FINDINGS, "outcome"))
    return cases_from(
        catalogue, (row[1] for row in rows), [str(row[0]) for row in rows], [row[2] or None for row in rows]
    )


@transaction.atomic
def release_episode(owner: User, episode: Episode, *, for_review: bool, for_learning: bool) -> None:
    patient = lock_patient(owner, episode.patient_id)
    if not for_review:
        announce_withdrawal(Episode.objects.filter(pk=episode.pk))
    Episode.objects.filter(pk=episode.pk).update(
        for_review=for_review, for_learning=for_learning and not patient.synthetic
    )
    record(owner, Action.RELEASED, str(patient))


@transaction.atomic
def set_standing_release(owner: User, *, for_review: bool, for_learning: bool, also_existing: bool) -> None:
    choice = {"for_review": for_review, "for_learning": for_learning}
    StandingRelease.objects.update_or_create(physician=owner, defaults=choice)
    if also_existing:
        if not for_review:
            announce_withdrawal(Episode.objects.filter(owner=owner))
        Episode.objects.filter(owner=owner, synthetic=False).update(**choice)
        Episode.objects.filter(owner=owner, synthetic=True).update(for_review=for_review)
    record(owner, Action.RELEASED)


def announce_withdrawal(episodes: QuerySet[Episode]) -> None:
    """Call it just before the episodes are taken out of review or erased."""
    if episodes.filter(for_review=True).exists():
        cases_withdrawn.send(Episode)
