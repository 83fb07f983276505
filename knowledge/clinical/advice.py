"""Findings and a knowledge version in, advice out. `briefing.brief` adds the explanation."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import Action, Catalogue
from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.cases import Cases, batch_evidence, patient_evidence
from knowledge.clinical.cautions import Caution, cautions_for
from knowledge.clinical.decision import Restrictions, restrictions
from knowledge.clinical.uncertainty import spread
from knowledge.clinical.values import Reading, with_corrections

CHUNK = 20_000
"""Patients whose evidence is in memory at one time."""


@dataclass(frozen=True)
class Advice:
    catalogue: Catalogue = field(repr=False, compare=False)
    readings: Mapping[str, Reading]
    probabilities: Mapping[str, float]
    appendicitis: float
    expected_costs: Mapping[str, float]
    recommendation: str | None
    cautions: tuple[Caution, ...]
    withheld: tuple[str, ...]
    """The actions that a guard took off the list; all of them outside the model's scope."""
    costs: str
    version: str
    interval: tuple[float, float] | None = None
    """Sampling uncertainty of `appendicitis`. None if the knowledge has no resamples."""
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    alternatives: tuple[Action, ...] = ()
    """What is advised within the intervals that differs from the recommendation as home, stay and operate do."""

    @property
    def action(self) -> Action | None:
        return self.catalogue.action(self.recommendation) if self.recommendation else None

    @property
    def close_call(self) -> bool:
        return bool(self.alternatives)

    def to_json(self) -> dict[str, Any]:
        record: dict[str, Any] = {
            "probabilities": dict(self.probabilities),
            "appendicitis": self.appendicitis,
            "expected_costs": dict(self.expected_costs),
            "recommendation": self.recommendation,
            "cautions": [caution.to_json() for caution in self.cautions],
            "urgent": any(caution.urgent for caution in self.cautions),
            "withheld": list(self.withheld),
            "findings": {name: reading.to_json() for name, reading in self.readings.items()},
            "cost_matrix": self.costs,
            "knowledge": self.version,
        }
        if self.interval:
            intervals = {**self.intervals, "appendicitis": self.interval}
            record["intervals"] = {name: list(ends) for name, ends in intervals.items()}
            record["close_call"] = self.close_call
            record["alternatives"] = [action.name for action in self.alternatives]
        return record


@dataclass(frozen=True, eq=False)
class CaseAdvice:
    """Advice for many patients, in columns. Outcomes and actions are in the catalogue's order."""

    knowledge: Knowledge
    cases: Cases
    matrix: CostMatrix
    probabilities: Floats
    appendicitis: Floats
    expected_costs: Floats
    restrictions: Restrictions
    choices: NDArray[np.intp]
    """The index of each recommended action, or -1."""

    def __len__(self) -> int:
        return len(self.choices)

    @property
    def recommendations(self) -> list[str | None]:
        names = (*self.knowledge.catalogue.action_names, None)
        return [names[choice] for choice in self.choices.tolist()]

    def advice(self, row: int, readings: Mapping[str, Reading] | None = None) -> Advice:
        """One patient's advice, without intervals. Pass `readings` to echo the values as they were typed."""
        base, catalogue = self.knowledge.base, self.knowledge.catalogue
        actions = catalogue.action_names
        if readings is None:
            readings = self.cases.readings(catalogue, row)
        recommendation = actions[self.choices[row]] if self.choices[row] >= 0 else None
        allowed = self.restrictions.allowed[row].tolist()
        return Advice(
            catalogue=catalogue,
            readings=readings,
            probabilities=dict(zip(catalogue.outcome_names, self.probabilities[row].tolist(), strict=True)),
            appendicitis=float(self.appendicitis[row]),
            expected_costs=dict(zip(actions, self.expected_costs[row].tolist(), strict=True)),
            recommendation=recommendation,
            cautions=cautions_for(base, self.restrictions, row, readings, recommendation),
            withheld=tuple(action for action, free in zip(actions, allowed, strict=True) if not free),
            costs=self.matrix.name,
            version=self.knowledge.version,
        )


@dataclass(frozen=True, eq=False)
class Consultation:
    """The advice with the steps that led to it, which its explanation builds on."""

    advice: Advice
    patient: Cases
    restrictions: Restrictions
    evidence: Mapping[str, Floats]


def advise(knowledge: Knowledge, readings: Mapping[str, Reading], costs: str | None = None) -> Advice:
    """`costs` names one of the version's cost matrices; without it the default applies."""
    return consult(knowledge, readings, costs).advice


def consult(knowledge: Knowledge, readings: Mapping[str, Reading], costs: str | None = None) -> Consultation:
    catalogue = knowledge.catalogue
    patient = Cases.from_readings(catalogue, [readings])
    evidence = patient_evidence(catalogue, patient)
    probabilities = knowledge.model.posterior(catalogue.outcome_variable, evidence)
    decided = _decide(knowledge, patient, probabilities[None], knowledge.base.cost_matrix(costs))
    advice = _with_uncertainty(decided.advice(0, with_corrections(catalogue, readings)), decided, evidence)
    return Consultation(advice, patient, decided.restrictions, evidence)


def advise_cases(knowledge: Knowledge, cases: Cases, costs: str | None = None) -> CaseAdvice:
    matrix = knowledge.base.cost_matrix(costs)
    catalogue = knowledge.catalogue
    probabilities = np.empty((len(cases), len(catalogue.outcomes)))
    for start in range(0, len(cases), CHUNK):
        rows = slice(start, start + CHUNK)
        evidence = batch_evidence(catalogue, cases if len(cases) <= CHUNK else cases.take(rows))
        probabilities[rows] = knowledge.model.posteriors(catalogue.outcome_variable, evidence)
    return _decide(knowledge, cases, probabilities, matrix)


def _decide(knowledge: Knowledge, cases: Cases, probabilities: Floats, matrix: CostMatrix) -> CaseAdvice:
    catalogue = knowledge.catalogue
    expected = probabilities @ matrix.table(catalogue).T
    limits = restrictions(knowledge.base, cases)
    appendicitis = probabilities @ catalogue.ill
    return CaseAdvice(knowledge, cases, matrix, probabilities, appendicitis, expected, limits, limits.choose(expected))


def _with_uncertainty(advice: Advice, decided: CaseAdvice, evidence: Mapping[str, Floats]) -> Advice:
    found = spread(decided.knowledge, evidence, decided.probabilities[0])
    if found is None:
        return advice
    catalogue = advice.catalogue
    *outcomes, appendicitis = zip(found.low.tolist(), found.high.tolist(), strict=True)
    alternatives: tuple[Action, ...] = ()
    if action := advice.action:
        choices = decided.restrictions.cheapest(found.inside @ decided.matrix.table(catalogue).T)
        advised = (catalogue.actions[choice] for choice in sorted(set(choices.tolist())))
        alternatives = tuple(other for other in advised if other.disposition != action.disposition)
    intervals = dict(zip(catalogue.outcome_names, outcomes, strict=True))
    return replace(advice, interval=appendicitis, intervals=intervals, alternatives=alternatives)
