"""Compares rules by the probability that they constrain, their quantity, however their formulas are written."""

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
    """Return the values of the outcome and of each variable in the formulas, or None if they are too many to combine.

    Values that the catalogue no longer has are included, so that outdated rules can be read too.
    """
    states = {catalogue.outcome_variable: catalogue.outcome_names}
    for atom in (atom for formula in formulas for atom in atoms_of(formula)):
        values = states.get(atom.variable, catalogue.states.get(atom.variable, ()))
        states[atom.variable] = values if atom.value in values else (*values, atom.value)
    return states if len(states) < 16 and math.prod(map(len, states.values())) <= MAX_CELLS else None


def outcomes_of(catalogue: Catalogue, formula: Formula | None) -> tuple[str, ...]:
    """Return the outcomes under which the formula can hold."""
    states = _states(catalogue, formula)
    if states is None:
        return catalogue.outcome_names
    possible = truth(formula, states).reshape(len(states[catalogue.outcome_variable]), -1).any(axis=1)
    return tuple(name for name, holds in zip(catalogue.outcome_names, np.ravel(possible), strict=False) if holds)


def subject_of(catalogue: Catalogue, formula: Formula) -> Finding | None:
    """Return the finding that the formula speaks of, or None unless it speaks of exactly one."""
    names = variables_of(formula)
    return catalogue.by_variable.get(names[0]) if len(names) == 1 else None


def states_of(finding: Finding, formula: Formula) -> Mask:
    """Return a mask of the finding's bands or options for which the formula holds."""
    return truth(formula, {str(finding.variable): finding.states})


def rivals(base: KnowledgeBase, rule: Rule) -> list[Rule]:
    """Return the enabled rules that already constrain the same probability as `rule`."""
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
    """Return whether two rules are about the same event or its complement, whose probability follows from it."""
    states = _states(catalogue, first.event, second.event)
    if states is None:
        return first.event == second.event
    agree = truth(first.event, states) == truth(second.event, states)
    return bool(agree.all() or not agree.any())


def _settles(catalogue: Catalogue, other: Rule, rule: Rule) -> bool:
    """Return whether `other` fixes, wholly or in part, the probability that `rule` is about."""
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
    """Return whether `other`, a rule on other bands of the same measurement, has to give way to `rule`.

    It has to if it cuts the scale only where `rule` does, or if the two intervals cannot both hold. Other rules stay,
    or the measurement's distribution would lose its shape.
    """
    theirs, ours = states_of(finding, other.event), states_of(finding, rule.event)
    if not (np.diff(theirs) & ~np.diff(ours)).any():
        return True
    return any(
        (not (ours & ~event).any() and high < rule.low) or (not (event & ~ours).any() and low > rule.high)
        for event, low, high in ((theirs, other.low, other.high), (~theirs, 1 - other.high, 1 - other.low))
    )
