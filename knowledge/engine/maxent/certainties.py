"""Finds the rules of probability 0 or 1 without which a conflict would end, for all of them at once.

Such a *certain* rule only excludes combinations of values. It affects the other rules only through which combinations
of their own variables remain, and that is a matter of logic. One pass over a tree finds it, with a column of the batch
for each rule that is left out. Only the few other rules then need a linear program.
"""

import itertools
import math
from functools import cache

import numpy as np

from knowledge.engine.elimination import Array, LogFactor, eliminate
from knowledge.engine.evidence import Vocabulary
from knowledge.engine.formulas import TruthTables
from knowledge.engine.maxent.cone import Cone
from knowledge.engine.maxent.problem import MAX_CELLS, Mask, Numbered, compile_part
from knowledge.engine.rules import And, Is, Rule, variables_of
from knowledge.engine.tree import Overflow, Scope, Tree, plan_tree

_MOST_COMBINATIONS = 256
_CHUNK_CELLS = 4_000_000


def indispensable(vocabulary: Vocabulary, rules: Numbered) -> list[int]:
    """Return the certain rules whose removal, each by itself, ends the conflict.

    Return none if the other rules span too many variables for this method.
    """
    names = variables_of(*(formula for rule in rules.values() for formula in (rule.event, rule.given)))
    vocabulary = Vocabulary([vocabulary.variables[position] for position in vocabulary.scope(names)])
    certain = {index: rule for index, rule in rules.items() if rule.high == 0 or rule.low == 1}
    others = [rule for index, rule in rules.items() if index not in certain]
    keep = vocabulary.scope(variables_of(*(formula for rule in others for formula in (rule.event, rule.given))))
    if not certain or math.prod(vocabulary.sizes[variable] for variable in keep) > _MOST_COMBINATIONS:
        return []
    scopes = [vocabulary.scope(variables_of(rule.event, rule.given)) for rule in certain.values()]
    try:
        tree = plan_tree(vocabulary.sizes, scopes, MAX_CELLS, keep)
    except Overflow:
        return []
    homes = [tree.home(scope) for scope in scopes]
    truths = [
        TruthTables(vocabulary, tree.scopes[node]).tables([rule.given, rule.event]).reshape(2, *tree.shapes[node], 1)
        for node, rule in zip(homes, certain.values(), strict=True)
    ]

    @cache
    def possible(left: tuple[bool, ...]) -> Mask:
        return _possible_combinations(vocabulary, others, keep, left)

    found: list[int] = []
    numbers, step = np.arange(len(certain)), max(1, _CHUNK_CELLS // tree.cells)
    for left_out in np.split(numbers, numbers[step::step]):
        # Each column of the batch leaves one rule out. In the others, that rule excludes the cells that break it.
        factors = []
        for number, (node, (given, event), rule) in enumerate(zip(homes, truths, certain.values(), strict=True)):
            breaks_rule = given & (event == (rule.high == 0))
            factors.append((tree.scopes[node], breaks_rule, left_out != number))
        exclusions = (_exclusion(scope, breaks_rule & applies) for scope, breaks_rule, applies in factors)
        tables = eliminate(tree, exclusions, maximise=True)
        left = np.isfinite(tables[-1]).reshape(-1, len(left_out)).T.tolist()
        root = np.stack([possible(tuple(column)) for column in left], axis=-1)
        cells = _possible_cells(tree, tables, root.reshape(tables[-1].shape))
        agree = root.any(axis=0)
        for number, (node, (given, _event)) in enumerate(zip(homes, truths, strict=True)):
            condition_is_possible = (cells[node] & given).reshape(-1, len(left_out)).any(axis=0)
            agree &= condition_is_possible | (left_out == number)
        found += np.array(list(certain))[left_out[agree]].tolist()
    return found


def _exclusion(scope: Scope, excluded: Mask) -> LogFactor:
    return scope, np.where(excluded, -np.inf, 0.0)


def _possible_combinations(vocabulary: Vocabulary, rules: list[Rule], keep: Scope, left: tuple[bool, ...]) -> Mask:
    """Return which of the combinations `left` the rules allow a probability above 0. If they conflict, none is."""
    if not rules or not any(left):
        return np.array(left)
    variables = [vocabulary.variables[position] for position in keep]
    atoms = [[Is(each.name, value) for value in each.values] for each in variables]
    combinations = map(And, itertools.product(*atoms))
    # A rule with the interval [0, 1] fails only if its condition is impossible, so it tests one combination.
    probes = [
        Rule(each, each, 0, 1) if is_left else Rule(each, None, 0, 0)
        for each, is_left in zip(combinations, left, strict=True)
    ]
    stranded = Cone(compile_part(vocabulary, dict(enumerate([*probes, *rules])))).support().stranded
    if (stranded >= len(probes)).any():
        return np.zeros(len(left), dtype=bool)
    return np.array(left) & ~np.isin(np.arange(len(left)), stranded)


def _possible_cells(tree: Tree, tables: list[Array], root: Mask) -> list[Mask]:
    """Return which cells of each node can be positive, given which of the root's can."""
    cells = [root] * len(tree.scopes)
    for node in reversed(range(tree.root)):
        parent = tree.parents[node]
        others = [axis for axis, other in enumerate(tree.scopes[parent]) if other not in tree.scopes[node]]
        cells[node] = np.isfinite(tables[node]) & cells[parent].any(axis=tuple(others))
    return cells
