"""Tables as database clients, statistics packages and hospital systems write them."""

import io

import pandas as pd
import pytest

from knowledge.tables import UnreadableTable, read_table
from knowledge.tables.frames import Frame
from tests.knowledge.tables.saving import CATALOGUE, outcomes, patients, read


@pytest.mark.parametrize(
    ("header", "cell", "finding", "value"),
    [
        ("Gender", "M", "sex", "male"),
        ("Temp", "100.4", "temperature", 38),
        ("Body_Temp (F)", "100.4", "temperature", 38),
        ("WBC Count", "14.2", "leukocytes", 14.2),
        ("White blood cells (WBC) [/µl]", "14200", "leukocytes", 14.2),
        ("Serum CRP level (mg/dl)", "4.8", "crp", 48),
        ("C-Reactive Protein (CRP) mg/dL", "4.8", "crp", 48),
        ("CRP-Wert", "48", "crp", 48),
        ("Neut %", "12", "neutrophils", 12),
        ("% Neutrophils", "12", "neutrophils", 12),
        ("neutrophil_percentage", "12", "neutrophils", 12),
        ("Symptom duration (days)", "2", "pain_hours", 48),
    ],
)
def test_a_column_is_known_by_its_usual_names(header, cell, finding, value):
    assert patients(read(f"id;{header}\na;{cell}\n")) == [{finding: value}]


@pytest.mark.parametrize("header", ["T", "Urine WBC", "WBC (day 2)", "CRP (WBC)", "Vomiting count", "Max temp"])
def test_a_header_that_may_mean_something_else_stays_unknown(header):
    assert read(f"age;{header}\n23;1\n").unknown_columns == (header,)


def test_a_findings_own_name_and_a_percentage_win_over_other_columns():
    table = read("Gender,sex,WBC,ANC,Neut %\nF,male,10,8.5,80\n")
    assert patients(table) == [{"sex": "male", "leukocytes": 10, "neutrophils": 80}]
    assert table.unknown_columns == ("Gender", "ANC")
    with pytest.raises(UnreadableTable, match="A and B both stand for “leukocytes”"):
        read("WBC,LEU\n10,25\n")


@pytest.mark.parametrize("header", ["id,age,crp", "pain_hours,age,crp"])
@pytest.mark.parametrize(
    "footer",
    [
        "\n(2 rows affected)\n\nCompletion time: 2024-05-13T10:15:00.1234567+02:00",
        "(2 Zeile(n) betroffen)",
        "(2 rows)\nTime: 1.204 ms",
        "\n2 rows selected.\n\nElapsed: 00:00:00.01\nSQL> spool off",
        "2 rows in set, 1 warning (0.00 sec)",
        "  1,234 record(s) selected.",
        "Time taken: 0.1 seconds, Fetched: 2 row(s)",
        ",,\nReport generated on 13.05.2024,,\nPage 1 of 1,,",
    ],
)
def test_a_footer_is_no_patient(header, footer):
    table = read(f"{header}\n1,23,48\n2,31,NULL\n{footer}\n")
    assert (table.cases.ids, table.problems) == (("1", "2"), ())
    assert "no patients and were left out" in table.notes[-1]


def test_a_footer_moves_with_the_column_of_ids():
    assert read("age,id\n23,1\n,(1\u00a0row\u00a0affected)\n").cases.ids == ("1",)


def test_a_sentence_is_a_patient_only_among_names():
    assert read("id,age\nP1,23\nFor internal use only,\n").cases.ids == ("P1",)
    assert read("id,age\nAnna,23\nBen van Dam,\n").cases.ids == ("Anna", "Ben van Dam")


@pytest.mark.parametrize(
    "text",
    [
        " id | age | rebound \n----+-----+---------\n  1 |  23 | t\n  2 |     | f\n(2 rows)\n",
        "+----+------+---------+\n| id | age  | rebound |\n+----+------+---------+\n|  1 |   23 |       1 |\n"
        "|  2 | NULL |       0 |\n+----+------+---------+\n2 rows in set (0.00 sec)\n",
    ],
)
def test_a_clients_borders_are_passed_over(text):
    table = read(text)
    assert (patients(table), table.problems) == ([{"age": 23, "rebound": "yes"}, {"rebound": "no"}], ())


def test_an_f_beside_other_words_is_not_taken_for_false():
    with pytest.raises(UnreadableTable, match="“f” beside “j”"):
        read("rebound\nj\nn\nf\n")


@pytest.mark.parametrize(
    ("cell", "value"),
    [(cell, "yes") for cell in ("1,00", "1.000", "1. Yes", "2. Yes", "[1] Yes", "1 = ja", "1, Yes", "Yes (1)")]
    + [(cell, "no") for cell in (".00", ",00", "0. No", "1. No", "0 - No", "0 No")],
)
def test_numbers_and_labelled_values_of_statistics_packages(cell, value):
    assert patients(read(f"age;rebound\n23;{cell}\n")) == [{"age": 23, "rebound": value}]


@pytest.mark.parametrize(
    "cell",
    [".a", ".n", ".Z", "._", "NASK", "NI", "ASKU", "(null)", "[NULL]", "<NA>", "Not asked (NASK)", "99. Unknown"],
)
def test_missing_codes_mean_not_examined_in_every_kind_of_column(cell):
    table = read(f"age;rebound;crp;outcome\n23;{cell};{cell};{cell}\n")
    assert (patients(table), outcomes(table), table.problems) == ([{"age": 23}], [""], ())


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("rebound", "2,00", "“2” is ambiguous"),
        ("rebound", "0,50", "not understood"),
        ("rebound", "NP", "not understood"),
        ("rebound", "1. Maybe", "not understood"),
        ("temperature", "38 (unknown)", "not a unit"),
        ("crp", "-999", "code for “not examined”"),
    ],
)
def test_other_codes_stay_unreadable(column, cell, cause):
    [problem] = read(f"age;{column}\n23;{cell}\n").problems
    assert cause in problem.message


