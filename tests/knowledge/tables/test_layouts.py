"""Tables as hospitals lay them out. Each is read as a person would read it, or stops with its place and cause."""

import pytest

from knowledge.tables import UnreadableTable, reader
from tests.knowledge.tables.saving import outcomes, patients, read

ONE = "id;Alter;Loslassschmerz;CRP\na;23;{};{}\n"
MEANT = [{"age": 23, "rebound": "no", "crp": 120}]
HEADER = "id;Alter;Loslassschmerz;CRP\n"
STATED = {
    "below": HEADER + ";Jahre;1=nein 2=ja;mg/dl\na;23;1;12\n",
    "above": ";Jahre;1=nein 2=ja;mg/dl\n" + HEADER + "a;23;1;12\n",
    "above, apart": "Einheit;;;mg/dl\nStation 3\n\n" + HEADER + "a;23;nein;12\n",
    "in two rows": HEADER + "Einheit;J;-;[mg/dl]\nKodierung;;1 = nein, 2 = ja, 9 = k.A.;\na;23;1;12\n",
    "code last": HEADER + ";;nein=1 ja=2;mg/dl (<0,5)\na;23;1;12\n",
    "code in brackets": HEADER + ";;nein (1), ja (2);in mg/dl\na;23;1;12\n",
    "no signs, code last": ";;nein 1, ja 2;mg/dl\n" + HEADER + "a;23;1;12\n",
    "no signs": HEADER + ";;1 nein / 2 ja;mg/dl\na;23;1;12\n",
    "in the header": "id;Alter;Loslassschmerz (1=nein, 2=ja, 9=nicht erhoben);CRP (mg/dl, 999=fehlt)\na;23;1;12\n",
    "in a group's label": ";;;Labor (mg/dl)\n" + HEADER + "a;23;nein;12\n",
    "in a column": "id;Alter;Loslassschmerz;CRP;Einheit\na;23;nein;12;mg/dl\n",
    "in a named column": "id;CRP_unit;Alter;Loslassschmerz;CRP\na;mg/dl;23;nein;12\n",
    "header of two rows": "id;Alter;Befund;Labor\n;;Loslassschmerz;CRP\n;;;mg/dl\na;23;nein;12\n",
    "lower row has more": "id;Befund;Labor;\n;Loslassschmerz;CRP (mg/dl);Alter\na;nein;12;23\n",
    "two languages": "id;age;rebound;crp\n" + HEADER + "a;23;nein;120\n",
    "dashes": HEADER + ";-;;-\na;23;nein;120\n",
    "a ruling": HEADER + "--;---;---;---\na;23;nein;120\n",
    "numbered columns": HEADER + "1;2;3;4\na;23;nein;120\n",
    "harmless title": "Patients of the last 6 months (n=40), CRP in mg/l\n" + ONE.format("nein", 120),
    "harmless footnote": ONE.format(0, 120) + "\n0=nein 1=ja\n",
}


