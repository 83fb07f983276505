"""Seeded, synthetic problems in the shape of Lexmed's model, and the clock that the engine's benchmarks share."""

import statistics
import time
from collections.abc import Callable

import numpy as np

from knowledge.engine import Factor, Is, Model, Rule, RuleSet, Variable, all_of

OUTCOME = "Bef4"
PRIOR = (0.4, 0.1, 0.45, 0.05)
FINDINGS = {
    "Sex2": None,
    "S3Q2": None,
    "RektS2": None,
    "Sono2": None,
    "PathU2": None,
    "Alt10": None,
    "Leuko7": "Alt10",
    "TRek6": "Leuko7",
    "Abw3": None,
    "Losl2": "Abw3",
    "Darmg4": "Abw3",
    "Ersch2": "Losl2",
    "S2Q2": None,
    "S1Q2": "S2Q2",
    "S4Q2": "S2Q2",
}
"""Each finding depends on the outcome and perhaps on one other. A name ends in its number of values."""


def lexmed_network(copies: int = 1, seed: int = 0) -> tuple[list[Variable], list[Factor]]:
    """Random tables on Lexmed's graph. Copies of the 15 findings share the outcome, so the tree width stays."""
    rng = np.random.default_rng(seed)
    sizes = {OUTCOME: 4}
    factors = [Factor((OUTCOME,), np.array(PRIOR))]
    for copy in range(copies):
        for finding, parent in FINDINGS.items():
            name, size = f"{finding}_{copy}", 10 if finding == "Alt10" else int(finding[-1])
            parents = (OUTCOME, f"{parent}_{copy}") if parent else (OUTCOME,)
            sizes[name] = size
            factors.append(Factor((*parents, name), rng.dirichlet([2] * size, [sizes[each] for each in parents])))
    return [Variable(name, tuple(f"v{i}" for i in range(size))) for name, size in sizes.items()], factors


def lexmed_rules(copies: int = 1, seed: int = 0, patients: int = 15_000) -> RuleSet:
    """The prior as point rules, and a 95% Wilson interval for every table entry, counted on drawn patients."""
    variables, factors = lexmed_network(copies, seed)
    drawn = Model.from_factors(variables, factors).sample(patients, np.random.default_rng(seed))
    rules = [Rule(Is(OUTCOME, f"v{i}"), None, share, share) for i, share in enumerate(PRIOR)]
    for factor in factors[1:]:
        counts = np.zeros(np.shape(factor.table))
        np.add.at(counts, tuple(drawn[name] for name in factor.names), 1)
        for cell in np.ndindex(counts.shape):
            if counts.shape[-1] > 2 or cell[-1] == 0:
                *given, event = (Is(name, f"v{i}") for name, i in zip(factor.names, cell, strict=True))
                rules.append(Rule(event, all_of(given), *_wilson(counts[cell], counts[cell[:-1]].sum())))
    return RuleSet(tuple(variables), tuple(rules))


def _wilson(hits: float, total: float, z: float = 1.96) -> tuple[float, float]:
    spread = z * np.sqrt(hits * (total - hits) / max(total, 1) + z**2 / 4)
    low, high = np.clip((hits + z**2 / 2 + np.array([-spread, spread])) / (total + z**2), 0, 1).round(6)
    return float(low), float(high)


def race(rounds: int, *runners: Callable[[], object]) -> list[float]:
    """Each runner's median CPU seconds. They take turns, so that a busy machine slows them alike."""
    seconds: list[list[float]] = [[] for _ in runners]
    for _ in range(rounds):
        for runner, own in zip(runners, seconds, strict=True):
            start = time.process_time()
            runner()
            own.append(time.process_time() - start)
    return [statistics.median(own) for own in seconds]


def report(work: str, ours: float, peer: float, target: float, difference: float) -> bool:
    """Print one row of the table, and say whether it reached its target."""
    reached = peer / ours >= target
    times = f"ours {ours * 1e3:9.3f} ms   peer {peer * 1e3:10.3f} ms"
    verdict = f"{peer / ours:6.1f}x (target {target:g}x{'' if reached else ', MISSED'})"
    print(f"{work:<34}{times}   {verdict}   answers differ by {difference:.0e}", flush=True)
    return reached
