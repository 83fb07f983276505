"""Advises one patient again for every result that some examinations could have, all in one batch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from math import prod
from typing import NamedTuple

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.base.workup import DiagnosticTest
from knowledge.clinical.advice import Patient
from knowledge.clinical.cases import supposed_row
from knowledge.clinical.explanation.examinations import Examination, Result
from knowledge.clinical.explanation.supporting_rules import only_estimated
from knowledge.clinical.matching.patient_sets import as_mask
from knowledge.clinical.matching.signatures import Cell, Results, Signatures
from knowledge.clinical.pathway.decision import Decisions, decide, discounted
from knowledge.clinical.pathway.rulebook import Rulebook
from knowledge.clinical.pathway.rulings import Rulings
from knowledge.clinical.pathway.statements import alarms_said
from knowledge.i18n import pick
from knowledge.wording import percents_together


class _Step(NamedTuple):
    """What is advised in one row. Actions and tests are indices into the version's lists, and -1 means none."""

    action: int
    test: int
    new_alarms: tuple[Guard, ...]
    deferred: int


class SupposedResults:
    """A batch in which row 0 is the patient as entered, and each further row adds one result of one examination.

    An examination is given as the list of the findings that it yields, and the methods take its index in `groups`.
    A result has one `Cell` for each of these findings: an option, or a range that no band or condition divides.
    """

    def __init__(self, knowledge: Knowledge, patient: Patient, costs: str, groups: Sequence[list[Finding]]) -> None:
        self._knowledge, self._patient, self.groups = knowledge, patient, groups
        rulebook, catalogue = knowledge.derived(Rulebook), knowledge.catalogue
        results = [rulebook.conditions.results_of(tuple(finding.name for finding in group)) for group in groups]
        self._cells: list[tuple[Cell, ...]] = [()]
        self._rows: list[range] = []
        for of_group in results:
            self._rows.append(range(len(self._cells), len(self._cells) + len(of_group)))
            self._cells += of_group.cells

        entered = patient.rulings.signatures
        rulings = Rulings(rulebook, Signatures.concatenate([entered, *map(entered.with_each, results)]))
        evidence = discounted(rulings, self._evidence_with(results))
        posteriors = knowledge.model.posteriors(catalogue.outcome_variable, evidence)
        decided = decide(knowledge, knowledge.base.cost_matrix(costs), rulings, posteriors, evidence)

        alarms = _new_alarms(rulings, decided, posteriors @ catalogue.outcome_mask(catalogue.complication))
        deferred = _deferred_by_questions(knowledge.base, decided)
        self._steps = list(map(_Step, decided.choices.tolist(), decided.tests.tolist(), alarms, deferred))
        self._savings = _savings(decided).tolist()
        self._has_figure = as_mask(rulings.with_figure, len(self._cells))
        self._appendicitis = (posteriors @ catalogue.ill).tolist()

    def _evidence_with(self, results: Sequence[Results]) -> dict[str, Floats]:
        """Return the model's evidence for all rows: the patient's own, with each row's result written over it."""
        count = len(self._cells)
        evidence = {name: weights[None].repeat(count, axis=0) for name, weights in self._patient.undiscounted.items()}
        for group, rows, of_group in zip(self.groups, self._rows, results, strict=True):
            for finding, states in zip(group, of_group.states, strict=True):
                if finding.variable:
                    if finding.variable not in evidence:
                        evidence[finding.variable] = np.ones((count, len(finding.states)))
                    evidence[finding.variable][rows.start : rows.stop] = supposed_row(finding, states[:, None])
        return evidence

    def can_change_advice(self, group: int, *, usual_values_only: bool = False) -> bool:
        """Return whether any result of this examination leads to other advice than the present one."""
        rows: Sequence[int] = self._rows[group]
        if usual_values_only:
            rows = [row for row in rows if all(cell.share for cell in self._cells[row])]
        return any(self._steps[row] != self._steps[0] for row in rows)

    def examination(self, group: int, required: bool, test: DiagnosticTest | None = None) -> Examination:
        """Return the examination with its possible results. `test` is given if it is the advised test."""
        finding, chances = self.groups[group][0], self._chances(group)
        rows = [row for row in self._rows[group] if not chances or chances[row] > 0]
        runs = self._runs(group, rows, is_advised=test is not None)
        results = tuple(self._result(run, chances, test) for run in runs)
        if chances:
            results = _with_rounded_chances(results)
        saving = sum(chances[row] * self._savings[row] for row in rows) if chances and not test else None
        estimated = finding.variable is not None and only_estimated(self._knowledge, finding.variable)
        return Examination(finding, saving, required, results, estimated)

    def _runs(self, group: int, rows: list[int], *, is_advised: bool) -> list[list[int]]:
        """Split the rows into those shown as one result: neighbouring ranges of a measurement with the same advice."""
        first, *others = self.groups[group]
        if first.scale is None or others:
            return [[row] for row in rows]
        runs = [list(run) for _step, run in groupby(rows, key=lambda row: self._steps[row])]
        if is_advised and len(runs) == 1:
            # The next step is the same whatever the value, but the probability is not, so each band is shown.
            return [list(run) for _band, run in groupby(rows, key=lambda row: self._cells[row][0].state)]
        return runs

    def _chances(self, group: int) -> dict[int, float]:
        """Return each row's probability, or nothing if the model lacks a finding or does not apply to the patient."""
        variables = [finding.variable for finding in self.groups[group] if finding.variable]
        if len(variables) < len(self.groups[group]) or not self._has_figure[0]:
            return {}
        # One pass gives the marginals of all variables, which pays only where there are several examinations.
        if len(variables) == 1 and len(self.groups) > 1:
            joint = self._marginals[variables[0]]
        else:
            joint = self._knowledge.model.joint(variables, self._patient.evidence)
        chances = {}
        for row in self._rows[group]:
            cells = self._cells[row]
            of_states = joint.item(*(cell.state for cell in cells))
            chances[row] = of_states * prod(cell.share for cell in cells)
        return chances

    @cached_property
    def _marginals(self) -> Mapping[str, Floats]:
        return self._knowledge.model.marginals(self._patient.evidence)

    def _result(self, run: list[int], chances: Mapping[int, float], test: DiagnosticTest | None) -> Result:
        base, step = self._knowledge.base, self._steps[run[0]]
        chance, appendicitis = None, self._appendicitis[run[0]]
        if chances:
            chance = sum(chances[row] for row in run)
            appendicitis = sum(chances[row] * self._appendicitis[row] for row in run) / chance
        spans = list(zip(self._cells[run[0]], self._cells[run[-1]], strict=True))
        states = {low.finding.name: low.finding.states[low.state : high.state + 1] for low, high in spans}
        return Result(
            label=_label_from_test(test, states) or _label_from_values(spans),
            states=states,
            probability=chance,
            appendicitis=appendicitis if self._has_figure[run[0]] else None,
            action=base.catalogue.actions[step.action] if step.action >= 0 else None,
            test=base.tests[step.test] if step.test >= 0 else None,
            changes=step != self._steps[0],
            urgent=step.new_alarms,
            deferred=base.catalogue.actions[step.deferred] if step.deferred >= 0 else None,
        )


