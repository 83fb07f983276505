import copy
import itertools
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from knowledge.engine import And, Ensemble, Factor, ImpossibleEvidence, Is, Model, Not, Or, TooLarge, Variable, fit
from knowledge.engine import formulas as formula_tables
from knowledge.errors import InputError
from tests.knowledge.engine import random_rules
from tests.knowledge.engine.dense import Dense
from tests.knowledge.engine.examples import BURGLARY, ROADWORKS, rules
from tests.support.commands import ROOT

YES_NO = ("y", "n")


class Case:
    """Random factors with some zeros, mixed evidence, and their product over all worlds."""

    def __init__(self, seed, tables=0):
        self.rng = rng = np.random.default_rng(seed)
        self.variables = random_rules.variables(rng, rng.integers(2, 8))
        self.names = [variable.name for variable in self.variables]
        self.sizes = [len(variable.values) for variable in self.variables]
        count, weights = len(self.names), np.random.default_rng([seed, tables])
        self.factors = []
        for _ in range(rng.integers(1, 8)):
            scope = rng.permutation(count)[: rng.integers(1, 4)]
            table = weights.random([self.sizes[i] for i in scope]) * 5
            table.flat[-1] *= len(scope) < 2
            self.factors.append(Factor(tuple(self.names[i] for i in scope), table))
        self.model = Model.from_factors(self.variables, self.factors)
        self.worlds = self.product(self.factors)
        self.evidence = {}
        for name, size in zip(self.names, self.sizes, strict=True):
            if (kind := rng.integers(3)) < 2:
                self.evidence[name] = rng.random(size) * 3 if kind else "a"

    def product(self, factors):
        operands = [x for factor in factors for x in (factor.table, [self.names.index(n) for n in factor.names])]
        axes = list(range(len(self.sizes)))
        table = np.einsum(np.ones(self.sizes), axes, *operands, axes)
        return table / table.sum()

    def weighed(self, evidence):
        table = self.worlds
        for name, seen in evidence.items():
            axis = self.names.index(name)
            vector = np.eye(self.sizes[axis])["abc".index(seen)] if isinstance(seen, str) else seen
            table = np.moveaxis(np.moveaxis(table, axis, -1) * vector, -1, axis)
        return table

    def joint(self, names, evidence):
        table = np.einsum(self.weighed(evidence), range(len(self.names)), [self.names.index(n) for n in names])
        return table / table.sum()


def star(likelihoods, count):
    """A hypothesis H, and findings whose `y` has these likelihoods under its two values."""
    table = [[likelihood, 1 - likelihood] for likelihood in likelihoods]
    names = [f"F{i}" for i in range(count)]
    variables = [Variable(name, YES_NO) for name in ["H", *names]]
    return Model.from_factors(variables, [Factor(("H", name), table) for name in names]), dict.fromkeys(names, "y")


@pytest.mark.parametrize("seed", range(30))
def test_posteriors_match_the_sum_over_all_worlds(seed):
    case = Case(seed)
    marginals = case.model.marginals(case.evidence)
    for name in case.names:
        expected = case.joint([name], case.evidence)
        np.testing.assert_allclose(case.model.posterior(name, case.evidence), expected, atol=1e-12)
        np.testing.assert_allclose(marginals[name], expected, atol=1e-12)
    names = list(case.rng.permutation(case.names)[:3])
    np.testing.assert_allclose(case.model.joint(names, case.evidence), case.joint(names, case.evidence), atol=1e-12)
    assert case.model.log_evidence(case.evidence) == pytest.approx(math.log(case.weighed(case.evidence).sum()))


