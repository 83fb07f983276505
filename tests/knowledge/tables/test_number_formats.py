"""A workbook's cell is read as it is shown, and a formula only if it was calculated."""

import io

import pytest
import xlwt

from knowledge.tables.workbooks.number_formats import parse_number_format
from tests.knowledge.tables.saving import CATALOGUE, read, workbook
from tests.knowledge.tables.test_workbook_formats import ods_file

SHOWN = [
    ("crp", 5, '"<"0', "<5"),
    ("crp", 5, "\\<0.0", "<5.0"),
    ("crp", 0.5, '"< "0.0" mg/dl"', "< 0.5 mg/dl"),
    ("crp", 300, '[Red][>=300]">"0;0.0', ">300"),
    ("crp", 48, '[Red][>=300]">"0;0.0', "48.0"),
    ("crp", -5, '0;"<"0', "<5"),
    ("crp", 0, '0;-0;"n.d."', "n.d."),
    ("crp", 48, '_-* #,##0.00_-;\\-* #,##0.00_-;_-* "-"??_-;_-@_-', "48.00"),
    ("leukocytes", 14200, '0.0,"k"', "14.2k"),
    ("temperature", 382, '00"."0', "38.2"),
    ("neutrophils", 82, '0"%"', "82%"),
    ("rebound", 1, '[=1]"no";[=2]"yes";General', "no"),
    ("rebound", 0, '"ja";;"nein"', "nein"),
    ("id", 7, '"P-"000', "P-007"),
]


def as_xlsx(column, number, code, _shown):
    def edit(book):
        book["Cases"]["B2"].number_format = code

    return workbook(edit, Cases=[["age", column], [23, number]])


def as_xls(column, number, code="General", _shown="", age=23):
    book, content = xlwt.Workbook(), io.BytesIO()
    book.add_sheet("Notes")
    sheet = book.add_sheet("Cases")
    for place, value in {(0, 0): "age", (0, 1): column, (1, 0): age}.items():
        sheet.write(*place, value)
    sheet.write(1, 1, number, xlwt.easyxf(num_format_str=code))
    book.save(content)
    return content.getvalue()


def as_ods(column, number, _code, shown):
    def cell(text, attributes=""):
        return f"<table:table-cell {attributes}><text:p>{text.replace('<', '&lt;')}</text:p></table:table-cell>"

    rows = [cell("age") + cell(column), cell("23") + cell(shown, f'office:value-type="float" office:value="{number}"')]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    return ods_file("", f"<table:table>{body}</table:table>")


@pytest.mark.parametrize("saved", [as_xlsx, as_xls, as_ods])
def test_a_formatted_number_is_read_as_the_text_that_it_shows(saved):
    for column, number, code, shown in SHOWN:
        table, typed = read(saved(column, number, code, shown)), read(f"age;{column}\n23;{shown}\n")
        assert (table.problems, typed.problems, table.cases.ids) == ((), (), typed.cases.ids), code
        assert table.cases.readings(CATALOGUE, 0) == typed.cases.readings(CATALOGUE, 0), code


@pytest.mark.parametrize("saved", [as_xlsx, as_xls, as_ods])
def test_a_format_neither_rounds_a_number_nor_drops_its_sign_nor_hides_it_in_silence(saved):
    assert read(saved("crp", 4.6, "0", "5")).cases.values["crp"].tolist() == [4.6]
    assert "“-5 mg/l” is out of range" in read(saved("crp", -5, '0;(0)" mg/l"', "(5) mg/l")).problems[0].message
    assert "format hides" in read(saved("crp", 0, "0;-0;;@", "")).problems[0].message


def test_a_format_that_changes_only_the_look_is_not_applied():
    codes = ("", "General", "G/標準", "@", "0.00E+00", "# ?/?", "[$-409]0.0", "#,##0.00_);[Red](#,##0.00)")
    assert [code for code in codes if parse_number_format(code)] == []


def test_an_xls_formula_gives_an_empty_text_only_in_a_workbook_that_was_calculated():
    [problem] = read(as_xls("crp", xlwt.Formula("6*8"))).problems
    assert (problem.row, problem.column, "no stored result" in problem.message) == (2, "crp", True)
    content = as_xls("crp", xlwt.Formula('""'), age=xlwt.Formula("20+3"))
    twenty_three = bytes.fromhex("0000000000003740")
    table = read(content.replace(b"\x03\0\0\0\0\0\xff\xff", twenty_three, 1))
    assert (table.problems, list(table.cases.readings(CATALOGUE, 0))) == ((), ["age"])
