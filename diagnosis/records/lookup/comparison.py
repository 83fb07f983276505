"""Examinations side by side, each read under its own version's catalogue."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from diagnosis.records.course.entries import standing_decisions
from diagnosis.records.course.snapshot import SEALED
from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.labels import action_labels, result_label
from diagnosis.records.models import Decision, Examination
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.clinical.advice_text import shares_shown
from knowledge.evaluation.comparison import advice_labels
from knowledge.wording import percent, percent_or_dash

FEWEST, MOST = 2, 4


@dataclass(frozen=True)
class Row:
    label: str
    cells: Sequence[str]

    @property
    def differs(self) -> bool:
        return len(set(self.cells)) > 1

    @property
    def marked(self) -> list[tuple[str, bool]]:
        """Each cell, and whether it differs from the first."""
        return [(cell, cell != self.cells[0]) for cell in self.cells]


def finding_rows(examinations: Sequence[Examination], without: Container[str] = ()) -> list[Row]:
    """A row for each finding that any of them has, as it was understood and never as it was typed."""
    catalogues = [catalogue_of(examination) for examination in examinations]
    readings = [readings_under(c, e.findings) for c, e in zip(catalogues, examinations, strict=True)]
    labels = {finding.name: finding.label for catalogue in catalogues for finding in catalogue.findings}
    return [
        Row(label, [own[name].shown if name in own else _("not examined") for own in readings])
        for name, label in labels.items()
        if name not in without and any(name in own for own in readings)
    ]


def advice_rows(answers: Sequence[tuple[KnowledgeBase, Mapping[str, Any]]]) -> list[Row]:
    """Each answer is advice as JSON, with the knowledge that it was given under."""
    outcomes = {outcome.name: outcome.label for base, _advice in answers for outcome in base.catalogue.outcomes}
    shares = [shares_shown(base.catalogue, advice["probabilities"] or {}) for base, advice in answers]
    return [
        Row(_("Recommendation"), [_recommendation(base, advice) for base, advice in answers]),
        Row(_("Appendicitis"), [percent_or_dash(advice["appendicitis"]) for _base, advice in answers]),
        *(Row(label, [p.get(name, "–") for p in shares]) for name, label in outcomes.items()),
        Row(_("Prior"), [percent(advice.get("prior", base.prevalence)) for base, advice in answers]),
        Row(_("Knowledge version"), [advice["knowledge"] for _base, advice in answers]),
        Row(_("Cost matrix"), [advice["cost_matrix"] for _base, advice in answers]),
    ]


def _recommendation(base: KnowledgeBase, advice: Mapping[str, Any]) -> str:
    if SEALED in advice and not advice["recommendation"]:
        return _("Hidden for the study")
    name = ":".join(filter(None, [advice["recommendation"], advice.get("next_test")]))
    return advice_labels(base)[name]


def course_rows(examinations: Sequence[Examination]) -> list[Row]:
    decisions = standing_decisions(Decision.objects.filter(episode__in=[e.episode_id for e in examinations]))
    actions = [
        action_labels(catalogue_of(e))[decisions[e.lineage].action] if e.lineage in decisions else "–"
        for e in examinations
    ]
    return [
        Row(_("Own estimate"), [percent_or_dash(e.estimate) for e in examinations]),
        Row(_("Action taken"), actions),
        Row(_("Outcome"), [result_label(catalogue_of(e), e.episode.status, e.episode.outcome) for e in examinations]),
    ]