@pytest.mark.parametrize("way", STATED)
def test_units_and_codes_apply_wherever_the_header_has_them(way):
    table = read(STATED[way])
    assert (patients(table), table.cases.ids, table.problems, table.unknown_columns) == (MEANT, ("a",), (), ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + ";;;nmol/l\na;23;ja;12\n", "Row 2, column “CRP”: “nmol/l” is not a unit"),
        (";;;nmol/l\n" + ONE.format("ja", 12), "Row 1, column “CRP”: “nmol/l” is not a unit"),
        (HEADER + ";Jahre;links;\na;23;ja;12\n", "Row 2, column “Loslassschmerz”: “links” is neither"),
        (HEADER + ";;1/2;\na;23;1;12\n", "“1/2” is neither"),
        (";;;mg/10 ml\n" + ONE.format("ja", 12), "“mg/10 ml” is not a unit"),
        (HEADER + ";;;Tag 2\na;23;ja;12\n", "“Tag 2” is neither"),
        ("Alter in Monaten\n" + ONE.format("ja", 12), "Row 1 says .* column “Alter”"),
        ("id;Schmerzdauer\na;2\nSchmerzdauer in Tagen\n", "Row 3 says"),
        ("id;CRP (mg/l)\na;2\nab 2024 CRP in mg/dl\nb;3\n", "Row 3 says"),
        (ONE.format("ja", 12) + "1) CRP in nmol/l\n", "Row 3 says"),
        (ONE.format(1, 12) + "1 nein, 2 ja\n", "Row 3 says"),
        ("Temperatur axillär gemessen\nid;Temperatur\na;37\n", "Row 1 says"),
        ("age;crp (mg/l)\n;mg/dl\n23;12\n", "Row 2.*contradicts"),
        ("Laborwerte in mg/dl\n" + ONE.format("ja", 12), "Row 1 says .* column “CRP”"),
        (ONE.format("ja", 12) + "* CRP in mg/dL\n", "Row 3 says .* column “CRP”"),
        (ONE.format("ja", 12) + "# Alter in Monaten\n", "Row 3 says .* column “Alter”"),
        ("Kodierung: 1=nein, 0=ja\n" + ONE.format(1, 12), "Row 1 says .* column “Loslassschmerz”"),
        (ONE.format(1, 12) + "Legende;1=unauffällig\n", "Row 3 says .* column “Loslassschmerz”"),
        (ONE.format("ja", 0) + "0 = nicht gemessen\n", "Row 3 says .* column “CRP”"),
        ("age;crp;Bemerkung\n23;12;CRP in mg/dl\n", "Row 2 says"),
        ("age;crp;Dim\n23;12;mg/dl\n", "Row 2 says"),
        (ONE.format("ja", 12) + ";;;mg/dl\nb;30;ja;2\n", "Row 3 gives units or codes among the patients"),
        ("age;crp;unit\n23;12;mg/dl\n30;4;\n", "Row 3 gives no unit for column “crp”"),
        ("id;rebound;Legende\na;1;1 = nein\nb;1;2 = ja\n", "Row 2 says .* column “rebound”"),
        (ONE.format("ja", 12) + "CRP in Milligramm pro Deziliter\n", "Row 3 says"),
        (ONE.format(1, 12) + ";;;\n0;ja;;\n1;nein;;\n", "Row 5 says “1=nein”"),
        ("id;rebound;;;\na;1;;1;nein\nb;1;;2;ja\n", "Row 2 says “1=nein”.* column “rebound”"),
        ("id;rebound;Bedeutung;Code\na;0;ja;0\nb;1;nein;1\nc;1;;\n", "Row 2 says “0=ja”"),
        ("id;CRP*\na;12\n*mg/dl\n", "Row 3 says .* column “CRP"),
        (";;;x10\n" + ONE.format("ja", 12), "“x10” is neither"),
        ("id;leukocytes;crp\n1;13;80\n\nPat;C;L\n2;80;13\n", "Row 4 looks like a further header"),
        ("z;30;ja;5\n" + ONE.format("ja", 12), "Row 1 holds values"),
        (ONE.format(1, 5) + "b;30;2;5\n", "“Loslassschmerz” is coded 1 and 2, so the 1 in row 2"),
        ("pregnant;rebound (1=nein 2=ja)\n1;2\n", "may not in column “pregnant”, row 2"),
        ("age;crp (mg/dl)\n23;12\nage;CRP\n30;5\n", "Row 3: “CRP” states no unit"),
    ],
)
def test_what_bears_on_a_value_and_cannot_be_used_stops_the_reading(text, cause):
    with pytest.raises(UnreadableTable, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("legend", "cell", "cause"), [("1=nein 2=ja", "0", "not among the codes"), ("1=o.B. 2=path", "1", "not understood")]
)
def test_a_code_never_falls_back_to_its_usual_meaning(legend, cell, cause):
    table = read(f"age;rebound\n;{legend}\n23;{cell}\n")
    assert (patients(table), cause in table.problems[0].message) == ([{"age": 23}], True)


def test_a_mapped_column_keeps_what_its_header_states_unless_the_mapping_decides():
    text = "C-reakt. Protein (mg/dl);Losl (1=nein 2=ja);Temp axillär\n12;1;37\n"
    fields = 'fields.rebound.column = "Losl (1=nein 2=ja)"\nfields.temperature.column = "Temp axillär"\nfields.crp = '
    expected = {"rebound": "no", "temperature": 37, "thermometer": "axillary", "crp": 120}
    for own, crp in (("", 120), (", factor = 10", 120), (', unit = "mg/l"', 12)):
        assert patients(read(text, f'{fields}{{ column = "C-reakt. Protein (mg/dl)"{own} }}')) == [
            expected | {"crp": crp}
        ]
    with pytest.raises(UnreadableTable, match=r"Row 2.*contradicts"):
        read("age;P\n;mg/dl\n23;12\n", 'fields.crp = { column = "P", unit = "mg/l" }')
    with pytest.raises(UnreadableTable, match="coded 1 and 2"):
        read("L\n1\n2\n", 'fields.rebound = { column = "L", codes = { 2 = "yes" } }')


