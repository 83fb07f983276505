"""What next: the findings not yet entered, by the expected cost that knowing them would save."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from knowledge.base.catalogue import Action, Finding
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.advice import Advice, Consultation
from knowledge.clinical.cases import Cases
from knowledge.clinical.decision import Restrictions, restrictions
from knowledge.clinical.supporting_rules import only_estimated
from knowledge.clinical.values import correction_of
from knowledge.i18n import gettext as _
from knowledge.wording import cost, percent

_Choice = tuple[int, tuple[Guard, ...]]
"""The advised action's index or -1, and the urgent guards that are newly met."""

_LEAK = 1e-30
"""The weight of the states not supposed. With 0, one result that a site's rules exclude would fail the batch."""


@dataclass(frozen=True)
class Result:
    """One way an examination can turn out. Neighbouring bands that lead to the same advice are one result."""

    finding: Finding
    states: tuple[str, ...]
    also: tuple[tuple[Finding, str], ...]
    """The state of each further finding that the same examination gives."""
    probability: float | None
    """None for a finding that only a guard asks for: the model does not know how common its answers are."""
    appendicitis: float
    action: Action | None
    changes: bool
    urgent: tuple[Guard, ...]
    """The urgent guards that it would set off."""

    @property
    def advice_text(self) -> str:
        action = self.action.label if self.action else _("No recommendation")
        return " ".join([*(guard.text for guard in self.urgent), action])

    @property
    def chance(self) -> str:
        return "" if self.probability is None else percent(self.probability)

    @property
    def share(self) -> str:
        return percent(self.appendicitis)

    @property
    def label(self) -> str:
        scale, states = self.finding.scale, self.finding.states
        if scale:
            own = scale.span_label(states.index(self.states[0]), states.index(self.states[-1]))
        else:
            own = self.finding.state_label(self.states[0])
        also = "; ".join(f"{part.label}: {part.state_label(state)}" for part, state in self.also)
        return f"{own} ({also})" if also else own

    def to_json(self) -> dict[str, Any]:
        return {
            "result": self.label,
            "states": {self.finding.name: list(self.states), **{part.name: [state] for part, state in self.also}},
            "probability": self.probability,
            "appendicitis": self.appendicitis,
            "recommendation": self.action.name if self.action else None,
            "urgent": bool(self.urgent),
        }


@dataclass(frozen=True)
class Examination:
    finding: Finding
    saving: float | None
    """The expected cost saved, in the cost matrix's units. None where its results have no probabilities."""
    required: bool
    """A guard withholds an action for want of it."""
    results: tuple[Result, ...]
    estimated: bool
    """Its worth rests on model-written estimates alone."""

    @property
    def saving_text(self) -> str:
        return _("expected saving %(cost)s") % {"cost": cost(self.saving)} if self.saving and self.saving > 0 else ""

    def to_json(self) -> dict[str, Any]:
        results = [result.to_json() for result in self.results]
        facts = {"saving": self.saving, "required": self.required, "estimated": self.estimated}
        return {"finding": self.finding.name, **facts, "results": results}


@dataclass(frozen=True)
class _Candidate:
    findings: tuple[Finding, ...]
    """The examination's own finding, then those that are part of it."""
    combinations: list[tuple[int, ...]]
    rows: slice
    """Where its combinations stand among the supposed patients. Row 0 is the patient as entered."""


def next_examinations(knowledge: Knowledge, consultation: Consultation) -> tuple[Examination, ...]:
    """Those that a guard asks for, then those with a result that would change the advice; the most valuable first."""
    base, catalogue = knowledge.base, knowledge.catalogue
    advice, evidence = consultation.advice, consultation.evidence
    required = _required(knowledge, advice, consultation.restrictions)
    candidates = _candidates(advice, required)
    if not candidates:
        return ()
    posteriors = knowledge.model.posteriors(
        catalogue.outcome_variable, _supposed_evidence(advice, evidence, candidates)
    )
    supposed = restrictions(base, _supposed_cases(advice, consultation.patient, candidates))
    expected = posteriors @ base.cost_matrix(advice.costs).table(catalogue).T
    chosen = supposed.choose(expected)
    present = expected[:, supposed.cheapest(expected)[0]]
    saved = np.where(chosen >= 0, present - expected[np.arange(len(chosen)), chosen], 0)
    appendicitis = (posteriors @ catalogue.ill).tolist()
    urgent = [(i, guard) for i, guard in enumerate(base.guards) if guard.urgent and not supposed.met[0, i]]
    choices = [
        (choice, tuple(guard for i, guard in urgent if met[i]))
        for choice, met in zip(chosen.tolist(), supposed.met.tolist(), strict=True)
    ]

    examinations = []
    marginals: Mapping[str, Floats] = {}
    for candidate in candidates:
        finding, rows = candidate.findings[0], candidate.rows
        demanded = any(part.name in required for part in candidate.findings)
        if not demanded and all(choice == choices[0] for choice in choices[rows]):
            continue
        shares = saving = None
        if finding.variable:
            if len(candidate.findings) > 1:
                joint = knowledge.model.joint([str(part.variable) for part in candidate.findings], evidence).ravel()
            else:
                marginals = marginals or knowledge.model.marginals(evidence)
                joint = marginals[finding.variable]
            shares, saving = joint.tolist(), float(joint @ saved[rows])
        results = _results(advice, candidate, shares, appendicitis[rows], choices[rows])
        if demanded or any(result.changes for result in results):
            estimated = finding.variable is not None and only_estimated(knowledge, finding.variable)
            examinations.append(Examination(finding, saving, demanded, results, estimated))
    return tuple(sorted(examinations, key=lambda found: (not found.required, -(found.saving or 0))))


