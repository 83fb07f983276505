"""A patient's history, put in order for reading."""

from dataclasses import dataclass

from django.dispatch import Signal

from diagnosis.records.ages import contradicts
from diagnosis.records.course.amendments import advice_differs
from diagnosis.records.course.carried_findings import in_course, visit_of
from diagnosis.records.course.summary import as_given, standing_decisions
from diagnosis.records.course.trend import Trend, trend_of
from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.models import Decision, Episode, Examination, OutcomeReport, Patient

courses_shown = Signal()
"""Sent with `patient` when the owner opens that patient's page."""


@dataclass(frozen=True)
class Step:
    examination: Examination
    decision: Decision | None
    age_contradicts: bool
    given: Examination
    """With the advice that was given."""
    takes_results: bool

    @property
    def advice_changed(self) -> bool:
        return advice_differs(self.given, self.examination.present)


@dataclass(frozen=True)
class Course:
    episode: Episode
    steps: list[Step]
    set_aside: list[Examination]
    """Corrected or withdrawn."""
    reports: list[OutcomeReport]
    """The one that counts comes first."""

    @property
    def trend(self) -> Trend | None:
        return trend_of([step.examination for step in self.steps])


def courses_of(patient: Patient) -> list[Course]:
    """The latest episode first."""
    episodes = patient.episodes.order_by("-last_examined_at").prefetch_related(
        "examinations__author", "examinations__withdrawal", "examinations__amendment", "decisions", "reports__author"
    )
    return [_course(episode, patient) for episode in episodes]


def age_contradicts(examination: Examination, patient: Patient) -> bool:
    """Saving refuses this, but a birth date can be entered or changed afterwards."""
    age = (
        readings_under(catalogue_of(examination), examination.present.findings).get("age")
        if patient.birth_date
        else None
    )
    return contradicts(age, patient.birth_date, examination.examined_at)


def _course(episode: Episode, patient: Patient) -> Course:
    history, decisions = list(episode.examinations.all()), list(episode.decisions.all())
    course, standing = in_course(history), standing_decisions(decisions)
    set_aside = sorted((e for e in history if e not in course), key=lambda e: (e.examined_at, e.saved_at))
    last = {visit_of(e): e for e in course}.values()
    steps = [
        Step(e, standing.get(e.lineage), age_contradicts(e, patient), as_given(e, history, decisions, None), e in last)
        for e in course
    ]
    return Course(episode, steps, set_aside, list(episode.reports.all())[::-1])
