"""Which situations, guards, tests and must-not-miss entries a signature meets."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from knowledge.base.criteria import Criteria
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.clinical.pathway.signatures import Signatures

CACHED = 50_000

T = TypeVar("T", bound=Criteria)


class Met(NamedTuple):
    """The bits of a signature's conditions, and above them one for each of the knowledge's criteria."""

    surely: int
    possibly: int
    """With those that only some values of a range would meet."""


Masks = tuple[int, int, int, int]
"""One criterion's own bit, and the bits of which every one must be set, none may be, and some must be."""


def with_criteria(masks: Iterable[Masks], surely: int, possibly: int) -> Met:
    """Add the criteria's bits to those of the conditions. An exception that may apply keeps one from holding surely."""
    for bit, every, none, some in masks:
        if possibly & every == every and not surely & none and (not some or possibly & some):
            if surely & every == every and not possibly & none and (not some or surely & some):
                surely |= bit
            possibly |= bit
    return Met(surely, possibly)


class Matcher:
    def __init__(self, base: KnowledgeBase, signatures: Signatures) -> None:
        self._signatures, self._situations = signatures, {each.name: each for each in base.situations}
        self._conditions = (1 << signatures.width) - 1
        self._bit = {id(user): 1 << place for place, user in enumerate(base.criteria, signatures.width)}
        self.masks = [self._masks_of(user) for user in base.criteria]
        """Situations first, each after those that it builds on."""
        self._inputs: dict[int, int] = {}
        for bit, *parts in self.masks:
            direct = parts[0] | parts[1] | parts[2]
            self._inputs[bit] = direct
            for other in (self._bit[id(each)] for each in base.situations):
                self._inputs[bit] |= self._inputs[other] if direct & other else 0
        self.met = lru_cache(CACHED)(self._of_signature)

    def bits_of(self, users: Iterable[Criteria]) -> int:
        return sum({self._bit[id(user)] for user in users})

    def inputs_of(self, user: Criteria) -> int:
        """Return the bits of every condition and situation that it depends on, however indirectly."""
        return self._inputs[self._bit[id(user)]]

    def holding(self, users: Sequence[T], bits: int) -> tuple[T, ...]:
        """Return those whose bit is set. `users` is all the guards, all the tests or another run of the criteria."""
        if not users:
            return ()
        found, bits = [], bits >> self._bit[id(users[0])].bit_length() - 1 & (1 << len(users)) - 1
        while bits:
            lowest = bits & -bits
            found.append(users[lowest.bit_length() - 1])
            bits ^= lowest
        return tuple(found)

    def _of_signature(self, signature: int) -> Met:
        surely = signature & self._conditions
        return with_criteria(self.masks, surely, surely | signature >> self._signatures.width)

    def _masks_of(self, criteria: Criteria) -> Masks:
        when, any_when, unless = (
            self.bits_of(self._situations[name] for name in names)
            for names in (criteria.when, criteria.any_when, criteria.unless)
        )
        conditions = self._signatures.bits_of
        every, some = conditions(criteria.all_of) | when, conditions(criteria.any_of) | any_when
        return self._bit[id(criteria)], every, unless, some
