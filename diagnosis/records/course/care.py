"""Whether a patient is still in care, what is awaited, and what raises an alarm. docs/board.md gives it in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile

from diagnosis.calculator.blinding import AT_ONCE
from diagnosis.records.course.amendments import advice_differs
from diagnosis.records.course.entries import in_course, standing_decisions, visits_in
from diagnosis.records.course.given import as_given
from diagnosis.records.course.snapshot import SEALED
from diagnosis.records.course.values import HOUR
from diagnosis.records.findings import base_of, catalogue_of
from diagnosis.records.models import (
    Alarm,
    Basis,
    Care,
    Decision,
    Departure,
    Disposition,
    Episode,
    Examination,
    OutcomeReport,
    Stage,
    Status,
)

RISE = 0.03
"""A probability must rise by this much to raise an alarm, since the passing hours alone move the figures a little."""

# How long each stage may last before its next step is overdue. The times for the specialist, theatre and home are
# those that the shipped advice names. The others are model-written.
_DUE_AFTER = {
    Stage.DECISION: HOUR,
    Stage.TEST: HOUR,
    Stage.REVIEW: 2 * HOUR,
    Stage.OBSERVED: 6 * HOUR,
    **dict.fromkeys((Stage.THEATRE, Stage.ANTIBIOTICS, Stage.HOME, Stage.LEFT), 24 * HOUR),
}
_AFTER_DISPOSITION: dict[str, Stage] = {
    Disposition.OPERATE: Stage.THEATRE,
    Disposition.ANTIBIOTICS: Stage.ANTIBIOTICS,
    Disposition.HOME: Stage.HOME,
    Disposition.LEFT: Stage.LEFT,
}
_WHILE_STAYING = {
    "inpatient_observation": Stage.OBSERVED,
    "urgent_review": Stage.REVIEW,
    "specialist_review": Stage.REVIEW,
}
_AWAY = (Disposition.HOME, Disposition.LEFT)
_TREATED = (Disposition.OPERATE, Disposition.ANTIBIOTICS)
_GONE_HOME = (Departure.Kind.RECOVERED, Departure.Kind.DISCHARGED, Departure.Kind.UNREACHABLE)
_GRAVITY: dict[str, int] = {Disposition.HOME: 0, Disposition.STAY: 1, Disposition.OPERATE: 2}


@dataclass(frozen=True)
class Risk:
    """The parts of the advice that tell whether a patient has become worse."""

    appendicitis: float | None
    perforated: float | None
    recommendation: str
    disposition: str
    """The kind of the recommendation's disposition. Without a recommendation it is “stay”."""
    urgent: bool

    @classmethod
    def of(cls, entry: Examination) -> "Risk":
        advice = entry.advice
        cautions = advice.get("shown", {}).get("cautions", ())
        urgent = advice.get("urgent") or entry.recommendation in AT_ONCE or any(each["urgent"] for each in cautions)
        # Hidden advice still raises alarms. `recommendation` is the one shown, since the board's order follows it.
        weighed = advice.get(SEALED, advice)
        disposition = catalogue_of(entry).kinds.get(weighed["recommendation"], Disposition.STAY)
        perforated = (weighed.get("probabilities") or {}).get("perforated")
        return cls(weighed["appendicitis"], perforated, entry.recommendation, disposition, bool(urgent))

    def exceeds(self, before: "Risk") -> bool:
        """Return whether a probability has risen, the advice has become urgent, or its disposition is graver."""
        pairs = (self.appendicitis, before.appendicitis), (self.perforated, before.perforated)
        # A withheld probability counts as zero, so that one which appears later is a rise: nobody has weighed it yet.
        has_risen = any((now or 0) - (then or 0) >= RISE for now, then in pairs)
        return has_risen or self.urgent > before.urgent or _GRAVITY[self.disposition] > _GRAVITY[before.disposition]


@dataclass(frozen=True)
class _Plan:
    """The action that was last recorded."""

    decision: Decision
    entry: Examination
    risk: Risk
    """The risk as it stood when the action was recorded."""


