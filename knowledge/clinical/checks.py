"""Does a fitted version make clinical sense, and do its test patients get their advice?"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.check_limits import Limit
from knowledge.base.knowledge_base import Knowledge, TestPatient
from knowledge.base.scale import Scale
from knowledge.clinical.advice import advise_cases
from knowledge.clinical.cases import Cases, draw_cases
from knowledge.clinical.check_patients import CheckPatients
from knowledge.clinical.sentences import share_words
from knowledge.clinical.values import Reading, read_findings
from knowledge.engine import variables_of
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes, pick
from knowledge.wording import number, percent, percent_range

FIT_ACCURACY = 1e-5

Verdict = tuple[bool, str]
Pending = Iterator[tuple[str, str, Callable[[], Verdict]]]


@dataclass(frozen=True)
class Check:
    name: str
    text: str
    passed: bool
    detail: str


def run_checks(knowledge: Knowledge) -> tuple[Check, ...]:
    """Conditions on a finding that the site has removed are left out."""
    return sense_checks(knowledge) + patient_checks(knowledge)


def sense_checks(knowledge: Knowledge) -> tuple[Check, ...]:
    patients = CheckPatients(knowledge)
    return _run(_signs(patients), _rising(patients), _limits(patients), _possible(patients))


def patient_checks(knowledge: Knowledge) -> tuple[Check, ...]:
    return _run(_patients(knowledge))


def _run(*groups: Pending) -> tuple[Check, ...]:
    checks = []
    for name, text, test in (pending for group in groups for pending in group):
        try:
            passed, detail = test()
        except InputError as error:
            passed, detail = False, str(error)
        checks.append(Check(name, text, bool(passed), detail))
    return tuple(checks)


def _points(difference: float) -> str:
    return number(round(100 * float(difference), 2))


def _signs(patients: CheckPatients) -> Pending:
    limits = patients.knowledge.base.checks

    def alone(name: str, state: str) -> Verdict:
        rise = patients.at_reference({name: state}) - patients.at_reference({})
        return rise >= limits.least_rise, _("At the reference prior it adds %(points)s points.") % {
            "points": _points(rise)
        }

    def on_top(name: str, state: str) -> Verdict:
        fall = patients.on_backgrounds(name, None) - patients.on_backgrounds(name, state)
        return _largest_fall(patients, name, fall, FIT_ACCURACY)

    for name, state in ((name, state) for name, states in limits.signs.items() for state in states):
        if patients.covers(name) and state in (finding := patients.catalogue.finding(name)).states:
            sign = {"finding": finding.label, "state": finding.state_label(state)}
            text = _("“%(finding)s: %(state)s” alone raises the probability of appendicitis.")
            yield f"raises:{name}={state}", text % sign, partial(alone, name, state)
            text = _("“%(finding)s: %(state)s” never lowers it on top of other findings.")
            yield f"never_lowers:{name}={state}", text % sign, partial(on_top, name, state)


def _largest_fall(patients: CheckPatients, name: str, fall: np.ndarray, tolerated: float) -> Verdict:
    worst = int(fall.argmax())
    facts = {"points": _points(max(fall[worst], 0)), "count": len(fall)}
    if fall[worst] <= tolerated:
        return True, _("The largest fall in %(count)d check patients is %(points)s points.") % facts
    facts["findings"] = patients.describe_background(worst, without=name)
    return False, _("It falls by %(points)s points in this patient: %(findings)s.") % facts


def _rising(patients: CheckPatients) -> Pending:
    limits = patients.knowledge.base.checks

    def never_falls(finding: Finding, scale: Scale, start: float) -> Verdict:
        name, states = finding.name, finding.states[finding.states.index(finding.state_of(start)) :]
        # A value on a soft edge belongs in part to the band below it.
        first = patients.with_likelihoods(
            str(finding.variable), scale.memberships(np.array([start]), np.array([start]))
        )
        curves = np.array([first, *(patients.on_backgrounds(name, state) for state in states)])
        return _largest_fall(
            patients, name, (np.maximum.accumulate(curves) - curves).max(axis=0), limits.tolerated_fall
        )

    for name, start in limits.rising.items():
        if patients.covers(name) and (scale := (finding := patients.catalogue.finding(name)).scale):
            text = _("A rise in “%(finding)s” from %(start)s upward never lowers it by more than %(points)s points.")
            facts = {"finding": finding.label, "start": scale.show(start), "points": _points(limits.tolerated_fall)}
            yield f"rising:{name}", text % facts, partial(never_falls, finding, scale, start)


def _limits(patients: CheckPatients) -> Pending:
    catalogue = patients.catalogue

    def probability(limit: Limit, typed: Mapping[str, str], **states: str) -> float:
        states |= {name: r.finding.state_of(r.value) for name, r in read_findings(catalogue, typed).items()}
        return patients.at_reference(states, limit.outcome, limit.among)

    def within(limit: Limit) -> Verdict:
        variants = [{limit.each: state} for state in catalogue.finding(limit.each).states] if limit.each else [{}]
        found = [probability(limit, limit.findings, **variant) for variant in variants]
        high = min([limit.high, *(probability(limit, other) - FIT_ACCURACY for other in limit.below)])
        facts = {"found": percent_range(min(found), max(found)), "allowed": share_words(limit.low, max(high, 0))}
        detail = _("At the reference prior it is %(found)s; allowed: %(allowed)s.") % facts
        return limit.low <= min(found) and max(found) <= high, detail

    for limit in patients.knowledge.base.checks.limits:
        named = (*limit.findings, *filter(None, [limit.each]), *(name for other in limit.below for name in other))
        if all(map(patients.covers, named)):
            yield limit.name, pick(limit.texts), partial(within, limit)


def _possible(patients: CheckPatients) -> Pending:
    def nothing_certain() -> Verdict:
        # The model is a product of factors over the rules' variables, so any zero shows in one of these tables.
        catalogue = patients.catalogue
        scopes = {frozenset(variables_of(rule.event, rule.given)) for rule in patients.rules}
        for names in sorted(map(sorted, scopes)):
            if patients.knowledge.model.joint(names, {}).min() <= 0:
                labels = [catalogue.by_variable[name].label for name in names if name in catalogue.by_variable]
                return False, _("The rules exclude a combination of: %(findings)s.") % {"findings": ", ".join(labels)}
        found = patients.background_posteriors()
        if found.min() <= 0 or found.max() >= 1:
            return False, _("A check patient's probability is rounded to exactly 0 or 1.")
        return True, ""

    text = _("No combination of findings is impossible, and none gives a probability of exactly 0 or 1.")
    yield "nothing_certain", text, nothing_certain


def _known_readings(knowledge: Knowledge, typed: Mapping[str, str]) -> dict[str, Reading]:
    catalogue = knowledge.catalogue
    return read_findings(catalogue, {name: text for name, text in typed.items() if name.lower() in catalogue})


def _patients(knowledge: Knowledge) -> Pending:
    catalogue = knowledge.catalogue
    reached: set[str | None] = set()

    def labels(names: tuple[str, ...]) -> str:
        return _(" or ").join(in_quotes(catalogue.action(name).label) for name in names)

    def advised(patient: TestPatient) -> Verdict:
        cases = Cases.from_readings(catalogue, [_known_readings(knowledge, patient.findings)])
        advice = advise_cases(knowledge, cases).advice(0)
        reached.add(advice.recommendation)
        action = advice.action.label if advice.action else _("No recommendation")
        detail = _("%(action)s, with appendicitis at %(share)s.") % {
            "action": action,
            "share": percent(advice.appendicitis),
        }
        if unknown := [name for name in patient.findings if name.lower() not in catalogue]:
            detail += " " + _("Left out, as there is no such finding: %(names)s.") % {"names": ", ".join(unknown)}
        expected = not patient.expected or advice.recommendation in patient.expected
        return expected and advice.recommendation not in patient.forbidden, detail

    def all_reached() -> Verdict:
        if not reached.issuperset(catalogue.action_names):
            drawn = draw_cases(knowledge, 2000, np.random.default_rng(0))
            reached.update(advise_cases(knowledge, drawn).recommendations)
        if never := tuple(name for name in catalogue.action_names if name not in reached):
            return False, _("No patient was advised %(actions)s.") % {"actions": labels(never)}
        return True, ""

    for patient in knowledge.base.test_patients:
        if patient.expected:
            text = _("The test patient “%(patient)s” is advised %(actions)s.")
        else:
            text = _("The test patient “%(patient)s” is not advised %(actions)s.")
        facts = {"patient": patient.label, "actions": labels(patient.expected or patient.forbidden)}
        yield f"patient:{patient.name}", text % facts, partial(advised, patient)
    yield "actions_reached", _("Each action is advised for some plausible patient."), all_reached
