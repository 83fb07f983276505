"""What followed the examinations: the action taken, the follow-up and the outcome."""

from dataclasses import asdict, dataclass
from datetime import date

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.audit import Action, record
from accounts.models import User
from diagnosis.records.course import summary
from diagnosis.records.course.amendments import amended_advice
from diagnosis.records.course.care import Risk
from diagnosis.records.course.examinations import newest_of, require_not_withdrawn
from diagnosis.records.errors import ChangedMeanwhile, Refused
from diagnosis.records.findings import catalogue_of
from diagnosis.records.labels import action_labels
from diagnosis.records.models import Basis, Care, Decision, Departure, Episode, Examination, OutcomeReport, Status
from diagnosis.records.ownership import lock_for_episode, lock_patient
from diagnosis.records.texts import MAX_REASON, checked
from knowledge import versions


@dataclass(frozen=True)
class Result:
    status: str
    outcome: str = ""
    """An outcome or a group of them, if confirmed."""
    basis: str = ""
    diagnosis: str = ""
    operated: bool = False
    """Whether the histology is from an operation that was never recorded as an action."""


def last_decision(examination: Examination) -> Decision | None:
    return Decision.objects.filter(episode=examination.episode_id, lineage=examination.lineage).last()


@transaction.atomic
def record_action(
    author: User, examination: Examination, action: str, reason: str = "", *, after: int | None = None
) -> None:
    """Record the action that was taken after the examination. An empty action takes the last one back.

    `after` is the id of the decision that the author saw, if any. If there is a newer one, nothing is saved.
    """
    patient = lock_for_episode(author, examination.episode)
    require_not_withdrawn(newest_of(examination))
    catalogue = catalogue_of(examination)
    if action and action not in action_labels(catalogue):
        raise Refused(_("Choose one of the listed actions."), "action")
    reason = checked(reason, MAX_REASON, "reason")
    last = last_decision(examination) or Decision()
    if (last.action, last.reason) == (action, reason):
        return
    if last.pk != after:
        raise ChangedMeanwhile
    episode = Episode.objects.get(pk=examination.episode_id)
    disposition = catalogue.kinds.get(action, action)
    Decision.objects.create(
        author=author,
        episode=episode,
        lineage=examination.lineage,
        action=action,
        disposition=disposition,
        reason=reason,
        amended=amended_advice(newest_of(examination)),
    )
    summary.refresh(episode)
    record(author, Action.CHANGED, str(patient))


@transaction.atomic
def record_outcome(
    author: User, episode: Episode, result: Result, reason: str = "", *, after: int | None = None
) -> None:
    """Record what the episode turned out to be.

    `after` is the id of the report that the author saw, if any. If there is a newer one, nothing is saved.
    """
    patient = lock_for_episode(author, episode)
    episode = Episode.objects.get(pk=episode.pk)
    result = _checked(result)
    last = episode.reports.last() or OutcomeReport(status=Status.OPEN)
    if result == Result(last.status, last.outcome, last.basis, last.diagnosis, last.operated):
        return
    if last.pk != after:
        raise ChangedMeanwhile
    reason = checked(reason, MAX_REASON, "reason")
    if last.status == Status.CONFIRMED and not reason:
        raise Refused(_("Give a reason for changing a confirmed outcome."), "reason")
    OutcomeReport.objects.create(author=author, episode=episode, reason=reason, **vars(result))
    summary.refresh(episode)
    record(author, Action.CHANGED, str(patient))


def standing_of(episode: Episode) -> str:
    """Return a text that changes whenever the episode's latest entry or its row on the board does."""
    row = Care.objects.filter(episode=episode).values_list("stage", "alarm", "appendicitis").first()
    return f"{episode.latest_id} {row}"


@transaction.atomic
def record_departure(author: User, episode: Episode, kind: str, note: str = "", *, seen: str | None = None) -> None:
    """Take the patient off the board or, with an empty kind, put them back. `seen` is the `standing_of` shown."""
    patient = lock_for_episode(author, episode)
    episode = Episode.objects.get(pk=episode.pk)
    if kind and kind not in Departure.Kind.values:
        raise Refused(_("Say what became of the patient."), "kind")
    note, is_on_board = checked(note, MAX_REASON, "note"), Care.objects.filter(episode=episode).exists()
    last = episode.departures.last() or Departure()
    is_repeat = not is_on_board and (last.kind, last.note) == (kind, note)
    changes_nothing = is_repeat if kind else is_on_board
    if episode.latest is None or changes_nothing:
        return
    if seen is not None and seen != standing_of(episode):
        raise ChangedMeanwhile
    risk = asdict(Risk.of(episode.latest.present))
    Departure.objects.create(author=author, episode=episode, kind=kind, note=note, risk=risk)
    summary.refresh(episode)
    record(author, Action.CHANGED, str(patient))


@transaction.atomic
def set_reminder(owner: User, episode: Episode, day: date) -> None:
    patient = lock_patient(owner, episode.patient_id)
    if day < timezone.localdate():
        raise Refused(_("Choose today or a later day."), "day")
    episode = Episode.objects.get(pk=episode.pk)
    episode.remind_on = day
    summary.refresh(episode)
    record(owner, Action.CHANGED, str(patient))


def _checked(result: Result) -> Result:
    diagnosis = checked(result.diagnosis, 200, "diagnosis")
    if result.status in (Status.OPEN, Status.LOST):
        if result.outcome or diagnosis:
            raise Refused(_("A diagnosis needs a confirmed outcome. Choose one, or empty this field."), "diagnosis")
        return Result(result.status)
    if result.status != Status.CONFIRMED or result.outcome not in versions.live().catalogue.recorded_labels:
        raise Refused(_("Choose one of the listed outcomes."), "outcome")
    if result.basis not in Basis.values:
        raise Refused(_("Say what the outcome is based on."), "basis")
    operated = result.operated and result.basis == Basis.HISTOLOGY
    return Result(Status.CONFIRMED, result.outcome, result.basis, diagnosis, operated)
