"""The differential: the other diseases in their order for each patient, and what speaks for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import YES_NO, Catalogue
from knowledge.base.differential import DISEASE, Disease
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.cases import Cases, batch_evidence, supposed_row
from knowledge.clinical.matching.matcher import Matcher
from knowledge.clinical.values import Reading
from knowledge.i18n import gettext as _

FEWEST, MOST = 3, 5
"""How many diseases are listed, if as many are possible."""
FAR_BEHIND = 0.02
"""After the first `FEWEST`, a disease is left out if it has less than this share of the first one's probability."""
REASONS = 3
SPEAKS_FOR = 1.6
"""The least factor by which a finding must raise a disease among the others to be given as a reason."""
COMMON = 0.65
"""A state that at least this share of all patients have, such as a normal temperature, is never given as a reason."""
CHUNK = 20_000
_LEAK = 1e-12

Ranking = Sequence[int]
"""One patient's differential as numbers.

The first is 1 if a scan has shown the leading disease, and else 0. The indices of the diseases follow, padded with -1.
"""


@dataclass(frozen=True)
class Candidate:
    """A disease in one patient's differential."""

    disease: Disease
    shown: bool = False
    """A scan has shown it."""
    dangerous: bool = False
    """It would otherwise stand among those that must not be missed."""
    reasons: tuple[str, ...] = ()
    """The findings that speak most for it, in words. Only a briefing has them."""

    @property
    def name(self) -> str:
        return self.disease.name

    @property
    def label(self) -> str:
        return self.disease.label

    @property
    def check(self) -> str:
        return _("Shown by imaging") if self.shown else self.disease.check

    @property
    def reasons_text(self) -> str:
        return _("For it: %(findings)s") % {"findings": "; ".join(self.reasons)} if self.reasons else ""

    def to_json(self) -> dict[str, str]:
        return {"name": self.name, "label": self.label, "check": self.check}


class Ranker:
    """Ranks the other diseases for patients. `knowledge.derived(Ranker)` gives the one that a version shares."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge, self._differential = knowledge, knowledge.base.differential

    @cached_property
    def _catalogue(self) -> Catalogue:
        return self._differential.catalogue_in(self._knowledge.catalogue)

    @cached_property
    def _matcher(self) -> Matcher:
        base = self._knowledge.base
        return Matcher(base, base.situations, [self._differential, *self._differential.diseases])

    def rank(self, cases: Cases) -> NDArray[np.int8]:
        """Return a `Ranking` in each row. `cases` must hold what their findings imply."""
        if not (self._differential.diseases and len(cases)):
            return np.tile(np.array([0, *[-1] * MOST], dtype=np.int8), (len(cases), 1))
        if len(cases) <= CHUNK:
            return self._rank(cases)
        return np.vstack([self._rank(cases.take(slice(at, at + CHUNK))) for at in range(0, len(cases), CHUNK)])

    def _rank(self, cases: Cases) -> NDArray[np.int8]:
        rows, shown = np.arange(len(cases)), self._shown(cases)
        weights = self.weights(cases)
        weights[shown >= 0, shown[shown >= 0]] = np.inf
        far_behind = FAR_BEHIND * weights.max(axis=1)
        rankings = np.empty((len(cases), 1 + MOST), dtype=np.int8)
        rankings[:, 0] = shown >= 0
        for place in range(MOST):
            best = weights.argmax(axis=1)
            is_listed = weights[rows, best] > (far_behind if place >= FEWEST else 0)
            rankings[:, 1 + place] = np.where(is_listed, best, -1)
            weights[rows, best] = 0
        return rankings

    def weights(self, cases: Cases) -> Floats:
        """Return each disease's probability for each patient, or 0 where it is not to be listed."""
        differential = self._differential
        # A rule that calls a finding impossible must not leave a patient who has it without advice.
        evidence = {name: rows + _LEAK for name, rows in batch_evidence(self._catalogue, cases).items()}
        weights = self._knowledge.differential_model.posteriors(DISEASE, evidence)[:, :-1]
        # A range excludes a disease only if all of its values would.
        possible = self._matcher.masks(cases, [differential, *differential.diseases], possibly=True)
        gets_list, can_have = possible[0], possible[1:]
        informed = np.any([cases.examined(clue.name) for clue in differential.clues], axis=0)
        return np.asarray(weights * (can_have & gets_list & informed).T)

    def _shown(self, cases: Cases) -> NDArray[np.intp]:
        """Return the index of the disease that a scan showed, or -1."""
        name, names = self._differential.shown_by, self._catalogue.outcome_names[:-1]
        if name is None or name not in cases.values:
            return np.full(len(cases), -1)
        options = self._knowledge.catalogue.finding(name).states
        disease_by_option = [names.index(option) if option in names else -1 for option in options]
        return np.array([*disease_by_option, -1])[cases.values[name]]

    def listed(self, rankings: NDArray[np.int8]) -> NDArray[np.bool_]:
        """Return whether each disease (a row) stands in the ranking of each patient (a column)."""
        # The padding of -1 marks an extra last row, which is then dropped.
        is_listed = np.zeros((len(self._differential.diseases) + 1, len(rankings)), dtype=bool)
        is_listed[rankings[:, 1:].T, np.arange(len(rankings))] = True
        return is_listed[:-1]

    def candidates(self, ranking: Ranking) -> tuple[Candidate, ...]:
        shown, *places = ranking
        diseases = [self._differential.diseases[index] for index in places if index >= 0]
        return tuple(Candidate(disease, bool(shown) and not place) for place, disease in enumerate(diseases))

    def with_reasons(self, candidates: tuple[Candidate, ...], readings: Mapping[str, Reading]) -> tuple[Candidate, ...]:
        """Return them with the entered findings that speak most for each. What most patients have is no reason."""
        if not candidates:
            return ()
        lifts = []
        for name, reading in readings.items():
            if name in self._lifts and not reading.censored:
                finding = self._catalogue.finding(name)
                value = float(reading.value) + reading.correction if finding.scale else reading.value
                lifts.append((reading, self._lifts[name][finding.states.index(finding.state_of(value))]))

        def reasons(index: int) -> tuple[str, ...]:
            strongest = sorted(lifts, key=lambda pair: -pair[1][index])[:REASONS]
            return tuple(_in_words(reading) for reading, lift in strongest if lift[index] >= SPEAKS_FOR)

        names = self._catalogue.outcome_names
        return tuple(
            each if each.shown else replace(each, reasons=reasons(names.index(each.name))) for each in candidates
        )

    @cached_property
    def _lifts(self) -> dict[str, list[list[float]]]:
        """By clue, state and disease, the factor by which that state alone raises the disease. 0 for a common state."""
        model, lifts = self._knowledge.differential_model, {}
        before = model.posterior(DISEASE)[:-1]
        for variable in self._differential.variables(self._knowledge.catalogue)[1:]:
            finding = self._catalogue.finding(variable.name)
            each_state = supposed_row(finding, np.arange(len(variable.values))[:, None])
            after = model.posteriors(DISEASE, {variable.name: each_state})[:, :-1]
            with np.errstate(divide="ignore", invalid="ignore"):
                factors = np.nan_to_num(after / after.sum(axis=1, keepdims=True) / (before / before.sum()))
            lifts[variable.name] = (factors * (np.array(variable.base) < COMMON)[:, None]).tolist()
        return lifts


def _in_words(reading: Reading) -> str:
    finding = reading.finding
    if finding.options == YES_NO and reading.value == YES_NO[0].name:
        return finding.label
    return f"{finding.label} {reading.shown}" if finding.scale else f"{finding.label}: {reading.shown}"
