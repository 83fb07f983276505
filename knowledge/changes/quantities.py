"""What a rule speaks about, however it was written."""

import math

import numpy as np

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.engine import Formula, Rule, atoms_of, variables_of
from knowledge.learning.pooling import Mask
from knowledge.learning.projection import States, truth

MAX_CELLS = 20_000
"""Formulas over more combinations than this are compared as they are written."""


def _states(catalogue: Catalogue, *formulas: Formula | None) -> States | None:
    """The outcome and the formulas' variables. Retired states count, so that outdated rules can be read too."""
    known = {variable.name: variable.values for variable in catalogue.variables()}
    states = {catalogue.outcome_variable: catalogue.outcome_names}
    for atom in (atom for formula in formulas for atom in atoms_of(formula)):
        values = states.get(atom.variable, known.get(atom.variable, ()))
        states[atom.variable] = values if atom.value in values else (*values, atom.value)
    return states if len(states) < 16 and math.prod(map(len, states.values())) <= MAX_CELLS else None


def outcomes_of(catalogue: Catalogue, formula: Formula | None) -> tuple[str, ...]:
    """The outcomes under which a formula can hold."""
    states = _states(catalogue, formula)
    if states is None:
        return catalogue.outcome_names
    possible = truth(formula, states).reshape(len(states[catalogue.outcome_variable]), -1).any(axis=1)
    return tuple(name for name, holds in zip(catalogue.outcome_names, np.ravel(possible), strict=False) if holds)


def subject_of(catalogue: Catalogue, formula: Formula) -> Finding | None:
    """The finding, if the formula speaks of exactly one."""
    names = variables_of(formula)
    return catalogue.by_variable.get(names[0]) if len(names) == 1 else None


def states_of(finding: Finding, formula: Formula) -> Mask:
    return truth(formula, {str(finding.variable): finding.states})


def rivals(base: KnowledgeBase, rule: Rule) -> list[Rule]:
    """The enabled rules that already constrain the same probability as `rule`."""
    subject = set(variables_of(rule.event))
    return [
        other
        for other in base.rules
        if not other.disabled
        and set(variables_of(other.event)) == subject
        and not base.retired_in(other)
        and _settles(base.catalogue, other, rule)
    ]


def same_event(catalogue: Catalogue, first: Rule, second: Rule) -> bool:
    """Or the opposite one, of which a rule says the same."""
    states = _states(catalogue, first.event, second.event)
    if states is None:
        return first.event == second.event
    agree = truth(first.event, states) == truth(second.event, states)
    return bool(agree.all() or not agree.any())


def _settles(catalogue: Catalogue, other: Rule, rule: Rule) -> bool:
    states = _states(catalogue, rule.event, rule.given, other.given)
    if states is None:
        return (other.event, other.given) == (rule.event, rule.given)
    theirs, ours = truth(other.given, states), truth(rule.given, states)
    # Rules on subgroups can determine the whole group, such as one for each state of a second finding.
    if (theirs & ~ours).any():
        return False
    same = same_event(catalogue, other, rule)
    finding = subject_of(catalogue, rule.event)
    if other.origin == "admin" or finding is None:
        return same and bool((theirs == ours).all())
    return same or finding.scale is None or _bands_in_the_way(finding, other, rule)


def _bands_in_the_way(finding: Finding, other: Rule, rule: Rule) -> bool:
    """Rules on other bands stay, or the finding would lose its shape, unless they share an edge or leave no room."""
    theirs, ours = states_of(finding, other.event), states_of(finding, rule.event)
    if not (np.diff(theirs) & ~np.diff(ours)).any():
        return True
    return any(
        (not (ours & ~event).any() and high < rule.low) or (not (event & ~ours).any() and low > rule.high)
        for event, low, high in ((theirs, other.low, other.high), (~theirs, 1 - other.high, 1 - other.low))
    )
