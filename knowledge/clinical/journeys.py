"""Following the advice to its end, for patients whose every result is known beforehand."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.advice import CaseAdvice, advise_cases
from knowledge.clinical.cases import Cases
from knowledge.clinical.matching.patient_sets import as_mask
from knowledge.clinical.pathway.elapsed import awaiting_result
from knowledge.clinical.pathway.statements import Kind

MOST_STEPS = 20


@dataclass(frozen=True, eq=False)
class Journeys:
    """A row for each patient."""

    choices: NDArray[np.intp]
    """The last advice, as the index of an action. -1 without any, and where tests were still asked for."""
    tests: NDArray[np.intp]
    """For each test, how often it was done."""


def follow(
    knowledge: Knowledge,
    cases: Cases,
    results: Callable[[int], Cases],
    priors: Floats,
    unavailable: Collection[str] = (),
) -> Journeys:
    """`results` gives for each step what every test and examination would then find in every patient."""
    tests, rows = knowledge.base.tests, np.arange(len(cases))
    journeys = Journeys(np.full(len(cases), -1), np.zeros((len(cases), len(tests)), dtype=np.intp))
    for step in range(MOST_STEPS):
        advice = advise_cases(knowledge, cases, unavailable=unavailable, own_priors=priors[rows])
        journeys.choices[rows] = np.where(advice.tests < 0, advice.choices, -1)
        found, parts, places = results(step), [], []
        for index, test in enumerate(tests):
            if len(own := np.flatnonzero(advice.tests == index)):
                journeys.tests[rows[own], index] += 1
                asked = dict.fromkeys(test.reveals, np.ones(len(own), dtype=bool)) or _to_examine(advice, own)
                waited = awaiting_result(knowledge.base, test, cases.take(own))
                parts.append(_entering(waited, found.take(rows[own]), asked))
                places.append(rows[own])
        if not parts:
            break
        cases, rows = replace(Cases.concatenate(parts), presumed=cases.presumed), np.concatenate(places)
    return journeys


def _to_examine(advice: CaseAdvice, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Return by finding which of these patients are to be examined for it."""
    asked = advice.statements.only([Kind.FINDING_TO_EXAMINE]).patients
    return {name: as_mask(patients, len(advice))[rows] for (_kind, name), patients in asked.items()}


def _entering(cases: Cases, found: Cases, asked: dict[str, np.ndarray]) -> Cases:
    values, censored = dict(cases.values), dict(cases.censored)
    for name, rows in asked.items():
        if (result := found.values.get(name)) is None:
            continue
        before = values.get(name, np.nan if result.dtype.kind == "f" else -1)
        # A range gives way to the number at its end, which is one that it allows.
        values[name] = np.where(rows & ~cases.examined(name), result, before).astype(result.dtype)
        if name in censored:
            censored[name] = censored[name] * ~rows
    return replace(cases, values=values, censored=censored)
