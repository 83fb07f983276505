"""Settings: named priors, for the places where the knowledge is used."""

import re
from dataclasses import dataclass

from knowledge.base.catalogue import Named
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.wording import percent

LEAST, MOST = 0.001, 0.999


class InvalidPrior(InputError):
    def __init__(self) -> None:
        super().__init__(_("Give the prior as a probability from 0.001 to 0.999, such as 0.25."))


@dataclass(frozen=True)
class Setting(Named):
    prevalence: float | None = None
    """The target's probability, by default that in the base's prior.

    The outcomes keep their proportions, both within the target and outside it.
    """
    source: str = ""


@dataclass(frozen=True)
class Prior:
    """The prior that one answer starts from."""

    prevalence: float
    setting: Setting | None = None
    """It is None if the prior was given as a number, and in a version without settings."""

    def __post_init__(self) -> None:
        if not 0 < self.prevalence < 1:
            raise InvalidPrior

    @property
    def name(self) -> str:
        return self.setting.name if self.setting else ""

    @property
    def label(self) -> str:
        return f"{self.setting.label} ({percent(self.prevalence)})" if self.setting else percent(self.prevalence)


def require_usable(prevalence: float) -> float:
    if not LEAST <= prevalence <= MOST:
        raise InvalidPrior
    return prevalence


def read_prior(text: str) -> float:
    """Return the probability that was typed as 0.25, 0,25, 25% or 25. A bare 1 could be 1% or 100%, and is refused."""
    match = re.fullmatch(r"\s*(\d{0,3}[.,]?\d{1,17})\s*(%?)\s*", text, re.ASCII)
    if match is None:
        raise InvalidPrior
    value = float(match[1].replace(",", "."))
    return require_usable(value / 100 if match[2] or value > 1 else value)
