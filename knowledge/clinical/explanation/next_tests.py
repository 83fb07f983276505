"""What next: the plan for the advised test, and the other findings that could still change the advice."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from knowledge.base.catalogue import Finding
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import Advice, Consultation, Patient
from knowledge.clinical.explanation.examinations import Examination
from knowledge.clinical.explanation.supposed_results import SupposedResults
from knowledge.clinical.pathway.elapsed import awaiting_result
from knowledge.clinical.pathway.rulebook import Rulebook

RARE = 0.05
"""A detail of an imaging report that changes the advice less often than this is named, but not suggested."""


@dataclass(frozen=True)
class _Others:
    """What there is to examine beside the advised test. `Outlook` explains the fields."""

    examinations: tuple[Examination, ...] = ()
    unasked: tuple[Finding, ...] = ()
    settled: bool = False


@dataclass(frozen=True, eq=False)
class Outlook:
    """What could still be examined in one patient, and what that would change."""

    plan: Examination | None = None
    """The advised test."""
    is_waiting: bool = False
    """Whether the advice waits for something: for the advised test, or for a blank finding that a guard asks for."""
    _find_others: Callable[[], _Others] = _Others

    @cached_property
    def _others(self) -> _Others:
        """This supposes every result of every blank finding, so it waits until somebody asks."""
        return self._find_others()

    @property
    def examinations(self) -> tuple[Examination, ...]:
        """Those that a guard asks for, then those that could change the advice, the most valuable first.

        A test that is not advised is left out, because the look-ahead has already found it not worth its cost.
        """
        return self._others.examinations

    @property
    def unasked(self) -> tuple[Finding, ...]:
        """Findings that could change the advice through a guard alone, or by a rare detail of a test that is done."""
        return self._others.unasked

    @property
    def settled(self) -> bool:
        """Whether no single blank finding could change the advice, not even a test that is not worth its cost."""
        return not self.is_waiting and self._others.settled


def outlook(knowledge: Knowledge, consultation: Consultation) -> Outlook:
    advice, plan = consultation.advice, _plan(knowledge, consultation)
    if advice.verdict.overriding or not advice.verdict.figure:
        return Outlook(plan, is_waiting=plan is not None)
    required = _awaited_by_cautions(advice) - set(advice.verdict.assumed)
    is_waiting = bool(plan or required - advice.readings.keys())
    return Outlook(plan, is_waiting, partial(_others, knowledge, consultation, required, is_waiting))


def _others(knowledge: Knowledge, consultation: Consultation, required: set[str], is_waiting: bool) -> _Others:
    advice, patient = consultation.advice, consultation.patient
    groups = _blank_findings(knowledge, consultation, required)
    need_a_test = _findings_of_tests_not_done(knowledge, advice) - required
    at_hand = [group for group in groups if group[0].name not in need_a_test]
    costly = [group for group in groups if group[0].name in need_a_test]

    supposed = SupposedResults(knowledge, patient, advice.costs, at_hand)
    examinations, unasked = _worth_examining(supposed, required, _main_findings_of_tests(knowledge))
    settled = bool(advice.action) and not (is_waiting or examinations or unasked)
    if settled and costly:
        supposed = SupposedResults(knowledge, patient, advice.costs, costly)
        settled = not any(supposed.can_change_advice(index) for index in range(len(costly)))
    return _Others(tuple(examinations), tuple(unasked), settled)


def _plan(knowledge: Knowledge, consultation: Consultation) -> Examination | None:
    """Return the advised test. Each result is advised as it will be once the time that the test takes has gone by."""
    advice, patient, test = consultation.advice, consultation.patient, consultation.advice.verdict.test
    if test is None or not test.reveals:
        return None
    if test.starts or test.advances or test.action:
        later = awaiting_result(knowledge.base, test, patient.entered)
        patient = Patient.of(knowledge, later, advice.prior, advice.unavailable)
    group = [knowledge.catalogue.finding(name) for name in test.reveals if not patient.cases.examined(name)[0]]
    if not group:
        return None
    required = test.reveals[0] in _awaited_by_cautions(advice)
    return SupposedResults(knowledge, patient, advice.costs, [group]).examination(0, required, test)


def _worth_examining(
    supposed: SupposedResults, required: set[str], main_findings: set[str]
) -> tuple[list[Examination], list[Finding]]:
    """Return the `examinations` and the `unasked` findings of an `Outlook`."""
    examinations, unasked = [], []
    for index, group in enumerate(supposed.groups):
        finding = group[0]
        if any(each.name in required for each in group):
            examinations.append(supposed.examination(index, required=True))
        elif finding.variable and supposed.can_change_advice(index, usual_values_only=True):
            examination = supposed.examination(index, required=False)
            is_detail_of_test = finding.part_of in main_findings
            if is_detail_of_test and examination.chance_of_change < RARE:
                unasked.append(finding)
            else:
                examinations.append(examination)
        elif supposed.can_change_advice(index):
            unasked.append(finding)
    examinations.sort(key=lambda each: (not each.required, -(each.saving or 0)))
    return examinations, unasked


def _blank_findings(knowledge: Knowledge, consultation: Consultation, required: set[str]) -> list[list[Finding]]:
    """Return the findings that are not entered and could matter, with those of one examination in one list."""
    advice, conditions = consultation.advice, knowledge.derived(Rulebook).conditions
    implied = {name for name, reading in consultation.patient.implied.items() if len(reading.implied) == 1}
    planned = advice.verdict.test.reveals if advice.verdict.test else ()
    # Nobody examines the time since a scan, so such a finding is suggested only when a guard asks for it.
    durations = {name for test in knowledge.base.tests for name in test.starts} - required
    left_out = {*advice.readings, *implied, *planned, *durations}

    def could_matter(finding: Finding) -> bool:
        model_or_guard_reads_it = finding.variable or conditions.on[finding.name].conditions
        return finding.name in required or bool(advice.action and model_or_guard_reads_it)

    blank = {each.name: each for each in advice.catalogue.findings if each.name not in left_out and could_matter(each)}
    main_findings = _main_findings_of_tests(knowledge)
    groups: dict[str, list[Finding]] = {}
    # A finding comes before its parts, so that it stands first in its list. The details of a test stay apart.
    for finding in sorted(blank.values(), key=lambda finding: finding.part_of is not None):
        joins_its_whole = finding.part_of in blank and finding.part_of not in main_findings
        groups.setdefault(str(finding.part_of) if joins_its_whole else finding.name, []).append(finding)
    return list(groups.values())


def _awaited_by_cautions(advice: Advice) -> set[str]:
    return {finding.name for caution in advice.cautions for finding in caution.missing}


def _main_findings_of_tests(knowledge: Knowledge) -> set[str]:
    """Return the first finding that each test reveals. The test counts as done once that one is entered."""
    return {test.reveals[0] for test in knowledge.base.tests if test.reveals}


def _findings_of_tests_not_done(knowledge: Knowledge, advice: Advice) -> set[str]:
    not_done = [test for test in knowledge.base.tests if test.reveals and test.reveals[0] not in advice.readings]
    revealed = [name for test in not_done for name in test.reveals]
    return set(knowledge.catalogue.with_parts(revealed))
