"""The advice as it is stored: its numbers as the API gives them, and its sentences as the page showed them."""

from typing import Any

from knowledge.clinical.briefing import Briefing


def snapshot(briefing: Briefing) -> dict[str, Any]:
    """The findings stand beside it, and the rules behind each reason in the knowledge version."""
    numbers = {name: part for name, part in briefing.advice.to_json().items() if name != "findings"}
    return {**numbers, "note": briefing.note, "shown": _texts(briefing)}


def _texts(briefing: Briefing) -> dict[str, Any]:
    """In lists, since PostgreSQL does not keep the order of an object's keys."""
    advice, layout = briefing.advice, briefing.layout
    return {
        "action": layout.headline if advice.action else "",
        "description": layout.description,
        "probability": layout.probability_text,
        "close_call": layout.close_call_text,
        "rarity": briefing.rarity.text,
        "age": briefing.rarity.age_text,
        "few_of_age": briefing.rarity.few_of_age,
        "settled": briefing.settled_text,
        "cautions": [{"text": caution.full_text, "urgent": caution.urgent} for caution in advice.cautions],
        "outcomes": [[row.outcome.label, row.share] for row in layout.outcomes],
        "costs": [[row.action.label, row.value, row.withheld] for row in layout.costs],
        "reasons": [[reason.label, reason.effect, reason.basis] for reason in briefing.reasons],
        "perforation": [[reason.label, reason.effect] for reason in briefing.perforation.reasons],
        "next": [examination.finding.label for examination in briefing.next_examinations],
        "scores": [
            [score.label, f"{score.points}/{score.maximum}", score.band_label, score.disagreement]
            for score in briefing.scores
            if score.applies
        ],
    }
