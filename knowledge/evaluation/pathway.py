"""Judging the advice and not only the ranking: who goes home, who is operated, and which tests it takes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from knowledge.base.catalogue import HOME, OPERATE, STAY, Catalogue
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.clinical.advice import advise_cases
from knowledge.clinical.cases import Cases
from knowledge.clinical.scores.definitions import FIRST_IMAGE, SCORES, kinds_after_imaging
from knowledge.clinical.scores.items import Facts
from knowledge.clinical.scores.scoring import judged_points
from knowledge.clinical.synthetic import with_presumed
from knowledge.evaluation.metrics import Question
from knowledge.evaluation.report import IMAGE_EVERYONE, Pathway

KEEP_THRESHOLD = 0.1
OPERATE_THRESHOLD = 0.6
"""For net benefit: the probabilities from which a patient is worth keeping, and worth operating on."""


@dataclass(frozen=True, eq=False)
class Course:
    """What one way of deciding does with each patient."""

    kinds: np.ndarray
    """For each patient, the kind of the last advice's disposition, or "" if there is no recommendation."""
    tests: Mapping[str, np.ndarray]
    """By test, whether it was asked for."""


def course_as_recorded(knowledge: Knowledge, cases: Cases, costs: str | None, prior: float | None) -> Course:
    """Advise each patient once, on all that was recorded. Only the advised next test counts as asked for."""
    advice = advise_cases(knowledge, with_presumed(knowledge.base, cases), costs, prior)
    return Course(advice.kinds, {test.name: advice.tests == index for index, test in enumerate(knowledge.base.tests)})


def course_step_by_step(knowledge: Knowledge, cases: Cases, costs: str | None, prior: float | None) -> Course:
    """Advise each patient again and again, revealing a weighed test's recorded result only once it is asked for.

    A patient whose record lacks that result stays in hospital.
    """
    base, cases = knowledge.base, with_presumed(knowledge.base, cases)
    weighed = base.cost_matrix(costs).tests
    asked = {test.name: np.zeros(len(cases), dtype=bool) for test in base.tests}
    while True:
        known = cases
        for name in weighed:
            known = known.blanked(base.catalogue.with_parts(base.test(name).reveals), ~asked[name])
        advice = advise_cases(knowledge, known, costs, prior)
        now = {test.name: asked[test.name] | (advice.tests == index) for index, test in enumerate(base.tests)}
        if all((now[name] == asked[name]).all() for name in weighed):
            return Course(advice.kinds, now)
        asked = now


def rival_courses(base: KnowledgeBase, cases: Cases, setting: str = "") -> Iterator[tuple[str, Course]]:
    """Yield the name and the course of each score's pathway, and of imaging everyone.

    A score sends low risk home, operates on high risk, and images the rest, including those whom it cannot judge.
    """
    imaged = kinds_after_imaging(Facts(base.catalogue, cases), len(cases))
    points = judged_points(base.catalogue, cases, setting)
    for rule in SCORES:
        judged = ~np.isnan(points[rule.name])
        if rule.has_pathway and judged.any():
            bands = np.searchsorted([band.start for band in rule.bands], np.nan_to_num(points[rule.name]), "right") - 1
            kinds = np.where(judged, np.array([band.kind for band in rule.bands])[bands], STAY)
            yield rule.name, Course(np.where(kinds == STAY, imaged, kinds), {FIRST_IMAGE: kinds == STAY})
    yield IMAGE_EVERYONE, Course(imaged, {FIRST_IMAGE: np.ones(len(cases), dtype=bool)})


def judge(
    name: str, courses: Sequence[Course], catalogue: Catalogue, cases: Cases, prevalence: float | None
) -> Pathway:
    """Return what these courses, one for each repeat, do to the patients.

    With `prevalence`, the ill and the well are weighted to that share.
    """
    target, complication = (
        Question.about(each, catalogue, cases) for each in (catalogue.target, catalogue.complication)
    )
    ill, well = target.truth, target.known & ~target.truth
    weights = target.known / max(target.known.sum(), 1)
    if prevalence is not None and ill.any() and well.any():
        weights = ill * prevalence / ill.sum() + well * (1 - prevalence) / well.sum()
    home, operated = (np.mean([course.kinds == kind for course in courses], axis=0) for kind in (HOME, OPERATE))

    def share(part: Floats, whole: np.ndarray) -> float | None:
        return float(weights @ (part * whole) / total) if (total := weights @ whole) else None

    def benefit(treated: Floats, threshold: float) -> float:
        return float(weights @ (treated * (ill - well * threshold / (1 - threshold))))

    complications_recorded = (complication.known & ill).any()
    return Pathway(
        name,
        well_home=share(home, well),
        ill_among_home=share(ill.astype(float), home),
        ill_home=float(home @ ill),
        complicated_home=float(home @ complication.truth) if complications_recorded else None,
        well_operated=share(operated, well),
        ill_operated=share(operated, ill),
        tests={test: 100 * float(np.mean([weights @ c.tests[test] for c in courses])) for test in courses[0].tests},
        keep_benefit=benefit(1 - home, KEEP_THRESHOLD),
        operate_benefit=benefit(operated, OPERATE_THRESHOLD),
    )