def care_of(
    episode: Episode,
    history: Sequence[Examination],
    decisions: Sequence[Decision],
    reports: Sequence[OutcomeReport],
    departure: Departure | None,
) -> Care | None:
    """Return the episode's row on the board, or None if its care has ended. The present time plays no part."""
    course = in_course(history)
    if not course:
        return None
    visit, plan = visits_in(course)[-1], _plan_in(course, history, decisions)
    latest = visit[-1].present
    ended_at = _ended_at(episode, plan, reports, departure)
    is_planned_since = bool(plan and (ended_at is None or plan.decision.saved_at > ended_at))
    risk, diagnosed_at = Risk.of(latest), _diagnosed_at(episode, latest, decisions, reports)

    if ended_at and visit[0].examined_at <= ended_at:
        # Care ended after the latest visit began. Only a newer action or a call back returns the patient to the board.
        if episode.basis == Basis.HISTOLOGY:
            return None
        has_news = _has_news(episode, history, departure, ended_at)
        may_resume = has_news or episode.status == Status.OPEN or episode.basis == Basis.IMAGING
        has_resumed = is_planned_since and may_resume and not _is_operation_entered_late(plan, departure)
        if not has_resumed:
            at_home = _risk_on_going_home(plan, departure)
            is_diagnosed_since = diagnosed_at and diagnosed_at > ended_at
            if at_home and (is_diagnosed_since or (has_news and risk.exceeds(at_home))):
                return _row(episode, latest, Stage.HOME, Alarm.CALL_BACK, ended_at, ended_at)
            return None

    if plan and not _still_holds(plan, visit, risk, is_planned_since):
        plan = None
    stage, since, due_at = _awaited(plan, visit, latest)
    return _row(episode, latest, stage, _alarm(plan, risk, diagnosed_at), since, due_at)


def _diagnosed_at(
    episode: Episode, latest: Examination, decisions: Sequence[Decision], reports: Sequence[OutcomeReport]
) -> datetime | None:
    """Return when appendicitis was recorded as the outcome of a scan, unless it has been treated."""
    is_treated = any(decision.disposition in _TREATED for decision in standing_decisions(decisions).values())
    if episode.basis != Basis.IMAGING or is_treated:
        return None
    catalogue = catalogue_of(latest)
    return reports[-1].saved_at if episode.outcome in catalogue.names_within(catalogue.target) else None


def _is_operation_entered_late(plan: _Plan | None, departure: Departure | None) -> bool:
    """Return whether the planned operation is one that the departure already reports as done."""
    has_been_operated = departure is not None and departure.kind == Departure.Kind.OPERATED
    return has_been_operated and plan is not None and plan.decision.disposition == Disposition.OPERATE


def _risk_on_going_home(plan: _Plan | None, departure: Departure | None) -> Risk | None:
    """Return the risk with which the patient went home, or None if they are not at home.

    The action or the departure decides, whichever was recorded last.
    """
    if departure and departure.kind and not (plan and plan.decision.saved_at > departure.saved_at):
        return Risk(**departure.risk) if departure.kind in _GONE_HOME else None
    return plan.risk if plan and plan.decision.disposition in _AWAY else None


def _has_news(
    episode: Episode, history: Sequence[Examination], departure: Departure | None, ended_at: datetime
) -> bool:
    """Whether the risk may differ from what was known when care ended."""
    later = [entry for entry in history if entry.saved_at > ended_at]
    if episode.status == Status.CONFIRMED:
        # A late result can overturn the outcome, whereas a correction only tidies the record.
        return any(not entry.supersedes_id for entry in later)
    return bool(later or (departure and departure.saved_at == ended_at))


def _plan_in(
    course: Sequence[Examination], history: Sequence[Examination], decisions: Sequence[Decision]
) -> _Plan | None:
    """Return the action that stands for the latest entry that has one."""
    standing = standing_decisions(decisions)
    entry = next((entry for entry in reversed(course) if entry.lineage in standing), None)
    if entry is None:
        return None
    decision = standing[entry.lineage]
    return _Plan(decision, entry, Risk.of(as_given(entry, history, [decision], None)))


