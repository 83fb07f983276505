import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.interval_coverage import coverage
from knowledge.engine import Conflict, parse_query
from knowledge.learning.fitting import build
from knowledge.learning.induction import induce
from knowledge.learning.resampling import CASE_WORTH
from tests.knowledge.learning.drawn import bare_base, cohort, draw, with_rules

BASE = bare_base("rebound", "tapping", "nausea", "leukocytes")


def learnt_from(size):
    outcomes, values = draw(np.random.default_rng(3), size)
    return induce(BASE, [cohort(BASE, outcomes, **values)])


def answers(knowledge, text):
    query = parse_query(text, knowledge.model.variables)
    return np.array([model.probability(query.event, query.given) for model in knowledge.resamples])


def test_a_build_is_repeatable_and_reports_its_progress():
    base, shares = learnt_from(300), []
    first, second = build(base, resamples=3, version="7", progress=shares.append), build(base, resamples=3)
    assert [m.to_bytes() for m in first.resamples] == [m.to_bytes() for m in second.resamples]
    assert len({m.to_bytes() for m in first.resamples}) == 3
    assert (first.version, shares[-1], shares) == ("7", 1, sorted(shares))


@pytest.mark.parametrize("size", [300, 10_000])
def test_a_counted_rule_varies_as_its_counts_would(size):
    base = learnt_from(size)
    hits, total = base.rules[0].counts
    found = answers(build(base), "P([Losl2=yes] | [Bef4=inflamed])")
    binomial = math.sqrt(hits * (total - hits) / total**3 / CASE_WORTH)
    assert found.std() == pytest.approx(binomial, rel=0.3)
    assert found.mean() == pytest.approx(hits / total, abs=binomial)


def test_a_stated_rule_varies_within_its_interval_and_the_prior_not_at_all():
    text = (
        "P([Losl2=yes] | [Bef4=inflamed]) = [0.6, 0.8]; P([Nausea2=yes] | [Bef4=other] AND [Ersch2=no]) = [0.1, 0.3];"
    )
    knowledge = build(with_rules(BASE, text))
    for question, low, high in (
        ("P([Losl2=yes] | [Bef4=inflamed])", 0.6, 0.8),
        ("P([Nausea2=yes] | [Bef4=other] AND [Ersch2=no])", 0.1, 0.3),
    ):
        found = answers(knowledge, question)
        assert low - 1e-6 <= found.min() < low + 0.05
        assert high - 0.05 < found.max() <= high + 1e-6
    assert answers(knowledge, "P([Bef4=perforated])") == pytest.approx(0.08, abs=1e-6)


@pytest.mark.parametrize(
    "quantity",
    [
        "P([Losl2=yes] | [Bef4=inflamed])",
        "P([Losl2=yes] | [Bef4=inflamed] OR [Bef4=perforated])",
        "P([Bef4=inflamed] | [Leuko7=20k+])",
        "P([Losl2=yes] | [Bef4=inflamed] AND [Ersch2=yes])",
        "P([Losl2=yes] AND [Ersch2=yes] | [Bef4=negative])",
    ],
)
@pytest.mark.slow
def test_resamples_keep_a_point_rule_that_overlaps_the_induced_ones_and_still_vary(quantity):
    base = learnt_from(1000)
    model, query = build(base, resamples=0).model, parse_query(quantity, base.catalogue.variables())
    value = model.probability(query.event, query.given)
    knowledge = build(with_rules(base, f"{quantity} = {value!r};"), resamples=6)
    assert answers(knowledge, quantity) == pytest.approx(value, abs=1e-5)
    assert len(set(answers(knowledge, "P([Nausea2=yes] | [Bef4=other])").round(5))) == 6
    assert {resample.cells for resample in knowledge.resamples} == {model.cells}


def test_what_a_rule_excludes_stays_excluded():
    base = learnt_from(1000)
    text = "P([Losl2=yes] | [Bef4=other]) = 0; P([Leuko7=20k+] | [Bef4=other] AND [Losl2=no]) = [0.1, 0.2];"
    kept = tuple(rule for rule in base.rules if "other" not in repr(rule.given))
    knowledge = build(with_rules(replace(base, rules=kept), text), resamples=3)
    assert answers(knowledge, "P([Losl2=yes] | [Bef4=other])").tolist() == [0, 0, 0]


def test_rules_in_conflict_are_not_built():
    with pytest.raises(Conflict):
        build(with_rules(BASE, "P([Losl2=yes]) = 0.2; P([Losl2=yes]) = 0.3;"))


@pytest.mark.slow
def test_the_intervals_cover_the_large_sample_fit_about_as_often_as_they_claim():
    covered, widths = coverage(learnt_from(5000), size=600, cohorts=10)
    assert covered.min() >= 0.92
    assert widths.max() < 0.25
