"""Rows from text: CSV and TSV, and the header-less C4.5 and Octave files."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from knowledge.i18n import gettext as _
from knowledge.tables import limits
from knowledge.tables.cells import Rows
from knowledge.tables.limits import UnreadableTable

SEPARATORS = (",", ";", "\t", "|")
SPACES = " "


def lines(stream: BinaryIO) -> Iterator[str]:
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
    try:
        while line := text.readline(limits.MAX_LINE):
            if "\0" in line:
                raise UnreadableTable(
                    _("The file holds null bytes, so it is not UTF-8 text. Save it as “CSV UTF-8” or as xlsx.")
                )
            if len(line) == limits.MAX_LINE:
                raise UnreadableTable(
                    _("A line can have at most %(limit)d characters.") % {"limit": limits.MAX_LINE - 1}
                )
            yield line
    except UnicodeDecodeError:
        raise UnreadableTable(_("The file is not UTF-8 text. Save it as “CSV UTF-8” or as xlsx.")) from None
    finally:
        if not stream.closed:
            text.detach()  # or it would close the caller's stream


def headed_rows(text: Iterable[str], separator: str, *, strict: bool = True) -> Rows:
    number = 0
    try:
        for number, cells in enumerate(csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict), 1):
            yield number, cells
    except csv.Error:
        raise UnreadableTable(
            _("Row %(row)d has a quotation mark that is not closed where its cell ends, or an overlong cell.")
            % {"row": number + 1}
        ) from None


def bare_rows(text: Iterable[str], separator: str) -> Rows:
    """In C4.5 a bar starts a comment and a full stop may end a case. Octave's comments start with #."""
    for number, line in enumerate(text, 1):
        content = "" if line.startswith("#") else line.partition("|")[0].strip(" \r\n").removesuffix(".")
        if separator == SPACES:
            yield number, content.split()
        elif '"' in content:
            yield number, next(headed_rows([content], separator, strict=False))[1]
        else:
            yield number, content.split(separator)


def c45_columns(content: bytes) -> tuple[str, ...]:
    """The columns that a C4.5 names file declares: its attributes, then the class."""
    text = "\n".join(line.partition("|")[0] for line in lines(io.BytesIO(content)))
    attributes = [name.strip() for name in re.findall(r"(?m)^([^:\n]+):", text)]
    if not attributes:
        raise UnreadableTable(_("The names file declares no attributes. It needs lines such as “age: continuous.”"))
    if len(attributes) >= limits.MAX_COLUMNS:
        raise limits.too_many_columns()
    return (*attributes, "class")
