"""Findings and a knowledge version in, advice out. `briefing.brief` adds the explanation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import Action, Catalogue
from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge, PriorChoice
from knowledge.base.scale import Floats
from knowledge.base.settings import Prior
from knowledge.base.workup import DiagnosticTest
from knowledge.clinical import advice_json
from knowledge.clinical.cases import Cases, prior_weights
from knowledge.clinical.implications import Implied
from knowledge.clinical.pathway.cautions import Caution, Verdict, alarm_for, verdict_for
from knowledge.clinical.pathway.decision import Decisions, decide
from knowledge.clinical.pathway.rulings import Rulebook
from knowledge.clinical.uncertainty import spread
from knowledge.clinical.values import Reading, with_corrections

CHUNK = 20_000
"""Patients whose evidence is in memory at one time."""


@dataclass(frozen=True)
class Figures:
    """Where a guard allows no figure, the probabilities and costs are empty, and null in JSON."""

    probabilities: Mapping[str, float]
    appendicitis: float | None
    expected_costs: Mapping[str, float]


@dataclass(frozen=True)
class Advice(Figures):
    catalogue: Catalogue = field(repr=False, compare=False)
    readings: Mapping[str, Reading]
    verdict: Verdict
    test_costs: tuple[tuple[DiagnosticTest, float], ...]
    """Of each test that was weighed, with all that would follow it."""
    costs: str
    prior: Prior
    version: str
    interval: tuple[float, float] | None = None
    """Sampling uncertainty of `appendicitis`. None if the knowledge has no resamples."""
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    alternatives: tuple[Action, ...] = ()
    """What is advised within the intervals that has another disposition than the recommendation."""

    @property
    def action(self) -> Action | None:
        return self.verdict.action

    @property
    def recommendation(self) -> str | None:
        return self.action.name if self.action else None

    @property
    def next_test(self) -> str | None:
        return self.verdict.test.name if self.verdict.test else None

    @property
    def cautions(self) -> tuple[Caution, ...]:
        return self.verdict.cautions

    @property
    def withheld(self) -> tuple[str, ...]:
        return self.verdict.withheld

    @property
    def close_call(self) -> bool:
        return bool(self.alternatives)

    def to_json(self) -> dict[str, Any]:
        return {
            **advice_json.record(advice_json.FIGURES, self),
            **self.verdict.to_json(),
            "findings": {name: reading.to_json() for name, reading in self.readings.items()},
            **advice_json.record(advice_json.TERMS, self),
            **advice_json.record(advice_json.UNCERTAINTY if self.interval else (), self),
        }


@dataclass(frozen=True, eq=False)
class CaseAdvice(Decisions):
    """Advice for many patients, in columns. They hold numbers also where `figures` says that none may be shown."""

    knowledge: Knowledge
    cases: Cases
    matrix: CostMatrix
    prior: Prior
    probabilities: Floats
    signatures: Sequence[int]
    signature_index: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.choices)

    @property
    def costs(self) -> str:
        return self.matrix.name

    @property
    def version(self) -> str:
        return self.knowledge.version

    @cached_property
    def appendicitis(self) -> Floats:
        return self.probabilities @ self.knowledge.catalogue.ill

    @cached_property
    def figures(self) -> NDArray[np.bool_]:
        ruling = self.knowledge.derived(Rulebook).ruling
        return np.array([ruling(signature).figure for signature in self.signatures], dtype=bool)[self.signature_index]

    @property
    def recommendations(self) -> list[str | None]:
        names = (*self.knowledge.catalogue.action_names, None)
        return [names[choice] for choice in self.choices.tolist()]

    @property
    def next_tests(self) -> list[str | None]:
        names = (*(test.name for test in self.knowledge.base.tests), None)
        return [names[test] for test in self.tests.tolist()]

    @property
    def kinds(self) -> np.ndarray:
        """Of each recommendation's disposition. Empty without one."""
        return np.array([*self.knowledge.catalogue.kinds.values(), ""])[self.choices]

    def verdict_key(self, row: int) -> tuple[int, int, int]:
        """Rows with the same key have the same verdict, in any chunk of a table."""
        return self.signatures[self.signature_index[row]], int(self.choices[row]), int(self.tests[row])

    def figures_of(self, row: int) -> Figures:
        if not self.figures[row]:
            return Figures({}, None, {})
        catalogue = self.knowledge.catalogue
        return Figures(
            dict(zip(catalogue.outcome_names, self.probabilities[row].tolist(), strict=True)),
            self.appendicitis.item(row),
            dict(zip(catalogue.action_names, self.expected_costs[row].tolist(), strict=True)),
        )

    def advice(self, row: int, readings: Mapping[str, Reading] | None = None) -> Advice:
        """One patient's advice, without intervals. Pass `readings` to echo the values as they were typed."""
        catalogue, verdict = self.knowledge.catalogue, verdict_for(self.knowledge, *self.verdict_key(row))
        weighed = zip(self.knowledge.base.tests, self.test_costs[row].tolist(), strict=True)
        return Advice(
            **vars(self.figures_of(row)),
            catalogue=catalogue,
            readings=self.cases.readings(catalogue, row) if readings is None else readings,
            verdict=verdict,
            test_costs=tuple((test, cost) for test, cost in weighed if verdict.figure and cost < np.inf),
            costs=self.costs,
            prior=self.prior,
            version=self.version,
        )


