"""The live knowledge evaluated on the released cases or on an uploaded table."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
from django.conf import settings
from django.utils import translation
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
from knowledge.i18n import LANGUAGES, language
from knowledge.jobs.run import Run
from knowledge.tables import read_table
from knowledge.tables.results import notes_on

SMALLEST_AGE_GROUP = 10
"""A smaller age group is hidden. Together with the age bands in the list of cases, it could reveal a patient's age."""

Notes = dict[str, list[str]]
"""The notes by language, since a result may be opened in another one than it was asked for in."""


def answer(run: Run) -> None:
    """Run the evaluation that a reviewer asked for, and store its result."""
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


def _of_archive(knowledge: Knowledge, options: Options, run: Run) -> tuple[Report, Notes]:
    released = released_for_review().order_by("examined_at", "id")
    rows: list[Any] = list(
        released.annotate(findings=CASE_FINDINGS).values_list("findings", "outcome", "estimate", "status", named=True)
    )
    cases = cases_from(knowledge.catalogue, (r.findings for r in rows), None, [r.outcome or None for r in rows])
    estimates = np.array([row.estimate for row in rows], dtype=float)
    # The knowledge may have learnt from released cases, and its counts do not say from which. Assume that it learnt
    # from these, so that the evaluation does not take them for unseen patients.
    report = evaluate(
        knowledge, cases, options, counted=[released_cases.NAME], estimates=estimates, progress=run.progress
    )
    shown = [s for s in report.sections if not s.group.startswith("age.") or s.cases >= SMALLEST_AGE_GROUP]
    counts = {"released": len(rows), "confirmed": sum(row.status == Status.CONFIRMED for row in rows)}

    def notes() -> Iterator[str]:
        yield _("Released cases: %(released)d. Followed up: %(confirmed)d.") % counts
        if settings.LEXMED_DEMO:
            yield _("These patients were drawn from the model itself, so the figures flatter it.")
        if len(shown) < len(report.sections):
            yield _("Age groups of fewer than %(count)d patients are left out.") % {"count": SMALLEST_AGE_GROUP}

    return replace(report, sections=tuple(shown)), _in_each_language(notes)


def _of_table(
    knowledge: Knowledge, options: Options, run: Run, content: BytesIO, question: Mapping[str, Any]
) -> tuple[Report, Notes]:
    catalogue = with_estimate(knowledge.catalogue)
    mapping = find_mapping(question["mapping"]) if question["mapping"] else None
    # A mapping that lists `columns` is for a file without a header, and is used only if the reviewer chooses it.
    if mapping is None and (known := recognise(content, catalogue)) and not known.columns:
        mapping = known
    table = read_table(content, catalogue, mapping)
    table.require_readable()
    cases, estimates = split_off(in_percent(table.cases)[0])
    report = evaluate(knowledge, cases, options, estimates=estimates, progress=run.progress)
    read_in = language()

    def notes() -> Iterator[str]:
        if mapping and not question["mapping"]:
            yield _("Its columns are those of the mapping “%(name)s”, which is used.") % {"name": mapping.name}
        # The table reader writes its notes in the active language, so another language means reading it again.
        is_worded = language() == read_in or not table.notes
        yield from notes_on(table if is_worded else read_table(BytesIO(content.getvalue()), catalogue, mapping))
        yield from in_percent(table.cases)[1]

    return report, _in_each_language(notes)


def _in_each_language(notes: Callable[[], Iterator[str]]) -> Notes:
    worded = {}
    for code in LANGUAGES:
        with translation.override(code):
            worded[code] = list(notes())
    return worded


def notes_in(result: Mapping[str, Any]) -> list[str]:
    """Return the notes in the reader's language. A result of an earlier release has them in only one."""
    notes = result["notes"]
    return notes if isinstance(notes, list) else notes[language()]