def _ended_at(
    episode: Episode, plan: _Plan | None, reports: Sequence[OutcomeReport], departure: Departure | None
) -> datetime | None:
    """Return when somebody last recorded what became of the patient."""
    ends = [episode.retired_at] if episode.retired_at else []
    # An outcome that rests on a scan is known while the patient still waits for theatre.
    if reports and reports[-1].status != Status.OPEN and reports[-1].basis != Basis.IMAGING:
        ends.append(reports[-1].saved_at)
    if plan and plan.decision.disposition == Disposition.TRANSFER:
        ends.append(plan.decision.saved_at)
    if departure:
        # A departure overrides all that came before it. One without a kind puts the patient back on the board.
        ends = [end for end in ends if end > departure.saved_at]
        if departure.kind:
            ends.append(departure.saved_at)
    return max(ends, default=None)


def _still_holds(plan: _Plan, visit: Sequence[Examination], risk: Risk, is_planned_since: bool) -> bool:
    """Return whether the recorded action still applies after the latest visit, or a new decision is needed."""
    match plan.decision.disposition:
        case Disposition.OPERATE | Disposition.ANTIBIOTICS:
            # A re-examination does not call these off, unless care had ended before it.
            return is_planned_since or plan.entry in visit
        case Disposition.STAY:
            return plan.entry in visit and plan.risk.recommendation == risk.recommendation
    return plan.entry in visit and plan.decision.disposition in _AWAY


def _awaited(plan: _Plan | None, visit: Sequence[Examination], latest: Examination) -> tuple[Stage, datetime, datetime]:
    """Return the stage, since when it has lasted, and when its next step is due."""
    action = plan.decision.action if plan else latest.recommendation
    test = base_of(latest).test(latest.next_test) if latest.next_test else None
    if plan and plan.decision.disposition in _AFTER_DISPOSITION:
        stage = _AFTER_DISPOSITION[plan.decision.disposition]
    elif action in _WHILE_STAYING:
        stage = _WHILE_STAYING[action]
    else:
        stage = Stage.TEST if test or plan else Stage.DECISION

    since = plan.entry.examined_at if plan and stage != Stage.TEST else _advised_since(visit, latest)
    wait = timedelta() if action in AT_ONCE else _DUE_AFTER[stage]
    if test and test.hours and stage == (Stage.OBSERVED if test.action else Stage.TEST):
        wait = test.hours * HOUR
    start = max(since, visit[0].examined_at) if stage == Stage.ANTIBIOTICS else since
    return stage, since, start + wait


def _advised_since(visit: Sequence[Examination], latest: Examination) -> datetime:
    """Return the time of the entry since which the visit has had its latest advice without a change."""
    unchanged = takewhile(lambda entry: not advice_differs(entry.present, latest), reversed(visit))
    return list(unchanged)[-1].examined_at


def _alarm(plan: _Plan | None, risk: Risk, diagnosed_at: datetime | None) -> str:
    """Return the alarm for a patient who is in care, or an empty text if there is none."""
    disposition = plan.decision.disposition if plan else None
    if plan and disposition in _AWAY:
        is_diagnosed_since = diagnosed_at and diagnosed_at > plan.decision.saved_at
        return Alarm.CALL_BACK if risk.urgent or risk.exceeds(plan.risk) or is_diagnosed_since else ""
    if risk.urgent:
        return Alarm.URGENT
    if plan and disposition == Disposition.OPERATE and risk.disposition not in (disposition, plan.risk.disposition):
        return Alarm.CHANGED
    return Alarm.CHANGED if plan and disposition == Disposition.ANTIBIOTICS and risk.exceeds(plan.risk) else ""


def _row(episode: Episode, latest: Examination, stage: Stage, alarm: str, since: datetime, due_at: datetime) -> Care:
    return Care(
        episode_id=episode.pk,
        stage=stage,
        alarm=alarm,
        since=since,
        due_at=due_at,
        # As on the form, no figure distracts from a red flag.
        appendicitis=None if latest.advice.get("urgent") else latest.appendicitis,
        next_test=latest.next_test,
        age=latest.findings.get("age", ""),
        sex=latest.findings.get("sex", ""),
    )
