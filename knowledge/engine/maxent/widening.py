"""Mends conflicts by widening intervals as little as possible."""

import math
from collections.abc import Callable, Collection
from dataclasses import replace

from knowledge.engine.errors import Conflict, NotConverged
from knowledge.engine.evidence import Vocabulary
from knowledge.engine.maxent.cone import Cone
from knowledge.engine.maxent.conflicts import support_of
from knowledge.engine.maxent.problem import Numbered, compile_part, open_rule
from knowledge.engine.maxent.solving import solve
from knowledge.engine.model import Model
from knowledge.engine.rules import Rule

_MARGIN = 0.001
"""How far an interval is widened beyond the least that ends a conflict."""
_EXTREME = 0.01
"""A probability this close to 0 or 1 counts as driven to that end."""
_STEP = 2
"""The factor on the odds by which the rules of a conflict give way in one round."""
_MOST_FACTOR = 1000
"""The largest factor on its odds by which a rule gives way over all rounds."""


def widen(vocabulary: Vocabulary, rules: Numbered, fixed: Collection[int]) -> Numbered:
    """Return the rules that must change, in their new form. `fitting.smallest_widening` describes the method."""
    try:
        current = _one_by_one(vocabulary, rules, fixed)
    except NotConverged:
        current = None
    current = current or _shared(vocabulary, rules, fixed)
    return {index: current[index] for index in sorted(rules) if current[index] != rules[index]}


def _one_by_one(vocabulary: Vocabulary, rules: Numbered, fixed: Collection[int]) -> Numbered | None:
    """Return all rules, with each conflict mended by the one rule that has to move least.

    Return None if repeated conflicts drive a rule to 0 or 1. The method would then do the same to the next rule.
    """
    current = dict(rules)
    while conflict := _conflict_among(vocabulary, current):
        index, rule = _cheapest_remedy(vocabulary, conflict, fixed)
        before, current[index] = current[index], rule
        extreme = rule.low < min(before.low, _EXTREME) or rule.high > max(before.high, 1 - _EXTREME)
        if extreme and before != rules[index]:
            return None
    return _without_needless(vocabulary, rules, current)


def _shared(vocabulary: Vocabulary, rules: Numbered, fixed: Collection[int]) -> Numbered:
    """Return all rules, after those of each conflict have given way alike.

    Each is then narrowed again, as far as the value that it has in the resulting fit allows.
    """
    current, factors = dict(rules), dict[int, float]()
    while conflict := _conflict_among(vocabulary, current):
        movable = [index for index in conflict.indices if index not in fixed and factors.get(index, 1) < _MOST_FACTOR]
        if not movable:
            index, rule = _cheapest_remedy(vocabulary, conflict, fixed)
            current[index] = rule
        for index in movable:
            factors[index] = factors.get(index, 1) * _STEP
            current[index] = _loosened(current[index])
    needed = dict(_without_needless(vocabulary, rules, current))
    model = _fitted(vocabulary, needed)
    for index, rule in rules.items():
        if needed[index] != rule and not needed[index].disabled:
            value = model.probability(rule.event, rule.given)
            low, high = _rounded(value - _MARGIN, math.floor), _rounded(value + _MARGIN, math.ceil)
            low, high = max(low, needed[index].low), min(high, needed[index].high)
            needed[index] = replace(rule, low=min(rule.low, low), high=max(rule.high, high))
    return _without_needless(vocabulary, rules, needed)


def _loosened(rule: Rule) -> Rule:
    """Return the rule with both ends moved outwards by the same odds ratio, so that neither reaches 0 or 1."""

    def raised(share: float) -> float:
        share = max(share, _MARGIN)
        return _rounded(_STEP * share / (1 - share + _STEP * share), math.ceil)

    return replace(rule, low=round(1 - raised(1 - rule.low), 12), high=raised(rule.high))


def _without_needless(vocabulary: Vocabulary, rules: Numbered, current: Numbered) -> Numbered:
    """Return `current` with each change undone that a later change has made unnecessary."""
    changed = [index for index in sorted(rules) if current[index] != rules[index]]
    for index in changed if len(changed) > 1 else ():
        restored = {**current, index: rules[index]}
        if not _conflict_among(vocabulary, restored):
            current = restored
    return current


def _fitted(vocabulary: Vocabulary, rules: Numbered) -> Model:
    return solve(vocabulary, {index: rule for index, rule in rules.items() if not rule.disabled}, lambda share: None)


def _conflict_among(vocabulary: Vocabulary, rules: Numbered) -> Conflict | None:
    try:
        _fitted(vocabulary, rules)
    except Conflict as conflict:
        return conflict
    return None


def _cheapest_remedy(vocabulary: Vocabulary, conflict: Conflict, fixed: Collection[int]) -> tuple[int, Rule]:
    """Return the index and the new form of the rule that has to move least.

    Of equal remedies it is that for the last rule, which is most often the one just added.
    """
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
    """Return the rule widened until it meets what the others entail, or disabled if they rule out its condition."""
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
    """Return the rule with one end moved into the entailed range from `least` to `most`, by the margin."""
    low, high = _rounded(most - margin, math.floor), _rounded(least + margin, math.ceil)
    if least - rule.high >= rule.low - most and rule.high < 1:
        return replace(rule, high=min(1.0, max(rule.high, high)))
    return replace(rule, low=max(0.0, min(rule.low, low)))


def _rounded(probability: float, outward: Callable[[float], int]) -> float:
    """Round `outward` to four decimals, or to three digits of the distance from 0 or 1 where that takes more."""
    distance = max(1e-10, min(probability, 1 - probability))
    scale: int = 10 ** max(4, 2 - math.floor(math.log10(distance)))
    return outward(round(probability * scale, 6)) / scale
