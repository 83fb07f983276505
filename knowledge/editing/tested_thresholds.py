"""Where the advice turns while tests are still on offer, which depends on the patient and on the tests' accuracy."""

from functools import partial

import numpy as np
from django.utils.translation import gettext as _

from knowledge.base.catalogue import HOME, OPERATE
from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.changes.describe import share
from knowledge.changes.thresholds import Threshold, thresholds_of
from knowledge.clinical.cases import Cases, batch_evidence
from knowledge.clinical.pathway.decision import decide
from knowledge.clinical.pathway.rulings import Rulebook
from knowledge.clinical.values import read_findings
from knowledge.errors import InputError

PATIENT = {"age": "25", "sex": "male", "pain_rlq": "yes", "guarding": "none", "rebound": "no", "leukocytes": "10"}
PATIENT |= {"pain_hours": "24", "temperature": "37.5", "migration": "no"}
"""No shipped guard decides for him."""


def with_tests_on_offer(knowledge: Knowledge, matrix: CostMatrix) -> list[str]:
    """In the order of `thresholds_of`. Empty if the site's findings cannot describe the patient, or a guard decides."""
    catalogue = knowledge.catalogue
    try:
        patient = Cases.from_readings(catalogue, [read_findings(catalogue, PATIENT)])
    except InputError:
        return []
    signatures, index = knowledge.derived(Rulebook).signatures.of(patient)
    ruling = knowledge.derived(Rulebook).ruling(signatures[0])
    if ruling.setters or not ruling.advisable:
        return []
    evidence, kinds = batch_evidence(catalogue, patient), np.array([*catalogue.kinds.values(), ""])

    def advised(threshold: Threshold, p: Floats) -> np.ndarray:
        rows = np.outer(p, catalogue.outcome_mask(threshold.ill)) + np.outer(
            1 - p, catalogue.outcome_mask(threshold.well)
        )
        choices = decide(knowledge, matrix, signatures, index.repeat(len(p)), rows, evidence).choices
        return np.asarray(kinds[choices] == (OPERATE if threshold.rising else HOME))

    found = (each.where(partial(advised, each)) for each in thresholds_of(knowledge.base))
    return [_("never") if each is None else share(each) for each in found]