@pytest.mark.parametrize("n", [0, 1, 2, 3, 4100])
@pytest.mark.parametrize("seed", range(8))
def test_a_batch_gives_each_row_its_own_answer(seed, n):
    case = Case(seed)
    batch = {name: case.rng.random((n, size)) for name, size in zip(case.names, case.sizes, strict=True)}
    del batch[case.names[seed % 2]]
    posteriors, logs = case.model.posteriors("V0", batch), case.model.log_evidences(batch)
    assert (posteriors.shape, logs.shape) == ((n, case.sizes[0]), (n,))
    joints = case.model.joints(["V1", "V0"], batch)
    for row in {*range(min(n, 3)), *range(n - 1, 0, -1000)}:
        evidence = {name: table[row] for name, table in batch.items()}
        np.testing.assert_allclose(joints[row], case.joint(["V1", "V0"], evidence), atol=1e-12)
        np.testing.assert_allclose(posteriors[row], case.joint(["V0"], evidence), atol=1e-12)
        assert logs[row] == pytest.approx(math.log(case.weighed(evidence).sum()))


@pytest.mark.parametrize("one_table", [1024, 1])
@pytest.mark.parametrize("seed", range(15))
def test_any_formula_gets_the_weight_of_its_worlds(seed, one_table, monkeypatch):
    monkeypatch.setattr(formula_tables, "_ONE_TABLE", one_table)
    case = Case(seed)
    event = random_rules.formula(case.rng, case.variables, 3)
    given = Or((random_rules.formula(case.rng, case.variables), Is("V1", "a")))
    expected = Dense(case.variables).probability(case.worlds, event, given)
    assert case.model.probability(event, given) == pytest.approx(expected, abs=1e-12)


def test_a_formula_over_a_hundred_variables_is_answered():
    model, findings = star([0.02, 0.001], 100)
    some = Or(tuple(Is(name, "y") for name in findings))
    assert model.probability(Is("H", "y"), Not(some)) == pytest.approx(0.98**100 / (0.98**100 + 0.999**100))


@pytest.mark.parametrize("seed", range(20))
def test_the_most_probable_explanation_is_the_heaviest_world(seed):
    case = Case(seed)
    table = case.joint(case.names, case.evidence)
    explanation = case.model.most_probable(case.evidence)
    assert table[tuple("abc".index(explanation.values[name]) for name in case.names)] == pytest.approx(table.max())
    assert explanation.probability == pytest.approx(table.max())


@pytest.mark.parametrize("seed", range(8))
def test_samples_follow_the_posterior_and_avoid_impossible_worlds(seed):
    case, n = Case(seed), 20_000
    expected = case.joint(case.names, case.evidence)
    drawn = case.model.sample(n, np.random.default_rng(seed), case.evidence)
    counts = np.zeros(case.sizes)
    np.add.at(counts, tuple(drawn[name] for name in case.names), 1)
    assert not counts[expected == 0].any()
    assert (np.abs(counts - n * expected) <= 5 * np.sqrt(n * expected) + 3).all()


@pytest.mark.parametrize("seed", range(8))
def test_the_conditionals_are_a_network_with_the_same_distribution(seed):
    case = Case(seed)
    factors, placed = case.model.conditionals(), set()
    for factor in factors:
        assert placed >= set(factor.names[:-1])
        np.testing.assert_allclose(factor.table.sum(axis=-1), 1)
        placed.add(factor.names[-1])
    np.testing.assert_allclose(case.product(factors), case.worlds, atol=1e-12)


def test_the_burglar_alarm_as_a_network_differs_from_its_rules():
    def table(*yes):
        return np.stack([yes, 1 - np.array(yes)], axis=-1)

    factors = [
        Factor(("burglary",), [0.001, 0.999]),
        Factor(("quake",), [0.002, 0.998]),
        Factor(("burglary", "quake", "alarm"), table([0.95, 0.94], [0.29, 0.001])),
        Factor(("alarm", "john"), table(0.9, 0.05)),
        Factor(("alarm", "mary"), table(0.7, 0.01)),
    ]
    rule_set, calls = rules(BURGLARY), {"john": "y", "mary": "y"}
    assert Model.from_factors(rule_set.variables, factors).posterior("burglary", calls)[0] == pytest.approx(
        0.284172, abs=1e-6
    )
    assert fit(rule_set).posterior("burglary", calls)[0] == pytest.approx(0.284142, abs=1e-6)


