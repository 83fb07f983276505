"""Cross-validation. Each fold repeats the whole induction, from counts that hold none of its patients."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.clinical.advice import advise_cases
from knowledge.clinical.cases import Cases
from knowledge.clinical.synthetic import with_presumed
from knowledge.engine import fit
from knowledge.evaluation.metrics import Question
from knowledge.evaluation.pathway import Course, course_as_recorded, course_step_by_step
from knowledge.evaluation.report import AS_RECORDED, LINEAR_SCORE, STEP_BY_STEP, Options
from knowledge.learning.counts import CohortCounts, count
from knowledge.learning.induction import induce


@dataclass(frozen=True, eq=False)
class Answers:
    """One contender's. Each array has a row for each repeat, and NaN for a patient that it cannot judge."""

    name: str
    kind: str
    predictions: dict[str, Floats]
    """By target."""
    is_probability: bool = True
    choices: np.ndarray | None = None
    courses: Mapping[str, Sequence[Course]] = field(default_factory=dict)
    """As recorded and step by step, each with one for each repeat."""


def targets(catalogue: Catalogue) -> tuple[str, str]:
    return catalogue.target, catalogue.complication


def answers_of(name: str, knowledge: Knowledge, cases: Cases, options: Options) -> Answers:
    terms = options.costs, options.prior
    advice = advise_cases(knowledge, with_presumed(knowledge.base, cases), *terms)
    predictions = {
        target: (advice.probabilities @ knowledge.catalogue.outcome_mask(target))[None]
        for target in targets(knowledge.catalogue)
    }
    courses = {
        AS_RECORDED: [course_as_recorded(knowledge, cases, *terms)],
        STEP_BY_STEP: [course_step_by_step(knowledge, cases, *terms)],
    }
    return Answers(name, "lexmed", predictions, choices=advice.choices[None], courses=courses)


def learned(base: KnowledgeBase, cohorts: Sequence[CohortCounts]) -> Knowledge:
    induced = induce(base, cohorts)
    return Knowledge(induced, fit(induced.rule_set()))


def assign_folds(cases: Cases, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each recorded outcome is dealt evenly over the folds."""
    kinds = cases.outcomes @ (1 << np.arange(cases.outcomes.shape[1]))
    assigned = np.empty(len(cases), dtype=np.intp)
    assigned[np.lexsort((rng.random(len(cases)), kinds))] = np.arange(len(cases)) % folds
    return assigned


def cross_validate(
    name: str,
    base: KnowledgeBase,
    cases: Cases,
    pooled: Sequence[CohortCounts],
    options: Options,
    progress: Callable[[float], None],
) -> list[Answers]:
    """Ours, then the rivals on the same folds."""
    catalogue, shape = base.catalogue, (options.repeats, len(cases))
    questions = {target: Question.about(target, catalogue, cases) for target in targets(catalogue)}
    rivals = None
    if options.rivals:
        # Loading scikit-learn takes a second.
        from knowledge.evaluation.rivals import Rivals

        rivals = Rivals(catalogue, cases)
    ours = {target: np.full(shape, np.nan) for target in targets(catalogue)}
    choices = np.full(shape, -1)
    courses = {
        way: [
            Course(
                np.full(len(cases), "", dtype=object), {t.name: np.zeros(len(cases), dtype=bool) for t in base.tests}
            )
            for _repeat in range(options.repeats)
        ]
        for way in (AS_RECORDED, STEP_BY_STEP)
    }
    theirs: dict[str, dict[str, Floats]] = {}
    # Longer than any pooled cohort's name, so it equals none.
    training_name = "training" + "+" * max((len(cohort.name) for cohort in pooled), default=0)
    for repeat in range(options.repeats):
        assigned = assign_folds(cases, options.folds, np.random.default_rng([options.seed, repeat]))
        for fold in range(options.folds):
            progress((repeat * options.folds + fold) / (options.repeats * options.folds))
            held_out = assigned == fold
            knowledge = learned(base, [count(cases.take(~held_out), catalogue, training_name, ""), *pooled])
            answers = answers_of(name, knowledge, cases.take(held_out), options)
            assert answers.choices is not None
            choices[repeat, held_out] = answers.choices[0]
            for way, (part,) in answers.courses.items():
                courses[way][repeat].kinds[held_out] = part.kinds
                for test_name, asked in part.tests.items():
                    courses[way][repeat].tests[test_name][held_out] = asked
            for target, question in questions.items():
                ours[target][repeat, held_out] = answers.predictions[target][0]
                if rivals and question.learnable(options.folds):
                    train, test = np.flatnonzero(question.known & ~held_out), np.flatnonzero(held_out)
                    for rival, predicted in rivals.predict(question.truth, train, test, options.seed + repeat):
                        theirs.setdefault(rival, {}).setdefault(target, np.full(shape, np.nan))[repeat, test] = (
                            predicted
                        )
    return [
        Answers(name, "lexmed", ours, choices=choices, courses=courses),
        *(Answers(rival, "rival", predictions, rival != LINEAR_SCORE) for rival, predictions in theirs.items()),
    ]
