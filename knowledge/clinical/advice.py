"""Findings and a knowledge version in, advice out. `briefing.brief` adds the explanation."""

from collections.abc import Collection, Mapping, Sequence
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
from knowledge.clinical.pathway.decision import Decisions, decide, discounted
from knowledge.clinical.pathway.rulings import Rulebook
from knowledge.clinical.pathway.verdicts import Caution, Choice, Verdict, alarm_for, verdict_for
from knowledge.clinical.ranking import Ranker, Ranking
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
    unavailable: tuple[str, ...]
    """The tests that the caller said cannot be had now."""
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
    unavailable: tuple[str, ...]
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

    @cached_property
    def kinds(self) -> np.ndarray:
        """Of each recommendation's disposition. Empty without one."""
        return np.array([*self.knowledge.catalogue.kinds.values(), ""])[self.choices]

    @cached_property
    def settled(self) -> list[Choice]:
        """For each row, all that its figures contribute to its verdict."""
        limits = np.unique([0, *(end for g in self.knowledge.base.guards for end in (g.risk_from, g.risk_below % 1))])
        risks = limits[np.searchsorted(limits, self.complication, side="right") - 1]
        preferred = np.where(self.deferred < 0, self.choices, self.deferred)
        paid = np.where(preferred < 0, np.inf, self.expected_costs[np.arange(len(self)), preferred])
        cheaper = np.packbits(self.expected_costs <= paid[:, None], axis=1, bitorder="little")
        masks = [int.from_bytes(row, "little") for row in cheaper.view(f"V{cheaper.shape[1]}").ravel().tolist()]
        columns = self.choices.tolist(), self.tests.tolist(), self.deferred.tolist(), masks, risks.tolist()
        return list(map(Choice, *columns))

    @property
    def complication(self) -> Floats:
        catalogue = self.knowledge.catalogue
        return self.probabilities @ catalogue.outcome_mask(catalogue.complication)

    @cached_property
    def rankings(self) -> list[Ranking]:
        """For each of `cases`, its differential."""
        cases = Implied(self.knowledge.catalogue, self.cases).cases
        return list(map(tuple, self.knowledge.derived(Ranker).rank(cases).tolist()))

    def signature(self, row: int) -> int:
        return self.signatures[self.signature_index[row]]

    def verdict(self, row: int) -> Verdict:
        """It has no differential yet, which takes a second model."""
        return verdict_for(self.knowledge, self.signature(row), self.settled[row])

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
        catalogue, candidates = self.knowledge.catalogue, self.knowledge.derived(Ranker).candidates(self.rankings[row])
        verdict = self.verdict(row).with_differential(candidates)
        weighed = zip(self.knowledge.base.tests, self.test_costs[row].tolist(), strict=True)
        return Advice(
            **vars(self.figures_of(row)),
            catalogue=catalogue,
            readings=self.cases.readings(catalogue, row) if readings is None else readings,
            verdict=verdict,
            test_costs=tuple((test, cost) for test, cost in weighed if verdict.figure and cost < np.inf),
            costs=self.costs,
            prior=self.prior,
            unavailable=self.unavailable,
            version=self.version,
        )


@dataclass(frozen=True, eq=False)
class Patient:
    """One patient as the guards and the model see them."""

    entered: Cases
    cases: Cases
    """With what the findings imply."""
    implied: Mapping[str, Reading]
    signature: int
    undiscounted: Mapping[str, Floats]
    evidence: Mapping[str, Floats]
    """A row of weights for each variable. That on the outcome variable is the prior's."""

    @classmethod
    def of(cls, knowledge: Knowledge, entered: Cases, prior: Prior, unavailable: Collection[str]) -> "Patient":
        implied = Implied(knowledge.catalogue, entered)
        signatures, index = knowledge.derived(Rulebook).signatures.of(implied.cases, unavailable)
        batch = implied.evidence()
        batch[knowledge.catalogue.outcome_variable] = prior_weights(knowledge.base, np.array([prior.prevalence]))
        undiscounted, evidence = (
            {variable: rows[0] for variable, rows in each.items()}
            for each in (batch, discounted(knowledge, signatures, index, batch))
        )
        return cls(entered, implied.cases, implied.readings(0), signatures[0], undiscounted, evidence)

    def decide(self, knowledge: Knowledge, matrix: CostMatrix, probabilities: Floats) -> Decisions:
        """Return the advice that these findings would get at each row of probabilities."""
        batch = {variable: weights[None] for variable, weights in self.evidence.items()}
        return decide(knowledge, matrix, [self.signature], np.zeros(len(probabilities), np.intp), probabilities, batch)


