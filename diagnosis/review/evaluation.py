"""The live knowledge evaluated on the released cases or on an uploaded table."""

from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _

from diagnosis.records.findings import CASE_FINDINGS, cases_from
from diagnosis.records.models import Status
from diagnosis.records.sharing.release import released_for_review
from diagnosis.review import analyses
from diagnosis.review.models import Analysis
from knowledge import versions
from knowledge.appendicitis.mappings import find_mapping, recognise
from knowledge.base.knowledge_base import Knowledge
from knowledge.cohorts import released_cases
from knowledge.errors import InputError
from knowledge.evaluation import Options, Report, evaluate
from knowledge.evaluation.estimates import in_percent, split_off, with_estimate
from knowledge.jobs.run import Run
from knowledge.tables import read_table

SMALLEST_AGE_GROUP = 10
"""The evaluation's age groups cut across the reviewers' bands, so a tiny one would narrow down a patient's age."""


def answer(run: Run) -> None:
    analysis, knowledge = analyses.asked_in(run), versions.live()
    question = analysis.question
    options = Options(repeats=question["repeats"], without=tuple(question["without"]))
    if analysis.of_archive:
        report, notes = _of_archive(knowledge, options, run)
    else:
        try:
            report, notes = _of_table(knowledge, options, run, BytesIO(analysis.table or b""), question)
        except InputError:
            Analysis.objects.filter(pk=analysis.pk).update(table=None)
            raise
    with analyses.answering(run, {"report": report.to_json(), "notes": notes}):
        pass


def _of_archive(knowledge: Knowledge, options: Options, run: Run) -> tuple[Report, list[str]]:
    released = released_for_review().order_by("examined_at", "id")
    rows: list[Any] = list(
        released.annotate(findings=CASE_FINDINGS).values_list("findings", "outcome", "estimate", "status", named=True)
    )
    cases = cases_from(knowledge.catalogue, (r.findings for r in rows), None, [r.outcome or None for r in rows])
    estimates = np.array([row.estimate for row in rows], dtype=float)
    # Counts do not show which cases are in the local cohort, so assume that these are.
    report = evaluate(
        knowledge, cases, options, counted=[released_cases.NAME], estimates=estimates, progress=run.progress
    )
    shown = [s for s in report.sections if not s.group.startswith("age.") or s.cases >= SMALLEST_AGE_GROUP]
    notes = [
        _("Released cases: %(released)d. Followed up: %(confirmed)d.")
        % {"released": len(rows), "confirmed": sum(row.status == Status.CONFIRMED for row in rows)}
    ]
    if settings.LEXMED_DEMO:
        notes.append(_("These patients were drawn from the model itself, so the figures flatter it."))
    if len(shown) < len(report.sections):
        notes.append(_("Age groups of fewer than %(count)d patients are left out.") % {"count": SMALLEST_AGE_GROUP})
    return replace(report, sections=tuple(shown)), notes


def _of_table(
    knowledge: Knowledge, options: Options, run: Run, content: BytesIO, question: Mapping[str, Any]
) -> tuple[Report, list[str]]:
    catalogue, notes = with_estimate(knowledge.catalogue), []
    mapping = find_mapping(question["mapping"]) if question["mapping"] else None
    # Without a header, nothing but the reviewer's word says what the columns are.
    if mapping is None and (known := recognise(content, catalogue)) and not known.columns:
        mapping = known
        notes.append(_("Its columns are those of the mapping “%(name)s”, which is used.") % {"name": known.name})
    table = read_table(content, catalogue, mapping)
    table.require_readable()
    if table.synthetic:
        notes.append(_("It holds synthetic patients, who say nothing about real ones."))
    cases, rescaled = in_percent(table.cases)
    cases, estimates = split_off(cases)
    report = evaluate(knowledge, cases, options, estimates=estimates, progress=run.progress)
    return report, [*notes, *table.notes, *rescaled]
