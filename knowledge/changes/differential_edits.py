"""Changes to the differential. Its rules are changed by `rule_edits`, like any others."""

from dataclasses import replace

from knowledge.base.check_limits import CheckLimits
from knowledge.base.costs import CostMatrix
from knowledge.base.differential import Clue, Differential, Disease
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes.edits import put, without
from knowledge.errors import InputError
from knowledge.i18n import gettext as _


def rules_as_base(base: KnowledgeBase) -> KnowledgeBase:
    """Return a base whose outcomes are the diseases and whose rules are theirs. It is for editing, and never fitted."""
    catalogue = base.differential.catalogue_in(base.catalogue)
    outcomes = catalogue.outcome_names
    free = CostMatrix("none", {action: dict.fromkeys(outcomes, 0.0) for action in catalogue.action_names})
    prior = dict.fromkeys(outcomes, 1 / len(outcomes))
    return KnowledgeBase(catalogue, prior, {}, base.differential.rules, {free.name: free}, free.name, CheckLimits(0.5))


def with_rules_from(base: KnowledgeBase, edited: KnowledgeBase) -> KnowledgeBase:
    """Return `base` with the differential's rules taken from `edited`, a changed copy of `rules_as_base(base)`."""
    return replace(base, differential=replace(base.differential, rules=edited.rules))


def put_disease(base: KnowledgeBase, disease: Disease) -> KnowledgeBase:
    return replace(base, differential=replace(base.differential, diseases=put(base.differential.diseases, disease)))


def delete_disease(base: KnowledgeBase, name: str) -> KnowledgeBase:
    """Return the base without this disease and without its rules."""
    return _fitted(base, replace(base.differential, diseases=without(base.differential.diseases, name)))


def put_clue(base: KnowledgeBase, clue: Clue) -> KnowledgeBase:
    changed = replace(base.differential, clues=put(base.differential.clues, clue))
    clue.variable_in(base.catalogue)
    if lost := len(changed.rules) - len(_fitted(base, changed).differential.rules):
        message = _("Rules that speak of a band that would be gone: %(count)d. Delete them first, or keep its edges.")
        raise InputError(message % {"count": lost})
    return replace(base, differential=changed)


def delete_clue(base: KnowledgeBase, name: str) -> KnowledgeBase:
    """Return the base without this clue and without its rules. The finding itself stays."""
    return _fitted(base, replace(base.differential, clues=without(base.differential.clues, name)))


def _fitted(base: KnowledgeBase, differential: Differential) -> KnowledgeBase:
    """Return the base with this differential, less whatever in it refers to something that is gone."""
    return replace(base, differential=differential.fitted_to(base.catalogue, [each.name for each in base.situations]))
