"""Advice on findings from a record that is partial or in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from knowledge.base.catalogue import HOME, OPERATE
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.briefing import Briefing
from knowledge.clinical.explanation.next_tests import Outlook
from knowledge.clinical.pathway.verdicts import Caution
from knowledge.i18n import gettext as _


@dataclass(frozen=True)
class Doubt:
    """A reason not to send the patient home."""

    text: str
    grave: bool = False
    """Whether it also speaks against an operation."""


def in_doubt(knowledge: Knowledge, briefing: Briefing, doubts: Sequence[Doubt]) -> Briefing:
    """Return the briefing with the doubts as a caution, and without a recommendation that they speak against.

    What the record leaves open must not send anyone home. Advice that keeps the patient in hospital stands.
    """
    if not doubts:
        return briefing
    verdict = briefing.advice.verdict
    barred = knowledge.catalogue.actions_in([HOME, OPERATE] if any(doubt.grave for doubt in doubts) else [HOME])
    text = " ".join(doubt.text for doubt in doubts)
    if verdict.action in barred:
        about_the_action = {guard.name for guard in knowledge.base.guards if guard.when_advised}
        cautions = tuple(caution for caution in verdict.cautions if caution.name not in about_the_action)
        reason = Caution("record", _("No recommendation: %(reasons)s") % {"reasons": text}, urgent=True)
        verdict = replace(verdict, action=None, test=None, options=(), assumed={}, cautions=(*cautions, reason))
    else:
        verdict = replace(verdict, cautions=(*verdict.cautions, Caution("record", text, urgent=verdict.overriding)))
    # A plan would name, for each result of a test, the very actions that are withheld.
    return replace(briefing, advice=replace(briefing.advice, verdict=verdict, alternatives=()), outlook=Outlook())
