"""Rows from text: CSV and TSV, and the header-less C4.5 and Octave files."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO

from charset_normalizer import from_bytes

from knowledge.i18n import gettext as _
from knowledge.tables import limits
from knowledge.tables.cells import Rows
from knowledge.tables.limits import UnreadableTable

SEPARATORS = (",", ";", "\t", "|")
SPACES = " "
_BORDER = re.compile(r"\|?(?=.*--)[-=]*\+[-+=]*\|?\s*")
_BORDER_LINES = 60
"""A table that has borders has one within so many lines."""
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def _encoding(stream: BinaryIO) -> str:
    """Return the file's encoding, judged by the first block that is not ASCII. That may be one name far down."""
    stream.seek(0)
    while (block := stream.read(2**16)) and block.isascii():
        pass
    if b"\0" not in block:
        block += stream.readline(limits.MAX_LINE)
    stream.seek(0)
    # Tables are no prose, so how tidy the text looks must not count: the first encoding that fits is taken.
    matches = from_bytes(block, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    fitting = {name for match in matches for name in match.could_be_from_charset}
    return next((name for name in _ENCODINGS if name in fitting), "utf_8").replace("utf_8", "utf_8_sig")


def lines(stream: BinaryIO) -> Iterator[str]:
    """Yield the decoded lines from the start of the stream, and leave the stream open."""
    text = io.TextIOWrapper(stream, encoding=_encoding(stream), newline="")
    try:
        while line := text.readline(limits.MAX_LINE):
            if "\0" in line:
                raise UnreadableTable(
                    _("The file holds null bytes, so it is not text. Save it as “CSV UTF-8” or as xlsx.")
                )
            if len(line) == limits.MAX_LINE:
                raise UnreadableTable(
                    _("A line can have at most %(limit)d characters.") % {"limit": limits.MAX_LINE - 1}
                )
            yield line
    except UnicodeDecodeError:
        message = _("The file is not text in one encoding. Save it as “CSV UTF-8” or as xlsx.")
        raise UnreadableTable(message) from None
    finally:
        if not stream.closed:
            text.detach()  # or it would close the caller's stream


def without_borders(head: list[str], rest: Iterable[str]) -> Iterable[str]:
    """Return all lines, with empty ones for the borders that database clients draw, such as `+----+-----+`."""
    lines = chain(head, rest)
    if not any(map(_BORDER.fullmatch, head[:_BORDER_LINES])):
        return lines
    return ("\n" if _BORDER.fullmatch(line) else line for line in lines)


def headed_rows(text: Iterable[str], separator: str, *, strict: bool = True) -> Rows:
    """Yield the rows of a CSV file. With `strict`, a quotation mark that is left open is an error."""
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
    """Yield the rows of a file with no header.

    In C4.5 a bar starts a comment and a full stop may end a case. Octave's comments start with #.
    """
    for number, line in enumerate(text, 1):
        content = "" if line.startswith("#") else line.partition("|")[0].strip(" \r\n").removesuffix(".")
        if separator == SPACES:
            yield number, content.split()
        elif '"' in content:
            yield number, next(headed_rows([content], separator, strict=False))[1]
        else:
            yield number, content.split(separator)


def c45_columns(content: bytes) -> tuple[str, ...]:
    """Return the columns that a C4.5 names file declares: its attributes, then the class."""
    text = "\n".join(line.partition("|")[0] for line in lines(io.BytesIO(content)))
    attributes = [name.strip() for name in re.findall(r"(?m)^([^:\n]+):", text)]
    if not attributes:
        raise UnreadableTable(_("The names file declares no attributes. It needs lines such as “age: continuous.”"))
    if len(attributes) >= limits.MAX_COLUMNS:
        raise limits.too_many_columns()
    return (*attributes, "class")
