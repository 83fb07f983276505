"""Opening a table, and reading it whole."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from knowledge.base.catalogue import Catalogue
from knowledge.clinical.cases import Cases
from knowledge.i18n import ngettext
from knowledge.tables import limits
from knowledge.tables.delimited import c45_columns
from knowledge.tables.fingerprint import fingerprint
from knowledge.tables.mapping import ColumnMapping
from knowledge.tables.reader import Progress, TableReader
from knowledge.tables.results import Problem, Table
from knowledge.tables.sheet import Document, File

MAX_PROBLEMS = 10_000
"""`read_table` keeps this many problems, and only counts the rest."""

Source = str | Path | BinaryIO | Document


@contextmanager
def open_document(source: Source) -> Iterator[Document]:
    """Open a source so that it can be read several times. A C4.5 table is a pair of files, and either may be named."""
    if isinstance(source, Document):
        yield source
        return
    columns: tuple[str, ...] = ()
    with ExitStack() as stack:
        if isinstance(source, str | Path):
            path = Path(source)
            if path.suffix in (".data", ".test", ".names") and (names := path.with_suffix(".names")).is_file():
                with names.open("rb") as stream:
                    columns = c45_columns(stream.read(limits.MAX_MAPPING))
                path = path.with_suffix(".data") if path == names else path
            source = stack.enter_context(path.open("rb"))
        if not source.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(source, copy)
            source = copy
        yield File(source, columns)


@contextmanager
def open_table(source: Source, catalogue: Catalogue, mapping: ColumnMapping | None = None) -> Iterator[TableReader]:
    mapping = mapping or ColumnMapping()
    with open_document(source) as document:
        yield TableReader(document, catalogue, replace(mapping, columns=mapping.columns or document.columns))


def read_table(
    source: Source, catalogue: Catalogue, mapping: ColumnMapping | None = None, progress: Progress = None
) -> Table:
    parts, count = [], 0
    problems: list[Problem] = []
    with open_table(source, catalogue, mapping) as reader:
        for chunk in reader.chunks(progress):
            parts.append(chunk.cases)
            problems += chunk.problems[: MAX_PROBLEMS - len(problems)]
            count += len(chunk.problems)
    cases = Cases.concatenate(parts)
    notes = (*reader.notes, *repeated_ids(cases))
    identity = fingerprint(cases, catalogue)
    return Table(
        cases, tuple(problems), reader.unknown_columns, identity, count, notes, reader.synthetic, reader.has_outcome
    )


def repeated_ids(cases: Cases) -> Iterator[str]:
    """Yield a note if several cases have the same id."""
    given = [identifier for identifier in cases.ids if identifier]
    if repeats := len(given) - len(set(given)):
        yield ngettext(
            "%(count)d row repeats an earlier id. Each row counts as a patient.",
            "%(count)d rows repeat an earlier id. Each row counts as a patient.",
            repeats,
        ) % {"count": repeats}
