"""From counts to a knowledge base. docs/induction.md gives the reasons for this recipe.

1. Estimate P(state | outcome) for each finding (`margins`), and move it to obey the stated rules (`stated`).
2. Choose the pairs of findings that depend on each other. They are the *edges* of a graph (`graph`).
3. Write both as rules with tight intervals (`intervals`), and fit them. This is the model *as counted*.
4. Reshape it so that a worse finding never argues against disease (`shaping`), and discount it (`tempering`).
5. Leave out any edge that makes a check of clinical sense fail.
6. Open the intervals at the ends that do not bind.

Where induced rules clash with stated ones, the induced ones are dropped.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.knowledge_base import BaseRate, Knowledge, KnowledgeBase
from knowledge.base.scale import Floats
from knowledge.clinical.checks.clinical_sense import sense_checks
from knowledge.engine import And, Conflict, Model, NotConverged, Rule, RuleSet, TooLarge, fit, variables_of
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.learning.counts import CohortCounts
from knowledge.learning.graph import Edge, find_graph
from knowledge.learning.intervals import (
    PairRules,
    SingleRules,
    opened,
    outcome_formula,
    rounded_counts,
    rounded_shares,
)
from knowledge.learning.margins import estimate_margin
from knowledge.learning.pooling import Pool
from knowledge.learning.shaping import Shape
from knowledge.learning.stated import Stated
from knowledge.learning.tempering import Tempering

Progress = Callable[[float], None]


class NothingToInduce(InputError):
    pass


@dataclass(frozen=True, eq=False)
class _Fitted:
    base: KnowledgeBase
    model: Model | None
    """None where the stated rules fail by themselves. That is for their author to mend, and a fit will name them."""

    def failed_checks(self) -> set[str]:
        checks = sense_checks(Knowledge(self.base, self.model)) if self.model else ()
        return {check.name for check in checks if not check.passed}

    def opened(self) -> KnowledgeBase:
        return replace(self.base, rules=tuple(opened(self.base, self.model)))


def induce(base: KnowledgeBase, cohorts: Sequence[CohortCounts], progress: Progress | None = None) -> KnowledgeBase:
    """Return the base with its induced rules, base rates and counts replaced by what these cohorts give."""
    return _induce(base, cohorts, progress or (lambda share: None), for_advice=True)


def induce_alone(base: KnowledgeBase, cohort: CohortCounts, progress: Progress | None = None) -> RuleSet:
    """Return the rules that one cohort gives by itself, with its own frequencies of the outcomes, on its findings.

    Nothing is discounted or held to clinical sense: the rules describe these cases, whatever they show.
    """
    catalogue, pool = base.catalogue, Pool(base.catalogue, base.prior, [cohort])
    induced = _induce(replace(base, rules=()), [cohort], progress or (lambda share: None), for_advice=False)
    prior = tuple(
        Rule(outcome_formula(pool, index), None, share, share, "prior", cohort.name, rounded_counts(n, cohort.total))
        for index, (share, n) in enumerate(zip(rounded_shares(pool.shares, 6), pool.cases, strict=True))
    )
    absent = {finding.variable for finding in catalogue.modelled if finding.name not in cohort.findings}
    variables = tuple(variable for variable in induced.rule_set().variables if variable.name not in absent)
    return RuleSet(variables, prior + induced.rules)


def _induce(base: KnowledgeBase, cohorts: Sequence[CohortCounts], report: Progress, for_advice: bool) -> KnowledgeBase:
    """Take the steps of the recipe. Steps 4 and 5 are taken only `for_advice`."""
    if len({cohort.name for cohort in cohorts}) < len(cohorts):
        raise InputError(_("Two cohorts have the same name. Give each its own."))
    cohorts = sorted(cohorts, key=lambda cohort: cohort.name)
    pool, stated = Pool(base.catalogue, base.prior, cohorts), Stated(base)
    if not pool.strata:
        raise NothingToInduce(_("No case has a known outcome, so there is nothing to learn from."))

    rates, tables = _rates_and_tables(base, pool, stated)
    report(0.1)
    findings = tuple(map(base.catalogue.finding, tables))
    graph = find_graph(pool, findings, stated.links())
    report(0.2)

    counts = {cohort.name: cohort.to_json() for cohort in cohorts}
    emptied = replace(base, rules=_rules_to_keep(base, tables), base_rates=rates, counts=counts)
    fitter = _Fitter(base, emptied, pool, stated, tables)
    result = counted = fitter.as_counted(graph)
    if for_advice and counted.model is not None:
        # It measures against the whole graph, since a model that has lost an edge counts two related findings twice.
        tempering = Tempering(base, pool, findings, counted.model)

        def with_edges(edges: Sequence[Edge]) -> _Fitted:
            return fitter.for_advice(edges, fitter.as_counted(edges), tempering)

        with_all_edges = fitter.for_advice(graph, counted, tempering)
        report(0.4)
        result = _without_harmful_edges(with_all_edges, graph, with_edges, lambda share: report(0.4 + 0.6 * share))
    report(1.0)
    return result.opened()


def _rates_and_tables(base: KnowledgeBase, pool: Pool, stated: Stated) -> tuple[dict[str, BaseRate], dict[str, Floats]]:
    """Return the base rates by variable, and P(state | outcome) by finding for those that get induced rules."""
    of_tests = base.catalogue.with_parts([name for test in base.tests for name in test.reveals])
    rates, tables = {}, {}
    for finding in base.catalogue.modelled:
        estimate = estimate_margin(pool, finding)
        if estimate is None:
            table = _uncounted_table(finding, pool, stated)
        else:
            table = stated.adjust(finding, estimate, pool.shares)
            # A test's finding is left to the stated rules if they cover it. An induced edge would change the test's
            # published accuracy, and make valuing the test slow.
            if finding.name not in of_tests or stated.open_outcomes(finding).any():
                tables[finding.name] = table
        rates[str(finding.variable)] = BaseRate.over(finding.states, rounded_shares(pool.shares @ table))
    return rates, tables


def _uncounted_table(finding: Finding, pool: Pool, stated: Stated) -> Floats:
    """Return P(state | outcome) for a finding that no cohort has, from the stated rules alone."""
    uniform = np.full((len(pool.shares), len(finding.states)), 1 / len(finding.states))
    table = stated.adjust(finding, uniform, pool.shares)
    is_open = stated.open_outcomes(finding)
    if not is_open.all():
        # Outcomes without rules get the mean of the others, as a contrast with a uniform guess would pass for evidence.
        table[is_open] = np.average(table[~is_open], axis=0, weights=pool.shares[~is_open])
    return table


def _rules_to_keep(base: KnowledgeBase, recounted: Collection[str]) -> tuple[Rule, ...]:
    """Return the stated rules, and the outdated ones on findings that are not among the `recounted`.

    A rule is outdated if it names a band or an option that is gone. If no cohort can replace it, it stays on the
    admin's list, or its loss would go unnoticed.
    """
    uncounted = {finding.variable for finding in base.catalogue.modelled if finding.name not in recounted}
    waiting = {
        rule for rule in base.outdated_rules if any(atom.variable in uncounted for atom in base.retired_in(rule))
    }
    return tuple(rule for rule in base.rules if rule.origin != "induced" or rule in waiting)


class _Fitter:
    """Writes and fits the induced rules for any choice of edges."""

    def __init__(
        self, base: KnowledgeBase, emptied: KnowledgeBase, pool: Pool, stated: Stated, tables: Mapping[str, Floats]
    ) -> None:
        """`emptied` is what the rules are added to: `base` with the new counts, and without its old induced rules."""
        self._base, self._emptied, self._pool, self._stated, self._tables = base, emptied, pool, stated, tables
        self._singles = [(each, SingleRules(pool, stated, each)) for each in map(base.catalogue.finding, tables)]
        self._pairs: dict[tuple[str, str], PairRules] = {}
        self._switched_off = {(r.event, r.given) for r in base.rules if r.origin == "induced" and r.disabled}
        singles = [rules.at(tables[finding.name]) for finding, rules in self._singles]
        self._without_edges = self._extended(emptied, singles)

    def as_counted(self, edges: Sequence[Edge]) -> _Fitted:
        """Return the rules on single findings and on these edges, with the values that the counts give."""
        base, model = self._without_edges.base, self._without_edges.model
        if model is None or not edges:
            return self._without_edges
        return self._extended(base, [self._pair(edge, model).as_counted() for edge in edges])

    def for_advice(self, edges: Sequence[Edge], counted: _Fitted, tempering: Tempering) -> _Fitted:
        """Return the rules that `as_counted` gave for these edges, with their values reshaped and discounted."""
        pool, stated, margins = self._pool, self._stated, self._without_edges.model
        if margins is None or counted.model is None:
            return counted
        shape = Shape(self._base, pool, stated, counted.model, self._tables)

        @cache
        def keeping(share: float) -> _Fitted:
            discounted = shape.discounted(share)
            singles = [rules.at(discounted.table(finding).round(7)) for finding, rules in self._singles]
            pairs = [self._pair(edge, margins).shaped(discounted) for edge in edges]
            return self._extended(self._emptied, [*singles, *pairs])

        share_kept = tempering.share(lambda share: keeping(share).model)
        return keeping(share_kept)

    def _pair(self, edge: Edge, margins: Model) -> PairRules:
        """Each edge is counted once, however often its rules are written."""
        if (names := (edge[0].name, edge[1].name)) not in self._pairs:
            self._pairs[names] = PairRules(self._pool, margins, edge)
        return self._pairs[names]

    def _extended(self, base: KnowledgeBase, groups: Iterable[Iterable[Rule]]) -> _Fitted:
        """Add the rules and fit them. A rule that an admin had switched off stays off."""
        rules = (
            replace(rule, disabled=True) if (rule.event, rule.given) in self._switched_off else rule
            for rule in chain.from_iterable(groups)
        )
        return _without_clashes(replace(base, rules=(*base.rules, *rules)))


def _without_harmful_edges(
    with_all_edges: _Fitted, graph: Sequence[Edge], with_edges: Callable[[Sequence[Edge]], _Fitted], report: Progress
) -> _Fitted:
    """Return the rules without the edges that make a check fail, as by reversing the direction of a finding's effect.

    A check that fails even without any edge is not held against them.
    """
    failed = with_all_edges.failed_checks()
    if not failed:
        return with_all_edges
    best = with_edges(())
    excused = best.failed_checks()
    if failed <= excused:
        return with_all_edges
    kept: list[Edge] = []
    for done, edge in enumerate(graph, 1):
        larger = with_edges([*kept, edge])
        if larger.failed_checks() <= excused:
            best = larger
            kept.append(edge)
        report(done / (len(graph) + 1))
    return best


def _without_clashes(base: KnowledgeBase) -> _Fitted:
    """Drop induced rules until the rest fit."""
    while True:
        try:
            return _Fitted(base, fit(base.rule_set()))
        except (Conflict, NotConverged, TooLarge) as error:
            induced = [rule for rule in error.rules if rule.origin == "induced"]
            if not induced:
                return _Fitted(base, None)
            # Rules on pairs come after those on single findings, so a pair is given up first.
            family = _family(induced[-1])
            kept = (rule for rule in base.rules if rule.origin != "induced" or _family(rule) != family)
            base = replace(base, rules=tuple(kept))


def _family(rule: Rule) -> object:
    """Return a key that is the same for rules which are dropped together.

    All the rules on a pair go together, since dependence in only some outcomes would be read as evidence for those.
    """
    if isinstance(rule.given, And):
        return variables_of(rule.event, rule.given)
    return variables_of(rule.event), rule.given
