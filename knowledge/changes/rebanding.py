"""Rewriting a knowledge base's rules for a finding's new bands, wherever their meaning stays exactly the same."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.knowledge_base import BaseRate, KnowledgeBase
from knowledge.changes.quantities import states_of
from knowledge.engine import And, Formula, Not, Or, Rule, atoms_of, variables_of
from knowledge.learning.events import formula as any_state
from knowledge.learning.pooling import Mask


class _NoEquivalent(Exception):
    pass


def rebanded(base: KnowledgeBase, old: Finding, new: Finding) -> KnowledgeBase:
    """Return the base with its rules and base rate restated in the bands of `new`, where that is possible exactly.

    A band's name spells out both edges. One new edge therefore renames a band, and would make a rule on “8 or more”
    outdated although its meaning is untouched.
    """
    if not (old.scale and new.scale and old.variable and new.variable) or old.states == new.states:
        return base
    then, now = (np.array([-np.inf, *scale.edges, np.inf]) for scale in (old.scale, new.scale))
    overlaps = (then[:-1, None] < now[1:]) & (then[1:, None] > now[:-1])
    rates = dict(base.base_rates)
    if (rate := rates.get(old.variable)) and old.variable not in base.outdated_base_rates:
        # Intervals are taken at the end nearest to the base rate, so the rules that stay need it to stay as well.
        shares = (np.array(rate) / overlaps.sum(axis=1)) @ overlaps
        rates[old.variable] = BaseRate.over(new.states, shares.round(12))
    return replace(base, rules=tuple(_rule(rule, old, new, overlaps) for rule in base.rules), base_rates=rates)


def _rule(rule: Rule, old: Finding, new: Finding, overlaps: Mask) -> Rule:
    """Return the rule in the new bands, or unchanged if it has no equivalent there.

    `overlaps` has a row for each old band and a column for each new one.
    """

    def said_again(formula: Formula) -> Formula:
        named = {atom.value for atom in atoms_of(formula) if atom.variable == old.variable}
        if named.issubset(new.states):
            return formula
        if variables_of(formula) == (old.variable,):
            event = states_of(old, formula) if named.issubset(old.states) else None
            if event is None or not event.any():
                raise _NoEquivalent
            inside, outside = event @ overlaps, ~event @ overlaps
            if (inside & outside).any():
                # A new band straddles the rule's edge.
                raise _NoEquivalent
            return any_state(new, inside)
        if isinstance(formula, And | Or):
            return replace(formula, parts=tuple(map(said_again, formula.parts)))
        return Not(said_again(formula.part)) if isinstance(formula, Not) else formula

    try:
        return replace(rule, event=said_again(rule.event), given=rule.given and said_again(rule.given))
    except _NoEquivalent:
        return rule


def on_bands(base: KnowledgeBase, findings: Iterable[Finding]) -> KnowledgeBase:
    """Return the base as it would be if its measurements had the bands of these findings."""
    for new in findings:
        old = base.catalogue.finding(new.name) if new.name in base.catalogue else None
        if old and old.scale and new.scale and old.scale.unit == new.scale.unit and old.states != new.states:
            if not (old.variable and old.variable == new.variable):
                continue
            moved = replace(old, scale=replace(new.scale, correction=old.scale.correction))
            catalogue = replace(
                base.catalogue, findings=tuple(moved if f is old else f for f in base.catalogue.findings)
            )
            base = replace(rebanded(base, old, new), catalogue=catalogue)
    return base


def with_rules_of(base: KnowledgeBase, moved: KnowledgeBase) -> KnowledgeBase:
    """Return `base` with the rules and base rates of `moved`, which is a result of `on_bands`.

    A rule that was only restated in new bands then compares as unchanged, while the finding still shows its change.
    """
    return base if moved is base else replace(base, rules=moved.rules, base_rates=moved.base_rates)
