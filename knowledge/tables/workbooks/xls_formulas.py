"""Formulas in an xls file that were never calculated. xlrd gives their placeholders as if they were results.

The records are those of Microsoft's specification [MS-XLS].
"""

import re
import struct
from collections.abc import Iterator

from knowledge.tables.workbooks.pages import Place

_FORMULA, _BEGIN, _CALCULATION_ENGINE = 0x0006, 0x0809, 0x01C1
_WORKSHEET = b"\x10\x00"
_PLACEHOLDERS = (b"\x03\0\0\0\0\0\xff\xff", bytes(8))
"""An empty text and the number 0, which programs that cannot calculate store as each formula's result."""
_LIKE_A_PLACEHOLDER = re.compile(rb"\x06\x00.{8}(?:%b|%b)" % _PLACEHOLDERS, re.DOTALL)
"""A formula's record with a placeholder. Searching for it is much quicker than going through all records."""


def uncalculated_formulas(stream: bytes) -> dict[int, list[Place]]:
    """Return the places of such formulas, by the index of their worksheet.

    A formula may truly give 0 or an empty text. These are therefore taken for placeholders only if no formula of the
    workbook has another result, and no spreadsheet program has recorded that it calculated the workbook.
    """
    found: dict[int, list[Place]] = {}
    sheet = -1
    for kind, content in _records(stream) if _LIKE_A_PLACEHOLDER.search(stream) else ():
        if kind == _BEGIN:
            sheet += content[2:4] == _WORKSHEET
        elif kind == _CALCULATION_ENGINE or content[6:14] not in _PLACEHOLDERS:
            return {}
        else:
            found.setdefault(sheet, []).append(struct.unpack_from("<HH", content))
    return found


def _records(stream: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the type and the content of each record that matters here."""
    header, position, end = struct.Struct("<HH").unpack_from, 0, len(stream) - 4
    while position <= end:
        kind, length = header(stream, position)
        position += 4 + length
        if kind in (_FORMULA, _BEGIN, _CALCULATION_ENGINE):
            yield kind, stream[position - length : position]
