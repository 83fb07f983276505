"""A site's own prevalence, and what it would have done for the site's patients."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from knowledge.base.knowledge_base import Knowledge
from knowledge.base.settings import LEAST, MOST
from knowledge.clinical.advice import advise_cases
from knowledge.clinical.cases import Cases
from knowledge.evaluation.metrics import Question, Truth, brier, calibration
from knowledge.evaluation.pathway import Course, course_step_by_step, judge

PRIOR_WEIGHT = 10
"""How many patients the present prevalence is worth."""
FOLDS = 10
MOST_JUDGED = 20_000
"""Of more patients than this, a random sample is judged."""


@dataclass(frozen=True)
class Figures:
    measures: Mapping[str, float | None]
    groups: list[tuple[float, float]]
    """The predicted and the observed share in groups of like size, the lowest predictions first."""


def shrunk_prevalence(truth: Truth, present: float) -> float:
    """Return the observed prevalence, drawn toward the present one. It is the mean of a beta posterior."""
    mean = (truth.sum() + PRIOR_WEIGHT * present) / (len(truth) + PRIOR_WEIGHT)
    return float(np.clip(round(mean, 3), LEAST, MOST))


def before_and_after(knowledge: Knowledge, cases: Cases, progress: Callable[[float], None]) -> tuple[Figures, Figures]:
    """Return the figures with the present prior, and with the site's own. Every case must have a known outcome.

    For the second, each patient is advised with the prevalence that the other folds give.
    """
    catalogue, present = knowledge.catalogue, knowledge.base.prior_for().prevalence
    cases = cases.take(np.random.default_rng(0).permutation(len(cases))[:MOST_JUDGED])
    truth = Question.about(catalogue.target, catalogue, cases).truth
    priors, courses = np.empty(len(cases)), []
    for done, rows in enumerate(np.array_split(np.arange(len(cases)), FOLDS)):
        progress(done / (FOLDS + 1))
        priors[rows] = prevalence = shrunk_prevalence(np.delete(truth, rows), present)
        courses.append(course_step_by_step(knowledge, cases.take(rows), None, prevalence))
    tests = {name: np.concatenate([course.tests[name] for course in courses]) for name in courses[0].tests}
    after = Course(np.concatenate([course.kinds for course in courses]), tests)

    def figures(course: Course, own_priors: np.ndarray | None) -> Figures:
        predictions = advise_cases(knowledge, cases, own_priors=own_priors).appendicitis
        pathway = judge("", [course], catalogue, cases, None)
        shares = ("well_home", "ill_among_home", "well_operated", "ill_operated", "ill_home", "complicated_home")
        measures = {
            "observed": float(truth.mean()),
            "predicted": float(predictions.mean()),
            "brier": brier(truth, predictions),
            **{name: getattr(pathway, name) for name in shares},
            "unadvised": float((course.kinds == "").mean()),
            "tests": sum(pathway.tests.values()),
        }
        return Figures(measures, [(each.predicted, each.observed) for each in calibration(truth, predictions[None])])

    return figures(course_step_by_step(knowledge, cases, None, None), None), figures(after, priors)
