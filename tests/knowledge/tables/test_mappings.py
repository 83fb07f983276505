import pytest

from knowledge.errors import InputError
from tests.knowledge.tables.saving import outcomes, patients, read

SIGNS = """
[fields.ultrasound]
inputs = { done = ["y", "n"], mm = ["> 0"] }
choices = [
    { value = "", when = { done = ["n", ""] } },
    { value = "yes", when = { mm = [">= 6"] } },
    { value = "no" },
]
"""


def test_a_mapping_gives_codes_units_and_factors_and_leaves_named_columns_alone():
    mapping = """
    ignored = ["Nausea"]
    [fields]
    sex = { column = "G", codes = { 1 = "male", 2 = "female", 9 = "" } }
    crp = { column = "C", unit = "mg/dl", codes = { 999 = "" } }
    temperature = { column = "T", factor = 0.1 }
    outcome = { column = "Dx", codes = { K35 = "appendicitis" } }
    """
    table = read("G,C,T,Dx,age,Nausea\n2.0,1.5,374,k35,23,y\n9,999,?,other,,y\n", mapping)
    assert patients(table) == [{"age": 23, "sex": "female", "temperature": 37.4, "crp": 15}, {}]
    assert (outcomes(table), table.notes) == (["inflamed|perforated", "other"], ())


def test_the_first_choice_that_applies_gives_the_value():
    table = read("done;mm\ny;6,0\ny;5.9\ny;\nn;9\n;9\n", SIGNS)
    assert [row.get("ultrasound") for row in patients(table)] == ["yes", "no", "no", None, None]


def test_a_mistyped_input_does_not_pass_as_no_sign():
    table = read("done,mm\ny,9mm\n", SIGNS)
    assert ([(problem.column, problem.text) for problem in table.problems], patients(table)) == ([("mm", "9mm")], [{}])
    corrected = read("done,mm\ny,9mm\n", 'corrections.mm = { 9mm = "9" }' + SIGNS)
    assert patients(corrected) == [{"ultrasound": "yes"}]


def test_without_a_header_every_row_must_be_complete():
    table = read("# comment\n 23 m\n 30\n", 'columns = ["age", "sex"]')
    assert (patients(table), [problem.row for problem in table.problems]) == ([{"age": 23, "sex": "male"}, {}], [3])


def test_a_finding_that_the_catalogue_lacks_is_named():
    table = read("age,L\n23,13\n", 'fields.leukocites.column = "L"')
    assert table.unknown_columns == ("L",)
    assert "Did you mean “leukocytes”" in table.notes[1]


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ("fields = [", "not valid TOML"),
        ('fields.age.colum = "A"', "Did you mean “column”"),
        ('fields.age.column = "Z"', "does not have: Z"),
        ('fields.age = { column = "A", unit = "kg" }', "not a unit"),
        ('fields.age = { column = "A", factor = 0 }', "above 0"),
        ('fields.sex = { column = "A", factor = 2 }', "Only a measurement"),
        ('fields.sex = { column = "A", codes = { 1 = "mail" } }', "“mail” is not understood"),
        (
            'fields.sex = { inputs = { A = ["1"] }, choices = [{ value = "m", when = { B = ["1"] } }] }',
            "among the inputs",
        ),
        ('columns = ["age", "sex", "crp"]', "rows of 3 values"),
        ('sheet = "\\u0000"', "null character"),
    ],
)
def test_a_faulty_mapping_is_refused_with_the_cause(mapping, cause):
    with pytest.raises(InputError, match=cause):
        read("A,B\n1,2\n", mapping)
