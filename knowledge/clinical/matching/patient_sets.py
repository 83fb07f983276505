"""Sets of patients as the bits of an integer: bit i is set if the patient in row i belongs to the set.

`a & b` is then the intersection, `a | b` the union and `a & ~b` the difference, and the empty set is 0. The pathway
takes some thousand such steps. Python does one on a few thousand patients in less time than numpy needs to start.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

PatientSet = int
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

NOBODY: PatientSet = 0
_WORD = np.dtype("<u8")


def everyone_of(count: int) -> PatientSet:
    return (1 << count) - 1


def union(sets: Iterable[PatientSet]) -> PatientSet:
    patients = NOBODY
    for each in sets:
        patients |= each
    return patients


def as_sets(masks: Mask) -> list[PatientSet]:
    """Return a set for each row of a table that has a column for each patient."""
    packed = np.packbits(masks, axis=1, bitorder="little")
    if packed.shape[1] <= _WORD.itemsize:
        # One patient's advice needs only small sets, which numpy can turn into integers all at once.
        words = np.zeros((len(masks), _WORD.itemsize), dtype=np.uint8)
        words[:, : packed.shape[1]] = packed
        return list(words.view(_WORD).ravel().tolist())
    rows = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel().tolist()
    from_bytes = int.from_bytes
    return [from_bytes(row, "little") for row in rows]


def as_masks(sets: Sequence[PatientSet], count: int) -> Mask:
    """Return a table with a row for each set and a column for each of `count` patients."""
    size = (count + 7) // 8
    joined = b"".join([each.to_bytes(size, "little") for each in sets])
    packed = np.frombuffer(joined, dtype=np.uint8).reshape(len(sets), size)
    return np.unpackbits(packed, axis=1, count=count, bitorder="little").view(bool)


def as_mask(patients: PatientSet, count: int) -> Mask:
    return np.asarray(as_masks([patients], count)[0])


def as_indices(sets: Mapping[int, PatientSet], count: int) -> Indices:
    """Return for each patient the key of the first set that holds them, or -1 if none does."""
    masks = as_masks([*sets.values(), everyone_of(count)], count)
    return np.array([*sets, -1])[masks.argmax(axis=0)]


def sets_by_index(indices: Indices, size: int) -> list[PatientSet]:
    """Return for each index below `size` the patients who have it."""
    return as_sets(indices == np.arange(size)[:, None])


def distinct_rows(table: np.ndarray) -> tuple[Indices, Indices]:
    """Return where each distinct row of a table first stands, and for every row which of those it equals."""
    table = np.ascontiguousarray(table)
    rows = table.view(f"V{table.shape[1] * table.itemsize}").ravel()
    _distinct, firsts, index = np.unique(rows, return_index=True, return_inverse=True)
    return firsts, index
