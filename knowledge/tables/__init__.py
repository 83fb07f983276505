"""Tables of patients as people save them: CSV, TSV, workbooks, C4.5 and Octave text.

A table is read in these steps.

- `sheet` finds the table in the file, and gives its rows as text. `delimited`, `workbooks` and `frames` know the
  formats.
- `structure` finds the headers, and tells the patients from titles, summaries and footers.
- `plan` decides which columns give which *field*: a finding, the outcome or the id. It goes by the user's `mapping`,
  and else by the `headers`. A field's columns, with their unit and codes, are its *feed*.
- `redcap` joins the several rows that REDCap exports for one patient.
- `fields` turns those columns' cells into values by the field's `vocabulary`, and `cross_checks` compares the values
  of a row.
- `suspect_cells` looks at whole columns for codes and units that would be misread in silence. `statements`
  finds what headers and footnotes say about them.

A cell or row that cannot be read is a *problem*, and the other rows are still read. A column that may be misread as a
whole is a *doubt*, which stops the reading.

`reader` runs the steps, and `reading` opens a source for it.
"""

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
