"""The episodes that are released for learning, with or without an outcome, as input for the calibration report."""

import json

import numpy as np
from django.db.models import QuerySet

from diagnosis.records.findings import CASE_FINDINGS
from diagnosis.records.models import Episode, Status
from diagnosis.records.sharing.release import cases_of
from knowledge import versions
from knowledge.base.knowledge_base import Knowledge
from knowledge.calibration.sources import MOST_CASES, Patients


def _released() -> QuerySet[Episode]:
    return Episode.objects.filter(for_learning=True, synthetic=False, decisive__isnull=False)


def any_outcome() -> bool:
    return _released().filter(status=Status.CONFIRMED).exists()


def patients(knowledge: Knowledge) -> Patients:
    """Return the latest released cases that were advised under the default prior. The others are only counted."""
    latest = _released().order_by("-examined_at", "id")[:MOST_CASES]
    cases = cases_of(_released().filter(pk__in=latest.values("pk")), knowledge.catalogue)
    fields = ("pk", "quarter", "operated", "version_id", "decisive__setting", "decisive__prior", "outcome")
    rows = {str(row["pk"]): row for row in latest.values(*fields, findings=CASE_FINDINGS)}
    defaults = {
        number: versions.load(number).base.default_setting for number in {r["version_id"] for r in rows.values()}
    }
    usual = {
        key: row
        for key, row in rows.items()
        if row["decisive__prior"] is None
        and row["decisive__setting"] in ("", knowledge.base.default_setting, defaults[row["version_id"]])
    }
    cases = cases.take(np.array([key in usual for key in cases.ids], dtype=bool))
    years, quarters = np.divmod(np.array([usual[key]["quarter"] for key in cases.ids], dtype=int), 10)
    operated = np.array([usual[key]["operated"] for key in cases.ids], dtype=bool)
    contents = {key: json.dumps([key, row["outcome"], row["findings"]], sort_keys=True) for key, row in usual.items()}
    return Patients(cases, 4 * years + quarters - 1, operated, len(rows) - len(usual), contents)
