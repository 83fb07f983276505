"""`lexmed.diagnose` and `lexmed.evaluate`: the commands of those names, for a pandas DataFrame."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd

from knowledge import i18n
from knowledge.appendicitis.fitted import shipped_knowledge
from knowledge.appendicitis.mappings import find_mapping, recognise
from knowledge.base.catalogue import Catalogue
from knowledge.base.knowledge_base import Knowledge
from knowledge.errors import InputError
from knowledge.evaluation.report import Options, Report
from knowledge.i18n import gettext as _
from knowledge.tables import ColumnMapping, open_table, read_table
from knowledge.tables.frames import Frame
from knowledge.tables.mapping import ID
from knowledge.tables.results import notes_on
from knowledge.tables.writing import Cell
from lexmed.operations.published import published_knowledge
from lexmed.table_advice.columns import AdviceColumns, Column
from lexmed.table_advice.rows import TableAdviser

i18n.add_catalogue(Path(__file__).parents[1] / "locale")


class TableWarning(UserWarning):
    """What the command would say on standard error, such as a column that was not read."""


def diagnose(
    frame: pd.DataFrame,
    costs: str | None = None,
    prior: float | str | None = None,
    *,
    unavailable: Sequence[str] = (),
    mapping: str | Path | None = None,
    published: bool = False,
) -> pd.DataFrame:
    """Advice for each row of a case table, with the same index and the columns of `lexmed diagnose --file`.

    `costs` names a cost matrix. `prior` is the probability of appendicitis before any finding, or a setting's name.
    `unavailable` names the tests that cannot be had now.
    `mapping` is a shipped mapping or a mapping file. `published` takes this machine's published knowledge in place
    of the shipped one. A row that cannot be read has `error` in place of its advice; a table that cannot be read
    raises `InputError`.
    """
    document, knowledge = _document(frame), _knowledge(published)
    adviser = TableAdviser(knowledge, costs, float(prior) if isinstance(prior, Real) else prior, _names(unavailable))
    columns, parts, has_ids = AdviceColumns(knowledge), [], False
    joined_into: Mapping[int, int] = {}
    numeric = {*columns.figures, *(finding.name for finding in knowledge.catalogue.findings if finding.scale)}
    if len(frame):
        with open_table(document, knowledge.catalogue, _mapping(document, knowledge.catalogue, mapping)) as table:
            for chunk in table.chunks():
                for part in adviser.advise(chunk):
                    cells = dict(zip(columns.names, columns.advice(part), strict=True))
                    for name, column in columns.findings(part.advice.cases).items():
                        cells.setdefault(name, column)
                    parts.append(_typed(cells, numeric, [chunk.rows[place] - 1 for place in part.places]))
        has_ids, joined_into = table.has_ids, table.joined_into
        _warn([*table.notes, *adviser.notes])
    advice = pd.concat(parts) if parts else _typed(dict.fromkeys(columns.names, Column.of(())), numeric, [])
    result = advice.reindex(range(len(frame)))
    result.loc[~result.index.isin(advice.index), "error"] = _("This row is no patient.")
    if joined_into:
        # The reader numbers a frame's rows from 1.
        later, first = (np.fromiter(rows, int) - 1 for rows in (joined_into.keys(), joined_into.values()))
        message = _("This row continues a REDCap record. Its values are in the advice at index %(index)s.")
        result.loc[later, "error"] = [message % {"index": label} for label in frame.index[first]]
        result.loc[later, ID] = result[ID].to_numpy()[first]
    if not has_ids:
        result[ID] = list(map(str, frame.index))
    result.index = frame.index
    result.attrs["knowledge"] = knowledge.version
    return result


def evaluate(
    frame: pd.DataFrame,
    costs: str | None = None,
    prior: float | None = None,
    *,
    prevalence: float | None = None,
    folds: int = Options.folds,
    repeats: int = Options.repeats,
    without: Sequence[str] = (),
    blank: float = Options.blank,
    seed: int = Options.seed,
    rivals: bool = Options.rivals,
    counted: Sequence[str] = (),
    mapping: str | Path | None = None,
    published: bool = False,
) -> Report:
    """Diagnostic quality on a case table with outcomes. The arguments are the options of `lexmed evaluate`.

    `to_json()` of the result is what `--json` prints. Any cell that cannot be read raises `InputError`.
    """
    from lexmed.table_advice.cases import EvaluationCases

    options = Options(folds, repeats, _names(without), blank, seed, rivals, costs, prior, prevalence)
    document, cases = _document(frame), EvaluationCases(_knowledge(published), _names(counted))
    table = read_table(document, cases.catalogue, _mapping(document, cases.catalogue, mapping))
    _warn(notes_on(table))
    table.require_readable()
    _warn(cases.add(table.cases))
    return cases.evaluate(options)


def _document(frame: pd.DataFrame) -> Frame:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(_("Pass a pandas DataFrame with a row for each patient, not %(kind)s.") % {"kind": type(frame)})
    return Frame(frame)


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


_shipped = cache(shipped_knowledge)


def _knowledge(published: bool) -> Knowledge:
    if not published:
        return _shipped()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lexmed.settings")
    # A notebook runs an event loop, and Django allows no query in a thread that does.
    with ThreadPoolExecutor(1) as thread:
        knowledge = thread.submit(_published).result()
    if knowledge is None:
        raise InputError(_("No knowledge is published here. Set LEXMED_HOME or DATABASE_URL to the site's."))
    return knowledge


def _published() -> Knowledge | None:
    from django.db import connections

    knowledge = published_knowledge()
    if knowledge is not None:
        connections.close_all()
    return knowledge


def _mapping(document: Frame, catalogue: Catalogue, name: str | Path | None) -> ColumnMapping | None:
    return find_mapping(name) if name else recognise(document, catalogue)


def _typed(cells: Mapping[str, Column[Cell]], numeric: set[str], rows: list[int]) -> pd.DataFrame:
    """Return the columns as a DataFrame in which an empty text is NaN, as it is after `read_csv`.

    A numeric column holds floats, unless one of its values is a limit such as “<5”.
    """
    columns, index = {}, pd.Index(rows, dtype=int)
    for name, column in cells.items():
        is_float = name in numeric and str not in set(map(type, column.values))
        values = column.values if is_float else [np.nan if cell in (None, "") else cell for cell in column.values]
        kind = float if is_float else object
        columns[name] = pd.Series(np.array(values, dtype=kind)[column.index], index, dtype=kind)
    return pd.DataFrame(columns, index)


def _warn(notes: Iterable[str]) -> None:
    if text := "\n".join(notes):
        warnings.warn(text, TableWarning, stacklevel=3)
