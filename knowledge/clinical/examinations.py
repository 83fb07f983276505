"""What next: the findings not yet entered, by the expected cost that knowing them would save."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from knowledge.clinical.advice import Advice
from knowledge.clinical.base import Knowledge
from knowledge.clinical.cases import Cases
from knowledge.clinical.catalogue import Action, Finding
from knowledge.clinical.decision import restrictions
from knowledge.clinical.scale import Floats
from knowledge.clinical.values import correction_of


@dataclass(frozen=True)
class Result:
    """One way an examination can turn out. Neighbouring bands that lead to the same advice are one result."""

    finding: Finding
    states: tuple[str, ...]
    probability: float | None
    """None for a finding that only a guard asks for: the model does not know how common its answers are."""
    appendicitis: float
    action: Action | None
    changes: bool

    @property
    def label(self) -> str:
        scale, states = self.finding.scale, self.finding.states
        if scale:
            return scale.span_label(states.index(self.states[0]), states.index(self.states[-1]))
        return self.finding.state_label(self.states[0])

    def to_json(self) -> dict[str, Any]:
        return {
            "result": self.label,
            "states": list(self.states),
            "probability": self.probability,
            "appendicitis": self.appendicitis,
            "recommendation": self.action.name if self.action else None,
        }


@dataclass(frozen=True)
class Examination:
    finding: Finding
    saving: float | None
    """The expected cost saved, in the cost matrix's units. None where its results have no probabilities."""
    required: bool
    """A guard withholds an action for want of it."""
    results: tuple[Result, ...]

    def to_json(self) -> dict[str, Any]:
        results = [result.to_json() for result in self.results]
        return {"finding": self.finding.name, "saving": self.saving, "required": self.required, "results": results}


def next_examinations(
    knowledge: Knowledge, advice: Advice, patient: Cases, evidence: Mapping[str, Floats]
) -> tuple[Examination, ...]:
    """Those that a guard asks for, then those with a result that would change the advice; the most valuable first."""
    base, catalogue = knowledge.base, knowledge.catalogue
    required = _required(knowledge, advice)
    if advice.recommendation is None and not required:
        return ()
    candidates = [
        finding
        for finding in catalogue.findings
        if finding.name not in advice.readings
        and (finding.name in required or (finding.variable and advice.recommendation))
    ]
    spans, total = [], 1
    for finding in candidates:
        spans.append(slice(total, total + len(finding.states)))
        total += len(finding.states)
    # Row 0 is the patient as entered; each further row adds one result of one examination.
    posteriors = knowledge.model.posteriors(
        catalogue.outcome_variable, _supposed_evidence(knowledge, evidence, candidates, spans, total)
    )
    limits = restrictions(base, _supposed_cases(patient, advice, candidates, spans, total))
    expected = posteriors @ base.cost_matrix(advice.costs).table(catalogue).T
    chosen = limits.choose(expected)
    present = limits.cheapest(expected)[0]
    saved = np.where(chosen >= 0, expected[:, present] - expected[np.arange(total), chosen], 0).tolist()
    appendicitis = (posteriors @ catalogue.outcome_mask("appendicitis")).tolist()
    marginals = knowledge.model.marginals(evidence) if any(f.variable for f in candidates) else {}
    choices = chosen.tolist()

    examinations = []
    for finding, span in zip(candidates, spans, strict=True):
        shares = marginals[finding.variable].tolist() if finding.variable else None
        if finding.name not in required and all(choice == choices[0] for choice in choices[span]):
            continue
        saving = sum(share * gain for share, gain in zip(shares, saved[span], strict=True)) if shares else None
        results = _results(advice, finding, shares, appendicitis[span], choices[span])
        if finding.name in required or any(result.changes for result in results):
            examinations.append(Examination(finding, saving, finding.name in required, results))
    return tuple(sorted(examinations, key=lambda found: (not found.required, -(found.saving or 0))))


def _required(knowledge: Knowledge, advice: Advice) -> set[str]:
    """Several can be missing at once, and then none alone shows its worth by changing the advice."""
    guards = {guard.name: guard for guard in knowledge.base.guards}
    shown = [guards.get(caution.name) for caution in advice.cautions]
    if None in shown and not any(reading.finding.variable for reading in advice.readings.values()):
        # With no findings there is one caution for that, and the guards' own demands are not repeated in it.
        patient = Cases.from_readings(knowledge.catalogue, [advice.readings])
        shown = [guard for guard in guards.values() if guard.applies(knowledge.catalogue, patient)[0]]
    return {
        name
        for guard in shown
        if guard and (guard.withholds or guard.out_of_scope)
        for name in guard.asks_for
        if name not in advice.readings
    }


def _supposed_evidence(
    knowledge: Knowledge, evidence: Mapping[str, Floats], candidates: list[Finding], spans: list[slice], total: int
) -> dict[str, Floats]:
    catalogue = knowledge.catalogue
    batch = {variable: weights[None].repeat(total, axis=0) for variable, weights in evidence.items()}
    for finding, span in zip(candidates, spans, strict=True):
        if finding.variable:
            batch[finding.variable] = np.ones((total, len(finding.states)))
            batch[finding.variable][span] = np.eye(len(finding.states))
    return batch or {catalogue.outcome_variable: np.ones((total, len(catalogue.outcomes)))}


def _supposed_cases(patient: Cases, advice: Advice, candidates: list[Finding], spans: list[slice], total: int) -> Cases:
    """For the guards, a measurement is supposed to lie in the middle of its band."""
    cases = patient.take(np.zeros(total, dtype=np.intp))
    values = dict(cases.values)
    for finding, span in zip(candidates, spans, strict=True):
        if scale := finding.scale:
            added = correction_of(finding, advice.readings)
            values[finding.name] = np.full(total, np.nan)
            values[finding.name][span] = [scale.middle(band) - added for band in range(len(finding.states))]
        else:
            values[finding.name] = np.full(total, -1)
            values[finding.name][span] = range(len(finding.states))
    return Cases(cases.ids, values, cases.outcomes, cases.censored)


def _results(
    advice: Advice, finding: Finding, shares: list[float] | None, appendicitis: list[float], choices: list[int]
) -> tuple[Result, ...]:
    runs: list[list[int]] = []
    for state, choice in enumerate(choices):
        if finding.scale and runs and choices[runs[-1][-1]] == choice:
            runs[-1].append(state)
        else:
            runs.append([state])
    results = []
    for run in runs:
        action = advice.catalogue.actions[choices[run[0]]] if choices[run[0]] >= 0 else None
        share, probability = None, appendicitis[run[0]]
        if shares:
            share = sum(shares[state] for state in run)
            probability = sum(shares[state] * appendicitis[state] for state in run) / share
        states = tuple(finding.states[state] for state in run)
        results.append(Result(finding, states, share, probability, action, action != advice.action))
    return tuple(results)
