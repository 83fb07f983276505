"""Rules as linear constraints, called *rows*, on the cells of a junction tree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from knowledge.engine.elimination import Array, Indices
from knowledge.engine.errors import RuleError, TooLarge
from knowledge.engine.evidence import Vocabulary
from knowledge.engine.formulas import TruthTables
from knowledge.engine.maxent.flat_tables import Layout
from knowledge.engine.rules import Query, Rule, RuleSet, variables_of
from knowledge.engine.tree import Overflow, Scope, plan_tree
from knowledge.errors import InputError
from knowledge.i18n import gettext as _

MAX_CELLS = 250_000
MAX_ENTRIES = 10_000_000

Mask = NDArray[np.bool_]
Numbered = dict[int, Rule]
"""Rules by their position in the rule set."""


@dataclass(frozen=True)
class Problem:
    """Row r stands for the rule at `indices[r]`.

    An *entry* is a cell in which a row's condition holds; it is a *hit* if the event holds there too. Rows with the
    same number in `groups` have one condition, and events that exclude each other.
    """

    vocabulary: Vocabulary
    layout: Layout
    indices: Indices
    low: Array
    high: Array
    entry_rows: Indices
    entry_cells: Indices
    entry_hits: Mask
    groups: Indices

    @property
    def rows(self) -> int:
        return len(self.indices)

    def coefficients(self, bounds: Array) -> Array:
        """Return each entry's coefficient in its row, P(event and condition) - bound · P(condition)."""
        return self.entry_hits - bounds[self.entry_rows]

    def excluded(self) -> Mask:
        """Return which cells a rule of probability 0 or 1 forbids outright."""
        forbidden = np.where(self.entry_hits, self.high[self.entry_rows] == 0, self.low[self.entry_rows] == 1)
        return np.bincount(self.entry_cells[forbidden], minlength=self.layout.cells) > 0

    def log_base(self) -> Array:
        """Return the cells' log weights under the base rates alone."""
        tree, logs = self.layout.tree, np.empty(self.layout.cells)
        for node, start in self.layout.starts.items():
            variable = self.vocabulary.variables[tree.scopes[node][0]]
            rates = variable.base or [1.0] * len(variable.values)
            if len(rates) != len(variable.values) or not all(0 < rate < math.inf for rate in rates):
                message = _("%(variable)s needs one base rate above 0 for each of its values.")
                raise InputError(message % {"variable": variable.name})
            table = logs[start : start + math.prod(tree.shapes[node])].reshape(-1, len(rates))
            table[:] = np.log(rates) - math.log(sum(rates))
        return logs


def enabled_rules(rule_set: RuleSet) -> Numbered:
    rules = {index: rule for index, rule in enumerate(rule_set.rules) if not rule.disabled}
    if faulty := [index for index, rule in rules.items() if not 0 <= rule.low <= rule.high <= 1]:
        message = _("An interval must lie between 0 and 1, with its lower end first:")
        raise RuleError(message, [rules[index] for index in faulty], faulty)
    return rules


def compile_rules(vocabulary: Vocabulary, rules: Numbered) -> Problem:
    scopes = _scopes(vocabulary, rules)
    try:
        tree = plan_tree(vocabulary.sizes, scopes, MAX_CELLS)
    except Overflow as overflow:
        raise _too_large(rules, scopes, overflow.clique) from None
    members: dict[int, list[int]] = {}
    for scope, indices in scopes.items():
        members.setdefault(min(tree.home(scope), tree.root - 1), []).extend(indices)
    entries = {node: len(indices) * math.prod(tree.shapes[node]) for node, indices in members.items()}
    if sum(entries.values()) > MAX_ENTRIES:
        raise _too_large(rules, scopes, frozenset(tree.scopes[max(entries, key=entries.__getitem__)]))

    layout = Layout(tree)
    order: list[int] = []
    groups: list[int] = []
    rows, cells, hits = [np.zeros(0, dtype=np.intp)], [np.zeros(0, dtype=np.intp)], [np.zeros(0, dtype=bool)]
    for node, start in layout.starts.items():
        if node in members:
            truth = TruthTables(vocabulary, layout.axes(node))
            givens = [truth.bits(rules[index].given) for index in members[node]]
            events = [truth.bits(rules[index].event) for index in members[node]]
            groups += _groups(givens, events, len(order))
            conditions = truth.unpacked(givens)
            row, cell = conditions.nonzero()
            rows.append(row + len(order))
            cells.append(cell + start)
            hits.append(truth.unpacked(events)[conditions])
            order += members[node]
    return Problem(
        vocabulary,
        layout,
        indices=np.array(order, dtype=np.intp),
        low=np.array([rules[index].low for index in order], dtype=float),
        high=np.array([rules[index].high for index in order], dtype=float),
        entry_rows=np.concatenate(rows),
        entry_cells=np.concatenate(cells),
        entry_hits=np.concatenate(hits),
        groups=np.array(groups, dtype=np.intp),
    )


