"""The value that each rule takes in a model, and which end of its interval it rests on."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from knowledge.engine.errors import ImpossibleEvidence
from knowledge.engine.evidence import Vocabulary
from knowledge.engine.formulas import TruthTables
from knowledge.engine.model import Model
from knowledge.engine.rules import Rule, variables_of

_ONE_TABLE = 4096
"""Rules over the same variables share one joint table, if that has at most so many cells."""
_CLOSE = 2e-6
"""A value rests on an end of its interval if it is this close to it, in log odds."""


@dataclass(frozen=True)
class RuleValue:
    """A rule's probability in a model, which is None if its condition is impossible, and the end that binds it.

    An end *binds* if the value rests on it. A rule whose interval is one number binds at "both" ends if it holds.
    """

    value: float | None
    binds: Literal["low", "high", "both"] | None


def rule_values(model: Model, rules: Sequence[Rule]) -> tuple[RuleValue, ...]:
    """Return a value for each rule. A disabled rule gets its value too, but never binds."""
    vocabulary = Vocabulary(model.variables)
    alike: dict[tuple[str, ...], list[int]] = {}
    for index, rule in enumerate(rules):
        alike.setdefault(tuple(sorted(variables_of(rule.event, rule.given))), []).append(index)
    values: dict[int, float] = {}
    for names, indices in alike.items():
        scope = tuple(map(vocabulary.position, names))
        if math.prod(vocabulary.sizes[variable] for variable in scope) <= _ONE_TABLE:
            truth, joint = TruthTables(vocabulary, scope), model.joint(names).ravel()
            given = truth.tables([rules[index].given for index in indices])
            events = truth.tables([rules[index].event for index in indices])
            hits = (given & events) @ joint
            totals = given @ joint
            shares = zip(indices, hits.tolist(), totals.tolist(), strict=True)
            values |= {index: min(1.0, hit / total) for index, hit, total in shares if total > 1e-100}
    # Rules over many variables, and those with a very rare condition, are asked one by one.
    for index, rule in enumerate(rules):
        if index not in values:
            with suppress(ImpossibleEvidence):
                values[index] = model.probability(rule.event, rule.given)
    return tuple(_judged(rule, values.get(index)) for index, rule in enumerate(rules))


def _judged(rule: Rule, value: float | None) -> RuleValue:
    if value is None or rule.disabled:
        return RuleValue(value, None)

    def rests_on(end: float) -> bool:
        return abs(value - end) <= _CLOSE * end * (1 - end) + 1e-15

    if rule.low == rule.high:
        return RuleValue(value, "both" if rests_on(rule.low) else None)
    if rule.low > 0 and rests_on(rule.low):
        return RuleValue(value, "low")
    return RuleValue(value, "high" if rule.high < 1 and rests_on(rule.high) else None)
