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
from knowledge.evaluation.metrics import Question, Truth
from knowledge.evaluation.pathway import Course, course_as_recorded, course_step_by_step
from knowledge.evaluation.report import AS_RECORDED, LINEAR_SCORE, STEP_BY_STEP, Options
from knowledge.learning.counts import CohortCounts, count
from knowledge.learning.induction import induce


@dataclass(frozen=True, eq=False)
class Answers:
    """One contender's answers. Each array has a row for each repeat, and NaN for a patient that it cannot judge."""

    name: str
    kind: str
    """One of lexmed, rival, score and physicians."""
    predictions: dict[str, Floats]
    """By target, each patient's probability, or a number that only ranks the patients."""
    is_probability: bool = True
    choices: np.ndarray | None = None
    """The index of each patient's advised action. Only Lexmed has these, and `courses`."""
    courses: Mapping[str, Sequence[Course]] = field(default_factory=dict)
    """Under `AS_RECORDED` and under `STEP_BY_STEP`, a course for each repeat."""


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
    """Return each patient's fold. Each recorded outcome is dealt evenly over the folds."""
    outcome_codes = cases.outcomes @ (1 << np.arange(cases.outcomes.shape[1]))
    shuffled_within_outcome = np.lexsort((rng.random(len(cases)), outcome_codes))
    assigned = np.empty(len(cases), dtype=np.intp)
    assigned[shuffled_within_outcome] = np.arange(len(cases)) % folds
    return assigned


def cross_validate(
    name: str,
    base: KnowledgeBase,
    cases: Cases,
    pooled: Sequence[CohortCounts],
    options: Options,
    progress: Callable[[float], None],
) -> list[Answers]:
    """Return Lexmed's answers, and then each rival's on the same folds. `pooled` are counted in every fold."""
    ours = _blank_answers(name, base, options.repeats, len(cases))
    rivals = _RivalAnswers(base.catalogue, cases, options) if options.rivals else None
    # This name is longer than any pooled cohort's, so it equals none.
    training_name = "training" + "+" * max((len(cohort.name) for cohort in pooled), default=0)
    for repeat in range(options.repeats):
        assigned = assign_folds(cases, options.folds, np.random.default_rng([options.seed, repeat]))
        for fold in range(options.folds):
            progress((repeat * options.folds + fold) / (options.repeats * options.folds))
            held_out = assigned == fold
            training = count(cases.take(~held_out), base.catalogue, training_name, "")
            knowledge = learned(base, [training, *pooled])
            _fill_in(ours, repeat, held_out, answers_of(name, knowledge, cases.take(held_out), options))
            if rivals:
                rivals.add_fold(repeat, held_out)
    return [ours, *rivals.answers()] if rivals else [ours]


def _blank_answers(name: str, base: KnowledgeBase, repeats: int, patients: int) -> Answers:
    """Return Lexmed's answers with nothing in them yet, for the folds to fill in."""

    def blank_course() -> Course:
        tests = {test.name: np.zeros(patients, dtype=bool) for test in base.tests}
        return Course(np.full(patients, "", dtype=object), tests)

    predictions = {target: np.full((repeats, patients), np.nan) for target in targets(base.catalogue)}
    courses = {way: [blank_course() for _repeat in range(repeats)] for way in (AS_RECORDED, STEP_BY_STEP)}
    return Answers(name, "lexmed", predictions, choices=np.full((repeats, patients), -1), courses=courses)


def _fill_in(whole: Answers, repeat: int, held_out: Truth, fold: Answers) -> None:
    """Copy one fold's answers to the places of its patients in the whole."""
    assert whole.choices is not None
    assert fold.choices is not None
    whole.choices[repeat, held_out] = fold.choices[0]
    for target, predictions in fold.predictions.items():
        whole.predictions[target][repeat, held_out] = predictions[0]
    for way, (part,) in fold.courses.items():
        course = whole.courses[way][repeat]
        course.kinds[held_out] = part.kinds
        for test, asked in part.tests.items():
            course.tests[test][held_out] = asked


class _RivalAnswers:
    """Collects the rival models' predictions fold by fold, for each target that has enough patients to learn from."""

    def __init__(self, catalogue: Catalogue, cases: Cases, options: Options) -> None:
        # Loading scikit-learn takes a second.
        from knowledge.evaluation.rivals import Rivals

        self._rivals, self._seed = Rivals(catalogue, cases), options.seed
        self._shape = (options.repeats, len(cases))
        questions = {target: Question.about(target, catalogue, cases) for target in targets(catalogue)}
        self._questions = {target: each for target, each in questions.items() if each.learnable(options.folds)}
        self._predictions: dict[str, dict[str, Floats]] = {}
        """By rival, and then by target."""

    def add_fold(self, repeat: int, held_out: Truth) -> None:
        test = np.flatnonzero(held_out)
        for target, question in self._questions.items():
            train = np.flatnonzero(question.known & ~held_out)
            for rival, predicted in self._rivals.predict(question.truth, train, test, self._seed + repeat):
                by_target = self._predictions.setdefault(rival, {})
                predictions = by_target.setdefault(target, np.full(self._shape, np.nan))
                predictions[repeat, test] = predicted

    def answers(self) -> list[Answers]:
        return [
            Answers(rival, "rival", predictions, is_probability=rival != LINEAR_SCORE)
            for rival, predictions in self._predictions.items()
        ]
