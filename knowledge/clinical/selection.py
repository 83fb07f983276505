"""Which patients meet criteria, read from their findings directly and for all of them at once."""

from collections.abc import Iterable
from functools import reduce
from operator import and_, or_

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import Catalogue
from knowledge.base.criteria import Condition, Criteria, Situation
from knowledge.clinical.cases import Cases

Mask = NDArray[np.bool_]


class Selection:
    def __init__(self, catalogue: Catalogue, situations: Iterable[Situation], cases: Cases) -> None:
        self._catalogue, self._cases = catalogue, cases
        self._situations = {each.name: each for each in situations}
        self._known: dict[Condition | str, Mask] = {}
        self._everyone = np.ones((2, len(cases)), dtype=bool)

    def meeting(self, criteria: Criteria) -> Mask:
        """Return two rows: who surely meets them, and who possibly does, which a value such as “<10” parts."""
        every = [*map(self._part, criteria.all_of), *map(self._part, criteria.when)]
        every += [~self._part(name)[::-1] for name in criteria.unless]
        if some := [*map(self._part, criteria.any_of), *map(self._part, criteria.any_when)]:
            every.append(reduce(or_, some))
        return reduce(and_, every, self._everyone)

    def _part(self, part: Condition | str) -> Mask:
        if part not in self._known:
            self._known[part] = (
                self.meeting(self._situations[part])
                if isinstance(part, str)
                else np.array(next(self._cases.meet(self._catalogue.finding(part.finding), [part])))
            )
        return self._known[part]
