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
"""For a draft. `benchmarks/laws.py` searches many more."""


@dataclass(frozen=True)
class Breaches:
    law: Law
    count: int
    """Of the patients, each counted once in however many settings they break it."""
    total: int
    smallest: Trial | None
    """One of them, without every finding that the breach does not need."""
    patients: tuple[Trial, ...]
    """All of them, in each setting in which they break it."""


def priors_of(base: KnowledgeBase) -> list[Prior]:
    return [base.prior_for(setting.name) for setting in base.settings] or [base.prior_for()]


def search_draft(knowledge: Knowledge, progress: Callable[[float], None] | None = None) -> tuple[Breaches, ...]:
    weighed = tuple(knowledge.base.cost_matrix().tests)
    return search(knowledge, PATIENTS, [(), (), weighed[1:-1], weighed], progress=progress)


def search(
    knowledge: Knowledge,
    n: int,
    shortages: Sequence[tuple[str, ...]],
    seed: int = 0,
    progress: Callable[[float], None] | None = None,
) -> tuple[Breaches, ...]:
    """The patients are dealt out over the `shortages`, each of which names the tests that cannot be had."""
    cases, results = awkward_patients(knowledge, n, np.random.default_rng(seed))
    everyone = Trial(knowledge, cases, results, np.zeros(n), np.arange(n) // len(shortages))
    prevalences = np.unique([prior.prevalence for prior in priors_of(knowledge.base)])
    laws = knowledge.base.laws.laws
    broken, examples = {law.name: np.zeros(n, dtype=bool) for law in laws}, {}
    patients: dict[str, list[Trial]] = {law.name: [] for law in laws}
    for place, unavailable in enumerate(distinct := dict.fromkeys(shortages)):
        own = np.flatnonzero(np.array([each == unavailable for each in shortages])[np.arange(n) % len(shortages)])
        rows = own.repeat(len(prevalences))
        trial = replace(everyone.take(rows), priors=np.tile(prevalences, len(own)), unavailable=unavailable)
        for done, law in enumerate(laws if len(rows) else ()):
            if progress:
                progress((place + done / len(laws)) / len(distinct))
            found = np.flatnonzero(trial.breaches(law))
            broken[law.name][rows[found]] = True
            patients[law.name] += [trial.take(found)] if len(found) else []
            if len(found) and law.name not in examples:
                entered = np.sum([trial.cases.examined(name)[found] for name in trial.cases.values], axis=0)
                examples[law.name] = shrunk(trial.take(found[[entered.argmin()]]), partial(Trial.breaches, law=law))
    return tuple(
        Breaches(law, int(broken[law.name].sum()), n, examples.get(law.name), tuple(patients[law.name])) for law in laws
    )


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
    """Runs of findings, the longest first, so that few rounds are needed."""
    length = len(names)
    while length := length // 2:
        yield from (names[start : start + length] for start in range(0, len(names), length))
    if len(names) == 1:
        yield names