@dataclass(frozen=True, eq=False)
class Consultation:
    """The advice with the steps that led to it, which its explanation builds on."""

    advice: Advice
    patient: Cases
    signature: int
    evidence: Mapping[str, Floats]
    """That on the outcome variable is the prior's."""
    implied: Mapping[str, Reading]


def advise(
    knowledge: Knowledge, readings: Mapping[str, Reading], costs: str | None = None, prior: PriorChoice = None
) -> Advice:
    """`costs` names one of the version's cost matrices; without it the default applies."""
    return consult(knowledge, readings, costs, prior).advice


def consult(
    knowledge: Knowledge, readings: Mapping[str, Reading], costs: str | None = None, prior: PriorChoice = None
) -> Consultation:
    base, catalogue, outcome = knowledge.base, knowledge.catalogue, knowledge.catalogue.outcome_variable
    implied = Implied(catalogue, Cases.from_readings(catalogue, [readings]))
    patient, matrix, chosen = implied.cases, base.cost_matrix(costs), base.prior_for(prior)
    batch = implied.evidence() | {outcome: prior_weights(base, np.array([chosen.prevalence]))}
    evidence = {variable: rows[0] for variable, rows in batch.items()}
    probabilities = knowledge.model.posterior(outcome, evidence)
    signatures, index = knowledge.derived(Rulebook).signatures.of(patient)
    found = spread(knowledge, evidence, probabilities)
    # The resamples ride along as further rows. A test's results keep the main fit's likelihoods in them.
    rows = np.vstack([probabilities, found.inside]) if found else probabilities[None]
    index = index.repeat(len(rows))
    decisions = decide(knowledge, matrix, signatures, index, rows, batch)
    decided = CaseAdvice(
        decisions.expected_costs,
        decisions.test_costs,
        decisions.choices,
        decisions.tests,
        knowledge,
        patient,
        matrix,
        chosen,
        rows,
        signatures,
        index,
    )
    advice = decided.advice(0, with_corrections(catalogue, readings))
    if found and advice.verdict.figure:
        *outcomes, appendicitis = zip(found.low.tolist(), found.high.tolist(), strict=True)
        advised = (catalogue.actions[choice] for choice in sorted(set(decided.choices.tolist())))
        alternatives = tuple(a for a in advised if advice.action and a.disposition != advice.action.disposition)
        intervals = dict(zip(catalogue.outcome_names, outcomes, strict=True))
        advice = replace(advice, interval=appendicitis, intervals=intervals, alternatives=alternatives)
    return Consultation(advice, patient, signatures[0], evidence, implied.readings(0))


def advise_cases(
    knowledge: Knowledge,
    cases: Cases,
    costs: str | None = None,
    prior: PriorChoice = None,
    *,
    own_priors: Floats | None = None,
) -> CaseAdvice:
    """`own_priors` gives each patient a prevalence of their own, in place of `prior`."""
    base, outcome = knowledge.base, knowledge.catalogue.outcome_variable
    matrix, chosen = base.cost_matrix(costs), base.prior_for(prior)
    implied = Implied(knowledge.catalogue, cases)
    signatures, index = knowledge.derived(Rulebook).signatures.of(implied.cases)
    prevalences = np.full(len(cases), chosen.prevalence) if own_priors is None else own_priors
    parts = []
    for start in range(0, max(len(cases), 1), CHUNK):
        rows = slice(start, start + CHUNK)
        evidence = implied.evidence(rows)
        evidence[outcome] = prior_weights(base, prevalences[rows])
        probabilities = knowledge.model.posteriors(outcome, evidence)
        decisions = decide(knowledge, matrix, signatures, index[rows], probabilities, evidence)
        parts.append((*vars(decisions).values(), probabilities))
    expected, test_costs, choices, tests, probabilities = map(np.concatenate, zip(*parts, strict=True))
    return CaseAdvice(
        expected, test_costs, choices, tests, knowledge, cases, matrix, chosen, probabilities, signatures, index
    )


def alarm(knowledge: Knowledge, readings: Mapping[str, Reading]) -> Verdict | None:
    """For findings of which others could not be read."""
    patient = Implied(knowledge.catalogue, Cases.from_readings(knowledge.catalogue, [readings])).cases
    signatures, _index = knowledge.derived(Rulebook).signatures.of(patient)
    return alarm_for(knowledge, signatures[0])
