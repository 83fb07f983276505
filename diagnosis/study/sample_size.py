"""How many patients a study needs, by Buderer's formula."""

from dataclasses import dataclass
from math import ceil

from knowledge.learning.wilson import Z


@dataclass(frozen=True)
class SampleSize:
    ill: int
    """With appendicitis, for the sensitivity."""
    well: int
    """Without it, for the specificity."""
    analysed: int
    enrolled: int


def sample_size(sensitivity: float, specificity: float, prevalence: float, precision: float, loss: float) -> SampleSize:
    """Return the numbers at which both 95% intervals reach no further than `precision` to each side."""
    ill, well = (Z**2 * share * (1 - share) / precision**2 for share in (sensitivity, specificity))
    analysed = _at_least(max(ill / prevalence, well / (1 - prevalence)))
    return SampleSize(_at_least(ill), _at_least(well), analysed, _at_least(analysed / (1 - loss)))


def _at_least(patients: float) -> int:
    # Rounding first keeps 500.00000000000006 from becoming 501.
    return ceil(round(patients, 6))
