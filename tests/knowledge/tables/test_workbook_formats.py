"""One sheet, saved as xlsx, xls and ods."""

import datetime
import io
import zipfile

import pytest
import xlwt
from openpyxl.comments import Comment

from knowledge.tables import UnreadableTable, limits
from tests.knowledge.tables.saving import patients, read, rewritten, workbook

ROWS = [
    ["id", "Alter", "Schwanger", "Labor", None, "Schmerz", None],
    [None, None, None, "Neutrophile", "CRP", "rechts unten", "links unten"],
    [7, 28, "ja", 0.82, 12, True, False],
    [8, 31, None, None, datetime.date(2024, 5, 13), "nein", None],
]
MERGES = [(0, 1, 0, 0), (0, 1, 1, 1), (0, 1, 2, 2), (0, 0, 3, 4), (0, 0, 5, 6), (2, 3, 2, 2), (3, 3, 5, 6)]
"""The first and last row, and the first and last column."""
FORMATS = {(2, 0): "000", (2, 3): "0%", (2, 4): '0.0 "mg/dl"', (3, 4): "YYYY-MM-DD"}
SHOWN = {(2, 0): "007", (2, 3): "82%", (2, 4): "12,0 mg/dl"}


def as_xlsx():
    def edit(book):
        sheet = book["Cases"]
        for top, bottom, left, right in MERGES:
            sheet.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
        for (row, column), code in FORMATS.items():
            sheet.cell(row + 1, column + 1).number_format = code
        book["Old"].sheet_state = "hidden"

    return workbook(edit, Cases=ROWS, Old=ROWS)


def as_terse_xlsx():
    """Cells need not state their place, nor put it first."""
    return rewritten(
        as_xlsx(), "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b'<c r="D3"', b"<c").replace(b"<c r", b"<c  r")
    )


def as_xls():
    book, content = xlwt.Workbook(), io.BytesIO()
    for name in ("Cases", "Old"):
        sheet = book.add_sheet(name)
        sheet.visibility = int(name == "Old")
        for row, values in enumerate(ROWS):
            for column, value in enumerate(values):
                if value is not None:
                    sheet.write(row, column, value, xlwt.easyxf(num_format_str=FORMATS.get((row, column), "General")))
        for merge in MERGES:
            sheet.merge(*merge)
    book.save(content)
    return content.getvalue()


def ods_cell(place, value):
    spans = "".join(
        f' table:number-rows-spanned="{bottom - top + 1}" table:number-columns-spanned="{right - left + 1}"'
        for top, bottom, left, right in MERGES
        if (top, left) == place
    )
    if value is None:
        return "<table:table-cell/>"
    kind, key = {str: ("string", "string-value"), bool: ("boolean", "boolean-value")}.get(
        type(value), ("float", "value")
    )
    kind, key = ("date", "date-value") if isinstance(value, datetime.date) else (kind, key)
    kind = "percentage" if FORMATS.get(place) == "0%" else kind
    attributes = f'office:value-type="{kind}" office:{key}="{str(value).lower()}"{spans}'
    return f"<table:table-cell {attributes}><text:p>{SHOWN.get(place, value)}</text:p></table:table-cell>"


def as_ods(last='<table:table-cell table:number-columns-repeated="16384"/>', manifest=""):
    rows = ("".join(ods_cell((row, column), v) for column, v in enumerate(values)) for row, values in enumerate(ROWS))
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    body += f'<table:table-row table:number-rows-repeated="1048000">{last}</table:table-row>'
    styles = '<style:style style:name="hidden"><style:table-properties table:display="false"/></style:style>'
    sheets = f'<table:table table:name="Cases">{body}</table:table>'
    sheets += f'<table:table table:name="Old" table:style-name="hidden">{body}</table:table>'
    return ods_file(styles, sheets, manifest)


def ods_file(styles, sheets, manifest=""):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("datastyle", "office", "style", "table", "text")
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", f"<manifest>{manifest}</manifest>")
        package.writestr(
            "content.xml",
            f"<office:document-content {names}><office:automatic-styles>{styles}</office:automatic-styles>"
            f"<office:body><office:spreadsheet>{sheets}</office:spreadsheet></office:body></office:document-content>",
        )
    return content.getvalue()


