"""A network as BIF that other tools load. They take only plain names, so odd ones are respelled."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from knowledge.engine.model import Factor
from knowledge.engine.networks.network import Network
from knowledge.engine.rules import Variable
from knowledge.unicode import normalize

_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
_KEYWORDS = {"network", "variable", "probability", "property", "type", "discrete", "table", "default"}
_SPELLED = str.maketrans({"+": "_plus", "<": "lt", ">": "gt", "=": "eq", "ß": "ss"})


def portable(network: Network) -> Network:
    """The network as `write_bif` gives it: the same variables and values in the same order, under plain names.

    pyAgrum refuses a variable with one value, so that gets a second, which never occurs.
    """
    originals = [variable.name for variable in network.variables]
    names = dict(zip(originals, _plain(originals), strict=True))
    variables = []
    for variable in network.variables:
        first, *others = variable.values
        values = variable.values if others else (first, f"not_{first}")
        variables.append(Variable(names[variable.name], _plain(values)))
    factors = []
    for factor in network.factors:
        table = np.asarray(factor.table)
        # A parent's added value repeats the rows of its only one. The child's has the probability 0.
        padding = [(0, int(size == 1)) for size in table.shape]
        table = np.pad(table, [*padding[:-1], (0, 0)], mode="edge")
        table = np.pad(table, [*[(0, 0)] * (table.ndim - 1), padding[-1]])
        factors.append(Factor(tuple(names[name] for name in factor.names), table))
    return Network(tuple(variables), tuple(factors))


def write_bif(network: Network) -> str:
    return "".join(f"{line}\n" for line in _lines(network, portable(network)))


def _lines(original: Network, plain: Network) -> Iterator[str]:
    yield "network exported {\n}"
    for before, variable in zip(original.variables, plain.variables, strict=True):
        for old, new in zip((before.name, *before.values), (variable.name, *variable.values), strict=False):
            if old != new:
                yield f"// {new} stands for {json.dumps(old)}"
        yield f"variable {variable.name} {{"
        yield f"  type discrete [ {len(variable.values)} ] {{ {', '.join(variable.values)} }};\n}}"
    values = {variable.name: variable.values for variable in plain.variables}
    for factor in plain.factors:
        *parents, child = factor.names
        yield f"probability ( {child} | {', '.join(parents)} ) {{" if parents else f"probability ( {child} ) {{"
        table = np.asarray(factor.table)
        for row in np.ndindex(table.shape[:-1]):
            label = ", ".join(values[parent][index] for parent, index in zip(parents, row, strict=True))
            numbers = ", ".join(map(repr, table[row].tolist()))
            yield f"  ({label}) {numbers};" if parents else f"  table {numbers};"
        yield "}"


def _plain(names: Sequence[str]) -> tuple[str, ...]:
    """Return a distinct plain name for each name. Those that are plain already stay as they are."""
    kept = {name for name in names if _PLAIN.fullmatch(name) and name not in _KEYWORDS}
    taken, result = set(kept), []
    for position, name in enumerate(names):
        new = name
        if name not in kept:
            letters = normalize("NFKD", name.translate(_SPELLED))
            unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
            new = re.sub(r"[^A-Za-z0-9_]+", "_", unaccented)
            if not _PLAIN.fullmatch(new) or new in _KEYWORDS:
                new = f"x{new}"
            while new in taken:
                new = f"{new}_{position + 1}"
        taken.add(new)
        result.append(new)
    return tuple(result)
