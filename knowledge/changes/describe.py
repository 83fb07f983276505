"""The parts of a knowledge base in words, a line for each fact."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.costs import CostMatrix
from knowledge.base.differential import Clue
from knowledge.base.knowledge_base import KnowledgeBase, TestPatient
from knowledge.base.scale import Scale, Unit
from knowledge.base.toml_codec import to_record
from knowledge.changes.prior_edits import shares_in_use
from knowledge.clinical.explanation.sentences import rule_sentence
from knowledge.clinical.values import UnreadableValue, accepted, read_value
from knowledge.engine import Rule
from knowledge.i18n import gettext as _
from knowledge.i18n import language
from knowledge.learning.counts import CohortCounts
from knowledge.wording import number, plain, with_percent_sign


def exact(value: float) -> str:
    """Return the number without rounding that a reader would notice, and with the language's decimal mark."""
    text = plain(round(value, 9))
    return text.replace(".", ",") if language() == "de" else text


def share(value: float) -> str:
    """Return a share as a percentage, with one decimal or as many as keep it from reading as 0 or 100%."""
    decimals = 1
    while 0 < value < 1 and decimals < 6 and round(100 * value, decimals) in (0, 100):
        decimals += 1
    return with_percent_sign(exact(round(100 * value, decimals)))


def interval(low: float, high: float) -> str:
    first, last = (exact(round(100 * end, 4)) for end in (low, high))
    return with_percent_sign(last if first == last else f"{first}–{last}")


def counts_words(rule: Rule) -> str:
    if rule.counts is None:
        return ""
    return _("%(hits)s of %(total)s") % {"hits": number(rule.counts[0]), "total": number(rule.counts[1])}


def fact(name: str, value: object) -> str:
    return _("%(name)s: %(value)s") % {"name": name, "value": value}


def rule_lines(catalogue: Catalogue, rule: Rule) -> Iterator[str]:
    yield rule_sentence(catalogue, rule)
    yield fact(_("Interval"), interval(rule.low, rule.high))
    if rule.counts:
        yield fact(_("Counts"), counts_words(rule))
    if rule.source:
        yield fact(_("Source"), rule.source)
    if rule.disabled:
        yield _("Disabled")


def usual_shares(catalogue: Catalogue, clue: Clue) -> str:
    finding, variable = clue.finding_in(catalogue), clue.variable_in(catalogue)
    shares = zip(variable.values, variable.base or (), strict=True)
    return "; ".join(fact(finding.state_label(state), share(usual)) for state, usual in shares)


def prior_lines(base: KnowledgeBase) -> Iterator[str]:
    prior = shares_in_use(base)
    for outcome in base.catalogue.outcomes:
        yield fact(outcome.label, interval(prior[outcome.name], prior[outcome.name]))


def cohort_lines(catalogue: Catalogue, cohort: CohortCounts, *, every_field: bool) -> Iterator[str]:
    yield _("Patients with a known outcome: %(count)d") % {"count": cohort.total}
    for name, count in cohort.cases.items():
        yield fact(catalogue.outcome(name).label if name in catalogue.recordable else name, count)
    if cohort.credit:
        yield fact(_("Source"), cohort.credit)
    if not every_field:
        return
    for name, counted in cohort.findings.items():
        finding = catalogue.finding(name) if name in catalogue else None
        labels = [finding.state_label(s) if finding and s in finding.states else s for s in counted.states]
        totals = sum(counted.counts.values(), np.zeros(len(labels), dtype=int))
        tally = "; ".join(f"{label} ({total})" for label, total in zip(labels, totals, strict=True))
        yield fact(finding.label if finding else name, tally)
    yield fact(_("Pairs of findings that were counted"), len(cohort.pairs))
    yield fact(_("Fingerprint of the cases"), cohort.fingerprint[:12])


def values_words(finding: Finding) -> str:
    if finding.scale is None:
        return fact(_("Options"), "; ".join(option.label for option in finding.options))
    return fact(_("Bands"), _edges_words(finding.scale))


def _edges_words(scale: Scale) -> str:
    if not scale.edges:
        return _("none")
    return _("split at %(edges)s") % {"edges": scale.with_unit("; ".join(map(exact, scale.edges)))}


