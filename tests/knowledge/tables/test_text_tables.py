import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.errors import InputError
from knowledge.tables import UnreadableTable, fields, limits, read_table, reader, reading
from tests.knowledge.tables.saving import CATALOGUE, outcomes, patients, read

CLEAN = "id,age,sex,temperature,rebound,outcome\na,23,male,38.5,yes,inflamed\nb,7,female,,no,no_appendicitis\n"
EXPECTED = [
    {"age": 23, "sex": "male", "rebound": "yes", "temperature": 38.5},
    {"age": 7, "sex": "female", "rebound": "no"},
]
SAVED = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "german excel": CLEAN.replace(",", ";").replace("38.5", "38,5").replace("female", "weiblich"),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted decimal comma": CLEAN.replace("38.5", ' "38,5"'),
    "titles": "Ward 3, spring, by age\nAge\n,,,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\nb", "\n\n,,,,,\nb") + ",,,,,\n\n",
    "comment": CLEAN + "# exported on Monday\n",
    "pasted from a chat": f"```csv\n{CLEAN}```\n",
    "header twice": CLEAN.replace("\nb", "\n\ufeff" + CLEAN.splitlines()[0] + "\nb"),
    "separator after each row": CLEAN.replace("\n", ",\n"),
    "separator after each patient": CLEAN.replace("inflamed", "inflamed,").replace("itis", "itis,"),
    "capitals": CLEAN.upper().replace("\nA,", "\na,").replace("\nB,", "\nb,"),
    "labels": CLEAN.replace("age,sex,temperature,rebound", "Alter,Geschlecht,Temperatur,Rebound tenderness"),
    "fahrenheit": CLEAN.replace("temperature", "Temperature (°F)").replace("38.5", "101.3"),
    "codes in the header": CLEAN.replace("sex", "sex (1=m 2=w)").replace("female", "2.0").replace("male", "1"),
    "words for missing": CLEAN.replace("female,,", "female,N/A,").replace("no_app", "No app"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(way):
    table = read(SAVED[way])
    assert (table.problems, table.unknown_columns) == ((), ())
    assert (list(table.cases.ids), patients(table)) == (["a", "b"], EXPECTED)
    assert outcomes(table) == ["inflamed", "negative|other"]
    assert table.fingerprint == read(CLEAN).fingerprint


@pytest.mark.parametrize("header", ["crp (mg/dl)", "CRP [mg/dL]", "crp_mg_dl", '"CRP, mg/dl"', "CRP in mg/dl"])
def test_a_unit_in_the_header_applies_to_cells_that_state_none(header):
    assert patients(read(f"{header}\n5\n5 mg/l\n")) == [{"crp": 50}, {"crp": 5}]


@pytest.mark.parametrize("header", ["crp (nmol/l)", "temperature (day 2)", "rebound (left)", "leukocites"])
def test_a_column_that_is_not_understood_is_named_and_not_read(header):
    table = read(f"age,{header}\n23,1\n")
    assert (patients(table), table.unknown_columns) == ([{"age": 23}], (header,))
    assert header in table.notes[0]


def test_a_row_of_units_below_the_header_applies():
    assert patients(read("age,sex,crp,temperature\nyears,-,[mg/dl],-\n23,m,5,\n")) == [
        {"age": 23, "sex": "male", "crp": 50}
    ]
    with pytest.raises(InputError, match="“nmol/l” is not a unit"):
        read("age,crp\nyears,nmol/l\n23,5\n")


def test_a_filled_column_without_a_header_is_named_by_its_letter():
    assert read(",age,\n0,23,\n").unknown_columns == ("[A]",)


def test_a_bad_cell_is_located_as_a_spreadsheet_would_and_spoils_no_other():
    table = read('Title\n\nage,temperature,note\n23,38,"two\nlines"\n30,375,\n')
    [problem] = table.problems
    assert (problem.row, problem.column, problem.text, problem.index) == (5, "temperature", "375", 1)
    assert patients(table) == [{"age": 23, "temperature": 38}, {"age": 30}]
    with pytest.raises(UnreadableTable, match=r"Row 5, column “temperature”.*30 to 45"):
        table.require_readable()


@pytest.mark.parametrize("row", ["b,38,5,12", "b,38,5,"])
def test_a_row_split_by_a_decimal_comma_is_refused_whole(row):
    table = read(f"id,temperature,crp\na,37,3\n{row}\n")
    assert [(problem.row, problem.column) for problem in table.problems] == [(3, "")]
    assert (table.cases.ids[1], patients(table)[1]) == ("b", {})


def test_a_short_row_is_read_with_a_note():
    table = read("age,sex,crp\n23,m\n")
    assert patients(table) == [{"age": 23, "sex": "male"}]
    assert "shorter" in table.notes[0]


def test_without_ids_a_blank_row_keeps_its_place():
    assert patients(read("age,sex\n23,m\n,\n\n30,f\n,\n")) == [
        {"age": 23, "sex": "male"},
        {},
        {"age": 30, "sex": "female"},
    ]


def test_a_limit_of_detection_stays_one():
    cases = read("crp\n<5\n5\n").cases
    assert [cases.readings(CATALOGUE, row)["crp"].shown for row in (0, 1)] == ["under 5 mg/L", "5 mg/L"]


def test_repeated_ids_are_pointed_out():
    assert "1 row repeats" in read("id,age\na,1\na,2\n").notes[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"age,sex\n", "no rows"),
        (b"height,weight\n170,70\n", "No column is named after a finding"),
        (b"age,crp,Age\n1,2,3\n", "columns A and C"),
        (b"crp,crp (mg/dl)\n10,1\n", "columns A and B"),
        pytest.param("sex\nmännlich\n".encode() + b"m\n" * 40_000 + b"m\xe4nnlich\n", "one encoding", id="mixed"),
        ("age\n23\n".encode("utf-16-le"), "UTF-8"),
        (b'age,note\n1,ok\n2,"open\n3,x\n', "Row 3 has a quotation mark"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        pytest.param(b"age" + b",x" * 1000 + b"\n1\n", "1000 columns", id="wide"),
        pytest.param(b"age\n" + b"1" * 2**21, "A line can have", id="long"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(content, cause):
    with pytest.raises(UnreadableTable, match=cause):
        read(content)


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    path = tmp_path / "large.csv"
    with path.open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(UnreadableTable, match="500 MiB"):
        read_table(path, CATALOGUE)


def test_the_row_limit_is_exact(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    assert len(read("age\n" + "1\n" * 100).cases) == 100
    with pytest.raises(UnreadableTable, match="100 rows"):
        read("age\n" + "1\n" * 101)


def test_chunks_join_up_and_report_progress(monkeypatch):
    monkeypatch.setattr(reader, "CHUNK_CELLS", 2000)
    monkeypatch.setattr(reading, "MAX_PROBLEMS", 3)
    monkeypatch.setattr(fields, "_MOST_CACHED", 150)
    text = "age\n" + "".join("x\n" if row % 200 == 199 else f"{row / 10}\n" for row in range(1000))
    shares = []
    table = read_table(io.BytesIO(text.encode()), CATALOGUE, progress=shares.append)
    assert patients(table) == [{} if row % 200 == 199 else {"age": row / 10} for row in range(1000)]
    assert ([problem.row for problem in table.problems], table.problem_count) == ([201, 401, 601], 5)
    assert (table.cases.ids[-1], shares[-1], len(shares) > 5, sorted(shares)) == ("1000", 1, True, shares)


def test_c45_takes_its_columns_from_the_names_file(tmp_path):
    (tmp_path / "ward.names").write_text("| classes\nyes, no.\nage: continuous. | years\nsex: m, f.\n")
    (tmp_path / "ward.data").write_text("| first ward\n23, m, yes.\n?, f, no. | unsure\n")
    for name in ("ward.data", "ward.names"):
        table = read_table(tmp_path / name, CATALOGUE)
        assert (patients(table), table.unknown_columns) == ([{"age": 23, "sex": "male"}, {"sex": "female"}], ("class",))


@given(st.lists(st.sampled_from(["age", "id", "crp", ",", ";", "\n", "\r", '"', "'", "1", "# ", " ", "<", "\ufeff"])))
def test_any_text_gives_a_table_or_a_message(pieces):
    try:
        table = read("".join(pieces))
    except InputError as error:
        assert str(error)  # noqa: PT017
    else:
        assert len(table.cases.ids) == len(table.cases) > 0
