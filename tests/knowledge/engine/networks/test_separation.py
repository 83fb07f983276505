import itertools

import numpy as np
import pytest

from knowledge.engine import Factor, Variable
from knowledge.engine.networks import Network
from knowledge.errors import InputError


def random_network(seed):
    rng, names = np.random.default_rng(seed), "ABCDEF"
    factors = []
    for position, name in enumerate(names):
        parents = [parent for parent in names[:position] if rng.random() < 0.35]
        factors.append(Factor((*parents, name), rng.dirichlet([1, 1], [2] * len(parents))))
    return Network(tuple(Variable(name, ("y", "n")) for name in names), tuple(factors))


@pytest.mark.parametrize("seed", range(6))
def test_variables_are_separated_exactly_where_random_tables_make_them_independent(seed):
    network = random_network(seed)
    model = network.model()
    verdicts = set()
    for first, second in itertools.combinations("ABCDEF", 2):
        others = sorted(set("ABCDEF") - {first, second})
        for given in itertools.chain.from_iterable(itertools.combinations(others, size) for size in range(5)):
            joint = model.joint([first, second], dict.fromkeys(given, "y"))
            independent = abs(np.linalg.det(joint)) < 1e-13
            assert network.d_separated(first, second, given) == independent
            verdicts.add(independent)
    assert verdicts == {True, False}


def test_sets_are_separated_only_if_all_their_members_are():
    table = np.full((2, 2), 0.5)
    network = Network(
        tuple(Variable(name, ("y", "n")) for name in ("Rain", "Lawn", "Moon")),
        (Factor(("Rain",), table[0]), Factor(("Rain", "Lawn"), table), Factor(("Moon",), table[0])),
    )
    assert network.d_separated(["Rain", "Lawn"], "Moon")
    assert not network.d_separated(["Moon", "Rain"], "Lawn")
    with pytest.raises(InputError, match="nearest name is “Moon”"):
        network.d_separated("Rain", "Mon")
