"""Changing a patient's owner. Authors stay as they are."""

from collections.abc import Iterable
from contextlib import suppress
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.records.errors import Refused
from diagnosis.records.models import Episode, Handover, Patient, Share, Transfer, UnsavedForm
from diagnosis.records.ownership import lock_patient
from diagnosis.records.sharing import shares
from diagnosis.records.sharing.shares import colleagues_of


def departed() -> QuerySet[User]:
    """Those who own patients and can no longer open them."""
    gone = User.objects.exclude(is_active=True, is_physician=True)
    return gone.filter(pk__in=Patient.objects.values("owner")).order_by("username")


def offers_to(recipient: User) -> QuerySet[Handover]:
    pending = Handover.objects.filter(recipient=recipient, declined=False)
    return pending.select_related("patient__owner").order_by("offered_at")


def offers_by(owner: User) -> QuerySet[Handover]:
    """Return the owner's offers. Declined ones are included, so that nobody believes a colleague has the patient."""
    # With EXISTS, SQLite starts from the few offers and not from all the owner's patients.
    own = Exists(Patient.objects.filter(pk=OuterRef("patient"), owner=owner))
    return Handover.objects.filter(own).select_related("patient", "recipient").order_by("offered_at")


@transaction.atomic
def offer(owner: User, patient: Patient, recipient: User) -> None:
    patient = lock_patient(owner, patient.pk)
    if not colleagues_of(owner).contains(recipient):
        raise Refused(_("Choose an active physician other than yourself."), "recipient")
    if not Handover.objects.filter(patient=patient, recipient=recipient, declined=False).exists():
        Handover.objects.filter(patient=patient).delete()
        Handover.objects.create(patient=patient, recipient=recipient)
        record(owner, Action.HANDOVER_OFFERED, str(patient))


@transaction.atomic
def take_back(owner: User, patient: Patient) -> None:
    offers = Handover.objects.filter(patient=lock_patient(owner, patient.pk))
    if offers.filter(declined=False).exists():
        record(owner, Action.HANDOVER_ENDED, str(patient))
    offers.delete()


@transaction.atomic
def answer(recipient: User, patient_id: UUID, *, accept: bool) -> Patient:
    patient = get_object_or_404(Patient.objects.select_for_update(), pk=patient_id)
    if accept and patient.owner_id == recipient.pk:
        return patient  # a second click
    pending = get_object_or_404(offers_to(recipient), patient=patient)
    if accept:
        _transfer(Patient.objects.filter(pk=patient.pk), patient.owner, recipient)
    else:
        pending.declined = True
        pending.save(update_fields=["declined"])
    record(recipient, Action.HANDOVER_ACCEPTED if accept else Action.HANDOVER_ENDED, str(patient))
    return patient


@transaction.atomic
def offer_all(owner: User, patients: Iterable[Patient], recipient: User) -> None:
    # Patients are always locked in the order of their ids, so two shifts cannot deadlock.
    for patient in sorted(patients, key=lambda patient: patient.pk):
        offer(owner, patient, recipient)


@transaction.atomic
def take_back_all(owner: User, patient_ids: Iterable[UUID]) -> list[Patient]:
    """Return those who stay the owner's. The others were accepted or erased meanwhile."""
    patients = list(Patient.objects.select_for_update().filter(pk__in=patient_ids, owner=owner).order_by("pk"))
    for patient in patients:
        take_back(owner, patient)
    return patients


@transaction.atomic
def answer_all(recipient: User, patient_ids: Iterable[UUID], *, accept: bool) -> list[Patient]:
    """Return those whose offer was still open."""
    answered = []
    for patient_id in sorted(patient_ids):
        with suppress(Http404):
            answered.append(answer(recipient, patient_id, accept=accept))
    return answered


@transaction.atomic
def reassign(manager: User | None, giver: User, recipient: User) -> int:
    """Move all patients of a departed physician, and return their number.

    `manager` is None when the site's operator does this with a command.
    """
    giver = User.objects.select_for_update().get(pk=giver.pk)
    if giver.is_active and giver.is_physician:
        raise Refused(_("This physician is still active, and hands patients over personally."), "giver")
    # A manager can make and control other accounts, so any choice of theirs would let them read the archive.
    if manager and recipient.pk != giver.deputy_id:
        problem = _("Patients go only to the deputy whom their physician named. Otherwise, ask the site's operator.")
        raise Refused(problem, "recipient")
    if not colleagues_of(giver).contains(recipient):
        raise Refused(_("The recipient must be an active physician whose archive is not sealed."), "recipient")
    moved = _transfer(Patient.objects.filter(owner=giver), giver, recipient, manager=manager, by_operator=not manager)
    if moved:
        record(manager, Action.REASSIGNED, f"{giver.reference} → {recipient.reference}")
    return moved


def _transfer(patients: QuerySet[Patient], giver: User, recipient: User, **by: object) -> int:
    identifiers = list(patients.select_for_update().values_list("pk", flat=True))
    Transfer.objects.bulk_create(
        (Transfer(patient_id=pk, giver=giver, recipient=recipient, **by) for pk in identifiers), 1000
    )
    Handover.objects.filter(patient__in=patients).delete()
    UnsavedForm.objects.filter(patient__in=patients).delete()
    shares.end(recipient, Share.objects.filter(episode__patient__in=patients, colleague=recipient))
    for episode in Episode.objects.filter(patient__in=patients, care__isnull=False).select_related("patient"):
        shares.share_as_usual(recipient, episode)
    Episode.objects.filter(patient__in=patients).update(owner=recipient)
    return patients.update(owner=recipient)
