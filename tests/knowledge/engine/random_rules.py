"""Seeded random rule sets, small enough for the dense solver."""

import numpy as np

from knowledge.engine import And, Is, Not, Or, Rule, RuleSet, Variable
from tests.knowledge.engine.dense import Dense


def variables(rng, count, *, based=False):
    sizes = rng.choice([2, 2, 2, 3], count)
    return tuple(
        Variable(f"V{i}", tuple("abc"[:size]), tuple(rng.dirichlet([2] * size)) if based and i % 3 else None)
        for i, size in enumerate(sizes)
    )


def formula(rng, among, depth=2):
    kind = rng.integers(5) if depth else 4
    if kind == 0:
        return Not(formula(rng, among, depth - 1))
    if kind < 3:
        return (And, Or)[kind - 1](tuple(formula(rng, among, depth - 1) for _ in range(rng.integers(2, 4))))
    variable = among[rng.integers(len(among))]
    return Is(variable.name, variable.values[rng.integers(len(variable.values))])


def statement(rng, declared):
    among = [declared[i] for i in rng.choice(len(declared), min(3, len(declared)), replace=False)]
    return formula(rng, among[:2]), formula(rng, among[1:], 1) if rng.random() < 0.7 else None


def consistent(seed, kind):
    """Rules that a hidden distribution obeys. `kind` is intervals, points, zeros, rare or based."""
    rng = np.random.default_rng(seed)
    declared = variables(rng, rng.integers(3, 7), based=kind == "based")
    dense = Dense(declared)
    hidden = rng.dirichlet([0.3] * len(dense.worlds)) + 1e-3
    rules = []
    if kind == "rare":
        rare = Is("V0", "a")
        hidden *= np.where(dense.where(rare), 10.0 ** -rng.integers(3, 6), 1)
        share = dense.probability(hidden, rare)
        rules.append(Rule(rare, None, share, share))
    if kind == "zeros":
        for _ in range(2):
            first, second = rng.choice(len(declared), 2, replace=False)
            hidden *= 1 - dense.where(And((Is(f"V{first}", "a"), Is(f"V{second}", "b"))))
    for _ in range(rng.integers(2, 16)):
        event, given = statement(rng, declared)
        if kind == "rare" and rng.random() < 0.5:
            given = rare
        if not hidden @ dense.where(given):
            continue
        value = min(1.0, float(dense.probability(hidden, event, given)))
        if not hidden @ (dense.where(given) * (1 - dense.where(event))):
            value = 1.0
        point = kind == "points" or (kind != "intervals" and rng.random() < 0.5)
        below, above = (0, 0) if point else rng.random(2) * 0.15
        rules.append(Rule(event, given, value * (1 - below), value + (1 - value) * above))
    return RuleSet(declared, tuple(rules))


def arbitrary(seed):
    """Rules with round numbers that were picked blindly, so that about half of the sets conflict."""
    rng = np.random.default_rng(seed)
    declared = variables(rng, rng.integers(2, 6))
    dense, rules = Dense(declared), []
    for _ in range(rng.integers(3, 12)):
        event, given = statement(rng, declared)
        low, high = sorted(rng.integers(0, 11, 2) / 10)
        condition = dense.where(given)
        if 0 < condition @ dense.where(event) < condition.sum() or rng.random() < 0.03:
            rules.append(Rule(event, given, low, low if rng.random() < 0.3 else high))
    return RuleSet(declared, tuple(rules))
