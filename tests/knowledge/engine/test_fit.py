import itertools
from dataclasses import replace

import numpy as np
import pytest

from knowledge.engine import (
    ImpossibleEvidence,
    Is,
    NotConverged,
    Rule,
    RuleError,
    RuleSet,
    RuleValue,
    TooLarge,
    Variable,
    fit,
    parse,
    rule_values,
    write,
)
from knowledge.engine.maxent import curvature, newton, solving
from knowledge.errors import InputError
from tests.knowledge.engine import random_rules
from tests.knowledge.engine.dense import Dense
from tests.knowledge.engine.examples import ROADWORKS, answer, rules

KINDS = ["intervals", "points", "zeros", "rare", "based"]


def worlds(rule_set, names=None):
    return fit(rule_set).joint(names or [variable.name for variable in rule_set.variables])


def assert_matches_dense_solver(rule_set):
    expected, found = Dense(rule_set.variables, rule_set.rules).maximum_entropy(), worlds(rule_set)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-10)
    assert ((found == 0) == (expected == 0)).all()


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_every_world_gets_the_probability_that_the_dense_solver_gives_it(kind, seed):
    assert_matches_dense_solver(random_rules.consistent(seed, kind))


@pytest.mark.parametrize(("kind", "seed"), [("zeros", 35), ("zeros", 48), ("rare", 26), ("rare", 36), ("rare", 83)])
def test_hidden_zeros_and_huge_multipliers_match_the_dense_solver(kind, seed):
    assert_matches_dense_solver(random_rules.consistent(seed, kind))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_the_method_for_wide_trees_gives_the_same_fit(kind, seed, monkeypatch):
    rule_set = random_rules.consistent(seed, kind)
    direct = worlds(rule_set)
    monkeypatch.setattr(curvature, "_DIRECT_WORK", 0)
    np.testing.assert_allclose(worlds(rule_set), direct, atol=1e-8)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_renaming_reordering_and_idle_additions_change_no_answer(kind, seed):
    rule_set, rng = random_rules.consistent(seed, kind), np.random.default_rng(seed)
    names = [variable.name for variable in rule_set.variables]
    expected = worlds(rule_set)
    event, _given = random_rules.statement(rng, rule_set.variables)
    value = fit(rule_set).probability(event)
    variants = [
        RuleSet(rule_set.variables[::-1], rule_set.rules[::-1]),
        replace(rule_set, variables=(Variable("Other", ("x", "y", "z")), *rule_set.variables)),
        replace(rule_set, rules=(*rule_set.rules, Rule(event, None, value, value))),
        replace(rule_set, rules=(*rule_set.rules, Rule(event, None, value / 2, 1))),
        replace(rule_set, rules=rule_set.rules * 2),
        replace(rule_set, rules=(*rule_set.rules, Rule(event, None, 0.123, 0.123, disabled=True))),
    ]
    for variant in variants:
        np.testing.assert_allclose(worlds(variant, names), expected, atol=1e-7)
    renamed = parse(write(rule_set).replace("V0", "Zeta").replace("=a]", "=first]").replace("{a,", "{first,"))
    np.testing.assert_allclose(worlds(renamed), expected, atol=1e-7)


def test_an_interval_goes_to_the_end_nearest_the_base_rate():
    for base, expected in [("0.02, 0.98", 0.1), ("0.2, 0.8", 0.2), ("0.5, 0.5", 0.3)]:
        model = fit(parse(f"var A{{y, n}}; base A{{{base}}}; P([A=y]) = [0.1, 0.3];"))
        assert model.posterior("A")[0] == pytest.approx(expected)


@pytest.mark.parametrize("rarity", [1e-5, 1e-9, 1e-15, 1e-40])
def test_rules_under_a_very_rare_condition_hold_as_conditionals(rarity):
    text = f"P(d) = {rarity}; P(t|d) = 0.9; P(t|NOT d) = {rarity}"
    assert answer(text, "P(d|t)") == pytest.approx(0.9 / (0.9 + 1 - rarity), abs=1e-7)


def test_a_long_chain_of_unlikely_steps_is_rare_but_not_impossible():
    chain = "".join(f"P(x{i + 1}|x{i}) = 0.1; P(x{i + 1}|NOT x{i}) = 0;" for i in range(20))
    hidden_zero = "P(a) = 0.7; P(a AND b) = 0.7"
    assert answer(f"P(x0) = 0.5; {chain} {hidden_zero}", "P(x20)") == pytest.approx(5e-21, rel=1e-6, abs=0)


def test_what_two_rules_exclude_between_them_is_exactly_impossible():
    model = fit(rules("P(a) = 0.5; P(a AND b) = 0.5", "c"))
    with pytest.raises(ImpossibleEvidence):
        model.posterior("c", {"a": "y", "b": "n"})


def test_two_hundred_variables_fit_without_listing_their_worlds():
    chain = "".join(f"P(x{i + 1}|x{i}) = 0.99; P(x{i + 1}|NOT x{i}) = 0.02;" for i in range(200))
    expected = (np.array([0.1, 0.9]) @ np.linalg.matrix_power([[0.99, 0.01], [0.02, 0.98]], 200))[0]
    assert answer(f"P(x0) = 0.1; {chain}", "P(x200)") == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("count", "low"), [(300, 0.6), (2000, 0.95)])
