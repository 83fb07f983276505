"""What is to be said to which patients, before it is put into words.

A statement is one fact of a verdict, such as “the test is CT” or “this guard speaks”. A guard *speaks* to a patient if
it applies to them and its text is shown. Patients with the same statements have the same verdict, so a table of many
patients needs each wording only once.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import IntEnum, auto
from functools import cached_property
from itertools import compress

import numpy as np

from knowledge.base.scale import Floats
from knowledge.clinical.matching.patient_sets import (
    NOBODY,
    Indices,
    Mask,
    PatientSet,
    as_masks,
    as_sets,
    distinct_rows,
    sets_by_index,
    union,
)
from knowledge.clinical.pathway.decision import NO_ACTION, Decisions
from knowledge.clinical.pathway.rulebook import Entry
from knowledge.clinical.pathway.rulings import Rulings


class Kind(IntEnum):
    """A statement is a kind together with the name of its subject. The last kinds have no subject."""

    ACTION = auto()
    DEFERRED_ACTION = auto()
    WITHHELD_ACTION = auto()
    TEST = auto()
    LACKING_TEST = auto()
    STAGE = auto()
    GUARD = auto()
    MISSING_FINDING = auto()
    """A finding that is not entered, and that a guard which speaks asks for or takes for granted."""
    FINDING_WITH_RANGE = auto()
    """A finding that is entered as a range, which leaves open whether a guard applies."""
    FINDING_TO_EXAMINE = auto()
    MUST_NOT_MISS = auto()
    DANGEROUS_CANDIDATE = auto()
    """A disease that must not be missed, and that stands in the patient's differential."""
    NO_FIGURE = auto()
    OVERRIDING = auto()
    NO_FINDINGS = auto()
    NOTHING_LEFT = auto()
    TOO_LIKELY_FOR_HOME = auto()


Statement = tuple[Kind, str]


class Statements:
    """The statements about `count` patients."""

    def __init__(self, pairs: Iterable[tuple[Statement, PatientSet]], count: int) -> None:
        self._count = count
        self.patients: dict[Statement, PatientSet] = defaultdict(int)
        """By statement, those of whom it is true."""
        for statement, patients in pairs:
            if patients:
                self.patients[statement] |= patients

    def only(self, kinds: Collection[Kind]) -> "Statements":
        kept = (((kind, name), patients) for (kind, name), patients in self.patients.items() if kind in kinds)
        return Statements(kept, self._count)

    def replaced(self, patients: PatientSet, others: "Statements") -> "Statements":
        """Return the statements with what `others` says of these patients in place of what was said of them."""
        kept = [(statement, own & ~patients) for statement, own in self.patients.items()]
        added = [(statement, own & patients) for statement, own in others.patients.items()]
        return Statements(kept + added, self._count)

    def patients_with(self, kinds: Collection[Kind]) -> PatientSet:
        return union(self.only(kinds).patients.values())

    @cached_property
    def _table(self) -> Mask:
        """Statements by patients. A last row that is true of nobody keeps the table from being empty."""
        return as_masks([*self.patients.values(), NOBODY], self._count)

    def of(self, row: int) -> tuple[Statement, ...]:
        return tuple(compress(self.patients, self._table[:, row].tobytes()))

    def distinct(self) -> tuple[list[tuple[Statement, ...]], Indices]:
        """Return each combination of statements that some patient has, and for each patient the index of their own."""
        firsts, index = distinct_rows(np.packbits(np.ascontiguousarray(self._table.T), axis=1))
        return [self.of(row) for row in firsts.tolist()], index


def statements_on(rulings: Rulings, decisions: Decisions, risks: Floats) -> Statements:
    """Return all statements but those on other causes. `risks` is each patient's probability of the complication."""
    return Statements(_Advised(rulings, decisions, risks).statements(), len(rulings))


def alarms_said(rulings: Rulings, decisions: Decisions, risks: Floats) -> dict[Entry, PatientSet]:
    """Return by urgent guard the patients whose verdict has its text. That it applies to them is not enough."""
    advised = _Advised(rulings, decisions, risks)
    return {entry: patients & advised.spoken_to(entry) for entry, patients in rulings.urgent.items()}


