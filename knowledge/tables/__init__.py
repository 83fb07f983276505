"""Tables of patients as people save them: CSV, TSV, workbooks, C4.5 and Octave text."""

from knowledge.tables.fingerprint import fingerprint
from knowledge.tables.limits import UnreadableTable
from knowledge.tables.mapping import ColumnMapping, Field, load_mapping, parse_mapping
from knowledge.tables.reader import TableReader
from knowledge.tables.reading import open_document, open_table, read_table
from knowledge.tables.results import Chunk, Problem, Table

__all__ = [
    "Chunk",
    "ColumnMapping",
    "Field",
    "Problem",
    "Table",
    "TableReader",
    "UnreadableTable",
    "fingerprint",
    "load_mapping",
    "open_document",
    "open_table",
    "parse_mapping",
    "read_table",
]