FIRST = "id;Alter;Leukozyten;CRP\na;23;13;80\n"
BLOCKS = {
    "swapped": FIRST + "\nid;Alter;CRP;Leukozyten\nb;23;80;13\n",
    "no gap": FIRST + "id;Alter;CRP;Leukozyten\nb;23;80;13\n",
    "titled": FIRST + ";;;\n2024;;;\nid;Alter;CRP;Leukozyten\nb;23;80;13\n",
    "own units": FIRST + "id;Alter;CRP;Leukozyten\n;;mg/dl;\nb;23;8;13\n",
    "own units above": FIRST + ";;;mg/dl\nid;Alter;Leukozyten;CRP\nb;23;13;8\n",
    "wider and shifted": FIRST + "\n;id;age;crp (mg/dl);leukocytes\n;b;23;8;13\n",
    "units carried on": "id;Alter;Leukozyten;CRP\n;;;mg/dl\na;23;13;8\nid;Alter;Leukozyten;CRP\nb;23;13;8\n",
    "a summary between": FIRST + "Summe;23;13;80\n\nid;Alter;CRP;Leukozyten\nb;23;80;13\n",
}


@pytest.mark.parametrize("way", BLOCKS)
def test_each_block_is_read_by_its_own_header(way):
    table = read(BLOCKS[way])
    assert (table.cases.ids, table.problems) == (("a", "b"), ())
    assert patients(table) == [{"age": 23, "leukocytes": 13, "crp": 80}] * 2


@pytest.mark.parametrize("rows", [3, 40, 49, 50, 51, 62, 63, 200])
def test_a_wider_header_is_found_wherever_a_chunk_ends(rows, monkeypatch):
    monkeypatch.setattr(reader, "CHUNK_CELLS", 1000)
    table = read("id,age\n" + "a,1\n" * rows + "Mean,1\n\n,,mg/dl\nid,age,crp\n" + "b,2,3\n" * rows)
    assert patients(table) == [{"age": 1}] * rows + [{"age": 2, "crp": 30}] * rows


def test_a_second_header_is_seen_by_a_single_finding_that_has_moved():
    table = read(FIRST + "Name;Jahre;CRP;Hb\nb;23;80;13\n")
    assert (patients(table)[1], table.unknown_columns) == ({"crp": 80}, ("Name", "Jahre", "Hb"))


def test_a_patient_with_one_unreadable_value_is_no_footnote():
    table = read("id;crp\na;5\nb;5 nmol/l\nAnna von Berg;\n")
    assert (table.cases.ids, [problem.row for problem in table.problems]) == (("a", "b", "Anna von Berg"), [3])


@pytest.mark.parametrize("text", ["id;age;crp\n1;unbekannt;\n2;30;5\n", "id;smoker;rebound\n1;no;\n2;no;1\n"])
def test_a_patient_with_a_number_and_one_word_is_no_legend(text):
    assert read(text).cases.ids == ("1", "2")


def test_a_patient_who_has_the_names_of_findings_is_no_header():
    table = read("id,nausea,rebound,note\na,,,vomiting\nb,nausea,rebound,\nc,yes,no,\n")
    assert (table.cases.ids, patients(table)[2]) == (("a", "b", "c"), {"nausea": "yes", "rebound": "no"})


@pytest.mark.parametrize(
    "labels",
    [
        ["MW", "Min", "Max", "SD", "n", "Ø"],
        ["Mean:"],
        ["MW"],
        ["Mittelw.", "Std.-Abw.", "Maximalwert"],
        ["Mittelwert (SD)"],
    ],
)
@pytest.mark.parametrize("header", ["id", "Name"])
def test_summaries_are_left_out_and_named(labels, header):
    table = read(f"{header};Alter\n1;20\n2;30\n" + "".join(f"{label};25\n" for label in labels))
    assert (patients(table), table.problems) == ([{"age": 20}, {"age": 30}], ())
    assert all(f"{row} (“{label}”)" in table.notes[-1] for row, label in enumerate(labels, 4))


def test_a_patient_may_be_called_like_a_summary():
    assert read("id;age;sex\nEva;20;w\nMax;30;m\nMW;5;w\n").cases.ids == ("Eva", "Max", "MW")
    assert read("id;age\nm;20\nn;30\n").problems == ()


@pytest.mark.parametrize("last", ["Max;30;", ";25;4,5", ";50;9"])
def test_a_row_that_may_be_a_summary_gets_no_advice(last):
    table = read(f"id;age;crp\nEva;20;3\nUte;30;6\n{last}\n")
    assert ([(p.row, "summary" in p.message) for p in table.problems], patients(table)[2]) == ([(4, True)], {})


