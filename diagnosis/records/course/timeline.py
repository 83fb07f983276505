"""A patient's history, put in order for reading."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from django.dispatch import Signal

from accounts.models import User
from diagnosis.records.ages import contradicts
from diagnosis.records.course.amendments import advice_differs
from diagnosis.records.course.entries import PatientRecord, record_of, standing_decisions, visits_in
from diagnosis.records.course.given import as_given
from diagnosis.records.course.moments import Moment, moments
from diagnosis.records.course.trend import Trend, trend_of
from diagnosis.records.findings import reading_in
from diagnosis.records.models import Decision, Episode, Examination, OutcomeReport, Patient
from diagnosis.records.ownership import visible_episodes

courses_shown = Signal()
"""Sent with `patient` when the owner opens that patient's page."""


@dataclass(frozen=True)
class Step:
    examination: Examination
    moment: Moment
    decision: Decision | None
    age_contradicts: bool
    given: Examination
    """The examination with the advice that stood when its action was taken."""
    takes_results: bool
    """Whether it is the last entry of its visit, which is the one that results are added to."""

    @property
    def advice_changed(self) -> bool:
        return advice_differs(self.given, self.examination.present)


@dataclass(frozen=True)
class Course:
    episode: Episode
    steps: list[Step]
    set_aside: list[Examination]
    """The entries that no longer count, because they were corrected or withdrawn."""
    reports: list[OutcomeReport]
    """The one that counts comes first."""

    @property
    def trend(self) -> Trend | None:
        return trend_of([step.moment for step in self.steps])


def courses_of(patient: Patient, reader: User) -> list[Course]:
    """Return the episodes that the reader may see, the latest first."""
    record = record_of(patient, for_display=True)
    found = list(moments(record))
    episodes = visible_episodes(reader).filter(patient=patient).order_by("-last_examined_at").select_related("care")
    episodes = episodes.prefetch_related("decisions__author", "reports__author", "departures__author")
    return [_course(e, record, [m for m in found if m.entry.episode_id == e.pk]) for e in episodes]


def age_contradicts(examination: Examination, birth_date: date | None) -> bool:
    """Return whether the stated age disagrees with the birth date. The advice then uses the birth date.

    Saving refuses such an age, but a birth date can be entered or changed afterwards.
    """
    age = reading_in(examination, "age", examination.stated.get("age", ""))
    return contradicts(age, birth_date, examination.examined_at)


def _course(episode: Episode, record: PatientRecord, found: Sequence[Moment]) -> Course:
    decisions, course = list(episode.decisions.all()), [moment.entry for moment in found]
    standing, lineages = standing_decisions(decisions), defaultdict(list)
    for row in record.history:
        lineages[row.lineage].append(row)
    others = {row for row in record.history if row.episode_id == episode.pk} - set(course)
    last_of_visit = {visit[-1] for visit in visits_in(course)}
    steps = [
        Step(
            entry,
            moment,
            standing.get(entry.lineage),
            age_contradicts(entry, record.birth_date),
            as_given(entry, lineages[entry.lineage], decisions, None),
            entry in last_of_visit,
        )
        for entry, moment in zip(course, found, strict=True)
    ]
    set_aside = sorted(others, key=lambda row: (row.examined_at, row.saved_at))
    return Course(episode, steps, set_aside, list(episode.reports.all())[::-1])
