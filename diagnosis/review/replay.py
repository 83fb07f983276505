"""The released cases advised again, under two knowledge versions or two cost matrices."""

from dataclasses import asdict
from itertools import islice
from typing import Any
from uuid import UUID

import numpy as np

from diagnosis.records.findings import CASE_FINDINGS, cases_from, prior_under
from diagnosis.records.ownership import blinded_for
from diagnosis.records.sharing.release import released_for_review
from diagnosis.review import analyses
from diagnosis.review.models import ChangedAdvice
from diagnosis.review.selection import ORDER
from knowledge import versions
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.clinical.advice import CaseAdvice, advise_cases
from knowledge.clinical.cases import Cases
from knowledge.evaluation.comparison import Side, advice_names, compare
from knowledge.jobs.run import Run

CHUNK = 5000

Start = tuple[int, str, float | None]
"""The version that a case was advised from, and the setting or the number that its prior came from."""


def replay(run: Run) -> None:
    """Advise every released case under both sides, and store the totals and the cases whose advice differs."""
    analysis = analyses.asked_in(run)
    choices = analysis.question["sides"]
    knowledges = [versions.load(choice["version"]) for choice in choices]
    # A reviewer who is also a physician would otherwise read here the advice that a study hides from them.
    episodes = released_for_review().exclude(pk__in=blinded_for(analysis.reviewer)).order_by(*ORDER)
    expected = episodes.count()
    keys: list[UUID] = []
    starts: list[Start] = []
    parts = [[cases_from(knowledge.catalogue, [])] for knowledge in knowledges]
    start = ("decisive__version", "decisive__setting", "decisive__prior")
    rows = episodes.values_list("pk", "outcome", CASE_FINDINGS, *start).iterator(CHUNK)
    while chunk := list(islice(rows, CHUNK)):
        numbers, outcomes, findings, *columns = zip(*chunk, strict=True)
        keys += numbers
        starts += zip(*columns, strict=True)
        for knowledge, own in zip(knowledges, parts, strict=True):
            own.append(cases_from(knowledge.catalogue, findings, None, [outcome or None for outcome in outcomes]))
        run.progress(min(1, len(keys) / max(expected, 1)))
    first, second = (
        advise_cases(knowledge, Cases.concatenate(own), choice["costs"], own_priors=_priors(knowledge.base, starts))
        for knowledge, own, choice in zip(knowledges, parts, choices, strict=True)
    )
    found = compare(first, second)
    result = {
        "cases": found.total,
        "confirmed": found.ill + found.well,
        "changed": found.changed,
        "sides": [_described(first, found.before), _described(second, found.after)],
        "moves": [[move.before, move.after, move.count] for move in found.moves],
    }
    changes: list[ChangedAdvice] = []
    for row, (one, other) in enumerate(zip(advice_names(first), advice_names(second), strict=True)):
        if one != other:
            figures = {"first_appendicitis": _figure(first, row), "second_appendicitis": _figure(second, row)}
            place = {"analysis": analysis, "position": len(changes), "episode_id": keys[row]}
            changes.append(ChangedAdvice(first=one, second=other, **figures, **place))
    with analyses.answering(run, result) as wanted:
        if wanted:
            ChangedAdvice.objects.bulk_create(changes, batch_size=2000)


def _priors(base: KnowledgeBase, starts: list[Start]) -> Floats:
    """A case that had its version's default setting gets the default of `base`. A physician's own choice stays."""

    def prevalence(version: int, setting: str, prior: float | None) -> float:
        chosen = "" if setting == versions.load(version).base.default_setting else setting
        return base.prior_for(prior_under(base, chosen, prior)).prevalence

    known = {start: prevalence(*start) for start in set(starts)}
    return np.array([known[start] for start in starts], dtype=float)


def _figure(advice: CaseAdvice, row: int) -> float | None:
    return float(advice.appendicitis[row]) if advice.figures[row] else None


def _described(advice: CaseAdvice, side: Side) -> dict[str, Any]:
    return {"version": advice.knowledge.version, **asdict(side)}
