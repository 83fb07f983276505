"""The rival models: those that the original expert system was measured against, and those in common use today.

Each learns from the training rows alone, its scaling and tuning included. None sees which cells are empty, since in
real cohorts that gives the outcome away, and the rules may not use it either.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import sklearn
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from knowledge.base.catalogue import Catalogue
from knowledge.base.scale import Floats
from knowledge.clinical.cases import Cases, band_indices
from knowledge.evaluation.metrics import Truth
from knowledge.evaluation.report import LINEAR_SCORE

MAX_TRAINING = 10_000
INNER_FOLDS = 3
_FLOOR = 0.001
"""Probabilities are kept this far from 0 and 1. A forest can answer exactly 0, whose logit is infinite."""


class Rivals:
    def __init__(self, catalogue: Catalogue, cases: Cases) -> None:
        findings = [finding for finding in catalogue.findings if cases.examined(finding.name).any()]
        self._states = [(band_indices(f, cases), len(f.states)) for f in findings if f.states]
        columns: list[np.ndarray] = []
        for finding in findings:
            if finding.scale:
                low, high = cases.limits(finding)
                value = np.where(high >= finding.scale.ceiling, low, high)
                # CRP, leukocytes and durations are skewed, which a straight line fits badly.
                columns.append(np.log1p(value - finding.scale.minimum))
            else:
                known = np.where(cases.examined(finding.name), 0, np.nan)
                options = finding.states[:1] if len(finding.states) == 2 else finding.states
                columns += [known + cases.has(finding, option) for option in options]
        self._features = np.column_stack([column.astype(np.float32) for column in columns])

    def predict(self, truth: Truth, train: np.ndarray, test: np.ndarray, seed: int) -> Iterator[tuple[str, Floats]]:
        """Yield each rival's name and its predictions for the rows `test`, having learned from the rows `train`."""
        if len(train) > MAX_TRAINING:
            train = _thinned(train, truth, seed)
        yield "naive_bayes", self._naive_bayes(truth, train, test)
        prepare = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
        known, new = prepare.fit_transform(self._features[train]), prepare.transform(self._features[test])
        yield LINEAR_SCORE, LinearRegression().fit(known, truth[train]).predict(new)
        for name, model in _classifiers(seed).items():
            # The network stops at its limit of steps on purpose. The imputer has left only finite numbers, which
            # scikit-learn would otherwise check again for each tree and each point of a grid.
            unchecked = sklearn.config_context(assume_finite=True, skip_parameter_validation=True)
            with warnings.catch_warnings(action="ignore"), unchecked:
                model.fit(known.astype(float), truth[train])
            yield name, model.predict_proba(new.astype(float))[:, 1].clip(_FLOOR, 1 - _FLOOR)

    def _naive_bayes(self, truth: Truth, train: np.ndarray, test: np.ndarray) -> Floats:
        """Predict from the same bands as the rules, with one case added to each count. Missing values are ignored."""
        sick, well = train[truth[train]], train[~truth[train]]
        odds = np.full(len(test), np.log(len(sick) / len(well)))
        for states, size in self._states:
            # A finding that is not examined has the state -1. It is not counted, and picks the 0 that is appended.
            in_sick, in_well = (np.bincount(states[rows] + 1, minlength=size + 1)[1:] + 1 for rows in (sick, well))
            log_ratios = np.log(in_sick / in_sick.sum() / (in_well / in_well.sum()))
            odds += np.append(log_ratios, 0)[states[test]]
        return expit(odds)


def _thinned(train: np.ndarray, truth: Truth, seed: int) -> np.ndarray:
    """A sample with the same share of positives, but enough of a rare class to tune on."""
    rng, classes = np.random.default_rng(seed), (train[truth[train]], train[~truth[train]])
    sizes = [max(len(rows) * MAX_TRAINING // len(train), INNER_FOLDS) for rows in classes]
    return np.concatenate([rng.permutation(rows)[:size] for rows, size in zip(classes, sizes, strict=True)])


def _classifiers(seed: int) -> dict[str, Any]:
    def tuned(model: Any, **grid: list[float]) -> Any:
        inner = StratifiedKFold(INNER_FOLDS, shuffle=True, random_state=seed)
        return GridSearchCV(model, grid, scoring="neg_log_loss", cv=inner)

    network = MLPClassifier((8,), activation="tanh", solver="lbfgs", max_iter=100, random_state=seed)
    return {
        "logistic_regression": tuned(LogisticRegression(max_iter=500), C=[0.01, 0.1, 1, 10]),
        "neural_network": tuned(network, alpha=[3, 10, 30]),
        "random_forest": RandomForestClassifier(200, min_samples_leaf=3, random_state=seed),
    }
