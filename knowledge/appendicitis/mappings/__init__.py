"""Mappings for the public cohorts."""

import zipfile
from functools import cache
from pathlib import Path

from knowledge.base.catalogue import Catalogue
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.tables import ColumnMapping, load_mapping, open_table
from knowledge.tables.mapping import InvalidMapping
from knowledge.tables.reading import Source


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
    is_workbook = zipfile.is_zipfile(source)
    for mapping in shipped_mappings().values():
        if is_workbook and mapping.columns:
            continue  # the layouts without a header are text, and opening a large workbook takes long
        try:
            with open_table(source, catalogue, mapping) as reader:
                first = next(reader.chunks())
        except InputError:
            continue
        spoiled = {problem.index for problem in first.problems}
        has_own_header = mapping.columns and 0 in spoiled
        if len(spoiled) <= len(first.cases) / 10 and not has_own_header:
            return mapping
    return None
