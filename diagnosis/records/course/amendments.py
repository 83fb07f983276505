"""Advising again where a carried value has changed at its source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from diagnosis.records.course.carried_findings import states
from diagnosis.records.course.snapshot import snapshot
from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.models import Amendment, Examination
from knowledge import versions
from knowledge.clinical.advice import alarm
from knowledge.clinical.briefing import brief
from knowledge.clinical.pathway.verdicts import Verdict
from knowledge.clinical.values import InvalidFindings, read_findings
from knowledge.engine import ImpossibleEvidence


@dataclass(frozen=True)
class Change:
    label: str
    saved: str
    now: str


def amend(course: Sequence[Examination]) -> None:
    """Make each examination's amendment agree with the course, in the database and on these objects."""
    if len(course) == 1 and not course[0].sources and not hasattr(course[0], "amendment"):
        return
    for examination, state in zip(course, states(course), strict=True):
        amendment = getattr(examination, "amendment", None)
        if state.findings == (amendment or examination).findings:
            continue
        if amendment:
            amendment.delete()
            examination.amendment = None
        if state.findings != examination.findings:
            _advise_again(examination, state.findings)


def changes_in(examination: Examination) -> list[Change]:
    catalogue = catalogue_of(examination)
    saved, now = (readings_under(catalogue, each.findings) for each in (examination, examination.present))
    return [
        Change(
            catalogue.finding(name).label, *(r[name].shown if name in r else _("not examined") for r in (saved, now))
        )
        for name in saved | now
        if saved.get(name) != now.get(name)
    ]


def advice_differs(one: Examination, other: Examination) -> bool:
    return (one.recommendation, one.next_test) != (other.recommendation, other.next_test)


def _advise_again(examination: Examination, findings: Mapping[str, str]) -> None:
    with translation.override(examination.language):
        advice = _advice_from(examination, findings)
    Amendment.objects.create(examination=examination, findings=findings, advice=advice)


def _advice_from(examination: Examination, findings: Mapping[str, str]) -> dict[str, Any]:
    knowledge = versions.load(examination.version_id)
    try:
        readings = read_findings(knowledge.catalogue, findings)
    except InvalidFindings as contradiction:
        reason = " ".join(contradiction.errors.values())
        return _no_advice(examination, reason, alarm(knowledge, contradiction.readings))
    try:
        return snapshot(brief(knowledge, readings, examination.costs, examination.setting or examination.prior))
    except ImpossibleEvidence:
        return _no_advice(examination, _("The rules exclude this combination of findings."), None)


def _no_advice(examination: Examination, reason: str, red_flag: Verdict | None) -> dict[str, Any]:
    """As on the form, a red flag still stands."""
    action = red_flag.action if red_flag else None
    alarms = [caution.text for caution in red_flag.cautions] if red_flag else []
    return {
        **dict.fromkeys(("appendicitis", "probabilities", "next_test")),
        **{name: examination.advice[name] for name in ("knowledge", "cost_matrix")},
        "recommendation": action.name if action else None,
        "withheld": [],
        "note": " ".join([*alarms, reason]),
        "shown": {
            "action": action.label if action else "",
            "description": reason,
            "cautions": [{"text": text, "urgent": True} for text in alarms],
        },
    }
