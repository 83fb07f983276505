"""Reads a whole BIF table at once, if it is written as bnlearn and most tools write it.

It raises no errors. Anything unusual or faulty gives None, and `bif` then reads it token by token, which finds the
place.
"""

import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

from knowledge.engine.elimination import Array
from knowledge.engine.networks.assembly import SUM_TOLERANCE

_NUMBERS = re.compile(r"[0-9.,eE+\- \t\n]*+")
_PLAIN_VALUES = re.compile(r"[\w.+\-<>=]++(?:,[\w.+\-<>=]++)*+")


def plain_rows(body: str, parents: Sequence[Sequence[str]], size: int) -> Array | None:
    """Return the table with an axis for each parent and one for the child, which has `size` values.

    `body` is what stands between the table's braces, and `parents` has each parent's values.
    """
    *rows, rest = body.split(";")
    shape = [len(values) for values in parents]
    if rest.strip() or len(rows) != math.prod(shape) or not all(map(_are_plain, parents)):
        return None
    end_of_label = ")" if parents else "table "
    labels, _signs, numbers = zip(*[row.partition(end_of_label) for row in rows], strict=True)
    order = _order([label.strip() for label in labels], parents)
    joined = ",".join(numbers)
    if order is None or {row.count(",") for row in numbers} != {size - 1} or not _NUMBERS.fullmatch(joined):
        return None
    try:
        table = np.array(joined.split(","), dtype=float).reshape(-1, size)[order]
    except ValueError:
        return None
    if not (table.min() >= 0 and table.max() < 2):
        return None
    sums = table.sum(axis=1, keepdims=True)
    return (table / sums).reshape(*shape, size) if np.abs(sums - 1).max() <= SUM_TOLERANCE else None


def _are_plain(values: Sequence[str]) -> bool:
    joined = ",".join(values)
    return joined.count(",") == len(values) - 1 and bool(_PLAIN_VALUES.fullmatch(joined))


def _order(labels: list[str], parents: Sequence[Sequence[str]]) -> list[int] | None:
    """Return the row of each combination of the parents' values, with the last parent varying fastest."""
    if not parents:
        return [0] if labels == [""] else None
    rows = dict(zip(labels, itertools.count()))
    comma = ", " if ", " in labels[0] else ","
    combinations = itertools.product([f"({value}" for value in parents[0]], *parents[1:])
    try:
        return list(map(rows.__getitem__, map(comma.join, combinations)))
    except KeyError:
        return None
