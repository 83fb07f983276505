"""For the report: what was advised for the confirmed cases, beside what the scores would have done."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db.models import QuerySet

from diagnosis.records.findings import CASE_FINDINGS, cases_from
from diagnosis.records.models import Episode, Examination
from knowledge import versions
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.evaluation import words
from knowledge.evaluation.pathway import Course, judge, rival_courses
from knowledge.evaluation.report import AS_ADVISED, Pathway

MOST_CASES = 5_000
"""The scores are worked out for each case, so the latest stand for a large archive."""


def count_pathways(base: KnowledgeBase, episodes: QuerySet[Episode]) -> dict[str, Any]:
    """An episode counts by its decisive advice, and with every test that any of its examinations was advised."""
    latest = episodes.order_by("-examined_at", "id")[:MOST_CASES]
    rows = list(latest.values_list("pk", CASE_FINDINGS, "outcome", "version", "recommendation"))
    if not rows:
        return {}
    keys, findings, outcomes, numbers, advised = zip(*rows, strict=True)
    kinds = {number: versions.load(number).catalogue.kinds for number in set(numbers)}
    tested = Examination.objects.current().filter(episode__in=latest.values("pk")).exclude(next_test="")
    asked = set(tested.values_list("episode", "next_test"))
    tests = dict.fromkeys([*(test.name for test in base.tests), *sorted(name for _episode, name in asked)])
    ours = Course(
        np.array([kinds[number].get(action, "") for number, action in zip(numbers, advised, strict=True)]),
        {name: np.array([(key, name) in asked for key in keys]) for name in tests},
    )
    cases = cases_from(base.catalogue, findings, None, outcomes)
    courses = [(AS_ADVISED, ours), *rival_courses(base, cases)]
    return {
        "cases": len(cases),
        "labels": {f"test.{test.name}": dict(test.labels) for test in base.tests},
        "rows": [asdict(judge(name, [course], base.catalogue, cases, None)) for name, course in courses],
    }


def pathways_grid(counted: Mapping[str, Any]) -> words.Grid:
    return words.pathways_grid([Pathway(**row) for row in counted["rows"]], counted["labels"])
