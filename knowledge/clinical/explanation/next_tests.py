"""What next: the plan for the advised test, and the other findings that could still change the advice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import prod
from typing import Any

import numpy as np

from knowledge.base.catalogue import Action, Finding
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.base.workup import DiagnosticTest
from knowledge.clinical.advice import Consultation, Patient
from knowledge.clinical.advice_text import advice_with_test
from knowledge.clinical.cases import supposed_row
from knowledge.clinical.explanation.supporting_rules import only_estimated
from knowledge.clinical.matching.patient_sets import as_mask
from knowledge.clinical.matching.signatures import Cell, Signatures
from knowledge.clinical.pathway.decision import decide, discounted
from knowledge.clinical.pathway.elapsed import awaiting_result
from knowledge.clinical.pathway.rulebook import Rulebook
from knowledge.clinical.pathway.rulings import Rulings
from knowledge.clinical.pathway.statements import alarms_said
from knowledge.i18n import gettext as _
from knowledge.i18n import pick
from knowledge.wording import cost, percent, percents_together

RARE = 0.05
"""A detail of an imaging report that changes the advice less often than this is only named."""


@dataclass(frozen=True)
class Result:
    """One way an examination can turn out. Neighbouring ranges that lead to the same advice are one result."""

    label: str
    states: Mapping[str, tuple[str, ...]]
    """By finding."""
    probability: float | None
    """None for a finding that only a guard asks for: the model does not know how common its answers are."""
    appendicitis: float | None
    """None where this result would allow no figure."""
    action: Action | None
    test: DiagnosticTest | None
    changes: bool
    urgent: tuple[Guard, ...]
    """The urgent guards that it would set off."""
    deferred: Action | None = None
    """What follows once the findings that the examination asks for are entered, if they change nothing."""
    chance: str = ""
    """The probability, rounded together with the other results'."""

    @property
    def step_text(self) -> str:
        if self.deferred:
            return _("%(action)s, if the blanks allow it") % {"action": self.deferred.label}
        return advice_with_test(self.action, self.test)

    @property
    def advice_text(self) -> str:
        """The step, after the alarms that this result would raise."""
        return " ".join([*(guard.text for guard in self.urgent if not guard.advises), self.step_text])

    @property
    def share(self) -> str:
        return "" if self.appendicitis is None else percent(self.appendicitis)

    def to_json(self) -> dict[str, Any]:
        return {
            "result": self.label,
            "states": {name: list(states) for name, states in self.states.items()},
            "probability": self.probability,
            "appendicitis": self.appendicitis,
            "recommendation": self.action.name if self.action else None,
            "next_test": self.test.name if self.test else None,
            "urgent": bool(self.urgent),
        }


@dataclass(frozen=True)
class Examination:
    finding: Finding
    saving: float | None
    """The expected cost saved, in the cost matrix's units. None for the plan, and without probabilities."""
    required: bool
    """A guard withholds an action for want of it."""
    results: tuple[Result, ...]
    estimated: bool
    """Its worth rests on model-written estimates alone."""

    @property
    def chance_of_change(self) -> float:
        return sum(result.probability or 0 for result in self.results if result.changes)

    @property
    def saving_text(self) -> str:
        return _("expected saving %(cost)s") % {"cost": cost(self.saving)} if self.saving and self.saving > 0 else ""

    def to_json(self) -> dict[str, Any]:
        results = [result.to_json() for result in self.results]
        facts = {"saving": self.saving, "required": self.required, "estimated": self.estimated}
        return {"finding": self.finding.name, **facts, "results": results}


@dataclass(frozen=True)
class Outlook:
    plan: Examination | None = None
    """The advised test."""
    examinations: tuple[Examination, ...] = ()
    """Those that a guard asks for, then those that could change the advice; the most valuable first. No other test."""
    unasked: tuple[Finding, ...] = ()
    """Findings that could change the advice through a guard alone, or by a rare detail of a test that is done."""
    settled: bool = False
    """No single finding that is not entered could change the advice, not even a test that is not worth its cost."""


