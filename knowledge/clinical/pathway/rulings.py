"""A ruling is what the guards make of a patient's findings, stage by stage. No probability or cost has a say in it.

Either a guard sets the advice, or the actions that no guard withholds are left to be weighed by their costs.
It is reached in four steps:

1. Find the guards whose criteria the patient meets, and the tests that the patient can still have.
2. Collect the *restrictions*. A guard *bars* an action outright, or *defers* it until a test is done.
3. Go through the *proposals*, the advice that guards would set, in their order. The first that is not barred wins.
4. Where none wins, allow every action that is not barred.

Many patients are ruled on at once. A `PatientSet` has a bit for each, so `a & b` are those in both sets, `a | b` those
in either, and `a & ~b` those in the first alone. An `Entry` is a guard as the `Rulebook` has prepared it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from knowledge.base.criteria import Criteria
from knowledge.base.workup import DiagnosticTest
from knowledge.clinical.matching.patient_sets import NOBODY, PatientSet, everyone_of, union
from knowledge.clinical.matching.signatures import HAS_FINDINGS, Signatures
from knowledge.clinical.pathway.rulebook import NO_TEST, Entry, Proposal, Rulebook


class _Restriction(NamedTuple):
    """A guard withholds its actions from these patients."""

    entry: Entry
    patients: PatientSet
    until: int
    """The test that has to be done first. With `NO_TEST`, the actions are barred."""


class Rulings:
    """The rulings on many patients. Most attributes hold the set of patients of whom something is true.

    Lists are in the order of the version's actions or tests.
    """

    def __init__(self, rulebook: Rulebook, signatures: Signatures) -> None:
        self.rulebook, self.signatures = rulebook, signatures
        self.match = rulebook.matcher.match(signatures)
        self.everyone = everyone_of(len(signatures))
        self.has_findings = self.match.surely[HAS_FINDINGS]
        surely = self.match.surely
        self.applying = {entry: surely[entry.place] for entry in rulebook.entries.values() if surely[entry.place]}
        """By guard, the patients who meet its criteria. Guards that apply to nobody are left out."""
        self.doubted = self._doubted()
        """By guard, the patients who may or may not meet it, because a value is entered as a range such as “<10”.

        Such a guard withholds its actions until the exact value is known, but gives no advice.
        """
        self.open_tests = [self._open_to(test) for test in rulebook.base.tests]
        """By test, the patients who meet its criteria, who have not had it, and who can have it."""
        self._restrictions = list(self._all_restrictions())
        self._bars = [each for each in self._restrictions if each.until == NO_TEST]

        self.set_by_guard = NOBODY
        """The patients whose advice a guard has set. That of the others is weighed."""
        self.blocking: dict[Entry, PatientSet] = defaultdict(int)
        """By guard, the patients from whom it withheld what another guard would have advised."""
        self._standing: dict[Proposal, PatientSet] = {}
        """By proposal, the patients to whom it is made and for whom no guard bars it. An earlier one may still win."""
        self.winning: dict[Proposal, PatientSet] = {}
        """By proposal, the patients whose advice it is."""
        self._choose_among_proposals()
        self.allowed = self._allowed()
        """By action, the patients for whom a guard has set it, or for whom it can be weighed."""
        self.advisable = union(self.allowed) & (self.has_findings | self.set_by_guard)
        """The patients who get advice at all. The others have no finding entered, or no action left."""

    def __len__(self) -> int:
        return len(self.signatures)

    def meeting(self, criteria: Criteria) -> PatientSet:
        """Return who surely meets the criteria of a guard, a test, a surcharge or a must-not-miss entry."""
        return self.match.surely[self.rulebook.matcher.place(criteria)]

    def missing(self, name: str) -> PatientSet:
        """Return who lacks a finding that a guard asks for or that a test begins with."""
        return self.match.surely[self.rulebook.conditions.missing_rows[name]]

    def _doubted(self) -> dict[Entry, PatientSet]:
        surely, possibly = self.match.surely, self.match.possibly
        if possibly is surely:
            return {}
        doubted = {}
        for entry in self.rulebook.entries.values():
            undecided = possibly[entry.place] & ~surely[entry.place]
            if undecided and entry.guard.decides:
                doubted[entry] = undecided
        return doubted

    def _open_to(self, test: DiagnosticTest) -> PatientSet:
        if test.name in self.signatures.lacking:
            return NOBODY
        undone = self.missing(test.reveals[0]) if test.reveals else self.everyone
        return self.meeting(test) & undone

    def _by_first_open(self, tests: Sequence[int], patients: PatientSet) -> Iterator[tuple[int, PatientSet]]:
        """Divide the patients by the first of these tests that is open to them. The rest come with `NO_TEST`."""
        for test in tests:
            if own := patients & self.open_tests[test]:
                yield test, own
                patients ^= own
        if patients:
            yield NO_TEST, patients

    def _all_restrictions(self) -> Iterator[_Restriction]:
        for entry, patients in self.applying.items():
            if entry.withheld_actions:
                # A guard that defers its actions bars them for a patient who can have none of its tests.
                awaited_tests = entry.tests if entry.guard.defers else ()
                for test, own in self._by_first_open(awaited_tests, patients):
                    yield _Restriction(entry, own, test)
        # What settles a range is to examine the patient again and enter the exact value.
        examination = [] if self.rulebook.examination == NO_TEST else [self.rulebook.examination]
        for entry, patients in self.doubted.items():
            if entry.withheld_actions:
                for test, own in self._by_first_open(examination, patients):
                    yield _Restriction(entry, own, test)

    def _proposals(self) -> Iterator[tuple[Proposal, PatientSet]]:
        """Yield the advice that each guard would set, with the patients for whom it would."""
        for entry, patients in self.applying.items():
            if entry.proposals:
                needs_no_findings = entry.guard.urgent or entry.guard.no_figure
                addressed = patients if needs_no_findings else patients & self.has_findings
                for test, own in self._by_first_open(entry.tests, addressed):
                    if test in entry.proposals:
                        yield entry.proposals[test], own

    def _choose_among_proposals(self) -> None:
        """Give each patient the first proposal that no guard bars."""
        for proposal, patients in sorted(self._proposals()):
            barred = NOBODY
            for bar in self._bars:
                blocked = patients & bar.patients
                if blocked and self._binds(bar.entry, proposal):
                    barred |= blocked
                    self.blocking[bar.entry] |= blocked & ~self.set_by_guard
            self._standing[proposal] = patients & ~barred
            winning = self._standing[proposal] & ~self.set_by_guard
            if winning:
                self.winning[proposal] = winning
                self.set_by_guard |= winning

    def _binds(self, entry: Entry, proposal: Proposal) -> bool:
        """Return whether this guard's restriction holds against that proposal.

        A guard cannot withhold the advice of an earlier stage, unless that stage is marked `yields` or the advice
        is to send the patient home.
        """
        if proposal.action not in entry.withheld_actions:
            return False
        yields = self.rulebook.base.stages[proposal.stage].yields or proposal.action in self.rulebook.home
        return yields or entry.stage <= proposal.stage

    def _allowed(self) -> list[PatientSet]:
        rulebook, weighed = self.rulebook, self.everyone & ~self.set_by_guard
        barred = [NOBODY] * len(rulebook.base.catalogue.actions)
        for bar in self._bars:
            for action in bar.entry.withheld_actions:
                barred[action] |= bar.patients
        # An action that consists of a test, as observation does of a re-examination, needs that test to be on offer.
        for test, action in rulebook.own_tests.items():
            if rulebook.base.tests[test].name in self.signatures.lacking:
                barred[action] = self.everyone
        allowed = [NOBODY] * len(barred)
        for action in rulebook.unreserved:
            allowed[action] = weighed & ~barred[action]
        if rulebook.last_resort is not None:
            allowed[rulebook.last_resort] |= weighed & ~union(allowed)
        for proposal, patients in self.winning.items():
            allowed[proposal.action] |= patients
        return allowed

    def weighable(self) -> list[PatientSet]:
        """Return by test the patients to whom it is open, and from whom no guard withholds it."""
        weighable = list(self.open_tests)
        for entry, patients in self.applying.items():
            for test in entry.withheld_tests:
                weighable[test] &= ~patients
        return weighable

    @cached_property
    def _agreeing(self) -> dict[Proposal, PatientSet]:
        """By proposal, the patients for whom it stands and whose winning proposal has the same action."""
        return {proposal: patients & self.allowed[proposal.action] for proposal, patients in self._standing.items()}

    @cached_property
    def demanded(self) -> dict[int, PatientSet]:
        """By test, the patients whose advice a guard has set and who are to have that test."""
        demanded: dict[int, PatientSet] = defaultdict(int)
        for proposal, patients in self._agreeing.items():
            if proposal.test != NO_TEST:
                with_earlier_test = union(demanded.values())
                demanded[proposal.test] |= patients & ~with_earlier_test
        return dict(demanded)

    @cached_property
    def deciding_stages(self) -> dict[int, PatientSet]:
        """By stage, the patients whose advice one of its guards has set."""
        stages: dict[int, PatientSet] = defaultdict(int)
        for proposal, patients in self.winning.items():
            stages[proposal.stage] |= patients
        return dict(stages)

    @cached_property
    def setting(self) -> dict[Entry, PatientSet]:
        """By guard, the patients whose advice it sets: it names their test, or their action in the deciding stage."""
        setting: dict[Entry, PatientSet] = defaultdict(int)
        for proposal, patients in self._agreeing.items():
            if proposal.test == NO_TEST:
                heeded = self.deciding_stages.get(proposal.stage, NOBODY)
            else:
                heeded = self.demanded[proposal.test]
            setting[self.rulebook.entries[proposal.guard_name]] |= patients & heeded
        return dict(setting)

    @cached_property
    def waiting(self) -> list[dict[int, PatientSet]]:
        """By action and then by test, the patients who must have that test before the action is advised."""
        waiting: list[dict[int, PatientSet]] = [defaultdict(int) for _action in self.allowed]
        not_yet_waiting = list(self.allowed)
        deferrals = [each for each in self._restrictions if each.until != NO_TEST]
        # A patient for whom several tests are due waits for the one that is done first.
        deferrals.sort(key=lambda each: self.rulebook.test_ranks[each.until])
        for entry, patients, test in deferrals:
            exempt = union(own for proposal, own in self.winning.items() if not self._binds(entry, proposal))
            for action in entry.withheld_actions:
                deferred = patients & not_yet_waiting[action] & ~exempt
                if deferred:
                    waiting[action][test] |= deferred
                    not_yet_waiting[action] &= ~deferred
        return waiting

    @cached_property
    def with_figure(self) -> PatientSet:
        """The patients for whom probabilities are given."""
        without = union(patients for entry, patients in self.applying.items() if entry.guard.no_figure)
        return self.everyone & ~without

    @cached_property
    def urgent(self) -> dict[Entry, PatientSet]:
        """By guard that raises an alarm, the patients who meet its criteria."""
        return {entry: patients for entry, patients in self.applying.items() if entry.guard.urgent}
