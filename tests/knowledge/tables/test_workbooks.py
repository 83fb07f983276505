import datetime

import pytest

from knowledge.tables import UnreadableTable
from tests.knowledge.tables.saving import patients, read, rewritten, workbook

SHEET = "xl/worksheets/sheet1.xml"


def formatted(header, value, number_format):
    def edit(book):
        book["Cases"]["B2"].number_format = number_format

    return read(workbook(edit, Cases=[["age", header], [23, value]]))


@pytest.mark.parametrize(
    ("finding", "value", "number_format", "expected"),
    [
        ("neutrophils", 0.82, "0%", 82),
        ("neutrophils", 82, '0"%"', 82),
        ("neutrophils", 82, r"0\ \%", 82),
        ("crp", 5, '0.0 "mg/dl"', 50),
        ("crp", 5, 'General" mg/dl"', 50),
        ("crp", 5, '_(* #,##0.00_);_(* \\(#,##0.00\\);_(* "-"??_);_(@_)', 5),
        ("leukocytes", 13000, "#,##0", 13),
        ("pain_hours", 1.125, "General", 1.125),
        ("pain_hours", datetime.timedelta(hours=36, minutes=30), "[h]:mm", 36.5),
        ("rebound", True, "General", "yes"),
        ("rebound", False, "General", "no"),
        ("rebound", 0, "0.00", "no"),
        ("temperature", "38,5", "@", 38.5),
    ],
)
def test_a_cell_means_what_the_spreadsheet_shows(finding, value, number_format, expected):
    table = formatted(finding, value, number_format)
    assert (table.problems, patients(table)[0][finding]) == ((), expected)


@pytest.mark.parametrize(
    ("value", "number_format", "cause"),
    [
        (datetime.date(2024, 5, 13), "d-mmm", "date or time 2024-05-13"),
        (0.5, "0%", "not a unit"),
        ("#DIV/0!", "General", "not a number"),
        ("=6+7", "General", "no stored result"),
    ],
)
def test_a_cell_without_a_usable_value_is_a_problem(value, number_format, cause):
    [problem] = formatted("leukocytes", value, number_format).problems
    assert (problem.row, problem.column) == (2, "leukocytes")
    assert cause in problem.message


def with_result(cell, *, calculated=True):
    content = workbook(Cases=[["age", "crp"], [23, "=1"]])
    content = rewritten(
        content, SHEET, lambda xml: xml[: xml.index(b'<c r="B2"')] + cell + xml[xml.rindex(b"</row>") :]
    )
    if calculated:
        content = rewritten(content, "xl/workbook.xml", lambda xml: xml.replace(b'fullCalcOnLoad="1"', b""))
    return read(content)


def test_a_formula_gives_its_stored_result():
    assert patients(with_result(b'<c r="B2"><f>1-1</f><v>0</v></c>')) == [{"age": 23, "crp": 0}]
    empty = with_result(b'<c r="B2" t="str"><f>""</f><v></v></c>')
    assert (empty.problems, patients(empty)) == ((), [{"age": 23}])


def test_the_zero_that_stands_in_for_a_result_is_no_measurement():
    [problem] = with_result(b'<c r="B2"><f>6+7</f><v>0</v></c>', calculated=False).problems
    assert "no stored result" in problem.message


def test_ids_keep_their_leading_zeros_and_dates():
    def edit(book):
        book["Cases"]["A2"].number_format = "0000"

    table = read(workbook(edit, Cases=[["id", "age"], [7, 1], [datetime.date(2024, 1, 2), 2], ["'=x", 3]]))
    assert table.cases.ids == ("0007", "2024-01-02", "'=x")


def test_the_sheet_with_cases_is_found_below_its_title_and_the_others_are_named():
    notes = [["Column", "Meaning"], ["age", "years"], ["sex", "m or f"]]
    table = read(workbook(Notes=notes, Data=[["Ward 3"], [], [None, "age", "sex"], [None, 23, "m"]]))
    assert patients(table) == [{"age": 23, "sex": "male"}]
    assert any("Notes" in note for note in table.notes)


@pytest.mark.parametrize(
    "book",
    [
        [["rebound", 0, "yes"], [None, 1, "no"]],
        [["rebound", 0, "yes", 1, "no"]],
        [[1, "no"]],
        [["crp", 12, "not done"]],
        [["rebound", "yes", 0], [None, "no", 1]],
    ],
)
def test_a_code_book_that_changes_a_value_stops_the_reading(book):
    cases = [["age", "rebound", "crp"], [23, 1, 12]]
    with pytest.raises(UnreadableTable, match="of the sheet “Codes” says"):
        read(workbook(Cases=cases, Codes=book))
    harmless = [["rebound", 1, "yes"], ["smoker", 0, "yes"], [None, 1, "no"], [1, "Miller"]]
    assert patients(read(workbook(Cases=cases, Codes=harmless))) == [{"age": 23, "rebound": "yes", "crp": 12}]


def test_two_sheets_of_cases_need_a_choice():
    content = workbook(May=[["age", "sex"], [5, "m"]], June=[["age", "sex"], [6, "f"]])
    with pytest.raises(UnreadableTable, match="May, June"):
        read(content)
    assert patients(read(content, 'sheet = "june"')) == [{"age": 6, "sex": "female"}]
    with pytest.raises(UnreadableTable, match="no sheet “July”"):
        read(content, 'sheet = "July"')


def test_the_only_sheet_with_cases_stands_in_for_the_one_that_a_mapping_names():
    table = read(workbook(Notes=[["Ward 3"]], June=[["age", "sex"], [6, "f"]]), 'sheet = "May"')
    assert patients(table) == [{"age": 6, "sex": "female"}]
    assert table.notes == ("There is no sheet “May”, so the only one with cases was read: “June”.",)


def test_a_wrongly_stated_size_cuts_no_rows_off():
    content = rewritten(workbook(Cases=[["age"], [1], [2]]), SHEET, lambda xml: xml.replace(b"A1:A3", b"A1:A2"))
    assert len(read(content).cases) == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda xml: xml + b" " * 2**25, "unpacks to 32 MiB"),
        (lambda xml: xml[:-60], "damaged"),
        (lambda xml: b'<!DOCTYPE x [<!ENTITY a "b">]>' + xml, "damaged"),
    ],
)
def test_a_bloated_or_broken_workbook_is_refused(change, cause):
    with pytest.raises(UnreadableTable, match=cause):
        read(rewritten(workbook(Cases=[["age"], [1]]), SHEET, change))
