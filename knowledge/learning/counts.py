"""A cohort boiled down to what induction needs: each finding and each pair of findings, counted by outcome.

The counts name the states they were made on, so they can be pooled under a catalogue that has changed since.
"""

import json
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.clinical.cases import Cases, band_indices
from knowledge.errors import InputError
from knowledge.i18n import gettext as _

FORMAT = 1
MAX_COUNT = 10**12

Tally = NDArray[np.int64]
Key = TypeVar("Key")


class InvalidCounts(InputError):
    pass


@dataclass(frozen=True, eq=False)
class FindingCounts:
    states: tuple[str, ...]
    edges: tuple[float, ...]
    """The edges of the bands that were counted. A finding with options has none."""
    counts: Mapping[str, Tally]
    """The cases in each state, by the outcome as it was recorded. That may be a group of outcomes."""

    def matches(self, finding: Finding) -> bool:
        if finding.scale:
            return self.edges == tuple(finding.scale.edges)
        return not self.edges and set(self.states) == set(finding.states)


@dataclass(frozen=True, eq=False)
class CohortCounts:
    name: str
    fingerprint: str
    credit: str
    cases: Mapping[str, int]
    """How many cases have each recorded outcome. Those without one are not counted anywhere."""
    groups: Mapping[str, tuple[str, ...]]
    """By group of outcomes, the members that it had when the cases were counted."""
    findings: Mapping[str, FindingCounts]
    pairs: Mapping[tuple[str, str], Mapping[str, Tally]]
    """By pair of findings and recorded outcome, the cases in each combination of the two findings' states."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CohortCounts) and self._record() == other._record()

    @property
    def total(self) -> int:
        return sum(self.cases.values())

    def allowed(self, recorded: str, catalogue: Catalogue) -> NDArray[np.bool_]:
        """Which of the catalogue's outcomes a recorded outcome stands for."""
        return np.isin(catalogue.outcome_names, self.groups.get(recorded, (recorded,)))

    def pair(self, first: str, second: str) -> Mapping[str, Tally]:
        """By recorded outcome, a table with a row for each state of `first`."""
        if (first, second) in self.pairs:
            return self.pairs[first, second]
        return {recorded: table.T for recorded, table in self.pairs.get((second, first), {}).items()}

    def outdated(self, catalogue: Catalogue) -> tuple[str, ...]:
        """The findings whose bands or options have changed since they were counted."""
        return tuple(
            finding.name
            for finding in catalogue.modelled
            if finding.name in self.findings and not self.findings[finding.name].matches(finding)
        )

    def _record(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "name": self.name,
            "fingerprint": self.fingerprint,
            "credit": self.credit,
            "cases": dict(self.cases),
            "groups": dict(self.groups),
            "findings": {
                name: {"states": each.states, "edges": each.edges, "counts": _listed(each.counts)}
                for name, each in self.findings.items()
            },
            "pairs": {" ".join(names): _listed(tables) for names, tables in self.pairs.items()},
        }

    def to_json(self) -> str:
        """One line for each finding and pair, so that a recount shows as a readable difference."""

        def entry(key: str, value: Any) -> str:
            if key in ("findings", "pairs") and value:
                return f' "{key}": {{\n' + ",\n".join(f"  {_text(k)}: {_text(v)}" for k, v in value.items()) + "\n }"
            return f' "{key}": {_text(value)}'

        return "{\n" + ",\n".join(entry(key, value) for key, value in self._record().items()) + "\n}\n"

    @classmethod
    def from_json(cls, text: str) -> "CohortCounts":
        try:
            return _from_record(json.loads(text))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            message = _("These counts are damaged, or come from a later release. Count the cohort again.")
            raise InvalidCounts(message) from error


