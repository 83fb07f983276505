"""The findings form with its advice, for the calculator and for the pages that save an examination."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.shortcuts import resolve_url
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from accounts.policy import may_calculate
from diagnosis.calculator.blinding import AT_ONCE, gated, reader_is_blinded
from diagnosis.calculator.entry import SETTING_FIELD, Entry
from diagnosis.calculator.findings_form import (
    checked_choices,
    cost_choices,
    echo_of,
    parts_of,
    problems_of,
    sections_asked,
    setting_choices,
)
from diagnosis.calculator.glance import card_context
from diagnosis.calculator.questions import questions_asked
from diagnosis.calculator.waterfall import waterfall
from knowledge import i18n
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import alarm
from knowledge.clinical.briefing import Briefing, brief
from knowledge.clinical.incomplete_record import in_doubt
from knowledge.clinical.values import Reading
from knowledge.editing.upgrade import notice_for_physicians
from knowledge.engine import ImpossibleEvidence


def as_seen_by(request: HttpRequest, entry: Entry) -> Entry:
    """Return the entry of a patient who has no episode yet, blinded if its reader takes part in a study."""
    return replace(entry, blinded=True) if reader_is_blinded(request) else entry


def calculator_context(
    request: HttpRequest, knowledge: Knowledge, entry: Entry, *, blinded: bool | None = None
) -> dict[str, Any]:
    """The context of `calculator/page.html`. `blinded` is for a saved episode, where the reader does not decide it."""
    entry = as_seen_by(request, entry) if blinded is None else replace(entry, blinded=blinded)
    signed_out: dict[str, Any] = {"entry": entry, "signed_out": True}
    answer = answer_context(knowledge, entry) if may_calculate(request) else signed_out
    questions = questions_asked(knowledge.catalogue, entry, answer.get("briefing"))
    return {
        **answer,
        "parts": parts_of(knowledge, entry, answer.get("asked", ()), questions),
        "cost_choices": cost_choices(knowledge, entry),
        "settings": setting_choices(knowledge.base, entry),
        "checked_choices": checked_choices(entry),
        "setting_error": entry.errors.get(SETTING_FIELD, ""),
        "knowledge_notice": notice_for_physicians(),
        "examples": knowledge.base.examples,
        "owner": _owner(request),
        "form_action": reverse("calculator:form"),
        "update_url": reverse("calculator:update"),
        "sign_in_url": resolve_url(settings.LOGIN_URL),
    }


def _owner(request: HttpRequest) -> str:
    """Return a token for this sign-in. The browser restores findings only on a page that has the same token."""
    if not request.user.is_authenticated:
        return ""
    return salted_hmac(__name__, f"{request.user.pk} {request.session.session_key}", algorithm="sha256").hexdigest()


def answer_context(knowledge: Knowledge, entry: Entry) -> dict[str, Any]:
    """The context of `calculator/_answer.html`: advice, or why there is none."""
    context = {"entry": entry, "version": knowledge.version, "problems": problems_of(knowledge.catalogue, entry)}
    if entry.errors:
        return {**context, **_without_advice(knowledge, entry, _("No advice: a value needs correcting"))}
    try:
        briefing = brief(knowledge, entry.readings, entry.costs, entry.prior, unavailable=entry.unavailable)
    except ImpossibleEvidence:
        return {**context, **_without_advice(knowledge, entry, _("No advice: the rules exclude these findings"))}
    briefing = gated(briefing, blinded=entry.blinded)
    briefing = in_doubt(knowledge, briefing, entry.origin.doubts if entry.origin else ())
    if entry.blinded:
        return {**context, **_alarms_only(briefing)}
    explanations = {"why": briefing.explanation, "perforation": briefing.perforation}
    # The template calls these, and so draws a chart only if it shows it.
    charts = {name: partial(waterfall, explanation, name) for name, explanation in explanations.items() if explanation}
    context |= {**_summary_bar(briefing), "briefing": briefing, "child": is_child(entry.readings)}
    return {**context, **charts, **card_context(knowledge.base, briefing, context), "asked": sections_asked(briefing)}


def _summary_bar(briefing: Briefing) -> dict[str, str]:
    """Return the text and the colour of the bar that keeps the advice in view on a phone."""
    layout = briefing.layout
    bar = {"summary": layout.summary, "tone": "urgent" if layout.urgent else layout.kind}
    # The colour alone would not say that this ultrasound or this referral cannot wait.
    if briefing.advice.verdict.overriding and briefing.advice.recommendation not in AT_ONCE:
        bar["summary"] = _("Urgent: %(advice)s") % {"advice": layout.summary}
    # The share stands apart, so that a narrow bar cuts off words and never the figure.
    if layout.share and layout.summary.endswith(layout.figure):
        bar |= {"summary": layout.summary.removesuffix(layout.share).rstrip(), "summary_share": layout.share}
    return bar


def closed_folds(request: HttpRequest) -> list[str]:
    """Return the ids of the long folds that the reader has not opened, as the form's script names them."""
    return request.headers.get("X-Closed-Folds", "").split()


def live_answer(knowledge: Knowledge, entry: Entry, left_out: Collection[str] = ()) -> dict[str, Any]:
    """What the form's script is sent after each change. The folds in `left_out` come without their content."""
    # Looking up the active language in Django is slow, and an answer needs it hundreds of times, so it is fixed here.
    with i18n.override(i18n.language()):
        context = answer_context(knowledge, entry)
        html = render_to_string("calculator/_answer.html", {**context, "left_out": left_out})
        notes = {name: echo_of(entry, name) for name in (*entry.typed, *entry.notes)}
    # Values that reached the archive after the form was opened affect the advice, so their sections are opened too.
    unseen = {reading.finding.section for name, reading in entry.readings.items() if name not in entry.typed}
    return {
        "html": html,
        "notes": notes,
        "errors": entry.errors,
        "asked": sorted({*context.get("asked", ()), *unseen}),
        "questions": questions_asked(knowledge.catalogue, entry, context.get("briefing")),
    }


def is_child(readings: Mapping[str, Reading]) -> bool:
    age = readings.get("age")
    return age is not None and isinstance(age.value, float) and age.value < 18


def _alarms_only(briefing: Briefing) -> dict[str, Any]:
    layout = briefing.layout
    is_urgent = bool(briefing.advice.action or layout.urgent)
    bar = {**_summary_bar(briefing), "tone": "urgent"} if is_urgent else {"summary": _("Hidden for the study")}
    return {**bar, "alarms": layout, "asked": sections_asked(briefing)}


def _without_advice(knowledge: Knowledge, entry: Entry, reason: str) -> dict[str, Any]:
    """Return the context that says why there is no advice. The readable values still raise their alarms."""
    verdict = alarm(knowledge, entry.readings)
    if verdict is None:
        return {"reason": reason, "summary": reason}
    urgent = verdict.action.label if verdict.action else verdict.cautions[0].text
    return {
        "alarm": verdict,
        "reason": reason,
        "summary": " · ".join([urgent, _("check the findings")]),
        "tone": "urgent",
    }
