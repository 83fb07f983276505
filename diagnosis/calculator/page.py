"""The findings form with its advice, for the calculator and for the pages that save an examination."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.shortcuts import resolve_url
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.policy import may_calculate
from diagnosis.calculator.entry import Entry
from diagnosis.calculator.layout import parts_of, problems_of
from diagnosis.calculator.waterfall import waterfall
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.briefing import brief
from knowledge.engine import ImpossibleEvidence


def calculator_context(request: HttpRequest, knowledge: Knowledge, entry: Entry) -> dict[str, Any]:
    """The context of `calculator/page.html`."""
    matrices = knowledge.base.cost_matrices
    return {
        **(answer_context(knowledge, entry) if may_calculate(request) else {"entry": entry, "signed_out": True}),
        "parts": parts_of(knowledge.catalogue, entry),
        "cost_choices": list(matrices.values()) if len(matrices) > 1 or "costs" in entry.errors else [],
        "examples": knowledge.base.examples,
        "form_action": reverse("calculator:form"),
        "sign_in_url": resolve_url(settings.LOGIN_URL),
    }


def answer_context(knowledge: Knowledge, entry: Entry) -> dict[str, Any]:
    """The context of `calculator/_answer.html`: advice, or why there is none."""
    context = {"entry": entry, "version": knowledge.version, "problems": problems_of(knowledge.catalogue, entry)}
    if entry.errors:
        return {**context, "summary": _("No advice: a value needs correcting")}
    try:
        briefing = brief(knowledge, entry.readings, entry.costs)
    except ImpossibleEvidence:
        return {**context, "summary": _("No advice: the rules exclude these findings")}
    charts = {"why": waterfall(briefing.explanation), "why_perforated": waterfall(briefing.perforation)}
    return {**context, **charts, "briefing": briefing, "summary": briefing.layout.summary}
