"""Recognising the same patients again, whatever the file's format, order, spelling or ids."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import Catalogue
from knowledge.clinical.cases import Cases

DECIMALS = 4
"""Saving a sheet as CSV cuts long numbers, such as an age worked out from two dates."""

Hashes = NDArray[np.uint64]


def fingerprint(cases: Cases, catalogue: Catalogue) -> str:
    """Return a hash of the cases' findings and outcomes, whatever their order.

    It depends on names and raw values only, so new bands, options or findings in the catalogue do not change it.
    """
    rows = np.zeros(len(cases), dtype=np.uint64)
    for name, column in cases.values.items():
        finding = catalogue.finding(name)
        if finding.scale:
            # The offset moves the rounding point off values such as 1.00005, which shortening often produces.
            steps = np.floor(np.nan_to_num(column) * 10**DECIMALS + 0.4817263).astype(np.int64)
            cells = _mixed((3 * steps + cases.censored.get(name, 0)).view(np.uint64) ^ _key(name))
        else:
            cells = np.array([_key(f"{name}={state}") for state in finding.states])[column]
        rows += cells * cases.examined(name)
    for index, outcome in enumerate(catalogue.outcome_names):
        rows += _key(f"outcome={outcome}") * cases.outcomes[:, index]
    filled = rows[rows != 0]
    return hashlib.sha256(np.sort(filled).astype("<u8").tobytes()).hexdigest()


def _key(text: str) -> np.uint64:
    return np.uint64(int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]))


def _mixed(bits: Hashes) -> Hashes:
    """SplitMix64's finaliser. Without it, sums over columns would let one value make up for another."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
