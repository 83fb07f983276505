from dataclasses import replace

import numpy as np
import pytest

from knowledge.engine import Conflict, ImpossibleEvidence, Query, TooLarge, bounds, fit, smallest_widening
from knowledge.engine.evidence import Vocabulary
from knowledge.engine.maxent import certainties, conflicts
from tests.knowledge.engine import random_rules
from tests.knowledge.engine.dense import Dense
from tests.knowledge.engine.examples import BURGLARY, ROADWORKS, STRICT_TWEETY, query, rules


def conflict_of(rule_set):
    try:
        fit(rule_set)
    except Conflict as conflict:
        return conflict
    return None


def widened(rule_set, changes):
    return replace(rule_set, rules=tuple(changes.get(index, rule) for index, rule in enumerate(rule_set.rules)))


@pytest.mark.parametrize("few", [0, 100], ids=["with shortcuts", "by halving alone"])
@pytest.mark.slow
def test_conflicts_are_those_that_the_dense_solver_finds_and_each_is_minimal(few, monkeypatch):
    monkeypatch.setattr(conflicts, "_FEW_RULES", few)
    count = 0
    for seed in range(50):
        rule_set = random_rules.arbitrary(seed)
        conflict = conflict_of(rule_set)
        if conflict is None:
            assert Dense(rule_set.variables, rule_set.rules).consistent(), seed
            continue
        count += 1
        found = conflict.rules
        assert found == tuple(rule_set.rules[index] for index in conflict.indices)
        assert not Dense(rule_set.variables, found).consistent(), seed
        assert all(Dense(rule_set.variables, found[:i] + found[i + 1 :]).consistent() for i in range(len(found))), seed
    assert 10 < count < 40


@pytest.mark.parametrize(
    ("text", "indices"),
    [
        (f"{BURGLARY}; P(john|alarm) = [0, 0.5]", (6, 10)),
        (f"{ROADWORKS}; P(a) = 0.5", (0, 1, 2, 5)),
        ("P(a) = 0.5; P(a AND b) = 0.5; P(d) = 0.1; P(c|a AND NOT b) = 0.3", (0, 1, 3)),
        ("P(a) = 1e-9; P(b|a) = 0.7; P(b|a) = 0.8", (1, 2)),
        ("P(a) = 1e-9; P(a) = 2e-9", (0, 1)),
        ("P(b|a) = 0.7; P(b|a) = 0.700001", (0, 1)),
        ("P(a) = 0; P(b|a) = [0, 1]", (0, 1)),
        ("P(a) = 1; P(a) = 0", (0, 1)),
        ("P(b) = 0.5; P(b|a AND NOT a) = 0.5", (1,)),
    ],
)
def test_a_conflict_names_only_the_rules_that_cause_it(text, indices):
    assert conflict_of(rules(text)).indices == indices


@pytest.mark.parametrize(
    ("link", "ends"),
    [
        ("1", "P(x0) = 0.5; P(x300) = 0.2"),
        ("1", "P(x300|x0) = 0"),
        ("1", "P(x300|x0) = [0.1, 0.9]"),
        ("[0.999, 1]", "P(x0) = 0.5; P(x300) = 0.2"),
    ],
)
@pytest.mark.slow
def test_a_long_chain_is_narrowed_with_a_few_linear_programs(link, ends, monkeypatch):
    programs, shares, support_of = [], [], conflicts.support_of
    monkeypatch.setattr(conflicts, "support_of", lambda *given: programs.append(1) or support_of(*given))
    chain = "".join(f"P(x{i + 1}|x{i}) = {link};" for i in range(300))
    rule_set = rules(f"P(a|x7) = 1; P(x9|b) = 0; {chain} {ends}")
    with pytest.raises(Conflict) as caught:
        fit(rule_set, progress=shares.append)
    assert caught.value.indices == tuple(range(2, len(rule_set.rules)))
    assert len(programs) < 20
    assert 0.9 < shares[-1] < 1


def test_logic_finds_just_the_certain_rules_without_which_the_dense_solver_finds_no_conflict(monkeypatch):
    monkeypatch.setattr(certainties, "_CHUNK_CELLS", 60)
    named = 0
    for seed in range(40):
        rule_set, rng = random_rules.arbitrary(seed), np.random.default_rng(seed)
        ends = rng.integers(4, size=len(rule_set.rules)).tolist()
        found = [
            rule if end > 1 else replace(rule, low=end, high=end)
            for rule, end in zip(rule_set.rules, ends, strict=True)
        ]
        expected = [
            index
            for index, rule in enumerate(found)
            if (rule.high == 0 or rule.low == 1)
            and Dense(rule_set.variables, found[:index] + found[index + 1 :]).consistent()
        ]
        assert certainties.indispensable(Vocabulary(rule_set.variables), dict(enumerate(found))) == expected, seed
        named += len(expected)
    assert named > 10


def test_the_message_gives_the_lines_and_the_kind_of_conflict():
    assert "condition of one of them is impossible" in str(conflict_of(rules(STRICT_TWEETY)))
    assert str(conflict_of(rules("P(a) = 0.7; P(b) = 0.1; P(a) = 0.8"))).splitlines() == [
        "These rules conflict: no distribution obeys them all.",
        "  line 2: P([a=y]) = 0.7;",
        "  line 4: P([a=y]) = 0.8;",
    ]


