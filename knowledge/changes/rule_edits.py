"""Changes to the rules of a knowledge base."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from knowledge.base.knowledge_base import KnowledgeBase, filed_under
from knowledge.changes.quantities import rivals, same_event
from knowledge.engine import Formula, Query, Rule, write_query
from knowledge.errors import InputError
from knowledge.i18n import gettext as _

MAX_RULES = 5000

Move = tuple[int, float, float, bool]
"""A rule's position in the fitted rule set, its new ends, and whether it has to be disabled."""


def keyed(rules: Iterable[Rule]) -> dict[str, Rule]:
    """Return the rules by key.

    A key is a hash of the rule's origin, event and condition. It stays the same when the interval or other rules
    change, so URLs and merges can use it.
    """
    seen: Counter[str] = Counter()
    found = {}
    for rule in rules:
        name = f"{filed_under(rule)} {_quantity(rule.event, rule.given)}"
        seen[name] += 1
        found[hashlib.sha256(f"{name} {seen[name]}".encode()).hexdigest()[:16]] = rule
    return found


@lru_cache(maxsize=2 * MAX_RULES)
def _quantity(event: Formula, given: Formula | None) -> str:
    return write_query(Query(event, given))


def can_adapt(base: KnowledgeBase) -> bool:
    """Return whether the rules can be induced again from the stored counts.

    They cannot while an induced rule is outdated, since it would vanish without having been recounted.
    """
    return bool(base.counts) and not any(rule.origin == "induced" for rule in base.outdated_rules)


def require_few_enough(rules: Sequence[Rule]) -> None:
    if len(rules) > MAX_RULES:
        raise InputError(_("A knowledge base can have at most %(limit)d rules.") % {"limit": MAX_RULES})


def put_rules(base: KnowledgeBase, new: Sequence[Rule], *, instead_of: str | None, replacing: bool) -> KnowledgeBase:
    """Return the base with the `new` rules as local ones, in place of the rule with the key `instead_of`, if any.

    With `replacing`, other rules on the same probability are disabled. Induced ones are spared if they can be induced
    again, which the caller then has to arrange.
    """
    rules = keyed(base.rules)
    old = rules.get(instead_of or "")
    off = bool(old and old.disabled)
    replacing = replacing and not off
    local = [replace(rule, origin="admin", disabled=rule.disabled or off) for rule in new]
    beaten = {rival for rule in local for rival in rivals(base, rule)} if replacing else set()
    if can_adapt(base):
        beaten = {rule for rule in beaten if rule.origin != "induced"}
    result: list[Rule] = []
    for key, rule in rules.items():
        if key != instead_of:
            result.append(replace(rule, disabled=True) if rule in beaten else rule)
        elif filed_under(rule) == "admin":
            result += local
        elif not base.retired_in(rule) and not (replacing and rule.origin == "induced" and can_adapt(base)):
            # Kept, so that neither a recount nor an upgrade brings it back into force.
            result.append(replace(rule, disabled=True))
    if old is None or filed_under(old) != "admin":
        result += local
    require_few_enough(result)
    return replace(base, rules=tuple(result))


def switch_rule(base: KnowledgeBase, key: str, *, disabled: bool) -> KnowledgeBase:
    rules = keyed(base.rules)
    return replace(base, rules=tuple(replace(r, disabled=disabled) if k == key else r for k, r in rules.items()))


def delete_rule(base: KnowledgeBase, key: str) -> KnowledgeBase:
    return replace(base, rules=tuple(rule for name, rule in keyed(base.rules).items() if name != key))


def shaped_the_induced(base: KnowledgeBase, rule: Rule) -> bool:
    """Return whether the induced rules were made around this local rule, and so would still echo it once it is gone."""
    return filed_under(rule) == "admin" and not rule.disabled and not base.retired_in(rule) and can_adapt(base)


def displaces_the_induced(base: KnowledgeBase, rule: Rule) -> bool:
    """Return whether induced rules have filled the place of this literature rule or estimate while it was disabled."""
    if filed_under(rule) not in ("literature", "estimate") or base.retired_in(rule) or not can_adapt(base):
        return False
    return any(rival.origin == "induced" for rival in rivals(base, rule))


def stands_beside_the_induced(base: KnowledgeBase, rule: Rule) -> bool:
    """Return whether an induced rule has exactly this rule's event and condition.

    Induction writes none where a rule is stated, so the admin must have added this one with “Keep them”.
    """
    return any(
        rival.origin == "induced" and rival.given == rule.given and same_event(base.catalogue, rival, rule)
        for rival in rivals(base, rule)
    )


def has_disabled_rivals(base: KnowledgeBase, rule: Rule) -> bool:
    disabled = tuple(replace(other, disabled=False) for other in base.rules if other.disabled)
    return bool(rivals(replace(base, rules=disabled), rule))


def delete_outdated(base: KnowledgeBase) -> KnowledgeBase:
    return replace(base, rules=tuple(rule for rule in base.rules if not base.retired_in(rule)))


def fitted_keys(base: KnowledgeBase) -> Mapping[int, str]:
    """Return the key of the rule at each position of `base.rule_set()`. The prior's rules come first and have none."""
    keys = (key for key, rule in keyed(base.rules).items() if not base.retired_in(rule))
    return dict(enumerate(keys, start=len(base.prior)))


def widen(base: KnowledgeBase, moves: Iterable[Move]) -> KnowledgeBase:
    """Return the base with these moves made.

    A widened literature rule or estimate is disabled and copied as a local one, since its source gives other figures.
    """
    rules, keys = keyed(base.rules), fitted_keys(base)
    added = []
    for index, low, high, disabled in moves:
        rule = rules[keys[index]]
        if disabled or filed_under(rule) in ("admin", "induced"):
            rules[keys[index]] = replace(rule, low=low, high=high, disabled=disabled)
        else:
            rules[keys[index]] = replace(rule, disabled=True)
            source = _("Widened to resolve a conflict, from: %(source)s") % {"source": rule.source}
            added.append(replace(rule, low=low, high=high, origin="admin", source=source))
    return replace(base, rules=(*rules.values(), *added))