@dataclass(frozen=True, eq=False)
class Consultation:
    """The advice with the patient that it was given for, whom its explanation builds on."""

    advice: Advice
    patient: Patient


def advise(
    knowledge: Knowledge,
    readings: Mapping[str, Reading],
    costs: str | None = None,
    prior: PriorChoice = None,
    *,
    unavailable: Collection[str] = (),
) -> Advice:
    """`costs` names one of the version's cost matrices, and `unavailable` the tests that cannot be had now."""
    return consult(knowledge, readings, costs, prior, unavailable=unavailable).advice


def consult(
    knowledge: Knowledge,
    readings: Mapping[str, Reading],
    costs: str | None = None,
    prior: PriorChoice = None,
    *,
    unavailable: Collection[str] = (),
) -> Consultation:
    base, catalogue = knowledge.base, knowledge.catalogue
    matrix, chosen, lacking = base.cost_matrix(costs), base.prior_for(prior), base.unavailable(unavailable)
    patient = Patient.of(knowledge, Cases.from_readings(catalogue, [readings]), chosen, lacking)
    probabilities = knowledge.model.posterior(catalogue.outcome_variable, patient.evidence)
    found = spread(knowledge, patient.evidence, probabilities)
    # The resamples ride along as further rows. A test's results keep the main fit's likelihoods in them.
    rows = np.vstack([probabilities, found.inside]) if found else probabilities[None]
    decided = CaseAdvice(
        **vars(patient.decide(knowledge, matrix, rows)),
        knowledge=knowledge,
        cases=patient.cases,
        matrix=matrix,
        prior=chosen,
        unavailable=lacking,
        probabilities=rows,
        signatures=[patient.signature],
        signature_index=np.zeros(len(rows), np.intp),
    )
    advice = decided.advice(0, with_corrections(catalogue, readings))
    if found and advice.verdict.figure:
        *outcomes, appendicitis = zip(found.low.tolist(), found.high.tolist(), strict=True)
        advised = (catalogue.actions[choice] for choice in sorted(set(decided.choices.tolist())))
        alternatives = tuple(a for a in advised if advice.action and a.disposition != advice.action.disposition)
        intervals = dict(zip(catalogue.outcome_names, outcomes, strict=True))
        advice = replace(advice, interval=appendicitis, intervals=intervals, alternatives=alternatives)
    return Consultation(advice, patient)


def advise_cases(
    knowledge: Knowledge,
    cases: Cases,
    costs: str | None = None,
    prior: PriorChoice = None,
    *,
    unavailable: Collection[str] = (),
    own_priors: Floats | None = None,
) -> CaseAdvice:
    """`own_priors` gives each patient a prevalence of their own, in place of `prior`."""
    base, outcome = knowledge.base, knowledge.catalogue.outcome_variable
    matrix, chosen, lacking = base.cost_matrix(costs), base.prior_for(prior), base.unavailable(unavailable)
    implied = Implied(knowledge.catalogue, cases)
    signatures, index = knowledge.derived(Rulebook).signatures.of(implied.cases, lacking)
    prevalences = np.full(len(cases), chosen.prevalence) if own_priors is None else own_priors
    parts = []
    for start in range(0, max(len(cases), 1), CHUNK):
        rows = slice(start, start + CHUNK)
        evidence = discounted(knowledge, signatures, index[rows], implied.evidence(rows))
        evidence[outcome] = prior_weights(base, prevalences[rows])
        probabilities = knowledge.model.posteriors(outcome, evidence)
        decisions = decide(knowledge, matrix, signatures, index[rows], probabilities, evidence)
        parts.append((*vars(decisions).values(), probabilities))
    expected, test_costs, choices, tests, deferred, probabilities = map(np.concatenate, zip(*parts, strict=True))
    decided = expected, test_costs, choices, tests, deferred
    return CaseAdvice(*decided, knowledge, cases, matrix, chosen, lacking, probabilities, signatures, index)


def alarm(knowledge: Knowledge, readings: Mapping[str, Reading]) -> Verdict | None:
    """For findings of which others could not be read."""
    patient = Implied(knowledge.catalogue, Cases.from_readings(knowledge.catalogue, [readings])).cases
    signatures, _index = knowledge.derived(Rulebook).signatures.of(patient)
    return alarm_for(knowledge, signatures[0])
