"""Finds the rules that a conflict needs because they alone connect its parts, as each rule of a chain does.

Parts that share no variable cannot conflict with each other, and any subset of consistent rules is consistent too. So
once the largest parts have been tried, the others need no linear program.
"""

from collections.abc import Callable, Iterator

from knowledge.engine.maxent.problem import Numbered
from knowledge.engine.rules import variables_of

_MOST_RULES = 1000
"""Finding the parts takes time with the square of their number."""


def needed_links(rules: Numbered, clash: Callable[[list[int]], bool]) -> list[int]:
    """Return rules whose removal, each by itself, splits the rest into parts that are all consistent.

    `clash` says whether some rules conflict. The search ends at the first part that does.
    """
    if len(rules) > _MOST_RULES:
        return []
    names = {index: variables_of(rule.event, rule.given) for index, rule in rules.items()}
    parts_without = ((index, list(_parts(names, index))) for index in rules)
    splits = {index: parts for index, parts in parts_without if len(parts) > 1}
    agreeing: list[set[int]] = []
    found: list[int] = []
    for index in sorted(splits, key=lambda index: max(map(len, splits[index])), reverse=True):
        for part in splits[index]:
            if not any(part <= known for known in agreeing):
                if clash(sorted(part)):
                    return found
                agreeing.append(part)
        found.append(index)
    return found


def _parts(names: dict[int, tuple[str, ...]], without: int) -> Iterator[set[int]]:
    """Yield the connected sets of rules that remain without one rule. `names` has each rule's variables."""
    holding: dict[str, list[int]] = {}
    for index, own in names.items():
        for name in own if index != without else ():
            holding.setdefault(name, []).append(index)
    while holding:
        part: set[int] = set()
        pending = holding.popitem()[1]
        while pending:
            part.add(index := pending.pop())
            for name in names[index]:
                pending += holding.pop(name, [])
        yield part