def test_single_precision_does_not_move_a_value_over_an_edge():
    table = read("temperature,leukocytes,age\n38.099998,7.0999999,12.68035592\n")
    assert patients(table) == [{"age": 12.68035592, "temperature": 38.1, "leukocytes": 7.1}]


def test_a_frame_from_sas_holds_its_text_as_bytes():
    assert patients(read_table(Frame(pd.DataFrame({"sex": [b"male"]})), CATALOGUE)) == [{"sex": "male"}]


REPEATS = "record_id,redcap_repeat_instrument,redcap_repeat_instance,age,crp,outcome\n"
EVENTS = "record_id,redcap_event_name,age,rebound,crp,outcome\n"


def test_redcaps_repeating_forms_are_joined_wherever_their_rows_stand():
    text = REPEATS + "101,,,23,,inflamed\n102,,,31,,other\n101,labs,1,,48,\n101,labs,2,,48.0,\n102,labs,1,,x,\n"
    table, frame = read(text), read_table(Frame(pd.read_csv(io.StringIO(text))), CATALOGUE)
    assert patients(table) == patients(frame) == [{"age": 23, "crp": 48}, {"age": 31}]
    assert (table.cases.ids, outcomes(table), table.unknown_columns) == (("101", "102"), ["inflamed", "other"], ())
    assert [(problem.row, problem.column, problem.index) for problem in table.problems] == [(6, "crp", 1)]


def test_redcaps_checkboxes_are_read_only_through_a_mapping():
    text = "age,Signs (choice=Rebound)\n23,Checked\n31,Unchecked\n"
    assert "checkboxes need a mapping" in read(text).notes[1]
    mapping = 'fields.rebound = { column = "Signs (choice=Rebound)", codes = { Checked = "yes", Unchecked = "no" } }'
    assert [patient["rebound"] for patient in patients(read(text, mapping))] == ["yes", "no"]


def test_redcaps_id_may_have_any_name_and_its_columns_their_labels():
    table = read("Screening,Repeat Instrument,Repeat Instance,MRN,Age,CRP\n1,,,A7,23,\n1,Labs,1,,,48\n")
    assert (table.cases.ids, patients(table)) == (("A7",), [{"age": 23, "crp": 48}])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (REPEATS + "1,,,23,,\n1,labs,1,,48,\n1,labs,2,,120,\n", "Rows 3 and 4 repeat a REDCap form"),
        (REPEATS + "1,,,23,,\n1,labs,1,,4,8,\n", "7 cells where 6"),
        (EVENTS + "1,admission,23,1,,\n1,day_2,,,120,\n", "several REDCap events: admission, day_2"),
    ],
)
def test_a_record_with_several_examinations_is_unreadable(text, cause):
    table = read(text)
    assert (patients(table), [cause in problem.message for problem in table.problems]) == ([{}], [True])


def test_events_give_one_examination_and_the_outcome_from_any():
    text = EVENTS + "1,enrolment,23,,,\n1,admission,,1,,\n1,follow_up,,,,perforated\n"
    assert (patients(read(text)), outcomes(read(text))) == ([{"age": 23, "rebound": "yes"}], ["perforated"])
    text += "1,labs,,,48,\n1,day_2,,0,120,\n"
    table = read(text, 'events = ["admission", "labs"]')
    assert (patients(table), outcomes(table)) == ([{"age": 23, "rebound": "yes", "crp": 48}], ["perforated"])
    with pytest.raises(UnreadableTable, match="It has: enrolment, admission"):
        read(text, 'events = ["baseline"]')


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<html xmlns:x="urn:schemas-microsoft-com:office:excel">\n<table><tr><td>age', "format HTML"),
        ("\r\n<TABLE border=1><tr><td>age".encode("utf-16"), "format HTML"),
        ('\ufeff<?xml version="1.0"?>\n<?mso-application progid="Excel.Sheet"?>\n<Workbook>', "Excel 2003 XML"),
        ('[{"age": 23, "crp": 48}]', "format JSON"),
        (b"$FL2@(#) IBM SPSS STATISTICS\0\0", "format SPSS"),
        ("id   age  sex\n---- ---- ----\n1    23   male\n", "separated by spaces"),
    ],
)
def test_another_format_is_named(content, cause):
    with pytest.raises(UnreadableTable, match=cause):
        read(content)


@pytest.mark.parametrize("header", ["ANC", "Neut #", "Absolute neutrophils"])
def test_a_column_that_is_named_as_a_count_is_never_a_percentage(header):
    table = read(f"WBC,{header}\n10,8\n10000,8000\n,40\n1,80\n10,0.05\n")
    assert [patient.get("neutrophils") for patient in patients(table)] == [80, 80, None, None, None]
    assert [problem.row for problem in table.problems] == [4, 5, 6]


def test_instances_of_a_repeating_form_do_not_fill_each_others_gaps():
    header = "record_id,redcap_repeat_instrument,redcap_repeat_instance,wbc,crp\n"
    table = read(header + "1,labs,1,9,\n1,labs,2,,200\n2,count,1,9,\n2,chemistry,1,,3\n3,labs,1,9,3\n3,labs,2,9,\n")
    assert patients(table) == [{}, {"leukocytes": 9, "crp": 3}, {"leukocytes": 9, "crp": 3}]
    assert "Rows 2, 3 repeat the REDCap form “labs”" in table.problems[0].message
