"""From counts to a knowledge base. docs/induction.md explains the recipe."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from knowledge.base.knowledge_base import BaseRate, Knowledge, KnowledgeBase
from knowledge.clinical.checks.clinical_sense import sense_checks
from knowledge.engine import And, Conflict, Model, NotConverged, Rule, RuleSet, TooLarge, fit, variables_of
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.learning.counts import CohortCounts
from knowledge.learning.graph import Edge, find_graph
from knowledge.learning.intervals import (
    opened,
    outcome_formula,
    pair_rules,
    rounded_counts,
    rounded_shares,
    single_rules,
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
    """The base with its induced rules, base rates and counts replaced by what these cohorts give."""
    return _induce(base, cohorts, progress or (lambda share: None), for_advice=True)


def induce_alone(base: KnowledgeBase, cohort: CohortCounts, progress: Progress | None = None) -> RuleSet:
    """What one cohort says by itself, with its own frequencies of the outcomes, on the findings that it has.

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
    if len({cohort.name for cohort in cohorts}) < len(cohorts):
        raise InputError(_("Two cohorts have the same name. Give each its own."))
    cohorts = sorted(cohorts, key=lambda cohort: cohort.name)
    pool, stated = Pool(base.catalogue, base.prior, cohorts), Stated(base)
    if not pool.strata:
        raise NothingToInduce(_("No case has a known outcome, so there is nothing to learn from."))

    # An induced edge would change a test's published accuracy, and make valuing the test slow.
    tested = base.catalogue.with_parts([name for test in base.tests for name in test.reveals])
    rates, tables = {}, {}
    for finding in base.catalogue.modelled:
        estimate = estimate_margin(pool, finding)
        uniform = np.full((len(pool.shares), len(finding.states)), 1 / len(finding.states))
        table = stated.adjust(finding, uniform if estimate is None else estimate, pool.shares)
        if estimate is None and not (open_outcomes := stated.open_outcomes(finding)).all():
            # A contrast with a uniform guess would pass for evidence.
            table[open_outcomes] = np.average(table[~open_outcomes], axis=0, weights=pool.shares[~open_outcomes])
        rates[str(finding.variable)] = BaseRate.over(finding.states, rounded_shares(pool.shares @ table))
        if estimate is not None and (finding.name not in tested or stated.open_outcomes(finding).any()):
            tables[finding.name] = table
    report(0.1)

    findings = tuple(map(base.catalogue.finding, tables))
    graph = find_graph(pool, findings, stated.links())
    report(0.2)

    switched_off = {(rule.event, rule.given) for rule in base.rules if rule.origin == "induced" and rule.disabled}

    def extended(to: KnowledgeBase, families: Iterable[Iterable[Rule]]) -> _Fitted:
        rules = (replace(r, disabled=(r.event, r.given) in switched_off) for family in families for r in family)
        return _without_clashes(replace(to, rules=(*to.rules, *rules)))

    # An outdated rule that no cohort can recount stays on the admin's list, or its loss would go unnoticed.
    uncounted = {finding.variable for finding in base.catalogue.modelled if finding.name not in tables}
    waiting = {
        rule for rule in base.outdated_rules if any(atom.variable in uncounted for atom in base.retired_in(rule))
    }
    emptied = replace(
        base,
        rules=tuple(rule for rule in base.rules if rule.origin != "induced" or rule in waiting),
        base_rates=rates,
        counts={cohort.name: cohort.to_json() for cohort in cohorts},
    )
    singles = extended(emptied, (single_rules(pool, stated, finding, tables[finding.name]) for finding in findings))

    def as_counted(edges: Sequence[Edge]) -> _Fitted:
        model = singles.model
        return extended(singles.base, [pair_rules(pool, model, edge) for edge in edges]) if model and edges else singles

    whole = as_counted(graph)
    if not for_advice or singles.model is None or whole.model is None:
        report(1.0)
        return whole.opened()
    # It measures against the whole graph, since a model that has lost an edge counts two related findings twice.
    margins, tempering = singles.model, Tempering(base, pool, findings, whole.model)

    def with_edges(edges: Sequence[Edge], counted: _Fitted | None = None) -> _Fitted:
        counted = counted or as_counted(edges)
        if counted.model is None:
            return counted
        shape = Shape(base, pool, stated, counted.model, tables)

        @cache
        def keeping(share: float) -> _Fitted:
            discounted = shape.discounted(share)
            shaped = [single_rules(pool, stated, f, discounted.table(f).round(7)) for f in findings]
            return extended(emptied, [*shaped, *(pair_rules(pool, margins, edge, discounted) for edge in edges)])

        return keeping(tempering.share(lambda share: keeping(share).model))

    whole = with_edges(graph, whole)
    report(0.4)
    if (failed := whole.failed_checks()) and failed - (excused := (bare := with_edges(())).failed_checks()):
        # Some edge reverses the direction of a finding's effect. Take them one by one, and leave out those that do.
        whole, kept = bare, list[Edge]()
        for done, edge in enumerate(graph, 1):
            if (larger := with_edges([*kept, edge])).failed_checks() <= excused:
                whole, kept = larger, [*kept, edge]
            report(0.4 + 0.6 * done / (len(graph) + 1))
    report(1.0)
    return whole.opened()


def _without_clashes(base: KnowledgeBase) -> _Fitted:
    """Drop induced rules until the rest fit."""
    while True:
        try:
            return _Fitted(base, fit(base.rule_set()))
        except (Conflict, NotConverged, TooLarge) as error:
            induced = [rule for rule in error.rules if rule.origin == "induced"]
            if not induced:
                return _Fitted(base, None)
            # The last is on a pair if any is.
            family = _family(induced[-1])
            kept = (rule for rule in base.rules if rule.origin != "induced" or _family(rule) != family)
            base = replace(base, rules=tuple(kept))


def _family(rule: Rule) -> object:
    """A pair's rules go together, since dependence in some outcomes only would be read as evidence for them."""
    if isinstance(rule.given, And):
        return variables_of(rule.event, rule.given)
    return variables_of(rule.event), rule.given
