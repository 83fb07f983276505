"""What is still open about a patient: the criteria that a test's result could change, and the effect of the rest.

Patients with the same prospect are ruled alike whatever their tests show, so they share one look-ahead. Most guards
only withhold going home. A prospect keeps the joint effect of such guards and forgets which of them it was.
"""

from dataclasses import dataclass, field
from functools import lru_cache

from knowledge.base.guards import TEST, WEIGHED
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.pathway.matching import CACHED, Masks, with_criteria
from knowledge.clinical.pathway.rulings import Rulebook, Ruling
from knowledge.clinical.pathway.signatures import HAS_FINDINGS


@dataclass(frozen=True)
class Prospect:
    signature: int
    """Only with the findings that the open criteria read, and with the state of the tests."""
    settled: int
    """The bits of the guards, tests and surcharges that hold whatever the results are."""
    open_criteria: int
    met_alternatives: int
    """The bits of those open criteria of which one alternative holds whatever the results are."""
    masks: tuple[Masks, ...] = field(compare=False)
    """Of the open criteria, without their settled parts."""


class Prospects:
    def __init__(self, knowledge: Knowledge) -> None:
        base, rulebook = knowledge.base, knowledge.derived(Rulebook)
        self._rulebook, signatures, matcher = rulebook, rulebook.signatures, rulebook.matcher
        self._width = signatures.width
        priced = [test for test in base.tests if any(test.name in each.tests for each in base.cost_matrices.values())]
        self._changed_by = [
            (
                signatures.missing(test.reveals[0]),
                signatures.lacking(test),
                signatures.owned_by((*test.reveals, *test.starts, *test.advances)),
            )
            for test in priced
        ]
        self._owned = [bits for each in base.catalogue.findings if (bits := signatures.owned_by([each.name]))]
        guards = [guard for guard in base.guards if guard.decides]
        deciders = [*guards, *base.tests, *(each for test in base.tests for each in test.surcharges)]
        self._deciding = read = matcher.bits_of(deciders)
        for user in deciders:
            read |= matcher.inputs_of(user)
        self._masks = [masks for masks in matcher.masks if masks[0] & read]
        conditions = (read | HAS_FINDINGS | rulebook.test_bits) & (1 << self._width) - 1
        durations = signatures.owned_by(name for test in priced for name in test.advances)
        self._read = (conditions | durations) * (1 + (1 << self._width))
        self._test_bits = rulebook.test_bits | matcher.bits_of(base.tests)
        plain = [g for g in guards if g.stage == WEIGHED and not any(name.startswith(TEST) for name in g.withholds)]
        self._deferring = [(matcher.bits_of([guard]), guard) for guard in plain if guard.defers]
        self._barring = [(matcher.bits_of([g]), rulebook.withheld_by[g.name]) for g in plain if not g.defers]
        self._barring_bits = sum(bit for bit, _actions in self._barring)
        self._stand_ins: dict[frozenset[int], int] = {}
        self._barred = lru_cache(CACHED)(self._joint_effect)
        self._deferred = lru_cache(CACHED)(self._only_deferring)
        self._prospects = lru_cache(CACHED)(self._prospect)

    def of(self, signature: int) -> Prospect:
        return self._prospects(signature & self._read)

    def ruling(self, prospect: Prospect, signature: int) -> Ruling:
        """Return what is allowed once results are supposed in the prospect's signature. Its guards are stand-ins."""
        surely = signature & (1 << self._width) - 1 | prospect.settled
        return self._rulebook.ruling_of(with_criteria(prospect.masks, surely, surely | signature >> self._width))

    def _prospect(self, signature: int) -> Prospect:
        changing = 0
        for undone, lacking, bits in self._changed_by:
            if signature & undone and not signature & lacking:
                changing |= bits
        fixed = signature & (1 << self._width) - 1 & ~changing
        surely, possibly = with_criteria(self._masks, fixed, fixed | changing | signature >> self._width)
        stand_ins, needless = self._barred(surely & self._barring_bits)
        deciding = self._deciding & ~needless & ~self._deferred(surely & self._test_bits)
        unsettled = possibly & ~surely
        masks, needed, met_alternatives = [], deciding & unsettled, 0
        for bit, every, none, some in reversed(self._masks):
            if bit & needed:
                if some & surely:
                    met_alternatives, some = met_alternatives | bit, 0
                masks.append((bit, every & unsettled, none & unsettled, some & unsettled))
                needed |= (every | none | some) & unsettled
        kept = sum(bits for bits in self._owned if bits & needed) | HAS_FINDINGS | self._rulebook.test_bits
        return Prospect(
            signature & (kept | (kept & needed) << self._width),
            surely & deciding | stand_ins,
            needed,
            met_alternatives,
            tuple(reversed(masks)),
        )

    def _joint_effect(self, barring: int) -> tuple[int, int]:
        """Return the first guards that were seen to bar the same actions, and all guards that could bar no more."""
        barred = frozenset[int]().union(*(actions for bit, actions in self._barring if barring & bit))
        return self._stand_ins.setdefault(barred, barring), sum(b for b, actions in self._barring if actions <= barred)

    def _only_deferring(self, surely: int) -> int:
        """Return the guards that take no action off the list, since the test that they wait for stays open."""
        tests = self._rulebook.open_tests(surely)
        return sum(bit for bit, guard in self._deferring if tests.keys() & set(guard.tests))
