"""A patient's entries, and the order in which they count."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from uuid import UUID

from diagnosis.records.models import Decision, Disposition, Examination, Patient


@dataclass(frozen=True)
class PatientRecord:
    """All that the findings at a moment depend on."""

    history: Sequence[Examination] = ()
    """The entries of every episode, with those that were corrected or withdrawn."""
    birth_date: date | None = None
    operated_after: frozenset[UUID] = frozenset()
    """The lineages of the entries that an operation followed."""

    @cached_property
    def course(self) -> list[Examination]:
        return in_course(self.history)

    def course_of(self, episode: UUID) -> list[Examination]:
        return [entry for entry in self.course if entry.episode_id == episode]

    def with_entry(self, entry: Examination) -> "PatientRecord":
        return replace(self, history=[*self.history, entry])


def record_of(patient: Patient, *, for_display: bool = False) -> PatientRecord:
    """Load the patient's record. Only `for_display` loads the authors and the stored advice, which is most of a row."""
    history = Examination.objects.filter(episode__patient=patient).select_related("withdrawal", "amendment")
    history = history.select_related("author") if for_display else history.defer("advice", "sources")
    decisions = standing_decisions(Decision.objects.filter(episode__patient=patient).defer("amended"))
    operated = (lineage for lineage, decision in decisions.items() if decision.disposition == Disposition.OPERATE)
    return PatientRecord(list(history), patient.birth_date, frozenset(operated))


def in_course(history: Iterable[Examination]) -> list[Examination]:
    """Return the entries that count, by their time.

    A correction takes its original's place, so that it overtakes nothing that has the same time.
    """
    saved = list(history)
    superseded = {entry.supersedes_id for entry in saved}
    entered = {entry.lineage: entry.saved_at for entry in saved if entry.supersedes_id is None}

    def place(entry: Examination) -> tuple[datetime, datetime]:
        return entry.examined_at, entered[entry.lineage]

    return sorted((e for e in saved if e.pk not in superseded and not hasattr(e, "withdrawal")), key=place)


def visits_in(course: Iterable[Examination]) -> list[list[Examination]]:
    """Split one episode's course into visits. A visit is an examination with the results that follow it."""
    visits: list[list[Examination]] = []
    for entry in course:
        if not visits or entry.kind != Examination.Kind.RESULTS:
            visits.append([])
        visits[-1].append(entry)
    return visits


def standing_decisions(decisions: Iterable[Decision]) -> dict[UUID, Decision]:
    """Return the decision that counts for each lineage: its last one, unless that takes the action back."""
    last = {decision.lineage: decision for decision in decisions}
    return {lineage: decision for lineage, decision in last.items() if decision.action}