def _new_alarms(rulings: Rulings, decided: Decisions, risks: Floats) -> list[tuple[Guard, ...]]:
    """Return for each row the urgent guards that speak there and do not already speak in row 0."""
    alarms: list[tuple[Guard, ...]] = [()] * len(risks)
    for entry, patients in alarms_said(rulings, decided, risks).items():
        speaks = as_mask(patients, len(risks))
        if not speaks[0]:
            for row in np.flatnonzero(speaks).tolist():
                alarms[row] += (entry.guard,)
    return alarms


def _deferred_by_questions(base: KnowledgeBase, decided: Decisions) -> list[int]:
    """Return for each row the decision that only waits for blank findings to be entered, or -1."""
    # An index of -1 means no test or no action, and reads the False at the end of each list.
    only_asks = np.array([*(not test.reveals for test in base.tests), False])
    is_decision = np.array([*(name != base.workup_action for name in base.catalogue.action_names), False])
    waits = only_asks[decided.tests] & is_decision[decided.deferred]
    return list(np.where(waits, decided.deferred, -1).tolist())


def _savings(decided: Decisions) -> Floats:
    """Return for each row how much less its own action is expected to cost than keeping to that of row 0."""
    actions = np.where(decided.deferred < 0, decided.choices, decided.deferred)
    cost_of_keeping = decided.expected_costs[:, actions[0]]
    own_cost = decided.expected_costs[np.arange(len(actions)), actions]
    both_have_an_action = (actions >= 0) & (actions[0] >= 0)
    return np.where(both_have_an_action, cost_of_keeping - own_cost, 0)


def _with_rounded_chances(results: tuple[Result, ...]) -> tuple[Result, ...]:
    probabilities = {str(place): result.probability or 0 for place, result in enumerate(results)}
    rounded = percents_together(probabilities, ()).values()
    return tuple(replace(result, chance=chance) for result, chance in zip(results, rounded, strict=True))


def _label_from_test(test: DiagnosticTest | None, states: Mapping[str, tuple[str, ...]]) -> str:
    """Return the test's own name for this result, such as “Normal appendix seen”, if it has one."""
    key = ",".join(state for of_finding in states.values() for state in of_finding)
    return pick(test.result_labels.get(key, {})) if test else ""


def _label_from_values(spans: list[tuple[Cell, Cell]]) -> str:
    """Return the first finding's option or range, with those of any others in brackets."""
    (low, high), *others = spans
    details = "; ".join(f"{first.finding.label}: {first.label_up_to(last)}" for first, last in others)
    return f"{low.label_up_to(high)} ({details})" if details else low.label_up_to(high)
