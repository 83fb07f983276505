from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from knowledge.base.catalogue import Finding, Option
from knowledge.base.files import fingerprint
from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.checks.clinical_sense import sense_checks
from knowledge.engine import Conflict, fit, variables_of, write_rule
from knowledge.errors import InputError
from knowledge.learning import induction
from knowledge.learning.counts import cohorts_of
from knowledge.learning.induction import NothingToInduce, induce, induce_alone
from tests.knowledge.learning.drawn import (
    OUTCOMES,
    REBOUND,
    asker,
    bare_base,
    cohort,
    draw,
    sign,
    with_edges,
    with_finding,
    with_rules,
)

BASE = bare_base("rebound", "tapping", "nausea", "leukocytes", "guarding")
HIGH = "[Leuko7=12k-15k] OR [Leuko7=15k-20k] OR [Leuko7=20k+]"


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(scope="module")
def learnt():
    outcomes, values = draw(np.random.default_rng(2), 3000)
    return induce(BASE, [cohort(BASE, outcomes, **values)])


def edges_of(rules):
    scopes = {frozenset(variables_of(rule.event, rule.given)) - {"Bef4"} for rule in rules if rule.origin == "induced"}
    return {tuple(sorted(scope)) for scope in scopes if len(scope) > 1}


def test_many_cases_give_back_their_frequencies_although_findings_are_missing(rng):
    outcomes, values = draw(rng, 40_000)
    high = values["leukocytes"] >= 12
    # Missing depends on the outcome, and must not become evidence.
    values["rebound"] = np.where(rng.random(len(outcomes)) < 0.6 * (outcomes > 1), -1, values["rebound"])
    ask = asker(induce_alone(BASE, cohort(BASE, outcomes, **values)))
    for index, outcome in enumerate(OUTCOMES):
        assert ask(f"P([Bef4={outcome}])") == pytest.approx(np.mean(outcomes == index), abs=1e-4)
        assert ask(f"P([Losl2=yes] | [Bef4={outcome}])") == pytest.approx(REBOUND[index], abs=0.02)
        assert ask(f"P({HIGH} | [Bef4={outcome}])") == pytest.approx(high[outcomes == index].mean(), abs=0.01)
        follows = ask(f"P([Ersch2=yes] | [Bef4={outcome}] AND [Losl2=yes])")
        assert follows == pytest.approx(0.85 if index < 2 else 0.7, abs=0.03)


def test_the_graph_has_the_true_edge_and_no_other(learnt):
    assert edges_of(learnt.rules) == {("Ersch2", "Losl2")}


def test_two_findings_that_only_share_a_neighbour_get_no_edge(rng):
    outcomes, values = draw(rng, 3000)
    values["nausea"] = sign(rng, np.where(values["tapping"] == 0, 0.85, 0.15))
    rules = induce_alone(BASE, cohort(BASE, outcomes, **values)).rules
    assert edges_of(rules) == {("Ersch2", "Losl2"), ("Ersch2", "Nausea2")}


def test_dependence_that_reverses_with_the_outcome_is_found(rng):
    outcomes = rng.choice([0, 2], 2000)
    rebound = sign(rng, np.full(2000, 0.5))
    tapping = sign(rng, np.where((rebound == 0) == (outcomes == 0), 0.9, 0.1))
    ask = asker(induce_alone(BASE, cohort(BASE, outcomes, rebound=rebound, tapping=tapping)))
    assert ask("P([Bef4=inflamed] | [Losl2=yes] AND [Ersch2=yes])") == pytest.approx(0.9, abs=0.04)


def test_bands_are_smoothed_but_a_clear_peak_is_kept(rng):
    outcomes = np.repeat([0, 2], 150)
    leukocytes = np.concatenate([np.full(150, 11.0), rng.choice([5.0, 25.0], 150)])
    ask = asker(induce_alone(BASE, cohort(BASE, outcomes, leukocytes=leukocytes)))
    assert ask("P([Leuko7=10k-12k] | [Bef4=inflamed])") > 0.9
    assert ask("P([Leuko7=10k-12k] | [Bef4=negative])") < 0.1


