"""The background work that follows each change to a draft."""

from collections.abc import Collection

from knowledge import versions
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.changes.checks import check_draft
from knowledge.changes.rule_edits import Move, can_adapt
from knowledge.editing import drafts
from knowledge.editing.fit_report import FitReport
from knowledge.editing.preview import compare_on_drawn, telling_source
from knowledge.engine import Conflict, NotConverged, RuleSet, TooLarge, fit, smallest_widening
from knowledge.jobs.run import Run
from knowledge.learning.counts import cohorts_of
from knowledge.learning.induction import induce


def induce_draft(run: Run) -> None:
    """Let the induced rules give way to the others. The result is the draft's next revision, which is then fitted."""
    draft = drafts.at_revision(run.input["draft"], run.input["revision"])
    base = drafts.base_of(draft)
    if can_adapt(base):
        base = induce(base, cohorts_of(base), run.progress)
    with run.finishing():
        drafts.take_induced(draft, base)


def fit_draft(run: Run) -> None:
    draft = drafts.at_revision(run.input["draft"], run.input["revision"])
    base, arrays = drafts.base_of(draft), None
    try:
        knowledge = Knowledge(base, fit(base.rule_set(), progress=lambda share: run.progress(0.3 * share)))
    except Conflict as conflict:
        run.progress(0.3)
        report = FitReport(trouble="conflict", rules=conflict.indices, widenings=_widenings(base))
    except (TooLarge, NotConverged) as error:
        report = FitReport(trouble="too_large" if isinstance(error, TooLarge) else "not_converged", rules=error.indices)
    else:
        checks = check_draft(knowledge)
        run.progress(0.7)
        live = versions.load(draft.based_on_id)
        report = FitReport(checks, compare_on_drawn(live, knowledge, telling_source(live, knowledge)))
        arrays = knowledge.model.to_bytes()
    with run.finishing():
        drafts.write(draft, arrays=arrays, report=report.to_json())


def _widenings(base: KnowledgeBase) -> dict[str, list[Move]]:
    """The smallest repair and, if that one moves a local rule, the smallest that does not. The prior never moves."""
    rule_set = base.rule_set()
    prior = set(range(len(base.prior)))
    local = {index for index, rule in enumerate(rule_set.rules) if rule.origin == "admin"}
    found = {"smallest": _widening(rule_set, prior)}
    if any(index in local for index, *_ends in found["smallest"]):
        found["others"] = _widening(rule_set, prior | local)
    return {name: moves for name, moves in found.items() if moves}


def _widening(rule_set: RuleSet, fixed: Collection[int]) -> list[Move]:
    try:
        widened = smallest_widening(rule_set, fixed)
    except (Conflict, NotConverged):
        return []
    return [(int(index), rule.low, rule.high, rule.disabled) for index, rule in sorted(widened.items())]