def _required(knowledge: Knowledge, advice: Advice, limits: Restrictions) -> set[str]:
    """With several missing, none changes the advice alone, so they are listed regardless."""
    guards = [guard for guard, met in zip(knowledge.base.guards, limits.met[0].tolist(), strict=True) if met]
    deciding = [guard for guard in guards if guard.out_of_scope] or [guard for guard in guards if guard.withholds]
    return {name for guard in deciding for name in guard.asks_for if name not in advice.readings}


def _candidates(advice: Advice, required: set[str]) -> list[_Candidate]:
    open_findings = {
        finding.name: finding
        for finding in advice.catalogue.findings
        if finding.name not in advice.readings
        and (finding.name in required or (finding.variable and advice.recommendation))
    }
    groups = {name: [finding] for name, finding in open_findings.items() if finding.part_of not in open_findings}
    for finding in open_findings.values():
        if finding.part_of in groups:
            groups[finding.part_of].append(finding)
    candidates, start = [], 1
    for group in groups.values():
        combinations = list(product(*(range(len(finding.states)) for finding in group)))
        candidates.append(_Candidate(tuple(group), combinations, slice(start, start + len(combinations))))
        start += len(combinations)
    return candidates


def _supposed_evidence(
    advice: Advice, evidence: Mapping[str, Floats], candidates: list[_Candidate]
) -> dict[str, Floats]:
    total = candidates[-1].rows.stop
    batch = {variable: weights[None].repeat(total, axis=0) for variable, weights in evidence.items()}
    for candidate in candidates:
        for finding, states in zip(candidate.findings, zip(*candidate.combinations, strict=True), strict=True):
            if finding.variable:
                batch[finding.variable] = np.ones((total, len(finding.states)))
                batch[finding.variable][candidate.rows] = np.equal.outer(states, range(len(finding.states))) + _LEAK
    return batch or {advice.catalogue.outcome_variable: np.ones((total, len(advice.probabilities)))}


def _supposed_cases(advice: Advice, patient: Cases, candidates: list[_Candidate]) -> Cases:
    """For the guards, a measurement is supposed to lie in the middle of its band."""
    total = candidates[-1].rows.stop
    cases = patient.take(np.zeros(total, dtype=np.intp))
    values = dict(cases.values)
    for candidate in candidates:
        for finding, states in zip(candidate.findings, zip(*candidate.combinations, strict=True), strict=True):
            scale, added = finding.scale, correction_of(finding, advice.readings)
            values[finding.name] = np.full(total, np.nan if scale else -1)
            values[finding.name][candidate.rows] = [scale.middle(band) - added for band in states] if scale else states
    return Cases(cases.ids, values, cases.outcomes, cases.censored)


def _results(
    advice: Advice, candidate: _Candidate, shares: list[float] | None, appendicitis: list[float], choices: list[_Choice]
) -> tuple[Result, ...]:
    finding, *parts = candidate.findings
    runs: list[list[int]] = []
    for row, choice in enumerate(choices):
        if shares and not shares[row]:
            continue
        if finding.scale and not parts and runs and choices[runs[-1][-1]] == choice:
            runs[-1].append(row)
        else:
            runs.append([row])
    results = []
    for run in runs:
        first = run[0]
        index, urgent = choices[first]
        action = advice.catalogue.actions[index] if index >= 0 else None
        share = sum(shares[row] for row in run) if shares else None
        probability = appendicitis[first]
        if shares and share:
            probability = sum(shares[row] * appendicitis[row] for row in run) / share
        states = tuple(finding.states[candidate.combinations[row][0]] for row in run)
        also = tuple((part, part.states[i]) for part, i in zip(parts, candidate.combinations[first][1:], strict=True))
        changes = action != advice.action or bool(urgent)
        results.append(Result(finding, states, also, share, probability, action, changes, urgent))
    return tuple(results)
