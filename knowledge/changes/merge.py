"""A three-way merge of knowledge bases: the changes of two sides to one common ancestor.

In the helpers, `old`, `mine` and `other` are the ancestor's value, ours and theirs.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

from knowledge.base.catalogue import Finding
from knowledge.base.criteria import Criteria
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.validation import InvalidKnowledge
from knowledge.changes.parts import NAMED, OF_DIFFERENTIAL, OF_LAWS, Key, Parts, assemble, is_induced, of_kind, split
from knowledge.changes.rebanding import on_bands, with_rules_of
from knowledge.changes.reconcile import with_what_is_named, with_whole_matrices

INDUCED = Key("induced")
"""One key for the induced rules, base rates and counts together, since parts of two inductions do not fit."""
BY_FIELD = ("costs", "finding", "frame", "checks", *NAMED, *OF_LAWS, *OF_DIFFERENTIAL)
"""The kinds of parts in which two sides can change different fields without a collision."""
TOGETHER = (
    tuple(field.name for field in fields(Criteria)),
    ("advises", "tests", "otherwise"),
    ("discounts", "doubt"),
    ("risk_from", "risk_below"),
    ("low", "high"),
    ("factor", "divisor", "offset"),
)
"""Fields that are merged as one: the conditions of one side with those of the other could apply to fewer patients
than either, and parts of two plans, intervals or conversions make one that nobody stated."""


@dataclass(frozen=True)
class Merge:
    parts: Parts
    collisions: tuple[Key, ...]
    """What both sides changed, each in its own way."""
    adapt: bool
    """Whether to induce again, because one side's induced rules meet stated rules that they did not allow for."""

    @property
    def base(self) -> KnowledgeBase:
        return assemble(with_whole_matrices(self.parts))


def merge(ancestor: KnowledgeBase, ours: KnowledgeBase, theirs: KnowledgeBase, yielded: Collection[Key] = ()) -> Merge:
    """Return the parts with the changes of both sides. Where they collide ours wins, unless the key is in `yielded`."""
    our_bands, their_bands = _new_bands(ancestor, ours, theirs), _new_bands(ancestor, theirs, ours)
    bands = [*our_bands, *their_bands]
    old, mine, other = (split(with_rules_of(side, on_bands(side, bands))) for side in (ancestor, ours, theirs))
    # Induced rules follow from the counts and the stated rules, so nobody has to choose between two versions of one.
    induced_collide = bool(ours.counts and theirs.counts) and _induced_collide(old, mine, other)
    both_induced = _induced_again(old, mine) and _induced_again(old, other) and _induced(mine) != _induced(other)
    induced_as_a_whole = induced_collide or both_induced
    # Stated rules can be adapted to; different patients behind the counts are for the admin to choose between.
    old_counts, our_counts, their_counts = (of_kind(side, "counts") for side in (old, mine, other))
    counts, counts_collide = _three_way(old_counts, our_counts, their_counts, take_theirs=INDUCED in yielded)
    keep_our_induced = counts == our_counts and not (counts_collide and INDUCED in yielded)
    if our_counts == their_counts and their_bands and not our_bands:
        keep_our_induced = False
    collisions = [INDUCED] if induced_as_a_whole and counts_collide else []
    parts = {}
    order = _order(old, mine, other)
    for key in order:
        values = [side.get(key) for side in (old, mine, other)]
        bare = [_enabled(value) if value and key.kind == "rule" else value for value in values]
        if induced_as_a_whole and is_induced(key, values[1] or values[2] or values[0]):
            value, collides = bare[1 if keep_our_induced else 2], False
        elif key.kind in BY_FIELD:
            value, collides = _by_field(*values, take_theirs=key in yielded)
        else:
            value, collides = (_by_field if key.kind == "rule" else _three_way)(*bare, take_theirs=key in yielded)
        if collides:
            collisions.append(key)
        if value is not None:
            parts[key] = _switched(value, values) if key.kind == "rule" else value
    parts = with_what_is_named(parts, {key: mine.get(key, other.get(key)) for key in order})
    adapt = (induced_collide and not counts_collide) or _needs_adapting(old, mine, other)
    return Merge(parts, tuple(collisions), adapt)


def _new_bands(ancestor: KnowledgeBase, side: KnowledgeBase, other: KnowledgeBase) -> list[Finding]:
    """Return the measurements whose bands `side` has changed and `other` has not."""
    old, theirs = ({each.name: each.states for each in base.catalogue.findings} for base in (ancestor, other))
    return [f for f in side.catalogue.findings if f.scale and f.states != old.get(f.name) == theirs.get(f.name)]


