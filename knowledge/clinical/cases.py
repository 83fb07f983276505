"""Many patients in columns, and their findings as evidence for the model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.scale import DIGITS, Floats
from knowledge.clinical.values import Reading, with_corrections

_LEAK = 1e-30
"""A weight that changes no result, but keeps a state from being impossible."""


@dataclass(frozen=True, eq=False)
class Cases:
    ids: Any
    """A sequence or array with one text for each patient."""
    values: Mapping[str, np.ndarray]
    """By finding, a column of measured numbers or of option indices. NaN or -1 is “not examined”.

    A finding that no patient has may be absent.
    """
    outcomes: NDArray[np.bool_]
    """For each patient, the outcomes that the record allows. The whole row is false where the outcome is unknown."""
    censored: Mapping[str, NDArray[np.int8]] = field(default_factory=dict)
    """By finding, which numbers are the end of a range: -1 for “or less”, 1 for “or more”, and 0 for an exact one.

    A finding is absent if all its numbers are exact.
    """
    presumed: frozenset[str] = frozenset()
    """Findings that a whole cohort lacks. Nobody can be asked for them, so no guard waits for them."""

    def __len__(self) -> int:
        return len(self.outcomes)

    @classmethod
    def from_readings(
        cls,
        catalogue: Catalogue,
        rows: Sequence[Mapping[str, Reading]],
        ids: Sequence[str] | None = None,
        outcomes: Sequence[str | None] | None = None,
    ) -> "Cases":
        """`outcomes` names an outcome, a group of outcomes or None for each row."""
        values: dict[str, np.ndarray] = {}
        censored = {}
        for name in dict.fromkeys(name for row in rows for name in row):
            finding = catalogue.finding(name)
            column = [row.get(name) for row in rows]
            if finding.scale:
                values[name] = np.array([r.value if r else np.nan for r in column], dtype=np.float64)
                if any(r and r.censored for r in column):
                    censored[name] = np.array([r.censored if r else 0 for r in column], dtype=np.int8)
            else:
                indices = [finding.states.index(str(r.value)) if r else -1 for r in column]
                values[name] = np.array(indices, dtype=np.int8)
        allowed = np.zeros((len(rows), len(catalogue.outcomes)), dtype=bool)
        for index, outcome in enumerate(outcomes if outcomes is not None else ()):
            allowed[index] = catalogue.outcome_mask(outcome)
        return cls(numbered(len(rows)) if ids is None else tuple(ids), values, allowed, censored)

    @classmethod
    def concatenate(cls, parts: Sequence["Cases"]) -> "Cases":
        def join(tables: list[Mapping[str, np.ndarray]], gap: int) -> dict[str, np.ndarray]:
            """Join the parts' columns. Where a part lacks one, it is filled with NaN or, for integers, with `gap`."""
            dtypes = {name: column.dtype for table in tables for name, column in table.items()}
            joined = {}
            for name, dtype in dtypes.items():
                filler = np.nan if dtype.kind == "f" else gap
                pieces = [
                    table.get(name, np.full(len(part), filler, dtype=dtype))
                    for table, part in zip(tables, parts, strict=True)
                ]
                joined[name] = np.concatenate(pieces)
            return joined

        return cls(
            tuple(identifier for part in parts for identifier in part.ids),
            join([part.values for part in parts], -1),
            np.concatenate([part.outcomes for part in parts]),
            join([part.censored for part in parts], 0),
        )

    def take(self, indices: Sequence[int] | np.ndarray | slice) -> "Cases":
        """The rows chosen by positions, a mask or a slice."""
        rows = np.arange(*indices.indices(len(self))) if isinstance(indices, slice) else np.arange(len(self))[indices]
        return Cases(
            self.ids[rows] if isinstance(self.ids, np.ndarray) else tuple(self.ids[i] for i in rows.tolist()),
            {name: column[rows] for name, column in self.values.items()},
            self.outcomes[rows],
            {name: column[rows] for name, column in self.censored.items()},
            self.presumed,
        )

    def without(self, names: Iterable[str]) -> "Cases":
        dropped = set(names)
        return replace(
            self,
            values={name: column for name, column in self.values.items() if name not in dropped},
            censored={name: column for name, column in self.censored.items() if name not in dropped},
        )

    def blanked(self, names: Iterable[str], rows: NDArray[np.bool_]) -> "Cases":
        """Return the patients with these findings set to “not examined” in these rows."""
        values, censored = dict(self.values), dict(self.censored)
        for name in set(names) & values.keys():
            column = values[name]
            values[name] = np.where(rows, np.nan if column.dtype.kind == "f" else -1, column).astype(column.dtype)
            if name in censored:
                censored[name] = censored[name] * ~rows
        return replace(self, values=values, censored=censored)

    def readings(self, catalogue: Catalogue, index: int) -> dict[str, Reading]:
        readings = {}
        for finding in catalogue.findings:
            if finding.name not in self.values:
                continue
            value = self.values[finding.name][index]
            if finding.scale and not np.isnan(value):
                side = int(self.censored[finding.name][index]) if finding.name in self.censored else 0
                reading = Reading(float(value), "", finding, side)
            elif not finding.scale and value >= 0:
                reading = Reading(finding.states[value], "", finding)
            else:
                continue
            readings[finding.name] = replace(reading, typed=reading.canonical)
        return with_corrections(catalogue, readings)

    def examined(self, name: str) -> NDArray[np.bool_]:
        column = self.values.get(name)
        if column is None:
            return np.zeros(len(self), dtype=bool)
        return ~np.isnan(column) if column.dtype.kind == "f" else column >= 0

    def has(self, finding: Finding, option: str) -> NDArray[np.bool_]:
        if finding.name not in self.values or option not in finding.states:
            return np.zeros(len(self), dtype=bool)
        return self.values[finding.name] == finding.states.index(option)

    def limits(self, finding: Finding) -> tuple[Floats, Floats]:
        """Return the least and the most that each patient's measurement can be, or NaN where it was not made.

        Any correction, such as that for the thermometer's site, is added. Bands, guards and scores all read
        measurements from here.
        """
        scale = finding.scale
        if scale is None or finding.name not in self.values:
            nothing = np.full(len(self), np.nan)
            return nothing, nothing
        low = high = self.values[finding.name]
        if (side := self.censored.get(finding.name)) is not None:
            low, high = np.where(side < 0, scale.minimum, low), np.where(side > 0, scale.ceiling, high)
        if scale.correction and scale.correction.finding in self.values:
            added = np.array([*scale.correction.amounts.values(), 0])[self.values[scale.correction.finding]]
            low, high = _shifted(low, added), _shifted(high, added)
        return low, high


