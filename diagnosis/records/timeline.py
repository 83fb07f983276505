"""A patient's history, put in order for reading."""

from dataclasses import dataclass

from django.dispatch import Signal

from diagnosis.records.ages import contradicts
from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.models import Decision, Episode, Examination, OutcomeReport, Patient
from diagnosis.records.staleness import stale_names
from diagnosis.records.summary import in_order, standing_decisions

courses_shown = Signal()
"""Sent with `patient` when the owner opens that patient's page."""


@dataclass(frozen=True)
class Step:
    examination: Examination
    decision: Decision | None
    age_contradicts: bool
    stale: bool


@dataclass(frozen=True)
class Course:
    episode: Episode
    steps: list[Step]
    set_aside: list[Examination]
    """Corrected or withdrawn."""
    reports: list[OutcomeReport]
    """The one that counts comes first."""


def courses_of(patient: Patient) -> list[Course]:
    """The latest episode first."""
    episodes = patient.episodes.order_by("-last_examined_at").prefetch_related(
        "examinations__author", "examinations__withdrawal", "decisions", "reports__author"
    )
    return [_course(episode, patient) for episode in episodes]


def age_contradicts(examination: Examination, patient: Patient) -> bool:
    """Saving refuses this, but a birth date can be entered or changed afterwards."""
    age = readings_under(catalogue_of(examination), examination.findings).get("age") if patient.birth_date else None
    return contradicts(age, patient.birth_date, examination.examined_at)


def _course(episode: Episode, patient: Patient) -> Course:
    examinations = in_order(episode.examinations.all())
    corrected = {examination.supersedes_id for examination in examinations}
    set_aside = [e for e in examinations if e.pk in corrected or hasattr(e, "withdrawal")]
    decisions = standing_decisions(episode.decisions.all())
    stale = stale_names(examinations)
    steps = [
        Step(e, decisions.get(e.lineage), age_contradicts(e, patient), bool(stale.get(e.pk)))
        for e in examinations
        if e not in set_aside
    ]
    return Course(episode, steps, set_aside, list(episode.reports.all())[::-1])
