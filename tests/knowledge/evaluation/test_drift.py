"""Seeded simulations of a site. docs/calibration.md quotes their figures, which `pytest -s` prints."""

import numpy as np
import pytest
from scipy.special import expit, logit

from knowledge.clinical.advice import advise_cases
from knowledge.clinical.synthetic import draw_patients
from knowledge.evaluation.drift import ALARM_GAP, ALARM_Z, LEAST_OUTCOMES, Gap, doubt_about, over_time, window_start
from knowledge.evaluation.local_prior import shrunk_prevalence


@pytest.fixture(scope="module")
def site(shipped):
    """Draws outcomes at a prevalence, with the shipped knowledge's predictions at its own prior of 40%."""
    cases = draw_patients(shipped, 4000, np.random.default_rng(0))
    ill, predictions = cases.outcomes @ shipped.catalogue.ill, advise_cases(shipped, cases).appendicitis

    def draw(rng, prevalence, shape):
        truth = rng.random(shape) < prevalence
        return truth, np.where(truth, rng.choice(predictions[ill], shape), rng.choice(predictions[~ill], shape))

    return draw


@pytest.mark.parametrize("prevalence", [0.15, 0.75])
@pytest.mark.slow
def test_a_hundred_outcomes_bring_a_site_to_within_six_points(site, prevalence):
    truths, predictions = site(np.random.default_rng(1), prevalence, (1000, 100))
    found = np.array([shrunk_prevalence(truth, 0.4) for truth in truths])
    later, as_shipped = site(np.random.default_rng(2), prevalence, 2000)
    calibrated = expit(logit(as_shipped) + logit(found)[:, None] - logit(0.4)).mean(axis=1)
    errors = np.abs(found - prevalence).mean(), np.abs(calibrated - later.mean()).mean()
    alarmed = np.mean([Gap.of(*each).beyond_chance for each in zip(truths, predictions, strict=True)])
    print(f"{errors=}, before={abs(as_shipped.mean() - later.mean())}, {alarmed=}")
    assert max(errors) < 0.06 < abs(as_shipped.mean() - later.mean())
    assert alarmed > 0.3


@pytest.mark.parametrize("per_year", [100, 400, 2000])
@pytest.mark.slow
def test_a_calibrated_site_that_looks_after_every_outcome_is_alarmed_in_under_one_year_in_twenty(site, per_year):
    rng, years = np.random.default_rng(3), 1000
    predictions = site(rng, 0.4, (years, 2 * per_year))[1]
    truth = rng.random(predictions.shape) < predictions
    periods, seen = np.arange(2 * per_year) * 4 // per_year, np.arange(1, 2 * per_year + 1)
    starts = np.searchsorted(periods, [window_start(periods[:count]) for count in seen])
    excess, variance = (
        (total := np.pad(values.cumsum(axis=1), ((0, 0), (1, 0))))[:, seen] - total[:, starts]
        for values in (truth - predictions, predictions * (1 - predictions))
    )
    size = seen - starts
    alarms = (size >= LEAST_OUTCOMES) & (np.abs(excess) >= np.maximum(ALARM_Z * variance**0.5, ALARM_GAP * size))
    for year, end in (*np.argwhere(alarms)[:20], *np.argwhere(~alarms[:, :per_year])[:: years * per_year // 20]):
        rows = slice(starts[end], end + 1)
        assert Gap.of(truth[year, rows], predictions[year, rows]).beyond_chance == alarms[year, end]
    rates = alarms.reshape(years, 2, per_year).any(axis=2).mean(axis=0)
    print(per_year, rates)
    assert rates.max() < 0.05


def test_quarters_are_joined_until_none_could_show_a_patient():
    periods = np.repeat([1, 2, 3, 4, 5], [10, 25, 40, 31, 2])
    stretches = over_time(periods > 2, np.full(len(periods), 0.5), periods)
    assert [(a, b, gap.outcomes, gap.observed) for a, b, gap in stretches] == [
        (1, 2, 35, 0),
        (3, 3, 40, 1),
        (4, 5, 33, 1),
    ]


def test_outcomes_are_doubted_when_many_are_missing_or_the_missing_are_different():
    place, even = np.arange(100), np.full(100, 0.5)
    assert doubt_about(place < 85, even, place % 2 == 0) == ""
    assert doubt_about(place < 75, even, place % 2 == 0) == "missing"
    assert doubt_about(place < 85, even, place < 50) == "operated"
    assert doubt_about(place < 100, even, place < 100) == "operated"
    assert doubt_about(place < 85, np.where(place < 85, 0.6, 0.1), None) == "selective"
