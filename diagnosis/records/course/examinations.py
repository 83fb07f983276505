"""Saving examinations, for the pages and the API alike."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.calculator.blinding import is_blinded
from diagnosis.records.ages import completed_years, contradicts
from diagnosis.records.course import blinding, summary
from diagnosis.records.course.drafts import Draft, Statement, draft
from diagnosis.records.course.entries import record_of
from diagnosis.records.course.snapshot import snapshot
from diagnosis.records.course.targets import AddedResults, Correction, Target
from diagnosis.records.errors import AdviceNotSeen, AlreadyKnown, FindingsMoved, Outdated, Refused
from diagnosis.records.findings import reading_in
from diagnosis.records.launches import last_episode
from diagnosis.records.models import Episode, Examination, Patient, StandingRelease, Withdrawal
from diagnosis.records.ownership import amendable_examination, lock_for_episode, lock_patient, visible_episode
from diagnosis.records.patients import Identity, complete_identity, create_patient, namesakes, shared_namesakes
from diagnosis.records.sharing.release import announce_withdrawal
from diagnosis.records.sharing.shares import share_as_usual
from diagnosis.records.texts import MAX_REASON, checked
from knowledge.base.knowledge_base import Knowledge, PriorChoice
from knowledge.clinical.briefing import brief
from knowledge.clinical.values import InvalidFindings
from knowledge.engine import ImpossibleEvidence
from knowledge.i18n import language


@dataclass(frozen=True)
class Submission:
    key: str
    """The same key with the same content is saved once. With other content it is another examination."""
    typed: Mapping[str, str]
    """This, `examined_at` and `ages` are the entry's `Statement`."""
    costs: str | None = None
    examined_at: datetime | None = None
    estimate: float | None = None
    """The physician's own probability of appendicitis, from 0 to 1."""
    version_shown: str | None = None
    """The version whose advice the physician had before them. None for a caller who is shown it in the answer."""
    prior: PriorChoice = None
    unless_known: bool = False
    """Refuse a new patient who seems to be in the archive already."""
    details: Identity | None = None
    """What was typed for a new patient who then turned out to be a known one."""
    basis_shown: str | None = None
    """The `Draft.basis` of the advice that the physician had before them. None skips the check, as for the version."""
    ages: Mapping[str, timedelta] = field(default_factory=dict)
    unavailable: Sequence[str] = ()
    """The names of the tests that cannot be had now."""
    external_key: str = ""
    """The patient's, if a record system opened the form."""
    decision: str = ""
    """For a study: the action that the physician would take, given with `estimate` before any advice."""


def save_examination(author: User, target: Target, submission: Submission, knowledge: Knowledge) -> Examination:
    """Store what is stated with the advice that `knowledge` gives, or return what the same submission stored before."""
    if earlier := saved_before(author, target, submission):
        return earlier
    if submission.version_shown is not None and submission.version_shown != knowledge.version:
        raise AdviceNotSeen(submission.version_shown)
    try:
        with transaction.atomic():
            if isinstance(target, Identity) and submission.unless_known:
                # There is no patient to lock yet, so saves of new ones take turns by their physician.
                User.objects.select_for_update(no_key=True).get(pk=author.pk)
                if earlier := saved_before(author, target, submission):
                    return earlier
                if launched := last_episode(author, submission.external_key):
                    raise AlreadyKnown([launched.patient])
                if known := namesakes(author, target) + shared_namesakes(author, target):
                    raise AlreadyKnown(known)
            patient = _patient_for(author, target)
            # A second click may have waited for the lock while the first one saved.
            if not isinstance(target, Identity) and (earlier := saved_before(author, target, submission)):
                return earlier
            examination = _add_entry(author, patient, target, submission, knowledge)
            record(author, Action.CHANGED if examination.supersedes_id else Action.SAVED, str(patient))
    except IntegrityError:
        if earlier := saved_before(author, target, submission):
            return earlier
        raise
    return examination


