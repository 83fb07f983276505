"""The advice together with all that explains it: what the form and `lexmed diagnose` show."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

from knowledge.base.guards import WEIGHED
from knowledge.base.knowledge_base import Knowledge, PriorChoice
from knowledge.clinical import advice_json
from knowledge.clinical.advice import Advice, consult
from knowledge.clinical.advice_text import Layout
from knowledge.clinical.explanation.contributions import Explanation, Reason, explain
from knowledge.clinical.explanation.examinations import Examination
from knowledge.clinical.explanation.next_tests import Outlook, outlook
from knowledge.clinical.explanation.rarity import Rarity, rarity
from knowledge.clinical.ranking import Ranker
from knowledge.clinical.scores.scoring import Score, score_patient
from knowledge.clinical.values import Reading
from knowledge.i18n import gettext as _

SUGGESTIONS = 3


def safety_statement() -> str:
    return _("A second opinion for research and teaching. Not CE-marked, not FDA-cleared.")


@dataclass(frozen=True)
class Briefing:
    """Where a guard allows no figure, there is no explanation and no rarity."""

    advice: Advice
    matrix_label: str
    explanation: Explanation | None = None
    """How the findings led to the probability of appendicitis. `perforation` is the same for the complication."""
    perforation: Explanation | None = None
    outlook: Outlook = field(default_factory=Outlook)
    scores: tuple[Score, ...] = ()
    rarity: Rarity | None = None

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.advice)

    @property
    def reasons(self) -> tuple[Reason, ...]:
        return self.explanation.reasons if self.explanation else ()

    @property
    def next_examinations(self) -> tuple[Examination, ...]:
        """All that is worth examining next, with the advised test first."""
        return (*filter(None, [self.outlook.plan]), *self.outlook.examinations)

    @cached_property
    def suggestions(self) -> tuple[Examination, ...]:
        """The examinations shown beside the advised test: all that a guard asks for, or else the best few."""
        found = self.outlook.examinations
        return found[: max(SUGGESTIONS, sum(each.required for each in found))]

    @property
    def lesser_suggestions(self) -> tuple[Examination, ...]:
        return self.outlook.examinations[len(self.suggestions) :]

    @property
    def unasked_text(self) -> str:
        labels = ", ".join(finding.label for finding in self.outlook.unasked)
        return _("Not entered, and could change the advice: %(findings)s.") % {"findings": labels} if labels else ""

    @property
    def settled_text(self) -> str:
        return _("No single further examination could change this advice.") if self.outlook.settled else ""

    @property
    def plan_text(self) -> str:
        """The plan in one sentence. Neighbouring results that lead to the same advice are named together."""
        plan = self.outlook.plan
        runs = groupby(plan.results if plan else (), key=lambda result: result.advice_text)
        steps = "; ".join(f"{' / '.join(result.label for result in run)} → {advice}" for advice, run in runs)
        return _("Plan: %(steps)s.") % {"steps": steps} if steps else ""

    @cached_property
    def at_odds_text(self) -> str:
        labels = ", ".join(score.label for score in self.scores if score.disagrees)
        return _("At odds with the advice: %(scores)s") % {"scores": labels} if labels else ""

    @cached_property
    def findings_shown(self) -> list[tuple[str, str]]:
        return [(reading.finding.label, reading.shown) for reading in self.advice.readings.values()]

    @property
    def note(self) -> str:
        """A short plain text for the patient's notes."""
        advice, layout = self.advice, self.layout
        findings = "; ".join(f"{label}: {shown}" for label, shown in self.findings_shown)
        outcomes = "; ".join(f"{row.outcome.label}: {row.share}" for row in layout.outcomes)
        scores = "; ".join(f"{each.label} {each.result} ({each.band_label})" for each in self.scores if each.applies)
        lines = [
            *layout.urgent,
            findings and _("Findings: %(findings)s.") % {"findings": findings},
            layout.routine and f"{layout.probability_text}. {outcomes}.",
            layout.advice_text,
            self.plan_text,
            layout.close_call_text,
            *layout.treatment,
            *layout.cautions,
            *layout.options,
            layout.differential_text,
            layout.must_not_miss_text,
            layout.routine and self.rarity and self.rarity.text,
            scores and _("Scores: %(scores)s.") % {"scores": scores},
            layout.routine and self.at_odds_text and f"{self.at_odds_text}.",
            layout.routine and layout.prior_text,
            _("Lexmed, knowledge %(version)s, cost matrix “%(costs)s”.")
            % {"version": advice.version, "costs": self.matrix_label},
            safety_statement(),
        ]
        return "\n".join(line for line in lines if line)

    def to_json(self) -> dict[str, Any]:
        return self.advice.to_json() | advice_json.record((*advice_json.EXPLANATION, *advice_json.NOTE), self)


def brief(
    knowledge: Knowledge,
    readings: Mapping[str, Reading],
    costs: str | None = None,
    prior: PriorChoice = None,
    *,
    unavailable: Collection[str] = (),
) -> Briefing:
    consultation = consult(knowledge, readings, costs, prior, unavailable=unavailable)
    advice, patient, label = consultation.advice, consultation.patient, knowledge.base.cost_matrix(costs).label
    explained = knowledge.derived(Ranker).with_reasons(advice.verdict.differential, advice.readings)
    advice = replace(advice, verdict=replace(advice.verdict, differential=explained))
    # Scores are compared only with advice that was weighed by its costs, and not with advice that a guard has set.
    weighed = advice.verdict.stage == WEIGHED and not advice.verdict.deferred
    scores = score_patient(knowledge.catalogue, patient.cases, advice.action if weighed else None, advice.prior.name)
    if not advice.verdict.figure:
        return Briefing(advice, label, outlook=outlook(knowledge, consultation), scores=scores)
    return Briefing(
        advice,
        label,
        *explain(knowledge, {**advice.readings, **patient.implied}, patient.evidence),
        outlook(knowledge, consultation),
        scores,
        rarity(knowledge, patient.cases),
    )
