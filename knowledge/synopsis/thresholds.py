"""The probabilities at which typical patients go home or are operated, and the costs that give wanted ones.

A patient's own turning point depends on the tests that are left, and on how likely a perforation or another disease
is. So patients are drawn from the model, each is moved along the probability of the target until the advice turns,
and a threshold is their median.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from knowledge.appendicitis.reference_patient import FINDINGS, FIRST_SCAN, IMAGING
from knowledge.base.catalogue import HOME, OPERATE, Catalogue
from knowledge.base.costs import CostMatrix
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.base.settings import LEAST, MOST
from knowledge.clinical.advice import advise_cases, rule_on
from knowledge.clinical.cases import Cases
from knowledge.clinical.implications import Implied
from knowledge.clinical.matching.patient_sets import as_mask, union
from knowledge.clinical.synthetic import draw_cases, with_presumed
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.wording import percent

PATIENTS = 101
NEAR = {HOME: (0.03, 0.35), OPERATE: (0.5, 0.98)}
"""For each kind of advice, the range of probabilities from which its typical patients are taken."""
ACCURACY = 0.0004
"""How near a solved threshold must come to the wanted one. It is less than the last digit that is shown."""
_DRAWN_FOR_EACH = 20
"""Most drawn patients lie outside NEAR or fall to a guard, so this many are drawn for each that is needed."""
_LOG_ODDS, _HALVINGS = 7.0, 15
"""The bisection covers the log odds from minus to plus the first number, in as many steps as the second."""
_MOST_FACTOR = 1000.0
"""No cost is multiplied or divided by more than this at one time."""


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
        """Whether the advice changes at all. It does not if most patients get it never, or always."""
        return LEAST < self.median < MOST

    def words(self, shown: Callable[[float], str]) -> str:
        if not self.turns:
            never = self.median < 0.5 if self.kind == HOME else self.median >= 0.5
            return _("never") if never else _("always")
        return (_("under %(share)s") if self.kind == HOME else _("from %(share)s")) % {"share": shown(self.median)}


@dataclass(frozen=True, eq=False)
class _Patients:
    """Typical patients whom no guard keeps from one kind of advice, so that the costs decide."""

    kind: str
    cases: Cases
    evidence: Floats
    """What each one's findings add to the log odds of the target."""

    def turning_points(self, knowledge: Knowledge, costs: str) -> Floats:
        """Return for each patient the log odds of the target at which the advice changes, found by bisection.

        Only the prior is moved, so the outcomes keep their proportions within the target and outside it.
        """
        points = np.zeros(len(self.cases))
        for halving in range(1, _HALVINGS + 1):
            kinds = advise_cases(knowledge, self.cases, costs, own_priors=_probability(points - self.evidence)).kinds
            # Below the turning point a patient still goes home, or is not yet operated on.
            below = kinds == HOME if self.kind == HOME else kinds != OPERATE
            points += np.where(below, _LOG_ODDS, -_LOG_ODDS) / 2**halving
        return points

    def threshold(self, knowledge: Knowledge, costs: str) -> Threshold:
        quartiles = np.quantile(self.turning_points(knowledge, costs), [0.25, 0.5, 0.75])
        return Threshold(self.kind, *_probability(quartiles).tolist())


def _log_odds(probability: Floats | float) -> Floats:
    return np.asarray(np.log(probability / (1 - probability)))