def saved_before(author: User, target: Target, submission: Submission) -> Examination | None:
    """Return the examination that this very submission has saved already, if any."""
    key = checked(submission.key, 100, "key")
    earlier = Examination.objects.filter(author=author, key=key, digest=_digest(target, submission)).first()
    if earlier:
        # This raises a 404 if the author may no longer open the episode.
        visible_episode(author, earlier.episode_id)
    return earlier


@transaction.atomic
def withdraw_examination(author: User, examination: Examination, reason: str) -> None:
    patient = lock_for_episode(author, examination.episode)
    amendable_examination(author, examination.pk)
    if (newest := newest_of(examination)) != examination:
        raise Outdated(newest)
    if not is_withdrawn(examination):
        Withdrawal.objects.create(author=author, examination=examination, reason=_required(reason))
        announce_withdrawal(Episode.objects.filter(pk=examination.episode_id))
        summary.refresh(Episode.objects.get(pk=examination.episode_id))
        record(author, Action.CHANGED, str(patient))


def newest_of(examination: Examination) -> Examination:
    """Return the examination's last correction, or the examination itself if it has none."""
    return Examination.objects.get(episode=examination.episode_id, lineage=examination.lineage, correction=None)


def is_withdrawn(examination: Examination) -> bool:
    return Withdrawal.objects.filter(examination=examination).exists()


def require_not_withdrawn(examination: Examination) -> None:
    if is_withdrawn(examination):
        raise Refused(_("This examination has been withdrawn. Nothing was saved."))


def _digest(target: Target, submission: Submission) -> str:
    """Return a hash of what was sent. It leaves out the version, so that a repeat is recognised after a new one."""
    match target:
        case Identity():
            place: object = asdict(target)
        case AddedResults():
            place = ["results", target.to]
        case Correction():
            place = ["correction", target.of, target.reason]
        case _:
            place = target
    typed = {name: text.strip() for name, text in submission.typed.items()}
    content = [place, typed, submission.costs, submission.examined_at, submission.estimate]
    content += filter(None, [submission.prior, sorted(submission.unavailable), submission.decision])
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def _add_entry(
    author: User, patient: Patient, target: Target, submission: Submission, knowledge: Knowledge
) -> Examination:
    """Save the entry with its advice. The patient must be locked, so that the advice includes every earlier save."""
    if isinstance(target, Correction) and (newest := newest_of(target.of)) != target.of:
        raise Outdated(newest)
    if isinstance(target, AddedResults | Correction):
        require_not_withdrawn(newest_of(target.to if isinstance(target, AddedResults) else target.of))
    before = record_of(patient)
    drafted = draft(knowledge, before, target, Statement(submission.typed, submission.examined_at, submission.ages))
    examination = drafted.entry
    # The identity is completed after drafting, since the advice that was shown did not know a birth date added here.
    if submission.details and patient.owner_id == author.pk:
        complete_identity(patient, submission.details)
    if submission.external_key and not patient.external_key and patient.owner_id == author.pk:
        patient.external_key = submission.external_key
        patient.save(update_fields=["external_key"])
    _check(drafted, patient, target, submission)
    examination.reason = _required(target.reason) if isinstance(target, Correction) else ""
    examination.author, examination.key = author, submission.key.strip()
    examination.digest, examination.estimate = _digest(target, submission), submission.estimate
    examination.own_decision = submission.decision
    blinding.check_own_view(examination, before, knowledge.catalogue)
    is_first = isinstance(target, Identity | Patient)
    examination.episode = _open_episode(author, patient) if is_first else Episode.objects.get(pk=examination.episode_id)
    ends_wait = blinding.blind(examination, examination.episode)
    _advise(drafted, submission, knowledge)
    examination.save()
    if ends_wait:
        blinding.estimate_given.send(Examination, examination=examination)
    summary.refresh(examination.episode, replace(before.with_entry(examination), birth_date=patient.birth_date))
    return examination


