"""Evidence as callers give it, by name, and its checked form by position, which inference uses."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from knowledge.engine.elimination import Array, LogFactor, log
from knowledge.engine.rules import Variable
from knowledge.engine.suggestions import unknown_value, unknown_variable
from knowledge.errors import InputError
from knowledge.i18n import gettext as _

Evidence = Mapping[str, str | ArrayLike]
"""For each examined variable its value, or a likelihood for each of its values."""

BatchEvidence = Mapping[str, ArrayLike]
"""For each variable an (n, values) array of likelihoods. A row of ones means not examined."""

_HANDFUL = 40


class Observations(NamedTuple):
    """Checked evidence for `n` patients.

    `seen` has, for each examined variable's position, a value's index or a (values, n) array of likelihoods. `ceiling`
    is an upper bound on the logarithm of the likelihoods' product, which tells whether plain numbers could overflow.
    """

    seen: dict[int, int | Array]
    n: int = 1
    ceiling: float = 0.0

    def rows(self, chosen: slice) -> "Observations":
        """Return the evidence for some patients of a batch."""
        seen = {key: np.ascontiguousarray(np.asarray(part)[:, chosen]) for key, part in self.seen.items()}
        count = next(iter(seen.values())).shape[1]
        return Observations(dict(seen), count, self.ceiling)

    def log_factors(self, sizes: Sequence[int]) -> list[LogFactor]:
        return [((key,), log(likelihoods(part, sizes[key]))) for key, part in self.seen.items()]


def likelihoods(seen: int | Array, size: int) -> Array:
    """Return one variable's evidence as a (values, n) array, also where it is a value's index."""
    return (np.arange(size) == seen).astype(float)[:, None] if isinstance(seen, int) else seen


class Vocabulary:
    """Looks up a model's variables and values by name."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = tuple(variables)
        self.sizes = tuple(len(variable.values) for variable in variables)
        self._positions = {variable.name: position for position, variable in enumerate(variables)}
        self._values = [{value: index for index, value in enumerate(each.values)} for each in variables]
        for position, variable in enumerate(variables):
            distinct = 0 < len(self._values[position]) == len(variable.values)
            if self._positions[variable.name] != position or not distinct:
                message = _("%(variable)s must be declared once, with values that differ from each other.")
                raise InputError(message % {"variable": variable.name})

    def position(self, name: str) -> int:
        try:
            return self._positions[name]
        except KeyError:
            raise InputError(unknown_variable(str(name), self._positions)) from None

    def scope(self, names: Sequence[str]) -> tuple[int, ...]:
        if len(set(names)) < len(names):
            raise InputError(_("A variable is named twice in: %(names)s") % {"names": ", ".join(names)})
        return tuple(map(self.position, names))

    def value_index(self, position: int, value: str) -> int:
        try:
            return self._values[position][value]
        except KeyError:
            raise InputError(unknown_value(str(value), self.variables[position])) from None

    def observe(self, evidence: Evidence | None) -> Observations:
        seen: dict[int, int | Array] = {}
        ceiling = 0.0
        for name, given in (evidence or {}).items():
            position = self.position(name)
            if isinstance(given, str):
                seen[position] = self.value_index(position, given)
                continue
            vector = self._array(position, given, 1)
            ceiling += self._log_ceiling(position, vector)
            seen[position] = vector[:, None]
        return Observations(seen, 1, ceiling)

    def observe_batch(self, batch: BatchEvidence) -> Observations:
        seen: dict[int, int | Array] = {}
        lengths = set()
        ceiling = 0.0
        for name, given in batch.items():
            position = self.position(name)
            table = self._array(position, given, 2)
            ceiling += self._log_ceiling(position, table)
            seen[position] = table.T
            lengths.add(len(table))
        if len(lengths) != 1:
            raise InputError(_("A batch needs at least one variable, and the same number of rows for each."))
        return Observations(seen, lengths.pop(), ceiling)

    def _log_ceiling(self, position: int, weights: Array) -> float:
        """Return the logarithm of the largest weight, or 0 if none is above 1. Refuse weights that make no sense."""
        if 0 < weights.size <= _HANDFUL:
            # Python's own functions are quicker than numpy's here. Only the sum is sure to show a NaN.
            numbers = weights.ravel().tolist()
            is_sound, highest = min(numbers) >= 0 and sum(numbers) < math.inf, max(1, *numbers)
        else:
            highest = weights.max(initial=1)
            is_sound = weights.min(initial=0) >= 0 and highest < math.inf
        if not is_sound:
            raise self._bad_likelihoods(position)
        return math.log(highest)

    def _array(self, position: int, given: ArrayLike, axes: int) -> Array:
        try:
            array = np.asarray(given, dtype=float)
        except (TypeError, ValueError):
            raise self._bad_likelihoods(position) from None
        if array.ndim != axes or array.shape[-1] != self.sizes[position]:
            raise self._bad_likelihoods(position)
        return array

    def _bad_likelihoods(self, position: int) -> InputError:
        message = _("Evidence on %(variable)s needs %(count)d likelihoods, each finite and not negative.")
        return InputError(message % {"variable": self.variables[position].name, "count": self.sizes[position]})
