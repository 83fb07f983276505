"""Reading a whole upload through its mapping: what it holds, and what is still unreadable."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np

from knowledge.appendicitis import shipped_base
from knowledge.base.catalogue import Catalogue
from knowledge.clinical.cases import Cases
from knowledge.clinical.values import UnreadableValue
from knowledge.cohorts.distributions import Spread, spreads
from knowledge.learning.counts import cohorts_of
from knowledge.tables import ColumnMapping, Problem, fingerprint, open_table
from knowledge.tables.cells import name_key
from knowledge.tables.fields import FieldReader
from knowledge.tables.mapping import OUTCOME
from knowledge.tables.reading import repeated_ids
from knowledge.tables.results import require_real
from knowledge.tables.suspect_cells import Doubt

CELL, ROW, CORRECTION, CODE = "cell", "row", "correction", "code"
"""The decisions about an unreadable text: leave its cell or its row out, correct it, or say what the code means."""
FAULTS_LISTED = 100
ROWS_LISTED = 1000
"""The most row numbers that are kept for one fault. One mistaken unit can spoil a million cells."""
PREVIEW_ROWS = 10


@dataclass(frozen=True)
class LeftOut:
    """The unreadable cells that the admin has excluded: each as a `CELL`, or with its whole `ROW`."""

    texts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The choice, CELL or ROW, by column and then by the text of the cell."""
    rest: str = ""
    """The choice for all other unreadable cells. It is empty while the admin has made none."""

    def choice(self, problem: Problem) -> str:
        """Return CELL or ROW, or an empty string if nothing is decided. A malformed row can only go as a whole."""
        choice = self.texts.get(problem.column, {}).get(problem.text, self.rest)
        return ROW if choice and not problem.column else choice


@dataclass(frozen=True)
class Fault:
    """The cells of one column that hold the same unreadable text. Without a `column`, the malformed rows."""

    column: str
    text: str
    message: str
    count: int
    rows: tuple[int, ...]
    unit: str = ""
    factor: float = 1.0
    """The column's unit and factor also apply to a bare number that the admin types as a correction."""


@dataclass(frozen=True)
class Mend:
    """One decision of the admin's about unreadable cells, which can be taken back. `kind` is one of the four above."""

    kind: str
    column: str = ""
    text: str = ""
    typed: str = ""
    read_as: str = ""
    is_rest: bool = False


@dataclass(frozen=True)
class Report:
    """What the check found. `outcomes` and `examined` count patients, by outcome and by finding."""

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
    doubts: tuple[Doubt, ...] = ()
    mends: tuple[Mend, ...] = ()
    spreads: tuple[Spread, ...] = ()

    @property
    def is_blocked(self) -> bool:
        return bool(self.unresolved or self.doubts)

    @property
    def labelled(self) -> int:
        return sum(self.outcomes.values())

    @property
    def unlisted(self) -> int:
        """The number of unreadable cells that belong to none of the listed faults."""
        return self.unresolved - sum(fault.count for fault in self.faults)


def check(
    stream: BinaryIO, catalogue: Catalogue, mapping: ColumnMapping, left_out: LeftOut, progress: Callable[[float], None]
) -> tuple[Report, Cases]:
    """Read the whole table, and return the report together with the cases that are not left out."""
    parts = []
    listed: dict[tuple[str, str], list[Problem]] = {}
    totals: Counter[tuple[str, str]] = Counter()
    unresolved = cells_left_out = rows_left_out = 0
    with open_table(stream, catalogue, mapping) as reader:
        for chunk in reader.chunks(progress, despite_doubts=True):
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
    readers = {name_key(each.feed.source.column): each for each in reader.readers if each.feed.source.column}
    conversions = {key: (each.unit, each.feed.source.factor) for key, each in readers.items()}
    faults = tuple(
        Fault(
            *key,
            problems[0].message,
            totals[key],
            tuple(problem.row for problem in problems),
            *conversions.get(name_key(key[0]), ("", 1.0)),
        )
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
        doubts=tuple(reader.doubts),
        mends=tuple(_mends(mapping, left_out, readers)),
        spreads=tuple(spreads(cases, catalogue, cohorts_of(shipped_base()))),
    )
    return report, cases


def _mends(mapping: ColumnMapping, left_out: LeftOut, readers: Mapping[str, FieldReader]) -> Iterator[Mend]:
    """Yield every decision that the admin has made about codes and unreadable cells."""

    def read_as(column: str, text: str) -> str:
        try:
            reader = readers[name_key(column)]
            return reader.words.shown(reader.value_of(text))
        except (KeyError, UnreadableValue):
            return ""

    for reader in readers.values():
        source = reader.feed.source
        codes = source.codes if reader.words.scale else ()
        yield from (Mend(CODE, source.column, code, read_as=read_as(source.column, code)) for code in codes)
    for column, texts in mapping.corrections.items():
        yield from (Mend(CORRECTION, column, text, typed, read_as(column, text)) for text, typed in texts.items())
    for column, texts in left_out.texts.items():
        yield from (Mend(choice, column, text) for text, choice in texts.items())
    if left_out.rest:
        yield Mend(left_out.rest, is_rest=True)


def recorded_outcomes(cases: Cases, catalogue: Catalogue) -> dict[str, np.ndarray]:
    """Return for each outcome, and each group of outcomes, a mask of the rows that were recorded as exactly that."""
    return {name: (cases.outcomes == catalogue.outcome_mask(name)).all(axis=1) for name in catalogue.recordable}


def _filled(cases: Cases) -> np.ndarray:
    """Return a mask of the rows that have an outcome or at least one finding."""
    return np.any([cases.outcomes.any(axis=1), *map(cases.examined, cases.values)], axis=0)
