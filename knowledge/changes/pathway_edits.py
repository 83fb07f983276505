"""Changes to the actions, tests, situations, must-not-miss entries, settings, sections and units."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from knowledge.base.catalogue import SINGLE, Action, Section
from knowledge.base.criteria import Situation
from knowledge.base.guards import TEST, WEIGHED, Stage
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import Unit
from knowledge.base.workup import Cause, DiagnosticTest
from knowledge.changes.edits import put, put_finding, without
from knowledge.changes.reconcile import fitted_stage
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes


def _require_unused(users: list[str]) -> None:
    if users:
        raise InputError(
            _("It cannot be deleted while these use it: %(users)s") % {"users": ", ".join(map(in_quotes, users))}
        )


def put_named(base: KnowledgeBase, field: str, item: Any) -> KnowledgeBase:
    changed: dict[str, Any] = {field: put(getattr(base, field), item)}
    return replace(base, **changed)


def put_action(base: KnowledgeBase, action: Action, costs: Mapping[str, float]) -> KnowledgeBase:
    """Return the base with this action. A new one gets `costs`, which are by outcome, in every matrix."""
    matrices = {
        name: matrix if action.name in matrix.costs else replace(matrix, costs={**matrix.costs, action.name: costs})
        for name, matrix in base.cost_matrices.items()
    }
    catalogue = replace(base.catalogue, actions=put(base.catalogue.actions, action))
    return replace(base, catalogue=catalogue, cost_matrices=matrices)


def delete_action(base: KnowledgeBase, name: str) -> KnowledgeBase:
    names = {name, SINGLE + name}
    guards = (
        g for g in base.guards if name in (g.advises, g.otherwise) or SINGLE + name in g.withholds + g.when_advised
    )
    _require_unused(
        [
            *(guard.text for guard in guards),
            *(p.label for p in base.test_patients if names.intersection(p.expected + p.forbidden)),
            *(test.label for test in base.tests if name in (base.workup_action, test.action)),
            *([_("Last resort")] if name == base.last_resort else []),
        ]
    )
    matrices = {
        key: replace(matrix, costs={action: row for action, row in matrix.costs.items() if action != name})
        for key, matrix in base.cost_matrices.items()
    }
    catalogue = replace(base.catalogue, actions=without(base.catalogue.actions, name))
    stages = tuple(fitted_stage(stage, catalogue, [test.name for test in base.tests]) for stage in base.stages)
    workup = None if name == base.workup_action else base.workup_action
    laws = base.laws.fitted_to(catalogue)
    return replace(base, catalogue=catalogue, cost_matrices=matrices, stages=stages, laws=laws, workup_action=workup)


def _priced(base: KnowledgeBase, name: str, costs: Mapping[str, float | None]) -> dict[str, Any]:
    """Return the matrices with the test `name` at these costs, by matrix. A matrix that is given none drops it."""
    matrices = {}
    for key, matrix in base.cost_matrices.items():
        prices = {**matrix.tests, name: costs.get(key)}
        matrices[key] = replace(matrix, tests={test: price for test, price in prices.items() if price is not None})
    return matrices


def put_test(
    base: KnowledgeBase, test: DiagnosticTest, costs: Mapping[str, float | None], action: str
) -> KnowledgeBase:
    """Return the base with this test, at `costs` by matrix. All tests are then advised under `action`."""
    return replace(
        base, tests=put(base.tests, test), cost_matrices=_priced(base, test.name, costs), workup_action=action
    )


def switch_test(base: KnowledgeBase, name: str, *, off: bool) -> KnowledgeBase:
    return replace(base, tests=tuple(replace(t, switched_off=off) if t.name == name else t for t in base.tests))


def delete_test(base: KnowledgeBase, name: str) -> KnowledgeBase:
    guards = [
        guard.text
        for guard in base.guards
        if name in guard.tests or TEST + name in guard.withholds + guard.when_advised
    ]
    _require_unused([*guards, *(patient.label for patient in base.test_patients if patient.next_test == name)])
    tests = without(base.tests, name)
    stages = tuple(fitted_stage(stage, base.catalogue, [test.name for test in tests]) for stage in base.stages)
    return replace(base, tests=tests, stages=stages, cost_matrices=_priced(base, name, {}))


def delete_surcharge(base: KnowledgeBase, name: str) -> KnowledgeBase:
    """Return the base without one surcharge. `name` joins its test and its position, as in “ct:0”."""

    def kept(test: DiagnosticTest) -> DiagnosticTest:
        return replace(test, surcharges=tuple(s for n, s in enumerate(test.surcharges) if f"{test.name}:{n}" != name))

    return replace(base, tests=tuple(map(kept, base.tests)))


def put_stage(base: KnowledgeBase, stage: Stage, before: str) -> KnowledgeBase:
    """Return the base with this stage placed ahead of the one named `before`. The last stage stays last."""
    if stage.name == WEIGHED:
        return replace(base, stages=put(base.stages, stage))
    others = without(base.stages, stage.name)
    place = next((index for index, other in enumerate(others) if other.name == before), len(others) - 1)
    return replace(base, stages=(*others[:place], stage, *others[place:]))


def delete_stage(base: KnowledgeBase, name: str) -> KnowledgeBase:
    if name == WEIGHED:
        raise InputError(_("The last stage, in which the costs decide, cannot be deleted."))
    _require_unused([guard.text for guard in base.guards if guard.stage == name])
    return replace(base, stages=without(base.stages, name))


def users_of_situation(base: KnowledgeBase, name: str) -> list[str]:
    """Return the text or label of each part that refers to this situation."""
    causes = (*base.must_not_miss, *base.differential.diseases)
    named: list[Situation | DiagnosticTest | Cause] = [*base.situations, *base.tests, *causes]
    labels = [
        *(guard.text for guard in base.guards if name in guard.situations),
        *(each.label for each in named if name in each.situations),
        *([_("Differential")] if name in base.differential.situations else []),
        *(test.label for test in base.tests for each in test.surcharges if name in each.situations),
    ]
    return list(dict.fromkeys(labels))


def delete_situation(base: KnowledgeBase, name: str) -> KnowledgeBase:
    _require_unused(users_of_situation(base, name))
    return replace(base, situations=without(base.situations, name))


def delete_must_not_miss(base: KnowledgeBase, name: str) -> KnowledgeBase:
    return replace(base, must_not_miss=without(base.must_not_miss, name))


def delete_setting(base: KnowledgeBase, name: str) -> KnowledgeBase:
    if name == base.default_setting:
        raise InputError(_("The default setting cannot be deleted. Make another the default first."))
    return replace(base, settings=without(base.settings, name))


def choose_default_setting(base: KnowledgeBase, name: str) -> KnowledgeBase:
    return replace(base, default_setting=name)


def put_section(base: KnowledgeBase, section: Section, before: str) -> KnowledgeBase:
    """Return the base with this section placed ahead of the one named `before`, or last if there is none."""
    others = without(base.catalogue.sections, section.name)
    place = next((index for index, other in enumerate(others) if other.name == before), len(others))
    return replace(base, catalogue=replace(base.catalogue, sections=(*others[:place], section, *others[place:])))


def delete_section(base: KnowledgeBase, name: str) -> KnowledgeBase:
    _require_unused([finding.label for finding in base.catalogue.in_section(name)])
    return replace(base, catalogue=replace(base.catalogue, sections=without(base.catalogue.sections, name)))


def replace_unit(base: KnowledgeBase, measurement: str, old: str | None, new: Unit | None) -> KnowledgeBase:
    """Return the base with `new` in place of the unit named `old`. Without `old` it adds, and without `new` deletes."""
    finding = base.catalogue.finding(measurement)
    if finding.scale is None:
        return base
    units = [new if unit.name == old else unit for unit in finding.scale.other_units] + ([] if old else [new])
    return put_finding(base, replace(finding, scale=replace(finding.scale, other_units=tuple(filter(None, units)))))


def delete_unit(base: KnowledgeBase, name: str) -> KnowledgeBase:
    """Return the base without one unit. `name` joins the finding and the unit, as in “crp:mg/dL”."""
    finding, _colon, unit = name.partition(":")
    return replace_unit(base, finding, unit, None)