def test_a_rule_keeps_its_counts_and_reaches_their_95_percent_limit():
    outcomes = np.repeat([0, 0, 2, 2], [140, 60, 50, 150])
    rules = induce_alone(BASE, cohort(BASE, outcomes, rebound=np.repeat([0, 1, 0, 1], [140, 60, 50, 150]))).rules
    inflamed, negative = (rule for rule in rules if rule.origin == "induced")
    assert (inflamed.counts, negative.counts, inflamed.source) == ((140, 200), (50, 200), "cohort")
    assert inflamed.low == pytest.approx(0.7, abs=0.015)
    assert inflamed.high == pytest.approx(binomtest(140, 200).proportion_ci(method="wilson").high, abs=0.001)
    assert negative.low == pytest.approx(binomtest(50, 200).proportion_ci(method="wilson").low, abs=0.001)


def test_opening_the_intervals_changes_no_answer(learnt, monkeypatch):
    monkeypatch.setattr(induction, "opened", lambda base, model: base.rules)
    tight = induce(BASE, cohorts_of(learnt))
    names = [variable.name for variable in learnt.rule_set().variables]
    assert sum(r.high - r.low for r in learnt.rules) > 5 * sum(r.high - r.low for r in tight.rules)
    assert fit(learnt.rule_set()).joint(names) == pytest.approx(fit(tight.rule_set()).joint(names), rel=1e-4)


def test_a_coarse_outcome_teaches_both_its_members_alike(rng):
    outcomes, values = draw(rng, 5000)
    ask = asker(induce_alone(BASE, cohort(BASE, outcomes, coarse=True, rebound=values["rebound"])))
    seen = np.mean(values["rebound"][outcomes < 2] == 0)
    assert [ask(f"P([Losl2=yes] | [Bef4={o}])") for o in OUTCOMES[:2]] == pytest.approx([seen, seen], abs=0.005)
    assert ask("P([Bef4=perforated] | [Bef4=inflamed] OR [Bef4=perforated])") == pytest.approx(0.2, abs=1e-4)


def test_a_difference_between_cohorts_is_neither_evidence_nor_dependence(rng):
    cohorts = []
    for name, ill, habit in (("surgical", 0.9, 0.8), ("general", 0.1, 0.2)):
        outcomes, chance = np.where(rng.random(3000) < ill, 0, 2), np.full(3000, habit)
        cohorts.append(cohort(BASE, outcomes, name, nausea=sign(rng, chance), rebound=sign(rng, chance)))
    base = induce(BASE, cohorts)
    # Added up, the two tables would give 0.64.
    found = asker(base.rule_set())("P([Bef4=inflamed] | [Nausea2=yes] AND ([Bef4=inflamed] OR [Bef4=negative]))")
    assert found == pytest.approx(0.32 / 0.83, abs=0.04)
    assert not edges_of(base.rules)


def test_the_order_of_the_cohorts_does_not_matter(rng):
    drawn = [draw(rng, 200), draw(rng, 300)]
    cohorts = [cohort(BASE, outcomes, name, **values) for name, (outcomes, values) in zip("ab", drawn, strict=True)]
    assert fingerprint(induce(BASE, cohorts)) == fingerprint(induce(BASE, cohorts[::-1]))


def test_an_edge_that_would_turn_a_sign_around_is_left_out_of_advice(rng):
    outcomes = rng.choice([0, 2], 4000)
    rebound = sign(rng, np.where(outcomes == 0, 0.85, 0.15))
    # With rebound known, tapping speaks against appendicitis here.
    tapping = sign(rng, np.where(rebound == 0, 0.85, 0.25) - 0.15 * (outcomes == 0))
    counts = cohort(BASE, outcomes, coarse=True, rebound=rebound, tapping=tapping)
    base = induce(BASE, [counts])
    checks = {check.name: check.passed for check in sense_checks(Knowledge(base, fit(base.rule_set())))}
    assert edges_of(induce_alone(BASE, counts).rules) == {("Ersch2", "Losl2")}
    assert not edges_of(base.rules)
    assert checks["never_lowers:tapping=yes"]


