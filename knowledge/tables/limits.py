"""How large a table may be. docs/case-tables.md states the same figures."""

from knowledge.errors import InputError
from knowledge.i18n import gettext as _

MIB = 2**20

MAX_BYTES = 500 * MIB
MAX_ROWS = 2_000_000
MAX_COLUMNS = 1000
MAX_LINE = MIB
MAX_MAPPING = MIB

MAX_UNPACKED = 2048 * MIB
MAX_SHARED_TEXT = 128 * MIB
"""A workbook's table of texts is held in memory."""
MAX_OTHER_PART = 16 * MIB
"""The limit for other parts that are held in memory, such as the styles and the list of sheets."""
MAX_PACKING = 100
"""How many times its own size a workbook may unpack to. Sheets of real data unpack to about ten times."""
MAX_PACKING_ODS = 300
"""The same for ods, whose XML is three times as long."""
MAX_SHEETS = 100
MAX_CELLS = 50_000_000
"""The most cells, empty ones included, in the rectangles that a workbook's sheets fill."""


class UnreadableTable(InputError):
    """The file as a whole cannot be read. A single bad cell is a `Problem` instead."""


def too_large() -> UnreadableTable:
    return UnreadableTable(_("A table can have at most %(limit)d MiB.") % {"limit": MAX_BYTES // MIB})


def too_many_rows() -> UnreadableTable:
    return UnreadableTable(_("A table can have at most %(limit)d rows. Split it into parts.") % {"limit": MAX_ROWS})


def too_many_columns() -> UnreadableTable:
    return UnreadableTable(_("A table can have at most %(limit)d columns.") % {"limit": MAX_COLUMNS})
