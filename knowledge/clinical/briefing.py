"""The advice together with all that explains it: what the form and `lexmed diagnose` show."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import Advice, consult
from knowledge.clinical.explanation import Explanation, Reason, explain
from knowledge.clinical.layout import Layout
from knowledge.clinical.next_tests import Examination, next_examinations
from knowledge.clinical.rarity import Rarity, rarity
from knowledge.clinical.scores import Score, score_patient
from knowledge.clinical.values import Reading
from knowledge.i18n import gettext as _

SUGGESTIONS = 3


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

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.advice)

    @cached_property
    def suggestions(self) -> tuple[Examination, ...]:
        """All that a guard asks for, or else the best few."""
        return self.next_examinations[: max(SUGGESTIONS, sum(each.required for each in self.next_examinations))]

    @property
    def lesser_suggestions(self) -> tuple[Examination, ...]:
        return self.next_examinations[len(self.suggestions) :]

    @property
    def disagreeing_scores(self) -> list[str]:
        return [score.label for score in self.scores if score.disagrees]

    @property
    def note(self) -> str:
        """A short plain text for the patient's notes."""
        advice, layout = self.advice, self.layout
        findings = "; ".join(f"{reading.finding.label}: {reading.shown}" for reading in advice.readings.values())
        outcomes = "; ".join(f"{row.outcome.label}: {row.share}" for row in layout.outcomes)
        scores = "; ".join(f"{score.label} {score.points}/{score.maximum}" for score in self.scores if score.applies)
        lines = [
            *layout.urgent,
            _("Findings: %(findings)s.") % {"findings": findings} if findings else "",
            f"{layout.probability_text}. {outcomes}.",
            layout.advice_text,
            layout.close_call_text,
            *layout.cautions,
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
            "explanation": {
                "appendicitis": self.explanation.to_json(),
                self.advice.catalogue.complication: self.perforation.to_json(),
            },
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