def _probability(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def _typical_cases(knowledge: Knowledge, scanned: bool) -> Cases:
    """Return drawn patients with the findings that the form asks of everyone, and the first scan if `scanned`."""
    catalogue = knowledge.catalogue
    imaging = {catalogue.finding(name).section for scan in IMAGING.values() for name in scan if name in catalogue}
    kept = {*FINDINGS, *(catalogue.with_parts([FIRST_SCAN]) if scanned else ())}
    left_out = [f.name for f in catalogue.findings if (f.folded or f.section in imaging) and f.name not in kept]
    drawn = draw_cases(knowledge, _DRAWN_FOR_EACH * PATIENTS, np.random.default_rng(0))
    # Presuming comes last. Without their negative pregnancy test, a guard would decide for all young women.
    return with_presumed(knowledge.base, drawn.without(left_out))


def _patients(knowledge: Knowledge, kind: str, cases: Cases) -> _Patients | None:
    """Return those of the cases by whom this kind of threshold is measured, or None if there are none."""
    catalogue, implied = knowledge.catalogue, Implied(knowledge.catalogue, cases)
    rulings = rule_on(knowledge, implied.cases)
    free = union(
        rulings.allowed[place] & ~union(rulings.waiting[place].values())
        for place, action in enumerate(catalogue.actions)
        if catalogue.kinds[action.name] == kind and not action.reserved
    )
    target = knowledge.model.posteriors(catalogue.outcome_variable, implied.evidence()) @ catalogue.ill
    least, most = NEAR[kind]
    wanted = as_mask(free & ~rulings.set_by_guard, len(cases)) & (least <= target) & (target <= most)
    if not wanted.any():
        return None
    chosen = cases.take(np.flatnonzero(wanted)[:PATIENTS])
    return _Patients(kind, chosen, _log_odds(advise_cases(knowledge, chosen, prior=0.5).appendicitis))


class Thresholds:
    """The thresholds of one version. `Knowledge.derived(Thresholds)` gives an instance that keeps its results."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._cases = cache(lambda scanned: _typical_cases(knowledge, scanned))
        self.patients = cache(lambda kind, scanned: _patients(knowledge, kind, self._cases(scanned)))
        self._measured = cache(self._measure)

    def of(self, costs: str, kind: str, *, scanned: bool = False) -> Threshold | None:
        """Return the threshold of the matrix named `costs` for HOME or OPERATE, or None if guards decide for all."""
        return self._measured(costs, kind, scanned)

    def _measure(self, costs: str, kind: str, scanned: bool) -> Threshold | None:
        if scanned and FIRST_SCAN not in self._knowledge.catalogue:
            return None
        patients = self.patients(kind, scanned)
        return patients.threshold(self._knowledge, costs) if patients else None

    def in_short(self, costs: str) -> str:
        """Return the line that physicians read where they choose a matrix. It is empty if a threshold is missing."""
        home, operate = self.of(costs, HOME), self.of(costs, OPERATE)
        if home is None or operate is None:
            return ""
        # Guards keep most patients with a low probability from going home unscanned, so the line must say so.
        message = _("Before imaging, if no caution decides: typically home %(home)s, operation %(operate)s")
        return message % {"home": home.words(percent), "operate": operate.words(percent)}


def with_thresholds(knowledge: Knowledge, matrix: CostMatrix, wanted: Mapping[str, float]) -> CostMatrix:
    """Return the matrix with the costs of its `mistakes` scaled, so that it has these thresholds before imaging.

    `wanted` has a probability for HOME, for OPERATE or for both. Setting one changes what a test is worth, and so moves
    the other a little. They are therefore set in turn until both hold.
    """
    if wanted.get(HOME, 0) >= wanted.get(OPERATE, 1):
        raise Unreachable
    patients = {kind: knowledge.derived(Thresholds).patients(kind, False) for kind in wanted}

    def median(kind: str, candidate: CostMatrix) -> float:
        if (own := patients[kind]) is None:
            raise Unreachable
        base = replace(knowledge.base, cost_matrices={**knowledge.base.cost_matrices, candidate.name: candidate})
        return float(np.median(own.turning_points(Knowledge(base, knowledge.model), candidate.name)))

    def solved(kind: str, start: CostMatrix) -> CostMatrix:
        # It is slow to import, and only an admin who enters thresholds needs it.
        from scipy.optimize import brentq

        goal = float(_log_odds(wanted[kind]))

        @cache
        def gap(log_factor: float) -> float:
            found = median(kind, _scaled(knowledge, start, kind, float(np.exp(log_factor))))
            return 0.0 if abs(_probability(np.array(found)) - wanted[kind]) <= ACCURACY else found - goal

        if not gap(0.0):
            return start
        # Dearer mistakes lower the threshold for going home, and raise that for operating.
        far = float(np.log(_MOST_FACTOR) * np.sign(gap(0.0)) * (1 if kind == HOME else -1))
        if gap(0.0) * gap(far) > 0:
            raise Unreachable
        return _scaled(knowledge, start, kind, float(np.exp(brentq(gap, 0.0, far, xtol=1e-4))))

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
