"""Which patients break a law. Its criteria are read from the findings directly, with no help from the guards."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from knowledge.base import laws
from knowledge.base.catalogue import HOME, OPERATE, STAY, Finding
from knowledge.base.criteria import Criteria
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.advice import CaseAdvice, advise_cases, rule_on
from knowledge.clinical.cases import Cases
from knowledge.clinical.implications import Implied, contradicted
from knowledge.clinical.journeys import follow
from knowledge.clinical.matching.matcher import Match, Matcher
from knowledge.clinical.matching.patient_sets import NOBODY, Mask, PatientSet, as_mask, as_sets, sets_by_index, union
from knowledge.clinical.pathway.statements import Kind, Statement
from knowledge.clinical.ranking import Ranker


def _matcher(knowledge: Knowledge) -> Matcher:
    own = knowledge.base.laws
    return Matcher(knowledge.base, own.situations, [*own.laws, *(clause for law in own.laws for clause in law.clauses)])


@dataclass(frozen=True, eq=False)
class Trial:
    """Patients on whom the laws are tried. Each has a prior, and the same tests are unavailable for all of them."""

    knowledge: Knowledge
    cases: Cases
    results: Cases
    """What every test and examination would find in each patient."""
    priors: Floats
    turns: NDArray[np.intp]
    """A number for each patient, by which a law that has several findings to try chooses one."""
    unavailable: tuple[str, ...] = ()

    def take(self, rows: np.ndarray) -> "Trial":
        taken = self.cases.take(rows), self.results.take(rows), self.priors[rows], self.turns[rows]
        return Trial(self.knowledge, *taken, self.unavailable)

    @cached_property
    def advice(self) -> CaseAdvice:
        return advise_cases(self.knowledge, self.cases, unavailable=self.unavailable, own_priors=self.priors)

    def breaches(self, law: laws.Law) -> Mask:
        """Return the patients who break this law."""
        search = {
            laws.CLAUSES: self._against_clauses,
            laws.NO_DEAD_END: self._dead_ends,
            laws.RANGES: self._claims_of_ranges,
            laws.NEVER_MILDER: self._milder_when_worse,
            laws.PLANS_END: self._endless_plans,
        }
        return (search[law.kind](law) | self._changed_by_completion(law)) & self._meeting(law)

    def _meeting(self, criteria: Criteria) -> Mask:
        """Return who surely meets the criteria of a law or a clause."""
        return as_mask(self._match.surely[self.knowledge.derived(_matcher).place(criteria)], len(self.cases))

    @cached_property
    def _match(self) -> Match:
        matcher = self.knowledge.derived(_matcher)
        return matcher.match(matcher.conditions.signatures_of(self.advice.implied, self.unavailable))

    @cached_property
    def _wordings(self) -> list[tuple[str, PatientSet]]:
        """Each text of the advice, with its translations joined and in lower case, and the patients who are told it."""
        stated = self.advice.statements.patients | self.advice.dangerous_causes.patients
        wordings = [(self._texts(statement), patients) for statement, patients in stated.items()]
        # A disease that a scan showed was entered by the physician, so it does not count as said by the advice.
        rankings = self.advice.rankings.copy()
        rankings[rankings[:, 0] == 1, 1] = -1
        ranked = as_sets(self.knowledge.derived(Ranker).listed(rankings))
        diseases = self.knowledge.base.differential.diseases
        wordings += [(disease.wordings, patients) for disease, patients in zip(diseases, ranked, strict=True)]
        return [(" ".join(texts).casefold(), patients) for texts, patients in wordings]

    def _texts(self, statement: Statement) -> Iterable[str]:
        base, (kind, name) = self.knowledge.base, statement
        if kind == Kind.GUARD:
            return base.guard(name).texts.values()
        if kind == Kind.ACTION:
            return base.catalogue.action(name).descriptions.values()
        if kind == Kind.TEST:
            return base.test(name).descriptions.values()
        if kind in (Kind.MUST_NOT_MISS, Kind.DANGEROUS_CANDIDATE):
            return next(cause.wordings for cause in base.must_not_miss if cause.name == name)
        return ()

    def _saying(self, phrase: str) -> Mask:
        return as_mask(union(patients for wording, patients in self._wordings if phrase in wording), len(self.cases))

    def _alarmed(self) -> Mask:
        stated, urgent = self.advice.statements.patients, self.advice.rulings.urgent
        alarms = (entry.guard.name for entry in urgent if not entry.guard.option)
        return as_mask(union(stated.get((Kind.GUARD, name), NOBODY) for name in alarms), len(self.cases))

    def _advised(self, names: tuple[str, ...]) -> Mask:
        """Return the patients who are advised one of the actions that these names stand for."""
        actions, named = self.knowledge.catalogue.actions, self.knowledge.catalogue.actions_named(names)
        return np.array([*(action in named for action in actions), False])[self.advice.choices]

    def _against_clauses(self, law: laws.Law) -> Mask:
        """Return the patients who meet one of the law's clauses, and whose advice is not as that clause demands."""
        found, risk = np.zeros(len(self.cases), dtype=bool), self.advice.complication
        for clause in law.clauses:
            wrong = self._advised(clause.forbids)
            if clause.expects:
                wrong |= ~self._advised(clause.expects)
            if clause.alarm:
                wrong |= ~self._alarmed()
            for phrase in map(str.casefold, clause.never_says):
                wrong |= self._saying(phrase)
            if clause.depends_on_risk:
                wrong &= self.advice.figures & (clause.risk_from <= risk) & (risk < clause.risk_below)
            if clause.target_below < 1:
                wrong &= self.advice.figures & (self.advice.appendicitis < clause.target_below)
            found |= wrong & self._meeting(clause)
        return found

    def _changed_by_completion(self, law: laws.Law) -> Mask:
        """Return the patients who have a whole report of the law's, and get other advice without its last finding."""
        catalogue, found = self.knowledge.catalogue, np.zeros(len(self.cases), dtype=bool)
        for report in law.completions:
            whole = np.all([self.cases.has(catalogue.finding(name), option) for name, option in report.items()], axis=0)
            rows = self.take(np.flatnonzero(whole))
            half = replace(rows, cases=rows.cases.without(list(report)[-1:])).advice
            found[whole] |= (half.choices != self.advice.choices[whole]) | (half.tests != self.advice.tests[whole])
        return found

    def _dead_ends(self, _law: laws.Law) -> Mask:
        """Return the patients who have findings but get no advice, or are advised a work-up that names no test."""
        has_findings = np.any([self.cases.examined(name) for name in self.cases.values], axis=0)
        nameless = self._advised((self.knowledge.base.workup_action or "",)) & (self.advice.tests < 0)
        return np.asarray(has_findings & ((self.advice.choices < 0) | nameless))

    def _claims_of_ranges(self, _law: laws.Law) -> Mask:
        """Return the patients whose range is treated as if more were known than it says.

        Each patient has at most one range. It is compared with the exact values at its two ends.
        """
        at_number, at_other_end = dict(self.cases.values), dict(self.cases.values)
        has_range = np.zeros(len(self.cases), dtype=bool)
        for name, sides in self.cases.censored.items():
            if (scale := self.knowledge.catalogue.finding(name).scale) and name in at_number:
                has_range |= sides != 0
                at_other_end[name] = np.select([sides < 0, sides > 0], [scale.minimum, scale.ceiling], at_number[name])
        return has_range & (self._unlike_exact(at_number) | self._unlike_exact(at_other_end))

    def _unlike_exact(self, values: dict[str, np.ndarray]) -> Mask:
        """Return who meets a guard that these exact values do not, or gets advice that they would have withheld."""
        advice, catalogue = self.advice, self.knowledge.catalogue
        exact = Implied(catalogue, replace(self.cases, values=values, censored={})).cases
        applying = rule_on(self.knowledge, exact, self.unavailable).applying
        claimed = union(own & ~applying.get(entry, NOBODY) for entry, own in advice.rulings.applying.items())
        sent_home, operated = as_sets(np.array([advice.kinds == HOME, advice.kinds == OPERATE]))
        # An operation that a guard has set may stand, since the range surely meets that guard's criteria.
        escaping = sent_home | (operated & ~advice.rulings.set_by_guard)
        chosen = sets_by_index(advice.choices, len(catalogue.actions))
        withheld = union(own & chosen[action] for entry, own in applying.items() for action in entry.withheld_actions)
        return as_mask(claimed | (escaping & withheld), len(self.cases))

    def _milder_when_worse(self, law: laws.Law) -> Mask:
        """Return the patients whose advice grows milder as a finding gets worse. Each is tried with one finding."""
        found = np.zeros(len(self.cases), dtype=bool)
        for place, finding in enumerate(map(self.knowledge.catalogue.finding, law.findings)):
            if finding.states and (rows := self.turns % len(law.findings) == place).any():
                found[rows] = self.take(np.flatnonzero(rows)).milder_as(finding)
        return found

    def _in_each_state(self, finding: Finding) -> "Trial":
        """Return all the patients with this finding in its first state, then in its second, and so on."""
        scale, count = finding.scale, len(finding.states)
        values = np.array([scale.middle(band) for band in range(count)]) if scale else np.arange(count, dtype=np.int8)
        repeated = self.take(np.tile(np.arange(len(self.cases)), count))
        cases = repeated.cases.without([finding.name])
        cases = replace(cases, values={**cases.values, finding.name: values.repeat(len(self.cases))})
        return replace(repeated, cases=cases)

    def milder_as(self, finding: Finding) -> Mask:
        """Return the patients whose advice grows milder somewhere as this finding goes through its states.

        Milder is going home after a stay or an operation, or mere observation after an operation.
        """
        base, count, varied = self.knowledge.base, len(finding.states), self._in_each_state(finding)
        possible = np.ones(len(varied.cases), dtype=bool)
        for _names, rows in contradicted(base.catalogue, varied.cases):
            possible &= ~rows
        # The tables have a row for each state and a column for each patient.
        kinds = np.where(possible, varied.advice.kinds, "").reshape(count, -1)
        deciding = [a.reserved or a.name in (base.workup_action, base.last_resort) for a in base.catalogue.actions]
        observed = (kinds == STAY) & ~np.array(deciding)[varied.advice.choices].reshape(count, -1)
        kept_before = np.logical_or.accumulate(np.isin(kinds, [STAY, OPERATE]))[:-1]
        operated_before = np.logical_or.accumulate(kinds == OPERATE)[:-1]
        is_milder = (kept_before & (kinds[1:] == HOME)) | (operated_before & observed[1:])
        return np.asarray(is_milder.any(axis=0))

    def _endless_plans(self, law: laws.Law) -> Mask:
        """Return the patients who reach no decision, are observed too long, or are sent to a test that is lacking."""
        base = self.knowledge.base
        journeys = follow(self.knowledge, self.cases, lambda _step: self.results, self.priors, self.unavailable)
        ends = [
            base.catalogue.kinds[action.name] != STAY or action.reserved or action.name == base.last_resort
            for action in base.catalogue.actions
        ]
        observed = journeys.tests @ np.array([test.hours if test.action else 0 for test in base.tests], dtype=float)
        lacking = np.array([test.switched_off or test.name in self.unavailable for test in base.tests], dtype=bool)
        unended = ~np.array([*ends, False])[journeys.choices] & (self.advice.choices >= 0)
        return np.asarray(unended | (observed > law.hours) | journeys.tests[:, lacking].any(axis=1))