@pytest.mark.parametrize(("likelihoods", "expected"), [([1e-9, 1e-9], 0.5), ([1.01e-9, 1e-9], 1 / (1 + 1.01**-40))])
def test_forty_very_unlikely_findings_do_not_underflow(likelihoods, expected):
    model, evidence = star(likelihoods, 40)
    batch = {name: [[1, 0], [1, 1]] for name in evidence}
    assert model.posterior("H", evidence)[0] == pytest.approx(expected)
    assert model.marginals(evidence)["H"][0] == pytest.approx(expected)
    assert model.posteriors("H", batch)[:, 0] == pytest.approx([expected, 0.5])
    assert Ensemble([model, model]).posterior("H", evidence)[:, 0] == pytest.approx([expected] * 2)
    assert model.probability(Is("H", "y"), And(tuple(Is(name, "y") for name in evidence))) == pytest.approx(expected)
    assert model.log_evidence(evidence) == pytest.approx(40 * math.log(1e-9) - math.log(2 * (1 - expected)))


def test_findings_that_first_rule_a_hypothesis_nearly_out_can_bring_it_back():
    model, findings = star([1e-9, 1 - 1e-9], 80)
    evidence = {name: "y" if position < 40 else "n" for position, name in enumerate(findings)}
    assert model.posterior("H", evidence)[0] == pytest.approx(0.5, abs=1e-5)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_only_the_ratios_of_soft_evidence_matter(scale):
    model, findings = star([0.8, 0.3], 5)
    expected = model.posterior("H", dict.fromkeys(findings, (3, 1)))
    assert model.posterior("H", dict.fromkeys(findings, (3 * scale, scale))) == pytest.approx(expected)
    assert model.posteriors("H", {name: [[3 * scale, scale]] * 2 for name in findings})[1] == pytest.approx(expected)


@pytest.mark.parametrize(
    "ask",
    [
        lambda model, evidence: model.posterior("far", evidence),
        lambda model, evidence: model.posterior("either", evidence),
        lambda model, evidence: model.joint(["far", "lung"], evidence),
        lambda model, evidence: model.marginals(evidence),
        lambda model, evidence: model.log_evidence(evidence),
        lambda model, evidence: model.most_probable(evidence),
        lambda model, evidence: model.sample(1, np.random.default_rng(0), evidence),
        lambda model, evidence: Ensemble([model]).posterior("far", evidence),
        lambda model, evidence: model.probability(Is("far", "y"), And(tuple(Is(*pair) for pair in evidence.items()))),
        lambda model, evidence: model.posteriors(
            "far", {n: [[1, 1], [v == "y", v == "n"]] for n, v in evidence.items()}
        ),
        lambda model, evidence: model.posterior("far", {"lung": [0, 0]}),
    ],
)
def test_impossible_evidence_is_an_error_whatever_is_asked(ask):
    model = fit(rules("P(either|lung OR tub) = 1; P(either|NOT (lung OR tub)) = 0; P(far) = 0.3"))
    with pytest.raises(ImpossibleEvidence):
        ask(model, {"either": "y", "lung": "n", "tub": "n"})


@pytest.mark.parametrize(
    ("evidence", "words"),
    [
        ({"F9": "y"}, "no variable “F9”"),
        ({"F0": "yes"}, "nearest value is “y”"),
        *[({"F0": bad}, "2 likelihoods") for bad in ([1], [1, -1], [1, math.nan], [math.inf, 1], 0, None, ["a", "b"])],
    ],
)
def test_bad_evidence_is_refused(evidence, words):
    with pytest.raises(InputError, match=words):
        star([0.8, 0.3], 2)[0].posterior("H", evidence)


