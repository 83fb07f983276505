"""The check patients, on whom the probabilities are checked. The laws are searched on `awkward_patients` instead.

A check changes one finding and keeps a patient's others, which are called the *background*.
"""

from collections.abc import Mapping
from functools import cache, cached_property

import numpy as np

from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.engine import ImpossibleEvidence
from knowledge.i18n import gettext as _

BACKGROUNDS = 1000
"""How many check patients there are."""


class CheckPatients:
    def __init__(self, knowledge: Knowledge, same_as: "CheckPatients | None" = None) -> None:
        """With `same_as`, they are another version's patients, as far as this one has the same findings."""
        self.knowledge, self._same_as = knowledge, same_as
        self.catalogue = knowledge.catalogue
        self.rules = [rule for rule in knowledge.base.rule_set().rules if not rule.disabled]
        self._joints = cache(self._find_joints)

    def covers(self, name: str) -> bool:
        """Return whether the model has a variable for this finding."""
        return name in self.catalogue and self.catalogue.finding(name).variable is not None

    def at_reference(self, states: Mapping[str, str], outcome: str | None = None, among: str | None = None) -> float:
        """Return the probability of the target, or of `outcome`, for these findings at the reference prior.

        With `among`, it is the probability within that group of outcomes.
        """
        base, catalogue = self.knowledge.base, self.catalogue
        evidence = {str(catalogue.finding(name).variable): state for name, state in states.items()}
        found = self.knowledge.model.posterior(catalogue.outcome_variable, evidence)
        found = found * base.prior_at(base.checks.prevalence, base.checks.shares) / base.prior_shares
        whole = found @ catalogue.outcome_mask(among) if among else found.sum()
        return float(found @ catalogue.outcome_mask(outcome or catalogue.target) / whole)

    @cached_property
    def _states(self) -> dict[str, np.ndarray]:
        """By variable, the index of each check patient's state, or -1 if it is not examined.

        Half of the patients are typical and half arbitrary. They range from unexamined to complete.
        """
        if other := self._same_as:
            theirs = other.catalogue.states
            unexamined = np.full(BACKGROUNDS, -1)
            return {
                variable: other._states[variable] if theirs.get(variable) == finding.states else unexamined
                for variable, finding in self.catalogue.by_variable.items()
            }
        rng = np.random.default_rng(0)
        drawn = self.knowledge.model.sample(BACKGROUNDS, rng)
        arbitrary = np.arange(BACKGROUNDS) % 2 == 1
        completeness = np.linspace(0, 1.2, BACKGROUNDS)
        states = {}
        for variable, finding in self.catalogue.by_variable.items():
            chosen = np.where(arbitrary, rng.integers(len(finding.states), size=BACKGROUNDS), drawn[variable])
            states[variable] = np.where(rng.random(BACKGROUNDS) < completeness, chosen, -1)
        return states

    def _rows(self, variable: str, states: np.ndarray) -> Floats:
        count = len(self.catalogue.by_variable[variable].states)
        return np.vstack([np.eye(count), np.ones(count)])[states]

    @cached_property
    def _evidence(self) -> dict[str, Floats]:
        return {variable: self._rows(variable, states) for variable, states in self._states.items()}

    def background_posteriors(self) -> Floats:
        return self.knowledge.model.posteriors(self.catalogue.outcome_variable, self._evidence)

    def on_backgrounds(self, name: str, state: str | None) -> Floats:
        """The log odds of the target in every check patient, with this finding in this state or not examined."""
        finding, joints = self.catalogue.finding(name), self._joints(name)
        found = joints.sum(axis=2) if state is None else joints[:, :, finding.states.index(state)]
        totals = found.sum(axis=1, keepdims=True)
        if totals.min() <= 0:
            raise ImpossibleEvidence
        found = (found / totals).clip(1e-300)
        against = self.knowledge.base.checks.against
        harmless = self.catalogue.outcome_mask(against) if against else ~self.catalogue.ill
        return np.log(found @ self.catalogue.ill) - np.log(found @ harmless)

    def _find_joints(self, name: str) -> Floats:
        """Return P(outcome and state of this finding | background), as patients by outcomes by states."""
        variable = str(self.catalogue.finding(name).variable)
        evidence = {**self._evidence, variable: np.ones_like(self._evidence[variable])}
        return self.knowledge.model.joints([self.catalogue.outcome_variable, variable], evidence)

    def describe_background(self, row: int, without: str) -> str:
        described = [
            f"{finding.label}: {finding.state_label(finding.states[self._states[variable][row]])}"
            for variable, finding in self.catalogue.by_variable.items()
            if self._states[variable][row] >= 0 and finding.name != without
        ]
        return "; ".join(described) or _("no other findings")
