"""Files that are taken for tables but cannot be read, such as a web page that an export named `.xls`."""

import re

from knowledge.i18n import gettext as _
from knowledge.tables.limits import UnreadableTable

START_BYTES = 2048
"""How much of a file is needed to tell its format."""

_FIRST_BYTES = {
    "Excel 2003 XML": rb"<.*<(\w+:)?Workbook\b",
    "MHTML": rb"MIME-Version:",
    "HTML": rb"(<[?!][^>]*>\s*){0,9}<(!doctype html|html|head|meta|style|body|div|table)\b",
    "XML": rb"<\?xml\b",
    "JSON": rb'(\[\s*)?\{\s*"[^"]*"\s*:',
    "PDF": rb"%PDF-",
    "RTF": rb"\{\\rtf",
    "SYLK": rb"ID;P(WXL|SCALC)",
    "SPSS (.sav)": rb"\$FL[23]",
    "Stata (.dta)": rb"<stata_dta>",
    "SAS (.sas7bdat, .xpt)": rb"\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "Parquet": rb"PAR1\x15",
    "SQLite": rb"SQLite format 3",
    "gzip": rb"\x1f\x8b",
}
"""By format, a pattern for the start of its files. The first match wins, so plain XML follows its special kinds."""
_BYTE_ORDER_MARKS_AND_SPACES = b"\xef\xbb\xbf\xff\xfe \t\r\n"


def refuse_other_format(start: bytes) -> None:
    """Raise an error that names the file's format, if its first bytes are those of a format that is not read."""
    # Without its null bytes, markup in UTF-16 looks as it does in UTF-8.
    start = start.replace(b"\0", b"").lstrip(_BYTE_ORDER_MARKS_AND_SPACES)
    for name, pattern in _FIRST_BYTES.items():
        if re.match(pattern, start, re.IGNORECASE | re.DOTALL):
            raise other_format(name)


def other_format(name: str) -> UnreadableTable:
    message = _(
        "Whatever its name, the file is in the format %(format)s, which is not read. "
        "Open it, and save the table as xlsx or as “CSV UTF-8”."
    )
    return UnreadableTable(message % {"format": name})
