"""The advice that a physician had before them."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from diagnosis.records.models import Decision, Examination


def as_given(
    examination: Examination, history: Iterable[Examination], decisions: Sequence[Decision], known_at: datetime | None
) -> Examination:
    """Return the examination with the advice that stood when the action was taken.

    Without an action, it has the advice that stood at `known_at`, when the outcome became known, or else its newest.
    """
    own = [decision for decision in decisions if decision.lineage == examination.lineage]
    last_action = own[-1].action if own else ""
    # The same action may have been recorded again, as with another reason. It was taken the first time.
    taken = next(decision for decision in own if decision.action == last_action) if last_action else None
    until = taken.saved_at if taken else known_at
    rows = sorted((e for e in history if e.lineage == examination.lineage), key=lambda e: e.saved_at)
    saved_by_then = [row for row in rows if until is None or row.saved_at <= until]
    given = saved_by_then[-1] if saved_by_then else rows[0]
    return given.with_advice(taken.amended) if taken and taken.amended else given
