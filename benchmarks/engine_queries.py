"""Posteriors, one at a time and in a batch, against pyAgrum with a reused engine and one target.

    python -m benchmarks.engine_queries [FOLDER]

FOLDER holds, from bnlearn's Bayesian Network Repository, alarm, child, hepar2 and win95pts as .bif, and barley,
diabetes, mildew, munin and munin1 as .bif.gz. Without it, only Lexmed's shape is measured. Patients are drawn from
the model, and get their evidence ready made. On the five large networks each patient has a target drawn at random.
"""

import argparse
import gzip
import sys
import tempfile
import tracemalloc
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyagrum as gum
from threadpoolctl import threadpool_limits

from benchmarks.engine_workloads import OUTCOME, lexmed_network, race, report
from knowledge.engine import Factor, Model, Variable
from knowledge.engine.networks import read_network

TARGETS = {"alarm": "HYPOVOLEMIA", "child": "Disease", "hepar2": "Cirrhosis", "win95pts": "PrtData"}
LARGE = ("barley", "diabetes", "mildew", "munin", "munin1")
MEMORY = 2 * 2**30
Patients = dict[str, np.ndarray]
"""By variable, each patient's value, or -1 where it was not examined."""


def peer_network(variables: Sequence[Variable], factors: Sequence[Factor]) -> gum.BayesNet:
    network = gum.BayesNet()
    for variable in variables:
        network.add(gum.LabelizedVariable(variable.name, "", list(variable.values)))
    for factor in factors:
        *parents, child = factor.names
        # pyAgrum's arrays have the parent that was added last as their first axis.
        for parent in reversed(parents):
            network.addArc(parent, child)
        network.cpt(child)[:] = factor.table
    return network


def draw(model: Model, target: str, n: int, examined: float) -> Patients:
    rng = np.random.default_rng(1)
    drawn = model.sample(n, rng)
    return {name: np.where(rng.random(n) < examined, values, -1) for name, values in drawn.items() if name != target}


def one_by_one(patients: Patients) -> list[dict[str, int]]:
    rows = np.column_stack(list(patients.values())).tolist()
    return [{name: value for name, value in zip(patients, row, strict=True) if value >= 0} for row in rows]


class Peer:
    def __init__(self, network: gum.BayesNet, target: str) -> None:
        self._network, self._target = network, network.idFromName(target)
        self._engine = gum.LazyPropagation(network)
        self._engine.setNumberOfThreads(1)
        self._engine.setTargets({target})

    def aim_at(self, target: str) -> None:
        self._target = self._network.idFromName(target)
        self._engine.setTargets({target})

    def posteriors(self, patients: list[dict[str, int]]) -> list[list[float]]:
        answers = []
        for evidence in patients:
            self._engine.setEvidence(evidence)
            answers.append(self._engine.posterior(self._target).tolist())
        return answers


def checked(ours: object, peer: object) -> float:
    difference = float(np.abs(np.array(ours) - np.array(peer)).max())
    if not difference < 1e-6:
        sys.exit(f"The answers differ by {difference:g}.")
    return difference


def singly(work: str, model: Model, network: gum.BayesNet, target: str, examined: float, goal: float) -> bool:
    peer, patients = Peer(network, target), one_by_one(draw(model, target, 300, examined))
    values = {variable.name: variable.values for variable in model.variables}
    named = [{name: values[name][index] for name, index in patient.items()} for patient in patients]

    def ours() -> list[np.ndarray]:
        return [model.posterior(target, evidence) for evidence in named]

    difference = checked(ours(), peer.posteriors(patients))
    our_time, peer_time = race(5, ours, lambda: peer.posteriors(patients))
    return report(work, our_time / len(patients), peer_time / len(patients), goal, difference)


def in_batch(model: Model, network: gum.BayesNet, n: int) -> bool:
    """The peer takes so long that it runs once, in tenths, between runs of our whole batch."""
    patients, peer = draw(model, OUTCOME, n, 0.7), Peer(network, OUTCOME)
    sizes = {variable.name: len(variable.values) for variable in model.variables}
    batch = {name: np.vstack([np.eye(sizes[name]), np.ones(sizes[name])])[seen] for name, seen in patients.items()}
    rows, answers = one_by_one(patients), []

    def next_tenth() -> None:
        answers.extend(peer.posteriors(rows[len(answers) : len(answers) + n // 10]))

    ours, tenth = race(10, lambda: model.posteriors(OUTCOME, batch), next_tenth)
    difference = checked(model.posteriors(OUTCOME, batch), answers)
    return report(f"{n:,} patients in a batch", ours, 10 * tenth, 100, difference)


def on_large_network(name: str, packed: Path, n: int = 40) -> list[bool]:
    """Both sides read the same unpacked file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.bif")
        path.write_bytes(gzip.decompress(packed.read_bytes()))
        model, network = read_network(path).model(), gum.loadBN(str(path))
        values = {variable.name: variable.values for variable in model.variables}
        targets = np.random.default_rng(1).choice(list(values), n).tolist()
        patients = one_by_one(draw(model, "", n, 0.1))
        for target, patient in zip(targets, patients, strict=True):
            patient.pop(target, None)
        named = [{name: values[name][index] for name, index in patient.items()} for patient in patients]
        peer = Peer(network, targets[0])

        def ours() -> list[float]:
            return [share for asked in zip(targets, named, strict=True) for share in model.posterior(*asked)]

        def theirs() -> list[float]:
            answers = []
            for target, patient in zip(targets, patients, strict=True):
                peer.aim_at(target)
                answers += peer.posteriors([patient])[0]
            return answers

        tracemalloc.start()
        answers, peak = ours(), tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        difference = checked(answers, theirs())
        our_time, peer_time = race(3, ours, theirs)
        first = race(
            5,
            lambda: read_network(path).model().posterior(targets[0], named[0]),
            lambda: Peer(gum.loadBN(str(path)), targets[0]).posteriors(patients[:1]),
        )
    reached = [
        report(f"{name}, 10% examined", our_time / n, peer_time / n, 2, difference),
        report(f"{name}, file to first answer", *first, 1, difference),
    ]
    print(f"{name}: our answers held at most {peak / 2**20:.0f} MiB (target: {MEMORY // 2**20})")
    return [*reached, peak <= MEMORY]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    folder = parser.parse_args().folder
    gum.setNumberOfThreads(1)
    variables, factors = lexmed_network()
    model, network = Model.from_factors(variables, factors), peer_network(variables, factors)
    with threadpool_limits(1):
        reached = [singly("Lexmed's shape, 70% examined", model, network, OUTCOME, 0.7, 4)]
        reached.append(in_batch(model, network, 100_000))
        for name, target in TARGETS.items() if folder else ():
            read = read_network(folder / f"{name}.bif")
            model, network = read.model(), peer_network(read.variables, read.factors)
            goal = 5 if name == "alarm" else 1
            for share in (0.1, 0.5):
                reached.append(singly(f"{name}, {share:.0%} examined", model, network, target, share, goal))
        for name in LARGE if folder else ():
            reached += on_large_network(name, folder / f"{name}.bif.gz")
    return 0 if all(reached) else 1


if __name__ == "__main__":
    sys.exit(main())
