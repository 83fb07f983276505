"""Workbooks in each format, as sheets of the text that their author saw."""

from collections.abc import Mapping
from typing import BinaryIO

from knowledge.tables.workbooks.pages import Page, damage_reported

_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(start: bytes) -> bool:
    return start[:4] in (_ZIP, _COMPOUND_FILE)


def read_workbook(stream: BinaryIO) -> Mapping[str, Page]:
    """Return the visible sheets, by name. Each reader is imported only for a file of its format."""
    stream.seek(0)
    with damage_reported():
        if stream.read(4) == _COMPOUND_FILE:
            from knowledge.tables.workbooks.xls import read_xls

            return read_xls(stream)
        from knowledge.tables.workbooks.package import Package

        package = Package(stream)
        if package.is_ods:
            from knowledge.tables.workbooks.ods import read_ods

            return read_ods(package)
        from knowledge.tables.workbooks.xlsx import read_xlsx

        return read_xlsx(stream, package)
