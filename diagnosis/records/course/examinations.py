"""Saving examinations, for the pages and the API alike."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from uuid import uuid4

from django.conf import settings
from django.db import IntegrityError, transaction
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.records.ages import completed_years, contradicts
from diagnosis.records.course import summary
from diagnosis.records.course.carried_findings import history_of, in_course, note_sources, visit_of
from diagnosis.records.course.snapshot import snapshot
from diagnosis.records.errors import AdviceNotSeen, AlreadyKnown, Outdated, Refused
from diagnosis.records.models import Episode, Examination, Patient, StandingRelease, Withdrawal
from diagnosis.records.ownership import lock_patient
from diagnosis.records.patients import Identity, complete_identity, create_patient, namesakes
from diagnosis.records.sharing.release import announce_withdrawal
from diagnosis.records.texts import MAX_REASON, checked
from knowledge.base.knowledge_base import Knowledge, PriorChoice
from knowledge.clinical.briefing import brief
from knowledge.clinical.values import Reading, read_findings
from knowledge.engine import ImpossibleEvidence
from knowledge.i18n import language

CLOCK_SLACK = timedelta(minutes=5)
EARLIEST_YEAR = 1950


@dataclass(frozen=True)
class Submission:
    key: str
    """The same key with the same content is saved once. With other content it is another examination."""
    typed: Mapping[str, str]
    costs: str | None = None
    examined_at: datetime | None = None
    """Now if not given; for a correction, the time that it had."""
    estimate: float | None = None
    """The physician's own probability of appendicitis, from 0 to 1."""
    version_shown: str | None = None
    """The version whose advice the physician had before them. None for a caller who is shown it in the answer."""
    prior: PriorChoice = None
    unless_known: bool = False
    """Refuse a new patient who seems to be in the archive already."""
    details: Identity | None = None
    """What was typed for a new patient who then turned out to be a known one."""


@dataclass(frozen=True)
class AddedResults:
    to: Examination


@dataclass(frozen=True)
class Correction:
    of: Examination
    reason: str


Target = Identity | Patient | Episode | AddedResults | Correction
"""A new patient, a new episode of a patient, a re-examination within an episode, late results or a correction."""


def save_examination(author: User, target: Target, submission: Submission, knowledge: Knowledge) -> Examination:
    """Store the findings with the advice that `knowledge` gives, or return what the same submission stored before."""
    if earlier := saved_before(author, target, submission):
        return earlier
    if submission.version_shown is not None and submission.version_shown != knowledge.version:
        raise AdviceNotSeen(submission.version_shown)
    readings = read_findings(knowledge.catalogue, submission.typed)
    examination = _advised(author, submission, readings, knowledge)
    examination.digest = _digest(target, submission)
    try:
        with transaction.atomic():
            if isinstance(target, Identity) and submission.unless_known and target != Identity():
                # There is no patient to lock yet, so saves of new ones take turns by their physician.
                User.objects.select_for_update(no_key=True).get(pk=author.pk)
                if earlier := saved_before(author, target, submission):
                    return earlier
                if known := namesakes(author, target):
                    raise AlreadyKnown(known)
            patient = _patient_for(author, target)
            # A second click may have waited for the lock while the first one saved.
            if not isinstance(target, Identity) and (earlier := saved_before(author, target, submission)):
                return earlier
            if submission.details:
                complete_identity(patient, submission.details)
            _place(examination, patient, target, submission.examined_at)
            _check_age(readings.get("age"), patient, examination.examined_at)
            examination.save()
            summary.refresh(examination.episode)
            record(author, Action.CHANGED if examination.supersedes_id else Action.SAVED, str(patient))
    except IntegrityError:
        if earlier := saved_before(author, target, submission):
            return earlier
        raise
    return examination


def saved_before(author: User, target: Target, submission: Submission) -> Examination | None:
    key = checked(submission.key, 100, "key")
    earlier = Examination.objects.filter(author=author, key=key, digest=_digest(target, submission)).first()
    if earlier and earlier.episode.owner_id != author.pk:
        raise Http404
    return earlier


@transaction.atomic
def withdraw_examination(author: User, examination: Examination, reason: str) -> None:
    patient = lock_patient(author, examination.episode.patient_id)
    if (newest := newest_of(examination)) != examination:
        raise Outdated(newest)
    if not is_withdrawn(examination):
        Withdrawal.objects.create(author=author, examination=examination, reason=_required(reason))
        announce_withdrawal(Episode.objects.filter(pk=examination.episode_id))
        summary.refresh(Episode.objects.get(pk=examination.episode_id))
        record(author, Action.CHANGED, str(patient))


def newest_of(examination: Examination) -> Examination:
    """Its last correction, or itself."""
    return Examination.objects.get(episode=examination.episode_id, lineage=examination.lineage, correction=None)


def is_withdrawn(examination: Examination) -> bool:
    return Withdrawal.objects.filter(examination=examination).exists()


def require_not_withdrawn(examination: Examination) -> None:
    if is_withdrawn(examination):
        raise Refused(_("This examination has been withdrawn. Nothing was saved."))


