"""A pandas DataFrame as a table, so that its cells meet the same parser as a file's."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from knowledge.tables import limits
from knowledge.tables.cells import Rows, Texts
from knowledge.tables.mapping import ColumnMapping
from knowledge.tables.sheet import Knows, Sheet
from knowledge.tables.structure import summaries

_STEP = 20_000
_PLACEHOLDER = re.compile(r"Unnamed: \d+(_level_\d+)?")
"""What pandas calls a column that had no header."""


class Frame:
    """A DataFrame as a `Document`. Its rows are numbered from 1, whatever its index."""

    is_text = False
    columns: tuple[str, ...] = ()

    def __init__(self, frame: pd.DataFrame) -> None:
        if frame.shape[1] > limits.MAX_COLUMNS:
            raise limits.too_many_columns()
        self._frame = frame

    def sheet(self, mapping: ColumnMapping, knows: Knows) -> Sheet:
        frame = self._frame if mapping.columns else _with_index(self._frame, knows)
        rows, is_flat = _rows(frame, with_header=not mapping.columns), frame.columns.nlevels == 1
        return Sheet(rows, lambda row: row / len(frame), starts_with_header=is_flat)


def _with_index(frame: pd.DataFrame, knows: Knows) -> pd.DataFrame:
    """Return the frame with its index as columns, where that is named after a field or has labels like “mean”."""
    index, frame = frame.index, frame.copy(deep=False)
    for level, name in enumerate(index.names):
        if isinstance(name, str) and knows(name) and name not in frame.columns:
            frame[name] = index.get_level_values(level)
    if index.dtype == object and not knows(str(index.name)):
        labels = [label if isinstance(label, str) and _sums_up(label) else "" for label in index]
        if any(labels):
            frame.insert(0, "", labels, allow_duplicates=True)
    return frame


def _sums_up(label: str) -> bool:
    return label[:2].lower() in summaries.STARTS and (summaries.is_summary(label) or summaries.may_be_summary(label))


def _rows(frame: pd.DataFrame, *, with_header: bool) -> Rows:
    labels = frame.columns
    for level in range(labels.nlevels if with_header else 0):
        names = ("" if _PLACEHOLDER.fullmatch(text) else text for text in map(_text, labels.get_level_values(level)))
        yield level + 1 - labels.nlevels, list(names) or [""]
    for start in range(0, len(frame), _STEP):
        yield from enumerate(_cells(frame.iloc[start : start + _STEP]), start + 1)


def _cells(part: pd.DataFrame) -> Iterator[list[str]]:
    grid = np.empty(part.shape, dtype=object)
    for index, (_name, column) in enumerate(part.items()):
        if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
            grid[:, index] = list(map(_text, column))  # factorize would take True and 1 for one value
        else:
            codes, values = pd.factorize(column.array)
            grid[:, index] = np.array([*map(_text, np.asarray(values)), ""], dtype=object)[codes]
    return iter(grid.tolist())


def _text(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, np.floating):
        value = float(str(value))  # 38.1 in single precision is 38.1, not 38.099998
    elif isinstance(value, np.timedelta64):
        value = pd.Timedelta(value)
    elif isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    return Texts.of(bool(value) if isinstance(value, np.bool_) else value)
