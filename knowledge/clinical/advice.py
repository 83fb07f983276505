"""The advice for one patient or for many, from their findings and a version. `briefing.brief` explains it."""

from collections.abc import Collection, Mapping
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
from knowledge.clinical.matching.patient_sets import as_mask, as_sets
from knowledge.clinical.pathway.decision import Decisions, decide, discounted
from knowledge.clinical.pathway.rulebook import Rulebook
from knowledge.clinical.pathway.rulings import Rulings
from knowledge.clinical.pathway.statements import Statements, alarms, must_not_miss, statements_on
from knowledge.clinical.pathway.verdicts import Caution, Verdict, verdict_of
from knowledge.clinical.ranking import Ranker
from knowledge.clinical.uncertainty import Spread, spread
from knowledge.clinical.values import Reading, with_corrections

CHUNK = 20_000
"""How many patients have their evidence in memory at one time."""


@dataclass(frozen=True)
class Figures:
    """The numbers of the advice.

    Where a guard allows no figure, the probabilities and costs are empty, and null in JSON.
    """

    probabilities: Mapping[str, float]
    appendicitis: float | None
    expected_costs: Mapping[str, float]


@dataclass(frozen=True)
class Advice(Figures):
    catalogue: Catalogue = field(repr=False, compare=False)
    readings: Mapping[str, Reading]
    verdict: Verdict
    test_costs: tuple[tuple[DiagnosticTest, float], ...]
    """Each test that was weighed, with its expected cost. That includes all that would follow the test."""
    costs: str
    """The name of the cost matrix."""
    prior: Prior
    unavailable: tuple[str, ...]
    """The tests that the caller said cannot be had now."""
    version: str
    interval: tuple[float, float] | None = None
    """Sampling uncertainty of `appendicitis`. None if the knowledge has no resamples."""
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    alternatives: tuple[Action, ...] = ()
    """The actions that would be advised somewhere within the intervals, and that have another disposition."""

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
    implied: Cases
    """The cases with what their findings imply."""
    rulings: Rulings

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
        """For each patient, whether the guards allow the probabilities and costs to be shown."""
        return as_mask(self.rulings.with_figure, len(self))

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
        """For each patient, the kind of the recommendation's disposition, or "" if there is no recommendation."""
        return np.array([*self.knowledge.catalogue.kinds.values(), ""])[self.choices]

    @property
    def complication(self) -> Floats:
        """Each patient's probability of the complication."""
        catalogue = self.knowledge.catalogue
        return self.probabilities @ catalogue.outcome_mask(catalogue.complication)

    @cached_property
    def rankings(self) -> NDArray[np.int8]:
        """Each patient's differential, as a row that `Ranker.candidates` reads."""
        return self.knowledge.derived(Ranker).rank(self.implied)

    @cached_property
    def statements(self) -> Statements:
        """What the verdicts say, without the other causes. Those are worked out apart, as they need a second model."""
        return statements_on(self.rulings, self, self.complication)

    @cached_property
    def dangerous_causes(self) -> Statements:
        """The statements on the causes that must not be missed."""
        diseases = [disease.name for disease in self.knowledge.base.differential.diseases]
        is_ranked = self.knowledge.derived(Ranker).listed(self.rankings)
        return must_not_miss(self.rulings, self.statements, dict(zip(diseases, as_sets(is_ranked), strict=True)))

    def verdict(self, row: int) -> Verdict:
        candidates = self.knowledge.derived(Ranker).candidates(self.rankings[row].tolist())
        return verdict_of(self.knowledge, self.statements.of(row) + self.dangerous_causes.of(row), candidates)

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
        catalogue, verdict = self.knowledge.catalogue, self.verdict(row)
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
    """The entered findings, together with those that they imply."""
    implied: Mapping[str, Reading]
    """By finding that is not entered, the options that the entered findings leave for it."""
    rulings: Rulings
    undiscounted: Mapping[str, Floats]
    """The evidence before any guard has lessened the weight of a result."""
    evidence: Mapping[str, Floats]
    """By variable, a weight for each of its states. The weights on the outcome variable apply the chosen prior."""

    @classmethod
    def of(cls, knowledge: Knowledge, entered: Cases, prior: Prior, unavailable: Collection[str]) -> "Patient":
        implied = Implied(knowledge.catalogue, entered)
        rulings = rule_on(knowledge, implied.cases, unavailable)
        batch = implied.evidence()
        batch[knowledge.catalogue.outcome_variable] = prior_weights(knowledge.base, np.array([prior.prevalence]))
        undiscounted = {variable: rows[0] for variable, rows in batch.items()}
        evidence = {variable: rows[0] for variable, rows in discounted(rulings, batch).items()}
        return cls(entered, implied.cases, implied.readings(0), rulings, undiscounted, evidence)

    def decide(self, knowledge: Knowledge, matrix: CostMatrix, probabilities: Floats) -> Decisions:
        """Return the advice that these findings would get at each row of probabilities."""
        batch = {variable: weights[None] for variable, weights in self.evidence.items()}
        return decide(knowledge, matrix, self.rulings, probabilities, batch)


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
    """Return one patient's advice.

    `costs` names one of the version's cost matrices, and `unavailable` the tests that cannot be had now.
    """
    return consult(knowledge, readings, costs, prior, unavailable=unavailable).advice


