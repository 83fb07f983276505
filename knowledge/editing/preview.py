"""What a draft would do to patients, beside the version that it would replace. Results hold counts, never rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from knowledge import versions
from knowledge.base.catalogue import Catalogue
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.advice import CaseAdvice, advise_cases
from knowledge.clinical.cases import Cases, draw_cases
from knowledge.editing import drafts
from knowledge.editing.models import Draft
from knowledge.engine import Model
from knowledge.errors import InputError
from knowledge.jobs.queue import enqueue, withdraw
from knowledge.jobs.running import Run

DRAWN = 5000
SEED = 0
DRAWN_FROM = ("live", "draft")

Record = dict[str, Any]


@transaction.atomic
def request_preview(draft: Draft, patients: str, *, revision: int) -> None:
    """`patients` is one of DRAWN_FROM, or the number of a stored cohort."""
    drafts.require_revision(draft, revision)
    if draft.arrays is None:
        raise InputError(_("The draft has to be fitted first."))
    if draft.preview_job:
        withdraw(draft.preview_job, _("Other patients were chosen."))
    drafts.write(draft, preview_job=enqueue("preview_draft", draft=draft.pk, revision=revision, patients=patients))


def preview_draft(run: Run) -> None:
    draft = drafts.at_revision(run.input["draft"], run.input["revision"])
    before = versions.load(draft.based_on_id)
    after = Knowledge(drafts.base_of(draft), Model.from_bytes(bytes(draft.arrays or b"")))
    patients = run.input["patients"]
    if patients in DRAWN_FROM:
        run.finish(compare_on_drawn(before, after, patients))
    else:
        run.finish(_compare_on_cohort(before, after, int(patients), run.progress))


def _compare_on_cohort(before: Knowledge, after: Knowledge, number: int, progress: Callable[[float], None]) -> Record:
    from knowledge.cohorts.stored import CohortGone, load_cases, stored_cohorts

    cohort = stored_cohorts().filter(pk=number).first()
    if cohort is None:
        raise CohortGone
    progress(0.1)
    old = advise_cases(before, load_cases(cohort, before.catalogue))
    progress(0.5)
    new = advise_cases(after, load_cases(cohort, after.catalogue))
    progress(0.9)
    learned = any(cohort.name in knowledge.base.counts for knowledge in (before, after))
    return {"patients": str(number), "cohort": cohort.name, "learned_from": learned, **compare(old, new)}


def telling_source(before: Knowledge, after: Knowledge) -> str:
    """Patients from the live version never have a new finding or option, and would show it to change nothing."""

    def drawable(knowledge: Knowledge) -> set[tuple[str, str]]:
        findings = knowledge.catalogue.modelled
        return {(each.name, state) for each in findings for state in (("",) if each.scale else each.states)}

    return "draft" if drawable(after) - drawable(before) else "live"


def compare_on_drawn(before: Knowledge, after: Knowledge, source: str) -> Record:
    model = before if source == "live" else after
    cases = draw_cases(model, DRAWN, np.random.default_rng(SEED))
    old, new = (advise_cases(side, _as_read_by(side.catalogue, cases, model.catalogue)) for side in (before, after))
    return {"patients": source, **compare(old, new)}


def _as_read_by(catalogue: Catalogue, cases: Cases, origin: Catalogue) -> Cases:
    """Options go by name, as their positions may have moved. What the catalogue lacks stands as not examined."""
    values = {}
    for name, column in cases.values.items():
        if name in catalogue:
            then, now = origin.finding(name), catalogue.finding(name)
            if then.scale and now.scale and then.scale.unit == now.scale.unit:
                values[name] = column
            elif not then.scale and not now.scale:
                positions = [now.states.index(state) if state in now.states else -1 for state in then.states]
                values[name] = np.array(positions, dtype=np.int8)[column]
    same = np.array(origin.outcome_names)[:, None] == np.array(catalogue.outcome_names)
    return replace(cases, values=values, outcomes=cases.outcomes @ same)


def compare(old: CaseAdvice, new: CaseAdvice) -> Record:
    """The same patients, advised twice. An empty name stands for no recommendation."""
    old_names, new_names = (("", *side.knowledge.catalogue.action_names) for side in (old, new))
    table = np.zeros((len(old_names), len(new_names)), dtype=int)
    np.add.at(table, (old.choices + 1, new.choices + 1), 1)
    (ill, well), (still_ill, still_well) = _truth(old), _truth(new)
    ill, well = ill & still_ill, well & still_well
    moves: list[Record] = []
    for first, second in np.argwhere(table).tolist():
        if old_names[first] != new_names[second]:
            moved = (old.choices + 1 == first) & (new.choices + 1 == second)
            counts = {"count": int(moved.sum()), "ill": int((moved & ill).sum()), "well": int((moved & well).sum())}
            moves.append({"from": old_names[first], "to": new_names[second], **counts})
    return {
        "total": len(old),
        "changed": sum(move["count"] for move in moves),
        "moves": sorted(moves, key=lambda move: -move["count"]),
        "ill": int(ill.sum()),
        "well": int(well.sum()),
        "before": _accuracy(old, ill, well),
        "after": _accuracy(new, ill, well),
    }


def _truth(advice: CaseAdvice) -> tuple[np.ndarray, np.ndarray]:
    """Who is known to have appendicitis, and who is known not to."""
    mask, outcomes = advice.knowledge.catalogue.outcome_mask("appendicitis"), advice.cases.outcomes
    may, may_not = outcomes[:, mask].any(axis=1), outcomes[:, ~mask].any(axis=1)
    return np.asarray(may & ~may_not), np.asarray(may_not & ~may)


def _accuracy(advice: CaseAdvice, ill: np.ndarray, well: np.ndarray) -> Record:
    dispositions = np.array([*(action.disposition for action in advice.knowledge.catalogue.actions), ""])
    sent, called = dispositions[advice.choices], advice.appendicitis > 0.5
    found, cleared = int((called & ill).sum()), int((~called & well).sum())
    positives, negatives = int(ill.sum()), int(well.sum())
    return {
        "accuracy": (found + cleared) / (positives + negatives) if positives + negatives else None,
        "sensitivity": found / positives if positives else None,
        "specificity": cleared / negatives if negatives else None,
        "auroc": _auroc(advice.appendicitis[ill], advice.appendicitis[well]) if positives and negatives else None,
        "missed": int((ill & (sent == "home")).sum()),
        "needless": int((well & (sent == "operate")).sum()),
    }


def _auroc(ill: np.ndarray, well: np.ndarray) -> float:
    ranked = np.sort(well)
    below = (np.searchsorted(ranked, ill, side="left") + np.searchsorted(ranked, ill, side="right")) / 2
    return float(below.mean() / len(well))
