"""Once the outcome is known, a model falls apart into small groups of findings that do not depend on each other."""

import numpy as np

from knowledge.engine import Factor, Model


def groups_given(model: Model, outcome: str, state: int) -> dict[str, Model]:
    """Return for each other variable the model of its group alone, given that the outcome has this state.

    The members of a group share one model. Querying it is much cheaper than querying the whole model.
    """
    factors = [_given(factor, outcome, state) for factor in model.conditionals()]
    groups: list[set[str]] = []
    for factor in factors:
        touched = [group for group in groups if not group.isdisjoint(factor.names)]
        groups = [group for group in groups if group not in touched]
        groups.append(set(factor.names).union(*touched))
    models: dict[str, Model] = {}
    for group in filter(None, groups):
        variables = [variable for variable in model.variables if variable.name in group]
        own_factors = [factor for factor in factors if not group.isdisjoint(factor.names)]
        models |= dict.fromkeys(group, Model.from_factors(variables, own_factors))
    return models


def _given(factor: Factor, outcome: str, state: int) -> Factor:
    if outcome not in factor.names:
        return factor
    others = tuple(name for name in factor.names if name != outcome)
    return Factor(others, np.take(factor.table, state, axis=factor.names.index(outcome)))
