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
    """Where following the advice has led. Both arrays have a row for each patient."""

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
    """Advise the patients, do each advised test, and advise them again, until no test is advised any more.

    `results` gives for each step what every test and examination would then find in every patient.
    """
    tests, rows = knowledge.base.tests, np.arange(len(cases))
    journeys = Journeys(np.full(len(cases), -1), np.zeros((len(cases), len(tests)), dtype=np.intp))
    for step in range(MOST_STEPS):
        advice = advise_cases(knowledge, cases, unavailable=unavailable, own_priors=priors[rows])
        journeys.choices[rows] = np.where(advice.tests < 0, advice.choices, -1)
        found = results(step)
        # Only the patients who are advised a test go on. `rows` are their places among those who set out.
        tested, tested_rows = [], []
        for index, test in enumerate(tests):
            own = np.flatnonzero(advice.tests == index)
            if not len(own):
                continue
            journeys.tests[rows[own], index] += 1
            # A test without findings of its own is the bedside examination, where the guards say what to examine.
            asked = dict.fromkeys(test.reveals, np.ones(len(own), dtype=bool)) or _to_examine(advice, own)
            after_waiting = awaiting_result(knowledge.base, test, cases.take(own))
            tested.append(_entering(after_waiting, found.take(rows[own]), asked))
            tested_rows.append(rows[own])
        if not tested:
            break
        cases, rows = replace(Cases.concatenate(tested), presumed=cases.presumed), np.concatenate(tested_rows)
    return journeys


def _to_examine(advice: CaseAdvice, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Return by finding which of these patients are to be examined for it."""
    asked = advice.statements.only([Kind.FINDING_TO_EXAMINE]).patients
    return {name: as_mask(patients, len(advice))[rows] for (_kind, name), patients in asked.items()}


def _entering(cases: Cases, found: Cases, asked: dict[str, np.ndarray]) -> Cases:
    """Return the patients with what was `found` entered. `asked` says by finding for which of them."""
    values, censored = dict(cases.values), dict(cases.censored)
    for name, rows in asked.items():
        if (result := found.values.get(name)) is None:
            continue
        before = values.get(name, np.nan if result.dtype.kind == "f" else -1)
        # A value that is already entered stays. If it is a range, the number at its end becomes the exact value.
        values[name] = np.where(rows & ~cases.examined(name), result, before).astype(result.dtype)
        if name in censored:
            censored[name] = censored[name] * ~rows
    return replace(cases, values=values, censored=censored)
