"""How many patients a study needs, by Buderer's formula."""

from dataclasses import dataclass
from math import ceil

from knowledge.learning.wilson import Z


@dataclass(frozen=True)
class SampleSize:
    ill: int
    """The patients with appendicitis that the sensitivity needs."""
    well: int
    """The patients without it that the specificity needs."""
    analysed: int
    """The patients among whom both numbers are reached, at the expected prevalence."""
    enrolled: int
    """The patients to enrol, so that enough are left after the expected loss."""


def sample_size(sensitivity: float, specificity: float, prevalence: float, precision: float, loss: float) -> SampleSize:
    """Return the numbers at which both 95% intervals reach no further than `precision` to each side."""
    ill, well = (Z**2 * share * (1 - share) / precision**2 for share in (sensitivity, specificity))
    analysed = _at_least(max(ill / prevalence, well / (1 - prevalence)))
    return SampleSize(_at_least(ill), _at_least(well), analysed, _at_least(analysed / (1 - loss)))


def _at_least(patients: float) -> int:
    # Rounding first keeps 500.00000000000006 from becoming 501.
    return ceil(round(patients, 6))
