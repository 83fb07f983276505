"""Each figure of the report with its 95% interval. Where the patients are too few to tell, it has no value."""

from dataclasses import dataclass

import numpy as np
import scipy

from diagnosis.review.report import ENOUGH
from knowledge.base.scale import Floats
from knowledge.evaluation import metrics
from knowledge.evaluation.metrics import Truth
from knowledge.learning.wilson import Z, wilson

SHARE, POINTS, NUMBER, DIFFERENCE = "share", "points", "number", "difference"
"""How a value is shown: as a percentage, in percentage points, as a plain number, or as a number with its sign."""

_EDGE = 1e-9


@dataclass(frozen=True)
class Measure:
    """A figure that rests on `total` patients. For a share, `hits` is its numerator."""

    unit: str
    total: int
    value: float | None = None
    interval: tuple[float, float] | None = None
    hits: int | None = None


def share(hit: Truth, among: Truth) -> Measure:
    """Return the share of the patients in `among` for whom `hit` holds, with Wilson's interval."""
    hits, total = int((hit & among).sum()), int(among.sum())
    if total < ENOUGH:
        return Measure(SHARE, total, hits=hits)
    return Measure(SHARE, total, hits / total, wilson(hits / total, total), hits)


def share_difference(ours: Truth, theirs: Truth, among: Truth) -> Measure:
    """Return our share minus theirs, on the same patients.

    The interval is Bonett and Price's for paired shares, which adds one patient to each discordant cell.
    """
    total = int(among.sum())
    if total < ENOUGH:
        return Measure(POINTS, total)
    only_ours, only_theirs = int((ours & ~theirs & among).sum()), int((theirs & ~ours & among).sum())
    first, second = (only_ours + 1) / (total + 2), (only_theirs + 1) / (total + 2)
    reach = Z * ((first + second - (first - second) ** 2) / (total + 2)) ** 0.5
    interval = max(first - second - reach, -1), min(first - second + reach, 1)
    return Measure(POINTS, total, (only_ours - only_theirs) / total, interval)


def has_both_classes(ill: Truth) -> bool:
    return bool(min(ill.sum(), (~ill).sum()) >= metrics.MIN_CLASS)


def auroc(ill: Truth, scores: Floats) -> Measure:
    if not has_both_classes(ill):
        return Measure(NUMBER, len(ill))
    return Measure(NUMBER, len(ill), *metrics.auroc(metrics.placements(ill, scores[None])))


def auroc_difference(ill: Truth, ours: Floats, theirs: Floats) -> Measure:
    if not has_both_classes(ill):
        return Measure(DIFFERENCE, len(ill))
    return Measure(DIFFERENCE, len(ill), *metrics.lead(*(metrics.placements(ill, x[None]) for x in (ours, theirs))))


def brier(ill: Truth, probabilities: Floats) -> Measure:
    if len(ill) < ENOUGH:
        return Measure(NUMBER, len(ill))
    errors = (probabilities - ill) ** 2
    value, reach = float(errors.mean()), Z * float(errors.std(ddof=1)) / len(ill) ** 0.5
    return Measure(NUMBER, len(ill), value, (max(value - reach, 0), min(value + reach, 1)))


def calibration_intercept(ill: Truth, probabilities: Floats) -> Measure:
    """Return the intercept of a logistic regression of the outcome on the logits, with the slope held at 1.

    The interval is Wald's.
    """
    if not has_both_classes(ill):
        return Measure(DIFFERENCE, len(ill))
    value = metrics.calibration_intercept(ill, probabilities)
    reach = Z / float(_variances(_logits(probabilities) + value).sum()) ** 0.5
    return Measure(DIFFERENCE, len(ill), value, (value - reach, value + reach))


def calibration_slope(ill: Truth, probabilities: Floats) -> Measure:
    """Return the slope of a logistic regression of the outcome on the logits, with Wald's interval."""
    value = metrics.calibration_slope(ill, probabilities) if has_both_classes(ill) else None
    if value is None:
        return Measure(NUMBER, len(ill))
    logits = _logits(probabilities)
    # The slope's variance needs the fitted intercept, at which the expected and observed numbers of ill are equal.
    # Beyond `far` every fitted probability is practically 0 or 1, so that intercept lies within it.
    far = abs(value) * np.abs(logits).max() + 30
    intercept = scipy.optimize.brentq(lambda a: scipy.special.expit(a + value * logits).sum() - ill.sum(), -far, far)
    weights = _variances(intercept + value * logits)
    reach = Z / float(weights @ (logits - np.average(logits, weights=weights)) ** 2) ** 0.5
    return Measure(NUMBER, len(ill), value, (value - reach, value + reach))


def _logits(probabilities: Floats) -> Floats:
    return scipy.special.logit(probabilities.clip(_EDGE, 1 - _EDGE))


def _variances(logits: Floats) -> Floats:
    return scipy.special.expit(logits) * scipy.special.expit(-logits)
