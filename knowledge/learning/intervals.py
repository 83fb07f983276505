"""Turning what was counted into interval rules, each of which keeps its counts.

Maximum entropy takes the end of an interval that says least. With plain 95% intervals it would take two standard errors
off every finding, and erase the weak ones and most dependence. So a rule is first held tightly at its estimate. Once
the fit has shown which end *binds*, the other end is opened to the 95% limit, which changes no answer.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from operator import itemgetter

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.engine import And, Formula, Is, Model, Rule, rule_values
from knowledge.learning.dependence import Association, associations, both
from knowledge.learning.events import events, formula
from knowledge.learning.graph import Edge
from knowledge.learning.pooling import Mask, Pool
from knowledge.learning.shaping import Shape
from knowledge.learning.stated import Stated
from knowledge.learning.wilson import wilson

TIGHT = 0.01
CONFIDENT = 1.96
"""The half-widths of a tight and of a 95% interval, in standard errors."""
DECIMALS = 4

_UNIT = 10**DECIMALS


class SingleRules:
    """Writes rules on P(event | outcome) for one finding.

    There is one for each event and outcome that has cases, and no stated rule on the same quantity.
    """

    def __init__(self, pool: Pool, stated: Stated, finding: Finding) -> None:
        self._counted: list[tuple[int, Mask, float, Rule]] = []
        """For each rule its outcome, its event, its cases, and the rule without its interval."""
        for event in events(finding):
            hits, totals, source = _counted(pool, finding, event)
            for index in np.flatnonzero(~stated.covered(finding, event) & (totals > 0)).tolist():
                counts = rounded_counts(hits[index], totals[index])
                rule = Rule(formula(finding, event), outcome_formula(pool, index), 0, 1, "induced", source, counts)
                self._counted.append((index, event, float(totals[index]), rule))
        self._counted.sort(key=itemgetter(0))

    def at(self, table: Floats) -> Iterator[Rule]:
        """Yield the rules with the values of `table`, which is P(state | outcome)."""
        for index, event, cases, rule in self._counted:
            low, high = _wilson(float(table[index] @ event), cases, TIGHT)
            yield replace(rule, low=low, high=high)


def _counted(pool: Pool, finding: Finding, event: Mask) -> tuple[Floats, Floats, str]:
    """Return by outcome the cases that have the event and all that were examined, and the names of their cohorts."""
    sums = np.zeros((2, len(pool.shares)))
    cohorts: dict[str, None] = {}
    for stratum, alignment, counts in pool.singles(finding):
        if sides := alignment.translate(event):
            hits, misses = np.array(sides) @ counts
            sums += np.outer([hits, hits + misses], stratum.shares)
            cohorts[stratum.cohort.name] = None
    return sums[0], sums[1], ", ".join(cohorts)


class PairRules:
    """Writes rules on P(event of one finding | outcome and a condition on the other) for an edge."""

    def __init__(self, pool: Pool, model: Model, edge: Edge) -> None:
        """`model` is the fit of the rules on single findings."""
        self._pool = pool
        self._first, self._second = findings = sorted(edge, key=lambda finding: -len(finding.states))
        joints = [model.joint([pool.catalogue.outcome_variable, str(each.variable)]) for each in findings]
        # The tables are rounded, so that the solver's last digits never reach the rules.
        first, second = [(joint / joint.sum(axis=1, keepdims=True)).round(DECIMALS + 1) for joint in joints]
        found = associations(pool, self._first, self._second, (pool.shares @ first, pool.shares @ second))
        self._counted: list[tuple[int, Association, float]] = []
        """For each rule its outcome, its association, and the value that the odds ratio gives it."""
        for index, each in product(range(len(pool.shares)), found):
            event, condition = first[index] @ each.event, second[index] @ each.condition
            if each.totals[index] and 0 < event < 1 and 0 < condition < 1:
                self._counted.append((index, each, both(event, condition, each.log_odds_ratios[index]) / condition))

    def as_counted(self) -> Iterator[Rule]:
        """Yield the rules with the counted odds ratios, applied to the frequencies in the model."""
        return (self._rule(index, each, value) for index, each, value in self._counted)

    def shaped(self, shape: Shape) -> Iterator[Rule]:
        """Yield the same rules with their values taken from `shape`."""
        joint = shape.joint(self._first, self._second).round(DECIMALS + 3)
        for index, each, _value in self._counted:
            value = each.event @ joint[index] @ each.condition / (joint[index] @ each.condition).sum()
            yield self._rule(index, each, value)

    def _rule(self, index: int, association: Association, value: float) -> Rule:
        return Rule(
            formula(self._first, association.event),
            And((outcome_formula(self._pool, index), formula(self._second, association.condition))),
            # The ratio rests on the cases of all outcomes, and so does the width.
            *_wilson(float(value), float(association.totals.sum()), TIGHT),
            origin="induced",
            source=", ".join(association.cohorts),
            counts=rounded_counts(association.hits[index], association.totals[index]),
        )


def opened(base: KnowledgeBase, model: Model | None) -> Iterator[Rule]:
    """Yield the rules, with each end of an induced one that does not bind moved out to its 95% limit.

    That limit is the wider of two: the one around the rule's estimate, and the one around its counted share.
    """
    induced = [rule for rule in base.rule_set().rules if rule.origin == "induced"]
    binding = {}
    if model:
        binding = {rule: taken.binds for rule, taken in zip(induced, rule_values(model, induced), strict=True)}
    for rule in base.rules:
        if rule not in binding or rule.counts is None:
            yield rule
            continue
        hits, total = rule.counts
        estimate = (rule.low + rule.high) / 2
        limits = [*_wilson(estimate, total, CONFIDENT), *_wilson(hits / total, total, CONFIDENT)]
        yield replace(
            rule,
            low=rule.low if binding[rule] == "low" else min(rule.low, *limits),
            high=rule.high if binding[rule] == "high" else max(rule.high, *limits),
        )


def outcome_formula(pool: Pool, index: int) -> Formula:
    return Is(pool.catalogue.outcome_variable, pool.catalogue.outcome_names[index])


def rounded_counts(hits: float, total: float) -> tuple[float, float]:
    """Return both counts to two decimals. They are fractions where cases of a group of outcomes were shared out.

    Rounding to six decimals first keeps floating-point noise from deciding a tie.
    """
    return round(round(float(hits), 6), 2), max(round(round(float(total), 6), 2), 0.01)


def rounded_shares(shares: Floats, decimals: int = DECIMALS) -> list[float]:
    """Return the shares rounded so that each is above 0 and they add up to 1."""
    units = np.maximum(np.rint((shares * 10**decimals).round(4)), 1)
    units[units.argmax()] += 10**decimals - units.sum()
    return [float(unit) / 10**decimals for unit in units]


def _wilson(value: float, cases: float, errors: float) -> tuple[float, float]:
    """Return Wilson's interval, rounded outward and never to a point, so that no rule makes a finding impossible."""
    lowest, highest = wilson(value, cases, errors)
    low = min(max(math.floor(round(lowest * _UNIT, 6)), 0), _UNIT - 1)
    high = max(min(math.ceil(round(highest * _UNIT, 6)), _UNIT), low + 1)
    return low / _UNIT, high / _UNIT