def outlook(knowledge: Knowledge, consultation: Consultation) -> Outlook:
    base, advice, patient = knowledge.base, consultation.advice, consultation.patient
    plan = _plan(knowledge, consultation)
    if advice.verdict.overriding or not advice.verdict.figure:
        return Outlook(plan)
    planned = advice.verdict.test.reveals if advice.verdict.test else ()
    required = {finding.name for caution in advice.cautions for finding in caution.missing} - set(
        advice.verdict.assumed
    )
    undone = (test for test in base.tests if test.reveals and test.reveals[0] not in advice.readings)
    of_tests = set(base.catalogue.with_parts([name for test in undone for name in test.reveals])) - required
    durations = {name for test in base.tests for name in test.starts} - required
    groups = _open_groups(knowledge, consultation, {*planned, *durations}, required)
    supposed = _Supposed(knowledge, patient, advice.costs, [group for group in groups if group[0].name not in of_tests])
    tested = {test.reveals[0] for test in base.tests if test.reveals}
    examinations, unasked = [], []
    for group, rows in supposed.rows.items():
        finding = supposed.findings[group][0]
        demanded = any(each.name in required for each in supposed.findings[group])
        if demanded or (finding.variable and supposed.changes(rows, likely_only=True)):
            found = supposed.examination(group, demanded)
            if not demanded and finding.part_of in tested and found.chance_of_change < RARE:
                unasked.append(finding)
            else:
                examinations.append(found)
        elif supposed.changes(rows):
            unasked.append(finding)
    settled = bool(advice.action) and not (plan or examinations or unasked)
    if settled and (costly := [group for group in groups if group[0].name in of_tests]):
        supposed = _Supposed(knowledge, patient, advice.costs, costly)
        settled = not any(map(supposed.changes, supposed.rows.values()))
    examinations.sort(key=lambda found: (not found.required, -(found.saving or 0)))
    return Outlook(plan, tuple(examinations), tuple(unasked), settled)


def _plan(knowledge: Knowledge, consultation: Consultation) -> Examination | None:
    """Each result is advised as it will be once it is entered, with the time that the test takes gone by."""
    advice, patient, test = consultation.advice, consultation.patient, consultation.advice.verdict.test
    if test is None or not test.reveals:
        return None
    if test.starts or test.advances or test.action:
        later = awaiting_result(knowledge.base, test, patient.entered)
        patient = Patient.of(knowledge, later, advice.prior, advice.unavailable)
    group = [knowledge.catalogue.finding(name) for name in test.reveals if not patient.cases.examined(name)[0]]
    if not group:
        return None
    required = any(test.reveals[0] == finding.name for caution in advice.cautions for finding in caution.missing)
    return _Supposed(knowledge, patient, advice.costs, [group]).examination(0, required, test)


def _open_groups(
    knowledge: Knowledge, consultation: Consultation, left_out: set[str], required: set[str]
) -> list[list[Finding]]:
    """The findings that are not entered, with those of one examination together."""
    advice, conditions = consultation.advice, knowledge.derived(Rulebook).conditions
    implied = (name for name, each in consultation.patient.implied.items() if len(each.implied) == 1)
    known = {*advice.readings, *implied, *left_out}
    open_findings = {
        f.name: f
        for f in advice.catalogue.findings
        if f.name not in known
        and (f.name in required or (advice.action and (f.variable or conditions.on[f.name].conditions)))
    }
    revealed = {test.reveals[0] for test in knowledge.base.tests if test.reveals}
    groups: dict[str, list[Finding]] = {}
    for finding in sorted(open_findings.values(), key=lambda finding: finding.part_of is not None):
        together = finding.part_of in open_findings and finding.part_of not in revealed
        groups.setdefault(str(finding.part_of) if together else finding.name, []).append(finding)
    return list(groups.values())


