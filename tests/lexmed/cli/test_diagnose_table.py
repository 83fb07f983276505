import csv
import io
import json
import random

import pytest

from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings
from knowledge.tables import reader
from lexmed.cli import diagnose_table, main
from tests.support.commands import ROOT

EXAMPLES = ROOT / "examples" / "patients.csv"
AWKWARD = """id,age,sex,pain_rlq,guarding,rebound,leukocytes,crp,temperature,thermometer,pregnant,outcome
a,23,m,yes,local,yes,13000,<5,37.3,axillary,,
b,23,m,yes,local,,13000,5,37.3,ear,,
c,23,m,yes,,yes,13000,,,,,
d,,,,,,,,,,,
e,30,f,yes,general,yes,21,,,,yes,
f,30,f,yes,none,no,7,,,,,
"""


def varied(rows):
    """Patients who share some cautions or some of the must-not-miss list, and differ in the rest."""
    choices = {
        "age": ["4", "14", "30", "70"],
        "sex": ["m", "f"],
        "pain_rlq": ["yes", "no"],
        "guarding": ["none", "local"],
        "rebound": ["yes", "no"],
        "leukocytes": ["2", "7", "16"],
        "ultrasound": ["yes", "no", ""],
    }
    rng = random.Random(0)
    cells = ([rng.choice(options) if rng.random() < 0.85 else "" for options in choices.values()] for _ in range(rows))
    return "\n".join([f"id,{','.join(choices)},outcome", *(f"{n},{','.join(row)}," for n, row in enumerate(cells))])


@pytest.fixture
def diagnose(shipped, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(diagnose_table, "current_knowledge", lambda: shipped)

    def run(table, *options):
        if isinstance(table, str):
            (tmp_path / "table.csv").write_text(table, encoding="utf-8")
            table = tmp_path / "table.csv"
        status = main(["diagnose", "--file", str(table), *options])
        return status, *capsys.readouterr()

    return run


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize(
    "text", [AWKWARD, EXAMPLES.read_text(encoding="utf-8"), varied(120)], ids=["awkward", "examples", "varied"]
)
def test_each_row_gets_the_advice_that_the_patient_would_get_alone(diagnose, shipped, text, monkeypatch):
    monkeypatch.setattr(reader, "CHUNK_CELLS", 500)
    status, as_json, _messages = diagnose(text, "--json")
    assert status == 0
    for typed, record, row in zip(records(text), json.loads(as_json), records(diagnose(text)[1]), strict=True):
        assert record["id"] == row["id"] == typed.pop("id")
        del typed["outcome"]
        alone = advise(shipped, read_findings(shipped.catalogue, typed)).to_json()
        for key in ("probabilities", "appendicitis", "expected_costs"):
            assert record[key] == pytest.approx(alone[key])
        for key in ("recommendation", "next_test", "must_not_miss", "cautions", "withheld", "urgent"):
            assert record[key] == alone[key]
        assert record["findings"] == {
            name: {"value": echo["value"], "read_as": echo["read_as"]} for name, echo in alone["findings"].items()
        }
        if alone["probabilities"]:
            shares = {name: float(row[name]) for name in alone["probabilities"]}
            assert shares == pytest.approx(alone["probabilities"], abs=1e-6)
            assert float(row["cost_operation"]) == pytest.approx(alone["expected_costs"]["operation"], abs=0.01)
        else:
            assert row["appendicitis"] == row["inflamed"] == row["cost_operation"] == ""
        assert (row["recommendation"], row["next_test"]) == (alone["recommendation"] or "", alone["next_test"] or "")
        assert row["cautions"] == " ".join(alone["cautions"] + alone["options"])


def test_an_unreadable_row_has_an_error_in_place_of_advice_and_fails_the_command(diagnose):
    table = "id,age,temperature,ward\na,23,375,x\nb,23,38,x\n"
    status, output, messages = diagnose(table, "--json")
    bad, good = json.loads(output)
    assert (status, set(bad), "probabilities" in good) == (1, {"id", "error"}, True)
    assert "Row 2, column “temperature”" in bad["error"]
    assert "“ward”" in messages
    row = records(diagnose(table)[1])[0]
    assert (row["inflamed"], row["recommendation"], row["error"]) == ("", "", bad["error"])


def test_an_unreadable_outcome_is_reported_but_fails_no_row(diagnose):
    status, output, messages = diagnose("age,outcome\n23,pending\n", "--json")
    assert (status, "probabilities" in json.loads(output)[0], "“pending”" in messages) == (0, True, True)


def test_an_exports_terms_that_this_knowledge_lacks_are_named(diagnose):
    header = "id,age,archive:cost_matrix,archive:setting,archive:prior,archive:knowledge_version\n"
    status, output, messages = diagnose(header + "a,23,gone,,,7\nb,23,lexmed,surgical,0.4,7\n", "--json")
    bad, good = json.loads(output)
    assert (status, "no cost matrix called “gone”" in bad["error"], "version 7" in messages) == (1, True, True)
    assert (good["cost_matrix"], good["setting"], good["prior"]) == ("lexmed", None, 0.4)


def test_a_later_block_with_other_columns_keeps_the_output_in_line(diagnose, monkeypatch):
    monkeypatch.setattr(reader, "CHUNK_CELLS", 400)
    rows = records(diagnose("id,age,sex\n" + "a,23,m\n" * 40 + "id,sex,crp\n" + "b,f,200\n" * 40)[1])
    [alone] = records(diagnose("id,sex,crp\nb,f,200\n")[1])
    assert (rows[-1]["age"], rows[-1]["sex"], rows[-1]["appendicitis"]) == ("", "female", alone["appendicitis"])


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_a_footnote_far_down_leaves_no_advice_behind(diagnose, monkeypatch, options):
    monkeypatch.setattr(reader, "CHUNK_CELLS", 400)
    status, output, messages = diagnose("id,age,crp\n" + "a,23,12\n" * 100 + "* CRP in mg/dl\n", *options)
    assert (status, output, "Row 102 says" in messages) == (1, "", True)


def test_ids_stay_text_and_values_are_echoed_as_read(diagnose):
    [row] = records(diagnose('id,leukocytes,crp\n"=SUM(1,2)",13.000,<0.5 mg/dl\n')[1])
    assert (row["id"], row["leukocytes"], row["crp"]) == ("'=SUM(1,2)", "13.0", "<5")


@pytest.mark.parametrize("options", [("--costs", "none"), ("--mapping", "none"), ("--mapping", "regensburg")])
def test_a_wrong_option_gives_a_message_and_no_output(diagnose, options):
    status, output, messages = diagnose("age\n23\n", *options)
    assert (status, output, "lexmed: " in messages) == (1, "", True)


@pytest.mark.slow
def test_every_row_of_the_regensburg_workbook_is_scored(diagnose, shared):
    path = shared / "data" / "regensburg.xlsx"
    status, output, _messages = diagnose(path, "--mapping", "regensburg", "--json")
    rows = json.loads(output)
    assert (status, [row["id"] for row in rows]) == (0, [str(number) for number in range(1, 783)])
    assert all(sum(row["probabilities"].values()) == pytest.approx(1) for row in rows)
    assert sum(row["recommendation"] is None for row in rows) == 1  # the workbook's one blank row
    assert diagnose(path, "--json")[1] == output


def test_a_file_without_a_header_is_not_guessed_at(diagnose, shared):
    status, output, messages = diagnose(shared / "data" / "app1.data")
    assert (status, output, "--mapping lexmed" in messages) == (1, "", True)
