"""The patients with whom a site compares its advice: its released episodes, or an uploaded cohort."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from knowledge.base.knowledge_base import Knowledge
from knowledge.calibration.batches import counted_periods
from knowledge.clinical.advice import advise_cases
from knowledge.clinical.cases import Cases
from knowledge.cohorts.stored import CohortGone, load_cases, stored_cohorts
from knowledge.evaluation.drift import window_start
from knowledge.evaluation.metrics import Question

RELEASED = "released"
MOST_CASES = 100_000


@dataclass(frozen=True, eq=False)
class Patients:
    """The cases of one source, including those whose outcome is not known."""

    cases: Cases
    periods: np.ndarray
    """Each case's quarter, as four times the year plus 0 to 3. All are 0 if the source has no dates."""
    operated: np.ndarray | None = None
    other_setting: int = 0
    """How many cases are left out because their physician chose another prior than the default."""
    contents: Mapping[str, str] | None = None
    """For released episodes, by id: a text that changes with their findings or their outcome."""
    waiting: int = 0
    """How many outcomes are left out until they fill a batch. See `batches`."""

    def take(self, rows: np.ndarray) -> "Patients":
        operated = None if self.operated is None else self.operated[rows]
        return replace(self, cases=self.cases.take(rows), periods=self.periods[rows], operated=operated)


@dataclass(frozen=True)
class Archive:
    """The two functions through which this package reads the released episodes."""

    any_outcome: Callable[[], bool]
    patients: Callable[[Knowledge], Patients]


archives: list[Archive] = []
"""The app that keeps the episodes registers its `Archive` here, since `knowledge` must not import that app."""


@dataclass(frozen=True, eq=False)
class Predicted:
    """Patients with their predicted probabilities. `question` says whose outcome is known, and who had the target."""

    patients: Patients
    question: Question
    predictions: np.ndarray

    @property
    def recent(self) -> np.ndarray:
        """A mask of the patients from the latest quarters, on whom the alarm and a proposed prior rest."""
        periods = self.patients.periods
        return np.asarray(periods >= window_start(periods[self.question.known]))


def patients_of(source: str, knowledge: Knowledge) -> Patients:
    """Return the patients of a source, which is RELEASED or a cohort's number. A large cohort is sampled."""
    if source == RELEASED:
        return archives[0].patients(knowledge)
    cohort = stored_cohorts().filter(pk=int(source)).first()
    if cohort is None:
        raise CohortGone
    cases = load_cases(cohort, knowledge.catalogue)
    if len(cases) > MOST_CASES:
        cases = cases.take(np.random.default_rng(0).permutation(len(cases))[:MOST_CASES])
    return Patients(cases, np.zeros(len(cases), dtype=int))


def predict(patients: Patients, knowledge: Knowledge) -> Predicted:
    """Return the patients for whom `knowledge` gives a probability, with that probability.

    The advice that was saved at the time is not used, so that correcting the prior ends the alarm.
    """
    advice, catalogue = advise_cases(knowledge, patients.cases), knowledge.catalogue
    patients, predictions = patients.take(advice.figures), advice.appendicitis[advice.figures]
    if patients.contents is not None:
        # Last of all, so that neither a setting nor a guard can take a single patient out of the figures.
        known = Question.about(catalogue.target, catalogue, patients.cases).known
        keys = list(patients.cases.ids)
        periods = dict(zip(keys, patients.periods.tolist(), strict=True))
        counted = counted_periods({key: patients.contents[key] for key in compress(keys, known)}, periods)
        rows = ~known | np.array([key in counted for key in keys], dtype=bool)
        moved = np.array([counted.get(key, periods[key]) for key in keys], dtype=int)
        patients = replace(patients, periods=moved, waiting=int((~rows).sum())).take(rows)
        predictions = predictions[rows]
    return Predicted(patients, Question.about(catalogue.target, catalogue, patients.cases), predictions)