def _shifted(values: Floats, added: Floats) -> Floats:
    """Add a correction without rounding errors: 37.3 + 0.7 is exactly 38.0, and “under 37.3” stays under 38.0."""
    stated = values.round(DIGITS)
    total = (stated + added).round(DIGITS)
    return np.where(added == 0, values, np.nextafter(total, total + np.sign(values - stated)))


def numbered(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, count + 1)))


def band_indices(finding: Finding, cases: Cases) -> np.ndarray:
    """Return the index of each patient's one band or option, for counting.

    It is -1 if the finding is not examined, or if a range such as “<20” leaves several bands open.
    """
    if finding.scale is None:
        return cases.values.get(finding.name, np.full(len(cases), -1)).astype(np.int16)
    low, high = cases.limits(finding)
    band = finding.scale.band(low)
    return np.where(np.isnan(low) | (band != finding.scale.band(high)), -1, band).astype(np.int16)


def likelihoods(finding: Finding, cases: Cases) -> Floats:
    """For each patient, how well each state fits what was entered. All fit where nothing was."""
    if finding.scale:
        return finding.scale.memberships(*cases.limits(finding))
    column = cases.values[finding.name] if finding.name in cases.values else np.full(len(cases), -1)
    return _rows_by_option(len(finding.states)).take(column, axis=0)


@cache
def _rows_by_option(count: int) -> Floats:
    """Return a row of evidence for each option, and a last row for “not examined”, whose index is -1."""
    return np.vstack([np.eye(count), np.ones(count)])


def supposed_row(finding: Finding, state: int | np.ndarray) -> Floats:
    """Return the evidence for a result that is only supposed.

    The other states keep a tiny weight, or the query would fail for a result that a site's rules exclude.
    """
    return (np.arange(len(finding.states)) == state) + _LEAK


def prior_weights(base: KnowledgeBase, prevalences: Floats) -> Floats:
    """Return for each prevalence the evidence on the outcome that turns the model's own prior into it.

    By Bayes' rule, another prior changes nothing else, so the model need not be fitted again.
    """
    ill, others = prevalences[:, None] / base.prevalence, (1 - prevalences[:, None]) / (1 - base.prevalence)
    return np.where(base.catalogue.ill, ill, others) / np.maximum(ill, others)


def batch_evidence(catalogue: Catalogue, cases: Cases) -> dict[str, Floats]:
    """Evidence with a row for each patient, also where no patient has any finding."""
    evidence = {
        variable: likelihoods(finding, cases)
        for variable, finding in catalogue.by_variable.items()
        if finding.name in cases.values
    }
    return evidence or {catalogue.outcome_variable: np.ones((len(cases), len(catalogue.outcomes)))}


def evidence_of(catalogue: Catalogue, readings: Mapping[str, Reading]) -> dict[str, Floats]:
    batch = batch_evidence(catalogue, Cases.from_readings(catalogue, [readings]))
    return {variable: rows[0] for variable, rows in batch.items() if variable in catalogue.by_variable}
