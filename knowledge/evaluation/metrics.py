"""Figures for one yes-or-no question.

Predictions have a row for each repeat of the cross-validation. Each figure is worked out for each row and then
averaged: averaging the predictions would judge an ensemble that nobody uses.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # loads its parts on first use, which every process that starts is spared
from numpy.typing import NDArray

from knowledge.base.catalogue import Catalogue
from knowledge.base.scale import Floats
from knowledge.clinical.cases import Cases
from knowledge.evaluation.report import Benefit, Bin, Threshold
from knowledge.learning.wilson import Z, wilson

Truth = NDArray[np.bool_]
Placements = tuple[Floats, Floats]

SENSITIVITY = 0.88
"""Specificities are compared at this sensitivity, which was published for the original expert system."""
FAILURE_RATE = 0.05
"""The RIFT study's bound on appendicitis among those called low risk."""
KS = (*(round(m * 10.0**e, 5) for e in range(-3, 3) for m in (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)), 1000.0)
"""The values of k to try, which is the cost of a needless operation over that of a missed case."""
MIN_CLASS = 10
"""Fewer patients with, or without, the condition teach a model nothing."""
_EDGE = 1e-9
_ROC_POINTS = 120


@dataclass(frozen=True, eq=False)
class Question:
    """Which patients have a target or a complication, and of which patients that is known."""

    truth: Truth
    known: Truth
    """Whether the record answers the question. One that says “appendicitis” does not say whether it was perforated."""

    @classmethod
    def about(cls, target: str, catalogue: Catalogue, cases: Cases) -> "Question":
        mask = catalogue.outcome_mask(target)
        may, may_not = cases.outcomes[:, mask].any(axis=1), cases.outcomes[:, ~mask].any(axis=1)
        return cls(np.asarray(may & ~may_not), may != may_not)

    def learnable(self, folds: int) -> bool:
        return bool(min(self.truth.sum(), (self.known & ~self.truth).sum()) >= max(MIN_CLASS, folds))


def placements(truth: Truth, predictions: Floats) -> Placements:
    """DeLong's components: for each positive and each negative, the share of the other class ranked right."""

    def below(values: Floats, others: Floats) -> Floats:
        ordered = np.sort(others)
        return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / (2 * len(ordered))

    return (
        np.mean([below(row[truth], row[~truth]) for row in predictions], axis=0),
        np.mean([1 - below(row[~truth], row[truth]) for row in predictions], axis=0),
    )


def _standard_error(parts: Placements) -> float:
    """0 where it cannot be estimated."""
    return float(np.sqrt(sum(part.var(ddof=1) / len(part) for part in parts))) if min(map(len, parts)) > 1 else 0.0


def auroc(parts: Placements) -> tuple[float, tuple[float, float] | None]:
    """Return the area under the ROC curve and its 95% interval, made on the logit scale to stay within 0 and 1."""
    area, error = float(parts[0].mean()), _standard_error(parts)
    if error < _EDGE:
        return area, None
    reach = Z * error / (area * (1 - area))
    centre = scipy.special.logit(area)
    return area, (float(scipy.special.expit(centre - reach)), float(scipy.special.expit(centre + reach)))


def lead(ours: Placements, theirs: Placements) -> tuple[float, tuple[float, float] | None]:
    """The difference of two AUROCs on the same patients, with DeLong's paired interval."""
    parts = (ours[0] - theirs[0], ours[1] - theirs[1])
    difference, error = float(parts[0].mean()), _standard_error(parts)
    return difference, (difference - Z * error, difference + Z * error) if error >= _EDGE else None


def mean_of(figure: Callable[[Truth, Floats], float | None], truth: Truth, predictions: Floats) -> float | None:
    """Return a figure's mean over the repeats, or None if any repeat cannot give it."""
    values = [figure(truth, row) for row in predictions]
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if len(known) == len(values) else None


def _called_low(truth: Truth, scores: Floats) -> tuple[np.ndarray, np.ndarray]:
    """The positives and negatives below each possible cut-off, from none to all. Ties are never split."""
    levels, level = np.unique(scores, return_inverse=True)
    positives, negatives = (
        np.bincount(level[rows] + 1, minlength=len(levels) + 1).cumsum() for rows in (truth, ~truth)
    )
    return positives, negatives


def specificity_at_sensitivity(truth: Truth, scores: Floats) -> float:
    missed, cleared = _called_low(truth, scores)
    is_sensitive_enough = 1 - missed / missed[-1] >= SENSITIVITY - _EDGE
    return float(cleared[is_sensitive_enough].max() / cleared[-1])