def _check(drafted: Draft, patient: Patient, target: Target, submission: Submission) -> None:
    entry = drafted.entry
    if drafted.errors:
        raise InvalidFindings(drafted.errors, drafted.readings)
    # Results may do no more than take a value back, and a correction may change only the time.
    if isinstance(target, AddedResults):
        # A change in which tests are available is enough to save, and so is an estimate for a study.
        for_study = submission.decision or (submission.estimate is not None and target.to.episode.awaits_estimate)
        states_enough = bool(entry.stated or for_study) or sorted(submission.unavailable) != target.to.unavailable
    else:
        states_enough = bool(entry.typed) or isinstance(target, Correction)
    if not (states_enough and drafted.readings):
        raise Refused(_("Enter at least one finding before saving."))
    if submission.estimate is not None and not 0 <= submission.estimate <= 1:
        raise Refused(_("Your estimate must be a probability."), "estimate")
    _check_age(entry, patient)
    if submission.basis_shown is not None and not drafted.was_seen(submission.basis_shown):
        raise FindingsMoved


def _advise(drafted: Draft, submission: Submission, knowledge: Knowledge) -> None:
    entry = drafted.entry
    entry.costs = knowledge.base.cost_matrix(submission.costs).name
    entry.setting = knowledge.base.prior_for(submission.prior).name
    entry.prior = submission.prior if isinstance(submission.prior, float) else None
    entry.unavailable = sorted(submission.unavailable)
    try:
        briefing = brief(knowledge, drafted.readings, **entry.terms)
    except ImpossibleEvidence:
        raise Refused(_("The rules exclude this combination of findings, so there is no advice to save.")) from None
    entry.software, entry.language = settings.LEXMED_VERSION, language()
    entry.findings, entry.advice = drafted.moment.findings, snapshot(briefing, blinded=entry.blinded)
    entry.sources = {name: str(value.entry.lineage) for name, value in drafted.moment.carried.items()}
    entry.appendicitis = entry.advice["appendicitis"]
    entry.recommendation, entry.next_test = entry.advice["recommendation"] or "", entry.advice["next_test"] or ""


def _patient_for(author: User, target: Target) -> Patient:
    """Return the target's patient, locked or newly created."""
    match target:
        case Identity():
            return create_patient(author, target)
        case Patient():
            return lock_patient(author, target.pk)
        case Episode():
            return lock_for_episode(author, target)
        case AddedResults(source):
            return lock_for_episode(author, source.episode)
        case Correction(source):
            return lock_for_episode(author, amendable_examination(author, source.pk).episode)


def _open_episode(owner: User, patient: Patient) -> Episode:
    standing = StandingRelease.objects.filter(physician=patient.owner_id).first() or StandingRelease()
    episode = Episode.objects.create(
        patient=patient,
        owner_id=patient.owner_id,
        synthetic=patient.synthetic,
        for_review=standing.for_review,
        for_learning=standing.for_learning and not patient.synthetic,
    )
    share_as_usual(owner, episode)
    if is_blinded(owner):
        blinding.episode_opened.send(Episode, episode=episode)
    return episode


def _check_age(entry: Examination, patient: Patient) -> None:
    if patient.birth_date is None:
        return
    age, moment = reading_in(entry, "age", entry.stated.get("age", "")), entry.examined_at
    years = completed_years(patient.birth_date, moment)
    if years < 0:
        raise Refused(_("The examination would be before the patient's birth."), "examined_at")
    if age and contradicts(age, patient.birth_date, moment):
        problem = _("The age is given as %(age)s, but the birth date makes it %(years)d. Correct one of them.")
        raise Refused(problem % {"age": age.shown, "years": years}, "age")


def _required(reason: str) -> str:
    if text := checked(reason, MAX_REASON, "reason"):
        return text
    raise Refused(_("Give a reason."), "reason")
