"""The advice as it is stored: its numbers as the API gives them, and its sentences as the page showed them."""

from typing import Any

from diagnosis.calculator.blinding import gated
from diagnosis.calculator.page import is_child
from knowledge.base.catalogue import HOME
from knowledge.clinical.briefing import Briefing

SEALED = "sealed"
"""The key under which a blinded entry keeps the figures that the board needs for a call back. No page shows them."""


def snapshot(briefing: Briefing, *, blinded: bool) -> dict[str, Any]:
    """Return the advice as it is stored with an entry. The findings are left out, since the entry has them itself."""
    if blinded:
        whole = briefing.advice.to_json()
        sealed = {name: whole[name] for name in ("appendicitis", "probabilities", "recommendation")}
        return {**snapshot(gated(briefing, blinded=True), blinded=False), SEALED: sealed}
    numbers = {name: part for name, part in briefing.advice.to_json().items() if name != "findings"}
    return {**numbers, "note": briefing.note, "shown": _texts(briefing)}


def for_programs(advice: dict[str, Any]) -> dict[str, Any]:
    """Return stored advice as the API gives it."""
    return {name: part for name, part in advice.items() if name not in ("shown", SEALED)}


def _texts(briefing: Briefing) -> dict[str, Any]:
    """Return the advice's sentences. Tables are lists, since PostgreSQL does not keep the order of an object's keys."""
    advice, layout = briefing.advice, briefing.layout
    rarity, plan, perforation = briefing.rarity, briefing.outlook.plan, briefing.perforation
    return {
        "action": layout.headline if advice.action else "",
        "description": layout.description,
        "probability": layout.probability_text if layout.routine else "",
        "close_call": layout.close_call_text,
        "rarity": rarity.text if rarity else "",
        "age": rarity.age_text if rarity else "",
        "few_of_age": bool(rarity and rarity.few_of_age),
        "prior": layout.prior_text,
        "plan": [[r.label, r.chance, r.share, r.advice_text] for r in plan.results] if plan else [],
        "settled": briefing.settled_text,
        "unasked": briefing.unasked_text,
        "cautions": [{"text": text, "urgent": text in layout.urgent} for text in (*layout.urgent, *layout.cautions)],
        "options": layout.options,
        "home": layout.kind == HOME,
        "child": is_child(advice.readings),
        "treatment": layout.treatment,
        "differential": [
            {"label": each.label, "check": each.check, "dangerous": each.dangerous, "reasons_text": each.reasons_text}
            for each in advice.verdict.differential
        ],
        "must_not_miss": [[entry.label, entry.check] for entry in advice.verdict.must_not_miss],
        "outcomes": [[row.outcome.label, row.share] for row in layout.outcomes],
        "costs": [[row.action.label, row.value, row.withheld] for row in layout.costs],
        "reasons": [[reason.label, reason.effect, reason.basis] for reason in briefing.reasons],
        "perforation": [[reason.label, reason.effect] for reason in perforation.reasons] if perforation else [],
        "next": [examination.finding.label for examination in briefing.outlook.examinations],
        "scores": [
            [score.label, score.result, score.band_label, score.disagreement]
            for score in briefing.scores
            if score.applies
        ],
    }
