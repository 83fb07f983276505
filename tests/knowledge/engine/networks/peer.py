"""pyAgrum as the judge of our answers."""

import numpy as np
import pyagrum as gum


def assert_answers_alike(model, peer, names=None, tolerance=1e-6):
    """Every marginal, without evidence and with some. Values go by position, and `names` gives the peer's names."""
    rng = np.random.default_rng(0)
    names = names or {variable.name: variable.name for variable in model.variables}
    for share in (0, 0.2, 0.5):
        drawn = model.sample(1, rng)
        seen = {variable: int(drawn[variable.name][0]) for variable in model.variables if rng.random() < share}
        engine = gum.LazyPropagation(peer)
        engine.setNumberOfThreads(1)
        engine.setEvidence({names[variable.name]: index for variable, index in seen.items()})
        marginals = model.marginals({variable.name: variable.values[index] for variable, index in seen.items()})
        for name, ours in marginals.items():
            np.testing.assert_allclose(
                ours, engine.posterior(names[name]).tolist()[: len(ours)], atol=tolerance, rtol=0
            )
