"""The rules that were stated and not induced: literature, estimates and an admin's own. Induction yields to them."""

from functools import cache
from itertools import combinations

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.engine import Rule, variables_of
from knowledge.learning.events import events
from knowledge.learning.pooling import Mask
from knowledge.learning.projection import Row, States, project, truth


class Stated:
    def __init__(self, base: KnowledgeBase) -> None:
        self._outcome = base.catalogue.outcome_variable
        self._states = base.catalogue.states
        self._rules: dict[tuple[str, ...], list[Rule]] = {}
        """The stated rules in force, by the variables that they speak of beside the outcome."""
        # These are caches, since induction asks the same questions for each set of edges that it tries.
        self._covered: dict[tuple[str, bytes], Mask] = {}
        self._single: dict[str, Mask] = {}
        self._rows: dict[str, list[Row]] = {}
        self._about = cache(self._find_about)
        for rule in base.rules:
            if rule.origin != "induced" and not rule.disabled and not base.retired_in(rule):
                findings = tuple(name for name in variables_of(rule.event, rule.given) if name != self._outcome)
                self._rules.setdefault(findings, []).append(rule)

    def links(self) -> set[frozenset[str]]:
        """The pairs of findings' variables that some rule ties together."""
        return {frozenset(pair) for findings in self._rules for pair in combinations(findings, 2)}

    def covered(self, finding: Finding, event: Mask) -> Mask:
        """For each outcome, whether P(event | outcome) is stated: as a whole, or state by state."""
        name = finding.name
        if name not in self._single:
            self._single[name] = np.array([self._stated(finding, state) for state in np.eye(len(event), dtype=bool)])
        if (key := (name, event.tobytes())) not in self._covered:
            single = self._single[name]
            self._covered[key] = self._stated(finding, event) | single[event].all(axis=0) | single[~event].all(axis=0)
        return self._covered[key]

    def open_outcomes(self, finding: Finding) -> Mask:
        """For each outcome, whether any of the finding's events is left to induction."""
        return ~np.all([self.covered(finding, event) for event in events(finding)], axis=0)

    def _stated(self, finding: Finding, event: Mask) -> Mask:
        """For each outcome, whether a rule names this very event: outright, or for every state of another finding."""
        covered = np.zeros(len(self._states[self._outcome]), dtype=bool)
        for own_events, conditions in self._about(str(finding.variable)):
            # A rule on the opposite event says the same.
            is_same_or_opposite = (own_events == event).all(axis=1) | (own_events != event).all(axis=1)
            covered |= conditions[is_same_or_opposite].any(axis=0).all(axis=1)
        return covered

    def _find_about(self, variable: str) -> list[tuple[Mask, Mask]]:
        """Return the rules on this variable's events as two tables, for each other finding that they are given.

        The first is rules by the variable's states. The second is rules by outcomes by the other finding's states.
        """
        found, outcomes = [], len(self._states[self._outcome])
        for findings, rules in self._rules.items():
            if findings[:1] != (variable,) or len(findings) > 2:
                continue
            own_events, conditions = [], []
            for rule in rules:
                if variables_of(rule.event) == (variable,) and variable not in variables_of(rule.given):
                    given = truth(rule.given, self._over(self._outcome, *findings[1:])).reshape(outcomes, -1)
                    # A rule on several outcomes says nothing of each.
                    if given.any(axis=1).sum() == 1:
                        own_events.append(truth(rule.event, self._over(variable)))
                        conditions.append(given)
            if own_events:
                found.append((np.array(own_events), np.array(conditions)))
        return found

    def adjust(self, finding: Finding, table: Floats, shares: Floats) -> Floats:
        """Move P(finding | outcome) until it obeys the rules on this finding alone, keeping its shape elsewhere.

        So a rule on one band neither clashes with the induced rules on the other bands nor makes them void.
        """
        variable = str(finding.variable)
        if variable not in self._rows:
            states = self._over(self._outcome, variable)
            self._rows[variable] = [Row.of(rule, states) for rule in self._rules.get((variable,), ())]
        return project(table, shares, self._rows[variable])

    def _over(self, *variables: str) -> States:
        return {name: self._states[name] for name in variables}