def compile_part(vocabulary: Vocabulary, rules: Numbered) -> Problem:
    """Compile some rules over just the variables that they mention."""
    used = sorted({variable for scope in _scopes(vocabulary, rules) for variable in scope}) or [0]
    return compile_rules(Vocabulary([vocabulary.variables[position] for position in used]), rules)


def open_rule(query: Query | Rule) -> Rule:
    """Return a rule that allows any probability. It constrains nothing, but gives a query a row of its own."""
    return Rule(query.event, query.given, 0.0, 1.0)


def _groups(givens: list[int], events: list[int], first_row: int) -> list[int]:
    """Return, for each rule at one node, the first row of its group. The formulas come as `TruthTables.bits`."""
    groups = []
    latest: dict[int, tuple[int, int]] = {}
    for row, (given, event) in enumerate(zip(givens, events, strict=True), first_row):
        group, taken = latest.get(given, (row, 0))
        if taken & event:
            group, taken = row, 0
        latest[given] = group, taken | (event & given)
        groups.append(group)
    return groups


def _scopes(vocabulary: Vocabulary, rules: Numbered) -> dict[Scope, list[int]]:
    """Return the rules' indices, grouped by the variables that they mention."""
    by_names: dict[Sequence[str], list[int]] = {}
    for index, rule in rules.items():
        by_names.setdefault(variables_of(rule.event, rule.given), []).append(index)
    return {tuple(map(vocabulary.position, names)): indices for names, indices in by_names.items()}


def _too_large(rules: Numbered, scopes: dict[Scope, list[int]], clique: frozenset[int]) -> TooLarge:
    """Return the error that names the rules within the clique, and those that connect it by way of other variables."""
    joining = [scope for scope in scopes if len(scope) > 1]
    blamed = {scope for scope in joining if clique.issuperset(scope)}
    if not any(len(scope) == len(clique) for scope in blamed):
        blamed |= _bridges(joining, clique)
    blamed = blamed or {scope for scope in scopes if clique.intersection(scope)}
    indices = sorted(index for scope in blamed for index in scopes[scope])
    message = _(
        "These rules tie too many variables together: exact answers need over %(cells)d table cells, "
        "or over %(entries)d when each cell is counted once for every rule on it."
    )
    return TooLarge(message % {"cells": MAX_CELLS, "entries": MAX_ENTRIES}, [rules[i] for i in indices], indices)


def _bridges(scopes: list[Scope], clique: frozenset[int]) -> set[Scope]:
    """Return the scopes of each connected part outside the clique that touches it at two variables or more."""
    touching: dict[int, list[Scope]] = {}
    for scope in scopes:
        for variable in set(scope) - clique:
            touching.setdefault(variable, []).append(scope)
    bridges: set[Scope] = set()
    while touching:
        part: set[Scope] = set()
        pending = touching.popitem()[1]
        while pending:
            part.add(scope := pending.pop())
            for variable in scope:
                pending += touching.pop(variable, [])
        if len(clique & {variable for scope in part for variable in scope}) > 1:
            bridges |= part
    return bridges
