"""The noisy-MAX model, of which noisy-OR is the case with two values.

Each parent draws a value of the child, from a distribution that depends on that parent's value alone. One more draw,
the leak, stands for all other causes. The child takes the most severe of the values drawn.
"""

from collections.abc import Sequence

import numpy as np

from knowledge.engine.elimination import Array


def expand(draws: Sequence[Array], leak: Array) -> Array:
    """Return the full table, with an axis for each parent and the child's axis last.

    `draws` has an array for each parent, with a row for each of its values. The child's most severe value is its first.
    """
    table = leak
    for draw in draws:
        so_far = table[..., None, :]
        # Either the earlier draws reach the value and this one does not exceed it, or this one alone reaches it.
        # Nothing is subtracted, so small probabilities stay accurate and impossible values stay at exactly 0.
        table = so_far * (draw + _milder(draw))
        table += _milder(so_far) * draw
    return table


def _milder(distributions: Array) -> Array:
    """Return, for each value on the last axis, the probability of all the values after it."""
    milder = np.zeros_like(distributions)
    milder[..., :-1] = np.cumsum(distributions[..., :0:-1], axis=-1)[..., ::-1]
    return milder
