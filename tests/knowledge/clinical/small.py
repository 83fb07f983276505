"""A model small enough to enumerate, and answers from its full table that share no code with the product."""

from dataclasses import replace
from functools import cache

import numpy as np

from knowledge.appendicitis import shipped_base
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.values import read_findings
from knowledge.engine import Factor, Model

MODELLED = ("age", "sex", "pain_rlq", "guarding", "rebound", "temperature", "leukocytes", "ultrasound")
PAIRS = (("guarding", "rebound"), ("temperature", "leukocytes"), ("rebound", "ultrasound"))
CORE = {"age": "23", "sex": "male", "pain_rlq": "yes", "guarding": "local", "rebound": "yes", "leukocytes": "13"}
COSTS = {
    "operation": (0, 500, 5800, 6000),
    "emergency_operation": (500, 0, 6300, 6500),
    "outpatient_observation": (12000, 150000, 0, 16500),
    "further_workup": (3000, 5000, 1300, 0),
    "inpatient_observation": (3500, 7000, 400, 600),
}


@cache
def small_base():
    """The shipped guards, with the book's costs, which weigh no tests."""
    base = shipped_base()
    findings = tuple(
        f if f.name in MODELLED else replace(f, variable=None, part_of=None) for f in base.catalogue.findings
    )
    emptied = {"rules": (), "base_rates": {}, "counts": {}, "test_patients": ()}
    costs = {"cost_matrices": {"lexmed": base.cost_matrices["lexmed"]}, "default_costs": "lexmed"}
    return replace(base, catalogue=replace(base.catalogue, findings=findings), **emptied, **costs)


def read(typed):
    return read_findings(small_base().catalogue, typed)


def _tables(seed, jitter_seed=None):
    """Random tables over the outcome and one or two findings, by the findings' names."""
    rng, jitter = np.random.default_rng(seed), np.random.default_rng(jitter_seed)
    sizes = {name: len(small_base().catalogue.finding(name).states) for name in MODELLED}
    tables = {(): np.array([0.4, 0.1, 0.45, 0.05])}
    for names in (*((name,) for name in MODELLED), *PAIRS):
        shape = (4, *(sizes[name] for name in names))
        table = np.exp(rng.normal(0, 0.8, shape) + (0 if jitter_seed is None else jitter.normal(0, 0.1, shape)))
        tables[names] = table / table.mean(axis=tuple(range(1, len(shape))), keepdims=True)
    return tables


def _model(tables):
    catalogue = small_base().catalogue
    factors = [Factor(("Bef4", *(catalogue.finding(n).variable for n in names)), t) for names, t in tables.items()]
    return Model.from_factors(catalogue.variables(), factors)


@cache
def small_knowledge(seed=0, resamples=0):
    models = tuple(_model(_tables(seed, jitter)) for jitter in range(resamples))
    return Knowledge(small_base(), _model(_tables(seed)), models, "small")


def fixed_knowledge(probabilities, base=None, resamples=()):
    """Knowledge that answers with these probabilities whatever is entered."""
    base = base or small_base()

    def model(shares):
        return Model.from_factors(base.catalogue.variables(), [Factor(("Bef4",), np.array(shares))])

    return Knowledge(base, model(probabilities), tuple(map(model, resamples)), "fixed")


@cache
def full_table(seed=0, jitter_seed=None):
    """Every world's probability: the outcome, then the findings in the order of MODELLED."""
    operands = []
    for names, table in _tables(seed, jitter_seed).items():
        operands += [table, [0, *(1 + MODELLED.index(name) for name in names)]]
    table = np.einsum(*operands, list(range(1 + len(MODELLED))))
    return table / table.sum()


def crisp(name, value):
    """The weights of an option, or of a number that is far from every edge."""
    finding = small_base().catalogue.finding(name)
    index = sum(float(value) >= e for e in finding.scale.edges) if finding.scale else finding.states.index(value)
    return np.eye(len(finding.states))[index]


def weights_of(typed):
    return {name: crisp(name, value) for name, value in typed.items() if name in MODELLED}


def mass(table, weights):
    """P(outcome and evidence), by summing the worlds."""
    for axis in reversed(range(len(MODELLED))):
        table = table @ weights.get(MODELLED[axis], np.ones(table.shape[-1]))
    return table


def posterior(table, weights):
    found = mass(table, weights)
    return found / found.sum()
