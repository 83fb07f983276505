"""Where a new entry belongs, and the time that it gets there."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from diagnosis.records.course.entries import PatientRecord, visits_in
from diagnosis.records.errors import Refused
from diagnosis.records.models import Episode, Examination, Patient
from diagnosis.records.patients import Identity

CLOCK_SLACK = timedelta(minutes=5)
"""A stated time may lie this far in the future, since the clocks of two devices differ."""
EARLIEST_YEAR = 1950


@dataclass(frozen=True)
class AddedResults:
    to: Examination


@dataclass(frozen=True)
class Correction:
    of: Examination
    reason: str


Target = Identity | Patient | Episode | AddedResults | Correction
"""A new patient, a new episode of a patient, a re-examination within an episode, late results or a correction."""


def patient_of(target: Target) -> Patient | None:
    """Return the target's patient, or None for a new patient."""
    match target:
        case Patient():
            return target
        case Episode():
            return target.patient
        case AddedResults(source) | Correction(source):
            return source.episode.patient
    return None


def episode_of(target: Target) -> Episode | None:
    """Return the target's episode, or None for a new episode."""
    match target:
        case Episode():
            return target
        case AddedResults(source) | Correction(source):
            return source.episode
    return None


def place(entry: Examination, record: PatientRecord, target: Target, moment: datetime | None) -> None:
    """Give a new entry its episode, kind and time. Until a new episode is saved, the entry's own id stands in."""
    if moment and not (moment.year >= EARLIEST_YEAR and moment <= timezone.now() + CLOCK_SLACK):
        problem = _("The time must lie between %(year)d and now. Times here are in the time zone %(zone)s.")
        raise Refused(problem % {"year": EARLIEST_YEAR, "zone": timezone.get_current_timezone_name()}, "examined_at")
    entry.examined_at, visit = moment or entry.saved_at, []
    match target:
        case Identity() | Patient():
            entry.episode_id, entry.kind = entry.pk, Examination.Kind.FIRST
        case Episode():
            entry.episode_id = target.pk
            entry.kind = Examination.Kind.AGAIN if record.course_of(target.pk) else Examination.Kind.FIRST
        case AddedResults(source):
            entry.episode_id, entry.kind = source.episode_id, Examination.Kind.RESULTS
            course = record.course_of(source.episode_id)
            visit = _visit_with(source, course)
            if moment is None and visit and visit[-1] != course[-1]:
                # A late result is true of its own examination, and must not overtake what was found since.
                entry.examined_at = visit[-1].examined_at
                return
        case Correction(original):
            rows = (row for row in record.history if row.lineage == original.lineage)
            entry.supersedes = newest = max(rows, key=lambda row: row.saved_at)
            entry.episode_id, entry.kind, entry.lineage = newest.episode_id, newest.kind, newest.lineage
            visit = _visit_with(newest, record.course_of(newest.episode_id))
            if moment is None or moment in (newest.examined_at, _minute(newest.examined_at)):
                entry.examined_at = newest.examined_at
                return
    _fit_time(entry, record.course_of(entry.episode_id), visit)


def _visit_with(entry: Examination, course: Sequence[Examination]) -> list[Examination]:
    return next((visit for visit in visits_in(course) if any(e.lineage == entry.lineage for e in visit)), [])


def _fit_time(entry: Examination, course: list[Examination], visit: list[Examination]) -> None:
    """Refuse a time that would put the entry on the wrong side of the entries that it depends on.

    A form gives the time only to the minute. Within that minute, the entry's time is moved so that the order holds.
    """
    moment = entry.examined_at
    index = next((index for index, each in enumerate(course) if each.lineage == entry.lineage), len(course))
    earlier, later = course[:index], course[index + 1 :]
    opens_visit = bool(visit) and visit[0].lineage == entry.lineage
    if visit and not opens_visit and moment < _minute(visit[0].examined_at):
        raise Refused(_("Results cannot be earlier than the examination that they are added to."), "examined_at")
    if earlier and moment < _minute(earlier[0].examined_at):
        problem = _("This is before the episode's first examination, of %(time)s. Check the day and the time.")
        raise Refused(problem % {"time": _local(earlier[0])}, "examined_at")
    if not earlier:
        following = later
    elif opens_visit:
        following = visit[1:]
    else:
        following = []
    if following and _minute(moment) > following[0].examined_at:
        problem = _("This is after the next entry, of %(time)s. Correct the time of that one first.")
        raise Refused(problem % {"time": _local(following[0])}, "examined_at")
    # Within a minute the order of saving decides, and results never precede their examination.
    not_before = [each.examined_at for each in earlier if _minute(each.examined_at) == moment]
    if earlier:
        not_before.append(earlier[0].examined_at)
    if visit and not opens_visit:
        not_before.append(visit[0].examined_at)
    entry.examined_at = max([moment, *not_before])
    if following:
        entry.examined_at = min(entry.examined_at, following[0].examined_at)


def _minute(moment: datetime) -> datetime:
    return moment.replace(second=0, microsecond=0)


def _local(entry: Examination) -> str:
    return f"{timezone.localtime(entry.examined_at):%Y-%m-%d %H:%M}"
