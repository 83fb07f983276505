import copy
import gzip
import itertools
import math
import tracemalloc

import numpy as np
import pyagrum as gum
import pytest

from knowledge.engine import And, Ensemble, Factor, ImpossibleEvidence, Is, Model, TooLarge, Variable
from knowledge.engine import ordering as orders
from knowledge.engine.networks import Network, contraction, pruning, question, read_network
from knowledge.engine.networks.pruning import PruningModel
from knowledge.engine.tree import Overflow, plan_tree, search_tree
from knowledge.errors import InputError
from tests.knowledge.engine import random_rules
from tests.knowledge.engine.dense import Dense

YES_NO = ("y", "n")


class Case:
    """A random network with zeros, mixed evidence that may be impossible, and the weight of every world under it."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.variables = random_rules.variables(rng, rng.integers(2, 9))
        self.names = [variable.name for variable in self.variables]
        self.sizes = sizes = [len(variable.values) for variable in self.variables]
        order, factors, operands = rng.permutation(len(sizes)).tolist(), [], []
        for place, child in enumerate(order):
            scope = [*rng.permutation(order[:place])[: rng.integers(4)].tolist(), child]
            table = rng.random([sizes[i] for i in scope])
            table *= table >= np.minimum(0.3, table.max(axis=-1, keepdims=True))
            factors.append(Factor(tuple(self.names[i] for i in scope), table / table.sum(axis=-1, keepdims=True)))
            operands += factors[-1].table, scope
        self.model, self.axes = PruningModel(self.variables, factors), list(range(len(sizes)))
        self.worlds = np.einsum(*operands, self.axes)
        self.evidence, self.likelihoods = {}, {}
        for axis, (name, size) in enumerate(zip(self.names, sizes, strict=True)):
            kind = rng.integers(4)
            self.likelihoods[name] = [np.eye(size)[0], rng.random(size) * 3, np.ones(size), np.ones(size)][kind]
            operands += self.likelihoods[name], [axis]
            if kind < 2:
                self.evidence[name] = self.likelihoods[name] if kind else "a"
        self.weighed = np.einsum(*operands, self.axes)

    def joint(self, names):
        return np.einsum(self.weighed, self.axes, [self.names.index(name) for name in names]) / self.weighed.sum()


POSSIBLE = [seed for seed in range(30) if Case(seed).weighed.any()]
WAYS = {
    "small": [],
    "planned": [(contraction, "_SMALL", 0)],
    "searched": [(contraction, "_SMALL", 6), (orders, "_CELLS_PER_TRY", 1)],
    "logarithms": [(question, "_SAFE_TOTAL", math.inf)],
}


def grid(side, size=2):
    rng, factors = np.random.default_rng(0), []
    for row, column in itertools.product(range(side), repeat=2):
        names = [f"{r}_{c}" for r, c in ((row - 1, column), (row, column - 1), (row, column)) if min(r, c) >= 0]
        factors.append(Factor(tuple(names), rng.dirichlet([1] * size, [size] * (len(names) - 1))))
    return Network(tuple(Variable(each.names[-1], tuple("abcd"[:size])) for each in factors), tuple(factors))


@pytest.mark.parametrize("way", WAYS)
def test_answers_match_the_sum_over_all_worlds(way, monkeypatch):
    monkeypatch.setattr(pruning, "_CELLS_PER_VARIABLE", 0 if way == "planned" else 10**6)
    for setting in WAYS[way]:
        monkeypatch.setattr(*setting)
    for case in map(Case, POSSIBLE):
        model, evidence, names = case.model, case.evidence, case.rng.permutation(case.names)[:3].tolist()
        marginals = model.marginals(evidence)
        for name in case.names:
            np.testing.assert_allclose([model.posterior(name, evidence), marginals[name]], [case.joint([name])] * 2)
        np.testing.assert_allclose(model.joint(names, evidence), case.joint(names))
        batch = {name: [vector, np.ones(len(vector))] for name, vector in case.likelihoods.items()}
        np.testing.assert_allclose(model.posteriors("V0", batch), [case.joint(["V0"]), model.posterior("V0")])
        logs = [model.log_evidence(evidence), *model.log_evidences(batch)]
        assert logs == pytest.approx([math.log(case.weighed.sum())] * 2 + [0])
        event, given = (random_rules.formula(case.rng, case.variables, 2) for _ in range(2))
        given, dense = And((given, Is("V1", "a"))), Dense(case.variables)
        if dense.probability(case.worlds, given, None):
            assert model.probability(event, given) == pytest.approx(dense.probability(case.worlds, event, given))


@pytest.mark.parametrize("small", [0, 1000])
def test_impossible_evidence_is_an_error_however_far_from_the_target(small, monkeypatch):
    monkeypatch.setattr(contraction, "_SMALL", small)
    cases = [Case(seed) for seed in range(30) if seed not in POSSIBLE]
    assert len(cases) > 3
    for case in cases:
        for name in case.names:
            with pytest.raises(ImpossibleEvidence):
                case.model.posterior(name, case.evidence)
        with pytest.raises(ImpossibleEvidence):
            case.model.sample(1, case.rng, case.evidence)
        with pytest.raises(ImpossibleEvidence):
            case.model.probability(Is("V0", "a"), And((Is("V1", "a"), Is("V1", "b"))))


def test_draws_and_explanations_follow_the_posterior():
    for case in map(Case, POSSIBLE):
        expected, counts, n = case.joint(case.names), np.zeros(case.sizes), 5000
        drawn = case.model.sample(n, case.rng, case.evidence)
        np.add.at(counts, tuple(drawn[name] for name in case.names), 1)
        assert not counts[expected == 0].any()
        assert (np.abs(counts - n * expected) <= 5 * np.sqrt(n * expected) + 3).all()
        best = case.model.most_probable(case.evidence)
        world = tuple("abc".index(best.values[name]) for name in case.names)
        assert [expected[world], best.probability] == pytest.approx([expected.max()] * 2)


def test_it_can_be_stored_copied_and_put_in_an_ensemble():
    case = Case(POSSIBLE[0])
    models = [
        Model.from_bytes(case.model.to_bytes()),
        copy.deepcopy(case.model),
        Network.from_model(case.model).model(),
    ]
    np.testing.assert_allclose(Ensemble([case.model, *models]).posterior("V0", case.evidence), [case.joint(["V0"])] * 4)


def test_a_hundred_very_unlikely_findings_do_not_underflow():
    evidence, table = {f"F{i}": "y" for i in range(100)}, [[1.01e-9, 1 - 1.01e-9], [1e-9, 1 - 1e-9]]
    factors = [Factor(("H",), [0.5, 0.5]), *(Factor(("H", name), table) for name in evidence)]
    model = PruningModel([Variable(name, YES_NO) for name in ["H", *evidence]], factors)
    assert model.posterior("H", evidence)[0] == pytest.approx(1 / (1 + 1.01**-100))


@pytest.mark.slow
def test_only_the_question_that_is_too_large_is_refused_and_before_its_tables_are_made():
    network = grid(22, 4)
    model = network.model()
    np.testing.assert_allclose(model.posterior("0_1"), network.factors[0].table @ network.factors[1].table)
    cut_off = {"0_1": "a", "1_0": "a"}
    np.testing.assert_allclose(model.posterior("0_0", {**cut_off, "21_21": "a"}), model.posterior("0_0", cut_off))
    tracemalloc.start()
    with pytest.raises(TooLarge, match="1536 MiB"):
        model.posterior("0_0", {"21_21": "a"})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize("ask", [lambda model: model.posterior("9_9"), lambda model: model.most_probable({"0_0": "a"})])
def test_the_memory_that_is_planned_covers_what_is_used(ask, monkeypatch):
    model, planned = grid(10, 3).model(), []
    monkeypatch.setattr(question, "_refuse_if_too_large", planned.append)
    tracemalloc.start()
    ask(model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 8 * max(planned) / 4 < peak < 8 * max(planned) + 500_000


def test_a_tree_that_the_first_order_makes_too_large_is_found_by_searching():
    rng = np.random.default_rng(0)
    sizes, groups = rng.integers(2, 9, 30).tolist(), [tuple(rng.permutation(30)[:2].tolist()) for _ in range(60)]
    limit = plan_tree(sizes, groups, 10**15).cells * 3 // 4
    with pytest.raises(Overflow):
        plan_tree(sizes, groups, limit)
    tree = search_tree(sizes, groups, limit)
    assert tree.cells <= limit + 1
    assert all(set(group) <= set(tree.scopes[tree.home(group)]) for group in groups)


@pytest.mark.parametrize(
    "factors",
    [
        [Factor(("A",), [1, 1]), Factor(("B",), [0.5, 0.5])],
        [Factor(("A",), [0.5, 0.5])],
        [Factor(("A", "B"), np.eye(2)), Factor(("B", "A"), np.eye(2))],
    ],
)
def test_tables_that_are_no_network_are_refused_as_pruning_would_misread_them(factors):
    with pytest.raises(InputError, match="A network needs"):
        Network((Variable("A", YES_NO), Variable("B", YES_NO)), tuple(factors)).model()


@pytest.mark.parametrize("name", ["barley", "diabetes", "mildew", "munin", "munin1"])
@pytest.mark.slow
def test_the_large_published_networks_answer_as_in_pyagrum(name, shared, tmp_path):
    packed, rng = shared / "networks" / f"{name}.bif.gz", np.random.default_rng(0)
    (tmp_path / "plain.bif").write_bytes(gzip.decompress(packed.read_bytes()))
    model, peer = read_network(packed).model(), gum.loadBN(str(tmp_path / "plain.bif"))
    drawn = model.sample(1, rng)
    seen = {variable: int(drawn[variable.name][0]) for variable in model.variables if rng.random() < 0.04}
    for target in rng.permutation(list(drawn))[:3].tolist():
        engine = gum.LazyPropagation(peer)
        engine.setTargets({target})
        engine.setEvidence({variable.name: index for variable, index in seen.items()})
        ours = model.posterior(target, {variable.name: variable.values[index] for variable, index in seen.items()})
        np.testing.assert_allclose(ours, engine.posterior(target).tolist(), atol=1e-6)
