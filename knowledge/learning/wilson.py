"""Wilson's interval for a share, on which the rules, the evaluation and the reviewers' rates all rest."""

import math

Z = 1.959964
"""Standard errors to each side for 95%."""


def wilson(share: float, cases: float, errors: float = Z) -> tuple[float, float]:
    """Return the interval that reaches `errors` standard errors to each side.

    `cases` may be a fraction, which scipy's version does not accept. Fractions arise where a case that is recorded with
    a group of outcomes is shared out among its members.
    """
    squared = errors**2 / cases
    centre = (share + squared / 2) / (1 + squared)
    reach = math.sqrt(max(0.0, squared * share * (1 - share)) + squared**2 / 4) / (1 + squared)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)
