"""Cross-validation. Each fold repeats the whole induction, from counts that hold none of its patients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.clinical.advice import advise_cases
from knowledge.clinical.cases import Cases
from knowledge.engine import fit
from knowledge.evaluation.metrics import Truth
from knowledge.evaluation.report import Options
from knowledge.learning.counts import CohortCounts, count
from knowledge.learning.induction import induce

MIN_CLASS = 10
"""Fewer patients with, or without, the condition teach a model nothing."""


@dataclass(frozen=True, eq=False)
class Question:
    truth: Truth
    known: Truth
    """A row recorded as “appendicitis” does not say whether it was perforated."""

    @classmethod
    def about(cls, target: str, catalogue: Catalogue, cases: Cases) -> "Question":
        mask = catalogue.outcome_mask(target)
        may, may_not = cases.outcomes[:, mask].any(axis=1), cases.outcomes[:, ~mask].any(axis=1)
        return cls(np.asarray(may & ~may_not), may != may_not)

    def learnable(self, folds: int) -> bool:
        return bool(min(self.truth.sum(), (self.known & ~self.truth).sum()) >= max(MIN_CLASS, folds))


@dataclass(frozen=True, eq=False)
class Answers:
    """One contender's. Each array has a row for each repeat, and NaN for a patient that it cannot judge."""

    name: str
    kind: str
    predictions: dict[str, Floats]
    """By target."""
    is_probability: bool = True
    choices: np.ndarray | None = None


def targets(catalogue: Catalogue) -> tuple[str, str]:
    return catalogue.target, catalogue.complication


def answers_of(name: str, knowledge: Knowledge, cases: Cases, costs: str | None) -> Answers:
    advice = advise_cases(knowledge, cases, costs)
    predictions = {
        target: (advice.probabilities @ knowledge.catalogue.outcome_mask(target))[None]
        for target in targets(knowledge.catalogue)
    }
    return Answers(name, "lexmed", predictions, choices=advice.choices[None])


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
    from knowledge.evaluation.rivals import LINEAR_SCORE, Rivals

    catalogue, shape = base.catalogue, (options.repeats, len(cases))
    questions = {target: Question.about(target, catalogue, cases) for target in targets(catalogue)}
    rivals = Rivals(catalogue, cases) if options.rivals else None
    ours = {target: np.full(shape, np.nan) for target in targets(catalogue)}
    choices = np.full(shape, -1)
    theirs: dict[str, dict[str, Floats]] = {}
    # Longer than any pooled cohort's name, so it equals none.
    training_name = "training" + "+" * max((len(cohort.name) for cohort in pooled), default=0)
    for repeat in range(options.repeats):
        assigned = assign_folds(cases, options.folds, np.random.default_rng([options.seed, repeat]))
        for fold in range(options.folds):
            progress((repeat * options.folds + fold) / (options.repeats * options.folds))
            held_out = assigned == fold
            knowledge = learned(base, [count(cases.take(~held_out), catalogue, training_name, ""), *pooled])
            answers = answers_of(name, knowledge, cases.take(held_out), options.costs)
            assert answers.choices is not None
            choices[repeat, held_out] = answers.choices[0]
            for target, question in questions.items():
                ours[target][repeat, held_out] = answers.predictions[target][0]
                if rivals and question.learnable(options.folds):
                    train, test = np.flatnonzero(question.known & ~held_out), np.flatnonzero(held_out)
                    for rival, predicted in rivals.predict(question.truth, train, test, options.seed + repeat):
                        theirs.setdefault(rival, {}).setdefault(target, np.full(shape, np.nan))[repeat, test] = (
                            predicted
                        )
    return [
        Answers(name, "lexmed", ours, choices=choices),
        *(Answers(rival, "rival", predictions, rival != LINEAR_SCORE) for rival, predictions in theirs.items()),
    ]
