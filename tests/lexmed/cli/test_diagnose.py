import json

import pytest

from lexmed import cli
from lexmed.cli import diagnose


@pytest.fixture
def run(shipped, monkeypatch, capsys):
    """The command in this process, answering from the shipped knowledge."""
    monkeypatch.setattr(diagnose, "current_knowledge", lambda: shipped)
    monkeypatch.setenv("COLUMNS", "200")

    def call(*words):
        status = cli.main(["diagnose", *words])
        return status, *capsys.readouterr()

    return call


def words_of(shipped, name):
    patient = next(patient for patient in shipped.base.test_patients if patient.name == name)
    return [f"{finding}={value}" for finding, value in patient.findings.items()]


def test_the_real_command_prints_one_json_object_and_says_which_knowledge_it_used(lexmed, shipped):
    done = lexmed("diagnose", "age=23", "--json", "sex=male", "leukocytes=13000", afresh=True)
    assert (done.returncode, done.stderr.strip()) == (0, "Using the shipped knowledge.")
    record = json.loads(done.stdout)
    assert sum(record["probabilities"].values()) == pytest.approx(1)
    assert len(record["expected_costs"]) == 7
    assert record["recommendation"] in ("inpatient_observation", "further_workup")
    assert {"operation", "emergency_operation", "outpatient_observation"} <= set(record["withheld"])
    assert record["to_examine"] == ["pain_rlq", "guarding", "rebound"]
    assert record["findings"]["leukocytes"] == {"typed": "13000", "value": "13 × 10⁹/L", "read_as": "13.0 × 10⁹/L"}
    assert {found["finding"] for found in record["next_examinations"][:3]} == {"pain_rlq", "guarding", "rebound"}
    low, high = record["intervals"]["appendicitis"]
    assert low < record["appendicitis"] < high


def test_a_terminal_without_unicode_still_gets_its_advice(lexmed, shipped):
    done = lexmed("diagnose", *words_of(shipped, "classic"), env={"PYTHONIOENCODING": "ascii"}, afresh=True)
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "Advice: Operation.")


def test_the_text_gives_advice_values_reasons_and_scores(run, shipped):
    status, out, _err = run(*words_of(shipped, "classic"))
    assert status == 0
    for part in ("Advice: Operation.", "14.0 × 10⁹/L", "Before any finding", "What next", "Alvarado", "Not CE-marked"):
        assert part in out
    assert "Of patients with" not in out
    assert "Of patients with an inflamed appendix" in run(*words_of(shipped, "classic"), "--details")[1]


def test_an_urgent_caution_stands_above_all_else_also_in_the_note(run, shipped):
    assert run(*words_of(shipped, "peritonitis"))[1].startswith("!! Shock or a peritonitic abdomen")
    note = json.loads(run(*words_of(shipped, "peritonitis"), "--json")[1])["note"]
    assert note.startswith("Shock or a peritonitic abdomen")
    assert "Advice: Emergency operation." in note
    assert "CRP: 180 mg/L" in note


@pytest.mark.parametrize("name", ["shock=yes", "pregnant=yes", "appendectomy=yes"])
def test_no_figure_stands_beside_urgent_advice_or_outside_the_model(run, name):
    words = "age=30", "pain_rlq=yes", "guarding=local", "rebound=yes", "leukocytes=14", name
    for text in run(*words)[1], json.loads(run(*words, "--json")[1])["note"]:
        assert not [word for word in ("Appendicitis: ", "Inflamed appendix  ", "Observe in hospital  ") if word in text]
        assert "Alvarado" in text
        assert "%" not in text.partition("Scores")[0]


def test_no_findings_give_a_null_recommendation_and_the_reason(run):
    record = json.loads(run("--json")[1])
    assert record["recommendation"] is None
    assert record["cautions"][0].startswith("No recommendation")


def test_a_value_that_the_shell_split_is_read_whole(run):
    findings = json.loads(run("crp=5", "mg/dl", "leukocytes=13", "000", "temperature=<=38", "--json")[1])["findings"]
    assert [found["value"] for found in findings.values()] == ["<=38 °C", "13 × 10⁹/L", "50 mg/L"]


def test_the_findings_can_be_listed(run):
    assert "none, local, general" in run("--list")[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["leucocytes=13"], "Did you mean “leukocytes”?"),
        (["age=23", "AGE=24"], "age: This finding is given more than once."),
        (["leukocytes=250"], "ambiguous"),
        (["patients.csv"], "NAME=VALUE"),
        (["age=23", "rebound"], "“rebound” needs a value"),
        (["rebound=", "yes", "age=-1"], "age: “-1” is out of range"),
        (["age=23", "--costs", "cheap"], "no cost matrix called “cheap”"),
        (["age=23", "--mapping", "regensburg"], "--mapping needs --file"),
        (["age=23", "--file", "patients.csv"], "cannot be combined"),
    ],
)
def test_bad_input_gives_a_message_and_no_advice(run, words, message):
    status, out, err = run(*words)
    assert (status, out) == (1, "")
    assert message in err


def test_tests_that_cannot_be_had_are_left_out_for_one_patient_and_for_a_table(run, tmp_path):
    words = "age=50", "sex=male", "pain_rlq=yes", "guarding=local", "leukocytes=14"
    assert json.loads(run(*words, "--unavailable", "ct,ultrasound", "--json")[1])["next_test"] == "mri"
    (table := tmp_path / "one.csv").write_text("age,sex,pain_rlq,guarding,leukocytes\n50,male,yes,local,14\n")
    assert json.loads(run("--file", str(table), "--unavailable", "ct", "--json")[1])[0]["next_test"] == "ultrasound"
