"""The fit that follows each change to a draft, and what it finds."""

from collections.abc import Collection
from typing import Any

from knowledge import versions
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.changes.checks import check_records
from knowledge.changes.rule_edits import can_adapt
from knowledge.editing import drafts
from knowledge.editing.preview import compare_on_drawn, telling_source
from knowledge.engine import Conflict, NotConverged, RuleSet, TooLarge, fit, smallest_widening
from knowledge.jobs.running import Run
from knowledge.learning.counts import cohorts_of
from knowledge.learning.induction import induce


def fit_draft(run: Run) -> None:
    draft = drafts.at_revision(run.input["draft"], run.input["revision"])
    base = drafts.base_of(draft)
    if draft.adapting and can_adapt(base):
        base = induce(base, cohorts_of(base), lambda share: run.progress(0.4 * share))
    files, arrays = drafts.files_of(base), None
    report: dict[str, Any]
    try:
        knowledge = Knowledge(base, fit(base.rule_set(), progress=lambda share: run.progress(0.4 + 0.2 * share)))
    except Conflict as conflict:
        run.progress(0.6)
        report = {"trouble": "conflict", "rules": conflict.indices, "widenings": _widenings(base)}
    except (TooLarge, NotConverged) as error:
        report = {"trouble": "too_large" if isinstance(error, TooLarge) else "not_converged", "rules": error.indices}
    else:
        checks = check_records(knowledge)
        run.progress(0.8)
        live = versions.load(draft.based_on_id)
        report = {"checks": checks, "preview": compare_on_drawn(live, knowledge, telling_source(live, knowledge))}
        arrays = knowledge.model.to_bytes()
    with run.finishing():
        # The revision stays: whoever read the files before this also read `adapting`, and writes both back.
        drafts.write(draft, files=files, adapting=False, arrays=arrays, report=report)


def _widenings(base: KnowledgeBase) -> dict[str, list[Any]]:
    """The smallest repair and, if that one moves a local rule, the smallest that does not. The prior never moves."""
    rule_set = base.rule_set()
    prior = set(range(len(base.prior)))
    local = {index for index, rule in enumerate(rule_set.rules) if rule.origin == "admin"}
    found = {"smallest": _widening(rule_set, prior)}
    if any(index in local for index, *_ends in found["smallest"]):
        found["others"] = _widening(rule_set, prior | local)
    return {name: moves for name, moves in found.items() if moves}


def _widening(rule_set: RuleSet, fixed: Collection[int]) -> list[Any]:
    try:
        widened = smallest_widening(rule_set, fixed)
    except (Conflict, NotConverged):
        return []
    return [[int(index), rule.low, rule.high, rule.disabled] for index, rule in sorted(widened.items())]
