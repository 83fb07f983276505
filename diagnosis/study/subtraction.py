"""Keeps a reader from working out one physician's answer by adding and subtracting the report's counts.

A reviewer can tell from the list of cases which patients each table covers. The pages of those cases show findings,
Lexmed's advice and what was done, but not the estimate and the decision that the physician gave for the study. If two
tables differed by a single patient, so would their counts, and the difference would be the answer for that patient.
"""

import numpy as np

from knowledge.evaluation.metrics import Truth

FEWEST = 3
"""No sum or difference of the counts that are shown may rest on fewer patients than this."""


class ShownCounts:
    """The sets of patients for whom a report has shown how the physicians answered."""

    def __init__(self, ill: Truth) -> None:
        self._ill = ill
        self._sets: list[Truth] = []

    def admit(self, patients: Truth) -> bool:
        """Return whether counts for these patients may be shown too. If so, later calls take them into account."""
        # Every table counts the patients with and without appendicitis apart.
        sets = [*self._sets, patients & self._ill, patients & ~self._ill]
        if _singles_out(np.array(sets, dtype=float)):
            return False
        self._sets = sets
        return True


def _singles_out(sets: np.ndarray) -> bool:
    """Return whether a linear combination of the sets, which are rows of 0 and 1, may cover too few patients.

    This uses the leverage of regression, the diagonal of the projection onto the rows. If a combination covers only
    m patients, one of them has a leverage of at least 1/m.
    """
    leverage = (np.linalg.pinv(sets, rcond=1e-9).T * sets).sum(axis=0)
    too_few = FEWEST - 1
    return bool(leverage.max(initial=0) > 1 / too_few - 1e-9)
