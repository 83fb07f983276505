"""Mappings for the public cohorts."""

from functools import cache
from pathlib import Path

from knowledge.base.catalogue import Catalogue
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.tables import ColumnMapping, load_mapping, open_document, open_table
from knowledge.tables.mapping import InvalidMapping
from knowledge.tables.reading import Source
from knowledge.tables.sheet import Document


@cache
def shipped_mappings() -> dict[str, ColumnMapping]:
    mappings = map(load_mapping, sorted(Path(__file__).parent.glob("*.toml")))
    return {mapping.name: mapping for mapping in mappings}


def find_mapping(name_or_path: str | Path) -> ColumnMapping:
    """A shipped mapping by its name, or the user's own from a file."""
    if mapping := shipped_mappings().get(str(name_or_path).lower()):
        return mapping
    if Path(name_or_path).is_file():
        return load_mapping(name_or_path)
    raise InvalidMapping(
        _("There is no mapping “%(name)s”. Give a TOML file, or one of: %(names)s.")
        % {"name": name_or_path, "names": ", ".join(shipped_mappings())}
    )


def recognise(source: Source, catalogue: Catalogue) -> ColumnMapping | None:
    """The shipped mapping that reads the start of this table with hardly a bad cell."""
    with open_document(source) as document:
        return next((each for each in shipped_mappings().values() if _fits(each, document, catalogue)), None)


def _fits(mapping: ColumnMapping, document: Document, catalogue: Catalogue) -> bool:
    """Return whether the mapping reads nine in ten of the table's first rows without a problem."""
    if mapping.columns and not document.is_text:
        return False
    try:
        with open_table(document, catalogue, mapping) as reader:
            first = next(reader.chunks(despite_doubts=True))
    except InputError:
        return False
    spoiled = {problem.index for problem in first.problems}
    # A mapping with `columns` is for a table without a header. An unreadable first row suggests that this has one.
    has_own_header = mapping.columns and 0 in spoiled
    return len(spoiled) <= len(first.cases) / 10 and not has_own_header
