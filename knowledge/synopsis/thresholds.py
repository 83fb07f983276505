"""The probabilities at which typical patients go home or are operated, and the costs that give wanted ones.

A patient's own turning point depends on the tests that are left, and on how likely a perforation or another disease
is. So patients are drawn from the model, each is moved along the probability of the target until the advice turns,
and a threshold is their median.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from knowledge.appendicitis.reference_patient import FINDINGS, FIRST_SCAN, IMAGING
from knowledge.base.catalogue import HOME, OPERATE, Catalogue
from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.base.settings import LEAST, MOST
from knowledge.clinical.cases import Cases
from knowledge.clinical.implications import Implied
from knowledge.clinical.pathway.decision import decide, discounted
from knowledge.clinical.pathway.rulings import Rulebook
from knowledge.clinical.synthetic import draw_cases, with_presumed
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.wording import percent

PATIENTS = 101
NEAR = {HOME: (0.03, 0.35), OPERATE: (0.5, 0.98)}
"""For each kind of advice, the probabilities of the patients for whom it is in question."""
ACCURACY = 0.0004
"""It is less than the last digit that is shown."""
_DRAWN_FOR_EACH = 20
_LOG_ODDS, _HALVINGS = 7.0, 15
_MOST_FACTOR = 1000.0


class Unreachable(InputError):
    def __init__(self) -> None:
        super().__init__(
            _("No costs give these thresholds together. Going home must end below where operating begins.")
        )


class Threshold(NamedTuple):
    """The quartiles of the patients' turning points."""

    kind: str
    low: float
    median: float
    high: float

    @property
    def turns(self) -> bool:
        """False if most patients get this advice never, or always."""
        return LEAST < self.median < MOST

    def words(self, shown: Callable[[float], str]) -> str:
        if not self.turns:
            return _("never") if (self.median < 0.5) == (self.kind == HOME) else _("always")
        return (_("under %(share)s") if self.kind == HOME else _("from %(share)s")) % {"share": shown(self.median)}


@dataclass(frozen=True, eq=False)
class _Patients:
    """Those whom no guard keeps from one kind of advice, so that the costs decide."""

    knowledge: Knowledge
    kind: str
    signatures: list[int]
    index: np.ndarray
    evidence: Mapping[str, Floats]
    probabilities: Floats

    def turning_points(self, matrix: CostMatrix) -> Floats:
        """Return log odds. Among the ill and among the others, each patient keeps the shares of the outcomes."""
        catalogue, own = self.knowledge.catalogue, self.probabilities.clip(1e-300)
        well, ill = (own * side / (own @ side)[:, None] for side in (~catalogue.ill, catalogue.ill))
        kinds, points = np.array([*catalogue.kinds.values(), ""]), np.zeros(len(own))
        for halving in range(1, _HALVINGS + 1):
            p = _probability(points)[:, None]
            moved = (1 - p) * well + p * ill
            evidence = {**self.evidence, catalogue.outcome_variable: moved / own}
            choices = decide(self.knowledge, matrix, self.signatures, self.index, moved, evidence).choices
            below = (kinds[choices] == self.kind) == (self.kind == HOME)
            points += np.where(below, _LOG_ODDS, -_LOG_ODDS) / 2**halving
        return points

    def threshold(self, matrix: CostMatrix) -> Threshold:
        quartiles = np.quantile(self.turning_points(matrix), [0.25, 0.5, 0.75])
        return Threshold(self.kind, *_probability(quartiles).tolist())


