"""Mends conflicts by widening intervals as little as possible."""

import math
from collections.abc import Callable, Collection
from dataclasses import replace

from knowledge.engine.errors import Conflict
from knowledge.engine.evidence import Vocabulary
from knowledge.engine.maxent.cone import Cone
from knowledge.engine.maxent.conflicts import support_of
from knowledge.engine.maxent.problem import Numbered, compile_part, open_rule
from knowledge.engine.maxent.solving import solve
from knowledge.engine.rules import Rule

_MARGIN = 0.001


def widen(vocabulary: Vocabulary, rules: Numbered, fixed: Collection[int]) -> Numbered:
    current = dict(rules)
    while conflict := _conflict_among(vocabulary, current):
        index, rule = _cheapest_remedy(vocabulary, conflict, fixed)
        current[index] = rule
    changed = [index for index in sorted(rules) if current[index] != rules[index]]
    # A later change may have mended an earlier conflict too.
    for index in changed if len(changed) > 1 else ():
        restored = {**current, index: rules[index]}
        if not _conflict_among(vocabulary, restored):
            current = restored
    return {index: current[index] for index in changed if current[index] != rules[index]}


def _conflict_among(vocabulary: Vocabulary, rules: Numbered) -> Conflict | None:
    try:
        solve(vocabulary, {index: rule for index, rule in rules.items() if not rule.disabled}, lambda share: None)
    except Conflict as conflict:
        return conflict
    return None


def _cheapest_remedy(vocabulary: Vocabulary, conflict: Conflict, fixed: Collection[int]) -> tuple[int, Rule]:
    """Of equal remedies, the one for the last rule: that is most often the one just added."""
    rules = dict(zip(conflict.indices, conflict.rules, strict=True))
    remedies = {index: _remedy(vocabulary, rules, index) for index in reversed(rules) if index not in fixed}
    if not remedies:
        raise conflict

    def cost(index: int) -> float:
        before, after = rules[index], remedies[index]
        return math.inf if after.disabled else round(before.low - after.low + after.high - before.high, 9)

    cheapest = min(remedies, key=cost)
    return cheapest, remedies[cheapest]


def _remedy(vocabulary: Vocabulary, rules: Numbered, index: int) -> Rule:
    """The rule stretched until it meets what the others entail; disabled, if they rule out its condition."""
    rule = rules[index]
    cone = Cone(compile_part(vocabulary, {**rules, index: open_rule(rule)}))
    free = cone.support()
    if not len(free.stranded):
        least, most = cone.extremes(index)
        for margin in (0, _MARGIN):
            widened = _stretched(rule, least, most, margin)
            support = support_of(vocabulary, {**rules, index: widened})
            # Where the interval only touches the entailed range, it would make some combinations impossible.
            if not len(support.stranded) and (margin or support.possible.sum() == free.possible.sum()):
                return widened
    return replace(rule, disabled=True)


def _stretched(rule: Rule, least: float, most: float, margin: float) -> Rule:
    low, high = _rounded(most - margin, math.floor), _rounded(least + margin, math.ceil)
    if least - rule.high >= rule.low - most and rule.high < 1:
        return replace(rule, high=min(1.0, max(rule.high, high)))
    return replace(rule, low=max(0.0, min(rule.low, low)))


def _rounded(probability: float, outward: Callable[[float], int]) -> float:
    """To four decimals, or to three digits of its distance from 0 or 1 where that takes more."""
    distance = max(1e-10, min(probability, 1 - probability))
    scale: int = 10 ** max(4, 2 - math.floor(math.log10(distance)))
    return outward(round(probability * scale, 6)) / scale
