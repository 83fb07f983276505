"""What differs between two knowledge bases, in words."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from knowledge.base.catalogue import Catalogue
from knowledge.base.knowledge_base import KnowledgeBase, filed_under
from knowledge.changes import describe, pathway_words
from knowledge.changes.differential_edits import rules_as_base
from knowledge.changes.parts import Key, is_induced, split
from knowledge.changes.rebanding import on_bands, with_rules_of
from knowledge.clinical.explanation.sentences import origin_label, rule_sentence
from knowledge.engine import Rule
from knowledge.i18n import gettext as _
from knowledge.i18n import gettext_noop
from knowledge.learning.counts import CohortCounts

KINDS = {
    "prior": gettext_noop("Prior"),
    "rule": gettext_noop("Rule"),
    "costs": gettext_noop("Cost matrix"),
    "default_costs": gettext_noop("Default cost matrix"),
    "finding": gettext_noop("Finding"),
    "stage": gettext_noop("Stage"),
    "guard": gettext_noop("Guard"),
    "situation": gettext_noop("Situation"),
    "test": gettext_noop("Test"),
    "workup_action": gettext_noop("The action that names tests"),
    "last_resort": gettext_noop("Last resort"),
    "law": gettext_noop("Law"),
    "law_situation": gettext_noop("Situation of the laws"),
    "must_not_miss": gettext_noop("Must not miss"),
    "differential": gettext_noop("Differential"),
    "disease": gettext_noop("Disease of the differential"),
    "clue": gettext_noop("Finding of the differential"),
    "differential_rule": gettext_noop("Rule of the differential"),
    "setting": gettext_noop("Setting"),
    "default_setting": gettext_noop("Default setting"),
    "evidence_weight": gettext_noop("Weight of the induced evidence"),
    "patient": gettext_noop("Test patient"),
    "checks": gettext_noop("Limits of the checks"),
    "frame": gettext_noop("Outcomes, actions and sections"),
    "counts": gettext_noop("Cohort"),
    "base_rate": gettext_noop("Base rate"),
    "induced": gettext_noop("Cohorts and the rules induced from them"),
}
_WORDED = re.compile(
    r"(name|section|labels|hints|variable|folded|ask_when|report_names|report_parts|contradictions"
    r"|options\.\w+\.(name|labels)|scale\.(edges|minimum|maximum))[.:]"
)
"""Matches those lines of `describe.field_lines` that `describe.finding_lines` already says in better words."""


@dataclass(frozen=True)
class Change:
    """One part that was added, changed or removed, in the reader's language."""

    kind: str
    verb: str
    subject: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    """Like `before`, it holds only the lines that the other side lacks."""
    induced: bool
    """Whether induction made the change. Such changes come by the hundred, so pages fold them away."""


def difference(
    old: KnowledgeBase, new: KnowledgeBase, catalogue_for: Callable[[KnowledgeBase, Rule], Catalogue] | None = None
) -> list[Change]:
    """Return the changes from `old` to `new`, in the order of KINDS.

    For an outdated rule, `catalogue_for` returns an earlier catalogue that still has the labels to word it with.
    """
    moved = on_bands(old, new.catalogue.findings)
    before, after = split(with_rules_of(old, moved)), split(new)
    keys = [key for key in {**after, **before} if before.get(key) != after.get(key)]
    keys.sort(key=lambda key: list(KINDS).index(key.kind))

    def worded_by(key: Key) -> KnowledgeBase:
        """Return the base that words the old side. A rule without an equivalent in the new bands keeps the old ones."""
        return moved if key.kind == "rule" and key in before and not moved.retired_in(before[key]) else old

    # The rules of the differential are worded in its own catalogue, of which each side has one.
    old_rules, new_rules = (cache(partial(rules_as_base, base)) for base in (old, new))

    def change(key: Key) -> Change:
        was, now = before.get(key), after.get(key)
        if key.kind != "differential_rule":
            found = _change(key, worded_by(key), was, new, now)
            base, rule = (new, after[key]) if key in after else (worded_by(key), before[key])
            if key.kind == "rule" and catalogue_for and base.retired_in(rule):
                return replace(found, subject=rule_sentence(catalogue_for(base, rule), rule))
            return found
        as_rule = _change(Key("rule"), old_rules() if was else old, was, new_rules() if now else new, now)
        return replace(as_rule, kind=_(KINDS[key.kind]))

    changes = list(map(change, keys))
    return [*_moved_stages(old, new), *changes]


def _moved_stages(old: KnowledgeBase, new: KnowledgeBase) -> list[Change]:
    """Return a change if stages were added or reordered. They are the only parts whose order affects the advice."""
    shared = {stage.name for stage in old.stages} & {stage.name for stage in new.stages}
    was, now = ([stage.name for stage in base.stages if stage.name in shared] for base in (old, new))
    if was == now and len(now) == len(new.stages):
        return []
    before, after = ((" › ".join(stage.label for stage in base.stages),) for base in (old, new))
    return [Change(_("Stage"), _("changed"), _("The order of the stages"), before, after, induced=False)]


