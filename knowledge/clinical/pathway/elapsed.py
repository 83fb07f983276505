"""What the wait for a test's result does to a patient's durations.

A test *advances* some durations by its hours, such as that of the pain. It *starts* others from zero, such as the age
of the last scan, unless a more conclusive scan is already entered.
"""

from dataclasses import replace

import numpy as np

from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.workup import DiagnosticTest
from knowledge.clinical.cases import Cases
from knowledge.clinical.matching.patient_sets import Mask
from knowledge.clinical.matching.signatures import Conditions, FindingConditions, Signatures


def awaiting_result(base: KnowledgeBase, test: DiagnosticTest, cases: Cases) -> Cases:
    """Return the patients with their durations counted on, and without the earlier result of a repeated test."""
    restarts = np.ones(len(cases), dtype=bool)
    for name in base.outranking(test):
        restarts &= ~cases.examined(name)
    # A test with an action of its own is a re-examination, the only kind that is done more than once.
    cases = cases.without(test.reveals[:1] if test.action else ())
    cases = cases.blanked(set(test.starts).difference(test.advances), restarts)
    values = dict(cases.values)
    for name in dict.fromkeys((*test.starts, *test.advances)):
        unknown = test.duration_after(name, None)
        before = values.get(name, np.full(len(cases), np.nan))
        after = np.where(np.isnan(before), np.nan if unknown is None else unknown, before + test.hours)
        values[name] = after if name in test.advances else np.where(restarts, after, before)
    return replace(cases, values=values)


class Wait:
    """Does to signatures what `awaiting_result` does to cases. A duration counts as the least that its cell allows."""

    def __init__(self, base: KnowledgeBase, conditions: Conditions, test: DiagnosticTest) -> None:
        self._outranking_blanks = [conditions.missing_rows[name] for name in base.outranking(test)]
        """The rows of the conditions that say that no more conclusive scan is entered."""
        restarted = [conditions.on[name] for name in test.starts if name not in test.advances]
        self._restarts = [(own.rows, _truth_at(own, 0.0)) for own in restarted]
        self._advances = [_Advance(conditions.on[name], test) for name in test.advances]

    def let_pass(self, signatures: Signatures) -> None:
        """Change the durations in these signatures to what they are once the test's result is in."""
        truth = signatures.truth
        restarts = truth[0, self._outranking_blanks].all(axis=0) if self._outranking_blanks else True
        for rows, at_start in self._restarts:
            np.copyto(truth[:, rows], at_start, where=restarts)
        for advance in self._advances:
            truth[:, advance.rows] = advance.later(truth[0, advance.rows])


class _Advance:
    """A duration that grows by a test's hours."""

    def __init__(self, conditions: FindingConditions, test: DiagnosticTest) -> None:
        self.rows = conditions.rows
        # Both tables have a column for each cell of the duration, and a last one for a duration that is not entered.
        before = np.hstack([conditions.by_cell, conditions.blank])
        starts = [*(cell.low for cell in conditions.cells), None]
        ends = [test.duration_after(conditions.finding.name, hours) for hours in starts]
        self._after = np.hstack([_truth_at(conditions, hours) for hours in ends])
        self._holds, self._fails = before.T.astype(np.float32), (~before).T.astype(np.float32)

    def later(self, truth: Mask) -> Mask:
        """Return the conditions that hold after the test, from those that surely hold before it."""
        # Each patient is given the cell that fits their conditions best. The tables are cells by patients.
        contradicts = self._fails @ truth > 0
        # A range such as “<10” surely meets fewer conditions than any one of its cells does.
        says_more = self._holds @ ~truth > 0
        misfit = 2 * contradicts + says_more
        return self._after.take(misfit.argmin(axis=0), axis=1)


def _truth_at(conditions: FindingConditions, hours: float | None) -> Mask:
    """Return a column that says which conditions hold for this duration. None is a duration that is not known."""
    if hours is None:
        return conditions.blank
    cells_passed = sum(cell.high <= hours for cell in conditions.cells[:-1])
    return conditions.by_cell[:, [cells_passed]]
