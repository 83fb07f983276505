import pytest

from tests.knowledge.tables.saving import read, workbook

TABLE = "age,crp,sex,outcome\n12.7912388774812,5,m,inflamed\n30,50,f,negative\n"


@pytest.mark.parametrize(
    "again",
    [
        "outcome;sex;id;crp;age;rebound\nnegative;w;x;5 mg/dl;30;\ninflamed;m;y;5;12,79123888;\n",
        workbook(
            Cases=[
                ["sex", "age", "crp", "outcome"],
                ["f", 30, 50, "negative"],
                [],
                ["m", 12.7912388774812, 5, "inflamed"],
            ]
        ),
    ],
    ids=["csv", "xlsx"],
)
def test_the_same_patients_saved_again_keep_their_fingerprint(again):
    assert read(again).fingerprint == read(TABLE).fingerprint


@pytest.mark.parametrize(
    "other",
    [
        TABLE.replace(",5,", ",<5,"),
        TABLE.replace("30,50", "50,30"),
        TABLE.replace("inflamed", "appendicitis"),
        TABLE.replace(",m,", ",,"),
        TABLE.replace("5,m", "5,f").replace("50,f", "50,m"),
        TABLE + "30,50,f,negative\n" * 2,
    ],
)
def test_other_patients_have_another(other):
    assert read(other).fingerprint != read(TABLE).fingerprint
