"""Complete, plausible patients on whom the probabilities are checked. The laws have awkward_patients.py."""

from collections.abc import Mapping
from functools import cache, cached_property

import numpy as np

from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.i18n import gettext as _

BACKGROUNDS = 1000


class CheckPatients:
    def __init__(self, knowledge: Knowledge, same_as: "CheckPatients | None" = None) -> None:
        """With `same_as`, they are another version's patients, as far as this one has the same findings."""
        self.knowledge, self._same_as = knowledge, same_as
        self.catalogue = knowledge.catalogue
        self.rules = [rule for rule in knowledge.base.rule_set().rules if not rule.disabled]
        self.on_backgrounds = cache(self._on_backgrounds)

    def covers(self, name: str) -> bool:
        return name in self.catalogue and self.catalogue.finding(name).variable is not None

    def at_reference(self, states: Mapping[str, str], outcome: str | None = None, among: str | None = None) -> float:
        """A probability moved to the reference prior by Bayes' rule. Of the target, unless `outcome` is given."""
        base, catalogue = self.knowledge.base, self.catalogue
        evidence = {str(catalogue.finding(name).variable): state for name, state in states.items()}
        found = self.knowledge.model.posterior(catalogue.outcome_variable, evidence)
        found = found * base.prior_at(base.checks.prevalence, base.checks.shares) / base.prior_shares
        whole = found @ catalogue.outcome_mask(among) if among else found.sum()
        return float(found @ catalogue.outcome_mask(outcome or catalogue.target) / whole)

    @cached_property
    def _states(self) -> dict[str, np.ndarray]:
        """Half of the check patients are typical and half arbitrary; they range from unexamined to complete."""
        if other := self._same_as:
            theirs = {variable: finding.states for variable, finding in other.catalogue.by_variable.items()}
            return {
                variable: other._states[variable] if theirs.get(variable) == f.states else np.full(BACKGROUNDS, -1)
                for variable, f in self.catalogue.by_variable.items()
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

    def _on_backgrounds(self, name: str, state: str | None) -> Floats:
        """The log odds of the target in every check patient, with this finding in this state or not examined."""
        finding = self.catalogue.finding(name)
        variable = str(finding.variable)
        index = -1 if state is None else finding.states.index(state)
        evidence = {**self._evidence, variable: np.repeat(self._rows(variable, np.array([index])), BACKGROUNDS, axis=0)}
        found = self.knowledge.model.posteriors(self.catalogue.outcome_variable, evidence).clip(1e-300)
        against = self.knowledge.base.checks.against
        harmless = self.catalogue.outcome_mask(against) if against else ~self.catalogue.ill
        return np.log(found @ self.catalogue.ill) - np.log(found @ harmless)

    def describe_background(self, row: int, without: str) -> str:
        described = [
            f"{finding.label}: {finding.state_label(finding.states[self._states[variable][row]])}"
            for variable, finding in self.catalogue.by_variable.items()
            if self._states[variable][row] >= 0 and finding.name != without
        ]
        return "; ".join(described) or _("no other findings")
