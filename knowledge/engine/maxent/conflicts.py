"""Narrows rules that cannot hold together down to a minimal set."""

from collections.abc import Callable

from knowledge.engine.errors import Conflict
from knowledge.engine.evidence import Vocabulary
from knowledge.engine.maxent.certainties import indispensable
from knowledge.engine.maxent.cone import Cone, Support
from knowledge.engine.maxent.links import needed_links
from knowledge.engine.maxent.problem import Numbered, compile_part
from knowledge.i18n import gettext as _

_FEW_RULES = 8
"""Up to so many rules are narrowed down by halving alone."""


def support_of(vocabulary: Vocabulary, rules: Numbered) -> Support:
    return Cone(compile_part(vocabulary, rules)).support()


def minimal_conflict(
    vocabulary: Vocabulary, rules: Numbered, support: Support, report: Callable[[float], None] = lambda share: None
) -> Conflict:
    """Return the error that names a minimal set of conflicting rules.

    `support` is that of all the rules, which must conflict. `report` is called with the share of the rules that are
    decided.
    """
    decided = 0

    def decide(count: int) -> None:
        nonlocal decided
        decided += count
        report(decided / (len(suspects) + 1))

    def clash(indices: list[int]) -> bool:
        return bool(indices) and len(support_of(vocabulary, {i: rules[i] for i in indices}).stranded) > 0

    def needed(kept: list[int], candidates: list[int], grown: bool) -> list[int]:
        """The candidates without which `kept` would not clash, found by halving (Junker's QuickXplain)."""
        if not candidates or (grown and clash(kept)):
            decide(len(candidates))
            return []
        if len(candidates) == 1:
            decide(1)
            return candidates
        first, second = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
        of_second = needed(kept + first, second, True)
        return needed(kept + of_second, first, bool(of_second)) + of_second

    # The stranded rule comes last, so that rules which conflict without it are named in preference.
    suspects = list(dict.fromkeys([*sorted(support.used.tolist()), int(support.stranded.min())]))
    if not clash(suspects):
        suspects = list(rules)
    # Halving takes two linear programs for each rule of the conflict, which is too many for a long chain.
    part = {index: rules[index] for index in suspects}
    sure = indispensable(vocabulary, part) if len(part) > _FEW_RULES else []
    if len(part) - len(sure) > _FEW_RULES:
        sure = sorted({*sure, *needed_links(part, clash)})
    decide(len(sure))
    indices = sorted(sure + needed(sure, [index for index in suspects if index not in sure], bool(sure)))
    found = {index: rules[index] for index in indices}
    if support_of(vocabulary, found).possible.any():
        reason = _("These rules conflict: they can hold only if the condition of one of them is impossible.")
    else:
        reason = _("These rules conflict: no distribution obeys them all.")
    return Conflict(reason, list(found.values()), indices)
