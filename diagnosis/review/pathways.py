"""For the report: what was advised for the confirmed cases, beside what the scores would have done."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np
from django.db.models import QuerySet

from diagnosis.records.findings import CASE_FINDINGS, cases_from
from diagnosis.records.models import Episode, Examination
from knowledge import versions
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.clinical.cases import Cases
from knowledge.evaluation import words
from knowledge.evaluation.pathway import Course, judge, rival_courses
from knowledge.evaluation.report import AS_ADVISED, Pathway

CHUNK = 5000
"""Cases whose stored findings are in memory at one time."""


def count_pathways(base: KnowledgeBase, episodes: QuerySet[Episode]) -> dict[str, Any]:
    """Return the figures of Lexmed's advice and of each score, or an empty dict if there are no episodes.

    An episode counts with the recommendation of its decisive examination, and with every test that was advised at any
    of its examinations.
    """
    # Where a study hid the advice none was given, which must not count as advice to keep the patient.
    episodes = episodes.exclude(advised__blinded=True)
    stored = episodes.values_list(CASE_FINDINGS, "outcome", "pk", "version", "recommendation").iterator(CHUNK)
    parts, rows = [], []
    while chunk := list(islice(stored, CHUNK)):
        parts.append(cases_from(base.catalogue, (row[0] for row in chunk), None, [row[1] for row in chunk]))
        rows += [row[2:] for row in chunk]
    if not rows:
        return {}
    keys, numbers, advised = zip(*rows, strict=True)
    kinds = {number: versions.load(number).catalogue.kinds for number in set(numbers)}
    tested = Examination.objects.current().filter(episode__in=episodes.values("pk")).exclude(next_test="")
    asked = set(tested.values_list("episode", "next_test"))
    tests = dict.fromkeys([*(test.name for test in base.tests), *sorted(name for _episode, name in asked)])
    dispositions = [kinds[number].get(action, "") for number, action in zip(numbers, advised, strict=True)]
    had_test = {name: np.array([(key, name) in asked for key in keys]) for name in tests}
    ours = Course(np.array(dispositions), had_test)
    cases = Cases.concatenate(parts)
    courses = [(AS_ADVISED, ours), *rival_courses(base, cases)]
    return {
        "cases": len(cases),
        "labels": {f"test.{test.name}": dict(test.labels) for test in base.tests},
        "rows": [asdict(judge(name, [course], base.catalogue, cases, None)) for name, course in courses],
    }


def pathways_grid(counted: Mapping[str, Any]) -> words.Grid:
    return words.pathways_grid([Pathway(**row) for row in counted["rows"]], counted["labels"])
