from dataclasses import replace
from math import log

import pytest

from knowledge.clinical.briefing import brief
from knowledge.clinical.values import read_findings
from knowledge.engine import parse
from tests.knowledge.clinical.small import (
    CORE,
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


def log_odds(seed, typed, outcomes):
    return logit(posterior(full_table(seed), weights_of(typed))[outcomes].sum())


def steps_of(explanation):
    return {reason.finding.name: reason.step for reason in explanation.reasons}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("target", TARGETS)
def test_each_step_is_what_taking_the_finding_away_would_undo(seed, target):
    with_all = log_odds(seed, TYPED, TARGETS[target])
    expected = {
        name: with_all - log_odds(seed, {key: value for key, value in TYPED.items() if key != name}, TARGETS[target])
        for name in TYPED
    }
    found = getattr(brief(small_knowledge(seed), read(TYPED)), target)
    assert steps_of(found) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("typed", [{}, {"leukocytes": "9.9"}, {**TYPED, "temperature": "<38", "shock": "no"}])
def test_the_steps_add_up_from_the_prior_to_the_advices_probability(typed):
    briefing = brief(small_knowledge(), read(typed))
    results = {"explanation": briefing.advice.appendicitis, "perforation": briefing.advice.probabilities["perforated"]}
    for target, outcomes in TARGETS.items():
        found = getattr(briefing, target)
        assert found.prior == pytest.approx(posterior(full_table(), {})[outcomes].sum())
        assert found.result == pytest.approx(results[target])
        assert logit(found.prior) + sum(steps_of(found).values()) + found.overlap == pytest.approx(logit(found.result))
        running = [found.prior, *(reason.after for reason in found.reasons)]
        assert [reason.before for reason in found.reasons] == pytest.approx(running[:-1])
        assert logit(running[-1]) + found.overlap == pytest.approx(logit(found.result))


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
        (
            {"leukocytes": "13", "pain_rlq": "no", "urine": "yes", "nausea": "yes"},
            {"leukocytes", "pain_rlq", "urine", "nausea"},
        ),
    ],
)
def test_estimates_for_a_rare_outcome_mark_a_reason_only_where_that_outcome_is_likely(shipped, typed, marked):
    reasons = {r.finding.name: r for r in brief(shipped, read_findings(shipped.catalogue, typed)).reasons}
    assert {name for name, reason in reasons.items() if reason.estimated} == marked
    assert "Model-written estimates" in reasons["leukocytes"].basis