def test_leaves_that_make_their_condition_ever_rarer_take_no_newton_step(count, low, monkeypatch):
    monkeypatch.delattr(newton.Search, "_step")
    model = fit(rules(";".join(f"P(x{i}|h) = [{low}, 0.99]" for i in range(count))))
    # Each rule takes from h the relative entropy of its lower end to one half. The second case ends below 1e-308.
    log_odds = -count * (low * np.log(2 * low) + (1 - low) * np.log(2 - 2 * low))
    assert model.log_evidence({"h": "y"}) == pytest.approx(log_odds - np.log1p(np.exp(log_odds)))
    assert model.posterior("x5", {"h": "y"})[0] == pytest.approx(low)


def test_leaves_with_overlapping_rules_take_few_newton_steps(monkeypatch):
    steps, step = [], newton.Search._step
    monkeypatch.setattr(newton.Search, "_step", lambda search: steps.append(1) or step(search))
    monkeypatch.setattr(curvature, "_DENSE_COLUMN", 100)
    model = fit(rules(";".join(f"P(x{i}|h) = [0.6, 0.7]; P(x{i}|h) = [0.65, 0.8]" for i in range(1000))))
    assert model.posterior("x5", {"h": "y"})[0] == pytest.approx(0.65)
    assert len(steps) < 25


@pytest.mark.parametrize("seed", range(6))
def test_intervals_on_a_networks_tables_are_met_by_scaling_alone_as_the_dense_solver_meets_them(seed, monkeypatch):
    monkeypatch.delattr(newton.Search, "_step")
    rng, statements = np.random.default_rng(seed), []
    for child, conditions in [
        ("A", [""]),
        *((name, [f"| [{parent}={v}]" for v in "xyz"]) for parent, name in ("AB", "BC")),
    ]:
        for condition in conditions:
            for value, share in list(zip("xyz", rng.dirichlet([1] * 3), strict=True))[: rng.integers(1, 4)]:
                statements.append(f"P([{child}={value}] {condition}) = [{share * 0.9}, {share * 0.9 + 0.1}];")
    assert_matches_dense_solver(parse("var A{x, y, z}, B{x, y, z}, C{x, y, z};" + "".join(statements)))


def test_rules_that_tie_too_much_together_are_refused_by_name():
    pairs = "".join(f"P(x{i}|x{j}) = [0.6, 0.7];" for i, j in itertools.combinations(range(20), 2))
    with pytest.raises(TooLarge) as caught:
        fit(rules(f"P(a|b) = 0.5; P(c|x0) = 0.5; {pairs}"))
    assert caught.value.indices == tuple(range(2, 192))
    assert "line 4: P([x0=y] | [x1=y]) = [0.6, 0.7];" in str(caught.value)


def test_one_rule_over_too_many_variables_is_blamed_alone():
    wide = " OR ".join(f"x{i}" for i in range(70))
    with pytest.raises(TooLarge) as caught:
        fit(rules(f"P(a|x0) = 0.5; P({wide}) = 0.9"))
    assert caught.value.indices == (1,)


def test_a_fit_that_stops_short_is_an_error_and_names_the_unmet_rules(monkeypatch):
    for name in ("_FIRST_STEPS", "_SECOND_STEPS", "_MORE_STEPS"):
        monkeypatch.setattr(solving, name, 0)
    with pytest.raises(NotConverged) as caught:
        fit(rules("P(a) = [0.1, 0.9]; P(b) = 1e-30"))
    assert caught.value.indices == (1,)


@pytest.mark.parametrize(("low", "high"), [(0.6, 0.4), (-0.1, 0.5), (0.5, 1.5), (float("nan"), 1)])
def test_an_interval_built_wrongly_in_code_is_refused(low, high):
    with pytest.raises(RuleError, match="between 0 and 1"):
        fit(RuleSet((Variable("A", ("y", "n")),), (Rule(Is("A", "y"), None, low, high),)))


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ((), "no variable"),
        ((Variable("Ab", ("y", "n")),), "nearest name is “Ab”"),
        ((Variable("A", ("yes", "no")),), "nearest value is “yes”"),
        ((Variable("A", ("y", "n")),) * 2, "declared once"),
        ((Variable("A", ("y", "n"), (1.0, 0.0)),), "base rate above 0"),
    ],
)
def test_variables_built_wrongly_in_code_are_refused(variables, words):
    with pytest.raises(InputError, match=words):
        fit(RuleSet(variables, (Rule(Is("A", "y"), None, 0.3, 0.3),)))


def test_progress_only_rises_and_ends_at_one():
    shares = []
    fit(rules(ROADWORKS), progress=shares.append)
    assert len(shares) > 1
    assert shares == sorted(set(shares))
    assert shares[-1] == 1


def test_rule_values_say_which_end_binds():
    rule_set = rules("P(a) = [0.6, 0.9]; P(b) = [0.1, 0.2]; P(c) = [0.2, 0.7]; P(d) = 0; P(a|d) = 0.3; P(a) = [0.6, 1]")
    switched_off = (*rule_set.rules[:4], *(replace(rule, disabled=True) for rule in rule_set.rules[4:]))
    assert rule_values(fit(replace(rule_set, rules=switched_off)), switched_off) == (
        RuleValue(pytest.approx(0.6), "low"),
        RuleValue(pytest.approx(0.2), "high"),
        RuleValue(pytest.approx(0.5), None),
        RuleValue(0, "both"),
        RuleValue(None, None),
        RuleValue(pytest.approx(0.6), None),
    )
