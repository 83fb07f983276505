"""The released cases advised again, under two knowledge versions or two cost matrices."""

from dataclasses import asdict
from itertools import islice
from typing import Any

from diagnosis.records.findings import cases_from
from diagnosis.records.release import released_for_review
from diagnosis.review import analyses
from diagnosis.review.models import ChangedAdvice
from knowledge import versions
from knowledge.clinical.advice import CaseAdvice, advise_cases
from knowledge.clinical.cases import Cases
from knowledge.clinical.layout import advice_label
from knowledge.evaluation.comparison import Side, compare
from knowledge.jobs.run import Run

CHUNK = 5000


def replay(run: Run) -> None:
    analysis = analyses.asked_in(run)
    choices = analysis.question["sides"]
    knowledges = [versions.load(choice["version"]) for choice in choices]
    episodes = released_for_review().order_by("-examined_at", "id")
    expected, keys = episodes.count(), []
    parts = [[cases_from(knowledge.catalogue, [])] for knowledge in knowledges]
    rows = episodes.values_list("pk", "outcome", "decisive__findings").iterator(CHUNK)
    while chunk := list(islice(rows, CHUNK)):
        numbers, outcomes, findings = zip(*chunk, strict=True)
        keys += numbers
        for knowledge, own in zip(knowledges, parts, strict=True):
            own.append(cases_from(knowledge.catalogue, findings, None, [outcome or None for outcome in outcomes]))
        run.progress(min(1, len(keys) / max(expected, 1)))
    first, second = (
        advise_cases(knowledge, Cases.concatenate(own), choice["costs"])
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
    for row, (one, other) in enumerate(zip(first.recommendations, second.recommendations, strict=True)):
        if one != other:
            figures = {"first_appendicitis": first.appendicitis[row], "second_appendicitis": second.appendicitis[row]}
            place = {"analysis": analysis, "position": len(changes), "episode_id": keys[row]}
            changes.append(ChangedAdvice(first=one or "", second=other or "", **figures, **place))
    with analyses.answering(run, result) as wanted:
        if wanted:
            ChangedAdvice.objects.bulk_create(changes, batch_size=2000)


def _described(advice: CaseAdvice, side: Side) -> dict[str, Any]:
    catalogue = advice.knowledge.catalogue
    labels = {name: advice_label(catalogue, name) for name in ("", *catalogue.action_names)}
    return {"version": advice.knowledge.version, "matrix": advice.matrix.label, "labels": labels, **asdict(side)}
