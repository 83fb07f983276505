"""Which certain rules a conflict needs, for all of them at once.

A rule of probability 0 or 1 only excludes worlds. So all that the other rules feel of it is which combinations of their
own variables are left, and that is a matter of logic: one pass over a tree, with a column for each rule left out. What
remains for a linear program is those few other rules.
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
    """The certain rules without any one of which the rest agree. None is named if the others span many variables."""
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
        factors = (
            _exclusion(tree.scopes[node], given & (event == (rule.high == 0)) & (left_out != number))
            for number, (node, (given, event), rule) in enumerate(zip(homes, truths, certain.values(), strict=True))
        )
        tables = eliminate(tree, factors, maximise=True)
        left = np.isfinite(tables[-1]).reshape(-1, len(left_out)).T.tolist()
        root = np.stack([possible(tuple(column)) for column in left], axis=-1)
        cells = _possible_cells(tree, tables, root.reshape(tables[-1].shape))
        agree = root.any(axis=0)
        for number, (node, (given, _event)) in enumerate(zip(homes, truths, strict=True)):
            agree &= (cells[node] & given).reshape(-1, len(left_out)).any(axis=0) | (left_out == number)
        found += np.array(list(certain))[left_out[agree]].tolist()
    return found


def _exclusion(scope: Scope, excluded: Mask) -> LogFactor:
    return scope, np.where(excluded, -np.inf, 0.0)


def _possible_combinations(vocabulary: Vocabulary, rules: list[Rule], keep: Scope, left: tuple[bool, ...]) -> Mask:
    """Those of the combinations `left` that the rules allow a probability above 0; none, if they then conflict."""
    if not rules or not any(left):
        return np.array(left)
    variables = [vocabulary.variables[position] for position in keep]
    combinations = map(And, itertools.product(*([Is(each.name, value) for value in each.values] for each in variables)))
    # A rule that allows anything is stranded just where its condition is impossible.
    probes = [
        Rule(each, each, 0, 1) if is_left else Rule(each, None, 0, 0)
        for each, is_left in zip(combinations, left, strict=True)
    ]
    stranded = Cone(compile_part(vocabulary, dict(enumerate([*probes, *rules])))).support().stranded
    if (stranded >= len(probes)).any():
        return np.zeros(len(left), dtype=bool)
    return np.array(left) & ~np.isin(np.arange(len(left)), stranded)


def _possible_cells(tree: Tree, tables: list[Array], root: Mask) -> list[Mask]:
    cells = [root] * len(tree.scopes)
    for node in reversed(range(tree.root)):
        parent = tree.parents[node]
        others = [axis for axis, other in enumerate(tree.scopes[parent]) if other not in tree.scopes[node]]
        cells[node] = np.isfinite(tables[node]) & cells[parent].any(axis=tuple(others))
    return cells
