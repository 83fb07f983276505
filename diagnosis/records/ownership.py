"""The one way to a patient's rows. Whoever is not the owner gets the same 404 as for an id that does not exist."""

from uuid import UUID

from django.shortcuts import get_object_or_404

from accounts.models import User
from diagnosis.records.models import Episode, Examination, Patient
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
