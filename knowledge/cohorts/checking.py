"""Reading a whole upload through its mapping: what it holds, and what is still unreadable."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np

from knowledge.base.catalogue import Catalogue
from knowledge.clinical.cases import Cases
from knowledge.tables import ColumnMapping, Problem, fingerprint, open_table
from knowledge.tables.mapping import OUTCOME
from knowledge.tables.reading import repeated_ids, require_real

CELL, ROW = "cell", "row"
FAULTS_LISTED = 100
ROWS_LISTED = 1000
"""For each fault. One mistaken unit can spoil a million cells."""
PREVIEW_ROWS = 10


@dataclass(frozen=True)
class LeftOut:
    """The unreadable cells that the admin has excluded: each as a `CELL`, or with its whole `ROW`."""

    texts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By column and text."""
    rest: str = ""

    def choice(self, problem: Problem) -> str:
        choice = self.texts.get(problem.column, {}).get(problem.text, self.rest)
        return ROW if choice and not problem.column else choice


@dataclass(frozen=True)
class Fault:
    """The cells of one column that hold the same unreadable text. Without a column, rows of the wrong shape."""

    column: str
    text: str
    message: str
    count: int
    rows: tuple[int, ...]


@dataclass(frozen=True)
class Report:
    rows: int
    outcomes: Mapping[str, int]
    examined: Mapping[str, int]
    preview: tuple[Mapping[str, str], ...]
    faults: tuple[Fault, ...]
    unresolved: int
    cells_left_out: int
    rows_left_out: int
    fingerprint: str
    notes: tuple[str, ...]

    @property
    def labelled(self) -> int:
        return sum(self.outcomes.values())

    @property
    def unlisted(self) -> int:
        return self.unresolved - sum(fault.count for fault in self.faults)


def check(
    stream: BinaryIO, catalogue: Catalogue, mapping: ColumnMapping, left_out: LeftOut, progress: Callable[[float], None]
) -> tuple[Report, Cases]:
    parts = []
    listed: dict[tuple[str, str], list[Problem]] = {}
    totals: Counter[tuple[str, str]] = Counter()
    unresolved = cells_left_out = rows_left_out = 0
    with open_table(stream, catalogue, mapping) as reader:
        for chunk in reader.chunks(progress):
            require_real(reader.synthetic)
            dropped = {problem.index for problem in chunk.problems if left_out.choice(problem) == ROW}
            rows_left_out += len(dropped)
            for problem in chunk.problems:
                key = (problem.column, problem.text)
                if problem.index in dropped:
                    continue
                if left_out.choice(problem) == CELL:
                    cells_left_out += 1
                    continue
                unresolved += 1
                if key in listed or len(listed) < FAULTS_LISTED:
                    totals[key] += 1
                    if totals[key] <= ROWS_LISTED:
                        listed.setdefault(key, []).append(problem)
            keep = _filled(chunk.cases)
            keep[[index - chunk.start for index in dropped]] = False
            parts.append(chunk.cases.take(keep))
    cases = Cases.concatenate(parts)
    faults = tuple(
        Fault(*key, problems[0].message, totals[key], tuple(problem.row for problem in problems))
        for key, problems in listed.items()
    )
    recorded = recorded_outcomes(cases, catalogue)
    report = Report(
        rows=len(cases),
        outcomes={name: int(rows.sum()) for name, rows in recorded.items() if rows.any()},
        examined={name: int(cases.examined(name).sum()) for name in cases.values},
        preview=tuple(
            {name: reading.shown for name, reading in cases.readings(catalogue, index).items()}
            | {OUTCOME: next((name for name, rows in recorded.items() if rows[index]), "")}
            for index in range(min(len(cases), PREVIEW_ROWS))
        ),
        faults=faults,
        unresolved=unresolved,
        cells_left_out=cells_left_out,
        rows_left_out=rows_left_out,
        fingerprint=fingerprint(cases, catalogue),
        notes=(*reader.notes, *repeated_ids(cases)),
    )
    return report, cases


def recorded_outcomes(cases: Cases, catalogue: Catalogue) -> dict[str, np.ndarray]:
    """For each outcome and each group of outcomes, the rows that were recorded as exactly that."""
    return {name: (cases.outcomes == catalogue.outcome_mask(name)).all(axis=1) for name in catalogue.recordable}


def _filled(cases: Cases) -> np.ndarray:
    return np.any([cases.outcomes.any(axis=1), *map(cases.examined, cases.values)], axis=0)
