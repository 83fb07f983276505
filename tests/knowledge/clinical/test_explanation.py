from dataclasses import replace
from itertools import permutations
from math import log

import pytest

from knowledge.clinical.briefing import brief
from knowledge.clinical.values import read_findings
from knowledge.engine import parse
from tests.knowledge.clinical.small import (
    CORE,
    MODELLED,
    full_table,
    posterior,
    read,
    small_base,
    small_knowledge,
    weights_of,
)

TYPED = {**CORE, "temperature": "39.8", "ultrasound": "no"}
TARGETS = {"explanation": [0, 1], "perforation": [1]}


def logit(probability):
    return log(probability / (1 - probability))


def average_steps(seed, typed, orders, outcomes):
    def log_odds(names):
        return logit(posterior(full_table(seed), weights_of({name: typed[name] for name in names}))[outcomes].sum())

    steps = dict.fromkeys(typed, 0.0)
    for order in orders:
        for place, name in enumerate(order):
            steps[name] += (log_odds(order[: place + 1]) - log_odds(order[:place])) / len(orders)
    return steps


def steps_of(explanation):
    return {reason.finding.name: reason.step for reason in explanation.reasons}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("target", TARGETS)
def test_each_step_matches_a_sum_over_all_worlds(seed, target):
    orders = [MODELLED, MODELLED[::-1], sorted(MODELLED), sorted(MODELLED)[::-1]]
    found = getattr(brief(small_knowledge(seed), read(TYPED)), target)
    assert steps_of(found) == pytest.approx(average_steps(seed, TYPED, orders, TARGETS[target]), abs=1e-9)


def test_two_findings_get_their_average_over_every_order():
    typed = {"rebound": "yes", "guarding": "none"}
    expected = average_steps(0, typed, list(permutations(typed)), [0, 1])
    assert steps_of(brief(small_knowledge(), read(typed)).explanation) == pytest.approx(expected)


@pytest.mark.parametrize("typed", [{}, {"leukocytes": "9.9"}, {**TYPED, "temperature": "<38", "shock": "no"}])
def test_the_steps_add_up_from_the_prior_to_the_advices_probability(typed):
    briefing = brief(small_knowledge(), read(typed))
    results = {"explanation": briefing.advice.appendicitis, "perforation": briefing.advice.probabilities["perforated"]}
    for target, outcomes in TARGETS.items():
        found = getattr(briefing, target)
        assert found.prior == pytest.approx(posterior(full_table(), {})[outcomes].sum())
        assert found.result == pytest.approx(results[target])
        assert logit(found.prior) + sum(steps_of(found).values()) == pytest.approx(logit(found.result))
        running = [found.prior, *(reason.after for reason in found.reasons)]
        assert [reason.before for reason in found.reasons] == pytest.approx(running[:-1])
        assert running[-1] == pytest.approx(found.result)


def test_the_order_of_entry_changes_nothing():
    backwards = dict(reversed(read(TYPED).items()))
    assert brief(small_knowledge(), backwards).to_json() == brief(small_knowledge(), read(TYPED)).to_json()


def test_a_reason_opens_the_rules_that_bear_on_its_value_and_names_estimates():
    rules = parse(
        """
        P([Leuko7=20k+] | [Bef4=inflamed]) = 0.09 {origin: literature, source: "far band"};
        P([Leuko7=15k-20k] OR [Leuko7=20k+] | [Bef4=inflamed]) = 0.4 {origin: induced, source: "next edge"};
        P([Leuko7=12k-15k] | [Bef4=other]) = 0.3 {origin: estimate, source: "own band"};
        P([Leuko7=12k-15k] | [Bef4=negative]) = 0.3 {origin: admin, source: "off", disabled};
        P([Leuko7=12k-15k] | [Bef4=other] * [S3Q2=yes]) = 0.3 {origin: induced, source: "entered tie"};
        P([Leuko7=12k-15k] | [Bef4=other] * [Sono2=yes]) = 0.3 {origin: induced, source: "tie not entered"};
        P([Leuko7=12k-15k] | [Bef4=other] * NOT [S3Q2=yes]) = 0.3 {origin: induced, source: "tie not met"};
        P([Losl2=no] | [Bef4=other]) = 0.7 {origin: estimate, source: "other option"};
        """,
        small_base().catalogue.variables(),
    ).rules
    knowledge = replace(small_knowledge(), base=replace(small_base(), rules=rules))
    reasons = {reason.finding.name: reason for reason in brief(knowledge, read(CORE)).reasons}
    assert [ground.rule.source for ground in reasons["leukocytes"].grounds] == ["next edge", "own band", "entered tie"]
    assert "1 of the 3" in reasons["leukocytes"].basis
    assert reasons["rebound"].basis == "All rules behind this are model-written estimates."
    assert (reasons["age"].estimated, reasons["age"].basis) == (False, "No rule covers this finding.")


@pytest.mark.parametrize(
    ("typed", "marked"),
    [
        ({"leukocytes": "13", "guarding": "local", "bowel_sounds": "weak"}, {"bowel_sounds"}),
        ({"leukocytes": "13", "pain_rlq": "no", "urine": "yes", "nausea": "yes"}, {"leukocytes", "urine", "nausea"}),
    ],
)
def test_estimates_for_a_rare_outcome_mark_a_reason_only_where_that_outcome_is_likely(shipped, typed, marked):
    reasons = {r.finding.name: r for r in brief(shipped, read_findings(shipped.catalogue, typed)).reasons}
    assert {name for name, reason in reasons.items() if reason.estimated} == marked
    assert "Model-written estimates" in reasons["leukocytes"].basis
