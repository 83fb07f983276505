"""The one way to a patient's rows. A stranger gets the same 404 as for an id that does not exist.

The `own_` lookups are for the owner alone. The `visible_` ones also admit whoever the episode is shared with.
"""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts.models import User
from diagnosis.records.models import Care, Episode, Examination, Membership, Patient, Share
from diagnosis.records.models.history import ExaminationQuerySet


def examinations_of(owner: User) -> ExaminationQuerySet:
    return Examination.objects.filter(episode__owner=owner)


def own_patient(owner: User, pk: UUID) -> Patient:
    return get_object_or_404(Patient, owner=owner, pk=pk)


def own_episode(owner: User, pk: UUID) -> Episode:
    return get_object_or_404(Episode.objects.select_related("patient"), owner=owner, pk=pk)


def own_examination(owner: User, pk: UUID) -> Examination:
    return get_object_or_404(examinations_of(owner).select_related("episode__patient", "author"), pk=pk)


def lock_patient(owner: User, pk: UUID) -> Patient:
    """Every write starts here, so writes to one patient take turns and none follows a hand-over or an erasure."""
    return get_object_or_404(Patient.objects.select_for_update(), owner=owner, pk=pk)


def memberships_of(user: User) -> QuerySet[Membership]:
    return Membership.objects.filter(member=user, removed_at=None)


def running_shares() -> QuerySet[Share]:
    return Share.objects.filter(Q(ends_at=None) | Q(ends_at__gt=timezone.now()))


def visible_episodes(user: User) -> QuerySet[Episode]:
    """Return the episodes that the user owns or that are shared with them.

    Filter the result by an id or a patient. Unfiltered, the query reads every episode of the site.
    """
    shares = running_shares().filter(Q(colleague=user) | Q(team__in=memberships_of(user).values("team")))
    return Episode.objects.filter(Q(owner=user) | Exists(shares.filter(episode=OuterRef("pk"))))


def blinded_for(user: User) -> QuerySet[Episode]:
    """Return the episodes that this person can open as a physician and whose advice a study hides."""
    return visible_episodes(user).filter(Q(awaits_estimate=True) | Q(silent=True))


def in_care(user: User) -> QuerySet[Care]:
    # With EXISTS, the database starts from the few patients in care and not from the whole archive.
    return Care.objects.filter(Exists(visible_episodes(user).filter(pk=OuterRef("episode"))))


def visible_patients(user: User) -> QuerySet[Patient]:
    return Patient.objects.filter(Exists(visible_episodes(user).filter(patient=OuterRef("pk"))))


def visible_patient(user: User, pk: UUID) -> Patient:
    return get_object_or_404(visible_patients(user), pk=pk)


def visible_episode(user: User, pk: UUID) -> Episode:
    return get_object_or_404(visible_episodes(user).select_related("patient"), pk=pk)


def visible_examination(user: User, pk: UUID) -> Examination:
    found = Examination.objects.filter(Exists(visible_episodes(user).filter(pk=OuterRef("episode"))))
    return get_object_or_404(found.select_related("episode__patient", "author"), pk=pk)


def may_amend(user: User, examination: Examination) -> bool:
    """Colleagues correct and withdraw only what they saved themselves."""
    return user.pk in (examination.episode.owner_id, examination.author_id)


def amendable_examination(user: User, pk: UUID) -> Examination:
    examination = visible_examination(user, pk)
    if not may_amend(user, examination):
        raise Http404
    return examination


def lock_for_episode(user: User, episode: Episode) -> Patient:
    """Like `lock_patient`, but also for a colleague with whom the episode is still shared once the lock is held."""
    patient = get_object_or_404(Patient.objects.select_for_update(), pk=episode.patient_id)
    if patient.owner_id != user.pk:
        visible_episode(user, episode.pk)
    return patient
