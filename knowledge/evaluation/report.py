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
"""The forms of Lexmed that are judged.

`AS_IS` is the knowledge unchanged, on patients who are new to it, and `IN_SAMPLE` the same on patients that it was
induced from. `OTHER_COHORTS` is induced again without those patients, and `CROSS_VALIDATED` again for each fold.
"""
LINEAR_SCORE = "linear_score"
"""A rival that ranks patients, but gives no probability."""
PHYSICIANS = "physicians"
AS_RECORDED, STEP_BY_STEP, AS_ADVISED, IMAGE_EVERYONE = "as_recorded", "step_by_step", "as_advised", "image_everyone"
"""The pathways that are judged, beside those of the scores.

Lexmed is given all recorded findings at once, or each test's result only when it asks for it. `AS_ADVISED` is the
advice that it really gave at the time.
"""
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
    """The best specificity at which under 5% of those who are called low risk have the condition."""
    brier: float | None = None
    slope: float | None = None
    intercept: float | None = None
    """`slope` and `intercept` are those of the calibration, and are 1 and 0 at best."""
    roc: tuple[tuple[float, ...], ...] = ()
    """Pairs of 1 - specificity and sensitivity."""


@dataclass(frozen=True)
class Threshold:
    k: float
    """The cost of a needless operation over that of a missed case. It sets the cut-off at k / (1 + k)."""
    sensitivity: float
    specificity: float


@dataclass(frozen=True)
class Bin:
    """A group of patients in the calibration plot. `low` and `high` are the 95% interval of `observed`."""

    predicted: float
    observed: float
    cases: float
    low: float
    high: float


@dataclass(frozen=True)
class Benefit:
    """A point of the decision curve: the net benefit of following the model, and of treating everyone."""

    threshold: float
    model: float
    treat_all: float


@dataclass(frozen=True)
class Section:
    """The figures for one target in one group of patients."""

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
    """How many of the ill are sent home. This is a number of patients, as a mean over the repeats."""
    tests: Mapping[str, float]
    """By test, how many are asked for in 100 patients."""
    keep_benefit: float
    operate_benefit: float
    """Net benefit per patient of not sending home, and of operating."""
    well_home: float | None = None
    ill_among_home: float | None = None
    complicated_home: float | None = None
    """How many patients with the complication are sent home, counted as in `ill_home`."""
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
    """The knowledge's other cohorts, which stay in the counts of every fold."""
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
    """Return the value as a TOML file would hold it: with lists for tuples, and without keys whose value is None."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items() if each is not None}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value
