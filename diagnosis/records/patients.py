"""Who a patient is."""

import secrets
from dataclasses import dataclass, replace
from datetime import date

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.records.errors import ChangedMeanwhile, Refused
from diagnosis.records.models import Patient
from diagnosis.records.ownership import in_care, lock_patient
from diagnosis.records.spelling import search_text, spellings, terms_of
from diagnosis.records.texts import checked

# There are no vowels, so that no word appears, and no characters that look alike, such as 0 and O.
_PSEUDONYM_SIGNS = "23456789CDFGHJKMNPRTVWX"
_OLDEST = 121

identity_changed = Signal()
"""Sent with the locked `patient`, since the age in their episodes follows the birth date."""


@dataclass(frozen=True)
class Identity:
    pseudonym: str = ""
    """One is made up if this is empty."""
    name: str = ""
    birth_date: date | None = None
    record_number: str = ""

    @classmethod
    def of(cls, patient: Patient) -> "Identity":
        return cls(patient.pseudonym, patient.name, patient.birth_date, patient.record_number)


def create_patient(owner: User, identity: Identity) -> Patient:
    """Create the patient. Call it only while saving a first examination, which writes the audit log's entry."""
    patient = Patient(owner=owner, synthetic=settings.LEXMED_DEMO)
    _identify(patient, _checked(identity))
    patient.save(force_insert=True)
    return patient


@transaction.atomic
def change_identity(owner: User, patient: Patient, identity: Identity, *, revision: int) -> None:
    patient = lock_patient(owner, patient.pk)
    identity = _checked(replace(identity, pseudonym=identity.pseudonym or patient.pseudonym))
    if identity == Identity.of(patient):
        return
    if revision != patient.revision:
        raise ChangedMeanwhile
    _identify(patient, identity)
    patient.revision += 1
    patient.save()
    identity_changed.send(None, patient=patient)
    record(owner, Action.CHANGED, str(patient))


def matching(owner: User, query: str) -> QuerySet[Patient]:
    """The owner's patients in whose identifiers every word of the query occurs."""
    patients = Patient.objects.filter(owner=owner)
    for texts in terms_of(query):
        patients = patients.filter(Q(*(("search_text__contains", text) for text in texts), _connector=Q.OR))
    return patients


def same_person(identity: Identity, other: Identity) -> bool:
    """Return whether the two are so likely one person that the physician is asked before a second record is made."""

    def shared(one: str, another: str) -> bool:
        return bool(one.strip()) and any(a.split() == b.split() for a in spellings(one) for b in spellings(another))

    born_apart = identity.birth_date and other.birth_date and identity.birth_date != other.birth_date
    return (
        shared(identity.pseudonym, other.pseudonym)
        or shared(identity.record_number, other.record_number)
        or (shared(identity.name, other.name) and not born_apart)
    )


def namesakes(owner: User, identity: Identity) -> list[Patient]:
    """Return the owner's patients who seem to be the same person."""
    texts = filter(None, (identity.pseudonym, identity.record_number, identity.name))
    candidates = (patient for text in texts for patient in matching(owner, text))
    return list(dict.fromkeys(patient for patient in candidates if same_person(identity, Identity.of(patient))))


def shared_namesakes(user: User, identity: Identity) -> list[Patient]:
    """Return the colleagues' patients on this physician's board who seem to be the same person."""
    shared = Patient.objects.filter(pk__in=in_care(user).values("episode__patient")).exclude(owner=user)
    return [patient for patient in shared if same_person(identity, Identity.of(patient))]


def _checked(identity: Identity) -> Identity:
    born, today = identity.birth_date, timezone.localdate()
    if born and not (born <= today and today.year - born.year <= _OLDEST):
        raise Refused(_("The birth date must lie in the past, within 120 years."), "birth_date")
    return Identity(
        checked(identity.pseudonym, 60, "pseudonym"),
        checked(identity.name, 200, "name"),
        born,
        checked(identity.record_number, 60, "record_number"),
    )


def _identify(patient: Patient, identity: Identity) -> None:
    patient.pseudonym = identity.pseudonym or "P-" + "".join(secrets.choice(_PSEUDONYM_SIGNS) for _sign in range(6))
    patient.name, patient.birth_date, patient.record_number = identity.name, identity.birth_date, identity.record_number
    patient.search_text = search_text(patient.pseudonym, patient.name, patient.record_number, patient.birth_date)


def complete_identity(patient: Patient, typed: Identity) -> None:
    """Fill in what the locked record lacks. Nothing that it has is replaced, and the pseudonym stays."""
    known, typed = Identity.of(patient), _checked(typed)
    missing = {}
    for name in ("name", "birth_date", "record_number"):
        ours, theirs = getattr(known, name), getattr(typed, name)
        if ours and theirs and not set(spellings(str(ours))) & set(spellings(str(theirs))):
            problem = _("The record has “%(value)s”. Empty this field to keep that, or edit the patient's details.")
            raise Refused(problem % {"value": ours}, name)
        if theirs and not ours:
            missing[name] = theirs
    if missing:
        _identify(patient, replace(known, **missing))
        patient.revision += 1
        patient.save()
