"""Each figure against scikit-learn, scipy or its definition written out."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score, roc_curve

from knowledge.evaluation import metrics

RNG = np.random.default_rng(3)
RISK = RNG.normal(0, 2, 400)
TRUTH = RNG.random(400) < expit(RISK)
TIED = expit(1.5 * RISK + 0.4).round(2).clip(0.01, 0.99)
NOISY = expit(RISK + RNG.normal(0, 2, 400))


def wins(scores):
    difference = scores[TRUTH][:, None] - scores[~TRUTH]
    return (difference > 0) + (difference == 0) / 2


def delong_error(matrix):
    return np.sqrt(matrix.mean(1).var(ddof=1) / matrix.shape[0] + matrix.mean(0).var(ddof=1) / matrix.shape[1])


def test_auroc_and_its_interval():
    area, interval = metrics.auroc(metrics.placements(TRUTH, TIED[None]))
    assert area == pytest.approx(roc_auc_score(TRUTH, TIED))
    reach = 1.96 * delong_error(wins(TIED)) / area / (1 - area)
    assert interval == pytest.approx(expit(logit(area) + np.array([-reach, reach])), abs=1e-5)


def test_repeats_average_the_figure_and_do_not_narrow_its_interval():
    area, _interval = metrics.auroc(metrics.placements(TRUTH, np.array([TIED, NOISY])))
    assert area == pytest.approx((roc_auc_score(TRUTH, TIED) + roc_auc_score(TRUTH, NOISY)) / 2)
    once, thrice = (metrics.auroc(metrics.placements(TRUTH, np.array([TIED] * n)))[1] for n in (1, 3))
    assert once == pytest.approx(thrice)


def test_the_lead_has_a_paired_interval():
    lead, (low, high) = metrics.lead(*(metrics.placements(TRUTH, scores[None]) for scores in (TIED, NOISY)))
    assert lead == pytest.approx(roc_auc_score(TRUTH, TIED) - roc_auc_score(TRUTH, NOISY))
    assert (high - low) / 2 == pytest.approx(1.96 * delong_error(wins(TIED) - wins(NOISY)), rel=1e-4)


def test_brier_slope_and_intercept():
    assert metrics.brier(TRUTH, TIED) == pytest.approx(brier_score_loss(TRUTH, TIED))
    fitted = LogisticRegression(C=1e9, tol=1e-10).fit(logit(TIED)[:, None], TRUTH)
    assert metrics.calibration_slope(TRUTH, TIED) == pytest.approx(fitted.coef_[0, 0], abs=1e-4)
    best = minimize_scalar(lambda shift: log_loss(TRUTH, expit(logit(TIED) + shift)))
    assert metrics.calibration_intercept(TRUTH, TIED) == pytest.approx(best.x, abs=1e-4)


def test_cut_offs_against_trying_each():
    false, found, _limits = roc_curve(TRUTH, TIED, drop_intermediate=False)
    assert metrics.specificity_at_sensitivity(TRUTH, TIED) == pytest.approx(1 - false[found >= 0.88].min())
    safe = [(limit >= TIED[~TRUTH]).mean() for limit in TIED if TRUTH[limit >= TIED].mean() < 0.05]
    assert metrics.rule_out_specificity(TRUTH, TIED) == pytest.approx(max(safe))
    drawn = metrics.roc(TRUTH, TIED[None])
    assert (drawn[0], drawn[-1]) == ((0, 0), (1, 1))
    assert all(np.hypot(false - x, found - y).min() < 1e-4 for x, y in drawn)


def test_exactly_five_percent_is_not_safe_enough():
    assert metrics.rule_out_specificity(np.arange(20) == 0, np.zeros(20)) == 0
    assert metrics.rule_out_specificity(np.arange(21) == 0, np.zeros(21)) == 1


def test_thresholds_and_net_benefit_against_their_definitions():
    published = next(each for each in metrics.thresholds(TRUTH, NOISY[None]) if each.k == 0.6)
    operated = (1 - NOISY) * 0.6 < NOISY
    assert published.sensitivity == pytest.approx(operated[TRUTH].mean())
    assert published.specificity == pytest.approx(1 - operated[~TRUTH].mean())
    fifth = next(each for each in metrics.decision_curve(TRUTH, NOISY[None]) if each.threshold == 0.2)
    treated = NOISY > 0.2
    assert fifth.model == pytest.approx(((treated & TRUTH).sum() - (treated & ~TRUTH).sum() / 4) / 400)
    assert fifth.treat_all == pytest.approx((TRUTH.sum() - (~TRUTH).sum() / 4) / 400)


def test_calibration_bins_are_tenths_with_wilson_intervals():
    third, rows = metrics.calibration(TRUTH, NOISY[None])[2], np.argsort(NOISY)[80:120]
    wilson = binomtest(int(TRUTH[rows].sum()), 40).proportion_ci(method="wilson")
    assert (third.cases, third.predicted, third.observed) == pytest.approx((40, NOISY[rows].mean(), TRUTH[rows].mean()))
    assert (third.low, third.high) == pytest.approx(tuple(wilson), abs=1e-6)


def test_perfect_separation_gives_no_interval_and_no_slope():
    truth, probabilities = np.array([False, False, True, True]), np.array([0.1, 0.2, 0.8, 0.9])
    assert metrics.auroc(metrics.placements(truth, probabilities[None])) == (1, None)
    assert metrics.calibration_slope(truth, probabilities) is None