def test_indices_count_disabled_rules_too():
    rule_set = rules("P(a) = 0.1; P(a) = 0.7; P(a) = 0.8")
    assert conflict_of(widened(rule_set, {0: replace(rule_set.rules[0], disabled=True)})).indices == (1, 2)


@pytest.mark.parametrize(
    ("text", "fixed", "expected"),
    [
        ("P(a) = 0.7", (), {}),
        ("P(a) = 0.00002; P(a) = 0.00003", (), {1: (0.00002, 0.00003)}),
        ("P(a) = 0.7; P(a) = 0.8", (), {1: (0.7, 0.8)}),
        ("P(a) = 0.7; P(a) = 0.8", (1,), {0: (0.7, 0.8)}),
        ("P(b|a) = [0.6, 0.7]; P(b|a) = [0.8, 0.9]", (), {1: (0.7, 0.9)}),
        # P(b) is at least 0.09. Moving it there is less than taking P(b|a) to 0.5, or P(a) to 0.0555.
        ("P(b) = 0.05; P(a) = 0.1; P(b|a) = 0.9", (), {0: (0.05, 0.091)}),
        # Any room below 1 leaves space for penguins; otherwise every penguin would have to fly.
        (STRICT_TWEETY, (), {1: (0.999, 1)}),
    ],
)
def test_the_smallest_widening_moves_the_rule_that_has_least_far_to_go(text, fixed, expected):
    rule_set = rules(text)
    changes = smallest_widening(rule_set, fixed)
    assert {index: (rule.low, rule.high) for index, rule in changes.items()} == expected
    assert conflict_of(widened(rule_set, changes)) is None


def test_conflicts_that_keep_returning_to_one_rule_are_shared_and_drive_no_rule_to_certainty():
    fixed = "P(a) = 0.3; P(b|NOT a) = 0.7; P(m) = 0.95; P(m|a) = [0.55, 0.6]"
    groups = ("NOT a AND b", "NOT a AND NOT b")
    others = (f"P(m|{g}) = [0.35, 0.4]; P(k|{g}) = [0.3, 0.4]; P(m|{g} AND k) = [0.3, 0.42]" for g in groups)
    rule_set = rules("; ".join([fixed, *others]))
    changes = smallest_widening(rule_set, range(3))
    assert conflict_of(widened(rule_set, changes)) is None
    assert all(0.1 < rule.low <= rule.high < 0.995 for rule in changes.values())
    assert all(conflict_of(widened(rule_set, {**changes, index: rule_set.rules[index]})) for index in changes)


def test_a_rule_whose_condition_contradicts_itself_can_only_be_disabled():
    rule_set = rules("P(b|a AND NOT a) = 0.5")
    assert smallest_widening(rule_set) == {0: replace(rule_set.rules[0], disabled=True)}


def test_a_conflict_among_fixed_rules_cannot_be_widened_away():
    with pytest.raises(Conflict):
        smallest_widening(rules("P(a) = 0.7; P(a) = 0.8"), fixed=(0, 1))


@pytest.mark.slow
def test_widened_rules_fit_and_every_change_is_needed():
    changed = 0
    for seed in range(20):
        rule_set = random_rules.arbitrary(seed)
        changes = smallest_widening(rule_set)
        assert conflict_of(widened(rule_set, changes)) is None
        for index, rule in changes.items():
            original = rule_set.rules[index]
            assert rule.low <= original.low <= original.high <= rule.high
            restored = widened(rule_set, {**changes, index: original})
            assert not Dense(restored.variables, [each for each in restored.rules if not each.disabled]).consistent()
            changed += 1
    assert changed > 5


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        ("P(a) = 0.6; P(b|a) = 0.3", "P(b)", (0.18, 0.58)),
        ("P(a) = 0.3; P(b) = 0.8", "P(a AND b)", (0.1, 0.3)),
        ("P(a) = 0.3", "P(c|a)", (0, 1)),
        ("P(d) = 1e-12; P(t|d) = 0.9; P(t|NOT d) = [1e-12, 3e-12]", "P(d|t)", (0.9 / 3.9, 0.9 / 1.9)),
        (";".join(f"P(f{i}|a) = [0, 0.0001]" for i in range(40)), "P(a)", (0, 1)),
    ],
)
def test_the_rules_entail_their_known_bounds(text, question, expected):
    rule_set = rules(text, question)
    assert bounds(rule_set, query(rule_set, question)) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["intervals", "points", "zeros"])
def test_bounds_match_the_dense_solver(kind, seed):
    rule_set, rng = random_rules.consistent(seed, kind), np.random.default_rng(seed)
    dense = Dense(rule_set.variables, rule_set.rules)
    event, given = random_rules.formula(rng, rule_set.variables), rule_set.rules[-1].given
    assert bounds(rule_set, Query(event, given)) == pytest.approx(dense.bounds(event, given), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "question", "error"),
    [
        ("P(a) = 0", "P(b|a)", ImpossibleEvidence),
        ("P(a) = 0.7; P(a) = 0.8", "P(b)", Conflict),
        ("P(a) = 0.7", f"P({' OR '.join(f'x{i}' for i in range(25))})", TooLarge),
    ],
)
def test_bounds_that_cannot_be_given_are_errors(text, question, error):
    rule_set = rules(text, question)
    with pytest.raises(error):
        bounds(rule_set, query(rule_set, question))
