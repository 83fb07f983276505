"""How record systems write a finding, beyond its LOINC and SNOMED codes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from knowledge.base.validation import require_known

CLASSIFICATIONS = ("icd-10", "icd-10-pcs", "icd-9-cm", "cpt", "ops", "opcs-4")
"""In these, a listed code also stands for every code that begins with it."""
SYSTEMS = ("loinc", "snomed", *CLASSIFICATIONS)


@dataclass(frozen=True)
class Threshold:
    """Turns a concentration into yes or no. A value between the two limits is neither."""

    units: tuple[str, ...]
    """The spellings of one unit."""
    no_below: float
    yes_from: float


@dataclass(frozen=True)
class RecordTerms:
    codes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By system, the codes of a Condition or Procedure that state the finding."""
    possible_codes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By system, the codes that may be about the finding, and so raise a doubt."""
    names: tuple[str, ...] = ()
    """Phrases that raise a doubt under an unknown code, as `report_names` do. A star stands for any letters."""
    abbreviations: tuple[str, ...] = ()
    """Names that raise a doubt only as the whole name of a result: HR is a pulse, but not in “24 hr urine”."""
    other_names: tuple[str, ...] = ()
    """Phrases that contain one of the names but mean something else, and so raise no doubt.

    Such a phrase may continue into a result that is given in words.
    """
    parts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The LOINC codes of each part, where the parts of one sample add up to the finding."""
    threshold: Threshold | None = None

    def __post_init__(self) -> None:
        for system in (*self.codes, *self.possible_codes):
            require_known(system, SYSTEMS, "record")
