"""Erasing a patient for good."""

from django.db import transaction

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.records.lookup import recent_searches
from diagnosis.records.models import Patient, UnsavedForm
from diagnosis.records.ownership import lock_patient
from diagnosis.records.patients import Identity, same_person
from diagnosis.records.privacy import scrubbing
from diagnosis.records.sharing.release import announce_withdrawal


def erase_patient(owner: User, patient: Patient) -> None:
    with transaction.atomic():
        patient = lock_patient(owner, patient.pk)
        record(owner, Action.ERASED, str(patient))
        _drop_unsaved_forms(patient)
        recent_searches.forget_about(patient)
        announce_withdrawal(patient.episodes.all())
        patient.delete()
        scrubbing.schedule()


def _drop_unsaved_forms(patient: Patient) -> None:
    """A new patient's form that was never saved has no link to the patient, but may name them."""
    for form in UnsavedForm.objects.filter(patient=None, typist__isnull=False):
        pseudonym, name, number = (form.fields.get(f"record-{f}", "") for f in ("pseudonym", "name", "record_number"))
        if same_person(Identity(pseudonym, name, None, number), Identity.of(patient)):
            form.delete()
