"""Trial patients and questions for the clinical-sense checks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.i18n import gettext as _

DEFAULT_PRIOR = {"inflamed": 0.40, "perforated": 0.10, "negative": 0.45, "other": 0.05}
"""The prior at which the checks' limits were set."""
BACKGROUNDS = 1000


@dataclass(frozen=True)
class Answer:
    appendicitis: float
    perforated: float


class Probe:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.catalogue = knowledge.catalogue
        self.rules = [rule for rule in knowledge.base.rule_set().rules if not rule.disabled]
        self._appendicitis = self.catalogue.outcome_mask("appendicitis")

    def covers(self, name: str) -> bool:
        return name in self.catalogue and self.catalogue.finding(name).variable is not None

    def usual(self, states: Mapping[str, str]) -> Answer:
        """The answer moved to the default prior by Bayes' rule, so that a site's own prior breaks no limit."""
        catalogue, prior = self.catalogue, self.knowledge.base.prior
        evidence = {str(catalogue.finding(name).variable): state for name, state in states.items()}
        found = self.knowledge.model.posterior(catalogue.outcome_variable, evidence)
        if prior.keys() == DEFAULT_PRIOR.keys():
            found = found * [DEFAULT_PRIOR[name] / prior[name] for name in catalogue.outcome_names]
            found = found / found.sum()
        return Answer(float(found @ self._appendicitis), float(found @ catalogue.outcome_mask("perforated")))

    @cached_property
    def _states(self) -> dict[str, np.ndarray]:
        """Half of the trial patients are typical and half arbitrary; they range from unexamined to complete."""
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
        """P(appendicitis) of every trial patient, with this finding in this state or not examined."""
        finding = self.catalogue.finding(name)
        variable = str(finding.variable)
        index = -1 if state is None else finding.states.index(state)
        return self.with_likelihoods(variable, self._rows(variable, np.array([index])))

    def with_likelihoods(self, variable: str, row: Floats) -> Floats:
        """P(appendicitis) of every trial patient, with this one row of evidence on the variable."""
        evidence = {**self._evidence, variable: np.repeat(row, BACKGROUNDS, axis=0)}
        return self.knowledge.model.posteriors(self.catalogue.outcome_variable, evidence) @ self._appendicitis

    def describe_background(self, row: int, without: str) -> str:
        described = [
            f"{finding.label}: {finding.state_label(finding.states[self._states[variable][row]])}"
            for variable, finding in self.catalogue.by_variable.items()
            if self._states[variable][row] >= 0 and finding.name != without
        ]
        return "; ".join(described) or _("no other findings")