def consult(
    knowledge: Knowledge,
    readings: Mapping[str, Reading],
    costs: str | None = None,
    prior: PriorChoice = None,
    *,
    unavailable: Collection[str] = (),
) -> Consultation:
    """Return the same advice as `advise`, together with the patient as the guards and the model saw them."""
    base, catalogue = knowledge.base, knowledge.catalogue
    matrix, chosen, lacking = base.cost_matrix(costs), base.prior_for(prior), base.unavailable(unavailable)
    patient = Patient.of(knowledge, Cases.from_readings(catalogue, [readings]), chosen, lacking)
    probabilities = knowledge.model.posterior(catalogue.outcome_variable, patient.evidence)
    uncertainty = spread(knowledge, patient.evidence, probabilities)
    # The first row is the main fit's, and the others are the resamples', so that one call decides for all of them.
    # In every row, the likelihoods of a test's results are those of the main fit.
    rows = np.vstack([probabilities, uncertainty.inside]) if uncertainty else probabilities[None]
    decided = patient.decide(knowledge, matrix, rows)
    of_main_fit = CaseAdvice(
        **{name: column[:1] for name, column in vars(decided).items()},
        knowledge=knowledge,
        cases=patient.entered,
        matrix=matrix,
        prior=chosen,
        unavailable=lacking,
        probabilities=rows[:1],
        implied=patient.cases,
        rulings=patient.rulings,
    )
    advice = of_main_fit.advice(0, with_corrections(catalogue, readings))
    if uncertainty and advice.verdict.figure:
        advice = _with_uncertainty(advice, uncertainty, decided)
    return Consultation(advice, patient)


def _with_uncertainty(advice: Advice, uncertainty: Spread, decided: Decisions) -> Advice:
    """Return the advice with its intervals, and with the alternatives that were `decided` for the resamples."""
    catalogue, action = advice.catalogue, advice.action
    *of_outcomes, of_appendicitis = zip(uncertainty.low.tolist(), uncertainty.high.tolist(), strict=True)
    intervals = dict(zip(catalogue.outcome_names, of_outcomes, strict=True))
    ever_advised = (catalogue.actions[choice] for choice in sorted(set(decided.choices.tolist())))
    alternatives = tuple(other for other in ever_advised if action and other.disposition != action.disposition)
    return replace(advice, interval=of_appendicitis, intervals=intervals, alternatives=alternatives)


def advise_cases(
    knowledge: Knowledge,
    cases: Cases,
    costs: str | None = None,
    prior: PriorChoice = None,
    *,
    unavailable: Collection[str] = (),
    own_priors: Floats | None = None,
) -> CaseAdvice:
    """Return the advice for many patients, without intervals.

    `own_priors` gives each patient a prevalence of their own, in place of `prior`.
    """
    base, outcome = knowledge.base, knowledge.catalogue.outcome_variable
    matrix, chosen, lacking = base.cost_matrix(costs), base.prior_for(prior), base.unavailable(unavailable)
    implied = Implied(knowledge.catalogue, cases)
    rulings = rule_on(knowledge, implied.cases, lacking)
    prevalences = np.full(len(cases), chosen.prevalence) if own_priors is None else own_priors
    chunks = []
    for start in range(0, max(len(cases), 1), CHUNK):
        rows = slice(start, start + CHUNK)
        own_rulings = rulings if len(cases) <= CHUNK else rule_on(knowledge, implied.cases.take(rows), lacking)
        evidence = discounted(own_rulings, implied.evidence(rows))
        evidence[outcome] = prior_weights(base, prevalences[rows])
        probabilities = knowledge.model.posteriors(outcome, evidence)
        decisions = decide(knowledge, matrix, own_rulings, probabilities, evidence)
        chunks.append(vars(decisions) | {"probabilities": probabilities})
    columns: dict[str, Any] = {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
    return CaseAdvice(
        **columns,
        knowledge=knowledge,
        cases=cases,
        matrix=matrix,
        prior=chosen,
        unavailable=lacking,
        implied=implied.cases,
        rulings=rulings,
    )


def rule_on(knowledge: Knowledge, cases: Cases, unavailable: Collection[str] = ()) -> Rulings:
    """Return the guards' rulings on these patients. `cases` must already hold what their findings imply."""
    rulebook = knowledge.derived(Rulebook)
    return Rulings(rulebook, rulebook.conditions.signatures_of(cases, unavailable))


def alarm(knowledge: Knowledge, readings: Mapping[str, Reading]) -> Verdict | None:
    """Return the alarms that these findings raise, or None if they raise none.

    It is for a patient who gets no advice because another finding could not be read. An emergency is still shown.
    """
    patient = Implied(knowledge.catalogue, Cases.from_readings(knowledge.catalogue, [readings])).cases
    statements = alarms(rule_on(knowledge, patient)).of(0)
    return verdict_of(knowledge, statements) if statements else None
