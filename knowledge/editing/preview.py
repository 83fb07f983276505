"""What a draft would do to patients, beside the version that it would replace. Results hold counts, never rows."""

from collections.abc import Callable

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from knowledge import versions
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import advise_cases
from knowledge.clinical.recoding import legend_of, recode
from knowledge.clinical.synthetic import draw_patients
from knowledge.cohorts.stored import CohortGone, load_cases, stored_cohorts
from knowledge.editing import drafts
from knowledge.editing.fit_report import Preview
from knowledge.editing.models import Draft
from knowledge.engine import Model
from knowledge.errors import InputError
from knowledge.evaluation.comparison import compare
from knowledge.jobs.queue import enqueue, withdraw
from knowledge.jobs.run import Run

DRAWN = 5000
SEED = 0
DRAWN_FROM = ("live", "draft")


@transaction.atomic
def request_preview(draft: Draft, patients: str, *, revision: int) -> None:
    """`patients` is one of DRAWN_FROM, or the number of a stored cohort."""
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
    after = Knowledge(drafts.base_of(draft), Model.from_bytes(bytes(draft.arrays or b"")))
    patients = run.input["patients"]
    if patients in DRAWN_FROM:
        run.finish(compare_on_drawn(before, after, patients).to_json())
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
    """Patients from the live version never have a new finding or option, and would show it to change nothing."""

    def drawable(knowledge: Knowledge) -> set[tuple[str, str]]:
        findings = knowledge.catalogue.modelled
        return {(each.name, state) for each in findings for state in (("",) if each.scale else each.states)}

    return "draft" if drawable(after) - drawable(before) else "live"


def compare_on_drawn(before: Knowledge, after: Knowledge, source: str) -> Preview:
    model = before if source == "live" else after
    setting = model.base.prior_for().setting
    cases = draw_patients(model, DRAWN, np.random.default_rng(SEED), setting.prevalence if setting else None)
    legend = legend_of(cases, model.catalogue)
    old, new = (advise_cases(side, recode(cases, legend, side.catalogue)) for side in (before, after))
    return Preview(source, compare(old, new))
