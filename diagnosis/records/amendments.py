"""Advising again where a carried value has changed at its source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from diagnosis.records.carrying import states
from diagnosis.records.findings import catalogue_of, readings_under
from diagnosis.records.models import Amendment, Examination
from diagnosis.records.snapshot import snapshot
from knowledge import versions
from knowledge.clinical.briefing import brief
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
    knowledge = versions.load(examination.version_id)
    readings, prior = readings_under(knowledge.catalogue, findings), examination.setting or examination.prior
    with translation.override(examination.language):
        try:
            advice = snapshot(brief(knowledge, readings, examination.costs, prior))
        except ImpossibleEvidence:
            advice = _no_advice(examination)
    Amendment.objects.create(examination=examination, findings=findings, advice=advice)


def _no_advice(examination: Examination) -> dict[str, Any]:
    reason = _("The rules exclude this combination of findings.")
    return {
        **dict.fromkeys(("appendicitis", "probabilities", "recommendation", "next_test")),
        **{name: examination.advice[name] for name in ("knowledge", "cost_matrix")},
        "withheld": [],
        "note": reason,
        "shown": {"description": reason},
    }
