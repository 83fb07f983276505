"""How often the 95% intervals hold the answer that a very large cohort would give. Takes a few minutes.

python -m benchmarks.interval_coverage
"""

import numpy as np

from knowledge.appendicitis import shipped_base
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.clinical.cases import batch_evidence
from knowledge.clinical.synthetic import draw_cases
from knowledge.clinical.uncertainty import interval_of
from knowledge.engine import Model
from knowledge.learning.counts import count
from knowledge.learning.fitting import build
from knowledge.learning.induction import induce

LARGE = 200_000
PATIENTS = 300


def coverage(base: KnowledgeBase, size: int, cohorts: int) -> tuple[Floats, Floats]:
    """The share of intervals that cover, and their mean width: for appendicitis, then for perforation.

    Cohorts and patients are drawn from the base's own model. Each finding of a patient is examined with chance 0.6.
    """
    rng, catalogue, world = np.random.default_rng(size), base.catalogue, build(base, resamples=0)
    evidence = batch_evidence(catalogue, draw_cases(world, PATIENTS, rng))
    evidence = {name: np.where(rng.random((PATIENTS, 1)) < 0.6, rows, 1) for name, rows in evidence.items()}
    asked = np.column_stack([catalogue.ill, catalogue.outcome_mask("perforated")])

    def learnt_from(cases: int) -> KnowledgeBase:
        return induce(base, [count(draw_cases(world, cases, rng), catalogue, "drawn", "")])

    def answers(model: Model) -> Floats:
        return model.posteriors(catalogue.outcome_variable, evidence) @ asked

    truth = answers(build(learnt_from(LARGE), resamples=0).model)
    covered, widths = [], []
    for _cohort in range(cohorts):
        knowledge = build(learnt_from(size))
        low, high = interval_of(answers(knowledge.model), np.array([answers(each) for each in knowledge.resamples]))
        covered.append((low <= truth) & (truth <= high))
        widths.append(high - low)
    return np.mean(covered, axis=(0, 1)), np.mean(widths, axis=(0, 1))


if __name__ == "__main__":
    print("cases  covered: appendicitis, perforation  mean width: appendicitis, perforation")
    for size in (200, 1200):
        covered, widths = coverage(shipped_base(), size, cohorts=15)
        print(f"{size:5}  {covered[0]:.3f}, {covered[1]:.3f}  {widths[0]:.3f}, {widths[1]:.3f}")