def _change(key: Key, old: KnowledgeBase, was: Any, new: KnowledgeBase, now: Any) -> Change:
    both = was is not None and now is not None
    first, second = (lines(base, key, value, every_field=both) for base, value in ((old, was), (new, now)))
    if both and first == second and key.kind != "rule":
        first, second = (list(describe.field_lines(value)) for value in (was, now))
    subject = subject_of(old, key, was) if now is None else subject_of(new, key, now)
    value = was if now is None else now
    verb = _("changed") if both else _("added") if was is None else _("removed")
    switched = key.kind == "rule" and both and was.disabled != now.disabled
    if key.kind == "rule":
        # The sentence is the subject already.
        first, second = first[1:], second[1:]
        if switched and (was.low, was.high) == (now.low, now.high):
            verb = _("disabled") if now.disabled else _("enabled")
            first, second = ([line for line in side if line != _("Disabled")] for side in (first, second))
    return Change(
        kind=origin_label(value) if key.kind == "rule" else _(KINDS[key.kind]),
        verb=verb,
        subject=subject,
        before=tuple(line for line in first if line not in second),
        after=tuple(line for line in second if line not in first),
        induced=is_induced(key, value) and key.kind != "counts" and not switched,
    )


def subject_of(base: KnowledgeBase, key: Key, value: Any) -> str:
    """Return the words by which a reader knows this part, such as its label or a rule's sentence."""
    match key.kind:
        case "rule":
            return rule_sentence(base.catalogue, value)
        case "costs" | "finding" | "patient" | "situation" | "test" | "must_not_miss" | "setting":
            return str(value.label)
        case "stage" | "law" | "law_situation" | "disease":
            return str(value.label)
        case "differential_rule":
            return rule_sentence(base.differential.catalogue_in(base.catalogue), value)
        case "differential":
            return _("Who gets a list")
        case "clue":
            return base.catalogue.finding(key.name).label
        case "guard":
            return str(value.text)
        case "base_rate" if key.name in base.catalogue.by_variable:
            return base.catalogue.by_variable[key.name].label
    return key.name


def lines(base: KnowledgeBase, key: Key, value: Any, *, every_field: bool = False) -> list[str]:
    """Return the facts about one part. `every_field` adds the minor ones, which a comparison of two sides needs."""
    catalogue = base.catalogue
    if value is None:
        return []
    match key.kind:
        case "prior":
            return list(describe.prior_lines(replace(base, prior=value)))
        case "rule":
            odd = [value.origin] if value.origin != filed_under(value) else []
            return [*describe.rule_lines(catalogue, value), *odd]
        case "costs":
            return list(describe.costs_lines(base, value))
        case "default_costs":
            return [base.cost_matrices[value].label]
        case "finding":
            rest = [line for line in describe.field_lines(value) if every_field and not _WORDED.match(line)]
            return [*describe.finding_lines(catalogue, value), *rest]
        case "guard":
            stage = describe.fact(_("Stage"), pathway_words.stage_of(base, value).label)
            facts = [stage, *([_("Its stage is not confirmed")] if value.unconfirmed else [])]
            return [*facts, *pathway_words.guard_lines(base, value), *(value.texts.values() if every_field else ())]
        case "workup_action" | "last_resort":
            return [catalogue.action(value).label]
        case "patient":
            found = (*describe.patient_findings(catalogue, value), *describe.patient_demands(base, value))
            return [*found, *(value.labels.values() if every_field else ())]
        case "differential_rule":
            return list(describe.rule_lines(base.differential.catalogue_in(catalogue), value))
        case "clue":
            return [describe.usual_shares(catalogue, value)]
        case "differential":
            return list(pathway_words.criteria_lines(base, value))
        case "stage" | "situation" | "test" | "must_not_miss" | "disease" | "law" | "law_situation":
            fields = ("labels", "texts", "checks", "descriptions") if every_field else ()
            texts = (text for field in fields for text in getattr(value, field, {}).values())
            return [*_pathway_lines(base, key.kind, value), *texts]
        case "setting":
            return [
                base.prior_for(value.name).label,
                _("It keeps its share when the prior changes.") if value.prevalence else _("It follows the prior."),
                *filter(None, [value.source]),
                *(value.labels.values() if every_field else ()),
            ]
        case "default_setting":
            return [base.prior_for(value).label]
        case "frame" if key.name in ("actions", "sections"):
            order = ", ".join(each.label for each in value)
            return [order, *describe.field_lines(value)]
        case "counts":
            return list(describe.cohort_lines(catalogue, CohortCounts.from_json(value), every_field=every_field))
        case "base_rate":
            return [", ".join(f"{state}: {describe.share(rate)}" for state, rate in zip(*value, strict=True))]
    return list(describe.field_lines(value))


def _pathway_lines(base: KnowledgeBase, kind: str, part: Any) -> Iterable[str]:
    match kind:
        case "stage":
            return pathway_words.stage_lines(base, part)
        case "test":
            surcharges = (pathway_words.surcharge_words(base, each) for each in part.surcharges)
            return [*pathway_words.test_lines(base, part), *surcharges]
        case "law":
            return pathway_words.law_lines(base, part)
    return pathway_words.criteria_lines(base, part, base.laws.situations if kind == "law_situation" else None)
