"""Changes to the findings, guards, costs and test patients of a knowledge base."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Protocol, TypeVar

from knowledge.base.catalogue import Finding
from knowledge.base.costs import CostMatrix
from knowledge.base.criteria import Situation, narrowed
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import KnowledgeBase, TestPatient
from knowledge.changes.rebanding import rebanded
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.unicode import normalize


class HasName(Protocol):
    @property
    def name(self) -> str: ...


Named = TypeVar("Named", bound=HasName)

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})


def name_for(label: str, taken: Collection[str], kind: str) -> str:
    """Return a name that is not `taken` and can be typed on a command line.

    It is made from the label. If that does not begin with a letter, `kind` is put before it.
    """
    letters = normalize("NFKD", label.lower().translate(_UMLAUTS))
    spaced = re.sub(r"[-_]", " ", letters)
    words = re.sub(r"[^a-z0-9\s]", "", spaced).split()
    stem = "_".join(words)[:30].strip("_")
    if not stem[:1].isalpha():
        stem = f"{kind}_{stem}"[:34].strip("_")
    names = (stem, *(f"{stem}_{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)


def put(items: tuple[Named, ...], new: Named) -> tuple[Named, ...]:
    """Return the items with `new` in the place of the one that has its name, or else at the end."""
    if any(item.name == new.name for item in items):
        return tuple(new if item.name == new.name else item for item in items)
    return (*items, new)


def without(items: tuple[Named, ...], name: str) -> tuple[Named, ...]:
    return tuple(item for item in items if item.name != name)


def put_finding(base: KnowledgeBase, finding: Finding) -> KnowledgeBase:
    _refuse_if_guarded(base, finding.name, still=() if finding.scale else finding.states, gone=False)
    if finding.name in base.catalogue:
        base = rebanded(base, base.catalogue.finding(finding.name), finding)
    return _with_findings(base, tuple(_corrected_by(each, finding) for each in put(base.catalogue.findings, finding)))


def _corrected_by(measurement: Finding, other: Finding) -> Finding:
    """Return the measurement with a correction for each option of `other`, if `other` is what corrects it.

    A temperature, for example, is corrected by the kind of thermometer. A new option starts with no correction.
    """
    scale = measurement.scale
    if not (scale and scale.correction and scale.correction.finding == other.name):
        return measurement
    amounts = {option.name: scale.correction.amounts.get(option.name, 0.0) for option in other.options}
    return replace(measurement, scale=replace(scale, correction=replace(scale.correction, amounts=amounts)))


def delete_finding(base: KnowledgeBase, name: str) -> KnowledgeBase:
    """Return the base without this finding. Its rules stay, as outdated ones."""
    _refuse_if_guarded(base, name, still=(), gone=True)
    variable = base.catalogue.finding(name).variable
    rates = {key: rate for key, rate in base.base_rates.items() if key != variable}
    return _with_findings(replace(base, base_rates=rates), without(base.catalogue.findings, name))


def _with_findings(base: KnowledgeBase, findings: tuple[Finding, ...]) -> KnowledgeBase:
    """Return the base with these findings, and with its checks, laws and lists trimmed to what they can refer to."""
    catalogue, situations = replace(base.catalogue, findings=findings), [each.name for each in base.situations]
    entries = tuple(filter(None, (narrowed(entry, catalogue, situations) for entry in base.must_not_miss)))
    checks, laws = base.checks.fitted_to(catalogue), base.laws.fitted_to(catalogue)
    differential = base.differential.fitted_to(catalogue, situations)
    return replace(
        base, catalogue=catalogue, checks=checks, laws=laws, must_not_miss=entries, differential=differential
    )


def _refuse_if_guarded(base: KnowledgeBase, name: str, *, still: Collection[str], gone: bool) -> None:
    """Raise InputError if a guard, situation or test relies on what the finding `name` is about to lose.

    `still` names the options that it keeps, and `gone` says that the finding is deleted altogether.
    """
    users: list[Guard | Situation] = [*base.guards, *base.situations]
    for user in users:
        for condition in user.conditions:
            if condition.finding == name and (
                gone or (isinstance(condition.value, str) and condition.value not in still)
            ):
                text = user.text if isinstance(user, Guard) else user.label
                message = _("A guard asks whether %(condition)s. Change that guard first: “%(guard)s”")
                raise InputError(message % {"condition": condition.sentence(base.catalogue), "guard": text})
    for guard in base.guards:
        options = {*guard.discounts.get(name, ()), *filter(None, [guard.assumes.get(name)])}
        if options.difference(still):
            message = _("A guard assumes or discounts a value of “%(finding)s”. Change that guard first: “%(guard)s”")
            raise InputError(message % {"finding": base.catalogue.finding(name).label, "guard": guard.text})
    for test in base.tests:
        asked = [each.value for user in (test, *test.surcharges) for each in user.conditions if each.finding == name]
        used = asked or name in test.reveals + test.advances + test.starts
        if (gone and used) or any(isinstance(value, str) and value not in still for value in asked):
            message = _("The test “%(test)s” depends on “%(finding)s”. Change that test first.")
            raise InputError(message % {"test": test.label, "finding": base.catalogue.finding(name).label})


def put_guard(base: KnowledgeBase, guard: Guard) -> KnowledgeBase:
    return replace(base, guards=put(base.guards, guard))


def confirm_stage(base: KnowledgeBase, name: str) -> KnowledgeBase:
    return replace(base, guards=tuple(replace(g, unconfirmed=False) if g.name == name else g for g in base.guards))


def delete_guard(base: KnowledgeBase, name: str) -> KnowledgeBase:
    return replace(base, guards=without(base.guards, name))


def put_patient(base: KnowledgeBase, patient: TestPatient) -> KnowledgeBase:
    return replace(base, test_patients=put(base.test_patients, patient))


def delete_patient(base: KnowledgeBase, name: str) -> KnowledgeBase:
    return replace(base, test_patients=without(base.test_patients, name))


def put_costs(base: KnowledgeBase, matrix: CostMatrix) -> KnowledgeBase:
    return replace(base, cost_matrices={**base.cost_matrices, matrix.name: matrix})


def delete_costs(base: KnowledgeBase, name: str) -> KnowledgeBase:
    if name == base.default_costs:
        raise InputError(_("The default cost matrix cannot be deleted. Make another the default first."))
    return replace(base, cost_matrices={key: matrix for key, matrix in base.cost_matrices.items() if key != name})


def choose_default_costs(base: KnowledgeBase, name: str) -> KnowledgeBase:
    return replace(base, default_costs=name)