def _induced_collide(old: Parts, mine: Parts, other: Parts) -> bool:
    """Return whether both sides changed the same induced part, each in its own way."""
    sides = [
        {key: _enabled(value) if key.kind == "rule" else value for key, value in _induced(side).items()}
        for side in (old, mine, other)
    ]
    return any(_three_way(*(side.get(key) for side in sides))[1] for key in sides[1] | sides[2])


def _three_way(old: Any, mine: Any, other: Any, *, take_theirs: bool = False) -> tuple[Any, bool]:
    """Return the merged value, and whether both sides changed it differently. Then `take_theirs` decides."""
    if mine == old:
        return other, False
    if other in (old, mine):
        return mine, False
    return (other if take_theirs else mine), True


def _by_field(old: Any, mine: Any, other: Any, *, take_theirs: bool) -> tuple[Any, bool]:
    """Do as `_three_way`, but let only a field or cell collide that both sides changed.

    The items of a tuple are matched by name. If the merged fields make an invalid whole, the wholes collide.
    """
    whole, collides = _three_way(old, mine, other, take_theirs=take_theirs)
    sides = [_fields_of(side) for side in (old, mine, other)]
    if not collides or None in sides:
        return whole, collides
    tables = [side or {} for side in sides]
    merged = {
        name: _by_field(*(table.get(name) for table in tables), take_theirs=take_theirs)
        for name in tables[2] | tables[1]
    }
    for unit in TOGETHER if is_dataclass(mine) else ():
        if merged.keys() >= set(unit):
            chosen, clash = _three_way(*([table[name] for name in unit] for table in tables), take_theirs=take_theirs)
            merged |= {name: (value, clash) for name, value in zip(unit, chosen, strict=True)}
    values = {name: value for name, (value, _clash) in merged.items()}
    collides = any(clash for _value, clash in merged.values())
    kept = {name: value for name, value in values.items() if value is not None}
    try:
        if isinstance(mine, Mapping | tuple):
            return (tuple(kept.values()) if isinstance(mine, tuple) else kept), collides
        return replace(mine, **values), collides
    except InvalidKnowledge:
        return whole, True


def _fields_of(value: Any) -> dict[str, Any] | None:
    """Return the value's fields, entries or named items by name, or None if it cannot be taken apart."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple) and all(hasattr(item, "name") for item in value):
        return {item.name: item for item in value}
    return {field.name: getattr(value, field.name) for field in fields(value)} if is_dataclass(value) else None


def _switched(rule: Any, sides: list[Any]) -> Any:
    """Return the rule, disabled if the merge of that flag says so.

    Disabling a rule is a change of its own, which survives a new interval from the other side.
    """
    old = bool(sides[0] and sides[0].disabled)
    mine, other = (side.disabled if side else old for side in sides[1:])
    return replace(rule, disabled=True) if _three_way(old, mine, other)[0] else rule


def _enabled(rule: Any) -> Any:
    return replace(rule, disabled=False) if rule.disabled else rule


def _induced(parts: Parts) -> Parts:
    return {key: value for key, value in parts.items() if is_induced(key, value)}


def _induced_again(old: Parts, new: Parts) -> bool:
    """Return whether an induction led from `old` to `new`. Unlike an edit by hand, it changes counts or base rates."""
    rates = of_kind(old, "base_rate")
    moved = any(rates.get(variable, rate) != rate for variable, rate in of_kind(new, "base_rate").items())
    return moved or of_kind(old, "counts") != of_kind(new, "counts")


def _needs_adapting(old: Parts, mine: Parts, other: Parts) -> bool:
    """Return whether one side was induced again while the other changed its stated rules."""

    def stated(parts: Parts) -> Parts:
        return {key: value for key, value in parts.items() if key.kind == "rule" and value.origin != "induced"}

    return any(
        _induced_again(old, one) and stated(two) not in (stated(old), stated(one))
        for one, two in ((mine, other), (other, mine))
    )


def _order(old: Parts, mine: Parts, other: Parts) -> list[Key]:
    """Return all keys in their merged order.

    Each kind is ordered separately, so that moving a finding does not undo the other side's order of the stages.
    """
    kinds = dict.fromkeys(key.kind for key in mine | other)
    return [
        Key(kind, name) for kind in kinds for name in _order_of(*(of_kind(side, kind) for side in (old, mine, other)))
    ]


def _order_of(old: Collection[str], mine: Collection[str], other: Collection[str]) -> list[str]:
    """Return the names in their side's order, unless our side rearranged them.

    A name that only the second side has comes after the one that it followed there.
    """
    rearranged = [name for name in mine if name in old] != [name for name in old if name in mine]
    first, second = (mine, other) if rearranged else (other, mine)
    followers: dict[str | None, list[str]] = {name: [] for name in (None, *first)}
    anchor = None
    for name in second:
        if name in first:
            anchor = name
        else:
            followers[anchor].append(name)
    return [name for lead, rest in followers.items() for name in (lead, *rest) if name is not None]
