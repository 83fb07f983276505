"""The released cases advised again, under two knowledge versions or two cost matrices."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

from diagnosis.records.findings import cases_from
from diagnosis.records.labels import recommendation_label
from diagnosis.records.release import released_for_review
from diagnosis.review import analyses
from diagnosis.review.models import ChangedAdvice
from diagnosis.review.selection import names_within
from knowledge import versions
from knowledge.clinical.advice import advise_cases
from knowledge.jobs.running import Run

CHUNK = 5000


@dataclass
class Errors:
    """Among the cases with a confirmed outcome."""

    missed: int = 0
    needless: int = 0
    operated: int = 0


class _Side:
    def __init__(self, choice: Mapping[str, Any]) -> None:
        self.knowledge, self.costs = versions.load(choice["version"]), choice["costs"]
        self.errors = Errors()

    def advise(self, rows: list[Any]) -> list[tuple[str, float]]:
        catalogue = self.knowledge.catalogue
        advice = advise_cases(
            self.knowledge, cases_from(catalogue, [row.decisive__findings for row in rows]), self.costs
        )
        ill = names_within(catalogue, "appendicitis")
        for row, action in zip(rows, advice.recommendations, strict=True):
            if row.outcome and action:
                disposition = catalogue.action(action).disposition
                self.errors.missed += disposition == "home" and row.outcome in ill
                self.errors.operated += disposition == "operate" and row.outcome in ill
                self.errors.needless += disposition == "operate" and row.outcome not in ill
        return list(zip((action or "" for action in advice.recommendations), advice.appendicitis.tolist(), strict=True))

    def described(self) -> dict[str, Any]:
        catalogue = self.knowledge.catalogue
        return {
            "version": self.knowledge.version,
            "matrix": self.knowledge.base.cost_matrix(self.costs).label,
            "labels": {name: recommendation_label(catalogue, name) for name in ("", *catalogue.action_names)},
            **asdict(self.errors),
        }


def replay(run: Run) -> None:
    analysis = analyses.asked_in(run)
    first, second = map(_Side, analysis.question["sides"])
    episodes = released_for_review().order_by("-examined_at", "id")
    expected, cases, confirmed = episodes.count(), 0, 0
    changes: list[ChangedAdvice] = []
    rows = episodes.values_list("pk", "outcome", "decisive__findings", named=True).iterator(CHUNK)
    while chunk := list(islice(rows, CHUNK)):
        for row, (one, p), (other, q) in zip(chunk, first.advise(chunk), second.advise(chunk), strict=True):
            if one != other:
                advice = {"first": one, "second": other, "first_appendicitis": p, "second_appendicitis": q}
                changes.append(ChangedAdvice(analysis=analysis, position=len(changes), episode_id=row.pk, **advice))
        cases += len(chunk)
        confirmed += sum(bool(row.outcome) for row in chunk)
        run.progress(min(1, cases / max(expected, 1)))
    moves = Counter((change.first, change.second) for change in changes)
    result = {
        "cases": cases,
        "confirmed": confirmed,
        "changed": len(changes),
        "sides": [first.described(), second.described()],
        "moves": [[*move, count] for move, count in moves.most_common()],
    }
    with analyses.answering(run, result) as wanted:
        if wanted:
            ChangedAdvice.objects.bulk_create(changes, batch_size=2000)
