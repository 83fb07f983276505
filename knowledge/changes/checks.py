"""What a draft is held to before it is published."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from knowledge import i18n
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.changes.inherited import inherited_checks, newly_breaking
from knowledge.changes.quantities import outcomes_of
from knowledge.clinical.checks.clinical_sense import Check, patient_checks, sense_checks
from knowledge.clinical.checks.law_search import search_draft
from knowledge.clinical.checks.pathway_checks import law_check, stage_checks
from knowledge.engine import variables_of
from knowledge.i18n import LANGUAGES, pick
from knowledge.i18n import gettext as _


@dataclass(frozen=True)
class StoredCheck:
    """A check's result, worded in every language, since its reader need not be the admin who queued the fit."""

    name: str
    passed: bool
    text: dict[str, str]
    detail: dict[str, str]
    inherited: bool = False
    """It is broken in the same way in the version that the draft builds on."""

    def read(self) -> Check:
        return Check(self.name, pick(self.text), self.passed, pick(self.detail))


def check_draft(knowledge: Knowledge, earlier: Knowledge, progress: Callable[[float], None]) -> tuple[StoredCheck, ...]:
    """Return the result of every check and law.

    `earlier` is the version that the draft builds on. Whatever the draft breaks is tried on that version too, to tell
    whether the fault is inherited.
    """
    laws, inherited = [], set[str]()
    for found in search_draft(knowledge, progress):
        new = newly_breaking(found, earlier) if found.count else None
        if found.count and new is None:
            inherited.add(law_check(found).name)
        laws.append(replace(found, smallest=new or found.smallest))
        progress(1)
    of_laws, others = {}, {}
    for language in LANGUAGES:
        with i18n.override(language):
            of_laws[language], others[language] = list(map(law_check, laws)), _all_but_the_laws(knowledge, knowledge)
    # Some faults are compared by their words, so both sides must be in one language.
    common = LANGUAGES[0]
    if not all(check.passed for check in others[common]):
        with i18n.override(common):
            inherited |= inherited_checks(others[common], _all_but_the_laws(earlier, knowledge))
    stored: dict[str, StoredCheck] = {}
    for language in LANGUAGES:
        for check in (*of_laws[language], *others[language]):
            each = stored.setdefault(check.name, StoredCheck(check.name, check.passed, {}, {}, check.name in inherited))
            each.text[language], each.detail[language] = check.text, check.detail
    return tuple(stored.values())


def _all_but_the_laws(knowledge: Knowledge, on_patients_of: Knowledge) -> list[Check]:
    """Return the other checks of `knowledge`. Those that need patients draw them from `on_patients_of`."""
    return [
        _nothing_outdated(knowledge.base),
        _no_gaps(knowledge.base),
        _groups_divide(knowledge.base),
        *stage_checks(knowledge),
        *sense_checks(knowledge, on_patients_of),
        *patient_checks(knowledge),
    ]


def _nothing_outdated(base: KnowledgeBase) -> Check:
    faults = {(rule.event, rule.given): 1.0 for rule in base.outdated_rules if not rule.disabled}
    count = sum(not rule.disabled for rule in base.outdated_rules)
    detail = _("Rules that are left out of the model: %(count)d.") % {"count": count} if count else ""
    return Check(
        "nothing_outdated", _("No rule speaks of bands, options or findings that are gone."), not count, detail, faults
    )


def _no_gaps(base: KnowledgeBase) -> Check:
    """Check that a finding with rules has one for every outcome.

    For an outcome without one the fit assumes the base rate, and the contrast with the others would pass for evidence.
    """
    catalogue = base.catalogue
    covered: dict[str, set[str]] = {}
    outcomes_given = cache(partial(outcomes_of, catalogue))
    for rule in base.rules:
        if not rule.disabled and not base.retired_in(rule):
            # A rule on P(outcome | finding) leaves no outcome open: the prior settles the rest.
            reverse = catalogue.outcome_variable in variables_of(rule.event)
            for variable in variables_of(rule.event, rule.given if reverse else None):
                outcomes = catalogue.outcome_names if reverse else outcomes_given(rule.given)
                covered.setdefault(variable, set()).update(outcomes)
    gaps = [
        _("“%(finding)s” has none for: %(outcomes)s.") % {"finding": finding.label, "outcomes": ", ".join(missing)}
        for variable, finding in catalogue.by_variable.items()
        if variable in covered and (missing := [o.label for o in catalogue.outcomes if o.name not in covered[variable]])
    ]
    return Check(
        "no_gaps",
        _("A finding that has rules has one for every outcome."),
        not gaps,
        " ".join(gaps),
        dict.fromkeys(gaps, 1),
    )


def _groups_divide(base: KnowledgeBase) -> Check:
    """Check that each group of outcomes lies wholly inside or outside the target, and that one holds all outside it.

    A case that is recorded only by its group would otherwise exclude an outcome, or count on both sides.
    """
    catalogue = base.catalogue
    masks = [catalogue.outcome_mask(name) for name in catalogue.groups]
    sides = [mask for mask in masks if not (mask & catalogue.ill).any()]
    mixed = any(not mask.any() or ((mask & catalogue.ill).any() and (mask & ~catalogue.ill).any()) for mask in masks)
    whole = not sides or any((mask == ~catalogue.ill).all() for mask in sides)
    text = _("No group of outcomes is empty or mixes the ill with the others, and one holds all the others.")
    return Check("groups", text, whole and not mixed, "")
