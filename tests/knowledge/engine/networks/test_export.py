import numpy as np
import pyagrum as gum
import pytest

from knowledge.engine import Factor, Model, Variable, fit
from knowledge.engine.networks import Network, parse_network, portable, write_bif
from tests.knowledge.engine import random_rules
from tests.knowledge.engine.examples import rules
from tests.knowledge.engine.networks.peer import assert_answers_alike

ODD = [
    "20k+",
    "20k_plus",
    "0-6k",
    "<5",
    ">5",
    "1.5",
    "12",
    "größer",
    "漢",
    "字",
    "",
    "a b",
    "table",
    "E-1",
    'a"\n',
    "e5",
]


def assert_exports_faithfully(model, folder):
    network = Network.from_model(model)
    (folder / "exported.bif").write_text(write_bif(network), encoding="ascii")
    names = {old.name: new.name for old, new in zip(model.variables, portable(network).variables, strict=True)}
    assert_answers_alike(model, gum.loadBN(str(folder / "exported.bif")), names)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["intervals", "zeros", "rare"])
def test_fitted_rules_answer_alike_in_pyagrum_and_read_back(kind, seed, tmp_path):
    model = fit(random_rules.consistent(seed, kind))
    assert_exports_faithfully(model, tmp_path)
    names = [variable.name for variable in model.variables]
    again = parse_network(write_bif(Network.from_model(model))).model()
    np.testing.assert_allclose(again.joint(names), model.joint(names), rtol=1e-12)


def test_the_shipped_knowledge_answers_alike_in_pyagrum(shipped, tmp_path):
    assert_exports_faithfully(shipped.model, tmp_path)


def test_probabilities_below_single_precision_still_load(tmp_path):
    assert_exports_faithfully(fit(rules("P(a) = 1e-60; P(b|a) = 0.3")), tmp_path)


def test_odd_names_and_single_values_are_made_loadable(tmp_path):
    rng = np.random.default_rng(0)
    variables = [Variable("Hub", tuple(ODD)), *(Variable(name, ("y", "n")[: 1 + i % 2]) for i, name in enumerate(ODD))]
    factors = [Factor(("Hub", each.name), rng.random((len(ODD), len(each.values)))) for each in variables[1:]]
    factors.append(Factor((ODD[0], ODD[1]), [[1, 3]]))
    assert_exports_faithfully(Model.from_factors(variables, factors), tmp_path)


def test_plain_names_are_kept_and_the_file_explains_the_others():
    network = Network.from_model(Model.from_factors([Variable("Leuko7", ("low", "20k+", "größer"))], []))
    assert portable(network).variables == (Variable("Leuko7", ("low", "x20k_plus", "grosser")),)
    assert '// x20k_plus stands for "20k+"' in write_bif(network)
