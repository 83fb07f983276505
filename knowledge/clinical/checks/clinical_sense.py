"""Does a fitted version make clinical sense, and do its test patients get their advice?"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.check_limits import Limit
from knowledge.base.knowledge_base import Knowledge, TestPatient
from knowledge.clinical.advice import CaseAdvice, advise_cases
from knowledge.clinical.advice_text import Layout
from knowledge.clinical.cases import Cases
from knowledge.clinical.checks.patients import CheckPatients
from knowledge.clinical.explanation.sentences import share_words
from knowledge.clinical.synthetic import draw_patients
from knowledge.clinical.values import Reading, read_findings
from knowledge.engine import variables_of
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes, pick
from knowledge.wording import number, percent, percent_range, with_percent_sign

FIT_ACCURACY = 1e-5
"""A difference of less than this may come from the solver, and not from the rules."""

Faults = Mapping[Any, float]
"""For each thing that fails a check, how far it is from passing.

Comparing these tells whether a draft fails any worse than the version that it came from.
"""
Judgement = tuple[bool, str, Faults]
"""Whether a check passed, the detail in words, and its faults."""
Pending = Iterator[tuple[str, str, Callable[[], Judgement]]]
"""Checks that have yet to run: the name and the text of each, and the function that judges it."""


@dataclass(frozen=True)
class Check:
    name: str
    text: str
    passed: bool
    detail: str
    faults: Faults = field(default_factory=dict, compare=False, repr=False)


def run_checks(knowledge: Knowledge) -> tuple[Check, ...]:
    """Return the checks of clinical sense and of the test patients, but none on a finding that the site has removed."""
    return sense_checks(knowledge) + patient_checks(knowledge)


def sense_checks(knowledge: Knowledge, on_patients_of: Knowledge | None = None) -> tuple[Check, ...]:
    """Return the checks on the probabilities. `on_patients_of` is another version whose check patients are used."""
    # A draft's checks are worded in each language, from one calculation.
    patients = (on_patients_of or knowledge).derived(CheckPatients)
    if patients.knowledge is not knowledge:
        patients = CheckPatients(knowledge, same_as=patients)
    return _run(_signs(patients), _ordered(patients), _limits(patients), _possible(patients))


def patient_checks(knowledge: Knowledge) -> tuple[Check, ...]:
    return _run(_patients(knowledge))


def _run(*groups: Pending) -> tuple[Check, ...]:
    checks = []
    for name, text, test in (pending for group in groups for pending in group):
        try:
            passed, detail, faults = test()
        except InputError as error:
            passed, detail, faults = False, str(error), {}
        checks.append(Check(name, text, bool(passed), detail, {} if passed else faults))
    return tuple(checks)


def _points(difference: float) -> str:
    return number(round(100 * float(difference), 2))


def _signs(patients: CheckPatients) -> Pending:
    """Check that each sign raises the probability by itself, and never lowers the odds beside other findings."""
    limits = patients.knowledge.base.checks

    def alone(name: str, state: str) -> Judgement:
        rise = patients.at_reference({name: state}) - patients.at_reference({})
        detail = _("At the reference prior it adds %(points)s points.") % {"points": _points(rise)}
        return rise >= limits.least_rise, detail, {"rise": limits.least_rise - rise}

    def on_top(name: str, state: str) -> Judgement:
        fall = patients.on_backgrounds(name, None) - patients.on_backgrounds(name, state)
        return _largest_fall(patients, name, fall, FIT_ACCURACY)

    for name, state in ((name, state) for name, states in limits.signs.items() for state in states):
        if patients.covers(name):
            finding = patients.catalogue.finding(name)
            sign = {"finding": finding.label, "state": finding.state_label(state)}
            text = _("“%(finding)s: %(state)s” alone raises the probability of appendicitis.")
            yield f"raises:{name}={state}", text % sign, partial(alone, name, state)
            text = _("“%(finding)s: %(state)s” never lowers the odds against “%(against)s”, whatever else is found.")
            facts = sign | {"against": _against(patients.knowledge)}
            yield f"never_lowers:{name}={state}", text % facts, partial(on_top, name, state)


def _largest_fall(patients: CheckPatients, name: str, fall: np.ndarray, tolerated: float) -> Judgement:
    """Judge whether the odds fall too far in any check patient.

    `fall` is in log odds, and `tolerated` is a share of the odds.
    """
    worst = int(fall.argmax())
    share = 1 - np.exp(-max(fall[worst], 0))
    facts = {"share": with_percent_sign(_points(share)), "count": len(fall)}
    if share <= tolerated:
        return True, _("In %(count)d check patients the odds fall by %(share)s at most.") % facts, {}
    facts["findings"] = patients.describe_background(worst, without=name)
    excess = 1 - np.exp(-fall.clip(0)) - tolerated
    faults = {row: float(excess[row]) for row in np.flatnonzero(excess > 0).tolist()}
    return False, _("The odds fall by %(share)s in this patient: %(findings)s.") % facts, faults


def _against(knowledge: Knowledge) -> str:
    against = knowledge.base.checks.against
    return knowledge.catalogue.outcome(against).label if against else _("all other outcomes")


def _ordered(patients: CheckPatients) -> Pending:
    """Check that the odds do not fall as an ordered finding gets worse."""
    limits = patients.knowledge.base.checks

    def never_falls(finding: Finding) -> Judgement:
        curves = np.array([patients.on_backgrounds(finding.name, state) for state in finding.states])
        fall = (np.maximum.accumulate(curves) - curves).max(axis=0)
        return _largest_fall(patients, finding.name, fall, limits.tolerated_fall)

    for finding in map(patients.catalogue.finding, filter(patients.covers, limits.ordered)):
        text = _("A worse “%(finding)s” never lowers the odds against “%(against)s” by over %(share)s.")
        facts = {
            "finding": finding.label,
            "against": _against(patients.knowledge),
            "share": percent(limits.tolerated_fall),
        }
        yield f"rising:{finding.name}", text % facts, partial(never_falls, finding)


def _limits(patients: CheckPatients) -> Pending:
    """Check that the probability for given findings lies within the limits that the knowledge base sets."""
    catalogue = patients.catalogue

    def probability(limit: Limit, typed: Mapping[str, str], **states: str) -> float:
        states |= {name: r.finding.state_of(r.value) for name, r in read_findings(catalogue, typed).items()}
        return patients.at_reference(states, limit.outcome, limit.among)

    def within(limit: Limit) -> Judgement:
        variants = [{limit.each: state} for state in catalogue.finding(limit.each).states] if limit.each else [{}]
        found = [probability(limit, limit.findings, **variant) for variant in variants]
        high = min([limit.high, *(probability(limit, other) - FIT_ACCURACY for other in limit.below)])
        facts = {"found": percent_range(min(found), max(found)), "allowed": share_words(limit.low, max(high, 0))}
        detail = _("At the reference prior it is %(found)s; allowed: %(allowed)s.") % facts
        is_within = limit.low <= min(found) and max(found) <= high
        excess = max(limit.low - min(found), max(found) - high)
        return is_within, detail, {repr(limit): excess}

    for limit in patients.knowledge.base.checks.limits:
        if all(map(patients.covers, limit.named)):
            yield limit.name, pick(limit.texts), partial(within, limit)


def _possible(patients: CheckPatients) -> Pending:
    """Check that the model calls nothing impossible or certain."""

    def nothing_certain() -> Judgement:
        catalogue, model = patients.catalogue, patients.knowledge.model
        has_a_zero = any(np.min(factor.table) <= 0 for factor in model.conditionals())
        # The model is a product of factors over the rules' variables, so a zero shows in one of their joint tables.
        scopes = {frozenset(variables_of(rule.event, rule.given)) for rule in patients.rules if has_a_zero}
        for names in sorted(map(sorted, scopes)):
            if model.joint(names, {}).min() <= 0:
                labels = [catalogue.by_variable[name].label for name in names if name in catalogue.by_variable]
                detail = _("The rules exclude a combination of: %(findings)s.") % {"findings": ", ".join(labels)}
                return False, detail, {}
        found = patients.background_posteriors()
        if found.min() <= 0 or found.max() >= 1:
            return False, _("A check patient's probability is rounded to exactly 0 or 1."), {}
        return True, "", {}

    text = _("No combination of findings is impossible, and none gives a probability of exactly 0 or 1.")
    yield "nothing_certain", text, nothing_certain


def _known_readings(knowledge: Knowledge, typed: Mapping[str, str]) -> dict[str, Reading]:
    catalogue = knowledge.catalogue
    return read_findings(catalogue, {name: text for name, text in typed.items() if name.lower() in catalogue})


def _advice_by_patient(_knowledge: Knowledge) -> dict[str, CaseAdvice]:
    """Return an empty cache, by which a test patient is advised once in however many languages the check is worded."""
    return {}


def _advised_for_drawn(knowledge: Knowledge) -> set[str | None]:
    """Return the actions that are advised for some drawn patient.

    The patients are advised in portions, since the first few mostly reach every action.
    """
    drawn, reached = draw_patients(knowledge, 2000, np.random.default_rng(0)), set[str | None]()
    for rows in np.split(np.arange(len(drawn)), [50, 400]):
        if not reached.issuperset(knowledge.catalogue.action_names):
            reached.update(advise_cases(knowledge, drawn.take(rows)).recommendations)
    return reached


def _patients(knowledge: Knowledge) -> Pending:
    """Check the advice for each test patient, and that every action is advised for someone."""
    catalogue = knowledge.catalogue
    reached: set[str | None] = set()

    def labels(names: tuple[str, ...]) -> str:
        return _(" or ").join(in_quotes(action.label) for action in catalogue.actions_named(names))

    def advised(patient: TestPatient) -> Judgement:
        if patient.name not in (kept := knowledge.derived(_advice_by_patient)):
            cases = Cases.from_readings(catalogue, [_known_readings(knowledge, patient.findings)])
            kept[patient.name] = advise_cases(knowledge, cases)
        advice = kept[patient.name].advice(0)
        reached.add(advice.recommendation)
        layout = Layout(advice)
        detail = _("The advice is: %(advice)s.") % {
            "advice": " · ".join(filter(None, [layout.headline, layout.figure]))
        }
        if unknown := [name for name in patient.findings if name.lower() not in catalogue]:
            detail += " " + _("Left out, as there is no such finding: %(names)s.") % {"names": ", ".join(unknown)}
        has_expected_action = not patient.expected or advice.action in catalogue.actions_named(patient.expected)
        has_expected_test = patient.next_test in (None, advice.next_test)
        is_forbidden = advice.action in catalogue.actions_named(patient.forbidden)
        fault = (repr(patient.findings), patient.expected, patient.forbidden, advice.recommendation, advice.next_test)
        return has_expected_action and has_expected_test and not is_forbidden, detail, {fault: 1}

    def all_reached() -> Judgement:
        if not reached.issuperset(catalogue.action_names):
            reached.update(knowledge.derived(_advised_for_drawn))
        if never := tuple(name for name in catalogue.action_names if name not in reached):
            return False, _("No patient was advised %(actions)s.") % {"actions": labels(never)}, dict.fromkeys(never, 1)
        return True, "", {}

    for patient in knowledge.base.test_patients:
        if patient.expected:
            text = _("The test patient “%(patient)s” must be advised %(actions)s.")
        else:
            text = _("The test patient “%(patient)s” must not be advised %(actions)s.")
        facts = {"patient": patient.label, "actions": labels(patient.expected or patient.forbidden)}
        if patient.next_test:
            facts["actions"] += f" ({knowledge.base.test(patient.next_test).label})"
        yield f"patient:{patient.name}", text % facts, partial(advised, patient)
    yield "actions_reached", _("Each action is advised for some plausible patient."), all_reached
