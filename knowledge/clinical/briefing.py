"""The advice together with all that explains it: what the form and `lexmed diagnose` show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import Advice, consult
from knowledge.clinical.explanation import Explanation, Reason, explain
from knowledge.clinical.next_tests import Examination, next_examinations
from knowledge.clinical.rarity import Rarity, rarity
from knowledge.clinical.scores import Score, score_patient
from knowledge.clinical.values import Reading
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes
from knowledge.wording import percent, percent_range


def safety_statement() -> str:
    return _("A second opinion for research and teaching. Not CE-marked, not FDA-cleared.")


@dataclass(frozen=True)
class Briefing:
    advice: Advice
    explanation: Explanation
    """Of P(appendicitis)."""
    perforation: Explanation
    next_examinations: tuple[Examination, ...]
    scores: tuple[Score, ...]
    rarity: Rarity
    matrix_label: str

    @property
    def reasons(self) -> tuple[Reason, ...]:
        return self.explanation.reasons

    @property
    def settled_text(self) -> str:
        """Empty unless there is advice and nothing is left that could change it."""
        if self.advice.recommendation is None or self.next_examinations:
            return ""
        return _("No single further examination could change this advice.")

    @property
    def probability_text(self) -> str:
        advice = self.advice
        if advice.interval is None or percent_range(*advice.interval) == percent(advice.appendicitis):
            return _("Appendicitis: %(share)s") % {"share": percent(advice.appendicitis)}
        return _("Appendicitis: %(share)s (sampling uncertainty %(range)s)") % {
            "share": percent(advice.appendicitis),
            "range": percent_range(*advice.interval),
        }

    @property
    def close_call_text(self) -> str:
        if not self.advice.close_call:
            return ""
        actions = _(" or ").join(in_quotes(action.label) for action in self.advice.alternatives)
        return _("Close call: within the sampling uncertainty, the advice could also be %(actions)s.") % {
            "actions": actions
        }

    @property
    def note(self) -> str:
        """A short plain text for the patient's notes."""
        advice = self.advice
        findings = "; ".join(f"{reading.finding.label}: {reading.shown}" for reading in advice.readings.values())
        outcomes = "; ".join(
            f"{outcome.label}: {percent(advice.probabilities[outcome.name])}" for outcome in advice.catalogue.outcomes
        )
        scores = "; ".join(f"{score.label} {score.points}/{score.maximum}" for score in self.scores if score.applies)
        lines = [
            *(caution.full_text for caution in advice.cautions if caution.urgent),
            _("Findings: %(findings)s.") % {"findings": findings} if findings else "",
            f"{self.probability_text}. {outcomes}.",
            _("Advice: %(action)s.") % {"action": advice.action.label} if advice.action else "",
            self.close_call_text,
            *(caution.full_text for caution in advice.cautions if not caution.urgent),
            self.rarity.text,
            _("Scores: %(scores)s.") % {"scores": scores},
            _("Lexmed, knowledge %(version)s, cost matrix “%(costs)s”.")
            % {"version": advice.version, "costs": self.matrix_label},
            safety_statement(),
        ]
        return "\n".join(line for line in lines if line)

    def to_json(self) -> dict[str, Any]:
        return {
            **self.advice.to_json(),
            "explanation": {"appendicitis": self.explanation.to_json(), "perforated": self.perforation.to_json()},
            "rules": {reason.finding.name: [g.to_json() for g in reason.grounds] for reason in self.reasons},
            "next_examinations": [examination.to_json() for examination in self.next_examinations],
            "scores": {score.name: score.to_json() for score in self.scores},
            "rarity": self.rarity.to_json(),
            "note": self.note,
        }


def brief(knowledge: Knowledge, readings: Mapping[str, Reading], costs: str | None = None) -> Briefing:
    consultation = consult(knowledge, readings, costs)
    advice, patient = consultation.advice, consultation.patient
    return Briefing(
        advice,
        *explain(knowledge, advice.readings, consultation.evidence),
        next_examinations(knowledge, consultation),
        score_patient(knowledge.catalogue, patient, advice.action),
        rarity(knowledge, patient),
        knowledge.base.cost_matrix(costs).label,
    )
