"""The patients of the speed benchmarks, whom the code was not tuned to."""

import numpy as np

from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.cases import Cases
from knowledge.clinical.checks.awkward_patients import awkward_patients
from knowledge.clinical.implications import without_contradictions
from knowledge.clinical.synthetic import draw_patients

GAPS = 0.1


def at_every_stage(knowledge: Knowledge, count: int, rng: np.random.Generator) -> Cases:
    """Return shuffled patients of all ages, before and after their scans.

    Half of them come from the model, with a tenth of their findings left out. The others are those that the laws are
    searched on, who meet every guard and have ranges such as “<10”.
    """
    typical = draw_patients(knowledge, count // 2, rng)
    for name in typical.values:
        typical = typical.blanked([name], rng.random(len(typical)) < GAPS)
    awkward, _results = awkward_patients(knowledge, count - len(typical), rng)
    for name, sides in awkward.censored.items():
        # No form or table accepts “<0”.
        scale, values = knowledge.catalogue.finding(name).scale, awkward.values[name]
        sides[(values <= scale.minimum) | (values >= scale.maximum)] = 0
    everyone = without_contradictions(knowledge.catalogue, Cases.concatenate([typical, awkward]))
    return everyone.take(rng.permutation(count))
