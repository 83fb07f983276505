"""The evidence weight, measured on what the fitted rules answer."""

from dataclasses import replace

import numpy as np
import pytest

from knowledge.engine import fit
from knowledge.learning.induction import induce
from tests.knowledge.learning.drawn import OUTCOMES, bare_base, cohort, draw, sign, with_rules

BASE = bare_base("rebound", "tapping", "nausea", "leukocytes", "migration")
COUNTED = ["Losl2", "Ersch2", "Nausea2", "Leuko7"]


def stating_migration(chances):
    rules = (f"P([Migr2=yes] | [Bef4={outcome}]) = {p};" for outcome, p in zip(OUTCOMES, chances, strict=True))
    return with_rules(BASE, "".join(rules))


def cohort_with_migration(chances, recorded=1.0):
    rng = np.random.default_rng(0)
    outcomes, values = draw(rng, 20_000)
    migration = np.where(rng.random(len(outcomes)) < recorded, sign(rng, np.array(chances)[outcomes]), -1)
    return cohort(BASE, outcomes, migration=migration.astype(np.int8), **values)


def share_of_spread(base, counts, weight, variables):
    """Summed over every possible patient, where induction draws a sample."""
    whole, tempered = (
        fit(induce(replace(base, evidence_weight=each), [counts]).rule_set()).joint(["Bef4", *variables]).reshape(4, -1)
        for each in (1, weight)
    )
    spreads = [np.cov(np.log(j[:2].sum(0) / j[2:].sum(0)), aweights=whole.sum(0)) ** 0.5 for j in (whole, tempered)]
    return spreads[1] / spreads[0]


def test_a_stated_rule_does_not_undo_the_weight_and_is_not_changed():
    chances = [0.55, 0.55, 0.2, 0.2]
    base, counts = stating_migration(chances), cohort_with_migration(chances)
    assert share_of_spread(base, counts, 0.8, [*COUNTED, "Migr2"]) == pytest.approx(0.8, abs=0.015)
    model = fit(induce(replace(base, evidence_weight=0.8), [counts]).rule_set())
    assert [model.posterior("Migr2", {"Bef4": outcome})[0] for outcome in OUTCOMES] == pytest.approx(chances, abs=1e-5)


def test_a_strong_finding_that_few_cases_record_does_not_discount_the_others():
    chances = [0.9, 0.9, 0.1, 0.1]
    counts = cohort_with_migration(chances, recorded=0.01)
    assert share_of_spread(stating_migration(chances), counts, 0.8, COUNTED) == pytest.approx(0.8, abs=0.02)


def test_overwhelming_stated_rules_leave_the_counts_three_quarters_of_the_weight():
    chances = [0.98, 0.98, 0.02, 0.02]
    base, counts = stating_migration(chances), cohort_with_migration(chances)

    def log_odds_ratio(weight):
        joint = fit(induce(replace(base, evidence_weight=weight), [counts]).rule_set()).joint(["Bef4", "Nausea2"])
        return np.log(joint[0, 0] * joint[2, 1] / (joint[0, 1] * joint[2, 0]))

    assert log_odds_ratio(0.8) / log_odds_ratio(1) == pytest.approx(0.75 * 0.8, abs=0.01)
