"""From a request to a saved examination, by the same steps that the pages take."""

import hashlib
import json
from typing import Any

from django.db import transaction
from django.http import Http404
from django.utils.translation import gettext as _

from accounts.models import User
from diagnosis.api.problems import Problem
from diagnosis.api.requests import NewExamination, NewPatient
from diagnosis.api.values import Reader
from diagnosis.records.course import prefill
from diagnosis.records.course.examinations import Submission, save_examination
from diagnosis.records.course.targets import AddedResults, Correction, Target
from diagnosis.records.models import Examination
from diagnosis.records.ownership import own_episode, own_examination, own_patient
from diagnosis.records.patients import Identity, namesakes
from diagnosis.records.texts import checked
from knowledge.base.knowledge_base import Knowledge


@transaction.atomic
def save_once(author: User, key: str, body: NewExamination, knowledge: Knowledge) -> tuple[Examination, bool]:
    """Save the examination unless its Idempotency-Key was used before. Return it, and whether this call saved it.

    The stored key joins a digest of the caller's key and one of the body, which tells a retry from a reused key.
    """
    # Locking the author's row makes a retry wait until the first request has finished.
    User.objects.select_for_update(no_key=True).get(pk=author.pk)
    prefix = f"api{_digest(key)}"
    stored_key = prefix + _digest(body.model_dump(mode="json", exclude_unset=True))
    # This range finds the keys with the prefix, since hexadecimal digits end at f. `startswith` would use no index.
    if earlier := Examination.objects.filter(author=author, key__range=(prefix, f"{prefix}g")).first():
        if earlier.episode.owner_id != author.pk:
            raise Http404
        if earlier.key != stored_key:
            raise Problem(409, _("This Idempotency-Key was already used for another request. Nothing was saved."))
        return earlier, False
    target = _target(author, body)
    start = prefill.start_for(knowledge.base, target)
    inherits = start.source is not None and body.unavailable is None
    submission = Submission(
        stored_key,
        Reader(knowledge.catalogue).texts(body.findings),
        body.costs or start.costs,
        body.examined_at,
        body.estimate if "estimate" in body.model_fields_set else start.estimate,
        prior=body.prior_choice or start.prior,
        unavailable=start.unavailable if inherits else body.lacking(knowledge.base, body.examined_at),
        decision=body.decision,
    )
    return save_examination(author, target, submission, knowledge), True


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:40]


def _target(author: User, body: NewExamination) -> Target:
    if body.patient_id:
        return own_patient(author, body.patient_id)
    if body.episode_id:
        return own_episode(author, body.episode_id)
    if body.adds_to:
        return AddedResults(own_examination(author, body.adds_to))
    if body.corrects:
        return Correction(own_examination(author, body.corrects), body.reason)
    return _new_identity(author, body.patient or NewPatient.model_validate({}))


def _new_identity(author: User, patient: NewPatient) -> Identity:
    identity = Identity(patient.pseudonym, patient.name, patient.birth_date, patient.record_number)
    # PostgreSQL cannot even search for a NUL character, so this cannot wait for the archive's own check.
    for name in ("pseudonym", "name", "record_number"):
        text = getattr(patient, name)
        checked(text, len(text), name)
    if not patient.separate and (known := namesakes(author, identity)):
        problem = _("This person seems to be in your archive already. Send their patient_id, or set patient.separate.")
        raise Problem(409, problem, {"patient_id": " ".join(str(each.pk) for each in known)})
    return identity