def _probability(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def _typical_cases(knowledge: Knowledge, scanned: bool) -> Cases:
    """They have the findings that the form asks of everyone, and no imaging or only the first scan."""
    catalogue = knowledge.catalogue
    imaging = {catalogue.finding(name).section for scan in IMAGING.values() for name in scan if name in catalogue}
    kept = {*FINDINGS, *(catalogue.with_parts([FIRST_SCAN]) if scanned else ())}
    left_out = [f.name for f in catalogue.findings if (f.folded or f.section in imaging) and f.name not in kept]
    drawn = draw_cases(knowledge, _DRAWN_FOR_EACH * PATIENTS, np.random.default_rng(0))
    return with_presumed(knowledge.base, drawn).without(left_out)


def _patients(knowledge: Knowledge, kind: str, cases: Cases) -> _Patients | None:
    catalogue, rulebook = knowledge.catalogue, knowledge.derived(Rulebook)
    actions = {catalogue.actions.index(action) for action in catalogue.actions_in([kind]) if not action.reserved}
    implied = Implied(catalogue, cases)
    signatures, index = rulebook.signatures.of(implied.cases)
    evidence = implied.evidence()
    probabilities = knowledge.model.posteriors(catalogue.outcome_variable, evidence)

    def is_weighed(row: int) -> bool:
        ruling = rulebook.ruling(signatures[index[row]])
        free = actions.intersection(ruling.allowed).difference(ruling.first)
        return bool(free) and ruling.figure and not ruling.setters

    (least, most), target = NEAR[kind], probabilities @ catalogue.ill
    near = np.flatnonzero((least <= target) & (target <= most)).tolist()
    if not (rows := list(islice(filter(is_weighed, near), PATIENTS))):
        return None
    own = discounted(knowledge, signatures, index[rows], {name: each[rows] for name, each in evidence.items()})
    probabilities = knowledge.model.posteriors(catalogue.outcome_variable, own)
    return _Patients(knowledge, kind, list(signatures), index[rows], own, probabilities)


class Thresholds:
    """Get it through `Knowledge.derived`, which keeps the patients and the results."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._cases = cache(lambda scanned: _typical_cases(knowledge, scanned))
        self._patients = cache(lambda kind, scanned: _patients(knowledge, kind, self._cases(scanned)))
        self._measured = cache(self._measure)

    def of(self, costs: str, kind: str, *, scanned: bool = False) -> Threshold | None:
        """`costs` names a matrix, and `kind` is HOME or OPERATE. None means that guards decide for all patients."""
        return self._measured(costs, kind, scanned)

    def _measure(self, costs: str, kind: str, scanned: bool) -> Threshold | None:
        if scanned and FIRST_SCAN not in self._knowledge.catalogue:
            return None
        patients = self._patients(kind, scanned)
        return patients and patients.threshold(self._knowledge.base.cost_matrix(costs))

    def in_short(self, costs: str) -> str:
        home, operate = self.of(costs, HOME), self.of(costs, OPERATE)
        if home is None or operate is None:
            return ""
        message = _("Typical patients before imaging: home %(home)s, operation %(operate)s")
        return message % {"home": home.words(percent), "operate": operate.words(percent)}


def with_thresholds(knowledge: Knowledge, matrix: CostMatrix, wanted: Mapping[str, float]) -> CostMatrix:
    """Return the matrix with these thresholds before imaging, by kind. Only the costs of their mistakes change.

    Each changes what a test is worth, and so moves the other a little. They are set in turn until both hold.
    """
    if wanted.get(HOME, 0) >= wanted.get(OPERATE, 1):
        raise Unreachable
    # The look-ahead is kept by the name of its matrix. So each trial gets a new name, in knowledge of its own.
    scratch, trials = Knowledge(knowledge.base, knowledge.model), 0
    cases = _typical_cases(scratch, scanned=False)
    patients = {kind: _patients(scratch, kind, cases) for kind in wanted}

    def median(kind: str, candidate: CostMatrix) -> float:
        nonlocal trials
        if (own := patients[kind]) is None:
            raise Unreachable
        trials += 1
        return float(np.median(own.turning_points(replace(candidate, name=str(trials)))))

    def solved(kind: str, start: CostMatrix) -> CostMatrix:
        # It is slow to import, and only an admin who enters thresholds needs it.
        from scipy.optimize import brentq

        goal = float(np.log(wanted[kind] / (1 - wanted[kind])))

        @cache
        def gap(log_factor: float) -> float:
            found = median(kind, _scaled(scratch, start, kind, float(np.exp(log_factor))))
            return 0.0 if abs(_probability(np.array(found)) - wanted[kind]) <= ACCURACY else found - goal

        if not gap(0.0):
            return start
        # Dearer mistakes lower the threshold for going home, and raise that for operating.
        far = float(np.log(_MOST_FACTOR) * np.sign(gap(0.0)) * (1 if kind == HOME else -1))
        if gap(0.0) * gap(far) > 0:
            raise Unreachable
        return _scaled(scratch, start, kind, float(np.exp(brentq(gap, 0.0, far, xtol=1e-4))))

    for _round in range(6):
        before = matrix
        for kind in wanted:
            matrix = solved(kind, matrix)
        if matrix is before:
            return matrix
    raise Unreachable


def mistakes(catalogue: Catalogue, kind: str) -> list[tuple[str, str]]:
    """Return the actions and outcomes whose costs a threshold sets: going home with anything, or operating the well."""
    ill = catalogue.groups[catalogue.target]
    outcomes = [name for name in catalogue.outcome_names if kind == HOME or name not in ill]
    return [(action.name, name) for action in catalogue.actions_in([kind]) if not action.reserved for name in outcomes]


def _scaled(knowledge: Knowledge, matrix: CostMatrix, kind: str, factor: float) -> CostMatrix:
    rows = {action: dict(row) for action, row in matrix.costs.items()}
    for action, outcome in mistakes(knowledge.catalogue, kind):
        rows[action][outcome] = float(f"{rows[action][outcome] * factor:.5g}")
    return replace(matrix, costs=rows)