def rule_out_specificity(truth: Truth, scores: Floats) -> float:
    """Return the best specificity of a cut-off that stays under `FAILURE_RATE`, or 0 if none does."""
    missed, cleared = _called_low(truth, scores)
    is_safe = missed < FAILURE_RATE * (missed + cleared) - _EDGE
    return float(cleared[is_safe].max(initial=0) / cleared[-1])


def brier(truth: Truth, probabilities: Floats) -> float:
    return float(np.mean((probabilities - truth) ** 2))


def _logits(probabilities: Floats) -> Floats:
    return scipy.special.logit(probabilities.clip(_EDGE, 1 - _EDGE))


def _shift(truth: Truth, logits: Floats) -> float:
    """Return what must be added to all logits for the mean prediction to equal the observed share."""
    reach = np.abs(logits).max() + 30
    return float(
        scipy.optimize.brentq(lambda shift: scipy.special.expit(logits + shift).mean() - truth.mean(), -reach, reach)
    )


def calibration_intercept(truth: Truth, probabilities: Floats) -> float:
    """Return the intercept with the slope held at 1. Above 0, the probabilities are too low on the whole."""
    return _shift(truth, _logits(probabilities))


def calibration_slope(truth: Truth, probabilities: Floats) -> float | None:
    """Return the slope of a logistic regression on the logits. Under 1, the probabilities are too extreme.

    It is None where the classes do not overlap, since no slope fits best then.
    """
    x = _logits(probabilities)
    if x[truth].min() >= x[~truth].max() or x[~truth].min() >= x[truth].max():
        return None
    design = np.column_stack([np.ones(len(x)), x - x.mean()])
    weights = np.zeros(2)
    for _step in range(100):
        fitted = scipy.special.expit(design @ weights)
        curvature = (design.T * (fitted * (1 - fitted))) @ design
        step = np.linalg.lstsq(curvature, design.T @ (truth - fitted))[0]
        weights += step
        if np.abs(step).max() < 1e-8:
            return float(weights[1])
    return None


def roc(truth: Truth, predictions: Floats) -> tuple[tuple[float, float], ...]:
    """Return points of the ROC curve, evenly spaced along it, as pairs of 1 - specificity and sensitivity."""
    missed, cleared = _called_low(np.tile(truth, len(predictions)), predictions.ravel())
    along = missed / missed[-1] + cleared / cleared[-1]
    cut_offs = np.searchsorted(along, np.linspace(0, 2, _ROC_POINTS)).clip(max=len(along) - 1)
    kept = np.unique(cut_offs)[::-1]
    return tuple(
        (round(float(1 - cleared[i] / cleared[-1]), 4), round(float(1 - missed[i] / missed[-1]), 4)) for i in kept
    )


def _shares_above(values: Floats, limits: Sequence[float]) -> list[float]:
    ordered = np.sort(values.ravel())
    return list(map(float, 1 - np.searchsorted(ordered, limits, "right") / max(len(ordered), 1)))


def thresholds(truth: Truth, predictions: Floats) -> tuple[Threshold, ...]:
    """Return for each of `KS` the sensitivity and specificity of operating above a probability of k / (1 + k)."""
    limits = [k / (1 + k) for k in KS]
    found, alarmed = _shares_above(predictions[:, truth], limits), _shares_above(predictions[:, ~truth], limits)
    return tuple(Threshold(k, hits, 1 - false) for k, hits, false in zip(KS, found, alarmed, strict=True))


def decision_curve(truth: Truth, predictions: Floats) -> tuple[Benefit, ...]:
    """Net benefit: true positives per patient, less the false ones weighed by the threshold's odds."""
    limits, share = [percent / 100 for percent in range(2, 92, 2)], float(truth.mean())
    found, alarmed = _shares_above(predictions[:, truth], limits), _shares_above(predictions[:, ~truth], limits)
    return tuple(
        Benefit(t, share * hits - (1 - share) * false * t / (1 - t), share - (1 - share) * t / (1 - t))
        for t, hits, false in zip(limits, found, alarmed, strict=True)
    )


def calibration(truth: Truth, predictions: Floats) -> tuple[Bin, ...]:
    """Up to ten groups of like size, each with Wilson's 95% interval for the observed share."""
    predicted, observed = predictions.ravel(), np.tile(truth, len(predictions))
    groups = min(10, max(1, len(truth) // 20))
    group = np.searchsorted(np.quantile(predicted, np.linspace(0, 1, groups + 1)[1:-1]), predicted)
    bins = []
    for rows in (group == index for index in np.unique(group)):
        cases, share = float(rows.sum() / len(predictions)), float(observed[rows].mean())
        bins.append(Bin(float(predicted[rows].mean()), share, cases, *wilson(share, cases)))
    return tuple(bins)
