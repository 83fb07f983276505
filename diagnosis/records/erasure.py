"""Erasing a patient for good."""

from django.db import OperationalError, connection, transaction
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.records.models import Patient, UnsavedForm
from diagnosis.records.ownership import lock_patient
from diagnosis.records.patients import Identity, same_person
from diagnosis.records.release import announce_withdrawal
from knowledge.errors import InputError


class NotScrubbed(InputError):
    def __init__(self) -> None:
        super().__init__(
            _(
                "The patient is erased, but the database file could not be rewritten and may still hold traces. "
                "Tell whoever runs this site; the next erasure tries again."
            )
        )


def erase_patient(owner: User, patient: Patient) -> None:
    """Raises `NotScrubbed` if the rows are gone but the database file could not be rewritten."""
    with transaction.atomic():
        patient = lock_patient(owner, patient.pk)
        record(owner, Action.ERASED, str(patient))
        _drop_unsaved_forms(patient)
        announce_withdrawal(patient.episodes.all())
        patient.delete()
        transaction.on_commit(_scrub)


def _drop_unsaved_forms(patient: Patient) -> None:
    """A new patient's form that was never saved has no link to the patient, but may name them."""
    for form in UnsavedForm.objects.filter(patient=None, typist__isnull=False):
        pseudonym, name, number = (form.fields.get(f"record-{f}", "") for f in ("pseudonym", "name", "record_number"))
        if same_person(Identity(pseudonym, name, None, number), Identity.of(patient)):
            form.delete()


def _scrub() -> None:
    """SQLite's secure_delete misses the copies that a row leaves when it moves between pages, and the journal's."""
    if connection.vendor != "sqlite":
        return
    try:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            blocked = cursor.fetchone()[0]
    except OperationalError as error:
        raise NotScrubbed from error
    if blocked:
        raise NotScrubbed
