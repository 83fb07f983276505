import numpy as np
import pytest
from scipy.stats import entropy

from knowledge.editing import cost_map, dependencies


def test_a_links_strength_is_the_information_that_its_ends_share(shipped):
    def spread(*names):
        return entropy(shipped.model.joint(names, {}).ravel(), base=2)

    links = dependencies.links_of(shipped)
    for link in links:
        a, b = link.tail.name, link.head.name
        if a == "Bef4":
            expected = spread(a) + spread(b) - spread(a, b)
        else:
            expected = spread("Bef4", a) + spread("Bef4", b) - spread("Bef4", a, b) - spread("Bef4")
        assert link.bits == pytest.approx(expected, abs=1e-9)
    assert {link.head.name for link in links if link.tail.name == "Bef4"} == set(shipped.catalogue.by_variable)
    assert {"AppSeen2", "Sono2"} in [{link.tail.name, link.head.name} for link in links]


def test_each_stretch_of_the_map_belongs_to_the_cheapest_action(shipped):
    base, rng = shipped.base, np.random.default_rng(0)
    matrix = base.cost_matrix()
    for other, perforated, x in rng.random((300, 3)) ** 3:
        without, with_it = np.array([0, 0, 1 - other, other]), np.array([1 - perforated, perforated, 0, 0])
        shares = dict(zip(base.catalogue.outcome_names, (1 - x) * without + x * with_it, strict=True))
        cheapest = min(matrix.costs, key=lambda a: sum(matrix.costs[a][o] * p for o, p in shares.items()))
        found = [each for each in cost_map.stretches(base, matrix, without, with_it) if each.start <= x < each.end]
        assert [each.action.name for each in found] == [cheapest]


def test_every_shipped_action_has_a_region_on_one_of_the_maps(shipped):
    maps = cost_map.cost_maps(shipped.base, shipped.base.cost_matrix())
    assert {region.number for each in maps for region in each.regions} == {1, 2, 3, 4, 5}
