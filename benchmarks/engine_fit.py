"""Compile and fit interval rules, against CVXPY with Clarabel on the same factored problem.

    python -m benchmarks.engine_fit

We are timed from the rules to the model. The peer is handed its junction tree and its sparse matrices ready made,
and is timed for CVXPY's modelling and Clarabel's solve.
"""

import sys
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.engine_workloads import lexmed_rules, race, report
from knowledge.engine import Formula, Is, RuleSet, fit, variables_of


@dataclass(frozen=True)
class Matrices:
    """Over the cells x of all cliques: `equations @ x == totals`, `limits @ x >= 0`, and each cell's separator."""

    cliques: list[tuple[str, ...]]
    equations: sparse.csr_array
    totals: np.ndarray
    limits: sparse.csr_array
    separators: sparse.csr_array
    root_cells: int


def factored(rule_set: RuleSet) -> Matrices:
    sizes = {variable.name: len(variable.values) for variable in rule_set.variables}
    scopes = list(dict.fromkeys(variables_of(rule.given, rule.event) for rule in rule_set.rules))
    cliques = [scope for scope in scopes if not any(set(scope) < set(other) for other in scopes)]
    grids = [np.indices([sizes[name] for name in clique]).reshape(len(clique), -1) for clique in cliques]
    starts = np.cumsum([0, *(grid.shape[1] for grid in grids)])

    def home(names: tuple[str, ...]) -> int:
        return next(i for i, clique in enumerate(cliques) if set(names) <= set(clique))

    def placed(i: int, rows: np.ndarray) -> sparse.csr_array:
        row, column = rows.nonzero()
        return sparse.csr_array((rows[row, column], (row, column + starts[i])), shape=(len(rows), starts[-1]))

    def margin(i: int, names: tuple[str, ...]) -> np.ndarray:
        shape = [sizes[name] for name in names]
        return np.eye(np.prod(shape))[:, np.ravel_multi_index([grids[i][cliques[i].index(n)] for n in names], shape)]

    def truth(i: int, formula: Formula | None) -> np.ndarray:
        if isinstance(formula, Is):
            return 1.0 * (grids[i][cliques[i].index(formula.variable)] == int(formula.value[1:]))
        return np.prod([truth(i, part) for part in formula.parts], axis=0) if formula else np.ones(grids[i].shape[1])

    equations, limits, separators = [placed(0, np.ones((1, starts[1])))], [], []
    for i, clique in list(enumerate(cliques))[1:]:
        shared = tuple(name for name in clique if home((name,)) < i)
        own = margin(i, shared)
        equations.append(placed(i, own) - placed(home(shared), margin(home(shared), shared)))
        separators.append(placed(i, own.T @ own))
    for rule in rule_set.rules:
        i = home(variables_of(rule.event, rule.given))
        given, event = truth(i, rule.given), truth(i, rule.event)
        rows = placed(i, np.array([given * (event - rule.low), given * (rule.high - event)]))
        if rule.low == rule.high:
            equations.append(rows[[0]])
        else:
            limits.append(rows)
    equal, limited, separated = (sparse.vstack(rows, format="csr") for rows in (equations, limits, separators))
    return Matrices(cliques, equal, np.eye(1, equal.shape[0])[0], limited, separated, starts[1])


def peer_fit(matrices: Matrices) -> np.ndarray:
    """The entropy of a junction tree is the root's, plus each other clique's given its separator."""
    x = cp.Variable(matrices.equations.shape[1])
    root = matrices.root_cells
    entropy = cp.sum(cp.entr(x[:root])) - cp.sum(cp.rel_entr(x[root:], matrices.separators @ x))
    constraints = [matrices.equations @ x == matrices.totals, matrices.limits @ x >= 0]
    cp.Problem(cp.Maximize(entropy), constraints).solve(solver=cp.CLARABEL, max_threads=1)
    return x.value


def compare(copies: int, rounds: int) -> tuple[float, bool]:
    rule_set = lexmed_rules(copies)
    matrices, model = factored(rule_set), fit(rule_set)
    cells = np.concatenate([model.joint(clique).ravel() for clique in matrices.cliques])
    difference = np.abs(cells - peer_fit(matrices)).max()
    if not difference < 1e-5:
        sys.exit(f"The fits differ by {difference:g}.")
    ours, peer = race(rounds, lambda: fit(rule_set), lambda: peer_fit(matrices))
    work = f"fit {len(rule_set.rules)} rules, {len(rule_set.variables)} variables"
    return ours, report(work, ours, peer, 10, difference)


def main() -> int:
    with threadpool_limits(1):
        small, small_reached = compare(1, 15)
        large, large_reached = compare(10, 7)
    print(f"Ten times the findings and rules take {large / small:.1f} times as long (target: at most 20).")
    return 0 if small_reached and large_reached and large / small <= 20 else 1


if __name__ == "__main__":
    sys.exit(main())
