"""The probabilities at which the advice for the reference patient turns, with every guard and the look-ahead."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from knowledge.appendicitis.reference_patient import AGE, BY_SEX, FINDINGS, IMAGING, SEX
from knowledge.base.catalogue import Catalogue
from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.advice import Patient
from knowledge.clinical.cases import Cases
from knowledge.clinical.pathway.decision import Decisions
from knowledge.clinical.pathway.rulebook import Rulebook
from knowledge.clinical.pathway.turning_points import stretches
from knowledge.clinical.values import Reading, read_findings
from knowledge.errors import InputError

OLDEST = 100
LEAST = 0.001
"""Advice that holds only this close to 0 or 1 is left out, since no figure that is shown can tell it apart."""


class Step(NamedTuple):
    """The advice from this probability of the target on, by the names of its action and its test."""

    start: float
    action: str | None
    test: str | None


Course = tuple[Step, ...]
"""The steps of the advice as the probability rises. It is empty if the version cannot describe the patient."""
Courses = Mapping[tuple[int, str], tuple[Course, ...]]
"""By age in whole years and by sex, a course for each state of imaging."""


def common_readings(catalogue: Catalogue) -> dict[str, Reading]:
    """Return the reference patient's findings, without those that a site has removed or given other options."""
    each_alone = (_read(catalogue, {name: text}) or {} for name, text in FINDINGS.items())
    return {name: reading for readings in each_alone for name, reading in readings.items()}


def _read(catalogue: Catalogue, typed: Mapping[str, str]) -> dict[str, Reading] | None:
    try:
        return dict(read_findings(catalogue, typed))
    except InputError:
        return None


def reference_patient(knowledge: Knowledge, typed: Mapping[str, str]) -> Patient | None:
    """Return the reference patient with these further findings, or None if the version cannot read them."""
    catalogue = knowledge.catalogue
    if (own := _read(catalogue, typed)) is None:
        return None
    cases = Cases.from_readings(catalogue, [knowledge.derived(_common) | own])
    return Patient.of(knowledge, cases, knowledge.base.prior_for(), ())


def _common(knowledge: Knowledge) -> dict[str, Reading]:
    return common_readings(knowledge.catalogue)


def advice_between(
    knowledge: Knowledge, matrix: CostMatrix, patient: Patient, well: Floats, ill: Floats
) -> Callable[[Floats], Decisions]:
    """Return the patient's advice as the probabilities of the outcomes move from `well` at 0 to `ill` at 1."""
    return lambda p: patient.decide(knowledge, matrix, np.outer(1 - p, well) + np.outer(p, ill))


def course_of(knowledge: Knowledge, patient: Patient) -> Course:
    """Return the steps of this patient's advice as the probability of the target rises from 0 to 1.

    Within the target and outside it, the outcomes keep the proportions that this patient's findings give them.
    """
    base, catalogue = knowledge.base, knowledge.catalogue
    own = knowledge.model.posterior(catalogue.outcome_variable, patient.evidence).clip(1e-300)
    well, ill = (own * side / (own @ side) for side in (~catalogue.ill, catalogue.ill))
    advice = advice_between(knowledge, base.cost_matrix(), patient, well, ill)
    actions, tests = (None, *catalogue.action_names), (None, *(test.name for test in base.tests))

    def numbered(p: Floats) -> np.ndarray:
        """Return one integer for each pair of action and test. Both are positions, with -1 for none."""
        decided = advice(p)
        return (decided.choices + 1) * len(tests) + decided.tests + 1

    found = [each for each in stretches(numbered, refinements=2) if each.end > LEAST and each.start < 1 - LEAST]
    starts = [0.0, *(each.start for each in found[1:])]
    chosen = (divmod(each.choice, len(tests)) for each in found)
    return tuple(Step(start, actions[a], tests[t]) for start, (a, t) in zip(starts, chosen, strict=True))


def courses(knowledge: Knowledge) -> Courses:
    """Return the reference patient's courses at every age and for both sexes. `Knowledge.derived` caches them."""
    found: dict[tuple[int, str], tuple[Course, ...]] = {}
    for years in _alike_years(knowledge):
        for sex, also in BY_SEX.items():
            person = {AGE: str(years[0]), SEX: sex} | {n: text for n, text in also.items() if n in knowledge.catalogue}
            patients = (reference_patient(knowledge, person | scan) for scan in IMAGING.values())
            row = tuple(course_of(knowledge, patient) if patient else () for patient in patients)
            found |= {(year, sex): row for year in years if any(row)}
    return found


def _alike_years(knowledge: Knowledge) -> Iterator[list[int]]:
    """Yield the runs of ages that neither a band of the model nor any condition tells apart."""
    catalogue = knowledge.catalogue
    if AGE not in catalogue or not (scale := catalogue.finding(AGE).scale):
        return
    years = np.arange(math.ceil(scale.minimum), min(scale.ceiling, OLDEST) + 1, dtype=float)
    cases = Cases.from_readings(catalogue, [_read(catalogue, {AGE: f"{year:.0f}"}) or {} for year in years])
    truth = knowledge.derived(Rulebook).conditions.signatures_of(cases).truth
    turns = np.flatnonzero(np.diff(truth).any(axis=(0, 1)) | (np.diff(scale.band(years)) != 0)) + 1
    yield from (run.astype(int).tolist() for run in np.split(years, turns) if len(run))