def test_a_counted_finding_keeps_the_share_of_its_log_odds_that_the_evidence_weight_gives(rng):
    outcomes, values = draw(rng, 20_000)
    counts = cohort(BASE, outcomes, rebound=values["rebound"])

    def log_odds_ratio(weight):
        ask = asker(induce(replace(BASE, evidence_weight=weight), [counts]).rule_set())
        ill, well = (ask(f"P([Losl2=yes] | [Bef4={outcome}])") for outcome in ("inflamed", "negative"))
        return np.log(ill / (1 - ill) * (1 - well) / well)

    assert log_odds_ratio(1) == pytest.approx(np.log(0.7 / 0.3 * 0.7 / 0.3), abs=0.1)
    assert log_odds_ratio(0.6) == pytest.approx(0.6 * log_odds_ratio(1), abs=0.05)


@pytest.mark.parametrize(
    ("quantity", "value"),
    [
        ("P([Losl2=yes] | [Bef4=inflamed])", 0.1),
        ("P([Losl2=no] | [Bef4=inflamed])", 0.95),
        ("P([Losl2=yes] | [Bef4=inflamed])", 1),
        ("P([Losl2=yes] | [Bef4=inflamed] OR [Bef4=perforated])", 0.2),
        ("P([Losl2=yes])", 0.1),
        ("P([Bef4=inflamed] | [Losl2=yes])", 0.1),
        ("P([Leuko7=10k-12k] | [Bef4=negative])", 0.7),
        ("P([Leuko7=0-6k] | [Bef4=perforated])", 0),
        ("P([Ersch2=yes] | [Bef4=inflamed] AND [Losl2=yes])", 0.05),
        ("P([Losl2=yes] AND [Nausea2=yes] AND [Ersch2=yes] | [Bef4=negative])", 0.9),
    ],
)
@pytest.mark.slow
def test_an_admins_rule_holds_and_clashes_with_nothing_induced(learnt, quantity, value):
    edited = with_rules(learnt, f"{quantity} = {value};")
    base = induce(edited, cohorts_of(learnt))
    ask = asker(base.rule_set())
    assert base.rules[-1] == edited.rules[-1]
    assert ask(quantity) == pytest.approx(value, abs=1e-5)
    assert ask(f"P({HIGH} | [Bef4=inflamed])") == pytest.approx(0.59, abs=0.04)


def test_a_stated_rule_replaces_the_induced_one_on_the_same_quantity_and_no_more(learnt):
    text = "P([Losl2=no] | [Bef4=inflamed]) = [0.1, 0.5]; P([Leuko7=0-6k] | [Bef4=negative]) = 0.3;"
    base = induce(with_rules(learnt, text), cohorts_of(learnt))

    def quantities(rules):
        return {write_rule(rule).partition(" = ")[0] for rule in rules if rule.origin == "induced"}

    rebound, leukocytes = sorted(quantities(learnt.rules) - quantities(base.rules), key=len)
    assert rebound == "P([Losl2=yes] | [Bef4=inflamed])"
    assert leukocytes.startswith("P([Leuko7=6k-8k] OR")


def test_stated_rules_that_clash_by_themselves_are_left_for_their_author(learnt):
    edited = with_rules(learnt, "P([Losl2=yes] | [Bef4=other]) = 0.1; P([Losl2=yes] | [Bef4=other]) = 0.2;")
    with pytest.raises(Conflict) as caught:
        fit(induce(edited, cohorts_of(learnt)).rule_set())
    assert caught.value.rules == edited.rules[-2:]


