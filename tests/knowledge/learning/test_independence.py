import numpy as np
import pytest

from knowledge.engine import Factor, Model, Variable
from knowledge.learning.independence import groups_given


@pytest.mark.parametrize("seed", range(5))
def test_each_group_alone_has_the_distribution_that_the_whole_gives_it(seed):
    rng = np.random.default_rng(seed)
    variables = [Variable(name, ("x", "y", "z")) for name in "abocdef"]
    scopes = ["oab", "bco", "od", "oef"]
    tables = {scope: rng.random([3] * len(scope)) for scope in scopes}
    model = Model.from_factors(variables, [Factor(tuple(scope), table) for scope, table in tables.items()])
    whole = np.einsum(",".join(scopes) + "->oabcdef", *tables.values())[1]

    groups = groups_given(model, "o", 1)
    members = {name: "".join(each.name for each in group.variables) for name, group in groups.items()}
    assert members == {name: group for group in ("abc", "d", "ef") for name in group}
    for name, own in members.items():
        assert groups[name].joint(list(own)) == pytest.approx(np.einsum(f"abcdef->{own}", whole) / whole.sum())
