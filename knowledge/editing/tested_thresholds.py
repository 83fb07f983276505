"""Where the advice turns while tests are still on offer, which depends on the patient and on the tests' accuracy."""

from functools import partial

import numpy as np
from django.utils.translation import gettext as _

from knowledge.appendicitis.reference_patient import YOUNG_MAN
from knowledge.base.catalogue import HOME, OPERATE
from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.changes.describe import share
from knowledge.changes.thresholds import Threshold, thresholds_of
from knowledge.synopsis.turning_advice import advice_between, reference_patient


def with_tests_on_offer(knowledge: Knowledge, matrix: CostMatrix) -> list[str]:
    """In the order of `thresholds_of`. Empty if the site's findings cannot describe the patient, or a guard decides."""
    catalogue = knowledge.catalogue
    if (patient := reference_patient(knowledge, YOUNG_MAN)) is None:
        return []
    if patient.rulings.set_by_guard or not patient.rulings.advisable:
        return []
    kinds = np.array([*catalogue.kinds.values(), ""])

    def advised(threshold: Threshold, p: Floats) -> np.ndarray:
        well, ill = (catalogue.outcome_mask(name) for name in (threshold.well, threshold.ill))
        choices = advice_between(knowledge, matrix, patient, well, ill)(p).choices
        return np.asarray(kinds[choices] == (OPERATE if threshold.rising else HOME))

    found = (each.where(partial(advised, each)) for each in thresholds_of(knowledge.base))
    return [_("never") if each is None else share(each) for each in found]
