"""Unusual patients: how rare the findings are, and how many patients of that age the rules were induced on."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.cases import Cases, band_indices
from knowledge.i18n import gettext as _
from knowledge.i18n import ngettext

REFERENCE_PATIENTS = 2000
UNUSUAL = 0.01
FEW_OF_AGE = 100


@dataclass(frozen=True)
class Rarity:
    share: float
    """The share of patients drawn from the model whose results, for the same findings, are at least as rare."""
    age_band: str | None = None
    patients_of_age: int | None = None

    @property
    def unusual(self) -> bool:
        return self.share < UNUSUAL

    @property
    def few_of_age(self) -> bool:
        return self.patients_of_age is not None and self.patients_of_age < FEW_OF_AGE

    @property
    def text(self) -> str:
        """Empty unless the patient is unusual."""
        if not self.unusual:
            return ""
        return _("These findings are rarer than those of 99 in 100 patients, so the model has little to go on.")

    @property
    def age_text(self) -> str:
        if self.patients_of_age is None:
            return ""
        return ngettext(
            "%(count)d patient of this age (%(band)s) stands behind the model.",
            "%(count)d patients of this age (%(band)s) stand behind the model.",
            self.patients_of_age,
        ) % {"count": self.patients_of_age, "band": self.age_band}

    def to_json(self) -> dict[str, Any]:
        return {"share_as_rare": self.share, "unusual": self.unusual, "patients_of_age": self.patients_of_age}


@dataclass(frozen=True, eq=False)
class _Reference:
    """Patients drawn from the model, with whom a real one is compared."""

    prior: Floats
    given_outcome: dict[str, Floats]
    """By variable: P(state | outcome), outcomes by states."""
    drawn: dict[str, Floats]
    """By variable: the same for the state of each reference patient, outcomes by patients."""


def rarity(knowledge: Knowledge, patient: Cases) -> Rarity:
    """Rank the patient among patients drawn from the model, by how likely the entered findings are.

    The likelihood treats findings as independent given the outcome, which needs no inference per request.
    The drawn patients have the model's real dependences, so the share flagged is still the one stated.
    """
    reference = knowledge.derived(_reference)
    # Both hold P(outcome, findings), with a row for each outcome and a column for each patient.
    own = reference.prior[:, None].copy()
    drawn = own.repeat(REFERENCE_PATIENTS, axis=1)
    age_band = None
    for variable, finding in knowledge.catalogue.by_variable.items():
        if finding.name in patient.values and (state := int(band_indices(finding, patient)[0])) >= 0:
            own[:, 0] *= reference.given_outcome[variable][:, state]
            drawn *= reference.drawn[variable]
            if finding.name == "age":
                age_band = state
    # The margin keeps rounding from separating patients who have the same results.
    at_least_as_rare = drawn.sum(axis=0) <= own.sum() * (1 + 1e-9)
    share = float(np.count_nonzero(at_least_as_rare) / REFERENCE_PATIENTS)
    counted = knowledge.derived(_patients_by_age)
    if age_band is None or counted is None:
        return Rarity(share)
    finding = knowledge.catalogue.finding("age")
    return Rarity(share, finding.state_label(finding.states[age_band]), counted[age_band])


def _reference(knowledge: Knowledge) -> _Reference:
    model, outcome = knowledge.model, knowledge.catalogue.outcome_variable
    prior = model.posterior(outcome, {})
    tables = {name: model.joint([outcome, name], {}) / prior[:, None] for name in knowledge.catalogue.by_variable}
    states = model.sample(REFERENCE_PATIENTS, np.random.default_rng(0))
    return _Reference(prior, tables, {name: table.take(states[name], axis=1) for name, table in tables.items()})


def _patients_by_age(knowledge: Knowledge) -> list[int] | None:
    """Return how many counted patients each age band holds, or None if no cohort was counted in these bands."""
    if "age" not in knowledge.catalogue:
        return None
    states = list(knowledge.catalogue.finding("age").states)
    by_outcome_and_band = []
    for text in knowledge.base.counts.values():
        age = json.loads(text).get("findings", {}).get("age", {})
        if age.get("states") == states:
            by_outcome_and_band += age["counts"].values()
    return [round(sum(band)) for band in zip(*by_outcome_and_band, strict=True)] or None