def cue_words(cue: Mapping[str, tuple[str, ...]]) -> str:
    return "; ".join(f"{name} = {'/'.join(values)}" for name, values in cue.items())


def finding_lines(catalogue: Catalogue, finding: Finding) -> Iterator[str]:
    yield fact(_("Label"), " / ".join(finding.labels.values()))
    yield fact(_("Section"), next(each.label for each in catalogue.sections if each.name == finding.section))
    if finding.scale:
        yield values_words(finding)
        yield fact(_("Accepted"), accepted(finding.scale))
    else:
        yield fact(_("Options"), "; ".join(" / ".join(dict.fromkeys(o.labels.values())) for o in finding.options))
    if finding.hints:
        yield fact(_("Hint"), " / ".join(finding.hints.values()))
    yield fact(_("Name in rules"), finding.variable) if finding.variable else _("Used by guards and scores only")
    if finding.folded:
        yield _("Folded away on the form")
    for cue in finding.ask_when:
        yield fact(_("Asked on the form when"), cue_words(cue))
    for contradiction in finding.contradictions:
        yield fact(_("Cannot hold together"), cue_words(contradiction))
    if finding.report_names:
        yield fact(_("Names in laboratory reports"), ", ".join(finding.report_names))
    for part, names in finding.report_parts.items():
        yield fact(_("Names in laboratory reports"), f"{part} = {', '.join(names)}")


def action_labels(catalogue: Catalogue, names: tuple[str, ...]) -> str:
    return ", ".join(action.label for action in catalogue.actions_named(names))


def unit_words(scale: Scale, unit: Unit) -> str:
    """Return an example of the conversion from this unit, so that an admin notices a wrong factor."""
    middle = float(scale.bounds[len(scale.bounds) // 2])
    typed = float(f"{middle * unit.divisor / unit.factor - unit.offset:.3g}")
    return f"{exact(typed)} {unit.name} = {scale.with_unit(exact(round(unit.convert(typed), 3)))}"


def costs_lines(base: KnowledgeBase, matrix: CostMatrix) -> Iterator[str]:
    catalogue = base.catalogue
    yield fact(_("Label"), " / ".join(matrix.labels.values()) or matrix.name)
    for action in catalogue.actions:
        for outcome in catalogue.outcomes:
            yield fact(f"{action.label} · {outcome.label}", exact(matrix.costs[action.name][outcome.name]))
    for name, cost in matrix.tests.items():
        yield fact(base.test(name).label, exact(cost))
    waiting = _("Each hour that a test takes")
    for name, cost in matrix.delay.items():
        yield fact(f"{waiting} · {catalogue.outcome(name).label}", exact(cost))


def patient_findings(catalogue: Catalogue, patient: TestPatient) -> Iterator[str]:
    for name, text in patient.findings.items():
        if name.lower() not in catalogue:
            yield fact(name, text)
            continue
        finding = catalogue.finding(name.lower())
        try:
            reading = read_value(finding, text)
        except UnreadableValue:
            reading = None
        yield fact(finding.label, reading.shown if reading else text)


def patient_demands(base: KnowledgeBase, patient: TestPatient) -> Iterator[str]:
    catalogue = base.catalogue
    if patient.expected:
        yield fact(_("Must be advised one of"), action_labels(catalogue, patient.expected))
    if patient.next_test:
        yield fact(_("Next test"), base.test(patient.next_test).label)
    if patient.forbidden:
        yield fact(_("Must not be advised"), action_labels(catalogue, patient.forbidden))
    if patient.example:
        yield _("Offered as an example on the form")


def field_lines(value: Any, path: str = "") -> Iterator[str]:
    """Yield every field under the name that the files give it. It is the fallback for parts without own wording."""
    record = to_record(value)
    if isinstance(record, dict):
        for key, content in record.items():
            yield from field_lines(content, f"{path}.{key}".lstrip("."))
    elif isinstance(record, list) and any(isinstance(item, dict) for item in record):
        for position, item in enumerate(record, start=1):
            yield from field_lines(item, f"{path}.{item.get('name', position)}".lstrip("."))
    else:
        text = ", ".join(map(str, record)) if isinstance(record, list) else str(record)
        yield fact(path, text) if path else text