def count(cases: Cases, catalogue: Catalogue, name: str, fingerprint: str, credit: str = "") -> CohortCounts:
    """Return the counts of these cases.

    A case counts for every finding and pair that it has. What was not examined is never counted.
    """
    names = catalogue.recordable
    recorded = np.full(len(cases), -1)
    for index, outcome in reversed(list(enumerate(names))):
        recorded[(cases.outcomes == catalogue.outcome_mask(outcome)).all(axis=1)] = index
    known = cases.outcomes.any(axis=1) & (recorded >= 0)
    recorded = recorded[known]

    def tally(*findings: Finding) -> dict[str, Tally]:
        """Return by recorded outcome a table of cases, with an axis for each of these findings."""
        # Cell 0 of each axis collects the cases that were not examined, and is cut off.
        cells, shape = recorded, [len(finding.states) + 1 for finding in findings]
        for finding, size in zip(findings, shape, strict=True):
            cells = cells * size + columns[finding.name]
        tables = np.bincount(cells, minlength=len(names) * int(np.prod(shape))).reshape(len(names), *shape)
        examined = tables[(slice(None), *[slice(1, None)] * len(findings))]
        return {outcome: table for outcome, table in zip(names, examined, strict=True) if table.any()}

    columns = {f.name: band_indices(f, cases)[known] + 1 for f in catalogue.modelled if f.name in cases.values}
    present = [finding for finding in catalogue.modelled if finding.name in columns and columns[finding.name].any()]
    totals = np.bincount(recorded, minlength=len(names))
    return CohortCounts(
        name,
        fingerprint,
        credit,
        cases={outcome: int(total) for outcome, total in zip(names, totals, strict=True) if total},
        groups=catalogue.groups,
        findings={
            f.name: FindingCounts(f.states, tuple(map(float, f.scale.edges)) if f.scale else (), tally(f))
            for f in present
        },
        pairs={(a.name, b.name): tables for a, b in combinations(present, 2) if (tables := tally(a, b))},
    )


def merge(parts: Iterable[CohortCounts]) -> CohortCounts:
    """Return the counts of a table's chunks as one cohort, named as the first. All must come from one catalogue."""
    remaining = iter(parts)
    whole = next(remaining)
    for part in remaining:
        whole = replace(
            whole,
            cases=_joined(whole.cases, part.cases, operator.add),
            findings=_joined(whole.findings, part.findings, _added_findings),
            pairs=_joined(whole.pairs, part.pairs, _added_tables),
        )
    return whole


def cohorts_of(base: KnowledgeBase) -> tuple[CohortCounts, ...]:
    """The cohorts that a knowledge base was induced from, named as their files."""
    cohorts = []
    for name, text in base.counts.items():
        try:
            cohorts.append(replace(CohortCounts.from_json(text), name=name))
        except InvalidCounts as error:
            raise InvalidCounts(f"counts/{name}.json: {error}") from error
    return tuple(cohorts)


def _joined(first: Mapping[Key, Any], second: Mapping[Key, Any], add: Callable[[Any, Any], Any]) -> dict[Key, Any]:
    """Return the entries of both. Where both have a key, `add` combines the two values."""
    joined = dict(first)
    for key, value in second.items():
        joined[key] = add(first[key], value) if key in first else value
    return joined


def _added_tables(first: Mapping[str, Tally], second: Mapping[str, Tally]) -> dict[str, Tally]:
    return _joined(first, second, np.add)


def _added_findings(first: FindingCounts, second: FindingCounts) -> FindingCounts:
    return replace(first, counts=_added_tables(first.counts, second.counts))


def _listed(tables: Mapping[str, Tally]) -> dict[str, Any]:
    return {recorded: table.tolist() for recorded, table in tables.items()}


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _from_record(record: Any) -> CohortCounts:
    _require(record["format"] == FORMAT)
    cases = {recorded: int(total) for recorded, total in _tables(record["cases"], (), record["cases"]).items()}
    findings = {}
    for name, each in record["findings"].items():
        states, edges = _names(each["states"]), tuple(map(float, each["edges"]))
        _require(len(set(states)) == len(states) and len(edges) in (0, len(states) - 1))
        _require(list(edges) == sorted(set(edges)))
        findings[name] = FindingCounts(states, edges, _tables(each["counts"], (len(states),), cases))
    pairs = {}
    for key, tables in record["pairs"].items():
        first, second = key.split(" ")
        pairs[first, second] = _tables(tables, (len(findings[first].states), len(findings[second].states)), cases)
    name, fingerprint, credit = _names([record["name"], record["fingerprint"], record["credit"]])
    groups = {group: _names(members) for group, members in record["groups"].items()}
    return CohortCounts(name, fingerprint, credit, cases, groups, findings, pairs)


def _tables(record: Any, shape: Sequence[int], cases: Mapping[str, int]) -> dict[str, Tally]:
    """Return the stored tables by recorded outcome. Each must have this shape, and no more cases than its outcome."""
    tables = {recorded: np.array(table) for recorded, table in record.items()}
    for recorded, table in tables.items():
        _require(table.dtype.kind == "i" and table.shape == shape)
        _require(table.min() >= 0 and table.max() <= MAX_COUNT and 0 < table.sum() <= cases[recorded])
    return tables


def _names(record: Any) -> tuple[str, ...]:
    _require(isinstance(record, list) and all(isinstance(name, str) for name in record))
    return tuple(record)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError
