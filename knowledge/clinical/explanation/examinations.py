"""An examination that is not done yet, with the ways in which it can turn out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from knowledge.base.catalogue import Action, Finding
from knowledge.base.guards import Guard
from knowledge.base.workup import DiagnosticTest
from knowledge.clinical.advice_text import advice_with_test
from knowledge.i18n import gettext as _
from knowledge.wording import cost, percent


@dataclass(frozen=True)
class Result:
    """One way an examination can turn out. Neighbouring ranges that lead to the same advice are one result."""

    label: str
    states: Mapping[str, tuple[str, ...]]
    """For each finding's name, the options or bands that this result covers."""
    probability: float | None
    """None for a finding that only a guard asks for: the model does not know how common its answers are."""
    appendicitis: float | None
    """None where this result would allow no figure."""
    action: Action | None
    test: DiagnosticTest | None
    changes: bool
    """Whether the advice would differ from the present one."""
    urgent: tuple[Guard, ...]
    """The urgent guards that it would set off."""
    deferred: Action | None = None
    """Where this result would only lead to more questions: the action that follows if their answers allow it."""
    chance: str = ""
    """The probability, rounded together with the other results'."""

    @property
    def step_text(self) -> str:
        if self.deferred:
            return _("%(action)s, if the blanks allow it") % {"action": self.deferred.label}
        return advice_with_test(self.action, self.test)

    @property
    def advice_text(self) -> str:
        """The alarms that this result would raise, followed by the next step."""
        alarms = [guard.text for guard in self.urgent if not guard.advises]
        return " ".join([*alarms, self.step_text])

    @property
    def share(self) -> str:
        return "" if self.appendicitis is None else percent(self.appendicitis)

    def to_json(self) -> dict[str, Any]:
        return {
            "result": self.label,
            "states": {name: list(states) for name, states in self.states.items()},
            "probability": self.probability,
            "appendicitis": self.appendicitis,
            "recommendation": self.action.name if self.action else None,
            "next_test": self.test.name if self.test else None,
            "urgent": bool(self.urgent),
        }


@dataclass(frozen=True)
class Examination:
    """A question, a sign or a test. One that yields several findings goes by the first of them."""

    finding: Finding
    saving: float | None
    """The expected cost saved, in the cost matrix's units. None for the plan, and without probabilities."""
    required: bool
    """Whether a guard withholds an action until this finding is entered."""
    results: tuple[Result, ...]
    estimated: bool
    """Whether every rule about this finding is a model-written estimate."""

    @property
    def chance_of_change(self) -> float:
        return sum(result.probability or 0 for result in self.results if result.changes)

    @property
    def saving_text(self) -> str:
        return _("expected saving %(cost)s") % {"cost": cost(self.saving)} if self.saving and self.saving > 0 else ""

    def to_json(self) -> dict[str, Any]:
        results = [result.to_json() for result in self.results]
        facts = {"saving": self.saving, "required": self.required, "estimated": self.estimated}
        return {"finding": self.finding.name, **facts, "results": results}