def must_not_miss(rulings: Rulings, statements: Statements, ranked: Mapping[str, PatientSet]) -> Statements:
    """Return the dangerous causes. `ranked` says by disease in whose differential it stands.

    A disease stands in one list only, and keeps its warning there.
    """
    entries = rulings.rulebook.entries
    with_caution = statements.patients_with([Kind.LACKING_TEST, Kind.FINDING_WITH_RANGE])
    for (_kind, name), patients in statements.only([Kind.GUARD]).patients.items():
        if not (entries[name].guard.option or entries[name].guard.treatment):
            with_caution |= patients
    pairs = []
    for cause in rulings.rulebook.base.must_not_miss:
        # With no findings entered, there is a list only beside a caution.
        patients = rulings.meeting(cause) & (rulings.has_findings | with_caution)
        in_differential = ranked.get(cause.name, NOBODY)
        pairs.append(((Kind.MUST_NOT_MISS, cause.name), patients & ~in_differential))
        pairs.append(((Kind.DANGEROUS_CANDIDATE, cause.name), patients & in_differential))
    return Statements(pairs, len(rulings))


def alarms(rulings: Rulings) -> Statements:
    """Return what holds although another value is unreadable: the alarms, and an action that nothing can withhold."""
    catalogue = rulings.rulebook.base.catalogue
    pairs: list[tuple[Statement, PatientSet]] = []
    reserving = [e for e in rulings.urgent if e.guard.advises and catalogue.action(e.guard.advises).reserved]
    with_action = NOBODY
    for entry in reserving:
        pairs.append(((Kind.ACTION, str(entry.guard.advises)), rulings.urgent[entry] & ~with_action))
        with_action |= rulings.urgent[entry]
    alarmed = NOBODY
    for entry, patients in rulings.urgent.items():
        if entry.guard.when_advised or entry.guard.depends_on_risk:
            continue
        heard = patients
        # The unreadable value could change any other advice, so its text is given only where there is no such action.
        if entry.guard.advises and entry not in reserving:
            heard = rulings.setting.get(entry, NOBODY) & ~with_action
        pairs.append(((Kind.GUARD, entry.guard.name), heard))
        alarmed |= heard
    pairs += [((Kind.NO_FIGURE, ""), alarmed), ((Kind.OVERRIDING, ""), alarmed)]
    return Statements(pairs, len(rulings))


