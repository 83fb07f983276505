"""The background work that follows each change to a draft."""

from collections.abc import Callable, Collection
from dataclasses import replace

from knowledge import versions
from knowledge.base.differential import fit_once
from knowledge.base.files import PRIOR, RULE_FILES, VARIABLES, write_base
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.changes.checks import check_draft
from knowledge.changes.rule_edits import Move, can_adapt
from knowledge.clinical.checks.workload import workload
from knowledge.editing import drafts
from knowledge.editing.fit_report import Effect, FitReport
from knowledge.editing.preview import compare_on_drawn, telling_source
from knowledge.engine import (
    Conflict,
    ImpossibleEvidence,
    NotConverged,
    RuleSet,
    TooLarge,
    fit,
    smallest_widening,
    variables_of,
)
from knowledge.jobs.run import Run
from knowledge.learning.counts import cohorts_of
from knowledge.learning.induction import induce

_TROUBLES = {Conflict: "conflict", TooLarge: "too_large", NotConverged: "not_converged"}


def induce_draft(run: Run) -> None:
    """Induce the rules again around the stated ones. The result is the draft's next revision, which is then fitted."""
    draft = drafts.at_revision(run.input["draft"], run.input["revision"])
    base = drafts.base_of(draft)
    if can_adapt(base):
        base = induce(base, cohorts_of(base), run.progress)
    with run.finishing():
        drafts.take_induced(draft, base)


def fit_draft(run: Run) -> None:
    """Fit the draft, and store its model with the checks and the preview, or else the trouble that prevents them."""
    draft = drafts.at_revision(run.input["draft"], run.input["revision"])
    base, live, arrays = drafts.base_of(draft), versions.load(draft.based_on_id), None
    try:
        knowledge = _fitted(run, base, live)
    except Conflict as conflict:
        widenings = _widenings(base, run.progress)
        effects = _effects(base, widenings.get("smallest", []))
        report = FitReport(trouble="conflict", rules=conflict.indices, widenings=widenings, effects=effects)
    except (TooLarge, NotConverged) as error:
        report = FitReport(trouble=_TROUBLES[type(error)], rules=error.indices)
    else:
        report = _trouble_in_differential(knowledge) or _too_slow(knowledge) or _judged(run, live, knowledge)
        arrays = None if report.trouble else knowledge.model.to_bytes()
    with run.finishing():
        drafts.write(draft, arrays=arrays, report=report.to_json())


def _fitted(run: Run, base: KnowledgeBase, live: Knowledge) -> Knowledge:
    """Return the base with its model. The live version's model is reused if the draft has the same rules."""
    files, old = write_base(base), write_base(live.base)
    if files == old:
        return live
    if all(files[path] == old[path] for path in (VARIABLES, PRIOR, *RULE_FILES.values())):
        return Knowledge(base, live.model)
    return Knowledge(base, fit(base.rule_set(), progress=lambda share: run.progress(0.3 * share)))


def _trouble_in_differential(knowledge: Knowledge) -> FitReport | None:
    try:
        fit_once(knowledge.base.differential.rule_set(knowledge.catalogue))
    except (Conflict, TooLarge, NotConverged) as error:
        return FitReport(trouble=_TROUBLES[type(error)], rules=error.indices, of_differential=True)
    return None


def _too_slow(knowledge: Knowledge) -> FitReport | None:
    """Return a report if the advice would be too slow. Call it before the checks, which advise many patients."""
    found = workload(knowledge)
    if not found.too_slow:
        return None
    if found.too_many_results:
        return FitReport(trouble="too_many_results", results=found.results)
    tying = {
        index: rule
        for index, rule in enumerate(knowledge.base.rule_set().rules)
        if not rule.disabled and len(found.tied.intersection(variables_of(rule.event, rule.given))) > 1
    }
    local = tuple(index for index, rule in tying.items() if rule.origin == "admin")
    return FitReport(trouble="too_tied", rules=local or tuple(tying), results=found.results)


def _judged(run: Run, live: Knowledge, knowledge: Knowledge) -> FitReport:
    """Return the report with the checks and the preview.

    A value of a finding that no outcome can give would leave its patients without advice, so it is reported instead.
    """
    if never := {name for name in knowledge.catalogue.by_variable if knowledge.model.joint([name], {}).min() <= 0}:
        return FitReport(trouble="impossible", rules=_excluding(knowledge.base, never))
    try:
        checks = check_draft(knowledge, live, lambda share: run.progress(0.3 + 0.4 * share))
        source = telling_source(live, knowledge)
        return FitReport(
            checks, compare_on_drawn(live, knowledge, source, lambda share: run.progress(0.7 + 0.3 * share))
        )
    except ImpossibleEvidence:
        return FitReport(trouble="impossible", rules=_excluding(knowledge.base, set(knowledge.catalogue.by_variable)))


def _excluding(base: KnowledgeBase, variables: set[str]) -> tuple[int, ...]:
    """Return the positions of the rules that probably make a value of these variables impossible.

    They are those that say 0% or 100%. If none does, the local rules are blamed, and failing those all the rules.
    """
    rules = {
        index: rule
        for index, rule in enumerate(base.rule_set().rules)
        if not rule.disabled and variables.intersection(variables_of(rule.event, rule.given))
    }
    certain = tuple(index for index, rule in rules.items() if rule.high == 0 or rule.low == 1)
    return certain or tuple(index for index, rule in rules.items() if rule.origin == "admin") or tuple(rules)


def _widenings(base: KnowledgeBase, progress: Callable[[float], None]) -> dict[str, list[Move]]:
    """Return the repairs of a conflict, by name. The prior never moves.

    “smallest” widens the rules least. If it moves a local rule, “others” is the least that leaves those alone.
    """
    rule_set = base.rule_set()
    prior = set(range(len(base.prior)))
    local = {index for index, rule in enumerate(rule_set.rules) if rule.origin == "admin"}
    progress(0.3)
    found = {"smallest": _widening(rule_set, prior)}
    progress(0.6)
    if any(index in local for index, *_ends in found["smallest"]):
        found["others"] = _widening(rule_set, prior | local)
    return {name: moves for name, moves in found.items() if moves}


def _effects(base: KnowledgeBase, moves: list[Move]) -> list[Effect]:
    """Return what is left of each local rule after these moves, so that nobody widens one away unawares."""
    rule_set = base.rule_set()
    local = {index for index, *_ends in moves if rule_set.rules[index].origin == "admin"}
    if not local:
        return []
    widened = list(rule_set.rules)
    for index, low, high, disabled in moves:
        widened[index] = replace(widened[index], low=low, high=high, disabled=disabled)
    without = tuple(rule for index, rule in enumerate(widened) if index not in local)
    try:
        kept, dropped = (fit(replace(rule_set, rules=rules)) for rules in (tuple(widened), without))
        asked = {index: (widened[index].event, widened[index].given) for index in sorted(local)}
        return [(index, kept.probability(*query), dropped.probability(*query)) for index, query in asked.items()]
    except (Conflict, ImpossibleEvidence, NotConverged, TooLarge):
        return []


def _widening(rule_set: RuleSet, fixed: Collection[int]) -> list[Move]:
    try:
        widened = smallest_widening(rule_set, fixed)
    except (Conflict, NotConverged):
        return []
    return [(int(index), rule.low, rule.high, rule.disabled) for index, rule in sorted(widened.items())]
