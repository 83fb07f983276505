"""Opening a table that was named on the command line."""

import sys
from collections.abc import Iterable
from pathlib import Path

from knowledge.appendicitis.mappings import find_mapping, recognise
from knowledge.base.catalogue import Catalogue
from knowledge.i18n import gettext as _
from knowledge.tables import ColumnMapping, Table, UnreadableTable, open_document, read_table
from knowledge.tables.results import notes_on, require_real
from knowledge.tables.sheet import Document
from lexmed.cli.progress import progress


def choose_mapping(
    path: str | Path, document: Document, catalogue: Catalogue, name: str | None
) -> ColumnMapping | None:
    """The mapping that was asked for, or the shipped one whose columns the table has."""
    if name:
        return find_mapping(name)
    mapping = recognise(document, catalogue)
    if mapping is None:
        return None
    if mapping.columns:
        # This mapping is for a table without a header row. Its values might fit by chance, so the user must name it.
        raise UnreadableTable(
            _("The file has no header row, but its values fit a shipped layout. If it is one, add --mapping %(name)s.")
            % {"name": mapping.name}
        )
    tell(path, [_("Its columns are those of the mapping “%(name)s”, which is used.") % {"name": mapping.name}])
    return mapping


def read_cases(path: str | Path, catalogue: Catalogue, mapping_name: str | None, *, to_learn: bool = True) -> Table:
    """Return the whole table, or raise an error that lists what cannot be read.

    With `to_learn`, the cases are for inducing rules, and synthetic ones are refused.
    """
    try:
        with open_document(path) as document:
            mapping = choose_mapping(path, document, catalogue, mapping_name)
            with progress(_("Reading %(file)s") % {"file": Path(path).name}) as report:
                table = read_table(document, catalogue, mapping, report)
        tell(path, table.notes if to_learn else notes_on(table))
        if not table.has_outcome:
            tell(path, [_("It has no column “outcome”. Rename the column with the diagnosis, or use a mapping.")])
        table.require_readable()
        if to_learn:
            require_real(table.synthetic)
    except UnreadableTable as error:
        raise UnreadableTable(f"{Path(path).name}: {error}") from None
    return table


def tell(path: str | Path, notes: Iterable[str]) -> None:
    for note in notes:
        print(f"{Path(path).name}: {note}", file=sys.stderr)