class _Advised:
    """Patients with their rulings and decisions. Lists of sets are in the order of the version's actions or tests."""

    def __init__(self, rulings: Rulings, decisions: Decisions, risks: Floats) -> None:
        self._rulings, self._risks = rulings, risks
        base = self._base = rulings.rulebook.base
        self._chosen = sets_by_index(decisions.choices, len(base.catalogue.actions))
        self._deferred = sets_by_index(decisions.deferred, len(base.catalogue.actions))
        self._named = sets_by_index(decisions.tests, len(base.tests))
        self._too_likely = as_sets(decisions.too_likely_for_home.T)
        preferred = np.where(decisions.deferred == NO_ACTION, decisions.choices, decisions.deferred)
        own_costs = decisions.expected_costs[np.arange(len(preferred)), preferred]
        cost_of_advice = np.where(preferred == NO_ACTION, np.inf, own_costs)
        self._no_dearer = as_sets(cost_of_advice >= decisions.expected_costs.T)
        """By action, the patients for whom it would have cost no more than the advice."""
        self._overriding = union(patients for entry, patients in rulings.setting.items() if entry.guard.urgent)
        """The patients whose advice an urgent guard has set."""
        self._lacking = [self._told_that_it_lacks(test) for test in range(len(base.tests))]
        """By test, the patients who are told that it cannot be had."""

    def statements(self) -> Iterator[tuple[Statement, PatientSet]]:
        rulings, base = self._rulings, self._base
        for name, chosen, deferred in zip(base.catalogue.action_names, self._chosen, self._deferred, strict=True):
            yield (Kind.ACTION, name), chosen
            yield (Kind.DEFERRED_ACTION, name), deferred
        for test, named, lacking in zip(base.tests, self._named, self._lacking, strict=True):
            yield (Kind.TEST, test.name), named
            yield (Kind.LACKING_TEST, test.name), lacking
        for stage, patients in rulings.deciding_stages.items():
            yield (Kind.STAGE, base.stages[stage].name), patients
        yield (Kind.STAGE, base.stages[-1].name), rulings.advisable & ~rulings.set_by_guard
        yield (Kind.NO_FIGURE, ""), rulings.everyone & ~rulings.with_figure
        yield (Kind.OVERRIDING, ""), self._overriding
        unadvised = rulings.with_figure & ~union(self._chosen)
        yield (Kind.NO_FINDINGS, ""), unadvised & ~rulings.has_findings
        yield (Kind.NOTHING_LEFT, ""), unadvised & rulings.has_findings
        yield from self._on_withheld_actions()
        yield from self._on_guards_and_findings()

    def _on_withheld_actions(self) -> Iterator[tuple[Statement, PatientSet]]:
        rulings = self._rulings
        advised_at_once = union(self._chosen) & ~union(self._deferred)
        for index, action in enumerate(self._base.catalogue.actions):
            free = rulings.allowed[index] & ~union(rulings.waiting[index].values())
            passed_over = free & advised_at_once & self._too_likely[index] & self._no_dearer[index]
            yield (Kind.TOO_LIKELY_FOR_HOME, ""), passed_over
            on_offer = self._chosen[index] | (free & ~passed_over)
            # A reserved action is never on the list, so it counts as withheld only where every action is.
            if action.reserved:
                on_offer |= union(rulings.allowed)
            yield (Kind.WITHHELD_ACTION, action.name), rulings.everyone & ~on_offer

    def _on_guards_and_findings(self) -> Iterator[tuple[Statement, PatientSet]]:
        rulings = self._rulings
        at_bedside = {index: self._named[index] for index, test in enumerate(self._base.tests) if not test.reveals}
        for entry, patients in rulings.applying.items():
            guard = entry.guard
            if not (spoken_to := patients & self.spoken_to(entry)):
                continue
            yield (Kind.GUARD, guard.name), spoken_to
            for name in (*entry.asks_for, *guard.assumes):
                yield (Kind.MISSING_FINDING, name), spoken_to & rulings.missing(name)
            if not (guard.option or guard.treatment):
                examined = spoken_to & union(at_bedside.get(test, NOBODY) for test in entry.tests)
                for name in entry.asks_for:
                    yield (Kind.FINDING_TO_EXAMINE, name), examined & rulings.missing(name)
        for name, patients in self._ranges():
            yield (Kind.FINDING_WITH_RANGE, name), patients & ~self._overriding
            yield (Kind.FINDING_TO_EXAMINE, name), patients & union(at_bedside.values())

    def spoken_to(self, entry: Entry) -> PatientSet:
        """Return the patients who are told this guard's text, if it applies to them."""
        return self._at_its_risk(entry) & self._true_of(entry)

    def _at_its_risk(self, entry: Entry) -> PatientSet:
        """Return the patients whose probability of the complication is in the range that this guard is for."""
        guard = entry.guard
        if not guard.depends_on_risk:
            return self._rulings.everyone
        upper = guard.risk_below if guard.risk_below < 1 else np.inf
        is_within = (guard.risk_from <= self._risks) & (self._risks < upper)
        return as_sets(is_within[None])[0] & self._rulings.with_figure

    def _true_of(self, entry: Entry) -> PatientSet:
        """Return the patients of whose advice this guard's text would be true, if it applied to them."""
        rulings, guard = self._rulings, entry.guard
        if guard.when_advised:
            with_action = union(self._chosen[action] for action in entry.said_with_actions)
            return with_action | union(self._named[test] for test in entry.said_with_tests)
        is_alarm = guard.urgent and (not guard.advises or self._base.catalogue.action(guard.advises).reserved)
        if guard.no_figure or is_alarm:
            return rulings.everyone
        if guard.advises:
            return rulings.setting.get(entry, NOBODY) & ~union(self._deferred)
        if not guard.withholds:
            return rulings.has_findings & ~self._overriding
        # A warning against what would have cost more than the advice anyway only buries those that matter.
        tempted = union(self._no_dearer[action] for action in entry.withheld_actions)
        warned = rulings.blocking.get(entry, NOBODY) | (tempted & rulings.has_findings & ~rulings.set_by_guard)
        if not guard.defers:
            return warned
        # A guard that waits for a test speaks when it has put the test first, or when none of its tests can be had.
        for test in entry.tests:
            warned &= self._lacking[test]
        return warned | union(self._deferred[action] for action in entry.withheld_actions)

    def _told_that_it_lacks(self, index: int) -> PatientSet:
        """Return the patients who are told that this test cannot be had.

        If it is only unavailable now, that is everyone. If the site never has it, it is those for whom a guard asks for
        it.
        """
        rulings, test = self._rulings, self._base.tests[index]
        if test.name not in rulings.signatures.lacking:
            return NOBODY
        if not test.switched_off:
            return rulings.everyone
        asked_for = union(patients for entry, patients in rulings.applying.items() if index in entry.tests)
        return asked_for & rulings.missing(test.reveals[0]) if test.reveals else NOBODY

    def _ranges(self) -> Iterator[tuple[str, PatientSet]]:
        """Yield findings, each with patients whose range of it leaves open whether a guard applies."""
        matcher, match = self._rulings.rulebook.matcher, self._rulings.match
        for entry, doubted in self._rulings.doubted.items():
            for row in matcher.rows_read_by(entry.guard):
                if undecided := match.possibly[row] & ~match.surely[row]:
                    yield matcher.conditions.finding_in(row), doubted & undecided