def _digest(target: Target, submission: Submission) -> str:
    """The version is left out: a repeat is still a repeat after new knowledge was published."""
    match target:
        case Identity():
            place: object = asdict(target)
        case AddedResults():
            place = ["results", target.to]
        case Correction():
            place = ["correction", target.of, target.reason]
        case _:
            place = target
    typed = {name: text.strip() for name, text in submission.typed.items() if text.strip()}
    content = [place, typed, submission.costs, submission.examined_at, submission.estimate]
    content += filter(None, [submission.prior])
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def _advised(
    author: User, submission: Submission, readings: Mapping[str, Reading], knowledge: Knowledge
) -> Examination:
    if not readings:
        raise Refused(_("Enter at least one finding before saving."))
    if submission.estimate is not None and not 0 <= submission.estimate <= 1:
        raise Refused(_("Your estimate must be a probability."), "estimate")
    try:
        briefing = brief(knowledge, readings, submission.costs, submission.prior)
    except ImpossibleEvidence:
        raise Refused(_("The rules exclude this combination of findings, so there is no advice to save.")) from None
    identifier = uuid4()
    return Examination(
        id=identifier,
        lineage=identifier,
        author=author,
        key=submission.key.strip(),
        version_id=int(knowledge.version),
        fingerprint=knowledge.fingerprint,
        costs=knowledge.base.cost_matrix(submission.costs).name,
        setting=briefing.advice.prior.name,
        prior=submission.prior if isinstance(submission.prior, float) else None,
        software=settings.LEXMED_VERSION,
        language=language(),
        estimate=submission.estimate,
        appendicitis=briefing.advice.appendicitis,
        recommendation=briefing.advice.recommendation or "",
        next_test=briefing.advice.next_test or "",
        findings={name: reading.canonical for name, reading in readings.items()},
        typed={name: reading.typed for name, reading in readings.items()},
        advice=snapshot(briefing),
    )


def _patient_for(author: User, target: Target) -> Patient:
    match target:
        case Identity():
            return create_patient(author, target)
        case Patient():
            return lock_patient(author, target.pk)
        case Episode():
            return lock_patient(author, target.patient_id)
        case AddedResults(source) | Correction(source):
            return lock_patient(author, source.episode.patient_id)


def _place(examination: Examination, patient: Patient, target: Target, moment: datetime | None) -> None:
    """Give it its episode, kind and time. Episodes are read again, since they may have changed before the lock."""
    if moment and not (moment.year >= EARLIEST_YEAR and moment <= timezone.now() + CLOCK_SLACK):
        problem = _("The time must lie between %(year)d and now. Times here are in the time zone %(zone)s.")
        raise Refused(problem % {"year": EARLIEST_YEAR, "zone": timezone.get_current_timezone_name()}, "examined_at")
    examination.examined_at = moment or examination.saved_at
    history: list[Examination] = []
    match target:
        case Identity() | Patient():
            examination.episode, examination.kind = _open_episode(patient), Examination.Kind.FIRST
        case Episode():
            examination.episode = episode = Episode.objects.get(pk=target.pk)
            examination.kind = Examination.Kind.AGAIN if episode.latest_id else Examination.Kind.FIRST
            history = history_of(episode.pk)
        case AddedResults(source):
            examination.episode, examination.kind = Episode.objects.get(pk=source.episode_id), Examination.Kind.RESULTS
            history, examination.joins = history_of(source.episode_id), visit_of(source)
            _require_last(source, in_course(history))
        case Correction(original, reason):
            if (newest := newest_of(original)) != original:
                raise Outdated(newest)
            require_not_withdrawn(original)
            examination.episode, examination.kind = Episode.objects.get(pk=original.episode_id), original.kind
            examination.lineage = original.lineage
            examination.reason = _required(reason)
            history, examination.joins = history_of(original.episode_id), original.joins
            examination.supersedes = next(each for each in history if each == original)
            if moment is None or moment == _minute(original.examined_at):
                examination.examined_at = original.examined_at
    if history:
        _fit_time(examination, in_course(history))
        course = in_course([*history, examination])
        note_sources(examination, course[: course.index(examination)])


def _require_last(source: Examination, course: list[Examination]) -> None:
    """Results build on the last entry of their examination, whichever examination of the episode that is."""
    visit = [each for each in course if visit_of(each) == visit_of(source)]
    if visit and visit[-1] != source:
        raise Outdated(visit[-1])
    require_not_withdrawn(newest_of(source))


def _fit_time(examination: Examination, course: list[Examination]) -> None:
    """Refuse a time that would turn the course round. A form gives the time to the minute."""
    original, moment = examination.supersedes, examination.examined_at
    if not course or (original and moment == original.examined_at):
        return
    index = course.index(original) if original else len(course)
    earlier, later = course[:index], course[index + 1 :]
    own_earlier, own_later = ([e for e in part if visit_of(e) == visit_of(examination)] for part in (earlier, later))
    if own_earlier and moment < _minute(own_earlier[-1].examined_at):
        raise Refused(_("Results cannot be earlier than the examination that they are added to."), "examined_at")
    if earlier and moment < _minute(earlier[0].examined_at):
        problem = _("This is before the episode's first examination, of %(time)s. Check the day and the time.")
        raise Refused(problem % {"time": _local(earlier[0])}, "examined_at")
    if (following := own_later if earlier else later) and _minute(moment) > following[0].examined_at:
        problem = _("This is after the next entry, of %(time)s. Correct the time of that one first.")
        raise Refused(problem % {"time": _local(following[0])}, "examined_at")
    examination.examined_at = max([moment, *(e.examined_at for e in earlier if _minute(e.examined_at) <= moment)])


def _minute(moment: datetime) -> datetime:
    return moment.replace(second=0, microsecond=0)


def _local(examination: Examination) -> str:
    return f"{timezone.localtime(examination.examined_at):%Y-%m-%d %H:%M}"


def _open_episode(patient: Patient) -> Episode:
    standing = StandingRelease.objects.filter(physician=patient.owner_id).first() or StandingRelease()
    return Episode.objects.create(
        patient=patient,
        owner_id=patient.owner_id,
        synthetic=patient.synthetic,
        for_review=standing.for_review,
        for_learning=standing.for_learning and not patient.synthetic,
    )


def _check_age(age: Reading | None, patient: Patient, moment: datetime) -> None:
    if patient.birth_date is None:
        return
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
