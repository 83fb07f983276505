"""Does a fitted version make clinical sense, and do its test patients get their advice?"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.knowledge_base import Knowledge, TestPatient
from knowledge.base.scale import Scale
from knowledge.clinical.advice import advise_cases
from knowledge.clinical.cases import Cases, draw_cases
from knowledge.clinical.check_patients import Probe
from knowledge.clinical.values import Reading, read_findings
from knowledge.engine import variables_of
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes
from knowledge.wording import number, percent, percent_range

SIGNS = (
    ("pain_rlq", "yes"),
    ("guarding", "local"),
    ("guarding", "general"),
    ("rebound", "yes"),
    ("tapping", "yes"),
    ("migration", "yes"),
    ("ultrasound", "yes"),
)
RISING = {"leukocytes": 8.0, "crp": 0.0}
"""From this value upward, more must not speak against appendicitis."""
PERFORATED_SHARE = {3: (0.35, 1.0), 23: (0.1, 0.3), 70: (0.35, 1.0)}
CLASSIC = {
    **{"sex": "male", "age": "23", "pain_rlq": "yes", "migration": "yes", "guarding": "local"},
    **{"rebound": "yes", "tapping": "yes", "temperature": "37.9", "leukocytes": "14"},
}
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
    probe = Probe(knowledge)
    return _run(_signs(probe), _rising(probe), _age(probe), _ultrasound(probe), _possible(probe))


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


def _signs(probe: Probe) -> Pending:
    def alone(name: str, state: str) -> Verdict:
        rise = probe.usual({name: state}).appendicitis - probe.usual({}).appendicitis
        return rise >= 0.01, _("At the default prior it adds %(points)s points.") % {"points": _points(rise)}

    def on_top(name: str, state: str) -> Verdict:
        fall = probe.on_backgrounds(name, None) - probe.on_backgrounds(name, state)
        return _largest_fall(probe, name, fall, FIT_ACCURACY)

    for name, state in SIGNS:
        if probe.covers(name) and state in (finding := probe.catalogue.finding(name)).states:
            sign = {"finding": finding.label, "state": finding.state_label(state)}
            text = _("“%(finding)s: %(state)s” alone raises the probability of appendicitis by at least a point.")
            yield f"raises:{name}={state}", text % sign, partial(alone, name, state)
            text = _("“%(finding)s: %(state)s” never lowers it on top of other findings.")
            yield f"never_lowers:{name}={state}", text % sign, partial(on_top, name, state)


def _largest_fall(probe: Probe, name: str, fall: np.ndarray, tolerated: float) -> Verdict:
    worst = int(fall.argmax())
    facts = {"points": _points(max(fall[worst], 0)), "count": len(fall)}
    if fall[worst] <= tolerated:
        return True, _("The largest fall in %(count)d trial patients is %(points)s points.") % facts
    facts["findings"] = probe.describe_background(worst, without=name)
    return False, _("It falls by %(points)s points in this patient: %(findings)s.") % facts


def _rising(probe: Probe) -> Pending:
    def never_falls(finding: Finding, scale: Scale, start: float) -> Verdict:
        name, states = finding.name, finding.states[finding.states.index(finding.state_of(start)) :]
        # A value on a soft edge belongs in part to the band below it.
        first = probe.with_likelihoods(str(finding.variable), scale.memberships(np.array([start]), np.array([start])))
        curves = np.array([first, *(probe.on_backgrounds(name, state) for state in states)])
        return _largest_fall(probe, name, (np.maximum.accumulate(curves) - curves).max(axis=0), 0.02)

    for name, start in RISING.items():
        if probe.covers(name) and (scale := (finding := probe.catalogue.finding(name)).scale):
            text = _("A rise in “%(finding)s” from %(start)s upward never lowers it by more than 2 points.")
            facts = {"finding": finding.label, "start": scale.show(start)}
            yield f"rising:{name}", text % facts, partial(never_falls, finding, scale, start)


def _age(probe: Probe) -> Pending:
    def moderate() -> Verdict:
        found = [probe.usual({"age": state}).appendicitis for state in age.states]
        detail = _("It ranges over %(range)s.") % {"range": percent_range(min(found), max(found))}
        return min(found) >= 0.3 and max(found) <= 0.7, detail

    def perforated(years: int, low: float, high: float) -> Verdict:
        found = probe.usual({"age": age.state_of(years)})
        share = found.perforated / found.appendicitis
        return low <= share <= high, _("It is %(share)s.") % {"share": percent(share)}

    if not (probe.covers("age") and (age := probe.catalogue.finding("age")).scale):
        return
    yield "age_alone", _("At the default prior, age alone keeps appendicitis between 3 and 7 in 10."), moderate
    for years, (low, high) in PERFORATED_SHARE.items():
        if high == 1:
            text = _("At the default prior and age %(age)d, at least %(low)s of appendicitis is perforated.")
        else:
            text = _("At the default prior and age %(age)d, %(low)s to %(high)s of appendicitis is perforated.")
        facts = {"age": years, "low": percent(low), "high": percent(high)}
        yield f"perforated_share:{years}", text % facts, partial(perforated, years, low, high)


def _ultrasound(probe: Probe) -> Pending:
    unseen = {"ultrasound": "no", "appendix_seen": "no"}

    def seen_counts_more() -> Verdict:
        found = [probe.usual({**unseen, "appendix_seen": seen}).appendicitis for seen in ("yes", "no")]
        detail = _("At the default prior: %(seen)s if seen, %(unseen)s if not.")
        passed = found[0] < min(found[1], probe.usual({}).appendicitis) - FIT_ACCURACY
        return passed, detail % {"seen": percent(found[0]), "unseen": percent(found[1])}

    def classic_stays_likely() -> Verdict:
        readings = _known_readings(probe.knowledge, {**CLASSIC, **unseen})
        states = {name: r.finding.state_of(r.value) for name, r in readings.items() if r.finding.variable}
        found = probe.usual(states).appendicitis
        return found > 0.5, _("It is %(share)s.") % {"share": percent(found)}

    if all(probe.covers(name) and probe.catalogue.finding(name).states == ("yes", "no") for name in unseen):
        text = _("A normal ultrasound lowers it more when the appendix was seen than when it was not.")
        yield "unseen_is_not_normal", text, seen_counts_more
        text = _("At the default prior, a classic presentation with an unseen appendix stays above one half.")
        yield "classic_unseen", text, classic_stays_likely


def _possible(probe: Probe) -> Pending:
    def nothing_certain() -> Verdict:
        # The model is a product of factors over the rules' variables, so any zero shows in one of these tables.
        catalogue = probe.catalogue
        scopes = {frozenset(variables_of(rule.event, rule.given)) for rule in probe.rules}
        for names in sorted(map(sorted, scopes)):
            if probe.knowledge.model.joint(names, {}).min() <= 0:
                labels = [catalogue.by_variable[name].label for name in names if name in catalogue.by_variable]
                return False, _("The rules exclude a combination of: %(findings)s.") % {"findings": ", ".join(labels)}
        found = probe.background_posteriors()
        if found.min() <= 0 or found.max() >= 1:
            return False, _("A trial patient's probability is rounded to exactly 0 or 1.")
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
