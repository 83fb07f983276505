"""What an evaluation found, as plain data. It holds names and figures, so it can be shown in any language later."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from knowledge.base.settings import require_usable
from knowledge.base.toml_codec import from_record
from knowledge.errors import InputError
from knowledge.i18n import Labels
from knowledge.i18n import gettext as _

AS_IS, CROSS_VALIDATED, OTHER_COHORTS, IN_SAMPLE = "as_is", "cross_validated", "other_cohorts", "in_sample"
LINEAR_SCORE = "linear_score"
"""A rival that ranks patients, but gives no probability."""
PHYSICIANS = "physicians"
AS_RECORDED, STEP_BY_STEP, AS_ADVISED, IMAGE_EVERYONE = "as_recorded", "step_by_step", "as_advised", "image_everyone"
MAX_FOLDS, MAX_REPEATS = 20, 20


@dataclass(frozen=True)
class Options:
    folds: int = 5
    repeats: int = 1
    without: tuple[str, ...] = ()
    """Findings to take out of the cases."""
    blank: float = 0.0
    """The share of the remaining values to take out at random."""
    seed: int = 0
    rivals: bool = True
    costs: str | None = None
    prior: float | None = None
    """The probability of the target that the model starts from. Without it, the default setting's."""
    prevalence: float | None = None
    """The share of the ill to which the pathways' figures are weighted."""

    def __post_init__(self) -> None:
        if not (2 <= self.folds <= MAX_FOLDS and 1 <= self.repeats <= MAX_REPEATS):
            limits = {"folds": MAX_FOLDS, "repeats": MAX_REPEATS}
            raise InputError(_("There can be 2 to %(folds)d folds and 1 to %(repeats)d repeats.") % limits)
        for share in (self.prior, self.prevalence):
            if share is not None:
                require_usable(share)
        if not 0 <= self.blank < 1:
            raise InputError(_("The share to blank must be from 0 to under 1, such as 0.33."))
        if not 0 <= self.seed < 2**31:
            raise InputError(_("The seed must be from 0 to %(limit)d.") % {"limit": 2**31 - 1})


@dataclass(frozen=True)
class Figures:
    """One contender on the patients that it can judge. None is a figure that these patients cannot give."""

    name: str
    kind: str
    """lexmed, rival, score or physicians."""
    cases: int
    auroc: float | None = None
    auroc_interval: tuple[float, ...] | None = None
    lead: float | None = None
    """The headline's AUROC less this one, on this contender's patients. Rivals are set against the same folds."""
    lead_interval: tuple[float, ...] | None = None
    specificity_at_088: float | None = None
    rule_out_specificity: float | None = None
    brier: float | None = None
    slope: float | None = None
    intercept: float | None = None
    roc: tuple[tuple[float, ...], ...] = ()
    """Pairs of 1 - specificity and sensitivity."""


@dataclass(frozen=True)
class Threshold:
    k: float
    sensitivity: float
    specificity: float


@dataclass(frozen=True)
class Bin:
    predicted: float
    observed: float
    cases: float
    low: float
    high: float


@dataclass(frozen=True)
class Benefit:
    threshold: float
    model: float
    treat_all: float


@dataclass(frozen=True)
class Section:
    target: str
    """The catalogue's target or its complication."""
    group: str
    """all, a sex, or an age group such as 12-17."""
    cases: int
    positives: int
    contenders: tuple[Figures, ...]
    """The headline first. The curves below are the headline's."""
    thresholds: tuple[Threshold, ...]
    calibration: tuple[Bin, ...]
    decision_curve: tuple[Benefit, ...]
    actions: Mapping[str, Mapping[str, float]]
    """By recommended action ("none" without one) and recorded outcome, the patients: a mean over the repeats."""


@dataclass(frozen=True)
class Pathway:
    """What one way of deciding does to the patients. Shares are weighted; None is one that they cannot give."""

    name: str
    ill_home: float
    """Patients, as a mean over the repeats."""
    tests: Mapping[str, float]
    """By test, how many are asked for in 100 patients."""
    keep_benefit: float
    operate_benefit: float
    """Net benefit per patient of not sending home, and of operating."""
    well_home: float | None = None
    ill_among_home: float | None = None
    complicated_home: float | None = None
    well_operated: float | None = None
    ill_operated: float | None = None


@dataclass(frozen=True)
class Report:
    version: str
    headline: str
    """`AS_IS`, `CROSS_VALIDATED` or `OTHER_COHORTS`. Never `IN_SAMPLE`."""
    options: Options
    cases: int
    without_outcome: int
    counted_in: tuple[str, ...]
    """The knowledge's cohorts that hold these patients."""
    pooled: tuple[str, ...]
    """Its other cohorts, which stay in the counts of every fold."""
    cross_validated: bool
    prior: float
    labels: Mapping[str, Labels]
    """Of the catalogue's actions, outcomes, tests and sexes, under keys such as sex.male."""
    actions: tuple[str, ...]
    outcomes: tuple[str, ...]
    sections: tuple[Section, ...]
    pathways: tuple[Pathway, ...] = ()
    """The headline's, then the scores' and imaging everyone."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Report":
        report: Report = from_record(cls, _plain(record), "report")
        return report


def _plain(value: Any) -> Any:
    """As a TOML file would hold it: lists, and nothing in place of null."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items() if each is not None}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value
