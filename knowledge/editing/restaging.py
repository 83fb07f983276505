"""Making knowledge from before there were stages ready to be merged with knowledge that has them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from knowledge.appendicitis.staging import in_shipped_stages
from knowledge.base.criteria import Criteria
from knowledge.base.guards import Guard
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.changes.edits import name_for
from knowledge.changes.parts import Key, Parts, of_kind

C = TypeVar("C", bound=Criteria)


def restaged(ancestor: KnowledgeBase, site: KnowledgeBase, newer: KnowledgeBase) -> tuple[KnowledgeBase, KnowledgeBase]:
    """Return the ancestor and the site in stages. Each guard that the site wrote or changed awaits confirmation."""
    # The one law that older formats are read with follows from their checks, and is no change of the site's.
    if len(site.laws.laws) == 1 and [law.name for law in ancestor.laws.laws] == [site.laws.laws[0].name]:
        ancestor = replace(ancestor, laws=site.laws.fitted_to(ancestor.catalogue))
    ancestor, site = in_shipped_stages(ancestor), in_shipped_stages(_with_free_names(ancestor, site, newer))
    was, now = ({guard.name: guard for guard in base.guards} for base in (ancestor, newer))
    own = {guard.name: guard for guard in site.guards if guard != was.get(guard.name)}
    # The site's conditions with the effects of a guard that was rewritten for the stages would make one that nobody
    # meant. Without an ancestor, the two collide as wholes.
    rewritten = {
        name
        for name in own.keys() & was.keys() & now.keys()
        if not (_acts_alike(own[name], was[name]) or _acts_alike(now[name], was[name]))
    }
    return (
        replace(ancestor, guards=tuple(guard for guard in ancestor.guards if guard.name not in rewritten)),
        replace(site, guards=tuple(replace(guard, unconfirmed=guard.name in own) for guard in site.guards)),
    )


def _acts_alike(one: Guard, other: Guard) -> bool:
    return replace(one, texts=other.texts) == other


def _with_free_names(ancestor: KnowledgeBase, site: KnowledgeBase, newer: KnowledgeBase) -> KnowledgeBase:
    """Return the site's base, with each of its own guards and situations renamed if `newer` adds one of that name.

    The merge would otherwise let the site's take the place of the shipped one.
    """

    def new_names(field: str) -> dict[str, str]:
        old, own, shipped = ({each.name for each in getattr(base, field)} for base in (ancestor, site, newer))
        return {name: name_for(f"own {name}", own | shipped, "own") for name in (own - old) & shipped}

    guards, situations = new_names("guards"), new_names("situations")
    tests = (
        replace(test, surcharges=tuple(_renamed(each, situations) for each in test.surcharges)) for test in site.tests
    )
    return replace(
        site,
        guards=tuple(_renamed(g, situations, name=guards.get(g.name, g.name)) for g in site.guards),
        situations=tuple(_renamed(s, situations, name=situations.get(s.name, s.name)) for s in site.situations),
        tests=tuple(_renamed(test, situations) for test in tests),
        must_not_miss=tuple(_renamed(entry, situations) for entry in site.must_not_miss),
    )


def _renamed(criteria: C, situations: Mapping[str, str], **fields: Any) -> C:
    for field in ("when", "any_when", "unless"):
        fields[field] = tuple(situations.get(name, name) for name in getattr(criteria, field))
    return replace(criteria, **fields)


def with_ranks(parts: Parts) -> Parts:
    """Return the parts with the advice of the unconfirmed guards added to each stage's precedence, at its end.

    In a format without stages the earlier of two guards wins, and this keeps that order.
    """
    ranked, guards = dict(parts), [guard for guard in of_kind(parts, "guard").values() if guard.unconfirmed]
    for name, stage in of_kind(parts, "stage").items():
        unranked = dict.fromkeys(
            advice
            for guard in guards
            if guard.stage == name and guard.advises
            for advice in (*(guard.tests or [guard.advises]), guard.otherwise)
            if advice and advice not in stage.precedence
        )
        if len(unranked) > 1:
            ranked[Key("stage", name)] = replace(stage, precedence=(*stage.precedence, *unranked))
    return ranked
