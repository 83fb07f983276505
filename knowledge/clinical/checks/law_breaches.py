"""Which patients break a law. Its criteria are read from the findings directly, with no help from the guards."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from knowledge.base import laws
from knowledge.base.catalogue import HOME, OPERATE, STAY, Finding
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.advice import CaseAdvice, advise_cases
from knowledge.clinical.cases import Cases
from knowledge.clinical.implications import Implied, contradicted
from knowledge.clinical.journeys import follow
from knowledge.clinical.pathway.rulings import Rulebook
from knowledge.clinical.pathway.verdicts import Verdict
from knowledge.clinical.ranking import MOST
from knowledge.clinical.selection import Mask, Selection


@dataclass(frozen=True, eq=False)
class Trial:
    """Patients, each with a prior and with what their tests would show, while the same tests cannot be had."""

    knowledge: Knowledge
    cases: Cases
    results: Cases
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
        search = {
            laws.CLAUSES: self._against_clauses,
            laws.NO_DEAD_END: self._dead_ends,
            laws.RANGES: self._claims_of_ranges,
            laws.NEVER_MILDER: self._milder_when_worse,
            laws.PLANS_END: self._endless_plans,
        }
        return (search[law.kind](law) | self._changed_by_completion(law)) & self._selection.meeting(law)[0]

    @cached_property
    def _selection(self) -> Selection:
        catalogue = self.knowledge.catalogue
        return Selection(catalogue, self.knowledge.base.laws.situations, Implied(catalogue, self.cases).cases)

    @cached_property
    def _verdicts(self) -> tuple[list[Verdict], NDArray[np.intp]]:
        """The distinct verdicts, and for each patient the index of its own."""
        advice, gist = self.advice, self.knowledge.derived(Rulebook).gist
        firsts: dict[Hashable, int] = {}
        rows = [firsts.setdefault((gist(advice.signature(row)), each), row) for row, each in enumerate(advice.settled)]
        distinct, index = np.unique(rows, return_inverse=True)
        return [advice.verdict(row) for row in distinct.tolist()], index

    @cached_property
    def _wordings(self) -> list[str]:
        return [" ".join(self._texts(verdict)).casefold() for verdict in self._verdicts[0]]

    def _texts(self, verdict: Verdict) -> Iterator[str]:
        spoken = {each.name for each in verdict.cautions} | {each.name for each in verdict.options + verdict.treatment}
        yield from (
            text for guard in self.knowledge.base.guards if guard.name in spoken for text in guard.texts.values()
        )
        yield from (text for each in (verdict.action, verdict.test) if each for text in each.descriptions.values())
        yield from (text for entry in verdict.must_not_miss for text in entry.wordings)

    @cached_property
    def _ranked(self) -> NDArray[np.intp]:
        """The index of each disease in a patient's differential, or -1. What a scan showed is not our claim."""
        rankings = np.array(self.advice.rankings, dtype=np.intp).reshape(len(self.cases), 1 + MOST)
        rankings[rankings[:, 0] == 1, 1] = -1
        return rankings[:, 1:]

    def _saying(self, phrase: str) -> Mask:
        diseases = self.knowledge.base.differential.diseases
        in_disease = np.array([*(phrase in " ".join(disease.wordings).casefold() for disease in diseases), False])
        in_verdict = np.array([phrase in wording for wording in self._wordings], dtype=bool)
        return np.asarray(in_verdict[self._verdicts[1]] | in_disease[self._ranked].any(axis=1))

    def _advised(self, names: tuple[str, ...]) -> Mask:
        actions, named = self.knowledge.catalogue.actions, self.knowledge.catalogue.actions_named(names)
        return np.array([*(action in named for action in actions), False])[self.advice.choices]

    def _against_clauses(self, law: laws.Law) -> Mask:
        found, risk = np.zeros(len(self.cases), dtype=bool), self.advice.complication
        for clause in law.clauses:
            wrong = self._advised(clause.forbids) | (~self._advised(clause.expects) if clause.expects else False)
            if clause.alarm:
                verdicts, index = self._verdicts
                wrong |= np.array([not any(each.urgent for each in verdict.cautions) for verdict in verdicts])[index]
            for phrase in map(str.casefold, clause.never_says):
                wrong |= self._saying(phrase)
            if clause.depends_on_risk:
                wrong &= self.advice.figures & (clause.risk_from <= risk) & (risk < clause.risk_below)
            if clause.target_below < 1:
                wrong &= self.advice.figures & (self.advice.appendicitis < clause.target_below)
            found |= wrong & self._selection.meeting(clause)[0]
        return found

    def _changed_by_completion(self, law: laws.Law) -> Mask:
        catalogue, found = self.knowledge.catalogue, np.zeros(len(self.cases), dtype=bool)
        for report in law.completions:
            whole = np.all([self.cases.has(catalogue.finding(name), option) for name, option in report.items()], axis=0)
            rows = self.take(np.flatnonzero(whole))
            half = replace(rows, cases=rows.cases.without(list(report)[-1:])).advice
            found[whole] |= (half.choices != self.advice.choices[whole]) | (half.tests != self.advice.tests[whole])
        return found

    def _dead_ends(self, _law: laws.Law) -> Mask:
        has_findings = np.any([self.cases.examined(name) for name in self.cases.values], axis=0)
        nameless = self._advised((self.knowledge.base.workup_action or "",)) & (self.advice.tests < 0)
        return np.asarray(has_findings & ((self.advice.choices < 0) | nameless))

    def _claims_of_ranges(self, _law: laws.Law) -> Mask:
        rulebook, found = self.knowledge.derived(Rulebook), np.zeros(len(self.cases), dtype=bool)
        for name, sides in self.cases.censored.items():
            if not (scale := self.knowledge.catalogue.finding(name).scale) or not len(rows := np.flatnonzero(sides)):
                continue
            cases = replace(self.cases.take(rows), censored={})
            for end in (cases.values[name], np.where(sides[rows] < 0, scale.minimum, scale.ceiling)):
                exact = Implied(self.knowledge.catalogue, replace(cases, values={**cases.values, name: end})).cases
                signatures, index = rulebook.signatures.of(exact, self.unavailable)
                for row, own in zip(rows.tolist(), index.tolist(), strict=True):
                    ruling, at_end = rulebook.ruling(self.advice.signature(row)), rulebook.ruling(signatures[own])
                    names, choice = {guard.name for guard in at_end.guards}, int(self.advice.choices[row])
                    escapes = self.advice.kinds[row] == HOME or (
                        self.advice.kinds[row] == OPERATE and not ruling.setters
                    )
                    found[row] |= any(guard.name not in names for guard in ruling.guards) or (
                        escapes and any(choice in rulebook.withheld_by[each] for each in names)
                    )
        return found

    def _milder_when_worse(self, law: laws.Law) -> Mask:
        found = np.zeros(len(self.cases), dtype=bool)
        for place, finding in enumerate(map(self.knowledge.catalogue.finding, law.findings)):
            if finding.states and (rows := self.turns % len(law.findings) == place).any():
                found[rows] = self.take(np.flatnonzero(rows)).milder_as(finding)
        return found

    def milder_as(self, finding: Finding) -> Mask:
        """Return the patients whose advice grows milder somewhere as this finding goes through its states."""
        base, scale, count = self.knowledge.base, finding.scale, len(finding.states)
        values = np.array([scale.middle(band) for band in range(count)]) if scale else np.arange(count, dtype=np.int8)
        repeated = self.take(np.tile(np.arange(len(self.cases)), count))
        cases = repeated.cases.without([finding.name])
        cases = replace(cases, values={**cases.values, finding.name: values.repeat(len(self.cases))})
        advice, possible = replace(repeated, cases=cases).advice, np.ones(len(cases), dtype=bool)
        for _names, rows in contradicted(base.catalogue, cases):
            possible &= ~rows
        deciding = [a.reserved or a.name in (base.workup_action, base.last_resort) for a in base.catalogue.actions]
        kinds = np.where(possible, advice.kinds, "").reshape(count, -1)
        observed = (kinds == STAY) & ~np.array(deciding)[advice.choices].reshape(count, -1)
        kept, operated = (
            np.logical_or.accumulate(was)[:-1] for was in (np.isin(kinds, [STAY, OPERATE]), kinds == OPERATE)
        )
        return np.asarray(((kept & (kinds[1:] == HOME)) | (operated & observed[1:])).any(axis=0))

    def _endless_plans(self, law: laws.Law) -> Mask:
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
