"""The zip file of an xlsx or ods workbook. Its sizes are checked before anything is unpacked."""

import re
import zipfile
from typing import IO, BinaryIO
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from knowledge.i18n import gettext as _
from knowledge.tables import limits
from knowledge.tables.limits import MIB, UnreadableTable
from knowledge.tables.workbooks.other_formats import other_format
from knowledge.tables.workbooks.pages import check_sheets, damaged

ODS_CONTENT = "content.xml"
_OTHER_FORMATS = {"xl/workbook.bin": "Excel (.xlsb)", "word/document.xml": "Word (.docx)"}
_ROOT_FIRST = re.compile(rb"(\xef\xbb\xbf)?(\s|<\?[^>]*\?>|<!--[^>]*-->)*<[A-Za-z]")


class Package:
    def __init__(self, stream: BinaryIO) -> None:
        self._zip = zipfile.ZipFile(stream)
        self.parts = frozenset(self._zip.namelist())
        self.is_ods = "mimetype" in self.parts and ODS_CONTENT in self.parts
        if not self.is_ods and "[Content_Types].xml" not in self.parts:
            raise UnreadableTable(_("The file is a zip file, but no workbook. Unpack it, or save the table as CSV."))
        for part in self.parts & _OTHER_FORMATS.keys():
            raise other_format(_OTHER_FORMATS[part])
        self._check_sizes()

    def tree(self, part: str) -> Element:
        root: Element = fromstring(self._zip.read(part), forbid_dtd=True)
        return root

    def open(self, part: str) -> IO[bytes]:
        """Open an XML part, provided that it has no document type. Without entities, the standard parser is safe."""
        with self._zip.open(part) as content:
            if not _ROOT_FIRST.match(content.read(4096)):
                raise damaged()
        return self._zip.open(part)

    def _check_sizes(self) -> None:
        """Refuse a workbook that unpacks to too much. zipfile never unpacks more than a part declares."""
        parts = self._zip.infolist()
        check_sheets(sum(_is_sheet(part.filename) for part in parts))
        unpacked = sum(part.file_size for part in parts)
        packing = limits.MAX_PACKING_ODS if self.is_ods else limits.MAX_PACKING
        allowed = min(limits.MAX_UNPACKED, MIB + packing * sum(part.compress_size for part in parts))
        if unpacked > allowed or any(part.file_size > _limit_of(part.filename) for part in parts):
            raise UnreadableTable(
                _("The workbook unpacks to %(size)d MiB, which is more than can be read. Save the sheet as CSV.")
                % {"size": unpacked // MIB}
            )

    def verify(self, part: str) -> None:
        """Check that a part is no larger than it declares. calamine will unpack it, and may not stop at that size."""
        with self.open(part) as content:
            while content.read(MIB):
                pass


def _is_sheet(part: str) -> bool:
    return "worksheets/" in part and part.endswith(".xml")


def _limit_of(part: str) -> int:
    if part.endswith("sharedStrings.xml"):
        return limits.MAX_SHARED_TEXT
    never_read = any(word in part for word in ("media/", "calcChain", "pivotCache", "embeddings/", "Pictures/"))
    return limits.MAX_UNPACKED if _is_sheet(part) or part == ODS_CONTENT or never_read else limits.MAX_OTHER_PART
