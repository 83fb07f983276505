"""Which rules a conflict needs because they alone link its parts, as each rule of a chain does.

Parts that share no variable cannot clash with each other, and whatever lies within rules that agree agrees too. So
once the largest parts have been tried, the others need no linear program.
"""

from collections.abc import Callable, Iterator

from knowledge.engine.maxent.problem import Numbered
from knowledge.engine.rules import variables_of

_MOST_RULES = 1000
"""Finding the parts takes time with the square of their number."""


def needed_links(rules: Numbered, clash: Callable[[list[int]], bool]) -> list[int]:
    """Rules without any one of which the rest fall into parts that agree. It ends at the first part that clashes."""
    if len(rules) > _MOST_RULES:
        return []
    names = {index: variables_of(rule.event, rule.given) for index, rule in rules.items()}
    splits = {index: parts for index in rules if len(parts := list(_parts(names, index))) > 1}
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
