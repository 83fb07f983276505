"""How a measured finding is read, and which band of the model a value belongs to."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from knowledge.base.validation import InvalidKnowledge
from knowledge.i18n import Labels, pick
from knowledge.i18n import gettext as _
from knowledge.wording import number, plain, with_percent_sign

Floats = NDArray[np.float64]

MAX_BANDS = 50
DIGITS = 9
"""Converted values are rounded here, so that 100.4 °F is 38.0 °C and not a hair below it."""


@dataclass(frozen=True)
class Unit:
    """Another unit that values arrive in: value = (typed + offset) × factor ÷ divisor."""

    name: str
    factor: float = 1.0
    divisor: float = 1.0
    offset: float = 0.0
    spellings: tuple[str, ...] = ()
    bare: str = "never"
    """What to do with a number that has no unit and only makes sense in this one: assume, ask or never."""
    labels: Labels = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (0 < self.factor < math.inf and 0 < self.divisor < math.inf and math.isfinite(self.offset)):
            raise InvalidKnowledge(_("The unit “%(unit)s” needs a factor above 0.") % {"unit": self.name})
        if self.bare not in ("assume", "ask", "never"):
            raise InvalidKnowledge(
                _("For the unit “%(unit)s”, “bare” must be assume, ask or never.") % {"unit": self.name}
            )

    @property
    def label(self) -> str:
        return pick(self.labels) or self.name

    def convert(self, typed: float) -> float:
        return round((typed + self.offset) * self.factor / self.divisor, DIGITS)


@dataclass(frozen=True)
class Correction:
    """What to add to a measurement for each option of another finding, such as the thermometer's site."""

    finding: str
    amounts: Mapping[str, float]

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, self.amounts.values())):
            raise InvalidKnowledge(_("Each amount of a correction must be a number."))


