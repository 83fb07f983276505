"""Puts the guards of an older knowledge format, which had no stages, into the shipped stages by a rule of thumb."""

import re
from dataclasses import replace
from typing import TypeVar

from knowledge import appendicitis
from knowledge.base.catalogue import HOME, IMAGING, KINDS, OPERATE, SINGLE, STAY
from knowledge.base.criteria import Criteria
from knowledge.base.guards import WEIGHED, Guard
from knowledge.base.knowledge_base import KnowledgeBase

SPECIALIST = "specialist_review"
WORKUP = "further_workup"
_STEP = re.compile(r"step_\d+")
"""The stages in which older formats are read, one for each guard that sets the advice."""

C = TypeVar("C", bound=Criteria)


def has_stages(base: KnowledgeBase) -> bool:
    """Return whether the base is in stages already: it has an early shipped stage, and no `step_N` stage."""
    names = {stage.name for stage in base.stages}
    shipped = {stage.name for stage in appendicitis.shipped_base().stages} - {WEIGHED}
    return bool(names & shipped) and not any(map(_STEP.fullmatch, names))


def in_shipped_stages(base: KnowledgeBase) -> KnowledgeBase:
    """Return the base with each guard in a shipped stage, or in one that the site has made since.

    The stages have no precedence yet, as that names tests which the base may lack. A merge brings it.
    """
    *early, last = (replace(stage, precedence=()) for stage in appendicitis.shipped_base().stages)
    own = [stage for stage in base.stages[:-1] if not _STEP.fullmatch(stage.name)]
    kept = {stage.name for stage in own}
    base, last = _with_specialist(base), replace(last, precedence=base.stages[-1].precedence)
    return replace(
        base,
        stages=(*{stage.name: stage for stage in (*early, *own)}.values(), last),
        guards=tuple(_exact(guard if guard.stage in kept else _placed(base, guard)) for guard in base.guards),
        situations=tuple(map(_exact, base.situations)),
        tests=tuple(replace(_exact(test), surcharges=tuple(map(_exact, test.surcharges))) for test in base.tests),
        must_not_miss=tuple(map(_exact, base.must_not_miss)),
    )


def _with_specialist(base: KnowledgeBase) -> KnowledgeBase:
    """Return the base with the action of a specialist's review, if it lacks that.

    In each cost matrix the action costs what a work-up does there, so that a site's own matrix keeps its scale.
    """
    catalogue = base.catalogue
    if SPECIALIST in catalogue.action_names:
        return base
    matrices = {}
    for name, matrix in base.cost_matrices.items():
        dearest = dict(zip(catalogue.outcome_names, matrix.table(catalogue).max(axis=0).tolist(), strict=True))
        row = matrix.costs.get(base.workup_action or WORKUP, dearest)
        matrices[name] = replace(matrix, costs={**matrix.costs, SPECIALIST: row})
    actions = (*catalogue.actions, appendicitis.shipped_base().catalogue.action(SPECIALIST))
    return replace(base, catalogue=replace(catalogue, actions=actions), cost_matrices=matrices)


def _exact(criteria: C) -> C:
    """Return the criteria such that a range like “<10” meets a condition only if all its numbers do."""
    all_of, any_of = (
        tuple(replace(condition, by_range=False) for condition in conditions)
        for conditions in (criteria.all_of, criteria.any_of)
    )
    return replace(criteria, all_of=all_of, any_of=any_of)


def _placed(base: KnowledgeBase, guard: Guard) -> Guard:
    """Return the guard in the shipped stage that suits what it does. One that depends on the advice is unchanged."""
    if guard.when_advised or guard.option or guard.depends_on_risk:
        return guard
    advises, otherwise, withholds = guard.advises, guard.otherwise, guard.withholds
    # A work-up must name a test. So a guard without tests advises the specialist,
    # and one whose tests cannot be done sets no advice.
    if advises == (base.workup_action or WORKUP):
        advises, otherwise = (advises if guard.tests else SPECIALIST), None
    no_recommendation = set(KINDS) <= set(withholds) and not guard.defers
    if no_recommendation:
        # Other guards can ask for a scan before the specialist. Nothing but that scan may then be advised.
        left = (SPECIALIST, base.workup_action or WORKUP)
        stays = (SINGLE + a.name for a in base.catalogue.actions_in([STAY]) if not (a.reserved or a.name in left))
        advises, otherwise, withholds = SPECIALIST, None, (HOME, OPERATE, *stays)
    elif guard.no_figure and not guard.tests:
        advises = advises or SPECIALIST
    if advises is None:
        stage = "outside" if guard.no_figure else WEIGHED
    elif guard.urgent and guard.advises and base.catalogue.kinds[advises] != HOME:
        stage = "unstable"
    elif no_recommendation or guard.no_figure or base.catalogue.kinds[advises] == HOME:
        stage = "outside"
    else:
        stage = "shown" if _rests_on_a_scan(base, guard) else "cannot_wait"
    tests = () if no_recommendation else guard.tests
    return replace(guard, stage=stage, advises=advises, tests=tests, otherwise=otherwise, withholds=withholds)


def _rests_on_a_scan(base: KnowledgeBase, criteria: Criteria) -> bool:
    results = (each for each in criteria.conditions if each.test in ("is", "from", "above", "below"))
    situations = (each for each in base.situations if each.name in criteria.when + criteria.any_when)
    return any(base.catalogue.finding(each.finding).holds == IMAGING for each in results) or any(
        _rests_on_a_scan(base, each) for each in situations
    )
