"""A Bayesian network, and what its graph alone says."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from knowledge.engine.model import Factor, Model
from knowledge.engine.networks.pruning import PruningModel
from knowledge.engine.rules import Variable
from knowledge.engine.suggestions import unknown_variable
from knowledge.errors import InputError


@dataclass(frozen=True, eq=False)
class Network:
    """A Bayesian network. Each variable has one factor, which is P(the factor's last name | its other names)."""

    variables: tuple[Variable, ...]
    factors: tuple[Factor, ...]

    @classmethod
    def from_model(cls, model: Model) -> "Network":
        """An equivalent network. Its arrows follow the junction tree, and claim nothing about causes."""
        return cls(model.variables, model.conditionals())

    @cached_property
    def parents(self) -> dict[str, tuple[str, ...]]:
        return {factor.names[-1]: factor.names[:-1] for factor in self.factors}

    def model(self, max_cells: int | None = None) -> Model:
        """Return the model that answers questions about the network.

        With `max_cells`, the whole junction tree is built now, or `TooLarge` is raised if it has more cells than that.
        """
        if max_cells is not None:
            return Model.from_factors(self.variables, self.factors, max_cells=max_cells)
        model = PruningModel(self.variables, self.factors)
        return Model.from_factors(self.variables, self.factors) if model.is_small else model

    def d_separated(
        self, first: str | Collection[str], second: str | Collection[str], given: str | Collection[str] = ()
    ) -> bool:
        """Return whether the graph makes the two independent once `given` is known. Each is a name, or several."""
        sources, targets, known = (self._names(names) for names in (first, second, given))
        children: dict[str, list[str]] = {name: [] for name in self.parents}
        for child, parents in self.parents.items():
            for parent in parents:
                children[parent].append(child)
        # Shachter's Bayes ball: an unknown variable passes it on, and a known one bounces it back to its parents.
        pending = [(name, True) for name in sources]
        visited = set()
        while pending:
            name, from_child = visit = pending.pop()
            if visit in visited:
                continue
            visited.add(visit)
            if name not in known:
                if name in targets:
                    return False
                pending += [(child, False) for child in children[name]]
            if from_child != (name in known):
                pending += [(parent, True) for parent in self.parents[name]]
        return True

    def _names(self, names: str | Collection[str]) -> set[str]:
        found = {names} if isinstance(names, str) else set(names)
        if unknown := found - self.parents.keys():
            raise InputError(unknown_variable(min(unknown), self.parents))
        return found
