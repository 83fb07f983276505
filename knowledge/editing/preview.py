"""What a draft would do to patients, beside the version that it would replace. Results hold counts, never rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import cast

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from knowledge import versions
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import CaseAdvice, advise_cases
from knowledge.clinical.recoding import legend_of, recode
from knowledge.clinical.synthetic import draw_patients
from knowledge.cohorts.stored import CohortGone, load_cases, stored_cohorts
from knowledge.editing import drafts
from knowledge.editing.fit_report import Preview
from knowledge.editing.models import Draft
from knowledge.errors import InputError
from knowledge.evaluation.comparison import compare
from knowledge.jobs.queue import enqueue, withdraw
from knowledge.jobs.run import Run

DRAWN = 5000
SEED = 0
DRAWN_FROM = ("live", "draft")


@transaction.atomic
def request_preview(draft: Draft, patients: str, *, revision: int) -> None:
    """Queue a preview on other patients. `patients` is one of DRAWN_FROM, or the number of a stored cohort."""
    drafts.require_revision(draft, revision)
    if draft.arrays is None:
        raise InputError(_("The draft has to be fitted first."))
    if draft.preview_job:
        withdraw(draft.preview_job, _("Other patients were chosen."))
    drafts.write(
        draft, preview_job=enqueue("preview_draft", draft=draft.pk, revision=draft.revision, patients=patients)
    )


def preview_draft(run: Run) -> None:
    draft = drafts.at_revision(run.input["draft"], run.input["revision"])
    before = versions.load(draft.based_on_id)
    after = cast(Knowledge, drafts.knowledge_of(draft))
    patients = run.input["patients"]
    if patients in DRAWN_FROM:
        run.finish(compare_on_drawn(before, after, patients, run.progress).to_json())
    else:
        run.finish(_compare_on_cohort(before, after, int(patients), run.progress).to_json())


def _compare_on_cohort(before: Knowledge, after: Knowledge, number: int, progress: Callable[[float], None]) -> Preview:
    cohort = stored_cohorts().filter(pk=number).first()
    if cohort is None:
        raise CohortGone
    progress(0.1)
    old = advise_cases(before, load_cases(cohort, before.catalogue))
    progress(0.5)
    new = advise_cases(after, load_cases(cohort, after.catalogue))
    progress(0.9)
    learned = any(cohort.name in knowledge.base.counts for knowledge in (before, after))
    return Preview(str(number), compare(old, new), cohort.name, learned)


def telling_source(before: Knowledge, after: Knowledge) -> str:
    """Return whether the preview's patients are best drawn from the “live” version or from the “draft”.

    Those from the live version never have a new finding or option, which would then seem to change nothing.
    """

    def drawable(knowledge: Knowledge) -> set[tuple[str, str]]:
        findings = knowledge.catalogue.modelled
        return {(each.name, state) for each in findings for state in (("",) if each.scale else each.states)}

    return "draft" if drawable(after) - drawable(before) else "live"


def compare_on_drawn(
    before: Knowledge, after: Knowledge, source: str, progress: Callable[[float], None] = lambda share: None
) -> Preview:
    drawn_from, other = (before, after) if source == "live" else (after, before)
    progress(0)
    own = _advice_for_drawn(drawn_from, DRAWN)
    progress(0.5)
    recoded = recode(own.cases, legend_of(own.cases, drawn_from.catalogue), other.catalogue)
    others = own if other is drawn_from else advise_cases(other, replace(recoded, presumed=own.cases.presumed))
    return Preview(source, compare(own, others) if source == "live" else compare(others, own))


# The live version's side is the same at each fit of each draft.
@lru_cache(maxsize=2)
def _advice_for_drawn(knowledge: Knowledge, count: int) -> CaseAdvice:
    setting = knowledge.base.prior_for().setting
    cases = draw_patients(knowledge, count, np.random.default_rng(SEED), setting.prevalence if setting else None)
    return advise_cases(knowledge, cases)
