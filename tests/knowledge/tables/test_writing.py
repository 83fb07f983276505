import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from knowledge.clinical.values import read_findings
from knowledge.tables.writing import CONTENT_TYPES, csv_bytes, table_bytes, xlsx_bytes
from tests.knowledge.tables.saving import CATALOGUE, read

FORMULAS = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "a;=1", "#N/A"]


@pytest.mark.parametrize("separator", ",;\t")
def test_no_csv_cell_starts_like_a_formula_whichever_separator_is_assumed(separator):
    text = csv_bytes(["=note"], [[formula] for formula in FORMULAS]).decode("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert len(cells) > len(FORMULAS)
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_in_a_workbook_text_is_text_and_numbers_are_numbers():
    sheet = load_workbook(io.BytesIO(xlsx_bytes(["x"], [[*FORMULAS, -1.5, float("nan"), None]]))).active
    assert [(cell.value, cell.data_type) for cell in sheet[2] if cell.value] == [
        *((formula, "s") for formula in FORMULAS),
        (-1.5, "n"),
    ]


@pytest.mark.parametrize("kind", CONTENT_TYPES)
@given(ids=st.lists(st.text("=+-@'\";,\t\r\n\x07 #ä07e", max_size=6).map(str.strip), min_size=1, max_size=8))
def test_what_is_written_reads_back_exactly(kind, ids):
    typed = {"age": "1,125", "crp": "<5", "leukocytes": "250 /nl", "temperature": "100.4", "guarding": "lokal"}
    readings = read_findings(CATALOGUE, typed)
    row = [reading.canonical for reading in readings.values()]
    table = read(table_bytes(kind, ["id", *readings], [[identifier, *row] for identifier in ids]))
    assert (list(table.cases.ids), table.problems) == (ids, ())
    assert table.cases.readings(CATALOGUE, len(ids) - 1) == readings
