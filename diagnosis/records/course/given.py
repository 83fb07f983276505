"""The advice that a physician had before them."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from diagnosis.records.models import Decision, Examination


def as_given(
    examination: Examination, history: Iterable[Examination], decisions: Sequence[Decision], known_at: datetime | None
) -> Examination:
    """It with the advice that stood when the action was taken or, without one, when the outcome became known."""
    own = [decision for decision in decisions if decision.lineage == examination.lineage]
    taken = next((decision for decision in own if decision.action and decision.action == own[-1].action), None)
    until = taken.saved_at if taken else known_at
    rows = sorted((e for e in history if e.lineage == examination.lineage), key=lambda e: e.saved_at)
    given = [rows[0], *(row for row in rows if until is None or row.saved_at <= until)][-1]
    return given.with_advice(taken.amended) if taken and taken.amended else given
