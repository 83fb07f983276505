"""The report's figures and the sample size, against calculations that share no code with them."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from diagnosis.records.ages import AGE_BANDS
from diagnosis.study import measures, words
from diagnosis.study.models import Study
from diagnosis.study.participants import Participant
from diagnosis.study.report import Report, groups_to_show
from diagnosis.study.sample_size import SampleSize, sample_size
from diagnosis.study.subtraction import ShownCounts

Z = stats.norm.ppf(0.975)
PATIENTS = 300
ALVARADO = {"pain_rlq": 2, "migration": 1, "anorexia": 1, "nausea": 1, "rebound": 1}


@pytest.fixture(scope="module")
def drawn():
    rng = np.random.default_rng(1)
    ill = rng.random(PATIENTS) < 0.4
    lexmed = expit(rng.normal(2.4 * ill - 1.4, 1.5))
    estimate = np.round(expit(rng.normal(2 * ill - 1, 2)), 1)
    signs = {name: rng.random(PATIENTS) < 0.35 + 0.45 * ill for name in (*ALVARADO, "fever", "cells", "shift")}
    points = sum(worth * signs[name] for name, worth in (ALVARADO | {"fever": 1, "cells": 2, "shift": 1}).items())
    columns = {
        "ill": ill,
        "appendicitis": lexmed,
        "estimate": estimate,
        "advised": np.where(lexmed < 0.15, "home", np.where(lexmed > 0.7, "operate", "stay")),
        "decided": rng.choice(["home", "stay", "operate", "antibiotics"], PATIENTS),
        "disposition": rng.choice(["home", "operate"], PATIENTS),
        "operated": rng.random(PATIENTS) < 0.5,
        "age_band": rng.choice(AGE_BANDS, PATIENTS),
        "sex": rng.choice(["male", "female"], PATIENTS),
    }
    participants, scored = [], np.arange(PATIENTS) % 5 > 0
    for row in range(PATIENTS):
        findings = {name: "yes" if signs[name][row] else "no" for name in ALVARADO} | {
            "temperature": "38.5" if signs["fever"][row] else "36.5",
            "leukocytes": "15" if signs["cells"][row] else "6",
            "neutrophils": "85" if signs["shift"][row] else "50",
            "vomiting": "no",
        }
        own = {name: column[row].item() for name, column in columns.items()}
        rest = {"alarmed": False, "status": "confirmed", "basis": "follow_up"}
        participants.append(Participant(findings=findings if scored[row] else {}, **own, **rest))
    return participants, columns | {"points": points, "scored": scored}


def assert_share(measure, hits):
    interval = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    assert (measure.hits, measure.total) == (hits.sum(), len(hits))
    if len(hits) < 20:
        assert (measure.value, measure.interval) == (None, None)
    else:
        assert (measure.value, *measure.interval) == pytest.approx((hits.mean(), *interval), abs=1e-6)


def assert_wald(measure, value, error):
    assert (measure.value, *measure.interval) == pytest.approx((value, value - Z * error, value + Z * error), abs=1e-3)


def pairs_ranked_right(ill, scores):
    return (np.sign(scores[ill][:, None] - scores[~ill]) + 1) / 2


def delong_error(pairs):
    return np.sqrt(sum(pairs.mean(axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1)))


def assert_accuracy(row, ill, scores, cut_off):
    positive = scores >= cut_off
    expected = {
        "sensitivity": positive[ill],
        "specificity": ~positive[~ill],
        "ppv": ill[positive],
        "npv": ~ill[~positive],
    }
    for name in expected.keys() & row.keys():
        assert_share(row[name], expected[name])
    area = roc_auc_score(ill, scores)
    reach = Z * delong_error(pairs_ranked_right(ill, scores)) / (area * (1 - area))
    ends = expit(logit(area) - reach), expit(logit(area) + reach)
    assert (row["auroc"].value, *row["auroc"].interval) == pytest.approx((area, *ends), abs=1e-6)


def assert_calibration(row, ill, probabilities, bounded):
    errors = (probabilities - ill) ** 2
    assert_wald(row["brier"], brier_score_loss(ill, probabilities), stats.sem(errors))
    assert row["mean_probability"].value == pytest.approx(probabilities.mean())
    x = logit(bounded)
    shift = optimize.minimize_scalar(lambda a: -stats.bernoulli.logpmf(ill, expit(a + x)).sum()).x
    assert_wald(row["intercept"], shift, (expit(shift + x) * expit(-shift - x)).sum() ** -0.5)
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(x[:, None], ill)
    design = np.column_stack([np.ones(len(x)), x])
    information = design.T @ np.diag(fit.predict_proba(x[:, None]).prod(axis=1)) @ design
    assert_wald(row["slope"], fit.coef_.item(), np.linalg.inv(information)[1, 1] ** 0.5)


def test_every_table_agrees_with_an_independent_calculation(published, drawn):
    participants, c = drawn
    report = Report(Study(version_id=1, threshold=0.4), participants)
    tables = {name: {block.name: block.rows for block in blocks} for name, blocks in report.tables().items()}
    ill, methods = c["ill"], {"lexmed": c["appendicitis"], "physician": c["estimate"]}

    accuracy = tables["accuracy"]["all"]
    for method, scores in methods.items():
        assert_accuracy(accuracy[method], ill, scores, 0.4)
        bounded = scores.clip(0.01, 0.99) if method == "physician" else scores
        assert_calibration(tables["calibration"]["all"][method], ill, scores, bounded)
    ahead = pairs_ranked_right(ill, methods["lexmed"]) - pairs_ranked_right(ill, methods["physician"])
    assert_wald(accuracy["lead"]["auroc"], ahead.mean(), delong_error(ahead))
    gain = (methods["lexmed"] >= 0.4).astype(int) - (methods["physician"] >= 0.4)
    for name, paired in ("sensitivity", gain[ill]), ("specificity", -gain[~ill]):
        # Bonett and Price's interval is Wald's, once a patient is added to each side.
        adjusted = np.append(paired, [1, -1])
        assert accuracy["lead"][name].value == pytest.approx(paired.mean())
        ends = stats.norm.interval(0.95, adjusted.mean(), stats.sem(adjusted, ddof=0))
        assert accuracy["lead"][name].interval == pytest.approx(ends)

    steps = {m: (c[k] == "home", c[k] == "operate") for m, k in (("lexmed", "advised"), ("physician", "decided"))}
    steps["done"] = c["disposition"] == "home", c["operated"]
    steps["alvarado"] = c["scored"] & (c["points"] <= 4), c["scored"] & (c["points"] >= 7)
    for method, (home, operated) in steps.items():
        row = tables["pathway"]["all"][method]
        for kind, done in ("home", home), ("operated", operated):
            assert_share(row[f"ill_{kind}"], done[ill])
            assert_share(row[f"well_{kind}"], done[~ill])
        assert_share(row["ill_among_home"], ill[home])
        assert_share(row["well_among_operated"], ~ill[operated])

    scored = c["scored"]
    assert_accuracy(tables["scores"]["alvarado"]["alvarado"], ill[scored], c["points"][scored], 7)
    assert_accuracy(tables["scores"]["alvarado"]["lexmed"], ill[scored], methods["lexmed"][scored], 0.4)
    least_age = np.array([int(band.rstrip("+").split("-")[0]) for band in c["age_band"]])
    adult = (least_age >= 16) & (least_age < 66)
    groups = {"children": least_age < 16, "women": adult & (c["sex"] == "female"), "old": least_age == 66}
    for group, rows in groups.items():
        assert_accuracy(tables["groups"][group]["physician"], ill[rows], methods["physician"][rows], 0.4)
    assert [table.name for table in words.worded(report.tables())] == list(tables)


def test_figures_that_cannot_be_worked_out_are_left_empty():
    ill = np.arange(40) < 20
    assert measures.calibration_slope(ill, np.where(ill, 0.9, 0.1)).value is None
    assert measures.calibration_slope(ill, np.full(40, 0.5)).value is None
    assert measures.auroc(ill, ill.astype(float)) == measures.Measure(measures.NUMBER, 40, 1.0, None)
    assert measures.auroc(np.ones(40, dtype=bool), np.linspace(0, 1, 40)).value is None


def test_the_sample_size_is_the_least_that_gives_the_precision():
    # By hand: 1.96² × 0.9 × 0.1 / 0.05² = 138.3 ill, and 245.9 well at 0.8, who are 60% of 409.8 patients.
    assert sample_size(0.9, 0.8, 0.4, 0.05, 0.1) == SampleSize(ill=139, well=246, analysed=410, enrolled=456)
    rng = np.random.default_rng(0)
    for sensitivity, specificity, prevalence, precision, loss in rng.uniform(
        [0.5, 0.5, 0.01, 0.01, 0], [0.99, 0.99, 0.99, 0.2, 0.5], (50, 5)
    ):
        size = sample_size(sensitivity, specificity, prevalence, precision, loss)
        shares, classes = np.array([sensitivity, specificity]), np.array([prevalence, 1 - prevalence])
        enough, fewer = (Z * np.sqrt(shares * (1 - shares) / (classes * n)).max() for n in size.analysed - np.arange(2))
        assert enough <= precision < fewer
        assert size.enrolled * (1 - loss) >= size.analysed > (size.enrolled - 1) * (1 - loss)


def test_no_small_group_is_shown_or_left_to_subtraction():
    rng = np.random.default_rng(0)
    for *sizes, unknown in rng.integers(0, 30, (500, 5)) * (rng.random((500, 5)) < 0.7):
        groups, total = dict(zip("abcd", sizes, strict=True)), sum(sizes) + unknown
        shown = [groups[name] for name in groups_to_show(groups, total)]
        assert all(size >= 10 for size in shown)
        assert not shown or not 0 < total - sum(shown) < 10
    assert groups_to_show({"a": 30, "b": 12, "c": 40, "d": 3}, 85) == {"a", "b"}


def test_a_physicians_row_is_left_out_where_two_tables_differ_by_one_patient(published, drawn):
    def blocks_without_the_physician(participants):
        tables = Report(Study(version_id=1, threshold=0.4), participants).tables()
        assert words.worded(tables)
        shown = (block for blocks in tables.values() for block in blocks if block.rows)
        return {block.name for block in shown if "physician" not in block.rows}

    first, *others = (each for each in drawn[0] if each.findings)
    assert blocks_without_the_physician([first, *others]) == set()
    assert blocks_without_the_physician([replace(first, findings={}), *others]) == {"alvarado", "pas"}
    assert blocks_without_the_physician([replace(first, appendicitis=None), *others]) == {"men"}
    only_one_ill = [replace(first, ill=True), *(each for each in others if not each.ill)]
    assert {"all", "alvarado"} <= blocks_without_the_physician(only_one_ill)


def test_no_combination_of_the_counts_that_are_shown_rests_on_one_or_two_patients():
    rng, refused = np.random.default_rng(0), 0
    for _report in range(20):
        ill = np.arange(14) < 7
        counts, offered = ShownCounts(ill), [np.ones(14, dtype=bool), *(rng.random((4, 14)) < 0.5)]
        shown = [patients for patients in offered if counts.admit(patients)]
        refused += len(offered) - len(shown)
        sets = np.array([patients & side for patients in shown for side in (ill, ~ill)], dtype=float)
        # A combination covers only these patients exactly if the rank falls without their columns.
        ranks = {np.linalg.matrix_rank(np.delete(sets, pair, axis=1)) for pair in combinations(range(14), 2)}
        assert ranks == {np.linalg.matrix_rank(sets)}
    assert 0 < refused < 80