def test_a_disabled_induced_rule_stays_disabled(learnt):
    edited = replace(learnt, rules=(replace(learnt.rules[0], disabled=True), *learnt.rules[1:]))
    disabled = [rule for rule in induce(edited, cohorts_of(learnt)).rules if rule.disabled]
    assert [(rule.event, rule.given) for rule in disabled] == [(learnt.rules[0].event, learnt.rules[0].given)]


@pytest.mark.parametrize("edges", [(8, 12, 20), (6, 8, 11, 12, 15, 20), (4, 6, 8, 10, 12, 13, 15, 20)])
def test_counts_still_serve_at_the_edges_that_new_bands_have_kept(learnt, edges):
    base = induce(with_edges(learnt, "leukocytes", edges), cohorts_of(learnt))
    states = base.catalogue.finding("leukocytes").states
    high = " OR ".join(f"[Leuko7={state}]" for state in states[edges.index(12) + 1 :])
    expected = asker(learnt.rule_set())(f"P({HIGH} | [Bef4=inflamed])")
    assert (base.outdated_rules, base.outdated_base_rates) == ((), ())
    assert asker(base.rule_set())(f"P({high} | [Bef4=inflamed])") == pytest.approx(expected, abs=0.01)
    rules = [rule for rule in base.rules if variables_of(rule.event) == ("Leuko7",)]
    assert len(rules) == 4 * len({6, 8, 10, 12, 15, 20} & set(edges))


def test_bands_that_share_no_edge_keep_their_outdated_rules_listed(learnt):
    edited = with_edges(learnt, "leukocytes", (7, 13))
    assert induce(edited, cohorts_of(learnt)).outdated_rules == edited.outdated_rules != ()


def test_a_new_finding_is_learnt_from_the_cohort_that_has_it(learnt, rng):
    options = tuple(Option(name, {"en": name}) for name in ("left", "middle", "right"))
    base = with_finding(learnt, Finding("side", "abdomen", {"en": "Side"}, "Side3", options))
    outcomes = rng.choice([0, 2], 1000)
    side = np.where(rng.random(1000) < np.where(outcomes == 0, 0.7, 0.1), 1, rng.choice([0, 2], 1000))
    ask = asker(induce(base, [*cohorts_of(learnt), cohort(base, outcomes, "local", side=side)]).rule_set())
    assert ask("P([Side3=middle] | [Bef4=inflamed])") == pytest.approx(0.7, abs=0.05)
    assert ask("P([Losl2=yes] | [Bef4=inflamed])") == pytest.approx(0.7, abs=0.05)


def test_options_are_matched_by_name(learnt):
    rebound = learnt.catalogue.finding("rebound")
    base = with_finding(
        learnt, replace(rebound, options=(Option("unclear", {"en": "unclear"}), *rebound.options[::-1]))
    )
    ask = asker(induce(base, cohorts_of(learnt)).rule_set())
    assert ask("P([Losl2=yes] | [Bef4=inflamed] AND NOT [Losl2=unclear])") == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize("size", [1, 2, 5, 12, 40])
@pytest.mark.parametrize("classes", [[0], [1, 3], [0, 1, 2, 3]])
def test_tiny_and_one_class_cohorts_rule_nothing_out(rng, size, classes):
    values = draw(rng, size)[1]
    values["tapping"] = values["rebound"]
    rule_set = induce_alone(BASE, cohort(BASE, rng.choice(classes, size), **values))
    assert fit(rule_set).joint([variable.name for variable in rule_set.variables]).min() > 0


def test_a_cohort_without_outcomes_or_with_a_taken_name_is_refused(learnt):
    with pytest.raises(NothingToInduce):
        induce(BASE, [cohort(BASE, np.zeros(0, dtype=int))])
    with pytest.raises(InputError, match="same name"):
        induce(BASE, cohorts_of(learnt) * 2)