@pytest.mark.parametrize(
    "last", ["Alle;25;4,5\nStreuung;7;2", "Oben;30;6\nUnten;20;3", "x̄;25;4,5\ns;7;2", "1. Quartil;22;4\nErgebnis;50;9"]
)
def test_summaries_under_other_names_give_no_patients(last):
    assert [each for each in patients(read(f"id;age;crp\n1;20;6\n2;30;3\n{last}\n")) if each] == [
        {"age": 20, "crp": 6},
        {"age": 30, "crp": 3},
    ]


def test_a_summary_may_have_its_label_in_any_column_and_a_last_patient_a_name():
    assert [p.row for p in read("age;crp;Notiz\n20;3;\n30;6;\n25;4,5;Mittelwert\n").problems] == [4]
    for last in ("Eva;25;9", "Eva;30;6", "Eva;25;"):
        assert read(f"id;age;crp\n1;20;3\n2;30;6\n{last}\n").problems == ()


def test_no_number_is_given_out_beside_ids_with_a_prefix():
    assert read("Proband;Alter\nP2;23\nP1;33\n").cases.ids == ("row 2", "row 3")


@pytest.mark.parametrize(
    ("header", "ids"),
    [("Pat.-Nr.", ("2", "3", "1")), ("Patient ID", ("2", "3", "1")), ("Bogen", ("row 2", "row 3", "row 4"))],
)
def test_no_patient_gets_the_number_of_another(header, ids):
    assert read(f"{header};Alter\n2;23\n3;33\n1;70\n").cases.ids == ids


def test_of_several_ids_the_most_telling_is_taken():
    table = read("Nr;Fallnummer;Alter\n1;4711;23\n")
    assert (table.cases.ids, table.unknown_columns) == (("4711",), ("Nr",))


PILED = "temperature,leukocytes\n" + "99,9999\n" * 3 + "38.5,13\n"


def test_a_pile_of_codes_stops_the_reading_until_the_mapping_decides():
    with pytest.raises(UnreadableTable, match=r"(?s)“temperature” holds 99, first in row 2.*“leukocytes” holds 9999"):
        read(PILED)
    mapping = """[fields]
    temperature = { column = "temperature", codes = { 99 = "" } }
    leukocytes = { column = "leukocytes", codes = { 9999 = "9999" } }"""
    assert patients(read(PILED, mapping))[0] == {"leukocytes": 9.999}


def test_a_code_is_told_from_a_value_by_its_neighbours():
    assert len(read("temperature\n" + "99\n" * 5 + "98.6\n98.6\n100.4\n").cases) == 8
    assert len(read("crp\n" + "99\n98\n101\n" * 9).cases) == 27
    assert len(read("crp\n99\n5\n").cases) == 2
    for text in ("temperature\n38\n99\n", "crp\n" + "99\n" * 30 + "98\n101\n" * 3):
        with pytest.raises(UnreadableTable, match="holds 99"):
            read(text)


@pytest.mark.parametrize(
    "word", ["k.A.", "k. A.", "n.d.", "nd", "unbekannt", "NULL", "NaN", "not done", ".", "entfällt"]
)
def test_a_word_for_missing_is_not_examined(word):
    table = read(f"age;crp;rebound;outcome\n23;{word};{word};{word}\n")
    assert (patients(table), outcomes(table), table.problems) == ([{"age": 23}], [""], ())


def test_outcomes_are_read_in_german():
    table = read("age;outcome\n1;Appendizitis\n2;perforiert\n3;negativ\n4;keine Appendizitis\n")
    assert outcomes(table) == ["inflamed|perforated", "perforated", "negative", "negative|other"]


def test_abbreviations_and_laboratory_flags_are_read_but_a_dash_is_not_guessed_at():
    table = read("crp;rebound\n5,0 H;pos.\n–;neg.\n7↑;-\n")
    assert patients(table) == [{"rebound": "yes", "crp": 5}, {"rebound": "no"}, {"crp": 7}]
    assert [problem.text for problem in table.problems] == ["-"]


def test_a_column_of_units_holds_for_its_own_row():
    assert patients(read("crp (mg/l),unit\n5,mg/dl\n5,mg/l\n5,\n")) == [{"crp": 50}, {"crp": 5}, {"crp": 5}]
    assert patients(read("age,crp,unit\n9,5,mg/dl\n9,,\n")) == [{"age": 9, "crp": 50}, {"age": 9}]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize("before", [0, 9000])
def test_text_is_read_in_the_encodings_that_excel_saves(encoding, before):
    table = read(("id;sex\r\n" + "abcdef;m\r\n" * before + "Müller–Ø;männlich\r\n").encode(encoding))
    assert (table.cases.ids[-1], table.problems) == ("Müller–Ø", ())
