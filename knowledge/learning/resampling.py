"""The rules as they might have come out with other patients, or other studies.

Drawing each rule by itself would often make them clash, since bands are nested and pairs share their margins. So each
finding's whole table is drawn, and its rules are read off that table.
"""

from dataclasses import dataclass, replace

import numpy as np

from knowledge.base.scale import Floats
from knowledge.engine import And, Conflict, Is, Model, NotConverged, Rule, RuleSet, fit, variables_of
from knowledge.learning.dependence import both
from knowledge.learning.pooling import Mask
from knowledge.learning.projection import Row, States, project, truth

UNSEEN = 0.5
"""Cases added to each state before a draw, as Jeffreys did, so that a count of 0 varies too."""
CASE_WORTH = 0.7
"""The effective sample size of one case.

It is below 1 because the graph and the smoothing came from the same cases, and are not drawn again.
"""


@dataclass(frozen=True, eq=False)
class _Margin:
    """One finding's fitted P(state | outcome), the cases of each outcome, and its rules by their index."""

    table: Floats
    cases: Floats
    induced: dict[int, Row]
    stated: dict[int, Row]


@dataclass(frozen=True, eq=False)
class _Link:
    """An induced rule P(event | outcome, condition), as an odds ratio."""

    index: int
    outcome: int
    event: Mask
    condition: Mask
    log_odds_ratio: float
    weight: float
    """The inverse of the variance of the log odds ratio."""


