"""The search for patients who break a law, in every setting, and for the smallest of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.base.laws import Law
from knowledge.base.settings import Prior
from knowledge.clinical.checks.awkward_patients import awkward_patients
from knowledge.clinical.checks.law_breaches import Trial

PATIENTS = 2000
"""How many patients are searched for a draft. `benchmarks/laws.py` searches many more."""


@dataclass(frozen=True)
class Breaches:
    law: Law
    count: int
    """How many patients break the law. Each counts once, in however many settings they break it."""
    total: int
    smallest: Trial | None
    """One of them, without every finding that the breach does not need."""
    patients: tuple[Trial, ...]
    """All of them, in each setting in which they break it."""


def priors_of(base: KnowledgeBase) -> list[Prior]:
    return [base.prior_for(setting.name) for setting in base.settings] or [base.prior_for()]


def search_draft(knowledge: Knowledge, progress: Callable[[float], None] | None = None) -> tuple[Breaches, ...]:
    """Search with every test available for half of the patients.

    A quarter can have only the first and the last of the cost matrix's tests, and a quarter none of them.
    """
    weighed = tuple(knowledge.base.cost_matrix().tests)
    return search(knowledge, PATIENTS, [(), (), weighed[1:-1], weighed], progress=progress)


def search(
    knowledge: Knowledge,
    n: int,
    shortages: Sequence[tuple[str, ...]],
    seed: int = 0,
    progress: Callable[[float], None] | None = None,
) -> tuple[Breaches, ...]:
    """Return the breaches of each law among `n` seeded patients, each of whom is tried at every setting's prior.

    Each of the `shortages` names tests that cannot be had. The patients are dealt out over them in turn.
    """
    cases, results = awkward_patients(knowledge, n, np.random.default_rng(seed))
    everyone = Trial(knowledge, cases, results, np.zeros(n), np.arange(n) // len(shortages))
    prevalences = np.unique([prior.prevalence for prior in priors_of(knowledge.base)])
    laws = knowledge.base.laws.laws
    broken = {law.name: np.zeros(n, dtype=bool) for law in laws}
    examples: dict[str, Trial] = {}
    patients: dict[str, list[Trial]] = {law.name: [] for law in laws}
    shortage_by_patient = np.arange(n) % len(shortages)
    distinct = dict.fromkeys(shortages)
    for place, unavailable in enumerate(distinct):
        is_this_shortage = np.array([each == unavailable for each in shortages])
        own = np.flatnonzero(is_this_shortage[shortage_by_patient])
        rows = own.repeat(len(prevalences))
        if not len(rows):
            continue
        trial = replace(everyone.take(rows), priors=np.tile(prevalences, len(own)), unavailable=unavailable)
        for done, law in enumerate(laws):
            if progress:
                progress((place + done / len(laws)) / len(distinct))
            found = np.flatnonzero(trial.breaches(law))
            if not len(found):
                continue
            broken[law.name][rows[found]] = True
            patients[law.name].append(trial.take(found))
            if law.name not in examples:
                examples[law.name] = _smallest(trial, found, law)
    return tuple(
        Breaches(law, int(broken[law.name].sum()), n, examples.get(law.name), tuple(patients[law.name])) for law in laws
    )


def _smallest(trial: Trial, rows: np.ndarray, law: Law) -> Trial:
    """Return the patient of these rows who has the fewest findings, without those that the breach does not need."""
    entered = np.sum([trial.cases.examined(name)[rows] for name in trial.cases.values], axis=0)
    return shrunk(trial.take(rows[[entered.argmin()]]), partial(Trial.breaches, law=law))


def shrunk(patient: Trial, breaks: Callable[[Trial], np.ndarray]) -> Trial:
    """Leave findings out for as long as `breaks` holds for the patient."""
    while names := [name for name in patient.cases.values if patient.cases.examined(name)[0]]:
        omissions = list(_omissions(names))
        variants = patient.take(np.zeros(len(omissions), dtype=np.intp))
        cases = variants.cases
        for name in names:
            cases = cases.blanked([name], np.array([name in omitted for omitted in omissions]))
        variants = replace(variants, cases=cases)
        if not len(still := np.flatnonzero(breaks(variants))):
            break
        patient = variants.take(still[:1])
    return patient


def _omissions(names: list[str]) -> Iterator[list[str]]:
    """Yield runs of findings to leave out, the longest first, so that few rounds are needed."""
    length = len(names)
    while length := length // 2:
        yield from (names[start : start + length] for start in range(0, len(names), length))
    if len(names) == 1:
        yield names