@pytest.mark.parametrize(
    "batch", [{}, {"F0": [1, 0]}, {"F0": [[1, math.nan]]}, {"F0": [[1, -1]]}, {"F0": [[1, 0]], "F1": [[1, 0]] * 2}]
)
def test_a_bad_batch_is_refused(batch):
    with pytest.raises(InputError):
        star([0.8, 0.3], 2)[0].posteriors("H", batch)


@pytest.mark.parametrize(
    ("factor", "words"),
    [
        (Factor(("A",), [-0.5, 1.5]), "none negative"),
        (Factor(("A",), [1, 2, 3]), "shape"),
        (Factor(("A",), [0, 0]), "probability 0"),
        (Factor(("A", "A"), np.eye(2)), "twice"),
    ],
)
def test_a_bad_factor_is_refused(factor, words):
    with pytest.raises(InputError, match=words):
        Model.from_factors([Variable("A", YES_NO)], [factor])


def test_factors_and_questions_that_need_too_large_a_table_are_refused():
    names = [f"X{i}" for i in range(40)]
    pairs = [Factor(pair, np.ones((2, 2))) for pair in itertools.combinations(names, 2)]
    with pytest.raises(TooLarge):
        Model.from_factors([Variable(name, YES_NO) for name in names], pairs)
    model, findings = star([0.8, 0.3], 28)
    with pytest.raises(TooLarge):
        model.joint(list(findings))


@pytest.mark.parametrize("seed", range(10))
def test_an_ensemble_gives_each_model_its_own_answer_whatever_its_tree(seed):
    cases = [Case(seed, tables) for tables in range(3)]
    first = cases[0]
    unlike = Model.from_factors(first.variables, [Factor(tuple(first.names), first.worlds)])
    ensemble = Ensemble([first.model, unlike, cases[1].model, cases[2].model])
    for name, evidence in itertools.product(first.names, [{}, first.evidence]):
        expected = [case.joint([name], evidence) for case in (first, *cases)]
        np.testing.assert_allclose(ensemble.posterior(name, evidence), expected, atol=1e-12)


def test_an_ensemble_refuses_models_over_other_variables():
    with pytest.raises(InputError, match="same variables"):
        Ensemble([star([0.8, 0.3], 2)[0], star([0.8, 0.3], 3)[0]])


def test_changing_an_answer_does_not_change_the_model():
    model = fit(rules(ROADWORKS))
    for answer in (model.posterior("v"), model.marginals()["v"], model.conditionals()[0].table):
        answer[...] = 7
    assert model.posterior("v") == pytest.approx([0.6, 0.4])


@pytest.mark.parametrize("seed", range(4))
def test_a_stored_model_answers_exactly_alike(seed):
    rule_set = random_rules.consistent(seed, "zeros")
    based = replace(rule_set.variables[0], base=tuple(range(1, len(rule_set.variables[0].values) + 1)))
    model = fit(replace(rule_set, variables=(based, *rule_set.variables[1:])))
    names = [variable.name for variable in model.variables]
    for restored in (Model.from_bytes(memoryview(model.to_bytes())), copy.deepcopy(model)):
        assert restored.variables == model.variables
        assert (restored.joint(names) == model.joint(names)).all()


def test_damaged_bytes_are_refused():
    data = fit(rules(ROADWORKS)).to_bytes()
    for damaged in (
        b"",
        data[:-9],
        data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        data.replace(b"model 1", b"model 2"),
    ):
        with pytest.raises(InputError, match="damaged"):
            Model.from_bytes(damaged)


def test_answering_from_a_stored_model_loads_no_solver():
    script = """import sys
from knowledge.engine import Model
print(round(Model.from_bytes(sys.stdin.buffer.read()).posterior("v", {"a": "y"})[0], 6))
print(sorted({"scipy", "django", "pandas", "lark"} & set(sys.modules)))"""
    stored = fit(rules(ROADWORKS)).to_bytes()
    result = subprocess.run([sys.executable, "-c", script], input=stored, capture_output=True, cwd=ROOT, check=True)
    assert result.stdout.split() == [b"0.913043", b"[]"]