class Resampler:
    def __init__(self, rule_set: RuleSet, model: Model, outcome: str) -> None:
        self._rule_set, self._model, self._outcome = rule_set, model, outcome
        self._states = {variable.name: variable.values for variable in rule_set.variables}
        self._shares = model.posterior(outcome, {})
        scopes: dict[tuple[str, ...], dict[int, Rule]] = {(name,): {} for name in self._states if name != outcome}
        for index, rule in enumerate(rule_set.rules):
            if not rule.disabled:
                findings = tuple(name for name in variables_of(rule.event, rule.given) if name != outcome)
                scopes.setdefault(findings, {})[index] = rule
        self._margins = {scope[0]: self._margin(scope[0], rules) for scope, rules in scopes.items() if len(scope) == 1}
        self._edges = {scope: self._links(scope, rules) for scope, rules in scopes.items() if len(scope) == 2}
        linked = {link.index for links in self._edges.values() for link in links}
        self._others = {
            index: model.probability(rule.event, rule.given)
            for scope, rules in scopes.items()
            for index, rule in rules.items()
            if len(scope) > 1 and index not in linked
        }
        """By index, the fitted value of each rule on several findings that is no `_Link`. Each is drawn by itself."""
        in_their_events = {name for index in self._others for name in variables_of(rule_set.rules[index].event)}
        self._following = {
            index
            for name in in_their_events & self._margins.keys()
            for index in self._margins[name].stated
            if _binds_nothing(rule_set.rules[index], model)
        }
        """Rules whose value follows from others that are drawn. A draw of their own could only clash with those."""

    def refit(self, rng: np.random.Generator) -> Model:
        """Fit one draw. It has the same rules with other numbers, and so the same junction tree."""
        rules = list(self._rule_set.rules)
        for index, value in self._draw(rng).items():
            if index not in self._following:
                rules[index] = _fixed_at(rules[index], value)
        while True:
            try:
                return fit(replace(self._rule_set, rules=tuple(rules)))
            except (Conflict, NotConverged) as error:
                # The original intervals hold together, so any that include them do too.
                widened = {index: _spanning(rules[index], self._rule_set.rules[index]) for index in error.indices}
                if all(rules[index] == rule for index, rule in widened.items()):
                    return self._model
                rules = [widened.get(index, rule) for index, rule in enumerate(rules)]

    def _draw(self, rng: np.random.Generator) -> dict[int, float]:
        """Return a drawn value for each rule, by its index."""
        values: dict[int, float] = {}
        tables = {}
        for name, margin in self._margins.items():
            tables[name] = table = self._draw_table(margin, rng)
            joint = self._shares[:, None] * table
            values |= {index: row.value(joint) for index, row in (margin.induced | margin.stated).items()}
        for (first, second), links in self._edges.items():
            # An edge's cuts share their cases, and its outcomes share one ratio, so they move together.
            weight = sum(link.weight for link in links) / max(1, len(links) / len(self._shares))
            shift = rng.normal() / np.sqrt(max(CASE_WORTH * weight, 1))
            for link in links:
                event = tables[first][link.outcome] @ link.event
                condition = tables[second][link.outcome] @ link.condition
                values[link.index] = both(event, condition, link.log_odds_ratio + shift) / condition
        for index, taken in self._others.items():
            rule = self._rule_set.rules[index]
            if _is_induced(rule) and rule.counts:
                values[index] = rng.beta(rule.counts[1] * taken + UNSEEN, rule.counts[1] * (1 - taken) + UNSEEN)
            else:
                values[index] = _varied(taken, rule.low, rule.high, rng)
        return values

    def _draw_table(self, margin: _Margin, rng: np.random.Generator) -> Floats:
        """Draw P(state | outcome) from a Dirichlet distribution, then move it toward draws of the stated rules."""
        drawn = rng.gamma(CASE_WORTH * margin.cases[:, None] * margin.table + UNSEEN) * (margin.table > 0)
        table = np.where(margin.cases[:, None] > 0, drawn / drawn.sum(axis=1, keepdims=True), margin.table)
        stated, joint = list(margin.stated.values()), self._shares[:, None] * margin.table
        values = [_varied(row.value(joint), row.low, row.high, rng) for row in stated]
        points = [replace(row, low=value, high=value) for row, value in zip(stated, values, strict=True)]
        return project(project(table, self._shares, points, sweeps=1), self._shares, stated)

    def _margin(self, name: str, rules: dict[int, Rule]) -> _Margin:
        cases = np.zeros(len(self._shares))
        induced, stated = {}, {}
        for index, rule in rules.items():
            row = Row.of(rule, self._over(self._outcome, name))
            if _is_induced(rule) and rule.counts:
                induced[index] = row
                outcomes = (row.hits | row.misses).any(axis=1)
                cases = np.maximum(cases, outcomes * rule.counts[1] / outcomes.sum())
            else:
                stated[index] = row
        fitted = self._model.joint([self._outcome, name], {}) / self._shares[:, None]
        return _Margin(fitted, cases, induced, stated)

    def _links(self, scope: tuple[str, ...], rules: dict[int, Rule]) -> list[_Link]:
        """Return those of the rules on two findings that have the form which induction gives to an edge's rules."""
        joint = self._model.joint([self._outcome, *scope], {})
        links = []
        for index, rule in rules.items():
            if not (_is_induced(rule) and rule.counts and isinstance(rule.given, And) and len(rule.given.parts) == 2):
                continue
            outcome, given = rule.given.parts
            parts = tuple(variables_of(part) for part in (outcome, rule.event, given))
            if not isinstance(outcome, Is) or parts != ((self._outcome,), scope[:1], scope[1:]):
                continue
            position = self._states[self._outcome].index(outcome.value)
            event, condition = truth(rule.event, self._over(scope[0])), truth(given, self._over(scope[1]))
            cells = np.array([event, ~event]) @ joint[position] @ np.array([condition, ~condition]).T
            if cells.all():
                ratio = np.log(cells[0, 0] * cells[1, 1] / (cells[0, 1] * cells[1, 0]))
                weight = 1 / (1 / (cells * rule.counts[1] / cells[:, 0].sum())).sum()
                links.append(_Link(index, position, event, condition, float(ratio), float(weight)))
        return links

    def _over(self, *variables: str) -> States:
        return {name: self._states[name] for name in variables}


def _is_induced(rule: Rule) -> bool:
    return rule.origin == "induced" and rule.counts is not None and rule.counts[1] > 0


def _binds_nothing(rule: Rule, model: Model) -> bool:
    return rule.low + 1e-5 < model.probability(rule.event, rule.given) < rule.high - 1e-5


def _varied(taken: float, low: float, high: float, rng: np.random.Generator) -> float:
    """Return a draw from the interval whose median is the fitted value, `taken`.

    That value is mostly the weakest end, so uniform draws would all give stronger evidence than the main fit.
    """
    return min(max(taken + rng.uniform(-1, 1) * (high - low), low), high)


def _fixed_at(rule: Rule, value: float) -> Rule:
    """Return the rule with its interval narrowed to this value. A stated rule stays within its own interval."""
    if not _is_induced(rule):
        value = min(max(value, rule.low), rule.high)
    return replace(rule, low=value, high=value)


def _spanning(first: Rule, second: Rule) -> Rule:
    return replace(first, low=min(first.low, second.low), high=max(first.high, second.high))
