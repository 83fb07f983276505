"""Which patients meet criteria. Guards, tests, the differential and the laws are all matched here.

A `Match` is one list of sets of patients: first a set for each condition, then for each situation, then for each of the
criteria. An index into that list is a *place*. Each set is worked out from sets at earlier places.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from knowledge.base.criteria import Condition, Criteria, Situation
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.clinical.cases import Cases
from knowledge.clinical.matching.patient_sets import NOBODY, Mask, PatientSet, as_masks, as_sets, everyone_of
from knowledge.clinical.matching.signatures import Conditions, Signatures


class _Parts(NamedTuple):
    """The conditions and situations that some criteria are made of, by their places in a `Match`."""

    required: list[int]
    alternatives: list[int]
    exceptions: list[int]


@dataclass(frozen=True, eq=False)
class Match:
    """The patients who meet each row of the signature, and after those each of the criteria."""

    surely: list[PatientSet]
    possibly: list[PatientSet]
    """These, and also the patients with a range such as “<10” of which only some values would meet it."""


class Matcher:
    """Some criteria, prepared once for being matched against any patients."""

    def __init__(
        self,
        base: KnowledgeBase,
        situations: Sequence[Situation],
        criteria: Sequence[Criteria],
        further_conditions: Iterable[Condition] = (),
    ) -> None:
        """`situations` are those that the criteria can name, each after the ones that it builds on.

        `further_conditions` get a row in the signature although no criteria use them.
        """
        used = _used_situations(situations, criteria)
        ordered = [*used, *criteria]
        own_conditions = [condition for each in ordered for condition in each.conditions]
        self.conditions = Conditions(base, [*own_conditions, *further_conditions])
        first = len(self.conditions)
        # Criteria hold dictionaries, so they cannot be keys themselves.
        self._places = {id(each): place for place, each in enumerate(ordered, first)}
        self._situation_places = {each.name: place for place, each in enumerate(used, first)}
        self._parts = [self._parts_of(each) for each in ordered]

    def _parts_of(self, criteria: Criteria) -> _Parts:
        def places(conditions: Iterable[Condition], situations: Iterable[str]) -> list[int]:
            rows = [self.conditions.rows[condition] for condition in conditions]
            return rows + [self._situation_places[name] for name in situations]

        return _Parts(
            required=places(criteria.all_of, criteria.when),
            alternatives=places(criteria.any_of, criteria.any_when),
            exceptions=places((), criteria.unless),
        )

    def place(self, criteria: Criteria) -> int:
        """Return where these criteria stand in a `Match`."""
        return self._places[id(criteria)]

    def rows_read_by(self, criteria: Criteria) -> set[int]:
        """Return the rows of the conditions that these criteria depend on, directly or through situations."""
        first, reached = len(self.conditions), {self.place(criteria)}
        # Parts stand before what is made of them, so one pass backwards reaches them all.
        for place in range(self.place(criteria), first - 1, -1):
            if place in reached:
                reached.update(*self._parts[place - first])
        return {place for place in reached if place < first}

    def match(self, signatures: Signatures) -> Match:
        everyone = everyone_of(len(signatures))
        surely = as_sets(signatures.truth[0])
        possibly = as_sets(signatures.truth[1]) if len(signatures.truth) > 1 else surely
        if possibly == surely:
            # No range leaves a condition undecided, so one pass is enough.
            for parts in self._parts:
                surely.append(_meeting(parts, everyone, surely, surely))
            return Match(surely, surely)
        # An exception that possibly applies keeps criteria from holding surely, and the other way round.
        for parts in self._parts:
            possibly.append(_meeting(parts, everyone, possibly, excepted=surely))
            surely.append(_meeting(parts, possibly[-1], surely, excepted=possibly))
        return Match(surely, possibly)

    def masks(self, cases: Cases, criteria: Sequence[Criteria], *, possibly: bool = False) -> Mask:
        """Return criteria by patients: who surely meets each, or else who possibly does."""
        match = self.match(self.conditions.signatures_of(cases))
        sets = match.possibly if possibly else match.surely
        return as_masks([sets[self.place(each)] for each in criteria], len(cases))


def _meeting(parts: _Parts, patients: PatientSet, met: list[PatientSet], excepted: list[PatientSet]) -> PatientSet:
    """Return those of the patients who meet all that is required, some alternative, and no exception."""
    required, alternatives, exceptions = parts
    for place in required:
        patients &= met[place]
    if patients and alternatives:
        with_alternative = NOBODY
        for place in alternatives:
            with_alternative |= met[place]
        patients &= with_alternative
    if patients:
        for place in exceptions:
            patients ^= patients & excepted[place]
    return patients


def _used_situations(situations: Sequence[Situation], criteria: Sequence[Criteria]) -> list[Situation]:
    """Return the situations that the criteria name, directly or through other situations, in their given order."""
    names = {name for each in criteria for name in each.situations}
    for situation in reversed(situations):
        if situation.name in names:
            names.update(situation.situations)
    return [situation for situation in situations if situation.name in names]
