"""An independent solver that lists every world. It shares nothing with the engine but the rule types."""

import itertools

import numpy as np
from scipy.optimize import linprog
from scipy.special import softmax

from knowledge.engine import And, Is, Not


def holds(formula, world):
    if formula is None:
        return True
    if isinstance(formula, Is):
        return world[formula.variable] == formula.value
    if isinstance(formula, Not):
        return not holds(formula.part, world)
    return (all if isinstance(formula, And) else any)(holds(part, world) for part in formula.parts)


class Dense:
    def __init__(self, variables, rules=()):
        self.variables, self.rules = variables, rules
        names = [variable.name for variable in variables]
        combinations = itertools.product(*(variable.values for variable in variables))
        self.worlds = [dict(zip(names, values, strict=True)) for values in combinations]
        self.shape = [len(variable.values) for variable in variables]
        rows = []
        for rule in rules:
            given = self.where(rule.given)
            hits = given * self.where(rule.event)
            rows += [hits - rule.low * given, rule.high * given - hits]
        self.rows = np.array(rows).reshape(-1, len(self.worlds))
        """A distribution p obeys the rules if rows @ p >= 0."""

    def where(self, formula):
        return np.array([holds(formula, world) for world in self.worlds], dtype=float)

    def probability(self, distribution, event, given=None):
        weights = distribution.ravel() * self.where(given)
        return weights @ self.where(event) / weights.sum()

    def optimum(self, gains, scaled):
        """The greatest `gains @ p` under the rules with `scaled @ p == 1`; None if there is no such p."""
        result = linprog(-gains, -self.rows, np.zeros(len(self.rows)), scaled[None], [1])
        return -result.fun if result.success else None

    def can_happen(self, worlds):
        return self.optimum(np.zeros(len(self.worlds)), worlds) is not None

    def consistent(self):
        return all(self.can_happen(self.where(given)) for given in {rule.given for rule in self.rules})

    def bounds(self, event, given):
        condition = self.where(given)
        hits = condition * self.where(event)
        return -self.optimum(-hits, condition), self.optimum(hits, condition)

    def possible_worlds(self):
        """Drops the worlds that no obedient distribution weighs, by finding the others many at a time.

        Each round gives the unseen worlds as much weight as it can. Capping each at 1 spreads that over many of them.
        """
        unseen = np.ones(len(self.worlds))
        while unseen.any():
            result = linprog(-unseen, -self.rows, np.zeros(len(self.rows)), bounds=(0, 1))
            found = (result.x > 1e-9) & (unseen == 1)
            if not found.any():
                break
            unseen[found] = 0
        return unseen == 0

    def maximum_entropy(self):
        """Follows the central path of the dual, whose points obey the rules ever more tightly."""
        base = np.ones(())
        for variable in self.variables:
            base = np.multiply.outer(base, variable.base or np.ones(len(variable.values)))
        possible = self.possible_worlds()
        logs, rows = np.log(base.ravel()[possible]), self.rows[:, possible]
        rows = rows[(rows < 0).any(axis=1)]
        weights = np.ones(len(rows))
        for barrier in 0.2 ** np.arange(24):
            for _ in range(100):
                p = softmax(logs + weights @ rows)
                centred = rows - (rows @ p)[:, None]
                # The linear term keeps the two rows of a point rule from growing together without end.
                slopes = rows @ p + barrier * (0.01 - 1 / weights)
                hessian = (centred * p) @ centred.T + np.diag(barrier / weights**2)
                scale = np.diag(hessian) ** -0.5
                scaled = hessian * scale * scale[:, None] + 1e-14 * np.eye(len(rows))
                step = -scale * np.linalg.solve(scaled, scale * slopes)
                step /= max(1, 1.1 * np.max(-step / weights, initial=0))
                before = np.log(p + 1e-20)
                while (moved := np.abs(np.log(softmax(logs + (weights + step) @ rows) + 1e-20) - before).max()) > 1:
                    step /= 2
                weights += step
                if moved < 1e-6 and np.max(np.abs(step) / weights, initial=0) < 0.1:
                    break
        distribution = np.zeros(len(self.worlds))
        distribution[possible] = softmax(logs + weights @ rows)
        return distribution.reshape(self.shape)
