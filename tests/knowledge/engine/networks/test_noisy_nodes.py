import itertools
import math

import numpy as np
import pytest

from knowledge.engine import ParseError
from knowledge.engine.networks import parse_network, read_network


def node(kind, name, size, **parts):
    states = "".join(f'<state id="s{index}"/>' for index in range(size))
    body = "".join(f"<{tag}>{' '.join(map(str, words))}</{tag}>" for tag, words in parts.items() if len(words))
    return f'<{kind} id="{name}">{states}{body}</{kind}>'


def xdsl(parent_sizes, child_size, strengths, parameters, kind="noisymax"):
    names = [f"P{index}" for index in range(len(parent_sizes))]
    parents = [node("cpt", name, n, probabilities=[1 / n] * n) for name, n in zip(names, parent_sizes, strict=True)]
    child = node(kind, "Child", child_size, parents=names, strengths=strengths, parameters=parameters)
    return f"<smile><nodes>{''.join(parents)}{child}</nodes></smile>"


def child_table(text):
    return parse_network(text).factors[-1].table


def by_enumeration(distributions):
    """The distribution of the most severe draw, summed over every combination of draws."""
    result = [0.0] * len(distributions[0])
    for draws in itertools.product(range(len(result)), repeat=len(distributions)):
        result[min(draws)] += math.prod(row[draw] for row, draw in zip(distributions, draws, strict=True))
    return result


@pytest.mark.parametrize("seed", range(12))
def test_a_noisy_max_node_takes_the_most_severe_of_its_draws(seed):
    rng = np.random.default_rng(seed)
    sizes, child_size = rng.integers(2, 5, seed % 4).tolist(), int(rng.integers(2, 5))
    orders = [rng.permutation(size).tolist() for size in sizes]
    rows = [rng.dirichlet(np.ones(child_size), size).tolist() for size in sizes]
    leak = rng.dirichlet(np.ones(child_size)).tolist()
    parameters = [number for row in (*itertools.chain(*rows), leak) for number in row]
    table = child_table(xdsl(sizes, child_size, list(itertools.chain(*orders)), parameters))
    for states in itertools.product(*map(range, sizes)):
        drawn_from = [own[order.index(state)] for own, order, state in zip(rows, orders, states, strict=True)]
        assert table[states] == pytest.approx(by_enumeration([*drawn_from, leak]), abs=1e-14)


def test_noisy_or_keeps_an_impossible_value_at_zero_and_a_tiny_one_accurate():
    table = child_table(xdsl([2, 2], 2, [], [0.7, 0.3, 0, 1, 1e-20, 1, 0, 1, 0, 1]))
    assert table[..., 0].tolist() == [[0.7, 0.7], [1e-20, 0]]


def test_genies_noisy_nodes_give_its_own_full_table(shared):
    noisy, full, graded = (read_network(shared / "networks" / f"Cancer{n}.xdsl") for n in ("OR2", "OR2_CPT", "MAX"))
    assert noisy.factors[-1].table == pytest.approx(full.factors[-1].table, abs=1e-12)
    evidence = {"Smoker": "False", "Genetic": "False", "CoalWorker": "False", "BadDiet": "Bad"}
    expected = by_enumeration([[0.13, 0.22, 0.65], [0.005, 0.015, 0.98]])
    assert graded.model().posterior("LungCancer", evidence) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (xdsl([2], 2, [0, 0], [0.5] * 6), "strengths of Child"),
        (xdsl([2], 2, [1, 2], [0.5] * 6), "strengths of Child"),
        (xdsl([2], 2, [0, 1, 0], [0.5] * 6), "strengths of Child"),
        (xdsl([2], 2, [0, 1], [0.5] * 4), "Child needs 6 numbers"),
        (xdsl([2], 2, [0, 1], [0.5] * 5 + [0.9]), "adds up to 1.4"),
        (xdsl([2] * 24, 2, [0, 1] * 24, [0.5] * 98), "table of Child is too large"),
        (xdsl([2], 2, [], [0.5] * 6, "noisyadder"), "Child is a “noisyadder” node.*general chance node"),
        ("// ~->[DNET-1]->~\n\nbnet Asia {\nnode A {};\n};", r"Netica \(.dne\)"),
        ("net Asia\n{\n HEADER =\n {\n  ID = Asia;\n };\n};", r"GeNIe \(.dsl\)"),
        ('belief network "unknown"\nnode A {}', r"MSBN \(.dsc\)"),
        ('<?xml version="1.0"?>\n<ProbModelXML formatVersion="0.2.0"/>', "OpenMarkov"),
        ("BAYES\n3\n2 2 2\n", "UAI"),
    ],
    ids=lambda value: value[-20:],
)
def test_what_cannot_be_read_is_named(text, cause):
    with pytest.raises(ParseError, match=cause):
        parse_network(text)