@dataclass(frozen=True)
class Scale:
    unit: str
    minimum: float
    maximum: float
    edges: tuple[float, ...] = ()
    """Bands adjoin, and each includes its lower edge."""
    softness: float = 0.25
    """How far to each side of an edge both bands apply, as a share of the narrower one. At 0 the edges are sharp."""
    decimals: int = 0
    minimum_excluded: bool = False
    maximum_with_unit: float | None = None
    """Values between `maximum` and this are so rare that the unit must be typed with them."""
    usual: tuple[float, ...] = ()
    """The range of nearly all patients. It gives the two outer bands a width."""
    unit_labels: Labels = field(default_factory=dict)
    spellings: tuple[str, ...] = ()
    other_units: tuple[Unit, ...] = ()
    state_suffix: str = ""
    """It follows each edge in the names of the bands, as “k” does for thousands."""
    correction: Correction | None = None
    share_of: str | None = None
    """The finding of which this is a percentage. A count in that finding's units is then accepted too."""

    def __post_init__(self) -> None:
        if not -math.inf < self.minimum < self.maximum <= self.ceiling < math.inf:
            raise InvalidKnowledge(_("The smallest accepted value must be below the largest."))
        if not all(low < high for low, high in pairwise((self.minimum, *self.edges, self.maximum))):
            raise InvalidKnowledge(
                _("Band edges must rise, and lie between %(minimum)s and %(maximum)s.")
                % {"minimum": number(self.minimum), "maximum": number(self.maximum)}
            )
        if len(self.edges) >= MAX_BANDS:
            raise InvalidKnowledge(_("A finding can have at most %(limit)d bands.") % {"limit": MAX_BANDS})
        if not 0 <= self.softness <= 0.5:
            raise InvalidKnowledge(_("Softness must be between 0 and 0.5."))
        if not 0 <= self.decimals <= DIGITS:
            raise InvalidKnowledge(_("At most %(limit)d decimals can be shown.") % {"limit": DIGITS})
        if self.usual and not (len(self.usual) == 2 and self.usual[0] < self.usual[1]):
            raise InvalidKnowledge(_("The usual range is two numbers, the smaller first."))

    @property
    def unit_label(self) -> str:
        return pick(self.unit_labels) or self.unit

    @property
    def ceiling(self) -> float:
        return self.maximum if self.maximum_with_unit is None else self.maximum_with_unit

    @cached_property
    def units(self) -> tuple[Unit, ...]:
        """Every unit that is understood, the scale's own first."""
        return (Unit(self.unit, spellings=(*self.unit_labels.values(), *self.spellings)), *self.other_units)

    @cached_property
    def states(self) -> tuple[str, ...]:
        """Band names spell out their edges, so a rule about a band that has moved names no band at all."""
        if not self.edges:
            return ()
        marks = [plain(math.floor(self.minimum)), *(plain(edge) + self.state_suffix for edge in self.edges)]
        return (*(f"{low}-{high}" for low, high in pairwise(marks)), f"{marks[-1]}+")

    @cached_property
    def bounds(self) -> Floats:
        """The edges, with an end for each outer band."""
        low, high = self.usual or (self.minimum, self.maximum)
        if low < self.minimum or (self.edges and low >= self.edges[0]):
            low = self.minimum
        if high > self.maximum or (self.edges and high <= self.edges[-1]):
            high = self.maximum
        return np.array([low, *self.edges, high], dtype=float)

    @cached_property
    def _ramps(self) -> Floats:
        """For each edge, the width of the zone in which one band fades into the next."""
        widths = np.diff(self.bounds)
        return 2 * self.softness * np.minimum(widths[:-1], widths[1:])

    def accepts(self, value: float, *, with_unit: bool = False) -> bool:
        above = value > self.minimum if self.minimum_excluded else value >= self.minimum
        return above and value <= (self.ceiling if with_unit else self.maximum)

    def show(self, value: float) -> str:
        return self.with_unit(number(value, self.decimals))

    def with_unit(self, figures: str) -> str:
        unit = self.unit_label
        if unit == "%":
            return with_percent_sign(figures)
        return f"{figures} × {unit}" if unit.startswith("10") else f"{figures} {unit}".rstrip()

    def span_label(self, first: int, last: int) -> str:
        """The bands from `first` to `last`, as one range in words."""
        limits = (self.minimum, *self.edges, self.ceiling)
        return self.range_label(limits[first], limits[last + 1])

    def range_label(self, low: float, high: float) -> str:
        if low <= self.minimum:
            return (
                _("any value")
                if high >= self.ceiling
                else _("under %(value)s") % {"value": self.with_unit(number(high))}
            )
        if high >= self.ceiling:
            return _("%(value)s or more") % {"value": self.with_unit(number(low))}
        return _("%(low)s to under %(high)s") % {"low": number(low), "high": self.with_unit(number(high))}

    def band(self, values: Floats) -> NDArray[np.intp]:
        return np.searchsorted(self.bounds[1:-1], values, side="right")

    def middle(self, band: int) -> float:
        """A value that belongs to this band alone."""
        return round(float(self.bounds[band] + self.bounds[band + 1]) / 2, DIGITS)

    def memberships(self, low: Floats, high: Floats) -> Floats:
        """Return a row for each patient: how well each band fits a value that lies from `low` to `high`.

        An exact value near an edge is shared between two bands. An unknown one, which is NaN, fits every band fully.
        """
        distance = low[:, None] - self.bounds[1:-1]
        # `passed` says how far the value is past each edge, from 0 to 1. A band gets the drop between its two edges.
        passed = np.zeros((len(low), len(self.edges) + 2))
        passed[:, 0] = 1
        if self.softness:
            passed[:, 1:-1] = np.minimum(np.maximum(distance / self._ramps + 0.5, 0), 1)
        else:
            passed[:, 1:-1] = distance >= 0
        weights = passed[:, :-1] - passed[:, 1:]
        ranges = low < high
        if ranges.any():
            weights[ranges] = self._shares_covered(low[ranges], high[ranges])
        weights[np.isnan(low)] = 1
        return weights

    def _shares_covered(self, low: Floats, high: Floats) -> Floats:
        """Return the share of each band that a range covers. A range within one band gives that band 1.

        For “under 7”, that is 1 for each band below 7, and a fraction for the band that 7 cuts.
        """
        overlap = np.minimum(high[:, None], self.bounds[1:]) - np.maximum(low[:, None], self.bounds[:-1])
        shares = np.maximum(overlap, 0) / np.diff(self.bounds)
        single = self.band(low) == self.band(high)
        shares[single] = np.eye(len(self.edges) + 1)[self.band(low[single])]
        return shares
