"""Small knowledge bases and invented cohorts whose true frequencies are known."""

from dataclasses import replace

import numpy as np

from knowledge.appendicitis import shipped_base
from knowledge.base.differential import Differential
from knowledge.base.laws import Laws
from knowledge.clinical.cases import Cases
from knowledge.engine import fit, parse, parse_query
from knowledge.learning.counts import count

OUTCOMES = ("inflamed", "perforated", "negative", "other")
REBOUND = np.array([0.7, 0.85, 0.3, 0.4])


def bare_base(*names, rules=""):
    """The shipped outcomes and prior, with only these findings and rules."""
    base = shipped_base()
    catalogue = replace(base.catalogue, findings=tuple(map(base.catalogue.finding, names)))
    emptied = dict.fromkeys(("rules", "guards", "situations", "tests", "must_not_miss", "test_patients"), ())
    emptied["differential"] = Differential()
    costs = {"cost_matrices": {"lexmed": base.cost_matrices["lexmed"]}, "default_costs": "lexmed"}
    emptied |= {"laws": Laws(), "stages": tuple(replace(stage, precedence=()) for stage in base.stages)}
    checks = base.checks.fitted_to(catalogue)
    bare = replace(base, catalogue=catalogue, base_rates={}, counts={}, checks=checks, **emptied, **costs)
    return with_rules(replace(bare, evidence_weight=1), rules)


def with_rules(base, text):
    added = parse(text, base.catalogue.variables()).rules
    return replace(base, rules=(*base.rules, *(replace(rule, origin="admin") for rule in added)))


def with_finding(base, finding):
    findings = {each.name: each for each in base.catalogue.findings} | {finding.name: finding}
    return replace(base, catalogue=replace(base.catalogue, findings=tuple(findings.values())))


def with_edges(base, name, edges):
    finding = base.catalogue.finding(name)
    return with_finding(base, replace(finding, scale=replace(finding.scale, edges=edges)))


def sign(rng, chance):
    """Option 0 is “yes”."""
    return (rng.random(len(chance)) >= chance).astype(np.int8)


def draw(rng, n):
    """Tapping follows rebound, and says a little more. Nausea and leukocytes follow only the outcome."""
    outcomes = rng.choice(4, n, p=[0.35, 0.15, 0.35, 0.15])
    rebound = sign(rng, REBOUND[outcomes])
    return outcomes, {
        "rebound": rebound,
        "tapping": sign(rng, np.where(rebound == 0, 0.7, 0.15) + 0.15 * (outcomes < 2)),
        "nausea": sign(rng, np.array([0.6, 0.8, 0.4, 0.6])[outcomes]),
        "leukocytes": rng.lognormal(np.log([13, 16, 9, 11])[outcomes], 0.35),
    }


def cohort(base, outcomes, name="cohort", *, coarse=False, **values):
    allowed = np.eye(4, dtype=bool)[outcomes]
    if coarse:
        allowed |= allowed[:, [1, 0, 3, 2]]
    return count(Cases(np.arange(len(outcomes)), values, allowed), base.catalogue, name, name)


def asker(rule_set):
    model = fit(rule_set)

    def ask(text):
        query = parse_query(text, rule_set.variables)
        return model.probability(query.event, query.given)

    return ask