class _Supposed:
    """The patient with each result of each examination, advised in one batch. Row 0 is the patient as entered."""

    def __init__(self, knowledge: Knowledge, patient: Patient, costs: str, groups: Sequence[list[Finding]]) -> None:
        self._knowledge, self._evidence, self.findings = knowledge, patient.evidence, groups
        rulebook, catalogue = knowledge.derived(Rulebook), knowledge.catalogue
        self._cells: list[tuple[Cell, ...]] = [()]
        self.rows: dict[int, range] = {}
        results = [rulebook.conditions.results_of(tuple(finding.name for finding in group)) for group in groups]
        for index, own in enumerate(results):
            self.rows[index] = range(len(self._cells), len(self._cells) + len(own))
            self._cells += own.cells
        total = len(self._cells)
        batch = {variable: weights[None].repeat(total, axis=0) for variable, weights in patient.undiscounted.items()}
        for group, rows, own in zip(groups, self.rows.values(), results, strict=True):
            for finding, states in zip(group, own.states, strict=True):
                if finding.variable:
                    if finding.variable not in batch:
                        batch[finding.variable] = np.ones((total, len(finding.states)))
                    batch[finding.variable][rows.start : rows.stop] = supposed_row(finding, states[:, None])
        entered = patient.rulings.signatures
        rulings = Rulings(rulebook, Signatures.concatenate([entered, *map(entered.with_each, results)]))
        batch = discounted(rulings, batch)
        posteriors = knowledge.model.posteriors(catalogue.outcome_variable, batch)
        decided = decide(knowledge, knowledge.base.cost_matrix(costs), rulings, posteriors, batch)
        self._has_figure = as_mask(rulings.with_figure, total)
        urgent: list[tuple[Guard, ...]] = [()] * total
        risks = posteriors @ catalogue.outcome_mask(catalogue.complication)
        for entry, patients in alarms_said(rulings, decided, risks).items():
            is_said = as_mask(patients, total)
            if not is_said[0]:
                for row in np.flatnonzero(is_said).tolist():
                    urgent[row] += (entry.guard,)
        base = knowledge.base
        at_bedside = np.array([*(not test.reveals for test in base.tests), False])[decided.tests]
        decisive = np.array([*(name != base.workup_action for name in catalogue.action_names), False])[decided.deferred]
        deferred = np.where(at_bedside & decisive, decided.deferred, -1).tolist()
        self._advice = list(zip(decided.choices.tolist(), decided.tests.tolist(), urgent, deferred, strict=True))
        expected, chosen = decided.expected_costs, np.where(decided.deferred < 0, decided.choices, decided.deferred)
        self._saved = np.where(
            (chosen >= 0) & (chosen[0] >= 0), expected[:, chosen[0]] - expected[np.arange(total), chosen], 0
        ).tolist()
        self._appendicitis = (posteriors @ catalogue.ill).tolist()
        self._marginals: Mapping[str, Floats] = {}

    def changes(self, rows: range, *, likely_only: bool = False) -> bool:
        kept = (row for row in rows if not likely_only or all(cell.share for cell in self._cells[row]))
        return any(self._advice[row] != self._advice[0] for row in kept)

    def examination(self, group: int, required: bool, test: DiagnosticTest | None = None) -> Examination:
        finding, chances = self.findings[group][0], self._chances(group)
        rows = [row for row in self.rows[group] if not chances or chances[row] > 0]
        merging = finding.scale is not None and len(self.findings[group]) == 1
        runs = [list(run) for _key, run in groupby(rows, key=lambda row: self._advice[row] if merging else row)]
        if test and merging and len(runs) == 1:
            # The next step is the same whatever the value, but the probability that it starts from is not.
            runs = [list(run) for _band, run in groupby(rows, key=lambda row: self._cells[row][0].state)]
        results = tuple(self._result(run, chances, test) for run in runs)
        if chances:
            shares = percents_together({str(place): each.probability or 0 for place, each in enumerate(results)}, ())
            results = tuple(replace(each, chance=share) for each, share in zip(results, shares.values(), strict=True))
        saving = sum(chances[row] * self._saved[row] for row in rows) if chances and not test else None
        estimated = finding.variable is not None and only_estimated(self._knowledge, finding.variable)
        return Examination(finding, saving, required, results, estimated)

    def _chances(self, group: int) -> dict[int, float]:
        """By row. Empty unless the model knows all the findings, and applies to the patient."""
        variables, model = [finding.variable for finding in self.findings[group]], self._knowledge.model
        if not (all(variables) and self._has_figure[0]):
            return {}
        # One pass gives every single variable, which pays only where there are several examinations.
        if len(variables) > 1 or len(self.findings) == 1:
            joint = model.joint(list(map(str, variables)), self._evidence)
        else:
            self._marginals = self._marginals or model.marginals(self._evidence)
            joint = self._marginals[str(variables[0])]
        cells = ((row, self._cells[row]) for row in self.rows[group])
        return {row: joint.item(*(c.state for c in own)) * prod(c.share for c in own) for row, own in cells}

    def _result(self, run: list[int], chances: Mapping[int, float], test: DiagnosticTest | None) -> Result:
        base, first, last = self._knowledge.base, self._cells[run[0]], self._cells[run[-1]]
        choice, next_test, urgent, deferred = self._advice[run[0]]
        chance, appendicitis = None, self._appendicitis[run[0]]
        if chances:
            chance = sum(chances[row] for row in run)
            appendicitis = sum(chances[row] * self._appendicitis[row] for row in run) / chance
        ends = list(zip(first, last, strict=True))
        states = {low.finding.name: low.finding.states[low.state : high.state + 1] for low, high in ends}
        own, *others = (low.label_up_to(high) for low, high in ends)
        also = "; ".join(f"{cell.finding.label}: {label}" for cell, label in zip(first[1:], others, strict=True))
        named = test and pick(test.result_labels.get(",".join(state for each in states.values() for state in each), {}))
        return Result(
            named or (f"{own} ({also})" if also else own),
            states,
            chance,
            appendicitis if self._has_figure[run[0]] else None,
            base.catalogue.actions[choice] if choice >= 0 else None,
            base.tests[next_test] if next_test >= 0 else None,
            self._advice[run[0]] != self._advice[0],
            urgent,
            base.catalogue.actions[deferred] if deferred >= 0 else None,
        )