def test_its_style_tells_a_duration_from_a_time_of_day_in_ods():
    styles = (
        '<datastyle:time-style style:name="N1" datastyle:truncate-on-overflow="false"/>'
        '<datastyle:time-style style:name="N2"/><style:style style:name="span" style:data-style-name="N1"/>'
        '<style:style style:name="clock" style:data-style-name="N2"/>'
    )
    cells = ["<table:table-cell><text:p>pain_hours</text:p></table:table-cell>"] + [
        f'<table:table-cell office:value-type="time" office:time-value="{time}" {style}><text:p>06:30</text:p>'
        "</table:table-cell>"
        for time, style in (("PT06H30M00S", ""), ("P1DT6H30M", ""), ("PT06H30M00S", 'table:style-name="clock"'))
    ]
    body = '<table:table-column table:default-cell-style-name="span"/>'
    body += "".join(f"<table:table-row>{cell}</table:table-row>" for cell in cells)
    table = read(ods_file(styles, f"<table:table>{body}</table:table>"))
    assert patients(table) == [{"pain_hours": 6.5}, {"pain_hours": 30.5}, {}]
    assert [(p.row, "date or time 06:30" in p.message) for p in table.problems] == [(4, True)]


@pytest.mark.parametrize("saved", [as_xlsx, as_terse_xlsx, as_xls, as_ods])
def test_merged_cells_and_formats_mean_the_same_in_every_kind_of_workbook(saved):
    table = read(saved())
    assert (table.cases.ids, table.unknown_columns) == (("007", "8"), ())
    assert patients(table) == [
        {"age": 28, "pregnant": "yes", "pain_rlq": "yes", "pain_llq": "no", "neutrophils": 82, "crp": 120},
        {"age": 31, "pregnant": "yes", "pain_rlq": "no", "pain_llq": "no"},
    ]
    assert [(p.row, p.column, "date or time 2024-05-13" in p.message) for p in table.problems] == [(4, "CRP", True)]


@pytest.mark.parametrize("saved", [as_xlsx, as_xls, as_ods])
def test_every_kind_of_workbook_has_the_same_limits(saved, monkeypatch):
    content = saved()
    with pytest.raises(UnreadableTable, match="damaged"):
        read(content[: len(content) // 2])
    for limit, value, cause in (
        ("MAX_CELLS", 27, "27 cells"),
        ("MAX_COLUMNS", 6, "6 columns"),
        ("MAX_SHEETS", 1, "1 sheets"),
    ):
        with monkeypatch.context() as patch:
            patch.setattr(limits, limit, value)
            with pytest.raises(UnreadableTable, match=cause):
                read(content)


def test_a_cell_far_from_the_table_is_refused_before_it_fills_the_memory():
    def with_cell(xml):
        added = b'<row r="1000000">%s</row></sheetData>' % xml
        return rewritten(
            workbook(A=[["age"], [1]]), "xl/worksheets/sheet1.xml", lambda x: x.replace(b"</sheetData>", added)
        )

    assert len(read(with_cell(b'<c r="XFD1000000" s="0"/>')).cases) == 1
    repeated = '<table:table-cell table:number-columns-repeated="900"><text:p>x</text:p></table:table-cell>'
    for content in (with_cell(b'<c r="ZZ1000000"><v>1</v></c>'), as_ods(repeated)):
        with pytest.raises(UnreadableTable, match="50000000 cells"):
            read(content)


def test_a_password_is_named():
    with pytest.raises(UnreadableTable, match="password"):
        read(as_ods(manifest="<file-entry><encryption-data/></file-entry>"))


def test_a_comment_or_another_sheet_that_gives_a_unit_stops_the_reading():
    def edit(book):
        book["Cases"]["B1"].comment = Comment("in mg/dl", "lab")

    cases = [["age", "crp"], [23, 12]]
    with pytest.raises(UnreadableTable, match="Row 1 says “in mg/dl”"):
        read(workbook(edit, Cases=cases))
    with pytest.raises(UnreadableTable, match="Row 2 of the sheet “Key”"):
        read(workbook(Cases=cases, Key=[["Kreatinin", "mg/dl"], ["CRP", "mg/dl"]]))
    assert patients(read(workbook(Cases=cases, Key=[["Kreatinin", "mg/dl"]]))) == [{"age": 23, "crp": 12}]


def test_a_title_merged_across_the_table_is_neither_header_nor_patient():
    def edit(book):
        book["Cases"].merge_cells("A1:C1")
        book["Cases"].merge_cells("A4:C4")

    table = read(workbook(edit, Cases=[["Ward 3"], ["id", "age", "crp"], ["a", 1, 2], ["May"], ["b", 3, 4]]))
    assert (table.cases.ids, table.problems, "4 (“May”)" in table.notes[-1]) == (("a", "b"), (), True)
